"""Changes an answer: its text, its wordings, merging another into it, and retiring it.

Each change is one lesson in the log, so Undo is forgetting that lesson.
"""

import re
from itertools import islice

from core.chat import personas, transitions
from core.chat.answers import listing
from core.chat.context import EventContext
from core.chat.flows import offers, teaching
from core.chat.roles import need_to_teach
from core.domain.answers import Answer
from core.domain.lessons import Lesson
from core.domain.outgoing import AnswerView
from core.domain.personas import Persona
from core.domain.sentences import Refusal, Sentence, sentence
from core.domain.text.formatting import Formatting, of_part
from core.domain.text.plain import normalized, unquoted

_NUMBER_AND_REST = re.compile(r"#?(\d{1,8})(?:\s+(.*))?", re.DOTALL)


def answer_command(context: EventContext, words: str) -> None:
    """Run `/answer 3`, `/answer 3 add WORDING`, `/answer 3 detach 2` or `/answer 3 merge 7`."""
    number, rest = _number_and_rest(words, "answer")
    verb, argument = [*rest.split(maxsplit=1), "", ""][:2]
    persona, verb = context.persona, verb.lower()
    if not verb:
        listing.show_answer(context, persona, number)
    elif verb == "add" and argument:
        _add_wording(context, persona, need_editable(context, persona.id, number), unquoted(argument) or argument)
    elif verb == "detach" and argument:
        _detach(context, persona, need_editable(context, persona.id, number), unquoted(argument) or argument)
    elif verb == "merge" and (other := _NUMBER_AND_REST.fullmatch(argument)) and not other[2]:
        into, merged = (need_editable(context, persona.id, each) for each in (number, int(other[1])))
        merge(context, persona, into, merged)
    else:
        raise Refusal("answer.how_to_change", number=number)


def edit_command(context: EventContext, words: str, formatting: Formatting) -> None:
    """Run `/edit 3 TEXT`, or `/edit 3`, which asks for the text."""
    number, text = _number_and_rest(words, "edit")
    if text:
        edit(context, context.persona.id, number, text, of_part(words, formatting, text))
    else:
        ask_for_text(context, context.persona, number)


def retire_command(context: EventContext, words: str) -> None:
    number, rest = _number_and_rest(words, "retire")
    if rest:
        raise Refusal("answers.say_which", command="retire")
    retire(context, context.persona, number)


def _number_and_rest(words: str, command: str) -> tuple[int, str]:
    if not (match := _NUMBER_AND_REST.fullmatch(words.strip())):
        raise Refusal("answers.say_which", command=command)
    return int(match[1]), match[2] or ""


def need_editable(context: EventContext, persona_id: str, number: int) -> Answer:
    """Return an answer that this person may change."""
    if not (persona := personas.find(context, persona_id)):
        raise Refusal("button.expired")
    need_to_teach(context, persona)
    return listing.need_answer(context, persona, number)


def ask_for_text(context: EventContext, persona: Persona, number: int, _tapped: str = "") -> None:
    """Show an answer with a button for the form, or where there are no forms take the next words as its new text."""
    answer = need_editable(context, persona.id, number)
    title = sentence("answer.title", number=answer.number)
    if context.place.capabilities.has_forms:
        button = listing.edit_button(persona, answer.number)
        context.send(AnswerView(title, answer.text, answer.formatting), buttons=(button,))
        return
    offers.close(context)
    context.state = transitions.start_editing(context.state, persona.id, answer.number, context.now)
    how = sentence("answer.reply_with_text") if context.place.shared else sentence("answer.send_text")
    context.send(AnswerView(title, answer.text, answer.formatting, details=(how,)))


def edit(context: EventContext, persona_id: str, number: int, text: str, formatting: Formatting) -> None:
    """Give an answer a new text, for all its wordings. A retired answer is given again after that."""
    answer, persona = need_editable(context, persona_id, number), personas.find(context, persona_id)
    assert persona
    reply = teaching.validate_text(text)
    draft = Lesson("", reply, kind="edit", answer=answer.number, formatting=of_part(text, formatting, reply))
    if (draft.reply, draft.formatting) == (answer.text, answer.formatting) and not answer.is_retired:
        raise Refusal("answer.unchanged", number=answer.number)
    context.state = transitions.stop_typing(context.state)
    lesson = teaching.append(context, persona, draft)
    view = AnswerView(sentence("answer.edited", number=answer.number), lesson.reply, lesson.formatting)
    context.send(view, buttons=teaching.undo_buttons(persona, lesson, typed=False))


def retire(context: EventContext, persona: Persona, number: int, tapped: str = "") -> None:
    answer = need_editable(context, persona.id, number)
    if answer.is_retired:
        raise Refusal("answer.already_retired", number=answer.number)
    told = sentence("answer.retired", number=answer.number, quoted=answer.text)
    change(context, persona, Lesson("", "", kind="retirement", answer=answer.number), told, tapped)


def merge(context: EventContext, persona: Persona, into: Answer, other: Answer, tapped: str = "") -> None:
    if into.number == other.number:
        raise Refusal("answer.already_one", number=into.number)
    _need_not_retired(into)
    draft = Lesson("", into.text, kind="merge", answer=into.number, formatting=into.formatting, merged=other.number)
    change(context, persona, draft, sentence("answer.merged", number=into.number, other=other.number), tapped)


def _add_wording(context: EventContext, persona: Persona, answer: Answer, text: str) -> None:
    """Have a message get this answer from now on, in place of any that it got before."""
    _need_not_retired(answer)
    draft = Lesson(teaching.validate_text(text), answer.text, answer=answer.number, formatting=answer.formatting)
    before = [each.answer for each in context.reader.answers(persona).given_for(draft)]
    if answer.number in before:
        raise Refusal("answer.has_wording", number=answer.number)
    if before:
        told = sentence("answer.wording_moved", number=answer.number, quoted=draft.message, other=before[-1])
    else:
        told = sentence("answer.wording_added", number=answer.number, quoted=draft.message)
    change(context, persona, draft, told)


def _detach(context: EventContext, persona: Persona, answer: Answer, which: str) -> None:
    """Detach a wording that is named by its text, or by its number in `/answer N`."""
    answers = context.reader.answers(persona)
    named = [each for each in answers.given_for(Lesson(which, "")) if each.answer == answer.number]
    if not named:  # it may be a follow-up, which holds only after its own turn
        wordings = listing.shown_wordings(context, persona, answer)
        named = [each for each in wordings if normalized(each.message) == normalized(which)]
        if which.isdecimal() and 0 < int(which[:8]) <= listing.SHOWN_WORDINGS:
            named += islice(wordings, int(which) - 1, int(which))
    if not named:
        raise Refusal("answer.no_such_wording", number=answer.number)
    wording = named[0]
    draft = Lesson(wording.message, "", wording.context, kind="detachment", answer=answer.number)
    change(context, persona, draft, sentence("answer.detached", number=answer.number, quoted=wording.message))


def _need_not_retired(answer: Answer) -> None:
    if answer.is_retired:
        raise Refusal("answer.already_retired", number=answer.number)


def change(context: EventContext, persona: Persona, draft: Lesson, told: Sentence, tapped: str = "") -> None:
    """Add a change to the log, and confirm it with a button that takes it back."""
    lesson = teaching.append(context, persona, draft)
    context.tell(told, buttons=teaching.undo_buttons(persona, lesson, typed=False), replaces=tapped)
