"""Recognises copies of some forgotten texts, and takes them out of the values that hold text."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from core.domain import outgoing
from core.domain.chats import Choosing, Exchange, History, Offer, PersonState, Request, Waiting
from core.domain.lessons import Candidate, Lesson, Turn, redact_context
from core.domain.outgoing import Content, OutboxEntry
from core.domain.sentences import QUOTE_LENGTHS, Sentence
from core.domain.text.plain import normalized

DISTINCTIVE_LENGTH = 8  # a shorter text, such as "Yes", stands inside others by chance
MAX_REMEMBERED = 1000  # texts that were looked at


class Erasure:
    def __init__(self, texts: Iterable[str] | None, spared: Iterable[Turn] = ()) -> None:
        """None stands for all of a persona's lessons, in which case any text of its chats may be a copy."""
        self.is_of_everything, self._spared = texts is None, set(spared)
        self.texts = {normalized(text) for text in texts or () if text}
        self._by_start: dict[str, list[str]] = defaultdict(list)  # so that many texts cost little more than one
        for text in self.texts:
            if len(text) >= DISTINCTIVE_LENGTH:
                self._by_start[text[:DISTINCTIVE_LENGTH]].append(text)
        self._touched: dict[str, bool] = {}  # A log repeats each text, as a candidate and as later lessons' context.

    @classmethod
    def of_lessons(cls, lessons: Iterable[Lesson], *, spare_exchange: bool = False) -> "Erasure":
        """Erase the lessons' texts. To spare the exchange that a reaction was about, erase only what it added."""
        texts, spared = [], []
        for lesson in lessons:
            if lesson.kind in ("merge", "detachment", "variant"):
                continue  # its text is itself a copy, of a lesson that stays
            exchange = (lesson.message, *lesson.candidates) if spare_exchange else ()
            texts += [text for text in (lesson.message, lesson.reply, lesson.hint) if text not in exchange]
            spared += [Turn(lesson.message, reply) for reply in exchange[1:]]
        return cls(texts, spared)

    def touches(self, text: str) -> bool:
        """Say whether a text is or holds an erased one. The model copies lessons into longer replies of its own."""
        if text not in self._touched:
            if len(self._touched) == MAX_REMEMBERED:
                self._touched.clear()
            self._touched[text] = self._holds_erased(normalized(text))
        return self._touched[text]

    def _holds_erased(self, text: str) -> bool:
        if self.is_of_everything or text in self.texts:
            return True
        starts: Iterable[str] = self._by_start
        if len(self._by_start) > len(text):
            starts = self._by_start.keys() & {text[at : at + DISTINCTIVE_LENGTH] for at in range(len(text))}
        return any(erased in text for start in starts for erased in self._by_start[start])

    def lesson(self, lesson: Lesson) -> Lesson:
        """Clean the context and the candidates of a lesson that stays."""
        kept = tuple(text for text in lesson.candidates if text == lesson.reply or not self.touches(text))
        if kept == lesson.candidates and all(map(self._spares, lesson.context)):
            return lesson
        return replace(lesson, context=redact_context(lesson.context, self._spares), candidates=kept)

    def history(self, history: History) -> History:
        return replace(history, exchanges=self._exchanges(history.exchanges))

    def state(self, state: PersonState) -> PersonState:
        """Clean what a person has open: their request, their offer and the suggestions that they can tap."""
        match activity := state.activity:
            case Waiting(request):
                activity = replace(activity, request=self._request(request))
            case Choosing(offer):
                activity = Choosing(self._offer(offer))
        questions = tuple(
            each for each in state.questions if not any(self.touches(x.wording) for x in each.suggestions)
        )
        possible = state.possible_lesson
        if possible and (
            self.touches(possible.words) or (possible.offer and self._offer(possible.offer) != possible.offer)
        ):
            possible = None
        return replace(state, activity=activity, search="", questions=questions, possible_lesson=possible)

    def entry(self, entry: OutboxEntry) -> OutboxEntry:
        """Empty the erased texts of a message that has not been sent yet."""
        message = entry.message
        buttons = tuple(replace(each, label=self._sentence(each.label)) for each in message.buttons)
        return replace(entry, message=replace(message, content=self._content(message.content), buttons=buttons))

    def _content(self, content: Content) -> Content:
        """Return a message's content with each erased text emptied."""
        match content:
            case outgoing.Reply(turn) | outgoing.Learned(turn):
                if isinstance(content, outgoing.Reply) and content.introduction:
                    content = replace(content, introduction=self._sentence(content.introduction))
                turn = self._turn(turn)
                return replace(content, turn=turn, formatting=content.formatting if turn.reply else ())
            case outgoing.OpenOffer(message=message, candidates=candidates):
                offer = replace(content, message=self._text(message), candidates=self._candidates(candidates))
                return replace(offer, introduction=tuple(map(self._sentence, offer.introduction)))
            case outgoing.CandidateList(candidates, outcome, answers, suggestions):
                texts, turns = tuple(map(self._text, answers)), tuple(map(self._turn, suggestions))
                return outgoing.CandidateList(self._candidates(candidates), outcome, texts, turns)
            case outgoing.ReactionKept(quote=quote):
                return replace(content, quote=self._text(quote))
            case outgoing.LessonList(search=search, lessons=lessons):
                return replace(content, search=self._text(search), lessons=tuple(map(self._row, lessons)))
            case outgoing.Notice(sentences):
                return replace(content, sentences=tuple(map(self._sentence, sentences)))
            case outgoing.AnswerList(rows=rows):
                emptied = (replace(row, text=self._text(row.text), wording=self._text(row.wording)) for row in rows)
                return replace(content, rows=tuple(emptied))
            case outgoing.AnswerView(text=text, wordings=wordings):
                view = replace(content, wordings=tuple(map(self._text, wordings)))
                return replace(view, text="", formatting=()) if self.touches(text) else view
        return content

    def _sentence(self, sentence: Sentence) -> Sentence:
        values = {name: self._sentence(x) if isinstance(x, Sentence) else x for name, x in sentence.values.items()}
        for name in QUOTE_LENGTHS:
            if isinstance(quoted := values.get(name), str):
                values[name] = self._text(quoted)
                if "who" in values and not values[name]:  # the name of whoever said it goes with the text
                    values["who"] = Sentence("text.forgotten")
        return Sentence(sentence.key, values)

    def _row(self, row: Lesson) -> Lesson:
        return replace(row, message=self._text(row.message), reply=self._text(row.reply), hint=self._text(row.hint))

    def _offer(self, offer: Offer) -> Offer:
        return replace(offer, request=self._request(offer.request), candidates=self._candidates(offer.candidates))

    def _request(self, request: Request) -> Request:
        choices = tuple(message for message in request.choices if not self.touches(message))
        return replace(request, context=self._exchanges(request.context), choices=choices)

    def _exchanges(self, exchanges: tuple[Exchange, ...]) -> tuple[Exchange, ...]:
        return tuple(exchange for exchange in exchanges if self._spares(exchange.turn))

    def _spares(self, turn: Turn) -> bool:
        return not (self.touches(turn.message) or self.touches(turn.reply)) or turn in self._spared

    def _candidates(self, candidates: tuple[Candidate, ...]) -> tuple[Candidate, ...]:
        return tuple(Candidate("") if self.touches(each.text) else each for each in candidates)

    def _turn(self, turn: Turn) -> Turn:
        return Turn(self._text(turn.message), self._text(turn.reply))

    def _text(self, text: str) -> str:
        return "" if self.touches(text) else text
