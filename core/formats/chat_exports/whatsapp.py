"""Reads the text that WhatsApp's "Export chat" writes on Android and on an iPhone."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from core.domain.lessons import MAX_TEXT
from core.errors import TuteeError
from core.formats.chat_exports import whatsapp_times as times
from core.formats.chat_exports.history import NO_TEXT, SERVICE, History, Post
from core.formats.collector import ImportCollector
from core.formats.files.source import Source
from core.formats.options import Options
from core.formats.text import join_names

HEAD = 10  # lines, among which the first message must start
MARK = "\u200e"  # an iPhone puts this invisible character before the words that WhatsApp itself wrote
_DIRECTION_MARKS = re.compile("[\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]")
_SPACES = re.compile("[\xa0\u2009\u202f]")
# Quotes in a sender's name come in pairs, unlike those before the colon in: Ada changed the subject to "To do: all".
_SENDER = re.compile(r'(?:~ ?)?((?:[^"“”«»„]|["“«„][^"“”«»„:]*["“”»]){1,100}?) ?:(?: |$)')
_EDITED = re.compile(
    r" ?<[^<>]*(?:edited|bearbeitet|editó|editad[oa]|modifié|изменено|отредактировано|编辑|編輯)[^<>]*>$", re.IGNORECASE
)
# What stands in place of a message that has no text. Android marks none of this, so each language has its words.
_PLACEHOLDER = re.compile(
    r"""
    <[^<>\n]*(?:[^\W\d]\ [^\W\d]|:\ |[^\0-\x7f])[^<>\n]*> | null
    | (?:image|video|audio|sticker|GIF|document|contact\ card)\ omitted
    | (?:POLL|UMFRAGE|ENCUESTA|SONDAGE|ENQUETE|ОПРОС|EVENT)\ ?:\n(?s:.*)
    | [^:\n]{1,30}:\ https://maps\.google\.com/\?q=\S+ | live\ location\ shared
    | (?: this\ message\ was\ deleted | you\ deleted\ this\ message | waiting\ for\ this\ message
        | diese\ nachricht\ wurde\ gelöscht | du\ hast\ diese\ nachricht\ gelöscht
        | se\ eliminó\ este\ mensaje | eliminaste\ este\ mensaje | este\ mensaje\ fue\ eliminado
        | ce\ message\ a\ été\ supprimé | vous\ avez\ supprimé\ ce\ message
        | mensagem\ apagada | (?:essa|esta)\ mensagem\ foi\ apagada | você\ apagou\ (?:essa|esta)\ mensagem
        | (?:данное|это)\ сообщение\ удалено | вы\ удалили\ (?:данное|это)\ сообщение
        | [这此該]条?[消訊][息]已[删刪]除 | [你您]已?[删刪]除了?[这此]条?[消訊]息
        | missed\ (?:group\ )?(?:voice|video)\ call | verpasster\ (?:sprach|video)anruf
        | (?:llamada(?:\ de\ voz)?|videollamada)\ perdida | appel\ (?:vocal|vidéo)\ manqué
        | chamada\ de\ (?:voz|vídeo)\ perdida | пропущенный\ (?:аудио|видео)звонок
      )[.。]?
    """,
    re.VERBOSE | re.IGNORECASE,
)
# What stands beside a caption: Android names the file above it, and an iPhone names the file or its kind after it.
_ATTACHMENT = re.compile(
    rf"""
    \A(?: [A-Z]{{3}}-\d{{8}}-WA\d+\.\w*\ \([^()\n]+\) | {MARK}[^\n]+\.\w{{2,5}}\ \([^()\n]+\) | <media\ omitted>
        | [^\n]+\ \((?:file\ attached|datei\ angehängt|archivo\ adjunto|fichier\ joint|arquivo\ anexado
            |файл\ добавлен)\)
      )(?:\n[^\n]+\.\w{{2,5}})?$
    | \A[^\n]+\.\w{{2,5}}(?:\ •\ {MARK}?[^\n{MARK}]+)?\ {MARK}[^\n{MARK}]+\Z
    | {MARK}<[^<>\n]+>\Z | (?<=\s){MARK}\w+(?:\ \w+){{1,2}}\Z
    """,
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)


def recognises(source: Source) -> bool:
    """Say whether a file is a WhatsApp export, reading no further than its first lines."""
    try:
        return not source.name.lower().endswith((".json", ".jsonl", ".ndjson")) and bool(_line_start(source))
    except TuteeError:  # it is no text, or not in this encoding
        return False


def read(chats: Sequence[Source], options: Options, collector: ImportCollector) -> str:
    """Collect one speaker's answers from exported chats, and return a description of the export."""
    history = History(options, collector)
    for chat in chats:
        history.start_chat()
        for post in _posts(chat, collector):
            history.add(post)
    return f"WhatsApp export, replies by {history.finish()}"


