"""What the rules say to a person: a key of the catalogue in `core.messages`, with the values for its blanks."""

from dataclasses import dataclass, field
from typing import TypeAlias

Value: TypeAlias = "str | int | Sentence | tuple[str | Sentence, ...]"
QUOTE_LENGTHS = {"quoted": 80, "whole": 1000}  # the names of the values that are someone's text, and how much shows


@dataclass(frozen=True, slots=True)
class Sentence:
    """A tuple among the values is shown as a list with commas, and some names have a meaning of their own.

    `count` chooses the plural, and `date` is a Unix time. `quoted` and `whole` are someone's text, which is shortened
    when it is shown, and emptied if it is forgotten before that.
    """

    key: str
    values: "dict[str, str | int | Sentence | tuple[str | Sentence, ...]]" = field(default_factory=dict)


def sentence(key: str, /, **values: Value) -> Sentence:
    return Sentence(key, values)


class Refusal(Exception):
    """The person may not or cannot do that. The event changes nothing, and they are told why."""

    def __init__(self, key: str, /, **values: Value) -> None:
        super().__init__(key)
        self.sentence = Sentence(key, values)

    @classmethod
    def of(cls, reason: Sentence) -> "Refusal":
        return cls(reason.key, **reason.values)
