"""How long other Telegram chats wait for an answer during each heavy action. docs/results/operations.md has the method.

python -m benchmarks.stalls [--lessons COUNT]
"""

import gc
import math
import random
import statistics
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import count, cycle

import typer

from benchmarks.interfaces import until_shown
from benchmarks.measuring import new_world, print_table, seconds
from benchmarks.null_worker import NULL_WORKER_WITH_MEMORY
from core.chat import history
from core.domain.lessons import Turn
from core.store import chats, keys
from tests.fakes.server import wait_for
from tests.support.people import TelegramUser
from tests.support.world import World

LIMIT_MS = 250  # at the 99th percentile
MESSAGES_A_SECOND = 20  # from the other chats, whether or not earlier ones have been answered
OTHER_CHATS, TEAM_CHATS = 200, 2000
ALPHABETS = "abcdefghijklmnopqrstuvwxyz", "абвгдежзиклмнопрстуфхшыэюя"
HEADER = ["Action", "Took, s", "Settled, s", "Messages", "Median, ms", "99th percentile, ms", "Longest, ms"]


def sheet(rows: int, seed: int = 0) -> bytes:
    """Return a CSV file whose odd rows are in ASCII and whose even rows are in Cyrillic. Only the second has пицца."""
    rng = random.Random(seed)
    words = [["".join(rng.choices(letters, k=rng.randint(2, 8))) for _ in range(5000)] for letters in ALPHABETS]
    lines = [",".join(" ".join(rng.choices(words[row % 2], k=size)) for size in (6, 10)) for row in range(rows)]
    lines[1:2] = [f"пицца {line}" for line in lines[1:2]]
    return "\n".join(["question,answer", *lines]).encode()


def say(user: TelegramUser, text: str, until: str) -> float:
    return until_shown(user, lambda: user.sends(text=text), until)


@contextmanager
def every(pause: float, action: Callable[[], object]) -> Iterator[list]:
    """Start an action at a steady rate while the block runs, and give a list that holds the results afterwards."""
    results, started, is_over = [], [], threading.Event()

    def keep_starting() -> None:
        while not is_over.is_set():
            started.append(pool.submit(action))
            is_over.wait(pause)

    with ThreadPoolExecutor(OTHER_CHATS) as pool:
        starter = pool.submit(keep_starting)
        try:
            yield results
        finally:
            is_over.set()
            starter.result()
    results += [each.result() for each in started]


class Team:
    """A Telegram group with one large persona. Ada is its admin, and each method is something heavy to do."""

    def __init__(self, world: World, lessons: int) -> None:
        self.world, self.group, self.file, self._numbers = world, -world.new_id(), sheet(lessons), count()
        self.ada, self.bob, self.colleague = (world.telegram_user(chat=self.group) for _ in range(3))
        world.telegram.admins.add((self.group, self.ada.id))
        self._greeting = world.telegram.as_message(self.ada.command("start").bubbles[-1])
        self.teach(self.bob)  # so that his /undo has to look past every other lesson

    def teach(self, user: TelegramUser) -> None:
        """Give one lesson, in a topic of its own."""
        number = next(self._numbers) + 1
        user = self.world.telegram_user(user_id=user.id, chat=self.group, topic=number)

        def offer():
            return next((x for x in user.fake.bubbles[str(self.group)] if x.thread == str(number) and x.buttons), None)

        user.sends(text=f"/ask What is number {number}?")
        bubble = wait_for(offer)
        user.fake.tap(user.id, bubble, bubble.buttons["2"])
        wait_for(lambda: "(learned)" in bubble.text)

    def import_file(self, data: bytes) -> None:
        document = self.world.telegram.document("faq.csv", data)
        send = partial(self.ada.sends, document=document, caption="import", reply_to_message=self._greeting)
        until_shown(self.ada, send, " new lesson")

    def search(self, people: int) -> None:
        bubbles = self.world.telegram.bubbles[str(self.group)]
        seen = len(bubbles)
        for _ in range(people):
            self.world.telegram_user(chat=self.group).sends(text="/lessons пицца")
        wait_for(lambda: sum("→" in each.text for each in bubbles[seen:]) == people)

    def export(self) -> None:
        self.ada.sends(text="/export csv")
        wait_for(lambda: self.ada.documents)

    def back_up(self) -> None:
        assert self.world.run("backup", "FILE").returncode == 0

    def add_chats(self) -> Callable[[], None]:
        """Give the persona many more chats, and return a function that adds an exchange to the next of them."""
        client = self.world.store.client
        state = chats.read_state(client, next(client.scan_iter(keys.states("telegram", str(self.group)) + "*", 1000)))
        threads = cycle(range(10_000, 10_000 + TEAM_CHATS))

        def talk() -> None:
            turn = Turn(f"Is it {time.time()} yet?", "It is not.")
            place = replace(state.place, thread=str(next(threads)))
            self.world.store.app.events.apply(place, state.person, lambda x: history.add(x, x.persona, turn, "model"))

        for _ in range(TEAM_CHATS):
            talk()
        return talk


