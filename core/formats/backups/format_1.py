"""Reads a backup of format 1, in which everything after the header is one JSON object on one line."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from gzip import GzipFile
from typing import Any

import ijson

from core.domain.lessons import Lesson, Source, infer_kind
from core.domain.personas import Persona
from core.domain.text.phrases import is_general_reply
from core.domain.text.plain import digest, normalized
from core.formats.backups.entries import ADAPTERS, Entry, FieldEntry, LessonEntry, OwnerEntry, RoomEntry

Events = Iterator[tuple[str, Any]]
_SECTIONS = ["logs", "members", "notes", "owner_account", "personas", "rooms"]


class Converter:
    """Converts one persona of format 1: first each lesson in the log's order, and then its record.

    Converting a lesson a second time changes nothing, so an interrupted conversion can start again.
    """

    def __init__(self) -> None:
        self._numbers: dict[int, int] = {}  # of the answers, by a digest of their text
        self._answers = 0
        self._sources: Counter[Source] = Counter()

    def lesson(self, record: Mapping[str, object]) -> Lesson:
        """Give a lesson's JSON record its kind, its source and its answer. It loses the mark `failed`."""
        lesson: Lesson = ADAPTERS[Lesson].validate_python({"kind": infer_kind(record), **record})
        source: Source = "chat"
        if not (lesson.model or lesson.feedback):
            source = "file" if lesson.context or lesson.candidates else "sheet"
        self._sources[source] += 1
        if not lesson.is_wording:
            return replace(lesson, source=source)
        # A reply as general as "Yes." is an answer of its own for each message.
        key = repr((lesson.reply, normalized(lesson.message) if is_general_reply(lesson.reply) else ""))
        answer = self._numbers.setdefault(int(digest(key), 16), self._answers + 1)
        self._answers = max(self._answers, answer)
        return replace(lesson, source=source, answer=answer)

    def end_log(self) -> None:
        """Free what only the lessons needed."""
        self._numbers.clear()

    def persona(self, persona: Persona) -> Persona:
        """Give a persona its kind. A workspace's persona that mostly holds imported answers is a helpdesk."""
        is_helpdesk = persona.owner.startswith("slack:T") and 2 * self._sources["sheet"] > self._sources.total()
        return replace(
            persona,
            kind="helpdesk" if is_helpdesk else "character",
            offers_switch=not is_helpdesk,
            last_answer=self._answers,
            # Format 1 does not say whether an import held other teachers' lessons, so each is taken to have.
            imports=tuple(replace(each, has_other_teachers=True) for each in persona.imports),
        )


def read(file: GzipFile) -> Iterator[Entry]:
    """Yield the entries that follow the header, holding one at a time. Raise ValueError if the file is damaged."""
    events, sections = ijson.basic_parse(file, use_float=True), []
    personas: list[Persona] = []
    converters: dict[str, Converter] = {}
    try:
        for section in _fields(events):
            sections.append(section)
            if section == "personas":
                personas += map(ADAPTERS[Persona].validate_python, _items(events))
            elif section == "logs":
                for persona_id in _fields(events):
                    converters[persona_id] = converter = Converter()
                    yield from (LessonEntry(persona_id, converter.lesson(record)) for record in _items(events))
                    converter.end_log()
            elif section == "rooms":
                for name in _fields(events):
                    yield ADAPTERS[RoomEntry].validate_python({"name": name, "record": _value(events)})
            elif section == "owner_account":
                if account := _value(events):
                    yield ADAPTERS[OwnerEntry].validate_python({"account": account})
            else:
                for name in _fields(events):
                    field = {"table": section, "name": name, "value": _value(events)}
                    yield ADAPTERS[FieldEntry].validate_python(field)
        # Reading to the very end also makes gzip compare its checksum.
        if next(events, None) or sorted(sections) != _SECTIONS or sorted(x.id for x in personas) != sorted(converters):
            raise ValueError("the sections do not fit together")
        yield from (converters[persona.id].persona(persona) for persona in personas)
    except ijson.JSONError as error:
        raise ValueError("the JSON is not valid") from error


def _fields(events: Events) -> Iterator[str]:
    """Yield the names in the object that comes next. The caller reads each name's value."""
    if next(events)[0] != "start_map":
        raise ValueError("an object is missing")
    while (event := next(events))[0] != "end_map":
        yield event[1]


def _items(events: Events) -> Iterator[dict[str, Any]]:
    """Yield the objects in the list that comes next."""
    if next(events)[0] != "start_array":
        raise ValueError("a list is missing")
    while (event := next(events))[0] != "end_array":
        if event[0] != "start_map":
            raise ValueError("a record is missing")
        yield _value(events, event)


def _value(events: Events, first: tuple[str, Any] | None = None) -> Any:
    """Build the value that comes next. Its first event is given if that has been read already."""
    kind, value = first or next(events)
    if kind == "start_map":
        record = {}
        while (event := next(events))[0] != "end_map":
            record[event[1]] = _value(events)
        return record
    if kind == "start_array":
        items = []
        while (event := next(events))[0] != "end_array":
            items.append(_value(events, event))
        return items
    return value
