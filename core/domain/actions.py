"""What a button does, and the short text in which a platform carries that back.

Buttons stay on people's screens for years, so a verb and the order of its fields never change. An action holds only ids
and numbers, which keeps its text within Telegram's 64 bytes.
"""

from dataclasses import astuple, dataclass, fields
from typing import Annotated

from pydantic import PlainSerializer, PlainValidator


@dataclass(frozen=True, slots=True)
class Pick:
    offer: str
    number: int  # 0 skips the offer


@dataclass(frozen=True, slots=True)
class WriteOwn:
    """Opens a form for a better reply, on a platform that has forms."""

    offer: str


@dataclass(frozen=True, slots=True)
class Improve:
    turn: str


@dataclass(frozen=True, slots=True)
class ThumbUp:
    turn: str


@dataclass(frozen=True, slots=True)
class ThumbDown:
    turn: str


@dataclass(frozen=True, slots=True)
class TeachWords:
    """Teaches the words that became the request with this id."""

    request: str


@dataclass(frozen=True, slots=True)
class StopDrill:
    pass


@dataclass(frozen=True, slots=True)
class Keep:
    """Declines a question such as "Forget all?"."""


@dataclass(frozen=True, slots=True)
class Erase:
    asked_at: int


@dataclass(frozen=True, slots=True)
class ChooseSuggestion:
    question: str
    number: int  # 0 says that none of them fits


@dataclass(frozen=True, slots=True)
class SendToTeachers:
    """Lets a helpdesk's staff see something that was asked in private."""

    question: str


@dataclass(frozen=True, slots=True)
class DismissItem:
    offer: str


@dataclass(frozen=True, slots=True)
class PersonaAction:
    """The base of the actions on one persona. Each says what its number means."""

    persona: str
    number: int


class Undo(PersonaAction):
    """Takes back the lesson with this number."""


class ForgetLesson(PersonaAction):
    """Forgets the lesson with this number."""


class SendAsMessage(PersonaAction):
    """Takes back the typed lesson with this number, and sends its words as a message."""


class UndoImport(PersonaAction):
    """Forgets the import whose first lesson has this number."""


class ForgetEverything(PersonaAction):
    """Forgets all lessons, if the latest still has this number."""


class Delete(PersonaAction):
    """Deletes the persona, if its latest lesson still has this number."""


class ShowAnswer(PersonaAction):
    """Shows the answer with this number in full."""


class ShowAnswers(PersonaAction):
    """Lists the answers from this number on."""


class ShowFound(PersonaAction):
    """Shows the page with this number of the answers that the person's latest search found."""


class EditAnswer(PersonaAction):
    """Opens a form for the answer with this number, or where there are no forms asks for its new text."""


class RetireAnswer(PersonaAction):
    """Retires the answer with this number."""


class ApplyToAll(PersonaAction):
    """Lets the lesson with this number hold for all the wordings of the answer that it replaced or rejected."""


class KeepBoth(PersonaAction):
    """Makes the lesson with this number a variant of the reply that it replaced."""


class SyncImport(PersonaAction):
    """Imports the person's latest file again, and retires what it lacks, if the latest lesson still has this number."""


class ShowPage(PersonaAction):
    """Shows the page of lessons with this number."""


class OpenInbox(PersonaAction):
    """Brings the next item of the inbox. The number is not used."""


class MakeHelpdesk(PersonaAction):
    """Makes the persona a helpdesk. The number is not used."""


OfferAction = Pick | WriteOwn | DismissItem | StopDrill
AskerAction = ThumbUp | ThumbDown | ChooseSuggestion | SendToTeachers
Action = OfferAction | AskerAction | Improve | TeachWords | Keep | Erase | PersonaAction
_KINDS: dict[str, type[Action]] = {
    "pick": Pick,
    "write": WriteOwn,
    "improve": Improve,
    "good": ThumbUp,
    "bad": ThumbDown,
    "learn": TeachWords,
    "stop": StopDrill,
    "keep": Keep,
    "erase": Erase,
    "undo": Undo,
    "forget": ForgetLesson,
    "next": SendAsMessage,
    "unimport": UndoImport,
    "wipe": ForgetEverything,
    "delete": Delete,
    "page": ShowPage,
    "answer": ShowAnswer,
    "answers": ShowAnswers,
    "found": ShowFound,
    "edit": EditAnswer,
    "retire": RetireAnswer,
    "all": ApplyToAll,
    "both": KeepBoth,
    "sync": SyncImport,
    "meant": ChooseSuggestion,
    "send": SendToTeachers,
    "dismiss": DismissItem,
    "inbox": OpenInbox,
    "helpdesk": MakeHelpdesk,
}
_VERBS = {kind: verb for verb, kind in _KINDS.items()}
_MAX_DIGITS = 12


def to_text(action: Action) -> str:
    return ":".join([_VERBS[type(action)], *map(str, astuple(action))])


def from_text(text: str) -> Action | None:
    """Parse the text that a tap brought. Return None if no button of ours has that form."""
    verb, *words = text.split(":")
    kind = _KINDS.get(verb)
    if not kind or len(words) != len(fields(kind)) or not all(words):
        return None
    values: list[str | int] = []
    for word, field in zip(words, fields(kind), strict=True):
        if field.type is int and not (word.isdecimal() and len(word) <= _MAX_DIGITS):
            return None
        values.append(int(word) if field.type is int else word)
    return kind(*values)  # type: ignore[arg-type]


StoredAction = Annotated[Action, PlainValidator(from_text), PlainSerializer(to_text)]
