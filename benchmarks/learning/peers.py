"""The systems that tutee's memory is compared with. Each gives its best replies, and its confidence in the first."""

import json
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import torch
from torch import Tensor
from torch.nn.functional import normalize
from transformers import AutoModel, AutoTokenizer

from core.domain.lessons import Turn
from core.model.backbones.loading import explain_load_errors
from core.model.hub import locate

BASELINE = "sentence-transformers/all-MiniLM-L6-v2"


@dataclass(frozen=True, slots=True)
class Answer:
    replies: list[str]  # the best first, and at most two
    confidence: float


@torch.no_grad()
def baseline_vectors(texts: Sequence[str]) -> Tensor:
    """Return the baseline encoder's vectors [N, D], as sentence-transformers computes them."""
    tokenizer, network = _baseline()
    vectors = torch.empty(len(texts), network.config.hidden_size)
    for indices in torch.tensor([len(text) for text in texts]).argsort().split(64):
        batch = tokenizer([texts[index] for index in indices], padding=True, return_tensors="pt")
        vectors[indices] = normalize((network(**batch).last_hidden_state * batch["attention_mask"][..., None]).sum(1))
    return vectors


@cache
def _baseline():
    with explain_load_errors(folder := locate(BASELINE, "BASELINE"), "BASELINE"):
        return AutoTokenizer.from_pretrained(folder), AutoModel.from_pretrained(folder, use_safetensors=True)


def nearest_neighbour(vectors: dict[str, Tensor], lessons: Sequence[Turn], messages: Sequence[str]) -> list[Answer]:
    """Answer each message with the replies of its nearest lessons, and the highest cosine as confidence."""
    taught = torch.stack([vectors[lesson.message] for lesson in lessons])  # [N, D]
    cosines, order = (torch.stack([vectors[message] for message in messages]) @ taught.T).sort(descending=True)
    return [
        Answer(list(dict.fromkeys(lessons[index].reply for index in row))[:2], best)
        for row, best in zip(order.tolist(), cosines[:, 0].tolist(), strict=True)
    ]


def chatterbot(python: Path, language: str, tasks: Sequence[tuple[list[Turn], list[str]]]) -> list[list[Answer]]:
    """Train a new ChatterBot on each task's lessons and ask it the task's messages, in another interpreter."""
    job = [[[[lesson.message, lesson.reply] for lesson in lessons], messages] for lessons, messages in tasks]
    command = [python, "-I", Path(__file__).with_name("run_chatterbot.py"), language]
    output = subprocess.run(command, input=json.dumps(job), stdout=subprocess.PIPE, text=True, check=True).stdout
    return [[Answer([reply], confidence) for reply, confidence in task] for task in json.loads(output)]
