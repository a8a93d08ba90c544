"""Asks a trial's messages of the product's own memory, and counts what an asker would get."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from statistics import fmean

from benchmarks.confidence.sets import Trial
from benchmarks.learning.bench import TaughtMemory
from core.domain.lookups import MAX_SUGGESTIONS
from core.model.memory import Match
from core.model.memory.confidence import Confidence
from core.model.memory.encoder import Encoder
from core.model.memory.recall import alternatives

REFUSED = 0.95  # the share of uncovered messages that every system must refuse when they are compared


@dataclass(frozen=True, slots=True)
class Guess:
    """A system's first answer to a message, and how confident it is."""

    right: str  # the right reply, or "" if no lesson covers the message
    reply: str
    confidence: float


@dataclass(frozen=True, slots=True)
class Outcomes:
    """What memory recalled for the messages of one data set."""

    asked: list[tuple[str, list[Match]]] = field(default_factory=list)  # the right reply or "", and the matches
    off_topic: list[list[Match]] = field(default_factory=list)

    def right_at_once(self) -> float:
        return fmean(_at_once(matches) == [right] for right, matches in self.asked if right)

    def right_at_once_or_suggested(self) -> float:
        return fmean(right in _shown(matches) for right, matches in self.asked if right)

    def right_without_alternatives(self) -> float:
        """Return the same share, without the answers that are only named beside a wrong one."""
        return fmean(right in (_at_once(matches) or _shown(matches)) for right, matches in self.asked if right)

    def wrong_at_once(self) -> float:
        """Return the share of all messages, covered or not, that get a wrong answer at once."""
        return fmean(_at_once(matches) not in ([], [right]) for right, matches in self.asked)

    def refused(self) -> float:
        """Return the share of the uncovered messages that get no answer at once."""
        return fmean(not _at_once(matches) for right, matches in self.asked if not right)

    def off_topic_shown(self) -> float:
        """Return the share of the off-topic messages that get an answer or a suggestion."""
        return fmean(bool(_shown(matches)) for matches in self.off_topic)

    def guesses(self) -> list[Guess]:
        """Return the answers that were given at once with their probabilities, and an empty guess for the rest."""
        return [
            Guess(right, matches[0].reply, matches[0].probability) if _at_once(matches) else Guess(right, "", 0)
            for right, matches in self.asked
        ]


def ask(trials: Iterable[Trial], encoder: Encoder, confidence: Confidence) -> dict[str, Outcomes]:
    """Teach a new memory each trial's lessons, ask it the trial's messages, and pool the outcomes by data set."""
    outcomes: dict[str, Outcomes] = defaultdict(Outcomes)
    for trial in trials:
        encoder(trial.messages)  # in batches, for speed
        memory = TaughtMemory(encoder, trial.lessons, confidence)
        outcomes[trial.name].asked.extend((turn.reply, memory.recall(turn.message)) for turn in trial.asked)
        outcomes[trial.name].off_topic.extend(map(memory.recall, trial.off_topic))
    return outcomes


def right_while_refusing(guesses: Sequence[Guess]) -> float:
    """Return the share of covered messages that get the right answer, at the lowest threshold that refuses enough."""
    threshold = exceeded_by([each.confidence for each in guesses if not each.right], 1 - REFUSED)
    return fmean(each.reply == each.right and each.confidence > threshold for each in guesses if each.right)


def exceeded_by(values: Sequence[float], share: float) -> float:
    """Return the lowest of the values that at most that share of them exceed."""
    return sorted(values, reverse=True)[math.floor(share * len(values))]


def _at_once(matches: list[Match]) -> list[str]:
    return [match.reply for match in matches if match.sure]


def _shown(matches: list[Match]) -> list[str]:
    """Return the answer that an asker gets at once with those named beside it, or else those that are suggested."""
    others = alternatives(matches) if _at_once(matches) else matches
    return _at_once(matches) + [match.reply for match in others if match.is_worth_suggesting][:MAX_SUGGESTIONS]
