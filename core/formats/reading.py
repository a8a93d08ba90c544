"""Reads a file of lessons, whichever kind it is."""

import codecs
from collections.abc import Callable
from dataclasses import replace
from io import BytesIO
from pathlib import Path

from core.domain.personas import MAX_LESSONS
from core.errors import TuteeError
from core.formats import cornell
from core.formats.chat_exports import slack, telegram
from core.formats.collector import ImportCollector, Reading
from core.formats.files import bundles
from core.formats.files.source import Source, unreadable
from core.formats.old_bots import chatterbot, qna
from core.formats.options import Options
from core.formats.tables import delimited
from core.formats.training_sets import records

__all__ = ["Options", "Reading", "read"]

NO_OPTIONS = Options()


def read(
    path: Path,
    options: Options = NO_OPTIONS,
    progress: Callable[[float], None] = lambda _: None,
    *,
    limit: int = MAX_LESSONS,
) -> Reading:
    """Read a whole file, zip or folder of lessons, or raise an error that names the cause and the fix.

    `progress` is called with the share that has been read, once for each new percent.
    """
    collector, report = ImportCollector(path.name or str(path), limit), _once_per_percent(progress)
    try:
        if bundles.is_bundle(path):
            with bundles.opened(path) as bundle:
                kind = _read_bundle(bundle, options, report, collector)
        elif path.exists() and not path.is_file():
            raise TuteeError(f"{path.name} is a pipe or a device: save it as a file first.")
        else:
            source = replace(Source.at(path), options=options, progress=report)
            source.check_size()
            kind = _choose_reader(source)(source, collector)
    except OSError as error:
        raise unreadable(path, error) from None
    report(1)
    return collector.finish(kind)


def read_bytes(name: str, data: bytes, options: Options = NO_OPTIONS) -> Reading:
    """Read a file or a zip that is held in memory, so that no copy of it can be left on the disk."""
    collector, source = ImportCollector(name, MAX_LESSONS), Source(name, len(data), lambda: BytesIO(data), options)
    if bundles.is_zip(name):
        with bundles.opened_zip(source) as bundle:
            return collector.finish(_read_bundle(bundle, options, lambda _: None, collector))
    return collector.finish(_choose_reader(source)(source, collector))


def _choose_reader(source: Source) -> Callable[[Source, ImportCollector], str]:
    """Choose the reader for a file by its suffix, or by its first bytes if the suffix does not tell."""
    suffix = Path(source.name).suffix.lower()
    if suffix in (".csv", ".tsv", ".tab"):
        return delimited.read
    if suffix in (".xlsx", ".xlsm"):
        from core.formats.tables import workbook  # openpyxl brings numpy, which no bot needs otherwise

        return workbook.read
    if suffix in (".yml", ".yaml"):
        return chatterbot.read
    if suffix == ".qna":
        return qna.read
    if suffix in (".json", ".jsonl", ".ndjson") or _starts_as_json(source):
        return telegram.read if telegram.recognises(source) else records.read
    if suffix in (".txt", ""):
        return delimited.read
    remedy = (
        "export the chat again as JSON" if suffix in (".html", ".htm") else "save it as xlsx, CSV, JSON, YAML or .qna"
    )
    raise TuteeError(f"{source.name} is not a kind of file that tutee reads: {remedy}.")


def _starts_as_json(source: Source) -> bool:
    with source.open() as file:
        return file.read(100).removeprefix(codecs.BOM_UTF8).lstrip().startswith((b"{", b"["))


def _read_bundle(
    bundle: bundles.Bundle, options: Options, progress: Callable[[float], None], collector: ImportCollector
) -> str:
    """Collect the lessons of the chat export in a zip or folder, and return a description of the export."""
    if slack.day_files(bundle):
        return slack.read(bundle, options, progress, collector)
    results = bundles.named(bundle, "result.json")
    if len(results) == 1:
        return telegram.read(replace(results[0], options=options, progress=progress), collector)
    if cornell.recognises(bundle):
        raise TuteeError(f"{collector.name} is the Cornell corpus, which is no one persona: give it to `tutee train`.")
    raise TuteeError(
        f"{collector.name} is not a Slack export, or a Telegram export in JSON: "
        "name one file of lessons from inside it."
    )


def _once_per_percent(progress: Callable[[float], None]) -> Callable[[float], None]:
    """Wrap a progress callback so that it is called only when a new whole percent is reached."""
    reached = 0

    def report(share: float) -> None:
        nonlocal reached
        if (percent := int(100 * share)) > reached:
            reached = percent
            progress(percent / 100)

    return report
