"""Hamming-diverse decoding: HammingDBS in Algorithm 1 of Asghar et al., "Deep Active Learning for Dialogue Generation".

Two departures. All rows go through the model as one batch, since a row's logits never depend on the others. And a
few spare rows run beside the K that are wanted, because a finished reply may turn out unfit to show.

Shapes: B rows, V vocabulary.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import torch
from torch import Tensor

from core.lessons import gist
from core.model.backbone import Backbone, Continuation

FIRST_PENALTY = 30.0  # the paper's lambda, "tuned to aggressively promote diversity between the first tokens"
LATER_PENALTY = 1.0
SPARE_ROWS = 2
MAX_ROUNDS = 12


@dataclass(slots=True)
class Row:
    tokens: list[int] = field(default_factory=list)
    log_likelihood: float = 0.0
    ended: bool = False


def diverse_replies(
    backbone: Backbone, prompt: Continuation, count: int, max_tokens: int, tidy: Callable[[str, bool], str | None]
) -> list[str]:
    """`count` distinct replies, the likeliest first. `tidy(text, ended)` gives the text to show, or None."""
    found: dict[str, tuple[float, str]] = {}
    openings: Counter[int] = Counter()  # carried over, so that a further round starts differently
    for _ in range(MAX_ROUNDS):
        rows = count - len(found) + SPARE_ROWS
        for row in hamming_search(backbone, prompt, rows, max_tokens, openings):
            if text := tidy(backbone.decode(row.tokens), row.ended):
                found.setdefault(gist(text), (row.log_likelihood, text))
            if len(found) == count:
                return [text for _, text in sorted(found.values(), reverse=True)]
    raise RuntimeError(f"The model gave only {len(found)} usable replies of {count}")


def hamming_search(
    backbone: Backbone, prompt: Continuation, count: int, max_tokens: int, openings: Counter[int]
) -> Iterator[Row]:
    """Yields each row as it ends, and last those that ran out of tokens."""
    rows = [Row() for _ in range(count)]
    continuation = prompt.fork(count)
    for step in range(max_tokens):
        last = [[row.tokens[-1] if step else prompt.start] for row in rows]
        logits = continuation.feed(torch.tensor(last, device=backbone.ends.device))[:, -1]  # [B, V]
        log_probs = logits.float().log_softmax(-1)
        log_probs.masked_fill_(backbone.banned if step else backbone.banned | backbone.ends, -math.inf)
        taken, penalty = (Counter[int](), LATER_PENALTY) if step else (openings, FIRST_PENALTY)
        for row, options in zip(rows, _shortlists(log_probs, rows, count + len(taken)), strict=True):
            if row.ended:
                continue
            token, log_prob = max(options, key=lambda option: option[1] - penalty * taken[option[0]])
            row.tokens.append(token)
            row.log_likelihood += log_prob
            row.ended = bool(backbone.ends[token])
            if row.ended:
                yield row
            else:
                taken[token] += 1
        if all(row.ended for row in rows):
            return
    yield from (row for row in rows if not row.ended)


def _shortlists(log_probs: Tensor, rows: list[Row], size: int) -> list[list[tuple[int, float]]]:
    """Each row's best tokens that start no loop. Fewer than `size` carry a penalty, so the winner is among these."""
    for index, row in enumerate(rows):
        if looping := loop_tokens(row.tokens):
            log_probs[index, looping] = -math.inf
    best = log_probs.topk(min(size, log_probs.shape[-1]))
    return [list(zip(*pair, strict=True)) for pair in zip(best.indices.tolist(), best.values.tolist(), strict=True)]


def loop_tokens(tokens: list[int]) -> list[int]:
    """The tokens that would repeat a run of four."""
    return [tokens[i + 3] for i in range(len(tokens) - 3) if tokens[i : i + 3] == tokens[-3:]]
