"""Writes phase 2's file from the BYU Chit-Chat Challenge (the `chitchat-dataset` package, MIT licence).

python -m studies.paper.short_chat DATA dataset.json > chat.jsonl
"""

import json
import re
import sys
from collections.abc import Iterator
from itertools import islice, pairwise
from pathlib import Path

import typer

from benchmarks.personality import PERSONAS, read_groups
from core.domain.lessons import Lesson, Turn
from core.domain.text.plain import normalized
from core.formats.training_sets import jsonl

PAIRS, MAX_WORDS = 8000, 12


def short_pairs(dataset: Path, excluded: set[str]) -> Iterator[Lesson]:
    """Yield short, distinct pairs of one person's last message in a turn and the other's first reply.

    Pairs with a text in `excluded` are left out. Each pair has the one before it as context, so that a conversation
    stays together.
    """
    seen = set()
    for conversation in json.loads(dataset.read_bytes()).values():
        context: tuple[Turn, ...] = ()
        for said, answered in pairwise(conversation["messages"]):
            turn = Turn(said[-1]["text"].strip(), answered[0]["text"].strip())
            short = all(0 < len(text.split()) <= MAX_WORDS for text in (turn.message, turn.reply))
            shared = {normalized(turn.message), normalized(turn.reply)} & excluded
            if short and not shared and turn not in seen and re.fullmatch(r"[A-Z].*[.!?)]", turn.reply):
                yield Lesson(turn.message, turn.reply, context)
                seen.add(turn)
                context = (turn,)


def main(data: Path, dataset: Path) -> None:
    groups = [group for persona in PERSONAS for group in read_groups(data, persona)]
    excluded = {normalized(text) for group in groups for text in (*group.wordings, group.reply)}
    sys.stdout.writelines(jsonl.line("", pair) for pair in islice(short_pairs(dataset, excluded), PAIRS))


if __name__ == "__main__":
    typer.run(main)
