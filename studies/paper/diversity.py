"""How different the five candidates are, beside the five best of plain beam search.

Shapes: B beams, V vocabulary.
"""

import math
import re
from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean

import torch

from benchmarks.page import write_table
from core.model.backbones.protocol import Backbone, Prompt
from core.model.shared_models import SharedModels
from studies.paper.curriculum import curriculum
from studies.paper.lab import DEFAULT, Lab
from studies.paper.measures import offer

PROMPTS = 40


@torch.no_grad()
def beam_search(backbone: Backbone, message: str, width: int, max_tokens: int) -> list[str]:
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
    """Per offer: its distinct first words, and the share of its word pairs that are distinct."""
    worded = [[re.findall(r"[\w']+", reply.casefold()) for reply in replies] for replies in offers]
    openings = fmean(len({words[0] for words in replies if words}) for replies in worded)
    pairs = [[pair for words in replies for pair in pairwise(words)] for replies in worded]
    return [f"{openings:.1f}", f"{fmean(len(set(each)) / len(each) for each in pairs if each):.2f}"]


def run(lab: Lab) -> None:
    messages = [turn.message for turn in curriculum(lab.data, "witty", taught=200, tested=PROMPTS).rephrased]

    def decode(learner: SharedModels) -> dict[str, list[list[str]]]:
        student, settings = learner.student(), learner.settings
        return {
            "hamming-diverse": [offer(student, message) for message in messages],
            "beam search": [beam_search(learner.backbone, message, 5, settings.max_tokens) for message in messages],
        }

    rows = [
        [name, decoder, *variety(offers), " / ".join(offers[0])]
        for name, learner in {"SL2": lab.seq2seq("sl2"), DEFAULT: lab.default}.items()
        for decoder, offers in lab.measure("diversity", learner, decode).items()
    ]
    header = ["model", "decoding", "distinct first words", "distinct-2", f'for "{messages[0]}"']
    write_table("paper.md", "diversity", header, rows)
