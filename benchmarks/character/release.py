"""Compares with the first release, whose default model runs in a process of its own from a checkout of it."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from statistics import mean

from benchmarks.character.replies import Reply

SCRIPT = Path(__file__).with_name("offers.py")
THIS_CHECKOUT = Path(__file__).parents[2]


class Offers:
    """A process that makes offers. Without a size, it has its checkout's default model."""

    def __init__(self, checkout: Path, size: str = "") -> None:
        variables = os.environ | {"PYTHONPATH": str(checkout), "TUTEE_MODEL": size}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self._process = subprocess.Popen([sys.executable, "-P", SCRIPT], env=variables, text=True, **pipes)
        self._process.stdout.readline()

    def make(self, message: str) -> dict:
        print(message, file=self._process.stdin, flush=True)
        return json.loads(self._process.stdout.readline())

    def close(self) -> None:
        self._process.communicate()


def released_replies(release: Path, messages: Sequence[str]) -> list[Reply]:
    """Return the release's direct replies, which were its first candidates."""
    offers = Offers(release)
    replies = [Reply(message, offers.make(message)["first"]) for message in messages]
    offers.close()
    return replies


def offer_seconds(release: Path, sizes: Sequence[str], messages: Sequence[str]) -> dict[str, float]:
    """Return an offer's mean seconds for the release and for each size. They take turns, message by message."""
    processes = {"release": Offers(release), **{size: Offers(THIS_CHECKOUT, size) for size in sizes}}
    seconds = [{name: each.make(message)["seconds"] for name, each in processes.items()} for message in messages]
    for each in processes.values():
        each.close()
    return {name: mean(row[name] for row in seconds) for name in processes}
