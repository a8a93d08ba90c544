"""Collects the decent ones among the replies that are generated for one offer.

Shapes: N replies, D dimensions.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import torch
from torch import Tensor

from core.domain.answers import Answers
from core.model.decency.guard import Guard, Reading
from core.model.protocols import GenerationRequest

MAX_ROUNDS = 2


@dataclass(slots=True, eq=False)
class Screen:
    guard: Guard
    reading: Reading
    answers: Answers  # a reply that a teacher gave one of these is never dropped
    wanted: int
    is_direct: bool = False  # one reply is enough, so nobody should wait for more
    kept: dict[str, Tensor | None] = field(default_factory=dict)  # each decent reply with its vector, in order
    _dropped: list[str] = field(default_factory=list)
    _rounds: int = 0

    def with_spares(self, request: GenerationRequest) -> GenerationRequest:
        """Ask for up to twice as many replies, the more the likelier it is that some will be dropped."""
        return replace(request, count=request.count + int(request.count * self.reading.worry + 0.25))

    def add(self, replies: Sequence[str]) -> None:
        """Keep the decent ones of a round's replies, as far as they are wanted."""
        self._rounds += 1
        if not (new := [reply for reply in replies if reply not in self.kept and reply not in self._dropped]):
            return
        vectors = self.guard.embed(new)
        for index, is_decent in enumerate(self.guard.are_decent(self.reading, new, vectors)):
            if not (is_decent or any(self.answers.log.with_text(new[index]))):
                self._dropped.append(new[index])
            elif len(self.kept) < self.wanted:
                self.kept[new[index]] = None if vectors is None else vectors[index]

    def next_request(self, last: GenerationRequest) -> GenerationRequest | None:
        """Return the request for another round, or None if the offer is as complete as it will get."""
        missing = self.wanted - len(self.kept)
        is_settled = self.is_direct and (self.kept or self.reading.worry > 0.5)  # The last resort suits such a message.
        if not (missing and self._dropped) or is_settled or self._rounds == MAX_ROUNDS:
            return None
        return self.with_spares(replace(last, count=missing, refused=(*last.refused, *self.kept, *self._dropped)))

    def result(self) -> tuple[list[str], Tensor | None]:
        """Return the decent replies, or else a fixed one, and their vectors [N, D] if there is an encoder."""
        if self._dropped and not self.kept:
            return [self.reading.last_resort], self.guard.embed([self.reading.last_resort])
        vectors = [vector for vector in self.kept.values() if vector is not None]
        return list(self.kept), torch.stack(vectors) if vectors else None
