"""Measures how much the five candidates differ, under hamming-diverse decoding and under plain beam search.

Shapes: B beams, V vocabulary.
"""

import math
import re
from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean

import torch

from benchmarks.page import write_table
from core.model.backbones.protocol import Prompt, TrainableBackbone
from core.model.shared_models import SharedModels
from studies.paper.curriculum import build_curriculum
from studies.paper.measures import offer
from studies.paper.resources import DEFAULT, Resources

PROMPTS = 40


@torch.no_grad()
def beam_search(backbone: TrainableBackbone, message: str, width: int, max_tokens: int) -> list[str]:
    """Return the `width` likeliest replies that plain beam search finds, with the likeliest first."""
    prompt = backbone.prefill(Prompt(message))
    beams, ended = [(0.0, [prompt.start])], list[tuple[float, list[int]]]()
    for step in range(max_tokens):
        rows = torch.tensor([tokens for _, tokens in beams], device=backbone.ends.device)
        log_probs = prompt.fork(len(beams)).feed(rows)[:, -1].float().log_softmax(-1)  # [B, V]
        log_probs.masked_fill_(backbone.banned if step else backbone.banned | backbone.ends, -math.inf)
        best = log_probs.topk(width)
        grown = [
            (score + log_prob, [*tokens, token])
            for (score, tokens), values, indices in zip(beams, best.values.tolist(), best.indices.tolist(), strict=True)
            for log_prob, token in zip(values, indices, strict=True)
        ]
        kept = sorted(grown, reverse=True)[: width - len(ended)]
        ended += [beam for beam in kept if backbone.ends[beam[1][-1]]]
        if not (beams := [beam for beam in kept if beam not in ended]):
            break
    return [backbone.decode(tokens[1:]).strip() for _, tokens in sorted(ended + beams, reverse=True)]


def variety(offers: Sequence[Sequence[str]]) -> list[str]:
    """Format two means over the offers: the number of distinct first words, and the share of distinct word pairs."""
    worded = [[re.findall(r"[\w']+", reply.casefold()) for reply in replies] for replies in offers]
    openings = fmean(len({words[0] for words in replies if words}) for replies in worded)
    pairs = [[pair for words in replies for pair in pairwise(words)] for replies in worded]
    return [f"{openings:.1f}", f"{fmean(len(set(each)) / len(each) for each in pairs if each):.2f}"]


def run(resources: Resources) -> None:
    messages = [
        turn.message for turn in build_curriculum(resources.data, "witty", taught=200, tested=PROMPTS).rephrased
    ]

    def decode(models: SharedModels) -> dict[str, list[list[str]]]:
        persona_model, settings = models.new_persona(), models.settings
        return {
            "hamming-diverse": [offer(persona_model, message) for message in messages],
            "beam search": [beam_search(models.backbone, message, 5, settings.max_tokens) for message in messages],
        }

    rows = [
        [name, decoder, *variety(offers), " / ".join(offers[0])]
        for name, models in {"SL2": resources.seq2seq("sl2"), DEFAULT: resources.default}.items()
        for decoder, offers in resources.measure("diversity", models, decode).items()
    ]
    header = ["model", "decoding", "distinct first words", "distinct-2", f'for "{messages[0]}"']
    write_table("paper.md", "diversity", header, rows)
