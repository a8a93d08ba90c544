"""What the benchmarks of speed share: a stopwatch, a table, and a `tutee chat` to type into."""

import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import psutil

from tests.support.tiny import save_tiny_backbone, save_tiny_encoder
from tests.support.world import TUTEE, World


def seconds(action: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - start


def megabytes(pid: int) -> float:
    return psutil.Process(pid).memory_info().rss / 2**20


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()


@contextmanager
def new_world(*, tiny: bool = False, **settings: object) -> Iterator[World]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if tiny:
            models = {"model": save_tiny_backbone(folder / "model"), "encoder": save_tiny_encoder(folder / "encoder")}
            settings = {key: str(path) for key, path in models.items()} | {"max_tokens": 8, "threads": 1} | settings
        with World(folder, log_level="info", **settings) as world:
            yield world


class Piped:
    """A tutee command that is kept running, and fed a line at a time."""

    def __init__(self, world: World, *arguments: str) -> None:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen(
            [*TUTEE, *arguments], env=world.environment(), cwd=world.folder, text=True, **pipes
        )
        world.processes.append(self.process)

    def send(self, line: str, until: str) -> None:
        print(line, file=self.process.stdin, flush=True)
        while until not in (output := self.process.stdout.readline()):
            assert output, "the command has ended"
