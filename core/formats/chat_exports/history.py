"""Lessons from the history of a chat: what one speaker answered to what the others said."""

import heapq
from collections import Counter, OrderedDict
from dataclasses import dataclass
from itertools import count
from typing import TypeVar

from core.domain.lessons import CONTEXT_TURNS, MAX_TEXT, Lesson, Turn
from core.domain.text import counted
from core.errors import TuteeError
from core.formats.harvest import Harvest
from core.formats.text import excerpt, flaw, listed, tidy

SILENCE = 3600  # seconds after which a post that is not marked as a reply neither answers nor continues the last
REACH = 20_000  # posts back that a reply may point
MAX_CHARACTERS = 50_000_000  # in all the lessons that are kept
SERVICE, WORDLESS = "service and bot messages", "media without text"

Value = TypeVar("Value")


@dataclass(frozen=True, slots=True)
class Post:
    id: str
    sender: str
    names: tuple[str, ...]  # the sender's, with the one to list first
    at: float
    text: str  # empty for a sticker or a forward: it takes a turn, but has none of the sender's words
    reply_to: str = ""
    thread: str = ""  # the id of the post or topic that it is under


@dataclass(slots=True)
class _Run:
    """One person's consecutive posts."""

    sender: str
    text: str
    at: float  # these two are its latest post's
    id: str
    answers: str = ""  # a post's id
    message: str = ""  # what it answers, in the speaker's runs
    context: tuple[Turn, ...] = ()
    is_kept: bool = False

    def context_after(self) -> tuple[Turn, ...]:
        if not self.message:
            return self.context
        return () if flaw(self.message, self.text) else (*self.context, Turn(self.message, self.text))[-CONTEXT_TURNS:]


class History:
    """Takes each chat's posts in order. Memory stays bounded: of too many answers, the newest are kept."""

    def __init__(self, speaker: str, harvest: Harvest) -> None:
        self._speaker, self._wanted, self._harvest = speaker, _bare(speaker), harvest
        self._people: dict[str, str] = {}
        self._posts_by = Counter[str]()
        self._speakers: set[str] = set()
        self._answers: list[tuple[float, int, _Run]] = []  # a heap, with the oldest on top
        self._order, self._characters = count(), 0
        self.start_chat()

    def start_chat(self) -> None:
        self._recent = OrderedDict[str, tuple[str, str, _Run]]()  # by id: a post's text, thread and run
        self._latest = OrderedDict[str, _Run]()  # by thread

    def add(self, post: Post) -> None:
        self._meet(post)
        if not self._wanted:
            return
        text, thread = tidy(post.text[: 2 * MAX_TEXT]), post.thread
        if post.reply_to in self._recent:
            thread = self._recent[post.reply_to][1]
        last = self._latest.get(thread)
        if last and self._continues(last, post):
            run = last
            run.at, run.id = post.at, post.id
            self._extend(run, text)
        else:
            run = self._start(post, text, last)
        _remember(self._recent, post.id, (text, thread, run))
        _remember(self._latest, thread, run)
        if run.message and (in_channel := self._latest.get("")) and in_channel.id == thread:
            del self._latest[""]  # it has had its answer in its thread, so what follows in the channel is new

    def finish(self) -> str:
        """Hands over the lessons, oldest first, and returns the speaker's name."""
        name = self._harvest.name
        if len(self._speakers) > 1:
            raise TuteeError(f"{name} has several people of that name. Give an id with --speaker: {self._list(True)}.")
        if not self._people:
            raise TuteeError(f"{name} holds no messages from people: export a chat that has some.")
        if not self._speakers:
            lead = f'has no speaker "{excerpt(self._speaker)}"' if self._wanted else "is a chat export"
            raise TuteeError(f"{name} {lead}. Say whose replies to learn with --speaker: {self._list(False)}.")
        self.start_chat()
        self._answers.sort(reverse=True)
        while self._answers:
            _, _, run = self._answers.pop()
            if run.text:
                self._harvest.add(Lesson(run.message, run.text, run.context))
        return excerpt(self._people[self._speakers.pop()])

    def _meet(self, post: Post) -> None:
        self._posts_by[post.sender] += 1
        name = next(filter(None, post.names), post.sender)
        if self._people.get(post.sender) != name:
            self._people[post.sender] = name
            if self._wanted and self._wanted in map(_bare, (post.sender, *post.names)):
                self._speakers.add(post.sender)

    def _list(self, with_ids: bool) -> str:
        people = [sender for sender, _ in self._posts_by.most_common() if not with_ids or sender in self._speakers]
        names = (sender if with_ids else f'"{excerpt(self._people[sender], 45)}"' for sender in people)
        counts = (counted(self._posts_by[sender], "message") for sender in people)
        return listed(map("{} ({})".format, names, counts), 20)

    @staticmethod
    def _continues(run: _Run, post: Post) -> bool:
        return run.sender == post.sender and _is_soon(run, post) and post.reply_to in ("", run.answers, run.id)

    def _start(self, post: Post, text: str, last: _Run | None) -> _Run:
        run = _Run(post.sender, text, post.at, post.id, post.reply_to)
        said, before = "", None
        if quoted := self._recent.get(post.reply_to or ("" if last else post.thread)):
            said, _, before = quoted
        elif last and not post.reply_to and (_is_soon(last, post) or post.thread in self._recent):
            said, before, run.answers = last.text, last, last.id
        if before:
            run.context = before.context_after()
        if before and before.sender == post.sender:
            run.text = said
            self._extend(run, text)
        elif post.sender in self._speakers:
            run.message = said
        if run.message:
            self._keep(run)
        elif text and post.sender in self._speakers:
            self._harvest.skip("not an answer to any text")
        return run

    def _extend(self, run: _Run, text: str) -> None:
        if text and len(run.text) <= MAX_TEXT:
            joined = f"{run.text}\n{text}".lstrip()
            self._characters += (len(joined) - len(run.text)) * run.is_kept
            run.text = joined

    def _keep(self, run: _Run) -> None:
        run.is_kept = True
        heapq.heappush(self._answers, (run.at, next(self._order), run))
        self._characters += len(run.message) + len(run.text)
        while len(self._answers) > self._harvest.limit or self._characters > MAX_CHARACTERS:
            _, _, oldest = heapq.heappop(self._answers)
            oldest.is_kept = False
            self._characters -= len(oldest.message) + len(oldest.text)
            self._harvest.skip("older than those that fit")


def _is_soon(run: _Run, post: Post) -> bool:
    return abs(post.at - run.at) <= SILENCE


def _bare(name: str) -> str:
    return " ".join(tidy(name).casefold().split()).removeprefix("@")


def _remember(recent: OrderedDict[str, Value], key: str, value: Value) -> None:
    recent[key] = value
    recent.move_to_end(key)
    if len(recent) > REACH:
        recent.popitem(last=False)
