"""Times start-up, offers, lessons and every other action through each interface, with the default model.

python -m benchmarks.interfaces [--part start_up|turns|overhead|reactions|files|actions|commands|acknowledgement]
"""

import gc
import json
import random
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from statistics import median, quantiles

import typer

from benchmarks.measuring import Piped, megabytes, new_world, print_table, seconds
from benchmarks.null_worker import NULL_WORKER
from core.chat.flows.starters import STARTERS
from core.domain.lessons import Lesson, Turn
from core.store import personas
from tests.fakes.server import wait_for
from tests.support.people import TerminalUser
from tests.support.world import World

LARGE = 100_000


def ms(times: list[float]) -> str:
    return f"{1000 * median(times):.0f}"


def until_shown(user, act, words: str) -> float:
    """From the platform's sending an event to its receiving the answer."""
    fake, chat = user.fake, str(getattr(user, "chat", None) or user.channel)
    seen, start = len(fake.updates_to.get(chat, [])), time.perf_counter()
    act()
    with fake.changed:
        assert fake.changed.wait_for(
            lambda: any(words in each.text for each in fake.updates_to.get(chat, [])[seen:]), 120
        )
    return time.perf_counter() - start


def senders(world: World) -> dict:
    """For each interface, a function that sends text and waits for some words of the answer."""
    telegram, slack, chat = world.telegram_user(), world.slack_user(), Piped(world, "chat", "--persona", "bench")
    chat.send("/persona", "switches")
    return {
        "Terminal": lambda text, words: seconds(chat.send, text, words),
        "Telegram": lambda text, words: until_shown(telegram, lambda: telegram.sends(text=text), words),
        "Slack": lambda text, words: until_shown(slack, lambda: slack.fake.deliver(slack.message(text)), words),
    }


def start_up() -> None:
    with new_world(private=True) as world:
        world.run("chat", "--persona", "p", input="Hi\n")  # fills the caches of files and kernels
        rows = [["`tutee --help`", seconds(world.run, "--help")]]
        start, chat = time.perf_counter(), Piped(world, "chat")
        chat.send("/persona", "switches")
        rows.append(["`tutee chat` takes input", time.perf_counter() - start])
        chat.send("Hello", "Reply 1")
        rows.append(["and shows its first offer", time.perf_counter() - start])
        rows.append(["`tutee ask`, with a worker running", seconds(world.run, "ask", "--persona", "p", "Hello there")])
        chat.process.communicate()
        rows.append(["`tutee ask`, with nothing running", seconds(world.run, "ask", "--persona", "p", "Hello there")])
        ada = world.telegram_user()
        rows.append(
            [
                "`tutee up` to a first offer on Telegram",
                until_shown(ada, lambda: (ada.sends(text="Hi"), world.spawn("up")), "Reply"),
            ]
        )
        world.processes[-1].terminate()
        world.processes[-1].wait()
    print_table(["Start-up", "seconds"], [[name, f"{value:.1f}"] for name, value in rows])


def turns(*, null_model: bool = False) -> None:
    with new_world() as world:
        world.wait_until_ready(world.spawn("worker", NULL_WORKER if null_model else None))
        bots = {"Telegram": world.start("telegram"), "Slack": world.start("slack")}
        times, interfaces = defaultdict(list), senders(world)
        ask, messages = Piped(world, "ask", "--persona", "bench", "--json"), iter(random.Random(0).sample(STARTERS, 48))
        ask.send("Hello", "candidates")
        for _ in range(12):
            times["`tutee ask`", "offer"].append(seconds(ask.send, next(messages), "candidates"))
            for name, send in interfaces.items():
                times[name, "offer"].append(send(next(messages), "Reply 1"))
                times[name, "pick"].append(send("2", "(learned)"))
                times[name, "step"].append(times[name, "pick"][-1] + seconds(world.wait_until_learned))
        rows = [
            [
                name,
                *(ms(times[name, what]) if times[name, what] else "" for what in ("offer", "pick", "step")),
                f"{megabytes((bots.get(name) or ask.process).pid):.0f}",
            ]
            for name in ("`tutee ask`", *interfaces)
        ]
    title = "With a model that costs nothing" if null_model else "With `small`"
    print_table([title, "Offer, ms", "Pick confirmed, ms", "Step saved, ms", "Process, MB"], rows)


def overhead() -> None:
    turns(null_model=True)


def reactions() -> None:
    script = {
        "A thumb up, confirmed": ("👍", "Kept as lesson"),
        "A correction, confirmed": ("no, say: Ask me tomorrow", "(learned)"),
        "Praise that only the probe knows, confirmed": ("Solid reply, cheers", "Kept as lesson"),
        "A thumb down, to the fresh offer": ("👎", "Reply 1"),
    }
    with new_world() as world:
        world.start("worker", "telegram", "slack")
        times, interfaces = defaultdict(list), senders(world)
        messages = iter(random.Random(1).sample(STARTERS, len(STARTERS)) * 2)
        for name, send in interfaces.items():
            for label, (words, answer) in list(script.items()) * 5:
                send("/teach", "I will")
                send(f"/ask {(message := next(messages))}", "Reply 1")
                send("It is in the usual place.", "(learned)")
                send("/talk", "I will")
                send(message, "usual place")
                world.wait_until_learned()
                times[label, name].append(send(words, answer))
                world.wait_until_learned()
    print_table(["ms", *interfaces], [[label, *(ms(times[label, name]) for name in interfaces)] for label in script])


