"""Hamming-diverse decoding: HammingDBS in Algorithm 1 of Asghar et al., "Deep Active Learning for Dialogue Generation".

The algorithm writes K replies side by side. At each step, the replies choose their next token in turn, and each pays a
penalty for a token that an earlier one has just taken:

    for t in 1..T:                                                HammingSearch.__iter__
        for i in 1..K:
            log_probs = model.forward(text, r[i])                 HammingSearch._forward
            augmented = log_probs + lambda * hamming_distance     choose_diverse
            r[i][t] = top1(augmented)                             choose_diverse, HammingSearch._append

This module departs from the paper in two ways. The forward pass is taken out of the inner loop, and runs once for the
rows of all offers, because a row's logits never depend on another row. And `fill` asks for a few more than K rows,
because a finished reply may be unfit to show, and so that an offer need not wait for its longest reply.

Shapes: G groups (one for each offer), K rows in a group, B unfinished rows, S shortlisted tokens, T steps,
V vocabulary.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor

from core.domain.text.plain import normalized
from core.model.backbones.protocol import Backbone, GeneratedReply, Prompt, RowGroup, TrainableBackbone
from core.model.interruptions import allow_interruption

FIRST_PENALTY = 30.0  # the paper's lambda, "tuned to aggressively promote diversity between the first tokens"
LATER_PENALTY = 1.0
SPARE_ROWS = 2
MAX_ROUNDS = 12
TOKEN_BLOCK = 128
# The steps between two checks for finished rows. A check copies results to the host, which leaves a GPU idle.
CHECK_EVERY = {"cpu": 1, "cuda": 4, "mps": 4}


@dataclass(slots=True)
class DecodeRequest:
    """Says how many replies one offer needs, and collects them as they are found."""

    prompt: Prompt
    voice: Tensor | None
    count: int
    clean: Callable[[str, bool], str | None]  # (text, whether it ended) -> the text to show, or None if it is unfit
    min_tokens: int = 0
    found: dict[str, tuple[float, str]] = field(default_factory=dict)  # normalized text -> (log-likelihood, text)
    openings: list[int] = field(default_factory=list)  # the first tokens so far, which a later round must avoid

    @property
    def missing(self) -> int:
        """The number of replies that are still needed."""
        return self.count - len(self.found)

    def add(self, reply: GeneratedReply) -> None:
        """Keep a generated reply, unless it is unfit to show or was found before."""
        self.openings += reply.tokens[:1]
        if text := self.clean(reply.text, reply.ended):
            self.found.setdefault(normalized(text), (reply.log_likelihood, text))

    def replies(self) -> list[str]:
        """Return the distinct replies found so far, with the likeliest first."""
        return [text for _, text in sorted(self.found.values(), reverse=True)]


def fill(backbone: Backbone, requests: Sequence[DecodeRequest], max_tokens: int) -> Iterator[DecodeRequest]:
    """Generate replies for the requests in rounds, and yield each request as soon as it has enough.

    A request that still lacks replies after MAX_ROUNDS is yielded as it is. That takes a badly damaged model.
    """
    yield from (request for request in requests if not request.missing)
    for _ in range(MAX_ROUNDS):
        if not (requests := [request for request in requests if request.missing]):
            return
        groups = [
            RowGroup(each.prompt, each.voice, each.missing + SPARE_ROWS, tuple(each.openings), each.min_tokens)
            for each in requests
        ]
        generation = backbone.generate(groups, max_tokens)
        for reply in generation:
            request = requests[reply.group]
            request.add(reply)
            if not request.missing:
                generation.stop(reply.group)
                yield request
    yield from (request for request in requests if request.missing)


class HammingSearch:
    """One run of HammingDBS for each of some groups, all in one batch."""

    def __init__(self, backbone: TrainableBackbone, groups: Sequence[RowGroup], max_tokens: int) -> None:
        device = backbone.ends.device
        self._backbone, self._max_tokens = backbone, max_tokens
        self._decoder = backbone.start_decoding(groups, max_tokens)

        places = [(index, rank) for index, group in enumerate(groups) for rank in range(group.rows)]
        self._group, self._rank = torch.tensor(places, device=device).T  # each row's group, and its i within that
        self._group_count, self._group_size = len(groups), max(group.rows for group in groups)  # G, K
        self._unfinished = {row: group for row, (group, _) in enumerate(places)}  # as of the last check

        self._tokens = torch.zeros(len(places), max_tokens, dtype=torch.long, device=device)  # the paper's r
        self._lengths = torch.zeros(len(places), dtype=torch.long, device=device)
        self._log_likelihoods = torch.zeros(len(places), device=device)
        self._ended = torch.zeros(len(places), dtype=torch.bool, device=device)

        self._ban = torch.zeros(len(backbone.ends), device=device).masked_fill(backbone.banned, -math.inf)  # [V]
        self._end_tokens = backbone.ends.nonzero()[:, 0]
        self._min_tokens = torch.tensor([max(group.min_tokens, 1) for group in groups], device=device)  # [G]
        self._banned_openings = backbone.ends.new_zeros(len(groups), len(backbone.ends))  # [G, V]
        for banned, group in zip(self._banned_openings, groups, strict=True):
            banned[list(group.used_openings)] = True

    def __iter__(self) -> Iterator[GeneratedReply]:
        """Run the search, and yield each reply when it has ended or reached the token limit."""
        device = self._tokens.device
        rows = torch.arange(len(self._tokens), device=device)  # [B]
        for step in range(self._max_tokens):
            allow_interruption()
            self._advance(rows, step)
            is_last = step + 1 == self._max_tokens
            if is_last or (step + 1) % CHECK_EVERY[device.type] == 0:
                yield from self._pop_finished(out_of_tokens=is_last)
                if not self._unfinished:
                    return
                rows = torch.tensor(list(self._unfinished), device=device)

    def stop(self, group: int) -> None:
        self._unfinished = {row: its_group for row, its_group in self._unfinished.items() if its_group != group}

    @torch.no_grad()
    def _advance(self, rows: Tensor, step: int) -> None:
        """Add one token to each of the rows [B]. Nothing in a step waits for a result from the device."""
        log_probs = self._forward(rows, step)  # [B, V]
        tokens = self._choose(rows, log_probs, penalty=LATER_PENALTY if step else FIRST_PENALTY)  # [B]
        self._append(rows, step, tokens, log_probs)

    def _forward(self, rows: Tensor, step: int) -> Tensor:
        """Return the log-probabilities [B, V] of each row's next token, with minus infinity for forbidden tokens."""
        written = self._tokens[rows, :step]  # [B, T]
        logits = self._decoder.step(written[:, -1] if step else self._decoder.start[rows], rows)
        log_probs = logits.float().log_softmax(-1).add_(self._ban)
        if step == 0:
            log_probs.masked_fill_(self._banned_openings[self._group[rows]], -math.inf)
        is_too_short = step < self._min_tokens[self._group[rows], None]  # [B, 1]
        log_probs[:, self._end_tokens] = log_probs[:, self._end_tokens].masked_fill(is_too_short, -math.inf)
        forbid_loops(log_probs, written)
        return log_probs

    def _choose(self, rows: Tensor, log_probs: Tensor, penalty: float) -> Tensor:
        """Arrange the rows' best tokens by group for `choose_diverse`, and return the token [B] that each row takes."""
        # At most K - 1 tokens carry a penalty, so a row's choice is among its K best.
        scores, options = best_tokens(log_probs, self._group_size)  # [B, S]
        # Rows may end at the same step without a penalty, and a row that has ended takes no token from the others.
        counted = ~(self._backbone.ends[options] | self._ended[rows, None])  # [B, S]
        places = self._group[rows], self._rank[rows]

        def by_group(values: Tensor) -> Tensor:  # [B, S] -> [G, K, S], with zeros for the rows that are finished
            return values.new_zeros(self._group_count, self._group_size, values.shape[1]).index_put_(places, values)

        return choose_diverse(by_group(scores), by_group(options), by_group(counted), penalty)[places]

    def _append(self, rows: Tensor, step: int, tokens: Tensor, log_probs: Tensor) -> None:
        """Record each row's new token. A row that ended since the last check keeps its length and likelihood."""
        ended = self._ended[rows]  # [B]
        self._tokens[rows, step] = tokens
        self._lengths[rows] += ~ended
        self._log_likelihoods[rows] += log_probs.gather(1, tokens[:, None])[:, 0].masked_fill(ended, 0)
        self._ended[rows] = ended | self._backbone.ends[tokens]

    def _pop_finished(self, *, out_of_tokens: bool) -> Iterator[GeneratedReply]:
        """Take the finished rows out of the search and yield their replies, in the order in which they ended."""
        ended, lengths = self._ended.tolist(), self._lengths.tolist()
        finished = [row for row in self._unfinished if ended[row] or out_of_tokens]
        for row in sorted(finished, key=lambda row: (not ended[row], lengths[row])):
            if row in self._unfinished:  # the caller may have stopped its group since the last yield
                tokens = tuple(self._tokens[row, : lengths[row]].tolist())
                text, log_likelihood = self._backbone.decode(tokens), float(self._log_likelihoods[row])
                yield GeneratedReply(self._unfinished.pop(row), text, log_likelihood, ended[row], tokens)


