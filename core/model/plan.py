"""An offer in the making. Those of different personas are generated together."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch

from core.domain.lessons import Candidate
from core.model.backbones.protocol import Backbone
from core.model.decoding.hamming import DecodeRequest, fill


@dataclass(frozen=True, slots=True, eq=False)
class Plan:
    sure: list[str]  # at most one taught reply that goes first
    unsure: list[str]
    backbone: Backbone
    order: DecodeRequest
    hinted: tuple[str, ...] = ()  # a teacher's hint, as a reply in its own right

    def offer(self, rng: random.Random | None = None) -> list[Candidate]:
        """The best candidate first. With `rng`, all but a taught reply that is sure are shuffled."""
        sure, unsure = ([Candidate(text, taught=True) for text in texts] for texts in (self.sure, self.unsure))
        fresh = [Candidate(text) for text in (*self.hinted, *self.order.replies())]
        rest = unsure + fresh if sure else fresh[:1] + unsure + fresh[1:]
        if rng:
            rng.shuffle(rest)
        return sure + rest


@torch.no_grad()
def generate_offers(plans: Sequence[Plan], max_tokens: int) -> Iterator[Plan]:
    """Yields each plan as its offer is ready. Only under the paper's learning do personas not share a backbone."""
    for backbone in {id(plan.backbone): plan.backbone for plan in plans}.values():
        by_order = {id(plan.order): plan for plan in plans if plan.backbone is backbone}
        for order in fill(backbone, [plan.order for plan in by_order.values()], max_tokens):
            yield by_order[id(order)]
