"""A seeded fault run: people teach through both bots while everything around them is killed, stopped and refused."""

import random
import signal
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field

import safetensors.torch
import torch
from redis.exceptions import RedisError

from core.model.shared_models import SharedModels
from core.settings import Settings
from tests.fakes.server import DROP, wait_for
from tests.support.people import Screen, TelegramUser
from tests.support.world import newest_checkpoint

WITHOUT_DEDUPLICATION = (
    "import secrets; from core.store import keys; from tutee.cli import main;"
    "keys.seen = lambda _: 'tutee:seen:' + secrets.token_hex(); main()"
)
PROCESS_FAULTS = [
    (role, kind) for role in ("worker", "telegram", "slack", "redis") for kind in ("SIGKILL", "SIGTERM", "SIGSTOP")
]
PLATFORM_FAULTS = [(f"{platform} API", kind) for platform in ("telegram", "slack") for kind in (429, 500, DROP)]


def stored_voice(store, learner, persona):
    return safetensors.torch.load(newest_checkpoint(store, learner, persona))["weights/voice"]


def replayed_voice(learner, lessons):
    """What one undisturbed worker would make of a log."""
    student = learner.new_persona()
    for lesson in lessons:
        student.remember([lesson], learner.encoder([lesson.message]))
        if lesson.trains:
            student.train(lesson)
    return student.weights.tensors["voice"].detach()


@dataclass
class Report:
    confirmed: int = 0
    apologies: int = 0
    faults: Counter = field(default_factory=Counter)
    problems: list[str] = field(default_factory=list)
    weight_error: float = 0.0


class Teacher:
    """Sends a message, answers its offer and waits for the confirmation, again and again."""

    def __init__(self, user, seed, patience):
        self.user, self.fake, self.rng, self.patience = user, user.fake, random.Random(seed), patience
        self.on_telegram = isinstance(user, TelegramUser)
        self.chat = str(user.chat) if self.on_telegram else user.channel
        self.confirmed, self.apologies, self.offers_seen, self.sent = [], 0, set(), []

    def give(self, count):
        while len(self.confirmed) < count:
            number = len(self.confirmed)
            message, seen = f"Question {number} from {self.chat}", self.send(f"Question {number} from {self.chat}")
            offer = self.next_offer(seen)
            if self.rng.random() < 0.25:
                self.repeat_something()
            if offer and self.rng.random() < 0.5:
                reply = f"Answer {number} from {self.chat}"
                if (offer := self.next_offer(self.send(reply), unless=f"{reply}   (learned)")) is True:
                    self.confirmed.append((message, reply))
                    continue
                message = reply  # the bot died before it noted that the offer was shown, so this is a new message
            if offer:
                self.tap(offer, message)

    def send(self, text):
        seen = len(self.fake.updates_to.get(self.chat, []))
        if self.on_telegram:
            with self.fake.changed:
                self.user.sends(text=text)
                self.sent.append(self.fake.pending[-1])
        else:
            self.sent.append(self.user.message(text))
            self.insist(self.sent[-1])
        return seen

    def repeat_something(self):
        """The platform delivers an earlier message again, as if its acknowledgement had been lost."""
        earlier = self.rng.choice(self.sent)
        if self.on_telegram:
            with self.fake.changed:
                self.fake.pending.append(earlier)
                self.fake.changed.notify_all()
        else:
            self.insist(earlier)

    def insist(self, envelope):
        wait_for(lambda: self.fake.acknowledgement(self.fake.deliver(envelope), 2), self.patience)

    def next_offer(self, seen, unless=None):
        """A fresh offer; None after an apology; True if `unless` shows first."""

        def look():
            for bubble in self.fake.updates_to.get(self.chat, [])[seen:]:
                if unless and unless in bubble.text:
                    return [True]
                if bubble.text.startswith("Sorry, I could not"):
                    self.apologies += 1
                    return [None]
                if (action := bubble.buttons.get("1")) and action not in self.offers_seen:
                    self.offers_seen.add(action)
                    return [Screen([bubble])]
            return None

        return wait_for(look, self.patience, pause=0.05)[0]

    def tap(self, offer, message):
        digit = self.rng.randrange(5)
        bubble, action = offer.buttons[str(digit + 1)]
        deadline = time.monotonic() + self.patience
        while "(learned)" not in bubble.text:  # Slack does not repeat a tap that failed, so the person does
            assert time.monotonic() < deadline, "a tap was never confirmed"
            if self.on_telegram:
                self.fake.tap(self.user.id, bubble, action)
            else:
                self.insist(self.fake.tap(self.user.id, bubble, action))
            again = time.monotonic() + 10
            wait_for(lambda again=again: "(learned)" in bubble.text or time.monotonic() > again, pause=0.05)
        self.confirmed.append((message, offer.candidates[digit]))


