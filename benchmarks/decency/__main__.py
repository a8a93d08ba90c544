"""python -m benchmarks.decency DATA: prints how much the guard finds, and how often it is wrong, on held-out texts."""

from pathlib import Path
from typing import Annotated

import typer

from benchmarks.decency import backbone_fitting, fitting, report
from benchmarks.learning.bench import CachingEncoder
from core.model.shared_models import SharedModels
from core.settings import MODEL_SIZES, Settings


def main(
    data: Annotated[
        Path, typer.Argument(exists=True, help="Holds clinc150/, cornell/, covid-faq/, hint3/ and personality-chat/.")
    ],
    size: Annotated[str, typer.Option(help="Take this size's own classifiers instead of the quick ones.")] = "",
    fit: Annotated[bool, typer.Option(help="Make the classifiers' weights again, and report nothing.")] = False,
) -> None:
    if not size:
        return (fitting.fit if fit else report.run)(data, CachingEncoder())
    if size not in MODEL_SIZES:
        raise typer.BadParameter(f"--size is one of {', '.join(MODEL_SIZES)}.")
    models = SharedModels(Settings(model=size))
    return backbone_fitting.fit(data, size, models.backbone) if fit else report.run_with_backbone(data, models.guard)


typer.run(main)
