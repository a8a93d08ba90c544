"""Lessons, and the values that they are made of."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from core.domain.text.formatting import Formatting
from core.domain.text.plain import digest

MAX_TEXT = 4096  # characters in a message or a reply, which is what one Telegram message holds
CONTEXT_TURNS = 3  # earlier turns that a lesson keeps, and a prompt shows
EXPORT_FORMATS = ("jsonl", "openai", "dpo", "csv", "xlsx")  # `core.formats.writing` has a writer for each
FeedbackKind = Literal["praise", "rejection", "correction", "hint"]
LessonKind = Literal[
    "teaching",  # answers an offer, or comes from a file
    # Reactions to a reply that the bot gave by itself.
    "praise",
    "correction",
    "rejection",
    # Changes to an answer's wordings, which have the wording as their message and no reply.
    "detachment",  # the message no longer gets this answer
    "variant",  # the latest lesson with this answer joins the message's earlier replies, and does not replace them
    # Changes to a whole answer, which have no message.
    "edit",  # the reply is the answer's new text
    "merge",  # the reply is the text that the answer has anyway
    "retirement",
]
CHANGE_KINDS = ("edit", "merge", "retirement", "detachment", "variant")  # those that change what was taught before
Source = Literal["chat", "sheet", "file"]  # a sheet is a file of questions and answers, which can be kept in step


@dataclass(frozen=True, slots=True)
class Turn:
    """One message, and what the bot said to it."""

    message: str
    reply: str

    @property
    def id(self) -> str:
        """A short name for the turn, which a button carries in place of its text."""
        return digest(repr((self.message, self.reply)))


@dataclass(frozen=True, slots=True)
class Candidate:
    """One of the numbered replies in an offer."""

    text: str
    taught: bool = False
    answer: int = field(default=0, repr=False)  # the number of the answer, if it is taught
    formatting: Formatting = field(default=(), repr=False)
    is_personal: bool = field(default=False, repr=False)  # it repeats what the person said earlier in the chat


@dataclass(frozen=True, slots=True)
class Lesson:
    """One entry in a persona's log: a reply that a teacher chose or rejected, or a change to an answer."""

    message: str
    reply: str
    context: tuple[Turn, ...] = ()
    candidates: tuple[str, ...] = ()  # the whole offer, in the order shown
    model: str = ""  # the model that made the offer
    teacher: str = ""
    teacher_name: str = ""
    at: float = 0.0  # Unix time
    number: int = 0  # its place in the persona's log, counted from 1 and never reused
    trains: bool = True  # a large import puts every lesson in memory, but trains the voice on a sample
    kind: LessonKind = "teaching"
    feedback: str = ""  # the thumb or the words of a reaction
    hint: str = ""  # a fact that came with a rejection
    answer: int = 0  # the number of the answer that it teaches or changes
    formatting: Formatting = ()  # of the reply
    is_variant: bool = False  # the reply takes turns with the message's earlier ones, and does not replace them
    merged: int = 0  # in a merge or an edit, another answer that becomes part of this one
    replaces: int = 0  # the answer that the bot gave for the message, or would have given, before this lesson
    source: Source = "chat"

    @property
    def turn(self) -> Turn:
        return Turn(self.message, self.reply)

    @property
    def rejected(self) -> bool:
        """Whether the reply is what not to say."""
        return self.kind == "rejection"

    @property
    def is_bots_own(self) -> bool:
        """Whether the bot came up with the reply, which a teacher then picked or praised."""
        return self.kind == "praise" or (self.is_wording and self.reply in self.candidates)

    @property
    def is_agreement(self) -> bool:
        """Whether the teacher only agreed with what the bot would have said, by praise or by picking number 1."""
        return self.kind == "praise" or (self.is_wording and self.candidates[:1] == (self.reply,))

    @property
    def is_wording(self) -> bool:
        """Whether it teaches its reply for its message."""
        return self.kind in ("teaching", "praise", "correction")

    @property
    def holds_answer_text(self) -> bool:
        """Whether its reply is the text that its answer had at the time."""
        return self.is_wording or self.kind in ("edit", "merge")

    @property
    def changed_answers(self) -> tuple[int, ...]:
        """The numbers of the answers that it changes as a whole."""
        return tuple(filter(None, (self.answer, self.merged))) if self.kind in ("edit", "merge", "retirement") else ()

    @property
    def reward(self) -> int:
        """1 for praise, -1 for a rejection, and 0 for a reply that the teacher chose or wrote."""
        return {"praise": 1, "rejection": -1}.get(self.kind, 0)


@dataclass(frozen=True, slots=True)
class Tally:
    """How many lessons one teacher has given a persona."""

    name: str
    count: int


def infer_kind(record: Mapping[str, object]) -> LessonKind:
    """Work out the kind of a lesson's JSON record that does not name it, as those of format 1 do not."""
    if record.get("rejected"):
        return "rejection"
    if not record.get("feedback"):
        return "teaching"
    return "praise" if record.get("candidates") == [record.get("reply")] else "correction"


def redact_context(context: tuple[Turn, ...], keep: Callable[[Turn], bool]) -> tuple[Turn, ...]:
    """Drop the turns of a lesson's context that `keep` refuses.

    If the last turn goes, an empty turn takes its place. Without any context, a lesson for a follow-up such as "why?"
    would apply after every turn.
    """
    kept = tuple(filter(keep, context))
    return (*kept, Turn("", "")) if context and not keep(context[-1]) else kept