def files() -> None:
    """These never wait for a worker, so none runs."""
    times = defaultdict(dict)
    with new_world() as world:
        world.start("telegram", "slack")
        for size in (100, LARGE):
            table = "question,answer\n" + "".join(f'"{each.message}",{each.reply}\n' for each in made_up(size))
            for name, user in (("Telegram", world.telegram_user()), ("Slack", world.slack_user())):
                column = f"{name}, {size:,}"
                times["Sending a CSV file"][column] = seconds(user.attaches, "faq.csv", table.encode())
                assert len(world.lessons(user.persona_name)) == size
                for words in ("export", "undo import"):
                    times[f"`/{words}`"][column] = seconds(user.command, words)
    rows = [[label, *(f"{value:.2f}" for value in row.values())] for label, row in times.items()]
    print_table(["Seconds, by lessons", *times["`/export`"]], rows)


def made_up(count: int) -> list[Lesson]:
    context, candidates = (Turn("An earlier message", "An earlier reply"),) * 3, STARTERS[:5]
    return [Lesson(f"{STARTERS[n % 50]} Case {n}.", f"Answer number {n}.", context, candidates) for n in range(count)]


def fill(world: World, name: str, count: int) -> None:
    """Give a persona lessons as if each had been taught in a chat, so that /undo takes back one."""
    persona = world.store.app.operator.import_lessons(name, made_up(count)).persona
    world.store.transact(lambda transaction: personas.save(transaction, replace(persona, imports=())))


def actions() -> None:
    """These never wait for a worker, so none runs."""
    script = [
        "lessons",
        "lessons search nowhere",
        "stats",
        "persona",
        "talk",
        "teach",
        "undo",
        "forget 2",
        "forget all yes",
    ]
    times = {}
    with new_world() as world:
        world.start("telegram", "slack")
        for size in (100, LARGE):
            for user in (TerminalUser(world), world.telegram_user(), world.slack_user()):
                user.command("persona")
                fill(world, user.persona_name, size)
                for words in script:
                    times[words, size, type(user).__name__] = seconds(user.command, words)
                if isinstance(user, TerminalUser):
                    user.session.__exit__()
    columns = list(dict.fromkeys(key[1:] for key in times))
    header = [f"{kind.removesuffix('User')}, {size:,}" for size, kind in columns]
    print_table(
        ["ms, by lessons", *header],
        [[f"`/{words}`", *(ms([times[words, *each]]) for each in columns)] for words in script],
    )


def commands() -> None:
    times = defaultdict(list)
    for size in (100, 10_000):
        with new_world() as world:
            world.start("worker")
            file, backup = world.folder / "lessons.jsonl", world.folder / "backup"
            file.write_text(
                "".join(json.dumps({"message": each.message, "reply": each.reply}) + "\n" for each in made_up(size))
            )
            for line in (
                ["import", file, "--persona", "p"],
                ["ask", "--persona", "p", "Hi"],
                ["export"],
                ["status"],
                ["invite"],
                ["backup", backup],
                ["restore", backup, "--overwrite"],
            ):
                times[line[0]].append(seconds(lambda line=line, world=world: world.run(*line).check_returncode()))
    rows = [[f"`tutee {name}`", *(f"{value:.1f}" for value in values)] for name, values in times.items()]
    print_table(["Seconds, with a worker running", "100 lessons", "10,000 lessons"], rows)


def acknowledgement() -> None:
    """Thirty people in one channel keep the worker busy, and each answers their offer as soon as it shows."""
    with new_world() as world:
        world.start("worker", "slack")
        fake, acks, offers = world.slack, [], []

        def acknowledged(envelope: dict) -> None:
            sent = fake.deliver(envelope)
            acks.append(fake.acknowledgement(sent)["at"] - fake.sent_at[sent])

        def teach(index: int) -> None:
            user = world.slack_user(channel="C1")
            time.sleep(index / 10)
            for message in random.Random(index).sample(STARTERS, 5):
                start = time.perf_counter()
                acknowledged(fake.command(user.id, "C1", message))

                def own_offer(message: str = message) -> list:
                    return [
                        b
                        for b in fake.bubbles.get("C1", [])
                        if b.only_for == user.id and b.buttons and not b.deleted and f": {message}\n" in b.text
                    ]

                (offer,) = wait_for(own_offer, 300, pause=0.1)
                offers.append(time.perf_counter() - start)
                acknowledged(fake.tap(user.id, offer, offer.buttons["1"]))

        with ThreadPoolExecutor(30) as pool:
            list(pool.map(teach, range(30)))
    rows = [
        [name, len(each), ms(each), f"{1000 * quantiles(each, n=100)[98]:.0f}"]
        for name, each in (("Acknowledgement", acks), ("Offer", offers))
    ]
    print_table(["Slack, with the worker saturated", "Count", "Median, ms", "99th percentile, ms"], rows)


def main(part: list[str] | None = None) -> None:
    parts = {
        each.__name__: each
        for each in (start_up, turns, overhead, reactions, files, actions, commands, acknowledgement)
    }
    gc.freeze()  # One collection of all that torch has imported here would add 250 ms to whatever is being timed.
    for name in part or parts:
        parts[name]()


if __name__ == "__main__":
    typer.run(main)
