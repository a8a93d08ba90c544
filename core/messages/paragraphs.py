"""Lays a typed message out as paragraphs, which each platform then renders in its own way."""

import re
from collections.abc import Iterator, Sequence

from core.domain import outgoing
from core.domain.lessons import Candidate, Lesson
from core.domain.outgoing import Outgoing
from core.domain.sentences import Sentence, sentence
from core.domain.text.formatted_text import FormattedText, join
from core.domain.text.formatting import Formatting
from core.domain.text.plain import shorten
from core.messages.catalogue import render, render_for

MAX_QUOTE = 500
PREVIEW_LINES, PREVIEW_LENGTH = 4, 280  # how much of a taught reply an offer shows
OFFER_LENGTH = 8000  # of all the candidates together, which keeps an offer within Slack's limit
_SLOT = "\ufdd0"  # a noncharacter, which marks the place of a formatted text in a sentence
_NUMBERED_LINE = re.compile(r"(?m)^\s*\d+[.)]\s")


def paragraphs(message: Outgoing) -> list[str]:
    """Return the message's text without its formatting."""
    return [each.text for each in formatted_paragraphs(message)]


def formatted_paragraphs(message: Outgoing) -> list[FormattedText]:
    """Return the message's text. A platform that must split it does so between these paragraphs."""
    notes = [sentence(f"asker.unread.{message.unread}")] if message.unread else []
    return [*_content(message), *(FormattedText(render_for(each, message.place, message.person)) for each in notes)]


def _content(message: Outgoing) -> list[FormattedText]:
    lines = [
        each if isinstance(each, FormattedText) else FormattedText(render_for(each, message.place, message.person))
        for each in _sentences(message)
    ]
    match message.content:
        case outgoing.Notice(one_per_line=False):
            return [joined(lines, " ")]
        case outgoing.Notice() | outgoing.LessonList() | outgoing.AnswerList():
            return [joined(lines)]
        case outgoing.AnswerView() if len(lines) > 2:
            return [*lines[:2], joined(lines[2:])]
    return lines


def joined(lines: Sequence[FormattedText], separator: str = "\n") -> FormattedText:
    return join([part for line in lines for part in (separator, line)][1:])


def _sentences(message: Outgoing) -> Iterator[Sentence | FormattedText]:
    match message.content:
        case outgoing.Notice(sentences):
            yield from sentences
        case outgoing.Reply(turn, formatting, introduction, is_improvised):
            yield from [introduction] if introduction else _quote(message, turn.message)
            reply = _reply(turn.reply, formatting)
            mark = render_for(sentence("asker.improvised"), message.place, message.person)
            yield join([reply, "   ", mark]) if is_improvised else reply
        case outgoing.ClosedOffer(answered=True):
            yield sentence("offer.answered_mark")
        case outgoing.ClosedOffer(skipped=skipped):
            yield sentence("offer.skipped_mark") if skipped else sentence("offer.unanswered_mark")
        case outgoing.OpenOffer() as offer:
            if offer.introduction:
                yield joined([FormattedText(render_for(x, message.place, message.person)) for x in offer.introduction])
            elif offer.is_drill:
                yield sentence("drill.quote", text=_quoted(offer.message))
            else:
                yield from _quote(message, offer.message)
            yield from _offered(offer.candidates)
            yield offer.instruction
        case outgoing.CandidateList(candidates):
            for number, candidate in enumerate(candidates, 1):
                yield _candidate_row(number, candidate, _reply(candidate.text, candidate.formatting))
        case outgoing.Learned(turn, is_correction, formatting):
            if is_correction:
                yield sentence("lesson.in_answer_to", text=_quoted(turn.message))
            else:
                yield from _quote(message, turn.message)
            yield _filled(sentence("lesson.learned", reply=_SLOT), _reply(turn.reply, formatting))
        case outgoing.ReactionKept(kind, quote, number):
            yield sentence(f"reaction.quote.{kind}", text=_quoted(quote))
            yield sentence(f"reaction.kept.{kind}", number=number)
        case outgoing.AnswerList(title, rows):
            yield title
            yield from map(answer_row, rows)
            yield sentence("answers.list_help")
        case outgoing.AnswerView() as view:
            yield view.title
            yield _reply(view.text, view.formatting)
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


def _offered(candidates: Sequence[Candidate]) -> Iterator[FormattedText]:
    """Number an offer's candidates. One with numbered lines of its own goes below its number, behind a bar."""
    for number, candidate in enumerate(candidates, 1):
        reply = _reply(candidate.text, candidate.formatting)
        if candidate.taught:
            reply = _first_lines(reply, PREVIEW_LINES, PREVIEW_LENGTH)
        else:  # a teacher should have read all of a new reply before teaching it
            reply = _first_lines(reply, OFFER_LENGTH, OFFER_LENGTH // len(candidates))
        if _NUMBERED_LINE.search(reply.text):
            heading = sentence("offer.taught_heading" if candidate.taught else "offer.heading", number=number)
            yield join([render(heading), "\n", reply.sub(r"(?m)^", "│ ")])
        else:
            yield _candidate_row(number, candidate, reply)


def _candidate_row(number: int, candidate: Candidate, reply: FormattedText) -> FormattedText:
    row = sentence("offer.taught_candidate" if candidate.taught else "offer.candidate", number=number, text=_SLOT)
    return _filled(row, reply)


def _first_lines(reply: FormattedText, lines: int, length: int) -> FormattedText:
    """Cut a reply after some lines or characters, at the end of a word if there is one."""
    shown = "\n".join(reply.text.split("\n")[:lines])
    if len(shown) > length:
        shown = re.sub(r"\s\S{0,100}\Z", "", shown[:length])
    return reply if shown == reply.text else join([reply[: len(shown.rstrip())], "…"])


def _reply(text: str, formatting: Formatting = ()) -> FormattedText:
    return FormattedText(text, formatting) if text else FormattedText(render(sentence("text.forgotten")))


def _filled(around: Sentence, reply: FormattedText) -> FormattedText:
    before, _, after = render(around).partition(_SLOT)
    return join([before, reply, after])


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
