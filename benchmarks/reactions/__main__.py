"""python -m benchmarks.reactions DATA: rewrites the tables in docs/results/reactions.md."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.learning.bench import CachingEncoder
from benchmarks.reactions import fitting, hints, teacher, wear, words
from benchmarks.reactions.remarks import read_remarks
from core.model.memory.probe import Probe
from core.model.shared_models import SharedModels
from core.settings import Settings


class Section(StrEnum):
    WORDS = "words"
    HINTS = "hints"
    TEACHER = "teacher"
    WEAR = "wear"


def main(
    data: Annotated[Path, typer.Argument(exists=True, help="Holds clinc150/, cornell/ and personality-chat/.")],
    only: Annotated[list[Section] | None, typer.Option(help="May be repeated.")] = None,
    fit: Annotated[bool, typer.Option(help="Make the probe's weights again, and report nothing.")] = False,
) -> None:
    if fit:
        fitting.fit(read_remarks(data, "tune"), CachingEncoder())
        return
    sections, models = only or list(Section), SharedModels(Settings())
    if Section.WORDS in sections:
        words.run(read_remarks(data, "report"), Probe.load(CachingEncoder()))
    if Section.HINTS in sections:
        hints.run(models)
    if Section.TEACHER in sections:
        teacher.run(data, models)
    if Section.WEAR in sections:
        wear.run(data, models)


typer.run(main)
