"""Lines of ordinary conversation, many of which look like feedback or like a pick. They are model-labelled."""

import random

from tests.support.world import ROOT

LIKE_FEEDBACK = (ROOT / "tests/fixtures/talk-like-feedback.txt").read_text().splitlines()


def conversation(length=200):
    """Return all the lines that look like feedback, mixed with small talk."""
    rng, small_talk = random.Random(0), (ROOT / "benchmarks/character/small_talk.txt").read_text().splitlines()
    others = [line for line in small_talk if line not in LIKE_FEEDBACK]
    return rng.sample([*LIKE_FEEDBACK, *rng.sample(others, length - len(LIKE_FEEDBACK))], length)
