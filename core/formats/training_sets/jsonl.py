"""Writes JSON Lines. In tutee's own format, each line holds one whole lesson."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, fields

from core.domain.lessons import Lesson
from core.domain.personas import Persona

_FIELDS = [field.name for field in fields(Lesson)]


def write(lessons: Iterable[tuple[Persona, Lesson]]) -> Iterator[str]:
    """Yield a line for each lesson. A persona's description goes on the line of its first lesson."""
    seen = set()
    for persona, lesson in lessons:
        yield line(persona.qualified_name, lesson, "" if persona.id in seen else persona.description)
        seen.add(persona.id)


def line(persona: str, lesson: Lesson, description: str = "") -> str:
    """Return a lesson as a line of tutee's own format, with every field and with `rejected` beside `kind`."""
    about = {"persona": persona} | ({"description": description} if description else {})
    return dump(about | {name: getattr(lesson, name) for name in (*_FIELDS, "rejected")})


def dump(record: Mapping[str, object]) -> str:
    """Return a record as one line of JSON."""
    text = json.dumps(record, ensure_ascii=False, default=asdict)
    # JSON allows these three raw, but many readers take them for line breaks.
    return text.replace("\x85", "\\u0085").replace("\u2028", "\\u2028").replace("\u2029", "\\u2029") + "\n"
