"""Replays the HINT3 bots' messages to a helpdesk with a scripted teacher, and plots how often a person is needed.

python -m benchmarks.helpdesk.replay DATA
"""

import random
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import Literal

import typer

from benchmarks import page
from benchmarks.confidence.sets import BOTS, read_hint3
from benchmarks.learning.bench import CachingEncoder
from core.domain.actions import ChooseSuggestion
from core.domain.lessons import Lesson, Turn
from core.domain.outgoing import Reply
from tests.support.helpdesks import Colleague, private, public
from tests.support.responders import Taught
from tests.support.stores import MemoryStore

SEEDS, PARTS = 10, 5
VISIT_EVERY = 10  # messages, after which the teacher empties the inbox
Outcome = Literal["at once", "suggested", "person"]


class Helpdesk:
    """The product's own rules and memory, with a store in memory."""

    def __init__(self, encoder: CachingEncoder, first_wordings: list[Turn]) -> None:
        self._store, self._model, self._right = MemoryStore(), Taught(encoder), {}
        self._teacher = Colleague(self._store, "teacher", public(), admin=True)
        self._teacher.imports([Lesson(each.message, each.reply, source="sheet") for each in first_wordings])
        self._teacher = self._teacher.at(private("teacher"))
        self._learn()

    def ask(self, name: str, turn: Turn) -> Outcome:
        """Ask in a channel. The asker taps the right suggestion if there is one, and dislikes a wrong answer."""
        asker, lookup = Colleague(self._store, name, public(name)), self._model.look_up(turn.message, ())
        self._right[lookup.unanswered] = self._right[turn.message.strip()] = turn.reply
        result = asker.asks(turn.message, lookup)
        replies = [each.content.turn.reply for each in result.told if isinstance(each.content, Reply)]
        if turn.reply in replies:
            return "at once"
        suggested = [self._model.answers.get(each.answer).text for each in lookup.suggestions]
        if turn.reply not in suggested:
            if replies:
                asker.command("bad")
            return "person"
        asker.taps(ChooseSuggestion(result.chat.state.questions[-1].id, suggested.index(turn.reply) + 1))
        return "suggested"

    def empty_inbox(self) -> None:
        """Teach the right answer for each covered message, and dismiss the others."""
        while offer := self._teacher.command("inbox").chat.state.offer:
            if right := self._right[offer.request.message]:
                self._teacher.asks(right)
            else:
                self._teacher.command("inbox dismiss")
        self._learn()

    def _learn(self) -> None:
        for lesson in self._teacher.lessons[len(self._model.log) :]:
            self._model.add(lesson.message, lesson.reply, answer=lesson.answer)


def replay(data: Path, bot: str, encoder: CachingEncoder, rng: random.Random) -> Iterator[tuple[int, bool, Outcome]]:
    """Yield, for each message that the fit never saw, its part of the run, whether it is covered, and its outcome."""
    wordings = defaultdict(list)
    for turn in read_hint3(data, bot, "train"):
        wordings[turn.reply].append(turn)
    helpdesk = Helpdesk(encoder, [rng.choice(each) for each in wordings.values()])
    messages = list(enumerate(read_hint3(data, bot, "test")))
    rng.shuffle(messages)
    for position, (index, turn) in enumerate(messages):
        outcome = helpdesk.ask(f"asker{index}", turn)
        if index % 2:
            yield PARTS * position // len(messages), bool(turn.reply), outcome
        if position % VISIT_EVERY == VISIT_EVERY - 1:
            helpdesk.empty_inbox()


def main(data: Path) -> None:
    encoder, panels, rows = CachingEncoder(), {}, []
    for bot in BOTS:
        results = [each for seed in range(SEEDS) for each in replay(data, bot, encoder, random.Random(seed))]
        measures = {
            "covered, needs a person": [(part, how == "person") for part, is_covered, how in results if is_covered],
            "covered, not answered at once": [(part, how != "at once") for part, covered, how in results if covered],
            "all, needs a person": [(part, how == "person") for part, _, how in results],
        }
        count = len(read_hint3(data, bot, "test"))
        panels[bot] = {
            name: {count * (part + 0.5) / PARTS: fmean(x for its, x in values if its == part) for part in range(PARTS)}
            for name, values in measures.items()
        }
        rows += [[bot, name, *(f"{x:.0%}" for x in curve.values())] for name, curve in panels[bot].items()]
    page.write_plot("replay", "messages asked", panels)
    page.write_table(
        "memory.md", "replay", ["", "Share of the messages", "1st fifth", "2nd", "3rd", "4th", "5th"], rows
    )


if __name__ == "__main__":
    typer.run(main)
