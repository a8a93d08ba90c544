"""python -m studies.paper DATA MODEL CHAT: rewrites the tables and plots in docs/results/paper.md and seq2seq.md."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from studies.paper import diversity, figure1, personas, quality, repetitions, speed, teaching
from studies.paper.resources import Resources

MODULES = (quality, speed, figure1, teaching, repetitions, personas, diversity)
PARTS = {module.__name__.rpartition(".")[2]: module for module in MODULES}


def main(
    data: Annotated[Path, typer.Argument(exists=True, help="Holds cornell/ and personality-chat/.")],
    model: Annotated[Path, typer.Argument(exists=True, help="The --out of `tutee train`, after both phases.")],
    chat: Annotated[Path, typer.Argument(exists=True, help="Its --chat.")],
    only: Annotated[list[str] | None, typer.Option(help=f"One of {', '.join(PARTS)}. May be repeated.")] = None,
    results: Annotated[Path | None, typer.Option(help="Keeps finished measurements here, and reuses them.")] = None,
) -> None:
    if unknown := set(only or ()) - set(PARTS):
        raise typer.BadParameter(f"{', '.join(unknown)} is not one of {', '.join(PARTS)}.")
    with TemporaryDirectory() as scratch:
        resources = Resources(data, model, chat, results or Path(scratch))
        for name in only or PARTS:
            PARTS[name].run(resources)


typer.run(main)
