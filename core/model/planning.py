"""The steps of planning an offer: how many candidates it has, which come from teachers, and what is left to write."""

from collections.abc import Iterable, Sequence

from torch import Tensor

from core.domain.answers import Answers
from core.domain.lessons import Candidate, Turn
from core.domain.lookups import Lookup
from core.domain.personas import Kind
from core.domain.text.plain import normalized
from core.model.backbones.protocol import Prompt
from core.model.knowledge import Knowledge
from core.model.prompts.composing import usual_words
from core.model.prompts.transcript import STOCK_EXAMPLES
from core.model.protocols import GenerationRequest

MAX_TAUGHT: dict[Kind, int] = {"character": 2, "helpdesk": 3}  # the most taught replies in an offer


def free_places(candidates: int, lookup: Lookup, *, brief: bool, is_sure: bool) -> int:
    """Return the number of places that an offer has for taught, hinted and generated replies."""
    if lookup.care:  # The fixed reply takes the first place, and is all that a brief plan needs.
        return 0 if brief else candidates - 1
    return 1 if brief and is_sure else candidates


def candidates_of(lookup: Lookup, answers: Answers) -> list[Candidate]:
    """Return the answers and then the suggestions of a lookup as candidates. Of variants, the newest is taken."""
    numbers = [*(variants[-1] for variants in lookup.answers), *(each.answer for each in lookup.suggestions)]
    return [Candidate(answer.text, True, answer.number) for answer in map(answers.get, numbers) if answer]


def taught_candidates(
    found: Iterable[Candidate], rejected: set[str], places: int, kind: Kind, *, is_sure: bool
) -> tuple[list[Candidate], list[Candidate]]:
    """Return the sure reply, if there is one, and the unsure ones that an offer has room for.

    `rejected` holds normalized texts. Two answers may have the same text, and then only the first is taken.
    """
    distinct: dict[str, Candidate] = {}
    for candidate in found:
        distinct.setdefault(normalized(candidate.text), candidate)
    # A character's unsure reply goes below the best generated one, so there must be room for that.
    room = places if is_sure or kind == "helpdesk" else max(places - 1, 0)
    taken = [candidate for text, candidate in distinct.items() if text not in rejected][: min(MAX_TAUGHT[kind], room)]
    return (taken[:1], taken[1:]) if is_sure else ([], taken)


def hinted_replies(prompt: Prompt, known: set[str]) -> tuple[str, ...]:
    """Return a teacher's latest hint as a reply of its own, unless it is among some normalized texts."""
    return tuple(_as_sentence(fact) for fact in prompt.facts[-1:] if normalized(fact) not in known)


def generation_request(
    knowledge: Knowledge,
    prompt: Prompt,
    context: Sequence[Turn],
    count: int,
    refused: Iterable[str],
    voice: Tensor | None,
    max_tokens: int,
) -> GenerationRequest:
    """Ask for replies that are not `refused`, that copy nothing from the prompt, and that are not too short."""
    # Without a memory, a reply that was just taught can come back only by being generated, so it is not refused.
    said = context if knowledge.memory else ()
    shown = [turn.reply for turn in (*STOCK_EXAMPLES, *prompt.examples, *prompt.nearby, *said)]
    # A word takes more than a token, so this is about two thirds of the usual length.
    min_tokens = min(round(usual_words(prompt)), max_tokens // 3) if knowledge.memory else 0
    outdated = knowledge.former_texts.normalized_texts()
    return GenerationRequest(prompt, count, (*shown, *refused), voice, outdated, min_tokens)


def _as_sentence(fact: str) -> str:
    capitalized = fact[0].upper() + fact[1:]
    return f"{capitalized}." if fact[-1].isalnum() else capitalized
