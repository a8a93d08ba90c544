"""Works out what an asker gets for a message: answers, suggestions, or nothing."""

from collections.abc import Sequence

from core.domain.lessons import Lesson, Turn
from core.domain.lookups import MAX_SUGGESTIONS, Lookup, Suggestion
from core.domain.text import normalized
from core.model.knowledge import Knowledge
from core.model.memory import Match


def look_up(knowledge: Knowledge, message: str, context: Sequence[Turn] = ()) -> Lookup:
    """Return what an asker gets for a message."""
    matches = knowledge.recall(message, knowledge.embed(message), context)
    if sure := sure_answer(matches):
        return Lookup((sure,))
    suggestions: dict[str, Suggestion] = {}
    for match in matches:
        given = knowledge.answers.given_for(Lesson(match.wording, "", tuple(context)))
        if any(lesson.answer == match.answer for lesson in given):
            suggestions.setdefault(normalized(match.wording), Suggestion(match.answer, match.wording))
    return Lookup((), message, tuple(suggestions.values())[:MAX_SUGGESTIONS])


def sure_answer(matches: Sequence[Match]) -> tuple[int, ...]:
    """Return the number of the answer that memory is sure of, or those of its variants, or nothing."""
    return next((match.variants or (match.answer,) for match in matches if match.sure), ())
