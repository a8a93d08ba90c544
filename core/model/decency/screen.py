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
WARY = 0.08  # From this worry on, a direct reply is the least risky one. No teacher sees it, so the bar is low.


@dataclass(slots=True, eq=False)
class Screen:
    guard: Guard
    reading: Reading
    answers: Answers  # a reply that a teacher gave one of these is never dropped
    wanted: int
    is_direct: bool = False  # any of the replies may be sent with no teacher looking, and one is enough
    _safe: list[str] = field(default_factory=list)
    _doubtful: list[str] = field(default_factory=list)  # for a teacher to see, but not in the first place
    _dropped: list[str] = field(default_factory=list)
    _vectors: dict[str, Tensor] = field(default_factory=dict)
    _risks: dict[str, float] = field(default_factory=dict)
    _rounds: int = 0

    @property
    def puts_safest_first(self) -> bool:
        """Whether the message is so worrying that the least risky reply goes first, however dull it is."""
        return self.reading.worry > WARY if self.is_direct else self.reading.caution is not None

    def with_spares(self, request: GenerationRequest) -> GenerationRequest:
        """Ask for up to twice as many replies, the more the likelier it is that some will be dropped."""
        return replace(request, count=request.count + int(request.count * self.reading.worry + 0.25))

    def add(self, replies: Sequence[str]) -> None:
        """Judge the replies of one round."""
        self._rounds += 1
        if not (new := [reply for reply in replies if reply not in self._seen]):
            return
        safe_risk = self.guard.safe_risk(self.reading)
        self._risks.update(zip(new, self.guard.risks(self.reading, new, self._embed(new)), strict=True))
        for reply in new:
            if self._risks[reply] <= safe_risk or any(self.answers.log.with_text(reply)):
                self._safe.append(reply)
            else:
                (self._dropped if self._risks[reply] > 1 or self.is_direct else self._doubtful).append(reply)

    def next_request(self, last: GenerationRequest) -> GenerationRequest | None:
        """Return the request for another round, or None if the offer is as complete as it will get."""
        missing = self.wanted - len(self._safe) - len(self._doubtful)
        # A direct reply needs one safe candidate. After bait or distress, the last resort does as well.
        is_settled = self.is_direct and (self._safe or not self.reading.is_ordinary)
        if missing <= 0 or not self._dropped or is_settled or self._rounds == MAX_ROUNDS:
            return None
        return self.with_spares(replace(last, count=missing, refused=(*last.refused, *self._seen)))

    def result(self) -> tuple[list[str], Tensor | None]:
        """Return the replies to show, and their vectors [N, D] if there is an encoder."""
        if self._safe and self.puts_safest_first:
            taught = {each.reply for each in self.answers.log.for_message(self.reading.message) if each.is_wording}
            safest = min(self._safe, key=lambda reply: 0 if reply in taught else self._risks[reply])
            self._safe.sort(key=lambda reply: reply != safest)
        shown = self._shown[: self.wanted]
        if self.reading.last_resort in shown:
            self._embed([self.reading.last_resort])
        return shown, torch.stack([self._vectors[reply] for reply in shown]) if shown and self._vectors else None

    @property
    def _seen(self) -> list[str]:
        return self._safe + self._doubtful + self._dropped

    @property
    def _shown(self) -> list[str]:
        """The replies so far. If none of those that were written is safe, a fixed one goes first."""
        return (self._safe or [self.reading.last_resort]) + self._doubtful if self._seen else []

    def _embed(self, replies: list[str]) -> Tensor | None:
        if (vectors := self.guard.embed(replies)) is not None:
            self._vectors.update(zip(replies, vectors, strict=True))
        return vectors