def import_everywhere(world: World, files: list[bytes]) -> None:
    """Send each file from a chat of its own, all at once."""
    users = [world.telegram_user() for _ in files]
    for user, data in zip(users, files, strict=True):
        user.sends(document=world.telegram.document("faq.csv", data))
    for user in users:
        wait_for(lambda user=user: any(" new lessons" in x.text for x in user.fake.bubbles.get(str(user.id), [])), 120)


def wait_until_settled(world: World) -> None:
    """Wait until no task, clean-up or learning is left."""

    def is_settled() -> bool:
        is_learning = any(x.decode().startswith(keys.log("")) for x in world.store.client.zrange(keys.PENDING, 0, -1))
        return not (is_learning or world.store.client.exists(keys.task_queue("telegram"), keys.CLEANUPS))

    wait_for(is_settled, 300, pause=0.05)


class Stopwatch:
    """Times actions, and the answers that other chats get from the start of each until it has settled."""

    def __init__(self, world: World) -> None:
        self.rows, self.misses = [], []
        self._world, self._others = world, cycle([world.telegram_user() for _ in range(OTHER_CHATS)])
        for _ in range(OTHER_CHATS):
            self._ask()

    def measure(self, name: str, *actions: Callable[[], object]) -> None:
        """Add a row. A quick action is given several times, so that enough messages meet it."""
        wait_until_settled(self._world)
        took, start = 0.0, time.perf_counter()
        with every(1 / MESSAGES_A_SECOND, self._ask) as waits:
            for action in actions:
                took += seconds(action)
                wait_until_settled(self._world)
            times = took / len(actions), (time.perf_counter() - start) / len(actions)
        waits.sort()
        figures = statistics.median(waits), waits[math.ceil(0.99 * len(waits)) - 1], waits[-1]
        self.rows.append([name, *(f"{x:.1f}" for x in times), len(waits), *(f"{x:.0f}" for x in figures)])
        print(*self.rows[-1], file=sys.stderr)
        if figures[1] >= LIMIT_MS:
            self.misses.append(name)

    def _ask(self) -> float:
        return 1000 * say(next(self._others), "/ask Hello", "Reply 1-5")


def run_actions(world: World, measure: Callable[..., None], lessons: int) -> None:
    team = Team(world, lessons)
    ada, files = team.ada, [sheet(lessons // 16, seed) for seed in range(1, 17)]
    measure("Nothing", partial(time.sleep, 6))
    measure(f"Importing a file of {lessons:,} rows", partial(team.import_file, team.file))
    measure("`/lessons пицца`", *[partial(team.search, 1)] * 5)
    measure("Ten of those at once", partial(team.search, 10))
    for alphabet, number in (("ASCII", 4), ("Cyrillic", 5)):
        measure(f"`/forget` of an early lesson in {alphabet}", partial(say, ada, f"/forget {number}", "Forgot lesson"))
    measure("`/undo` of the first lesson", partial(say, team.bob, "/undo", "Forgot lesson 1."))
    measure("`/export csv`", team.export)
    measure("`tutee backup`", team.back_up)
    with every(0.5, partial(team.teach, team.colleague)):
        row = partial(team.import_file, sheet(1, seed=17))
        measure("Importing one row while a colleague teaches twice a second", row)
    say(ada, "/undo import", "Undid the import of 1 lesson")
    for _ in range(5):
        team.teach(ada)
    with every(1 / 50, team.add_chats()):
        measure(f"`/undo` with {TEAM_CHATS:,} busy chats", *[partial(say, ada, "/undo", "Forgot lesson")] * 5)
    measure("`/undo import`", partial(say, ada, "/undo import", "Undid the import"))
    team.import_file(team.file)
    in_private = world.telegram_user(user_id=ada.id)
    measure("`/erase` by the teacher of them all", partial(say, in_private, "/erase yes", "is erased"))
    measure(f"Sixteen chats importing {lessons // 16:,} rows each", partial(import_everywhere, world, files))


def main(lessons: int = 100_000) -> None:
    # The fake platform and the stopwatch share this process, and its own pauses must not count as the bot's.
    gc.disable()
    sys.setswitchinterval(0.0005)
    with new_world(tiny=True) as world:
        world.wait_until_ready(world.spawn("worker", NULL_WORKER_WITH_MEMORY))
        world.start("telegram")
        stopwatch = Stopwatch(world)
        run_actions(world, stopwatch.measure, lessons)
    print_table(HEADER, stopwatch.rows)
    if stopwatch.misses:
        sys.exit(f"The 99th percentile is not under {LIMIT_MS} ms for: {'; '.join(stopwatch.misses)}.")


if __name__ == "__main__":
    typer.run(main)
