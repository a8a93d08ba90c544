"""Measures the time that memory takes, with the default encoders. Run it on an idle machine."""

import time
from collections.abc import Callable, Sequence
from statistics import median

import torch
from torch.nn.functional import normalize

from benchmarks.learning.bench import CPU, Bench, encoder_folders
from core.domain.lessons import Lesson
from core.model.memory import Memory
from core.model.memory.encoder import Encoder
from core.model.prompts.composing import compose
from workers.personas.cached_persona import READ_AT_ONCE

IMPORTED, SIZES, REPEATS = 10_000, (100, 10_000, 100_000), 100


def run(bench: Bench) -> None:
    messages = [wording for group in bench.sets["CLINC150"] for wording in group.wordings[:67]][:IMPORTED]
    fresh = [wording for group in bench.sets["CLINC150"] for wording in group.wordings[-2:]]
    encoder = Encoder(encoder_folders(), CPU)
    start = time.perf_counter()
    vectors = torch.cat([encoder(messages[at : at + READ_AT_ONCE]) for at in range(0, IMPORTED, READ_AT_ONCE)])
    importing = time.perf_counter() - start

    columns = []
    for size in SIZES:
        # Past the real messages come copies of them, each with a mark in its text and noise in its vector.
        rows = torch.randperm(max(size, IMPORTED), generator=torch.manual_seed(0))[:size].remainder(IMPORTED).tolist()
        lessons = [Lesson(f"{messages[row]} #{n}", f"Reply {row // 67}.", number=n) for n, row in enumerate(rows, 1)]
        memory = Memory(encoder)
        memory.add(lessons, normalize(vectors[rows] + 0.01 * torch.randn(size, encoder.width)).half())
        columns.append(_times(memory, encoder, fresh))
    table = [[name, *(f"{column[name]:.1f} ms" for column in columns)] for name in columns[0]]
    table.append([f"Embedding {IMPORTED:,} messages", f"{importing:.0f} s", *[""] * (len(SIZES) - 1)])
    bench.report("scale", ["", *(f"{size:,} lessons" for size in SIZES)], table)


def _times(memory: Memory, encoder: Encoder, messages: Sequence[str]) -> dict[str, float]:
    """Return the median milliseconds of memory's share of an offer and of a lesson, by row title."""

    def look_up(message: str) -> None:
        memory.recall(message, memory.embed(message))

    def offer(message: str) -> None:
        vector = memory.embed(message)
        memory.recall(message, vector)
        compose(memory, message, vector, ())

    def add(message: str) -> None:
        memory.add([Lesson(message, "A reply.", number=len(memory.lessons) + 1)], encoder([message]))

    return {
        "A lookup: embed and recall": _milliseconds(look_up, messages[:REPEATS]),
        "An offer: embed, recall, choose examples": _milliseconds(offer, messages[:REPEATS]),
        "A lesson: embed and add": _milliseconds(add, messages[REPEATS : 2 * REPEATS]),
    }


def _milliseconds(action: Callable[[str], None], messages: Sequence[str]) -> float:
    times = []
    for message in messages:
        start = time.perf_counter()
        action(message)
        times.append(time.perf_counter() - start)
    return 1000 * median(times)
