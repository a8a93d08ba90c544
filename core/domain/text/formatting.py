"""The formatting of a reply, which is kept beside its plain text."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

SpanKind = Literal["bold", "italic", "underline", "strike", "code", "code_block", "quote", "link", "channel"]


@dataclass(frozen=True, slots=True)
class Span:
    """A formatted part of a text. Lists need none, since their bullets and numbers are in the text."""

    kind: SpanKind
    start: int  # counted in code points, as a Python slice is
    end: int
    target: str = ""  # a link's address, a channel's id, or a code block's language


Formatting = tuple[Span, ...]


def of_part(text: str, formatting: Sequence[Span], part: str) -> Formatting:
    """Return the formatting of a part of a text, such as the reply in "no, say: REPLY"."""
    if (start := text.rfind(part)) < 0:
        return ()
    moved = (replace(x, start=max(x.start - start, 0), end=min(x.end - start, len(part))) for x in formatting)
    return tuple(span for span in moved if span.start < span.end)


def tidy(spans: Iterable[Span]) -> Formatting:
    """Return the one form of a formatting by which two can be compared, wherever they were typed.

    Its spans are in order and not empty. Equal ones that touch are joined, and two of one kind never overlap.
    """
    kept: list[Span] = []
    for span in sorted(spans, key=lambda each: (each.kind, each.start, each.end, each.target)):
        if kept and (last := kept[-1]).kind == span.kind and span.start <= last.end:
            if last.target == span.target:
                kept[-1] = replace(last, end=max(last.end, span.end))
                continue
            span = replace(span, start=last.end)
        if span.start < span.end:
            kept.append(span)
    return tuple(sorted(kept, key=lambda each: (each.start, -each.end, each.kind)))
