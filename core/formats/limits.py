"""Limits on the parts of an imported lesson other than its message and reply.

Each limit is above anything that tutee writes itself, so that an export is always imported whole.
"""

from dataclasses import replace
from operator import attrgetter

from core.domain.lessons import MAX_TEXT, Lesson, redact_context
from core.domain.text.formatting import Formatting
from core.formats.text import is_usable

MAX_TURNS = 20
MAX_CANDIDATES = 100
MAX_EXTRA_TEXT = 2 * MAX_TEXT
MAX_NAME = 256
MAX_SPANS = 4 * MAX_TEXT
TEXT_LIMITS = {
    "feedback": MAX_EXTRA_TEXT,
    "hint": MAX_EXTRA_TEXT,
    "model": MAX_EXTRA_TEXT,
    "teacher": MAX_NAME,
    "teacher_name": MAX_NAME,
}
_limited_parts = attrgetter("context", "candidates", *TEXT_LIMITS)


def is_valid_formatting(text: str, formatting: Formatting) -> bool:
    """Say whether each span lies within the text, and the spans and their targets are within the limits."""
    return len(formatting) <= MAX_SPANS and all(
        0 <= span.start < span.end <= len(text) and len(span.target) <= MAX_EXTRA_TEXT for span in formatting
    )


def trim(lesson: Lesson, *, exported: bool) -> tuple[Lesson, list[str]]:
    """Return the lesson without the parts that are over their limits, and a description of each of those parts.

    In a file that tutee did not export, earlier turns and candidates must be as usable as a message or a reply.
    """
    if not any(_limited_parts(lesson)):  # most lessons of a large file have none of these parts
        return lesson, []
    left_out = []
    for name, limit in TEXT_LIMITS.items():
        if len(getattr(lesson, name)) > limit:
            left_out.append(f'a "{name}" of over {limit:,} characters')
            lesson = replace(lesson, **{name: ""})  # type: ignore[arg-type]

    def fits(text: str) -> bool:
        return len(text) <= MAX_EXTRA_TEXT if exported else is_usable(text)

    fault = f"over {MAX_EXTRA_TEXT:,} characters" if exported else f"garbled or over {MAX_TEXT:,} characters"
    turns, offered = lesson.context[-MAX_TURNS:], lesson.candidates[:MAX_CANDIDATES]
    context = redact_context(turns, lambda turn: fits(turn.message) and fits(turn.reply))
    candidates = tuple(filter(fits, offered))
    if turns != lesson.context:
        left_out.append(f"earlier turns before the last {MAX_TURNS}")
    if context != turns:
        left_out.append(f"an earlier turn that is {fault}")
    if offered != lesson.candidates:
        left_out.append(f"candidates after the first {MAX_CANDIDATES}")
    if candidates != offered:
        left_out.append(f"a candidate that is {fault}")
    if left_out:
        lesson = replace(lesson, context=context, candidates=candidates)
    return lesson, left_out
