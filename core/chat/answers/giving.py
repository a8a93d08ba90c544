"""Gives an answer as it is now. A worker names answers by their numbers, and may have read the log a moment ago."""

from collections.abc import Sequence

from core.chat import history
from core.chat.context import EventContext
from core.chat.effects import NoteGiven
from core.chat.helpdesk import askers
from core.chat.roles import may_teach
from core.domain import actions
from core.domain.lessons import Candidate, Turn
from core.domain.outgoing import Button, Reply
from core.domain.personas import Persona
from core.domain.sentences import Sentence, sentence


def as_candidate(context: EventContext, persona: Persona, number: int) -> Candidate | None:
    """Return an answer's present text, or None if it is no longer given."""
    answer = context.reader.answers(persona).get(number)
    return Candidate(answer.text, True, answer.number, answer.formatting) if answer and not answer.is_retired else None


def take_turn(context: EventContext, persona: Persona, variants: Sequence[int]) -> Candidate | None:
    """Return that one of some variants which was given the longest ago."""
    found = [each for each in (as_candidate(context, persona, number) for number in variants) if each]
    if len(found) > 1:
        found.sort(key=lambda each: context.reader.times_given(persona, each.answer)[1])
    return found[0] if found else None


def brought_up_to_date(
    context: EventContext, persona: Persona, candidates: Sequence[Candidate]
) -> tuple[Candidate, ...]:
    """Return the candidates with each answer's present text and formatting, and without retired answers."""
    current = (as_candidate(context, persona, each.answer) if each.answer else each for each in candidates)
    return tuple(dict.fromkeys(each for each in current if each))


def give(
    context: EventContext,
    persona: Persona,
    message: str,
    reply: Candidate,
    *,
    model: str = "",
    introduction: Sentence | None = None,
    more_buttons: tuple[Button, ...] = (),
    replaces: str = "",
    improvable: bool = False,
) -> None:
    """Answer a message with one reply, which people can react to."""
    turn, is_helpdesk = Turn(message, reply.text), askers.is_helpdesk(context, persona)
    assert reply.taught or not is_helpdesk, "a helpdesk never sends an asker what the model made up"
    history.add(context, persona, turn, model, answer=reply.answer, is_personal=reply.is_personal)
    if reply.answer:
        context.do(NoteGiven(persona.id, reply.answer))
    buttons: list[Button] = []
    is_shared, can_be_reacted_to = context.place.shared, persona.id == context.room.persona
    if can_be_reacted_to and (bool(reply.answer) if is_helpdesk else is_shared or may_teach(context, persona)):
        buttons.append(Button(sentence("button.thumb_up"), actions.ThumbUp(turn.id)))
        buttons.append(Button(sentence("button.thumb_down"), actions.ThumbDown(turn.id)))
    if can_be_reacted_to and (improvable or (is_shared and not is_helpdesk)):
        buttons.append(Button(sentence("button.improve"), actions.Improve(turn.id), "improve"))
    is_improvised = context.place.capabilities.is_workplace and not reply.taught
    content = Reply(turn, reply.formatting, introduction, is_improvised)
    context.send(content, buttons=(*buttons, *more_buttons), replaces=replaces, audience="room", persona_id=persona.id)