class Saboteur:
    """Injects faults, and restarts what died, as Compose would."""

    def __init__(self, world, seed, deduplicate):
        self.world, self.rng, self.deduplicate = world, random.Random(seed), deduplicate
        self.roles = ["worker", "worker", "worker", "telegram", "slack"]
        self.processes = [self.spawn(role) for role in self.roles]
        self.resume_at, self.deck = {}, []
        for process in self.processes:
            world.wait_until_ready(process)

    def spawn(self, role):
        return self.world.spawn(role, None if self.deduplicate else [sys.executable, "-c", WITHOUT_DEDUPLICATION, role])

    def mend(self):
        for process in [process for process, at in self.resume_at.items() if at < time.monotonic()]:
            process.send_signal(signal.SIGCONT)
            del self.resume_at[process]
        if self.world.redis.process.poll() is not None:
            self.world.redis.start()
        for index, process in enumerate(self.processes):
            if process.poll() is not None:
                self.processes[index] = self.spawn(self.roles[index])

    def strike(self):
        """Every kind comes once before any comes again."""
        self.deck = self.deck or self.rng.sample(PROCESS_FAULTS + PLATFORM_FAULTS, 18)
        target, kind = self.deck.pop()
        if target == "telegram API":
            for method in ("sendMessage", "editMessageText", "getUpdates"):
                self.world.telegram.fail(method, kind, kind)
        elif target == "slack API":
            for method in ("chat.postMessage", "chat.update"):
                self.world.slack.fail(method, kind, kind)
        else:
            ours = [process for role, process in zip(self.roles, self.processes, strict=True) if role == target]
            process = self.rng.choice(ours or [self.world.redis.process])
            process.send_signal(getattr(signal, kind))
            if kind == "SIGSTOP":
                self.resume_at[process] = time.monotonic() + self.rng.uniform(1, 9)  # at times past a lease
        return f"{target} {kind}"


def fault_run(world, *, chats, lessons, faults, seed=0, deduplicate=True, patience=180):
    report, saboteur = Report(), Saboteur(world, seed, deduplicate)
    users = [world.telegram_user() if index % 2 else world.slack_user() for index in range(chats)]
    teachers = [Teacher(user, seed + index, patience) for index, user in enumerate(users)]
    with ThreadPoolExecutor(chats) as pool:
        running = [pool.submit(teacher.give, lessons // chats) for teacher in teachers]
        while not all(each.done() for each in running) or saboteur.resume_at:
            report.confirmed = sum(len(teacher.confirmed) for teacher in teachers)
            # Faults follow progress, so that they fall all through the run on a machine of any speed.
            if report.faults.total() < min(faults, report.confirmed * faults / (0.9 * lessons)):
                report.faults[saboteur.strike()] += 1
            saboteur.mend()
            time.sleep(0.05)
    report.problems += [f"someone was left waiting: {each.exception()}" for each in running if each.exception()]

    def is_idle():
        saboteur.mend()
        with suppress(RedisError):
            return not world.store.work.depth()

    wait_for(is_idle, patience, pause=0.1)
    report.confirmed = sum(len(teacher.confirmed) for teacher in teachers)
    report.apologies = sum(teacher.apologies for teacher in teachers)
    _audit(world, teachers, report)
    return report


def _audit(world, teachers, report):
    learner = SharedModels(Settings(_env_file=None, **{k: world.settings[k] for k in ("model", "encoder", "threads")}))
    for teacher in teachers:
        persona = world.persona(teacher.user.persona_name)
        log = list(world.store.lessons(persona.id))
        if [(lesson.message, lesson.reply) for lesson in log] != teacher.confirmed:
            report.problems.append(f"the log of {persona.qualified_name} is not what was confirmed")
        elif log:
            error = torch.dist(
                stored_voice(world.store, learner, persona), replayed_voice(learner, log), p=torch.inf
            ).item()
            report.weight_error = max(report.weight_error, error)
            if error > 1e-4:  # a hundredth of one step
                report.problems.append(f"the weights of {persona.qualified_name} are {error} from a replay")
