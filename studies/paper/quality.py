"""Reports the trained models' held-out perplexity beside a bigram model's, and their replies before any lesson."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import torch

from benchmarks.page import write_table
from core.model.seq2seq.batches import perplexity, reply_tokens
from core.model.seq2seq.corpus import Pair, tokenize
from core.model.seq2seq.lstm import LstmBackbone
from studies.paper.measures import offer
from studies.paper.resources import Resources

DISCOUNT = 0.75
MESSAGES = ["Hello my friend.", "Do you have any kids?", "Life can be very cruel sometimes.", "You're an idiot!"]


def bigram_perplexity(trained: Sequence[Pair], held_out: Sequence[Pair], end: int) -> float:
    """Return the held-out perplexity of an interpolated Kneser-Ney bigram model of the replies' tokens."""
    counts = Counter(pair for _, reply in trained for pair in pairwise([end, *reply]))
    totals = Counter(before for before, _ in counts.elements())
    followers, leaders = Counter(before for before, _ in counts), Counter(token for _, token in counts)

    def probability(before: int, token: int) -> float:
        novel = (leaders[token] + 1) / (len(counts) + end + 1)
        if not totals[before]:
            return novel
        return (max(counts[before, token] - DISCOUNT, 0) + DISCOUNT * followers[before] * novel) / totals[before]

    total = sum(math.log(probability(*pair)) for _, reply in held_out for pair in pairwise([end, *reply]))
    return math.exp(-total / reply_tokens(held_out))


def run(resources: Resources) -> None:
    first, second = (LstmBackbone.load(resources.model / phase, torch.device("cpu")) for phase in ("sl1", "sl2"))
    rows = []
    # The first half of Cornell's held-out pairs served to choose the batch size and learning rate.
    cornell = resources.cornell[0], resources.cornell[1][len(resources.cornell[1]) // 2 :]
    for name, turns in {"Cornell": cornell, "short chat": resources.chat}.items():
        trained, held_out = (tokenize(first, part) for part in turns)
        scores = bigram_perplexity(trained, held_out, first.end), *(perplexity(m, held_out) for m in (first, second))
        rows.append([name, f"{len(held_out):,}", *(f"{score:.1f}" for score in scores)])
    write_table("seq2seq.md", "perplexity", ["held out from", "pairs", "bigram", "SL1", "SL2"], rows)
    persona_models = [resources.seq2seq(phase).new_persona() for phase in ("sl1", "sl2")]
    rows = [
        [message, *(" / ".join(offer(persona_model, message)) for persona_model in persona_models)]
        for message in MESSAGES
    ]
    write_table("seq2seq.md", "samples", ["message", "SL1", "SL2"], rows)
