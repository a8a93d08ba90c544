"""Finds a forgotten lesson's text in the places to which it was copied, and takes it out."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from core.chat.effects import Message
from core.chat.state import Desk, Exchange, History, Request
from core.domain.lessons import Candidate, Lesson, Turn, redact_context
from core.domain.text import normalized, shorten

TELLING_LENGTH = 8  # a shorter text, such as "Yes", stands inside others by chance
GONE = "(forgotten)"


class Erasure:
    def __init__(self, texts: Iterable[str] | None, spared: Iterable[Turn] = ()) -> None:
        """None stands for all of a persona's lessons: then any text of its chats may be a copy."""
        self._everything = texts is None
        self._spared = set(spared)
        self.texts = set(filter(None, texts or ()))
        self._gists = set(map(normalized, self.texts))
        self._telling: dict[str, list[str]] = defaultdict(list)  # by their start, so that many cost no more than one
        for text in self._gists:
            if len(text) >= TELLING_LENGTH:
                self._telling[text[:TELLING_LENGTH]].append(text)

    @classmethod
    def of_lessons(cls, lessons: Iterable[Lesson], *, spare_exchange: bool = False) -> "Erasure":
        """To spare the exchange that a reaction was about, only what its teacher added goes."""
        texts, spared = [], []
        for lesson in lessons:
            exchange = (lesson.message, *lesson.candidates) if spare_exchange else ()
            texts += [text for text in (lesson.message, lesson.reply, lesson.hint) if text not in exchange]
            spared += [Turn(lesson.message, reply) for reply in exchange[1:]]
        return cls(texts, spared)

    def touches(self, text: str) -> bool:
        """The model copies lessons out of its prompt into longer replies, so holding the text is enough."""
        text = normalized(text)
        starts: Iterable[str] = self._telling
        if len(self._telling) > len(text):
            starts = self._telling.keys() & {text[at : at + TELLING_LENGTH] for at in range(len(text))}
        held = any(telling in text for start in starts for telling in self._telling[start])
        return self._everything or held or text in self._gists

    def lesson(self, lesson: Lesson) -> Lesson:
        kept = tuple(text for text in lesson.candidates if text == lesson.reply or not self.touches(text))
        return replace(lesson, context=redact_context(lesson.context, self._spares), candidates=kept)

    def history(self, history: History) -> History:
        return replace(history, exchanges=self._exchanges(history.exchanges))

    def desk(self, desk: Desk) -> Desk:
        offer = desk.offer
        if offer:
            offer = replace(offer, request=self._request(offer.request), candidates=self._blank(offer.candidates, ""))
        return replace(desk, request=desk.request and self._request(desk.request), offer=offer, search="")

    def message(self, message: Message) -> Message:
        lines = message.note.split("\n")
        note = "\n".join(GONE if " → " in line and self._lists(line) else line for line in lines)
        quote, reply = (GONE if text and self.touches(text) else text for text in (message.quote, message.reply))
        return replace(message, quote=quote, reply=reply, candidates=self._blank(message.candidates, GONE), note=note)

    def _lists(self, line: str) -> bool:
        return self._everything or any(shorten(text) in line for text in self.texts)

    def _request(self, request: Request) -> Request:
        choices = tuple(message for message in request.choices if not self.touches(message))
        return replace(request, context=self._exchanges(request.context), choices=choices)

    def _exchanges(self, exchanges: tuple[Exchange, ...]) -> tuple[Exchange, ...]:
        return tuple(exchange for exchange in exchanges if self._spares(exchange.turn))

    def _spares(self, turn: Turn) -> bool:
        return turn in self._spared or not (self.touches(turn.message) or self.touches(turn.reply))

    def _blank(self, candidates: tuple[Candidate, ...], blank: str) -> tuple[Candidate, ...]:
        return tuple(Candidate(blank) if self.touches(each.text) else each for each in candidates)
