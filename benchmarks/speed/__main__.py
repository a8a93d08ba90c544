"""python -m benchmarks.speed DATA [--model NAME] [--gguf FILE]... [--part NAME]..."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.speed import in_process, offers, quality, starting
from benchmarks.speed.bench import Bench

PARTS = {
    "offers": offers.run,
    "quality": quality.run,
    "starting": starting.run,
    "learning": in_process.learning,
    "threads": in_process.threads,
    "batching": in_process.batching,
}
Part = StrEnum("Part", list(PARTS))


def main(
    data: Path,
    model: str = "small",
    gguf: Annotated[list[Path] | None, typer.Option(help="The same model in a format of llama.cpp.")] = None,
    part: list[Part] | None = None,
    messages: int = 24,
    seed: int = 1,
) -> None:
    bench = Bench(data, model, gguf or [], messages, seed)
    for name in part or PARTS:
        PARTS[name](bench)


typer.run(main)
