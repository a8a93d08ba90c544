"""python -m benchmarks.confidence DATA: rewrites askers' tables in docs/results/memory.md, or fits the model again."""

from pathlib import Path
from typing import Annotated

import torch
import typer

from benchmarks import page
from benchmarks.confidence import fitting, report
from benchmarks.learning.bench import CachingEncoder


def main(
    data: Annotated[
        Path, typer.Argument(exists=True, help="Holds clinc150/, covid-faq/, hint3/, hwu64/ and personality-chat/.")
    ],
    fit: Annotated[bool, typer.Option(help="Make the weights and thresholds again. Implies --tuning.")] = False,
    tuning: Annotated[bool, typer.Option(help="Judge the tuning part, and only print.")] = False,
    vectors: Annotated[Path | None, typer.Option(help="A file that keeps one encoder's vectors between runs.")] = None,
) -> None:
    encoder = CachingEncoder()
    if vectors and vectors.exists():
        encoder.known.update(torch.load(vectors))
    if fit:
        fitting.fit(data, encoder)
    for name, (header, *rows) in report.tables(data, encoder, tuning=tuning or fit):
        if tuning or fit:
            print(*(" | ".join(line) for line in (header, *rows)), "", sep="\n")
        else:
            page.write_table("memory.md", name, header, rows)
    if vectors:
        torch.save(encoder.known, vectors)


typer.run(main)
