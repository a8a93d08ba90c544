"""Reads a file of lessons, whichever kind it is."""

import codecs
from collections.abc import Callable
from dataclasses import replace
from io import BytesIO
from pathlib import Path

from core.domain.personas import MAX_LESSONS
from core.errors import TuteeError
from core.formats import cornell, other_formats
from core.formats.chat_exports import slack, telegram, whatsapp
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
                found = _read_bundle(bundle, options, report, collector)
        elif path.exists() and not path.is_file():
            raise TuteeError(f"{path.name} is a pipe or a device: save it as a file first.")
        else:
            source = replace(Source.at(path), options=options, progress=report)
            source.check_size()
            found = _read_file(source, collector)
    except OSError as error:
        raise unreadable(path, error) from None
    report(1)
    return found


def read_bytes(name: str, data: bytes, options: Options = NO_OPTIONS) -> Reading:
    """Read a file or a zip that is held in memory, so that no copy of it can be left on the disk."""
    collector, source = ImportCollector(name, MAX_LESSONS), Source(name, len(data), lambda: BytesIO(data), options)
    if bundles.is_zip(name):
        with bundles.opened_zip(source) as bundle:
            return _read_bundle(bundle, options, lambda _: None, collector)
    return _read_file(source, collector)


def _read_file(source: Source, collector: ImportCollector) -> Reading:
    """Read one file. If that fails because it is in a format that tutee does not read, the error names the format."""
    try:
        return collector.finish(_choose_reader(source)(source, collector))
    except TuteeError as error:
        raise other_formats.refusal(source.name, [source]) or error from None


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
    if whatsapp.recognises(source):  # before JSON, since an iPhone's export starts with a bracket
        return lambda source, collector: whatsapp.read([source], source.options, collector)
    if suffix in (".json", ".jsonl", ".ndjson") or _starts_as_json(source):
        return telegram.read if telegram.recognises(source) else records.read
    if suffix in (".txt", ""):
        return delimited.read
    raise TuteeError(f"{source.name} is not a kind of file that tutee reads: save it as xlsx, CSV, JSON, YAML or .qna.")


def _starts_as_json(source: Source) -> bool:
    with source.open() as file:
        return file.read(100).removeprefix(codecs.BOM_UTF8).lstrip().startswith((b"{", b"["))


def _read_bundle(
    bundle: bundles.Bundle, options: Options, progress: Callable[[float], None], collector: ImportCollector
) -> Reading:
    """Read the chat export in a zip or folder."""
    if slack.day_files(bundle):
        return collector.finish(slack.read(bundle, options, progress, collector))
    results = bundles.named(bundle, "result.json")
    if len(results) == 1:
        return collector.finish(telegram.read(replace(results[0], options=options, progress=progress), collector))
    if cornell.recognises(bundle):
        raise TuteeError(f"{collector.name} is the Cornell corpus, which is no one persona: give it to `tutee train`.")
    files = (replace(file, options=options, progress=progress) for file in bundle)
    if chats := sorted(filter(whatsapp.recognises, files), key=lambda file: file.name):
        return collector.finish(whatsapp.read(chats, options, collector))
    raise other_formats.refusal(collector.name, bundle) or TuteeError(
        f"{collector.name} is not a Slack export, a WhatsApp export, or a Telegram export in JSON: "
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
