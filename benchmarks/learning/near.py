"""Tests one lesson on similar messages: those that mean something else, rewordings, typos and follow-ups."""

import random
import tomllib
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

from benchmarks.learning.bench import Bench, TaughtMemory
from core.domain.lessons import Turn

REPLY = "The taught reply."


def run(bench: Bench) -> None:
    """Try each case on a persona with that lesson alone, and on one that has other lessons too."""
    cases = tomllib.loads(Path(__file__).with_name("near.toml").read_text(encoding="utf-8"))
    others = bench.trials("CLINC150", 1)[0].lessons
    rows = []
    for wanted in ("same", "different"):
        for kind, listed in cases[wanted].items():
            judged = listed[0 if bench.tuning else 1 :: 2]
            firsts = [
                sum(_goes_first(TaughtMemory(bench.encoder, known), *case) for case in judged) for known in ([], others)
            ]
            rows.append(
                [kind, "first" if wanted == "same" else "not first", *(f"{n} of {len(judged)}" for n in firsts)]
            )
    bench.report("near", ["difference", "should be", "first, alone", f"first, among {len(others)} lessons"], rows)
    bench.report("typos", list(bench.sets), [[f"{fmean(_typos(bench, name)):.0%}" for name in bench.sets]])


def _goes_first(taught_memory: TaughtMemory, taught: str, asked: str) -> bool:
    """Teach one message, and say whether memory is then sure of its reply for another.

    Each text is a message, or an earlier turn's message and reply followed by the message, divided by " | ".
    """
    *turn, message = taught.split(" | ")
    taught_memory.teach(Turn(message, REPLY), [Turn(*turn)] if turn else [])
    *turn, message = asked.split(" | ")
    return taught_memory.first(message, [Turn(*turn)] if turn else []) == REPLY


def _typos(bench: Bench, name: str) -> Iterator[bool]:
    """Yield, for each lesson, whether its reply still comes first when its message has a typo."""
    rng = random.Random(0)
    for trial in bench.trials(name, 1):
        taught_memory = TaughtMemory(bench.encoder, trial.lessons)
        yield from (taught_memory.first(_mistype(lesson.message, rng)) == lesson.reply for lesson in trial.lessons)


def _mistype(text: str, rng: random.Random) -> str:
    """Drop, double or change one letter of a text, or swap it with the next."""
    at = rng.choice([index for index, char in enumerate(text) if char.isalpha()])
    head, letter, tail = text[:at], text[at], text[at + 1 :]
    slips = (tail, letter * 2 + tail, rng.choice("abcdefghijklmnopqrstuvwxyz") + tail, tail[:1] + letter + tail[1:])
    return head + rng.choice(slips)
