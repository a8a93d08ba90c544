"""How far tutee's weights and llama.cpp's formats are from the exact model, on replies that people wrote.

Shapes: T tokens of all replies, V vocabulary.
"""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn
from transformers import AutoModelForCausalLM

from benchmarks.measuring import print_table
from benchmarks.speed.bench import Bench, torch_on_all_cores
from benchmarks.speed.peers import LlamaCpp
from core.domain.lessons import Turn
from core.model.backbones.continuing import ContinuingBackbone
from core.model.backbones.prompt_cache import shared_length
from core.model.backbones.protocol import Prompt, RowGroup

Sample = tuple[Prompt, list[int], list[int]]  # a prompt, its tokens, and the tokens of its reply


def run(bench: Bench) -> None:
    chosen = samples(bench.models.backbone, [next(bench.turns) for _ in range(bench.count)])
    with torch_on_all_cores():
        exact = exact_logits(bench.folder, chosen)
    found = {"tutee": distance(decoded_logits(bench.models.backbone, chosen), exact)}
    for gguf in bench.ggufs:
        peer = LlamaCpp(gguf, flash_attention=False)
        found[gguf.name] = distance(torch.cat([peer.logits(prompt, reply) for _, prompt, reply in chosen]), exact)
        peer.close()
    rows = [[name, f"{divergence:.4f}", f"{same:.1%}"] for name, (divergence, same) in found.items()]
    print_table([f"Over {len(exact)} tokens", "Mean KL divergence", "Same top token"], rows)


def samples(backbone: ContinuingBackbone, turns: Sequence[Turn]) -> list[Sample]:
    prompts = [Prompt(turn.message) for turn in turns]
    return [
        (each, backbone.tokens(each), backbone.encode(turn.reply)) for each, turn in zip(prompts, turns, strict=True)
    ]


@torch.no_grad()
def exact_logits(folder: Path, chosen: Sequence[Sample]) -> Tensor:
    """Return the logits [T, V] that transformers computes in fp32 before each token of each reply.

    Each matrix is widened only while it is used. All samples go through as one sequence, in which a token sees the
    start that the prompts share, and its own sample.
    """
    network = AutoModelForCausalLM.from_pretrained(folder, dtype="auto")
    network.model.embed_tokens.register_forward_hook(lambda _, __, rows: rows.float())
    for layer in (each for each in network.modules() if isinstance(each, nn.Linear)):
        layer.forward = lambda x, layer=layer: nn.functional.linear(
            x, layer.weight.float(), None if layer.bias is None else layer.bias.float()
        )
    first = chosen[0][1]
    start = first[: min(shared_length(first, prompt[:-1]) for _, prompt, _ in chosen)]
    entries = [(token, position, 0, False) for position, token in enumerate(start)]
    for owner, (_, prompt, reply) in enumerate(chosen, 1):
        own = enumerate([*prompt, *reply[:-1]])
        entries += [(token, position, owner, position >= len(prompt) - 1) for position, token in own][len(start) :]
    tokens, positions, owners, wanted = torch.tensor(entries).T
    mask = ((owners[:, None] == owners) | (owners == 0)).tril()[None, None]
    inputs = {"input_ids": tokens[None], "position_ids": positions[None], "attention_mask": mask}
    return network(**inputs, logits_to_keep=wanted.nonzero()[:, 0], use_cache=False).logits[0]


@torch.no_grad()
def decoded_logits(backbone: ContinuingBackbone, chosen: Sequence[Sample]) -> Tensor:
    """Return the same logits [T, V] as a backbone computes them while it decodes."""
    lengths = torch.tensor([len(reply) for *_, reply in chosen])
    rows = backbone.start_decoding([RowGroup(prompt, None, 1) for prompt, *_ in chosen], int(lengths.max()))
    fed = [[prompt[-1], *reply] for _, prompt, reply in chosen]
    logits: list[list[Tensor]] = [[] for _ in chosen]
    for step in range(int(lengths.max())):
        alive = (lengths > step).nonzero()[:, 0]
        for row, values in zip(alive, rows.step(torch.tensor([fed[row][step] for row in alive]), alive), strict=True):
            logits[row].append(values)
    return torch.stack([values for row in logits for values in row])


def distance(logits: Tensor, exact: Tensor) -> tuple[float, float]:
    """Return the mean KL divergence from the exact model, and the share of tokens with the same top choice."""
    divergence = sum(
        float(torch.kl_div(ours.log_softmax(-1), theirs.log_softmax(-1), log_target=True).sum())
        for ours, theirs in zip(logits.split(64), exact.split(64), strict=True)
    )
    return divergence / len(exact), float((logits.argmax(-1) == exact.argmax(-1)).float().mean())