def best_tokens(log_probs: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Return what `log_probs.topk(count)` does for [B, V], several times as fast on a CPU.

    The best tokens lie in the blocks with the highest maxima, and torch finds a maximum much faster than a top few.
    """
    if log_probs.shape[1] % TOKEN_BLOCK or log_probs.shape[1] < count * TOKEN_BLOCK:
        return log_probs.topk(count)
    blocks = log_probs.unflatten(1, (-1, TOKEN_BLOCK)).amax(2).topk(count).indices  # [B, S]
    tokens = (blocks[..., None] * TOKEN_BLOCK + torch.arange(TOKEN_BLOCK, device=blocks.device)).flatten(1)
    scores, places = log_probs.gather(1, tokens).topk(count)
    return scores, tokens.gather(1, places)


def choose_diverse(log_probs: Tensor, options: Tensor, counted: Tensor, penalty: float) -> Tensor:
    """Let each row in turn take its best token, less a penalty for each earlier row of its group that took it.

    This is the inner loop of Algorithm 1. All arguments are [G, K, S]: `options` are the tokens that a row can take,
    `log_probs` their scores, and `counted` marks those that make later rows pay. The result is the tokens [G, K].
    """
    augmented, choices = log_probs, []
    penalized = options.where(counted, -1)  # -1 equals no token
    for i in range(options.shape[1]):
        choice = augmented[:, i].argmax(-1, keepdim=True)  # [G, 1]
        taken = penalized[:, i].gather(1, choice)  # [G, 1]
        augmented = augmented - penalty * (options == taken[..., None])
        choices.append(choice)
    return options.gather(2, torch.stack(choices, dim=1))[..., 0]


def forbid_loops(log_probs: Tensor, written: Tensor) -> None:
    """Set log_probs [B, V] to minus infinity for each token that would repeat a run of four in written [B, T]."""
    if written.shape[1] >= 4:
        runs = written.unfold(1, 4, 1)  # [B, T - 3, 4]
        repeats = (runs[..., :3] == written[:, None, -3:]).all(-1)  # [B, T - 3]
        ban = torch.zeros_like(repeats, dtype=log_probs.dtype).masked_fill(repeats, -math.inf)
        log_probs.scatter_add_(1, runs[..., 3], ban)
