"""Times training beside a plain PyTorch loop and at several batch sizes, and times offers and lessons.

Shapes: B rows, S message tokens, T reply tokens, D width.
"""

import random
import time
from collections.abc import Callable, Iterator, Sequence
from statistics import median, quantiles

import torch
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence

from benchmarks.page import write_table
from core.model.device import fast_dtype
from core.model.seq2seq.batches import batches, perplexity, reply_tokens
from core.model.seq2seq.corpus import Pair, tokenize
from core.model.seq2seq.lstm import LstmBackbone
from core.model.seq2seq.trainer import Trainer
from core.model.seq2seq.training_run import FIRST, RATES
from studies.paper.curriculum import build_curriculum
from studies.paper.resources import Resources
from tutee.commands.train import BATCH_SIZE, UNITS

CPU = torch.device("cpu")
PAPER_BATCH = 10
ROUNDS, TURN_SECONDS = 8, 2.5

Loop = Iterator[Sequence[Pair]]  # takes a step, and yields its batch


def plain_loop(model: LstmBackbone, pairs: Sequence[Pair]) -> Loop:
    """Train as a textbook PyTorch loop would, on random padded batches, and yield each batch after its step."""
    network = model.seq2seq
    adam = torch.optim.Adam(network.parameters())
    while True:
        batch = random.sample(pairs, PAPER_BATCH)
        messages = pad_sequence([torch.tensor(message) for message, _ in batch], True, model.end, "left")  # [B, S]
        replies = pad_sequence([torch.tensor([model.end, *reply]) for _, reply in batch], True, -100)  # [B, 1 + T]
        _, state = network.encoder(network.embedding(messages))
        outputs, _ = network.decoder(network.embedding(replies[:, :-1].clamp(min=0)), state)  # [B, T, D]
        cross_entropy(network.logits(outputs).flatten(0, 1), replies[:, 1:].flatten()).backward()
        adam.step()
        adam.zero_grad()
        yield batch


def tutee_loop(trainer: Trainer, epoch: Sequence[Sequence[Pair]]) -> Loop:
    """Train with tutee's trainer, and yield each batch after its step."""
    for number, batch in enumerate([*epoch] * 100):
        trainer.step(batch, number, RATES[FIRST])
        yield batch


def tokens_a_second(loop: Loop) -> float:
    """Run a training loop for TURN_SECONDS, and return the reply tokens that it trained on per second."""
    began, tokens = time.perf_counter(), 0
    while (spent := time.perf_counter() - began) < TURN_SECONDS:
        tokens += reply_tokens(next(loop))
    return tokens / spent


def _measure_training(resources: Resources) -> None:
    """Run the training loops in turns, and write each one's speed and resulting perplexity."""
    torch.set_num_threads(1)  # so that other work on the machine slows every loop alike
    torch.manual_seed(0)
    random.seed(0)
    model = LstmBackbone(LstmBackbone.load(resources.model, CPU).tokenizer, UNITS, CPU)
    pairs, held_out = (
        tokenize(model, resources.cornell[0]),
        tokenize(model, resources.cornell[1][: len(resources.cornell[1]) // 2]),
    )
    loops, models = {f"plain loop, padded batches of {PAPER_BATCH}, float32": plain_loop(model, pairs)}, [model]
    choices = [(size, fast_dtype(CPU)) for size in (PAPER_BATCH, 32, BATCH_SIZE, 128)] + [(BATCH_SIZE, torch.float32)]
    for size, dtype in dict.fromkeys(choices):
        trainer = Trainer(model, pairs, size, 0, dtype)
        name = f"`--batch-size {size}`, {str(dtype).removeprefix('torch.')}"
        loops[name] = tutee_loop(trainer, batches(pairs, size, random.Random(0)))
        models.append(trainer.average)
    rounds = [[tokens_a_second(loop) for loop in loops.values()] for _ in range(ROUNDS)]
    speeds = [median(column) for column in zip(*rounds, strict=True)]
    rows = [
        [name, f"{speed:,.0f}", f"{speed / speeds[0]:.1f}", f"{perplexity(each, held_out):.0f}"]
        for name, speed, each in zip(loops, speeds, models, strict=True)
    ]
    header = ["training", "reply tokens a second", "times plain", f"perplexity after {ROUNDS * TURN_SECONDS:.0f} s"]
    write_table("seq2seq.md", "training", header, rows)


def _milliseconds(action: Callable[..., object], *arguments: str) -> float:
    began = time.perf_counter()
    action(*arguments)
    return 1000 * (time.perf_counter() - began)


def _measure_chat(resources: Resources) -> None:
    """Write the median and 95th percentile of the time for an offer and for a lesson."""
    curriculum = build_curriculum(resources.data, "witty", taught=100, tested=100)
    rows = []
    for learning in ("paper", "voice"):
        persona_model = resources.seq2seq("sl2", learning=learning).new_persona()
        times = {
            "offer, untaught": [_milliseconds(persona_model.propose, turn.message) for turn in curriculum.rephrased],
            "lesson": [
                _milliseconds(persona_model.teach, turn.message, turn.reply) for turn in curriculum.lessons[:100]
            ],
            "offer, taught": [_milliseconds(persona_model.propose, turn.message) for turn in curriculum.rephrased],
        }
        rows.append([f"`{learning}`", *(f"{median(t):.0f} / {quantiles(t, n=20)[-1]:.0f}" for t in times.values())])
    write_table("seq2seq.md", "chatting", ["learning", *times], rows)


def run(resources: Resources) -> None:
    _measure_chat(resources)
    _measure_training(resources)
