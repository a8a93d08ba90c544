"""The memory and time that backing up and restoring a large store take, and how long another client waits meanwhile.

python -m benchmarks.backups [--size MEGABYTES] [--personas COUNT]
"""

import random
import statistics
import subprocess
import sys
import time
from contextlib import suppress
from functools import partial

import psutil
import typer

from benchmarks.measuring import megabytes, new_world, print_table, seconds
from core.domain.lessons import Lesson, Turn
from core.domain.personas import Persona
from core.store import keys, personas
from core.store.codec import encode
from core.store.lessons import logs
from core.store.transaction import Transaction
from tests.fakes.server import wait_for
from tests.support.world import TUTEE, World

LESSONS_PER_TRANSACTION = 500
PAUSE_SECONDS = 0.005  # between the other client's transactions
_random = random.Random(0)
_WORDS = ["".join(_random.choices("abcdefghijklmnopqrstuvwxyz", k=_random.randint(2, 9))) for _ in range(5000)]
_TEXT = " ".join(_random.choices(_WORDS, k=1_000_000))


def text(length: int) -> str:
    start = _random.randrange(len(_TEXT) - length)
    return _TEXT[start : start + length]


def lesson(teacher: str, number: int) -> Lesson:
    """Return a lesson of about 2 KB, with three turns of context and five candidates."""
    context = tuple(Turn(text(80), text(170)) for _ in range(3))
    candidates = tuple(text(170) for _ in range(5))
    return Lesson(text(80), candidates[0], context, candidates, "model", teacher, "Ada", time.time(), number)


def fill(world: World, size: int, persona_count: int) -> int:
    """Store `size` megabytes of lessons, and return their count. Each persona has its own owner and room."""
    each = max(1, size * 2**20 // len(encode(lesson("telegram:1", 100_000))) // persona_count)

    def save(persona: Persona, first: int, transaction: Transaction) -> None:
        numbers = range(first, min(first + LESSONS_PER_TRANSACTION, each + 1))
        personas.save(transaction, persona)
        logs.insert(transaction, persona.id, [lesson(persona.owner, number) for number in numbers])
        transaction.writes.set(keys.room("telegram", persona.id), f'{{"persona":"{persona.id}"}}')

    for index in range(persona_count):
        persona = Persona(f"{index:010}", f"telegram:{index}", "faq", last=each)
        for first in range(1, each + 1, LESSONS_PER_TRANSACTION):
            world.store.transact(partial(save, persona, first))
    wait_for(lambda: not world.store.client.info("persistence")["aof_rewrite_in_progress"], 600, pause=0.2)
    return each * persona_count


def small_transaction(transaction: Transaction) -> None:
    transaction.read("GET", "benchmark")
    transaction.writes.incr("benchmark")


def measure(world: World, *arguments: str) -> list[str]:
    """Run a command while making small transactions, and return its row of the table."""
    client, waits, peak, start = world.store.client, [], 0.0, time.perf_counter()
    client.slowlog_reset()
    process = subprocess.Popen([*TUTEE, *arguments], env=world.environment(), cwd=world.folder, stdout=sys.stderr)
    world.processes.append(process)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, megabytes(process.pid))
        waits.append(1000 * seconds(world.store.transact, small_transaction))
        time.sleep(PAUSE_SECONDS)
    assert process.returncode == 0, f"tutee {arguments[0]} failed"
    slowest = max((entry["duration"] / 1000 for entry in client.slowlog_get(10_000)), default=0)
    figures = peak, time.perf_counter() - start, statistics.quantiles(waits, n=100)[98], max(waits), slowest
    return [f"`tutee {' '.join(arguments)}`", *(f"{figure:.0f}" for figure in figures)]


def main(size: int = 2048, personas: int = 4) -> None:
    with new_world() as world:
        lessons = fill(world, size, personas)
        used = world.store.client.info("memory")["used_memory"] / 2**20
        world.store.client.config_set("slowlog-log-slower-than", 1000, "slowlog-max-len", 10_000)
        rows = [measure(world, "backup", "FILE"), measure(world, "restore", "FILE", "--overwrite")]
        assert sum(logs.counts(world.store.client, world.store.personas())) == lessons
        packed = (world.folder / "FILE").stat().st_size / 2**20
    print(f"{lessons:,} lessons in {personas:,} personas: {used:,.0f} MB in Redis, {packed:,.0f} MB in the file.\n")
    waits = ["Another client's wait at the 99th percentile, ms", "Its longest wait, ms", "Slowest Redis command, ms"]
    print_table(["Command", "Peak memory, MB", "Seconds", *waits], rows)


if __name__ == "__main__":
    typer.run(main)
