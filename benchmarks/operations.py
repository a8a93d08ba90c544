"""Faults, recovery, scaling and throughput, with real processes. docs/results/operations.md has the method.

python -m benchmarks.operations [--part faults|recovery|scaling|throughput]
"""

import time
from collections.abc import Iterator
from itertools import count, cycle, islice

import psutil
import typer

from benchmarks.interfaces import until_shown
from benchmarks.measuring import megabytes, new_world, print_table
from benchmarks.null_worker import NULL_WORKER
from core.chat.flows.starters import STARTERS
from core.store import keys
from tests.fakes.server import wait_for
from tests.support.faults.run import fault_run
from tests.support.people import TelegramUser

COUNTED = (
    "lessons",
    "reactions",
    "imports",
    "undos",
    "forgets",
    "questions",
    "backups",
    "lost replies",
    "refusals of a full store",
    "tasks set aside",
    "apologies",
)


def faults() -> None:
    with new_world(tiny=True) as world:
        report = fault_run(world, chats=50, lessons=2000, faults=154, backups=20)
    with new_world(tiny=True) as world:
        control = fault_run(world, chats=10, lessons=200, faults=0, backups=2, deduplicate=False, patience=10)
    runs = report, control
    assert all(each.backbone == "CompiledBackbone" for each in runs), "the compiled kernels need AVX2 or ARM"
    rows = [[name.capitalize(), *(f"{each.counts[name]:,}" for each in runs)] for name in COUNTED]
    rows.append(["Faults", *(each.faults.total() for each in runs)])
    rows.append(["Largest weight error", *(f"{each.weight_error:g}" for each in runs)])
    rows.append(["Problems found", *(len(each.problems) for each in runs)])
    print_table(["", "tutee", "A control, with deduplication off"], rows)
    print(*report.problems, sep="\n")


def recovery() -> None:
    """The worker that holds a message's lease is killed, with another standing by."""
    times = []
    with new_world(threads=1) as world:
        world.start("telegram")
        victim, ada = world.start("worker"), world.telegram_user()
        for message in STARTERS[:3]:
            (standby := psutil.Process((heir := world.start("worker")).pid)).suspend()
            time.sleep(0.1)

            def kill_at_work(message=message, victim=victim, standby=standby) -> None:
                ada.sends(text=f"/ask {message}")
                wait_for(lambda: world.store.client.keys(keys.lease("*")), pause=0.001)
                victim.kill()
                standby.resume()

            times.append(until_shown(ada, kill_at_work, "Reply 1-5"))
            victim = heir
    print_table(["Kills", "Longest wait for the answer, s"], [[len(times), f"{max(times):.1f}"]])


def drive(users: Iterator[TelegramUser], turns: int, at_once: int, *, teach: bool) -> float:
    """Turns a second, with some always under way. A turn is an offer and, with `teach`, its lesson."""
    waiting, done, numbers, start = {}, 0, count(), time.perf_counter()

    def begin(user: TelegramUser) -> None:
        waiting[user] = len(user.fake.updates_to.get(str(user.chat), []))
        number = next(numbers)
        user.sends(text=f"/ask {STARTERS[number % 50]} {STARTERS[(number // 50 + 7 * number + 1) % 50]}")

    for user in islice(users, at_once):
        begin(user)
    fake = user.fake
    while waiting:
        with fake.changed:
            fake.changed.wait(0.05)
        for user, seen in list(waiting.items()):
            if not (fresh := fake.updates_to.get(str(user.chat), [])[seen:]):
                continue
            if teach and fresh[-1].buttons:
                waiting[user] += len(fresh)
                fake.tap(user.id, fresh[-1], fresh[-1].buttons["2"])
            elif teach or fresh[-1].buttons:
                del waiting[user]
                if (done := done + 1) + len(waiting) < turns:
                    begin(next(each for each in users if each not in waiting))
    user.world.wait_until_learned()
    return turns / (time.perf_counter() - start)


def scaling() -> None:
    rates = {}
    with new_world(threads=1) as world:
        world.start("telegram")
        apart, together = ([world.telegram_user() for _ in range(32)] for _ in range(2))
        for user in together[1:]:
            user.command("persona join " + together[0].command("persona share teach").text.split("join ")[1].split()[0])
        for workers in (1, 2):
            world.start("worker")
            for name, users in (("A persona for each chat", apart), ("One persona for all", together)):
                drive(cycle(users), 32, 32, teach=False)
                rates[name, workers] = drive(cycle(users), 128, 32, teach=False)
    names = dict.fromkeys(name for name, _ in rates)
    rows = [
        [name, f"{rates[name, 1]:.1f}", f"{rates[name, 2]:.1f}", f"{rates[name, 2] / rates[name, 1]:.2f} x"]
        for name in names
    ]
    print_table(["Offers a second", "One worker", "Two workers", "ratio"], rows)


def throughput() -> None:
    rows = []
    with new_world() as world:
        world.wait_until_ready(worker := world.spawn("worker", NULL_WORKER))
        world.start("telegram")
        users = []
        for size in (1000, 10_000):
            fresh = [world.telegram_user() for _ in range(size - len(users))]
            drive(iter(fresh), len(fresh), 64, teach=True)
            users += fresh
            rate = drive(cycle(users[:: size // 1000]), 1000, 64, teach=True)
            rows.append([f"{size:,}", f"{rate:.0f}", f"{1000 / rate:.1f}", f"{megabytes(worker.pid):.0f}"])
            world.telegram.calls.clear()
    print_table(["Chats, each with its persona", "Turns a second", "ms a turn", "Worker, MB"], rows)


def main(part: list[str] | None = None) -> None:
    parts = {each.__name__: each for each in (faults, recovery, scaling, throughput)}
    for name in part or parts:
        parts[name]()


if __name__ == "__main__":
    typer.run(main)
