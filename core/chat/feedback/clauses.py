"""Splits a message into clauses, and separates its judgements on a reply from whatever else it says."""

from dataclasses import dataclass
from itertools import takewhile

from core.chat.feedback.tokens import MARKS, QUESTION, Phrases, Token, join_tokens
from core.chat.feedback.verdicts import Verdict, judge

_CONJUNCTIONS = ("and", "because", "but", "since")
_ENDS_VERDICT = ("no", "nope", "nah", "wrong", "incorrect", "correct", "thumbsdown")
_SUBJECT = Phrases(
    r"i|im|(?:it|he|she|that|there)s?|(?:we|they|you)(?:re)?|the|my|our|your",
    r"(?!one|wonder|changes|longer)(?:\w+ ){1,2}(?:is|are|was|has|\w+ed)",
)
_LEAD_IN = Phrases(
    r"(?:heres |here is )?(?:a |the )?(?:hint|clue|fact)(?: is(?: that)?| :)|(?:a )?relevant fact(?: is(?: that)?| :)",
    r"(?:actually|as|except|remember|you forgot|youre forgetting)(?: ,| that)?",
)


@dataclass(frozen=True, slots=True)
class Remark:
    """A message, split into its judgements and its other words."""

    verdicts: list[Verdict]  # the verdicts of all clauses, without the neutral ones
    opening: list[Verdict]  # the verdicts that come before any other words
    rest: list[Token]  # the tokens from the first clause that is no judgement to the last such clause
    asks: bool  # whether any clause is a question

    @property
    def worst(self) -> Verdict:
        return min(self.verdicts, default=Verdict.NEUTRAL)

    @property
    def best(self) -> Verdict:
        return max(self.verdicts, default=Verdict.NEUTRAL)

    @property
    def fact(self) -> list[Token]:
        """The tokens of `rest`, without a lead-in such as "actually" or "a relevant fact is"."""
        lead_in = _LEAD_IN.match(join_tokens(self.rest))
        return self.rest[lead_in[0].count(" ") + 1 if lead_in else 0 :]


def parse(tokens: list[Token]) -> Remark:
    """Judge each clause of a message, and gather the results into a remark."""
    verdicts, other, asks = list[Verdict | None](), list[int](), False
    for start, end in _clauses(tokens):
        if join_tokens(tokens[end : end + 1]) == QUESTION:
            asks |= end - start > 1  # "what?" is only surprise
            continue
        verdicts.append(judge(join_tokens(tokens[start:end])))
        if verdicts[-1] is None:
            other += [start, end]
    opening = takewhile(lambda verdict: verdict is not None, verdicts)
    rest = tokens[other[0] : other[-1]] if other else []
    return Remark(list(filter(None, verdicts)), list(filter(None, opening)), rest, asks)


def _clauses(tokens: list[Token]) -> list[tuple[int, int]]:
    """Return the start and the end of each clause.

    A clause ends at a mark or a conjunction, and also where a statement follows a verdict without a comma, as in "no it
    moved".
    """
    clauses, start = [], 0
    for at, token in enumerate(tokens):
        if token.text in (*MARKS, *_CONJUNCTIONS):
            clauses.append((start, at))
            start = at + 1
        elif at > start and tokens[at - 1].text in _ENDS_VERDICT and _starts_statement(tokens, start, at):
            clauses.append((start, at))
            start = at
    return [(start, end) for start, end in (*clauses, (start, len(tokens))) if start < end]


def _starts_statement(tokens: list[Token], start: int, at: int) -> bool:
    """Say whether a new statement begins at token `at`, inside the clause that begins at `start`.

    It does not if the whole clause is one judgement, as "no it isn't" is.
    """
    whole = list(takewhile(lambda token: token.text not in MARKS, tokens[start:]))
    return bool(_SUBJECT.match(join_tokens(tokens[at : at + 4]))) and judge(join_tokens(whole)) is None
