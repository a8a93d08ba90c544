"""/answers and /answer N: lists, searches and shows a persona's answers."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from core.chat import personas, transitions
from core.chat.context import EventContext
from core.chat.events import Found
from core.chat.flows import offers
from core.chat.roles import may_teach, need_teacher
from core.domain import actions
from core.domain.answers import Answer, Answers
from core.domain.lessons import Lesson
from core.domain.outgoing import AnswerList, AnswerRow, AnswerView, Button
from core.domain.personas import Persona
from core.domain.sentences import Refusal, Sentence, sentence
from core.domain.text.plain import unquoted

PAGE = 10
MAX_SKIPPED = 150  # retired and merged answers that one page passes over, so that it always comes quickly
COUNTED_WORDINGS = 5  # in a list
SHOWN_WORDINGS, SHOWN_CHANGES = 30, 5  # of one answer


def answers_command(context: EventContext, words: str) -> None:
    """Run `/answers`, `/answers from 11`, `/answers wifi`, `/answers by Ada` or `/answers page 2`."""
    need_teacher(context, context.persona, "read")
    if paging := re.fullmatch(r"(?:(from|page) (\d{1,7}))?", words.strip().lower()):
        show = show_found if paging[1] == "page" else show_answers
        show(context, context.persona, int(paging[2] or 1))
    else:
        offers.ask(context, unquoted(words) or words, "search", earlier=())


def show_answers(context: EventContext, persona: Persona, first: int, tapped: str = "") -> None:
    """List the answers that are given, from one number on."""
    need_teacher(context, persona, "read")
    answers, numbers = context.reader.answers(persona), context.reader.answer_numbers(persona, first)
    rows: list[AnswerRow] = []
    for number in islice(numbers, PAGE + MAX_SKIPPED):
        rows += rows_of(answers, [number])
        if len(rows) == PAGE:
            break
    following = next(numbers, None)
    if not rows and following is None:
        raise Refusal("answers.no_more", name=persona.name) if first > 1 else Refusal("answers.none", name=persona.name)
    buttons = []
    if following is not None:
        more = actions.ShowAnswers(persona.id, following)
        buttons.append(Button(sentence("button.more"), more, f"answers from {following}"))
    _send_list(context, persona, sentence("answers.title", name=persona.name), rows, buttons, tapped)


def found(context: EventContext, result: Found) -> None:
    """Show what a worker's search found, unless the person has moved on."""
    request = context.state.request
    if not request or request.id != result.request:
        return
    context = context.at(request.place)
    context.state = transitions.found_answers(context.state, request.persona, result.answers)
    if (persona := personas.find(context, request.persona)) and result.answers:
        _show_found_page(context, persona, 1)
    else:
        context.tell(sentence("answers.none_found"))


def show_found(context: EventContext, persona: Persona, page: int, tapped: str = "") -> None:
    """Show a further page of this person's latest search."""
    need_teacher(context, persona, "read")
    searched, numbers = context.state.found_answers or ("", ())
    if searched != persona.id or not 0 <= (page - 1) * PAGE < len(numbers):
        raise Refusal("answers.search_again")
    _show_found_page(context, persona, page, tapped)


def _show_found_page(context: EventContext, persona: Persona, page: int, tapped: str = "") -> None:
    assert context.state.found_answers
    _, numbers = context.state.found_answers
    rows = list(rows_of(context.reader.answers(persona), numbers[(page - 1) * PAGE : page * PAGE]))
    buttons = []
    if len(numbers) > page * PAGE:
        more = actions.ShowFound(persona.id, page + 1)
        buttons.append(Button(sentence("button.more"), more, f"answers page {page + 1}"))
    _send_list(context, persona, sentence("answers.found_title", name=persona.name), rows, buttons, tapped)


def _send_list(
    context: EventContext, persona: Persona, title: Sentence, rows: list[AnswerRow], more: list[Button], tapped: str
) -> None:
    opens = [Button(sentence("button.pick", number=x.number), actions.ShowAnswer(persona.id, x.number)) for x in rows]
    context.send(AnswerList(title, tuple(rows)), buttons=(*opens, *more), replaces=tapped)


def rows_of(answers: Answers, numbers: Iterable[int]) -> Iterator[AnswerRow]:
    """Yield a row for each of the numbers whose answer is given for some message."""
    for number in numbers:
        answer = answers.get(number)
        if not answer or answer.number != number or answer.is_retired:
            continue
        if wordings := list(islice(answers.wordings(answer), COUNTED_WORDINGS + 2)):
            others = len(wordings) - 1
            yield AnswerRow(
                number, answer.text, wordings[0].message, min(others, COUNTED_WORDINGS), others > COUNTED_WORDINGS
            )


def need_answer(context: EventContext, persona: Persona, number: int) -> Answer:
    """Return an answer that this person may read. The number of a merged one leads to the one that it joined."""
    need_teacher(context, persona, "read")
    if not (answer := context.reader.answers(persona).get(number)):
        raise Refusal("answers.no_such_answer", name=persona.name, number=number)
    return answer


def shown_wordings(context: EventContext, persona: Persona, answer: Answer) -> list[Lesson]:
    """Return the wordings that `/answer N` numbers, and one more if there are more."""
    return list(islice(context.reader.answers(persona).wordings(answer), SHOWN_WORDINGS + 1))


def show_answer(context: EventContext, persona: Persona, number: int, _tapped: str = "") -> None:
    """Show one answer in full. The list that a tap came from stays on the screen."""
    answer = need_answer(context, persona, number)
    wordings, number = shown_wordings(context, persona, answer), answer.number
    details = [sentence("answer.more_wordings")] if len(wordings) > SHOWN_WORDINGS else []
    if not wordings:
        details.append(sentence("answer.no_wordings"))
    details += _history(answer)
    details.append(sentence("answer.times_given", count=context.reader.times_given(persona, number)[0]))
    buttons = []
    if may_teach(context, persona):
        details.append(sentence("answer.how_to_change", number=number))
        buttons.append(edit_button(persona, number))
        if not answer.is_retired:
            buttons.append(retire_button(persona, number, sentence("button.retire")))
    title = (
        sentence("answer.retired_title", number=number)
        if answer.is_retired
        else sentence("answer.title", number=number)
    )
    texts = tuple(each.message for each in wordings[:SHOWN_WORDINGS])
    context.send(AnswerView(title, answer.text, answer.formatting, texts, tuple(details)), buttons=tuple(buttons))


def edit_button(persona: Persona, number: int) -> Button:
    return Button(sentence("button.edit"), actions.EditAnswer(persona.id, number), f"edit {number}")


def retire_button(persona: Persona, number: int, label: Sentence) -> Button:
    return Button(label, actions.RetireAnswer(persona.id, number), f"retire {number}")


def _history(answer: Answer) -> Iterator[Sentence]:
    """Say where an answer came from, and who made its latest changes."""
    origin = answer.origin
    yield sentence(f"origin.{origin.source}", who=_teacher(origin), date=round(origin.at), lesson=origin.number)
    for change in [each for each in answer.changes if each != origin][-SHOWN_CHANGES:]:
        what = "imported_edit" if change.kind == "edit" and change.source != "chat" else change.kind
        yield sentence(
            f"change.{what}", who=_teacher(change), date=round(change.at), lesson=change.number, other=change.merged
        )


def _teacher(lesson: Lesson) -> str | Sentence:
    return lesson.teacher_name or sentence("who.someone")
