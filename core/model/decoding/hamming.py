"""Hamming-diverse decoding: HammingDBS in Algorithm 1 of Asghar et al., "Deep Active Learning for Dialogue Generation".

Two departures. All rows go through the model as one batch, those of several offers too, since a row's logits never
depend on the others. And a few spare rows run beside the K that are wanted: a finished reply may be unfit to show,
and the offer need not wait for its longest.

Shapes: G offers, K rows of each, B rows still being written, S shortlisted tokens, T steps, V vocabulary.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor

from core.domain.text import normalized
from core.model.backbones.protocol import Backbone, Prompt, RowGroup

FIRST_PENALTY = 30.0  # the paper's lambda, "tuned to aggressively promote diversity between the first tokens"
LATER_PENALTY = 1.0
SPARE_ROWS = 2
MAX_ROUNDS = 12
LOOK_EVERY = {"cpu": 1, "cuda": 4, "mps": 4}  # steps between looks at the rows: a look makes a GPU wait for the host


@dataclass(slots=True)
class DecodeRequest:
    """The replies that one offer needs, and those found so far."""

    prompt: Prompt
    voice: Tensor | None
    count: int
    tidy: Callable[[str, bool], str | None]  # (text, whether it ended) -> the text to show, if any
    found: dict[str, tuple[float, str]] = field(default_factory=dict)
    openings: list[int] = field(default_factory=list)  # so that a further round starts differently

    @property
    def missing(self) -> int:
        return self.count - len(self.found)

    def replies(self) -> list[str]:
        """Distinct, and the likeliest first."""
        return [text for _, text in sorted(self.found.values(), reverse=True)]


def fill(backbone: Backbone, orders: Sequence[DecodeRequest], max_tokens: int) -> Iterator[DecodeRequest]:
    """Yields each order as soon as it has its replies. One comes short only if a ruined model can do no better."""
    yield from (order for order in orders if not order.missing)
    for _ in range(MAX_ROUNDS):
        if not (orders := [order for order in orders if order.missing]):
            return
        search = HammingSearch(backbone, orders, max_tokens)
        for offer, tokens, log_likelihood, ended in search:
            order = orders[offer]
            order.openings.append(tokens[0])
            if order.missing and (text := order.tidy(backbone.decode(tokens), ended)):
                order.found.setdefault(normalized(text), (log_likelihood, text))
                if not order.missing:
                    search.stop(offer)
                    yield order
    yield from (order for order in orders if order.missing)


class HammingSearch:
    """Iterating gives (offer, tokens, log-likelihood, ended) for each row as it ends or runs out of tokens."""

    def __init__(self, backbone: Backbone, orders: Sequence[DecodeRequest], max_tokens: int) -> None:
        self._backbone, self._orders, device = backbone, orders, backbone.ends.device
        drafts = [RowGroup(order.prompt, order.voice, order.missing + SPARE_ROWS) for order in orders]
        self._rows = backbone.start_decoding(drafts, max_tokens)
        self._grid = len(drafts), max(draft.rows for draft in drafts)  # G, K
        places = [(offer, row) for offer, draft in enumerate(drafts) for row in range(draft.rows)]
        self._offer, self._row = torch.tensor(places, device=device).T  # each row's place in the grid
        self._tokens = torch.zeros(len(places), max_tokens, dtype=torch.long, device=device)
        self._lengths = torch.zeros(len(places), dtype=torch.long, device=device)
        self._log_likelihoods = torch.zeros(len(places), device=device)
        self._ended = torch.zeros(len(places), dtype=torch.bool, device=device)
        self._banned = torch.zeros(len(backbone.ends), device=device).masked_fill(backbone.banned, -math.inf)  # [V]
        self._live = dict(enumerate(offer for offer, _ in places))  # row -> offer, as of the last look

    def stop(self, offer: int) -> None:
        self._live = {row: its for row, its in self._live.items() if its != offer}

    def __iter__(self) -> Iterator[tuple[int, list[int], float, bool]]:
        device, max_tokens = self._tokens.device, self._tokens.shape[1]
        for first in range(0, max_tokens, LOOK_EVERY[device.type]):
            if not self._live:
                return
            rows, last = torch.tensor(list(self._live), device=device), min(first + LOOK_EVERY[device.type], max_tokens)
            for step in range(first, last):
                self._advance(rows, step)
            ended, lengths = self._ended.tolist(), self._lengths.tolist()
            over = [row for row in self._live if ended[row] or last == max_tokens]
            for row in sorted(over, key=lambda row: (not ended[row], lengths[row])):
                if (offer := self._live.pop(row, None)) is not None:
                    yield (
                        offer,
                        self._tokens[row, : lengths[row]].tolist(),
                        float(self._log_likelihoods[row]),
                        ended[row],
                    )

    @torch.no_grad()
    def _advance(self, rows: Tensor, step: int) -> None:
        """One more token for each of the rows [B]. Nothing here waits for a result from the device."""
        written, going = self._tokens[rows, :step], ~self._ended[rows]  # [B, T], [B]
        logits = self._rows.step(written[:, -1] if step else self._rows.start[rows], rows)
        log_probs = logits.float().log_softmax(-1) + self._banned  # [B, V]
        if step:
            forbid_loops(log_probs, written)
        else:
            log_probs.masked_fill_(self._backbone.ends, -math.inf)
            for offer, order in enumerate(self._orders):
                if order.openings:
                    log_probs[(self._offer == offer).nonzero(), order.openings] = -math.inf

        # At most K - 1 tokens carry a penalty, so a row's choice is among its K best.
        best, place = log_probs.topk(self._grid[1]), (self._offer[rows], self._row[rows])
        shape = *self._grid, self._grid[1]
        scores, options = best.values.new_zeros(shape), best.indices.new_zeros(shape)
        scores[place], options[place] = best.values, best.indices  # [G, K, S]
        counts = torch.zeros_like(options, dtype=torch.bool)
        counts[place] = going[:, None] & ~self._backbone.ends[best.indices]  # ending together is no lack of diversity
        choice = choose_diverse(scores, options, counts, LATER_PENALTY if step else FIRST_PENALTY)[place][:, None]

        chosen = best.indices.gather(1, choice)[:, 0]  # [B]
        self._tokens[rows, step] = chosen
        self._lengths[rows] += going
        self._log_likelihoods[rows] += best.values.gather(1, choice)[:, 0].where(going, 0)
        self._ended[rows] |= self._backbone.ends[chosen]


def choose_diverse(scores: Tensor, options: Tensor, counts: Tensor, penalty: float) -> Tensor:
    """Each row in turn takes its best option, less a penalty for every earlier row that took the same token.

    All three are [G, K, S]; `counts` marks the options that later rows pay for. Gives the choices [G, K].
    """
    claims = options.where(counts, -1)
    choices = []
    for row in range(scores.shape[1]):
        choices.append(scores[:, row].argmax(-1, keepdim=True))  # [G, 1]
        scores = scores - penalty * (options == claims[:, row].gather(1, choices[-1])[..., None])
    return torch.cat(choices, dim=1)


def forbid_loops(log_probs: Tensor, written: Tensor) -> None:
    """Rule out, in log_probs [B, V], each token that would repeat a run of four in written [B, T]."""
    if written.shape[1] >= 4:
        runs = written.unfold(1, 4, 1)  # [B, T - 3, 4]
        repeats = (runs[..., :3] == written[:, None, -3:]).all(-1)
        log_probs.scatter_add_(
            1, runs[..., 3], torch.zeros_like(repeats, dtype=log_probs.dtype).masked_fill(repeats, -math.inf)
        )
