"""Writes JSON Lines. tutee's own have one whole lesson on each."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, fields

from core.domain.lessons import Lesson
from core.domain.personas import Persona

_FIELDS = [field.name for field in fields(Lesson)]


def write(lessons: Iterable[tuple[Persona, Lesson]]) -> Iterator[str]:
    """A persona's description rides on its first lesson, so that every line is a lesson."""
    seen = set()
    for persona, lesson in lessons:
        yield line(persona.qualified_name, lesson, "" if persona.id in seen else persona.description)
        seen.add(persona.id)


def line(persona: str, lesson: Lesson, description: str = "") -> str:
    about = {"persona": persona} | ({"description": description} if description else {})
    return dump(about | {name: getattr(lesson, name) for name in (*_FIELDS, "rejected")})


def dump(record: Mapping[str, object]) -> str:
    text = json.dumps(record, ensure_ascii=False, default=asdict)
    # JSON allows these three raw, but many readers take them for line breaks.
    return text.replace("\x85", "\\u0085").replace("\u2028", "\\u2028").replace("\u2029", "\\u2029") + "\n"
