"""python -m benchmarks.decency DATA: prints how much the guard finds, and how often it is wrong, on held-out texts."""

from pathlib import Path
from typing import Annotated

import typer

from benchmarks.decency import fitting, report
from benchmarks.learning.bench import CachingEncoder


def main(
    data: Annotated[
        Path, typer.Argument(exists=True, help="Holds clinc150/, cornell/, covid-faq/, hint3/ and personality-chat/.")
    ],
    fit: Annotated[bool, typer.Option(help="Make the classifiers' weights again, and report nothing.")] = False,
) -> None:
    if fit:
        fitting.fit(data, CachingEncoder())
    else:
        report.run(data, CachingEncoder())


typer.run(main)