def _line_start(source: Source) -> re.Pattern[str] | None:
    """Return the pattern that starts this file's first message. A line that starts otherwise continues a message."""
    lines = map(_plain, islice(source.pieces(by_line=True), HEAD))
    return next((pattern for line in lines for pattern in times.LINE_STARTS if pattern.match(line)), None)


def _plain(line: str) -> str:
    return (line if line.isascii() else _SPACES.sub(" ", _DIRECTION_MARKS.sub("", line))).strip()


def _messages(source: Source) -> Iterator[tuple[re.Match[str] | None, list[str]]]:
    """Yield each message's date and time with all of its lines. Any lines before the first message have no date."""
    line_start, stamp, lines = _line_start(source), None, list[str]()
    for line in source.lines():
        if line_start and (found := line_start.match(_plain(line[:200]))):
            yield stamp, lines
            stamp, lines = found, []
        if len(lines) <= 2 * MAX_TEXT:
            lines.append(line[: 2 * MAX_TEXT].rstrip("\r\n"))
    yield stamp, lines


def _day_starts(source: Source) -> dict[str, int]:
    """Go through a file once, to see how it spells its dates and times."""
    stamps = (stamp for stamp, _ in _messages(replace(source, progress=None)) if stamp)
    spellings = dict.fromkeys((stamp["date"], times.unknown_words(stamp)) for stamp in stamps)
    # One word, such as "klo" or "Uhr", goes with every time. Several name the parts of the day.
    if len(words := {word for _, word in spellings if word}) > 1:
        raise TuteeError(
            f"{source.name} has times of day that tutee cannot read ({join_names(sorted(words))}): "
            "set the phone to a 24-hour clock, and export the chat again."
        )
    try:
        return times.day_starts(date for date, _ in spellings)
    except ValueError:
        raise TuteeError(f"{source.name} has dates that fit no order of day and month: export it again.") from None


def _posts(source: Source, collector: ImportCollector) -> Iterator[Post]:
    """Yield a post for each message that a person sent, and count the other messages as skipped."""
    day_starts, people = _day_starts(source), set[str]()
    for number, (stamp, lines) in enumerate(_messages(source)):
        if not stamp:
            if any(map(_plain, lines)):
                collector.skip("above the first message")
            continue
        if not (sender := _SENDER.match(stamp.string, stamp.end())):
            collector.skip(SERVICE)
            continue
        # The first line still has its invisible marks, so the text is found by counting the colons before it.
        start = lines[0].split(":", stamp.string.count(":", 0, sender.end()))[-1]
        name, written = sender[1], "\n".join([start, *lines[1:]]).strip()
        text = _typed_text(written)
        if not text and written.startswith(MARK) and not lines[0].startswith(MARK) and name not in people:
            collector.skip(SERVICE)  # an iPhone writes its notices under the name of the chat
            continue
        if not text:
            collector.skip(NO_TEXT)
        people.add(name)
        yield Post(str(number), name, (name,), day_starts[stamp["date"]] + times.seconds(stamp), text)


def _typed_text(written: str) -> str:
    """Return what the sender typed, without the words that WhatsApp writes for media, edits and deletions."""
    if MARK in written or "(" in written or "<" in written:
        written = _ATTACHMENT.sub("", _EDITED.sub("", written).rstrip(f"{MARK} ")).strip()
    if written.startswith(MARK) or _PLACEHOLDER.fullmatch(written):
        return ""
    return written.replace("\u2068", "").replace("\u2069", "")  # these enclose the name in a mention
