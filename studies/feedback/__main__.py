"""python -m studies.feedback DATA: rewrites the tables and the plot in docs/results/memory-network.md."""

from pathlib import Path
from typing import Annotated

import typer

from studies.feedback.report import report_online, report_table
from studies.feedback.stories import read_splits


def main(
    data: Annotated[Path, typer.Argument(exists=True, file_okay=False, help="Holds the files of bAbI task 1.")],
    batch: Annotated[int, typer.Option(min=1, help="Online, the answers given between two steps of learning.")] = 32,
    epsilon: Annotated[float, typer.Option(min=0, max=1, help="Online, the share of random answers.")] = 0.5,
    table: Annotated[bool, typer.Option(help="Without it, only the online setting is run.")] = True,
) -> None:
    try:
        splits = read_splits(data)
    except FileNotFoundError as error:
        raise typer.BadParameter(
            f"{error.filename} is missing. docs/results/memory-network.md says where to get it."
        ) from error
    if table:
        report_table(splits)
    report_online(splits, batch, epsilon)


typer.run(main)
