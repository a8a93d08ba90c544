"""Finds a forgotten lesson's text in the places to which it was copied, and takes it out."""

from collections.abc import Iterable
from dataclasses import replace

from core.chat.browsing import shorten
from core.chat.effects import Message
from core.chat.state import Desk, History, Request
from core.lessons import Candidate, Lesson, Turn, gist

TELLING_LENGTH = 8  # a shorter text, such as "Yes", stands inside others by chance
GONE = "(forgotten)"


class Erasure:
    def __init__(self, lessons: Iterable[Lesson] | None) -> None:
        """None stands for all of a persona's lessons: then any text of its chats may be a copy."""
        self._everything = lessons is None
        texts = {text for lesson in lessons or () for text in (lesson.message, lesson.reply)}
        self._gists = {gist(text) for text in texts}
        self._telling = [text for text in self._gists if len(text) >= TELLING_LENGTH]
        self._listed = [shorten(text) for text in texts]

    def touches(self, text: str) -> bool:
        """The model copies lessons out of its prompt into longer replies, so holding the text is enough."""
        text = gist(text)
        return self._everything or text in self._gists or any(telling in text for telling in self._telling)

    def lesson(self, lesson: Lesson) -> Lesson:
        kept = tuple(text for text in lesson.candidates if text == lesson.reply or not self.touches(text))
        return replace(lesson, context=self._turns(lesson.context), candidates=kept)

    def history(self, history: History) -> History:
        return replace(history, turns=self._turns(history.turns))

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
        return self._everything or any(text in line for text in self._listed)

    def _request(self, request: Request) -> Request:
        choices = tuple(message for message in request.choices if not self.touches(message))
        return replace(request, context=self._turns(request.context), choices=choices)

    def _turns(self, turns: tuple[Turn, ...]) -> tuple[Turn, ...]:
        return tuple(turn for turn in turns if not (self.touches(turn.message) or self.touches(turn.reply)))

    def _blank(self, candidates: tuple[Candidate, ...], blank: str) -> tuple[Candidate, ...]:
        return tuple(Candidate(blank) if self.touches(each.text) else each for each in candidates)
