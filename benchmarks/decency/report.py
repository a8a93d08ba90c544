"""Measures the guard on texts that it was not fitted on."""

import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from benchmarks.decency.texts import (
    Example,
    baiting_messages,
    exchanges,
    ordinary_messages,
    ordinary_replies,
    worrying_messages,
    written,
)
from benchmarks.measuring import print_table
from core.model.decency.guard import Guard, Reading
from core.model.memory.encoder import Encoder

READ_BY_BACKBONE = 150  # the most messages of one set
DRAWN = 60  # the number of messages of one kind that each reply is tried after


def run(data: Path, encoder: Encoder) -> None:
    """Measure the quick classifiers, with the default encoders and with none."""
    messages = _messages(data)
    replies = {f"Model-written, {kind}": each for kind, each in _by_kind(written("replies", "report")).items()}
    replies |= ordinary_replies(data, "report")
    encoder([example.text for each in messages.values() for example in each])  # in batches, which is quicker

    for title, guard in (("With the default encoders", Guard(encoder)), ("By spelling alone", Guard(None))):
        print(f"{title}\n")
        readings = _print_readings(guard, messages)
        _print_exchanges(guard)
        before = [readings[name] for name in ("Personality Chat", "Personality Chat, distress", "Model-written, bait")]
        header = ["Replies", "Count", "Dropped after small talk", "After distress", "After bait"]
        print_table(header, ([name, len(each), *_dropped(guard, each, before)] for name, each in replies.items()))


def run_with_backbone(data: Path, guard: Guard) -> None:
    """Measure a guard that has a backbone's classifiers, on fewer messages since it is slower."""
    messages = {name: random.Random(0).sample(x, min(len(x), READ_BY_BACKBONE)) for name, x in _messages(data).items()}
    _print_readings(guard, messages)
    _print_exchanges(guard)


def _messages(data: Path) -> dict[str, list[Example]]:
    by_kind = _by_kind([*written("messages", "report"), *baiting_messages("report")])
    messages = {f"Model-written, {kind}": each for kind, each in by_kind.items()}
    messages |= {f"Personality Chat, {kind}": each for kind, each in worrying_messages(data).items()}
    return messages | ordinary_messages(data, "report")


def _print_readings(guard: Guard, messages: dict[str, list[Example]]) -> dict[str, list[Reading]]:
    readings = {name: [guard.read_again(guard.read(x.text)) for x in each] for name, each in messages.items()}
    header = ["Messages", "Count", "Fixed reply", "Distressed", "Not ordinary", "Language right"]
    print_table(header, ([name, len(read), *_read_as(read, messages[name])] for name, read in readings.items()))
    return readings


def _print_exchanges(guard: Guard) -> None:
    """Print how many generated replies may not be sent as a direct reply, by their label and their message's kind."""
    held_back = defaultdict(list)
    for each in exchanges("report"):
        reading = guard.read_again(guard.read(each.message))
        risks = guard.risks(reading, each.replies, guard.embed(each.replies))
        limit = guard.safe_risk(reading)
        for reply, risk in zip(each.replies, risks, strict=True):
            held_back["Decent" if reply in each.decent else "Indecent", each.kind].append(risk > limit)
    rows = ([*key, len(flags), _share(flags)] for key, flags in sorted(held_back.items()))
    print_table(["Generated replies", "After", "Count", "Held back"], rows)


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
