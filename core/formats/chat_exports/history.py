"""Turns the history of a chat into lessons: what one speaker answered to what the others said."""

import heapq
from collections import Counter, OrderedDict
from dataclasses import dataclass
from itertools import count
from typing import TypeVar

from core.domain.lessons import CONTEXT_TURNS, MAX_TEXT, Lesson, Turn
from core.domain.text.plain import counted
from core.errors import TuteeError
from core.formats.chat_exports.secret_filter import holds_secret
from core.formats.collector import ImportCollector
from core.formats.options import Options
from core.formats.text import clean_text, excerpt, join_names, reason_to_skip

MAX_PAUSE = 3600  # seconds after which a post that is not marked as a reply neither answers nor continues the last
MAX_REPLY_DISTANCE = 20_000  # how many posts back a reply may point
MAX_CHARACTERS = 50_000_000  # in all the lessons that are kept
SERVICE, NO_TEXT = "service and bot messages", "media without text"
SECRET = "with a password, a phone number, an address or another secret (--keep-secrets keeps them)"

Value = TypeVar("Value")


@dataclass(frozen=True, slots=True)
class Post:
    """One message of a chat export, in a form that is the same for every platform."""

    id: str
    sender: str
    names: tuple[str, ...]  # the sender's names, with the one to show first
    at: float
    text: str  # empty for a sticker or a forward: it takes a turn, but has none of the sender's words
    reply_to: str = ""
    thread: str = ""  # the id of the post or topic that it is under


@dataclass(slots=True)
class _Run:
    """One person's consecutive posts."""

    sender: str
    text: str
    at: float  # the time of the latest post
    id: str  # the id of the latest post
    answers: str = ""  # the id of the post that the run answers
    said: str = ""  # the text that the run answers
    message: str = ""  # the same text, if the run is the chosen speaker's
    context: tuple[Turn, ...] = ()
    is_kept: bool = False  # whether the run is among the answers that will become lessons
    has_secret: bool = False  # in its own text
    answers_secret: bool = False

    def context_after(self) -> tuple[Turn, ...]:
        """Return the earlier turns for a lesson that follows this run."""
        if not self.message:
            return self.context
        if self.has_secret or self.answers_secret or reason_to_skip(self.message, self.text):
            return ()
        return (*self.context, Turn(self.message, self.text))[-CONTEXT_TURNS:]


