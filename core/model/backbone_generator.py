"""The generator that gets its candidates by decoding from a backbone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch

from core.model.backbones.protocol import Backbone, Prompt
from core.model.decoding.candidate_filter import CandidateFilter
from core.model.decoding.hamming import DecodeRequest, fill
from core.model.protocols import GenerationRequest, Generator


@dataclass(frozen=True)
class BackboneGenerator(Generator):
    """Generators of one backbone are equal, so the offers of all personas that share it are decoded in one batch."""

    backbone: Backbone

    @torch.no_grad()
    def generate(self, requests: Sequence[GenerationRequest], max_tokens: int) -> Iterator[tuple[int, list[str]]]:
        unfinished = dict(enumerate(map(self._to_decode_request, requests)))
        for _ in fill(self.backbone, list(unfinished.values()), max_tokens):
            for index in [index for index, request in unfinished.items() if not request.missing]:
                yield index, unfinished.pop(index).replies()
        for index, request in unfinished.items():  # Only a badly damaged model gives fewer replies than were asked for.
            yield index, request.replies()

    def prepare(self, prompt: Prompt) -> None:
        self.backbone.prepare(prompt)

    def _to_decode_request(self, request: GenerationRequest) -> DecodeRequest:
        candidate_filter = CandidateFilter(request.prompt, self.backbone.labels, request.refused, request.outdated)
        return DecodeRequest(request.prompt, request.voice, request.count, candidate_filter, request.min_tokens)
