"""Copies lessons quickly. An import copies each of its lessons twice, which is slow with `dataclasses.replace`."""

from dataclasses import fields
from operator import attrgetter

from core.domain.lessons import Lesson

_PLACES = {field.name: place for place, field in enumerate(fields(Lesson))}
_values = attrgetter(*_PLACES)


def copy_with(lesson: Lesson, **changes: object) -> Lesson:
    """Return a lesson with some of its fields changed."""
    values = list(_values(lesson))
    for name, value in changes.items():
        values[_PLACES[name]] = value
    return Lesson(*values)
