"""python -m benchmarks.learning DATA: rewrites the tables and plots in docs/results/memory.md and voice.md."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from benchmarks.learning import auto, few, near, scale, sticking, voice, wordings
from benchmarks.learning.bench import Bench

SECTIONS = {each.__name__.rpartition(".")[2]: each for each in (sticking, wordings, few, near, auto, scale, voice)}


def main(
    data: Annotated[Path, typer.Argument(exists=True, help="Holds personality-chat/ and clinc150/.")],
    only: Annotated[list[str] | None, typer.Option(help=f"One of {', '.join(SECTIONS)}. May be repeated.")] = None,
    chatterbot: Annotated[Path | None, typer.Option(exists=True, help="A Python that has ChatterBot.")] = None,
    seq2seq: Annotated[Path | None, typer.Option(exists=True, help="A trained Seq2Seq, for the paper's step.")] = None,
    seeds: Annotated[int, typer.Option(min=1)] = 10,
    tuning: Annotated[bool, typer.Option(help="Judge the tuning half, and only print.")] = False,
    results: Annotated[Path | None, typer.Option(help="Keeps vectors and measurements here, and reuses them.")] = None,
) -> None:
    if unknown := set(only or ()) - set(SECTIONS):
        raise typer.BadParameter(f"{', '.join(unknown)} is not one of {', '.join(SECTIONS)}.")
    with TemporaryDirectory() as scratch:
        (results := results or Path(scratch)).mkdir(parents=True, exist_ok=True)
        bench = Bench(data, results, seeds, tuning, chatterbot, seq2seq)
        for name in only or SECTIONS:
            SECTIONS[name].run(bench)


typer.run(main)
