"""Decides what an asker gets for words about self-harm, beside what memory found."""

from dataclasses import replace
from itertools import islice

from core.domain.answers import Answers
from core.domain.lookups import Lookup
from core.model.decency.guard import Guard, Reading
from core.model.lookup.courtesies import without_courtesies

CHECKED_WORDINGS = 3


def with_care(lookup: Lookup, message: str, reading: Reading, guard: Guard, answers: Answers) -> Lookup:
    """Return the lookup with the fixed reply in it, if the message is about self-harm.

    An answer that was taught for this very message is given instead, which also lets a teacher end a false alarm. The
    best other one follows the fixed reply, but only if it was taught for words about self-harm, as a team's own
    helpline is. Nothing is left to suggest or to pass on.
    """
    if not reading.is_about_self_harm:
        return replace(lookup, is_distressed=reading.is_distressed and not lookup.small_talk)
    lessons = (each for text in (message, without_courtesies(message)) for each in answers.log.for_message(text))
    taught_for_it = {answers.current(each).answer for each in lessons if each.is_wording}
    if any(taught_for_it.intersection(variants) for variants in lookup.answers):
        return lookup

    def is_on_the_subject(variants: tuple[int, ...]) -> bool:
        answer = answers.get(variants[0])
        if not answer or answer.text == reading.care:
            return False
        wordings = islice(answers.wordings(answer), CHECKED_WORDINGS)
        return any(guard.read(each.message).is_about_self_harm for each in wordings)

    found = (*lookup.answers, *((each.answer,) for each in lookup.suggestions))
    return Lookup(tuple(islice(filter(is_on_the_subject, found), 1)), care=reading.care)
