"""Gives an answer as it is now. A worker names answers by their numbers, and may have read the log a moment ago."""

from collections.abc import Sequence

from core.chat.context import EventContext
from core.domain.lessons import Candidate
from core.domain.personas import Persona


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
