"""Runs the teachers, the helpdesks, the faults and the backups at once, and then the audit."""

import multiprocessing
import random
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass, field

from redis.exceptions import RedisError

from core.app.application import Application
from core.model.shared_models import SharedModels
from core.settings import Settings
from core.store import keys
from tests.fakes.server import wait_for
from tests.support.faults import audit
from tests.support.faults.chats import SlackChat, TelegramChat
from tests.support.faults.desk import Desk
from tests.support.faults.proxy import LossyProxy
from tests.support.faults.saboteur import Saboteur
from tests.support.faults.teacher import Teacher
from tests.support.tiny import save_compilable_backbone

LAST_FAULT_AT = 0.8  # of the lessons


@dataclass
class Report:
    backbone: str  # the name of the class that runs the model
    counts: Counter = field(default_factory=Counter)  # of the lessons, reactions, backups and so on
    faults: Counter = field(default_factory=Counter)
    problems: list[str] = field(default_factory=list)
    weight_error: float = 0.0


def fault_run(
    world, *, chats, lessons, faults, backups, workers=3, longest_pause=9, seed=0, deduplicate=True, patience=180
):
    """Have at least `lessons` lessons confirmed, and return what happened. A pause of over 6 s outlasts a lease."""
    world.settings |= {"model": str(save_compilable_backbone(world.folder / "compilable")), "device": "cpu"}
    names = ("model", "encoder", "threads", "device", "max_tokens")
    settings = Settings(_env_file=None, **{name: world.settings[name] for name in names})
    report = Report(type(SharedModels(settings).backbone).__name__)
    teachers = [Teacher(chat, random.Random(f"{seed} {n}")) for n, chat in enumerate(_chats(world, chats, patience))]
    desks = [Desk(_chats(world, 3, patience), random.Random(f"{seed} desk {n}")) for n in range(max(chats // 10, 1))]

    def progress():
        return sum(teacher.counts["lessons"] for teacher in teachers) / lessons

    with closing(LossyProxy(world.redis.port)) as proxy, ThreadPoolExecutor(chats + len(desks) + 1) as pool:
        saboteur = Saboteur(
            world, proxy, random.Random(seed), workers=workers, longest_pause=longest_pause, deduplicate=deduplicate
        )
        list(pool.map(Desk.open, desks))
        teaching = [pool.submit(teacher.give, lessons / chats) for teacher in teachers]

        def is_over():
            return all(each.done() for each in teaching)

        people = [*teaching, *(pool.submit(desk.run, is_over) for desk in desks)]
        backing_up = pool.submit(_back_up, world.folder, proxy, teachers, backups, progress, is_over)

        def is_fault_due():
            """Faults follow progress, so that they fall all through the run on a machine of any speed."""
            return report.faults.total() < faults * min(progress() / LAST_FAULT_AT, 1)

        while not (saboteur.mend() and all(each.done() for each in (*people, backing_up)) and not is_fault_due()):
            if is_fault_due():
                report.faults[saboteur.strike()] += 1
            time.sleep(0.05)
        wait_for(lambda: saboteur.mend() and _is_idle(world.store), patience, pause=0.1)

    report.counts = sum((teacher.counts for teacher in teachers), Counter())
    report.counts.update(
        {"backups": len(backing_up.result()), "lost replies": proxy.lost, "questions": sum(x.questions for x in desks)}
    )
    report.counts["tasks set aside"] = world.store.client.llen(keys.SET_ASIDE)
    report.problems += [f"someone was left waiting: {each.exception()!r}" for each in people if each.exception()]
    report.problems += [problem for desk in desks for problem in desk.problems(world.store)]
    report.problems += audit.check_store(world.store, teachers)
    report.problems += audit.check_backups(world.folder / "restored", teachers, backing_up.result())
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        errors = process.submit(audit.weight_errors, settings, world.redis.url).result()
    report.problems += [f"the weights of {name} are {error} from a replay" for name, error in errors.items() if error]
    report.weight_error = max(errors.values(), default=0.0)
    return report


def _chats(world, count, patience):
    """Return private chats, half of them on each platform."""
    return [
        TelegramChat(world.telegram_user(), patience) if index % 2 else SlackChat(world.slack_user(), patience)
        for index in range(count)
    ]


def _back_up(folder, proxy, teachers, count, progress, is_over):
    """Take backups at even steps of the progress. One that Redis's absence breaks off is taken again."""
    app, taken = Application(proxy.url), []
    while len(taken) < count:
        if progress() > (len(taken) + 1) / (count + 1) or is_over():
            path, before = folder / f"{len(taken)}.backup", [len(teacher.states) for teacher in teachers]
            with suppress(RedisError):
                app.backups.back_up(path)
                taken.append(audit.Backup(path, before, [len(teacher.states) for teacher in teachers]))
        time.sleep(0.05)
    return taken


def _is_idle(store):
    """Say whether nothing is left to learn, to clean up or to send."""
    queues = [name(platform) for name in (keys.task_queue, keys.outbox_rooms) for platform in ("telegram", "slack")]
    with suppress(RedisError):
        return not store.client.exists(keys.PENDING, keys.CLEANUPS, keys.LEARNING_FAILURES, *queues)
    return False
