"""Reads a backup of format 1, in which everything after the header is one JSON object on one line."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from gzip import GzipFile
from typing import Any

import ijson

from core.domain.lessons import Lesson, infer_kind
from core.domain.personas import Persona
from core.formats.backups.entries import ADAPTERS, Entry, FieldEntry, LessonEntry, OwnerEntry, RoomEntry

Events = Iterator[tuple[str, Any]]
_SECTIONS = ["logs", "members", "notes", "owner_account", "personas", "rooms"]


def convert_lesson(record: Mapping[str, object]) -> Lesson:
    """Turn a lesson's JSON record of format 1 into a lesson, which gains its kind and loses the mark `failed`.

    A record that names its kind already keeps it, so converting a lesson twice does no harm.
    """
    lesson: Lesson = ADAPTERS[Lesson].validate_python({"kind": infer_kind(record), **record})
    return lesson


def convert_persona(persona: Persona) -> Persona:
    """Format 1 does not say whether an import held other teachers' lessons, so each is taken to have."""
    return replace(persona, imports=tuple(replace(each, has_other_teachers=True) for each in persona.imports))


def read(file: GzipFile) -> Iterator[Entry]:
    """Yield the entries that follow the header, holding one at a time. Raise ValueError if the file is damaged."""
    events, sections, persona_ids, log_ids = ijson.basic_parse(file, use_float=True), [], [], []
    try:
        for section in _fields(events):
            sections.append(section)
            if section == "personas":
                for record in _items(events):
                    persona = convert_persona(ADAPTERS[Persona].validate_python(record))
                    persona_ids.append(persona.id)
                    yield persona
            elif section == "logs":
                for persona_id in _fields(events):
                    log_ids.append(persona_id)
                    yield from (LessonEntry(persona_id, convert_lesson(record)) for record in _items(events))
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
        if next(events, None) or sorted(sections) != _SECTIONS or sorted(persona_ids) != sorted(log_ids):
            raise ValueError("the sections do not fit together")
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
