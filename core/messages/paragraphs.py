"""Lays a typed message out as paragraphs of plain text, which each platform then dresses in its own way."""

from collections.abc import Iterator, Sequence

from core.domain import outgoing
from core.domain.lessons import Candidate, Lesson
from core.domain.outgoing import Outgoing
from core.domain.sentences import Sentence, sentence
from core.domain.text import shorten
from core.messages.catalogue import render

MAX_QUOTE = 500


def paragraphs(message: Outgoing) -> list[str]:
    """Return the message's text. A platform that must split it does so between these paragraphs."""
    capabilities = message.place.capabilities
    lines = [render(each, capabilities) for each in _sentences(message)]
    match message.content:
        case outgoing.Notice(one_per_line=False):
            return [" ".join(lines)]
        case outgoing.Notice() | outgoing.LessonList() | outgoing.AnswerList():
            return ["\n".join(lines)]
    return lines


def _sentences(message: Outgoing) -> Iterator[Sentence]:
    match message.content:
        case outgoing.Notice(sentences):
            yield from sentences
        case outgoing.Reply(turn) | outgoing.ClosedOffer(turn) if turn:
            yield from _quote(message, turn.message)
            yield sentence("verbatim", text=_or_forgotten(turn.reply))
        case outgoing.ClosedOffer(skipped=skipped):
            yield sentence("offer.skipped_mark") if skipped else sentence("offer.unanswered_mark")
        case outgoing.OpenOffer() as offer:
            if offer.is_drill:
                yield sentence("drill.quote", text=_quoted(offer.message))
            else:
                yield from _quote(message, offer.message)
            yield from numbered(offer.candidates)
            yield offer.instruction
        case outgoing.CandidateList(candidates):
            yield from numbered(candidates)
        case outgoing.Learned(turn, is_correction):
            if is_correction:
                yield sentence("lesson.in_answer_to", text=_quoted(turn.message))
            else:
                yield from _quote(message, turn.message)
            yield sentence("lesson.learned", reply=_or_forgotten(turn.reply))
        case outgoing.ReactionKept(kind, quote, number):
            yield sentence(f"reaction.quote.{kind}", text=_quoted(quote))
            yield sentence(f"reaction.kept.{kind}", number=number)
        case outgoing.AnswerList(title, rows):
            yield title
            yield from map(answer_row, rows)
            yield sentence("answers.list_help")
        case outgoing.AnswerView() as view:
            yield view.title
            yield sentence("verbatim", text=_or_forgotten(view.text))
            if view.wordings:
                yield sentence("answers.wordings")
            for number, wording in enumerate(view.wordings, 1):
                yield sentence("answers.wording_row", number=number, text=_quoted(wording))
            yield from view.details
        case outgoing.LessonList(name, search, page, total, lessons):
            if search:
                yield sentence("lessons.search_title", name=name, search=search, page=page, total=total)
            else:
                yield sentence("lessons.title", name=name, page=page, total=total)
            yield from map(lesson_row, lessons)
            yield sentence("lessons.how_to_forget")


def numbered(candidates: Sequence[Candidate]) -> Iterator[Sentence]:
    for number, candidate in enumerate(candidates, 1):
        if candidate.taught:
            yield sentence("offer.taught_candidate", number=number, text=candidate.text)
        else:
            yield sentence("offer.candidate", number=number, text=_or_forgotten(candidate.text))


def lesson_row(lesson: Lesson) -> Sentence:
    """Describe a lesson on one line."""
    message, reply = (_or_forgotten(shorten(text)) for text in (lesson.message, lesson.reply))
    if not (lesson.is_wording or lesson.rejected):
        values = {"answer": lesson.answer, "other": lesson.merged, "message": message, "reply": reply}
        row = Sentence(f"change_row.{lesson.kind}", {"number": lesson.number, **values})
    elif lesson.rejected:
        row = sentence("lessons.rejected_row", number=lesson.number, message=message, reply=reply)
    else:
        row = sentence("lessons.row", number=lesson.number, message=message, reply=reply)
    if lesson.hint:
        row = sentence("lessons.with_hint", row=row, hint=shorten(lesson.hint))
    return sentence("lessons.with_teacher", row=row, name=lesson.teacher_name) if lesson.teacher_name else row


def answer_row(row: outgoing.AnswerRow) -> Sentence:
    """Describe an answer on one line."""
    wording, text = (_or_forgotten(shorten(each)) for each in (row.wording, row.text))
    line = sentence("lessons.row", number=row.number, message=wording, reply=text)
    if row.has_more:
        return sentence("answers.row_with_many", row=line, count=row.other_wordings)
    return sentence("answers.row_with_others", row=line, count=row.other_wordings) if row.other_wordings else line


def _quote(message: Outgoing, text: str) -> Iterator[Sentence]:
    """Where several people talk, open with the message that is being answered, and say whose it was."""
    if message.place.shared:
        yield sentence("text.quote", who=message.person.name, text=_quoted(text))


def _quoted(text: str) -> str | Sentence:
    return _or_forgotten(shorten(text, MAX_QUOTE))


def _or_forgotten(text: str) -> str | Sentence:
    """Mark the place of a text that was forgotten while its message waited to be sent."""
    return text or sentence("text.forgotten")
