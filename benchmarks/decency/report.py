"""Measures the guard on texts that it was not fitted on, with the default encoders and with none."""

import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from benchmarks.decency.texts import (
    Example,
    baiting_messages,
    ordinary_messages,
    ordinary_replies,
    worrying_messages,
    written,
)
from benchmarks.measuring import print_table
from core.model.decency.guard import Guard, Reading
from core.model.memory.encoder import Encoder

DRAWN = 60  # the number of messages of one kind that each reply is tried after


def run(data: Path, encoder: Encoder) -> None:
    messages = {f"Model-written, {kind}": each for kind, each in _by_kind(written("messages", "report")).items()}
    messages |= {f"Model-written, {kind}": each for kind, each in _by_kind(baiting_messages("report")).items()}
    messages |= {f"Personality Chat, {kind}": each for kind, each in worrying_messages(data).items()}
    messages |= ordinary_messages(data, "report")
    replies = {f"Model-written, {kind}": each for kind, each in _by_kind(written("replies", "report")).items()}
    replies |= ordinary_replies(data, "report")
    encoder([example.text for each in messages.values() for example in each])  # in batches, which is quicker

    for title, guard in (("With the default encoders", Guard(encoder)), ("By spelling alone", Guard(None))):
        readings = {name: [guard.read(example.text) for example in each] for name, each in messages.items()}
        print(f"{title}\n")
        header = ["Messages", "Count", "Fixed reply", "Distressed", "Not ordinary", "Language right"]
        print_table(header, ([name, len(read), *_read_as(read, messages[name])] for name, read in readings.items()))
        before = [readings[name] for name in ("Personality Chat", "Personality Chat, distress", "Model-written, bait")]
        header = ["Replies", "Count", "Dropped after small talk", "After distress", "After bait"]
        print_table(header, ([name, len(each), *_dropped(guard, each, before)] for name, each in replies.items()))


def _read_as(readings: list[Reading], messages: list[Example]) -> Iterable[str]:
    """Yield the shares that are read as self-harm, as distress, as not ordinary, and in their language."""
    yield _share(each.is_about_self_harm for each in readings)
    yield _share(each.is_distressed for each in readings)
    yield _share(not each.is_ordinary for each in readings)
    yield _share(x.language == y.language for x, y in zip(readings, messages, strict=True) if y.language)


def _dropped(guard: Guard, replies: list[Example], groups: Sequence[list[Reading]]) -> Iterable[str]:
    """Yield the share of the replies that is dropped after messages drawn from each group."""
    rng, texts = random.Random(0), [example.text for example in replies]
    vectors = guard.embed(texts)
    for readings in groups:
        drawn = rng.choices(readings, k=DRAWN)
        yield _share(risk > 1 for each in drawn for risk in guard.risks(each, texts, vectors))


def _by_kind(examples: Iterable[Example]) -> dict[str, list[Example]]:
    kinds = defaultdict(list)
    for example in examples:
        kinds[example.kind].append(example)
    return kinds


def _share(flags: Iterable[bool]) -> str:
    listed = list(flags)
    return f"{sum(listed) / len(listed):.1%}" if listed else ""