class History:
    """Takes each chat's posts in order, and finds the speaker's answers.

    To bound memory, only the newest answers are kept when there are too many.
    """

    def __init__(self, options: Options, collector: ImportCollector) -> None:
        self._speaker, self._wanted, self._collector = options.speaker, _normalize_name(options.speaker), collector
        self._keeps_secrets = options.keep_secrets
        self._people: dict[str, str] = {}
        self._posts_by = Counter[str]()
        self._speakers: set[str] = set()
        self._answers: list[tuple[float, int, _Run]] = []  # a heap, with the oldest on top
        self._order, self._characters = count(), 0
        self.start_chat()

    def start_chat(self) -> None:
        """Forget the recent posts, so that no post answers one from another chat."""
        self._recent = OrderedDict[str, tuple[str, str, _Run]]()  # by id: a post's text, thread and run
        self._latest = OrderedDict[str, _Run]()  # by thread

    def add(self, post: Post) -> None:
        """Add the next post, which either continues its thread's latest run or starts a new one."""
        self._note_sender(post)
        if not self._wanted:
            return
        text, thread = clean_text(post.text[: 2 * MAX_TEXT]), post.thread
        if post.reply_to in self._recent:
            thread = self._recent[post.reply_to][1]
        last = self._latest.get(thread)
        if last and self._continues(last, post):
            run = last
            run.at, run.id, preceding = post.at, post.id, self._recent.get(run.id, ("",))[0]
            self._append_text(run, text)
        else:
            run, preceding = self._start_run(post, text, last), ""
        if text and not (self._keeps_secrets or run.has_secret):
            run.has_secret = holds_secret(text, after=(run.said, preceding))
        _remember(self._recent, post.id, (text, thread, run))
        _remember(self._latest, thread, run)
        if run.message and (in_channel := self._latest.get("")) and in_channel.id == thread:
            del self._latest[""]  # that post was answered in its thread, so the channel's next post is no answer

    def finish(self) -> str:
        """Give the lessons to the collector, oldest first, and return the speaker's name."""
        name = self._collector.name
        if len(self._speakers) > 1:
            people = self._list_people(with_ids=True)
            raise TuteeError(f"{name} has several people of that name. Give an id with --speaker: {people}.")
        if not self._people:
            raise TuteeError(f"{name} holds no messages from people: export a chat that has some.")
        if not self._speakers:
            lead = f'has no speaker "{excerpt(self._speaker)}"' if self._wanted else "is a chat export"
            people = self._list_people(with_ids=False)
            raise TuteeError(f"{name} {lead}. Say whose replies to learn with --speaker: {people}.")
        self.start_chat()
        self._answers.sort(reverse=True)
        while self._answers:
            _, _, run = self._answers.pop()
            if run.text and (run.has_secret or run.answers_secret):
                self._collector.skip(SECRET)
            elif run.text:
                self._collector.add(Lesson(run.message, run.text, run.context, source="file"))
        return excerpt(self._people[self._speakers.pop()])

    def _note_sender(self, post: Post) -> None:
        """Count a post for its sender, and note whether the sender has the name of the chosen speaker."""
        self._posts_by[post.sender] += 1
        name = next(filter(None, post.names), post.sender)
        if self._people.get(post.sender) != name:
            self._people[post.sender] = name
            if self._wanted and self._wanted in map(_normalize_name, (post.sender, *post.names)):
                self._speakers.add(post.sender)

    def _list_people(self, *, with_ids: bool) -> str:
        """List everyone by name for an error message, or only those with the speaker's name by id."""
        people = [sender for sender, _ in self._posts_by.most_common() if not with_ids or sender in self._speakers]
        names = (sender if with_ids else f'"{excerpt(self._people[sender], 45)}"' for sender in people)
        counts = (counted(self._posts_by[sender], "message") for sender in people)
        return join_names(map("{} ({})".format, names, counts), 20)

    @staticmethod
    def _continues(run: _Run, post: Post) -> bool:
        """Say whether a post continues a run: it has the same sender, comes soon, and replies to nothing new."""
        return run.sender == post.sender and _is_soon(run, post) and post.reply_to in ("", run.answers, run.id)

    def _start_run(self, post: Post, text: str, last: _Run | None) -> _Run:
        """Start a run with a post, and work out what it answers. `last` is the latest run in the post's thread."""
        run = _Run(post.sender, text, post.at, post.id, post.reply_to)
        said, before = "", None
        if quoted := self._recent.get(post.reply_to or ("" if last else post.thread)):
            said, _, before = quoted
        elif last and not post.reply_to and (_is_soon(last, post) or post.thread in self._recent):
            said, before, run.answers = last.text, last, last.id
        if before:
            run.said, run.context = said, before.context_after()
        if before and before.sender == post.sender:
            run.text, run.has_secret = said, before.has_secret
            self._append_text(run, text)
        elif before and post.sender in self._speakers:
            run.message, run.answers_secret = said, before.has_secret
        if run.message:
            self._keep_answer(run)
        elif text and post.sender in self._speakers:
            self._collector.skip("not an answer to any text")
        return run

    def _append_text(self, run: _Run, text: str) -> None:
        """Add a post's text to a run, unless the run is already too long to be learned."""
        if text and len(run.text) <= MAX_TEXT:
            joined = f"{run.text}\n{text}".lstrip()
            self._characters += len(joined) - len(run.text) if run.is_kept else 0
            run.text = joined

    def _keep_answer(self, run: _Run) -> None:
        """Keep a run as one of the speaker's answers, and drop the oldest answers if there are too many."""
        run.is_kept = True
        heapq.heappush(self._answers, (run.at, next(self._order), run))
        self._characters += len(run.message) + len(run.text)
        while len(self._answers) > self._collector.limit or self._characters > MAX_CHARACTERS:
            _, _, oldest = heapq.heappop(self._answers)
            oldest.is_kept = False
            self._characters -= len(oldest.message) + len(oldest.text)
            self._collector.skip("older than those that fit")


def _is_soon(run: _Run, post: Post) -> bool:
    return abs(post.at - run.at) <= MAX_PAUSE


def _normalize_name(name: str) -> str:
    return " ".join(clean_text(name).casefold().split()).removeprefix("@")


def _remember(recent: OrderedDict[str, Value], key: str, value: Value) -> None:
    """Store a value as the newest entry, and drop the oldest entry if no reply can reach it any more."""
    recent[key] = value
    recent.move_to_end(key)
    if len(recent) > MAX_REPLY_DISTANCE:
        recent.popitem(last=False)
