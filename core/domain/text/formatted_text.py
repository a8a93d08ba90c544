"""A text together with its formatting, for code that cuts, joins or changes the text and must move the spans too."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from core.domain.text.formatting import Formatting, Span, SpanKind, tidy


@dataclass(frozen=True, slots=True)
class FormattedText:
    text: str = ""
    formatting: Formatting = ()

    def __getitem__(self, part: slice) -> "FormattedText":
        start, end, _ = part.indices(len(self.text))
        spans = (replace(x, start=max(x.start, start) - start, end=min(x.end, end) - start) for x in self.formatting)
        return FormattedText(self.text[part], tidy(span for span in spans if span.start < span.end))

    def marked(self, kind: SpanKind, target: str = "") -> "FormattedText":
        """Return the text with one more span, over all of it."""
        return FormattedText(self.text, tidy((*self.formatting, Span(kind, 0, len(self.text), target))))

    def replaced(self, start: int, end: int, new: str) -> "FormattedText":
        """Return the text with a part replaced. A span covers the new part only if it goes on at both sides."""
        shift = len(new) - (end - start)
        spans = (
            replace(
                span,
                start=span.start if span.start < start else max(span.start, end) + shift,
                end=span.end + shift if span.end > end else min(span.end, start),
            )
            for span in self.formatting
        )
        return FormattedText(self.text[:start] + new + self.text[end:], tidy(x for x in spans if x.start < x.end))

    def sub(self, pattern: str, new: str) -> "FormattedText":
        """Return the text with every match of a pattern replaced."""
        result = self
        for match in reversed(list(re.finditer(pattern, self.text))):
            result = result.replaced(*match.span(), new)
        return result

    def strip(self) -> "FormattedText":
        return self[len(self.text) - len(self.text.lstrip()) : len(self.text.rstrip())]

    def runs(self) -> Iterator[tuple[int, int, dict[SpanKind, Span]]]:
        """Yield the start, the end and the spans of each stretch in which the formatting stays the same."""
        edges = {0, len(self.text), *(edge for span in self.formatting for edge in (span.start, span.end))}
        for start, end in pairwise(sorted(edge for edge in edges if edge <= len(self.text))):
            yield start, end, {span.kind: span for span in self.formatting if span.start <= start < span.end}


def join(parts: Iterable[FormattedText | str]) -> FormattedText:
    """Put texts one after the other."""
    text, spans = "", list[Span]()
    for part in parts:
        if isinstance(part, str):
            text += part
        else:
            spans += (replace(x, start=x.start + len(text), end=x.end + len(text)) for x in part.formatting)
            text += part.text
    return FormattedText(text, tidy(spans))
