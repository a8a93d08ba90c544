"""Fits the confidence model and its thresholds, on the tuning part of every data set.

Shapes: Q messages, A answers, F features, H hidden units.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import asdict, astuple, dataclass, replace
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import Tensor
from torch.nn.functional import cross_entropy, normalize, pad

from benchmarks.confidence.outcomes import Outcomes, ask, exceeded_by
from benchmarks.confidence.sets import BOTS, COVID, Trial, drawn_trials, real_trials
from benchmarks.learning.bench import CachingEncoder, TaughtMemory
from core.domain.lessons import Turn
from core.model.memory.confidence import WEIGHTS, Confidence
from core.model.memory.encoder import Encoder
from core.model.memory.evidence import MAX_ANSWERS

TRIALS = 42  # drawn from each data set
HIDDEN, STEPS, BATCH, RATE, DECAY = 16, 6000, 1024, 0.03, 3e-5
REPEATS = {**dict.fromkeys(BOTS, 8), COVID: 3}  # a message to a real persona counts this many times
UNCOVERED, OFF_TOPIC = MAX_ANSWERS, MAX_ANSWERS + 1  # the labels that are no answer's place
# What each threshold may let through on the tuning part, for the persona that fares worst.
WRONG_AT_ONCE = 0.03  # of all messages, for either HINT3 bot
OFF_TOPIC_SUGGESTED = 0.3  # of the off-topic messages, for any real persona


@dataclass(frozen=True, slots=True)
class Examples:
    features: Tensor  # [Q, A, F]
    is_padding: Tensor  # [Q, A], true where a message has fewer answers
    labels: Tensor  # [Q]


class OtherScript(CachingEncoder):
    """Gives every text a vector like that of a script which only the multilingual model reads, such as Cyrillic.

    `likeness` is the length of a direction that is added to all vectors. The less the model knows of a script, the more
    alike it finds all texts in it.
    """

    def __init__(self, known: dict[str, Tensor], likeness: float) -> None:
        super().__init__()
        self.known, self._likeness = known, likeness

    def __call__(self, texts: Sequence[str]) -> Tensor:
        width = self._widths[0]
        vectors = normalize(super().__call__(texts)[:, :width].float()) + self._likeness / math.sqrt(width)
        return pad(normalize(vectors), (0, self.width - width)).half()


def fit(data: Path, encoder: CachingEncoder) -> None:
    """Fit the model, choose its thresholds, and save both."""
    real, drawn = real_trials(data, tuning=True), list(drawn_trials(data, TRIALS))
    of_real = {name: _examples([trial for trial in real if trial.name == name], encoder) for name in REPEATS}
    parts = [of_real[name] for name, repeats in REPEATS.items() for _ in range(repeats)]
    parts.append(_examples(drawn, encoder))
    parts += [_examples(drawn[likeness::5], OtherScript(encoder.known, likeness)) for likeness in (0, 1)]
    confidence = _train(parts, encoder)

    # With its thresholds still at zero, memory gives every first answer that passes its checks on words.
    ungated = ask([trial for trial in real if trial.name in BOTS], encoder, confidence)
    relevances = [_off_topic_relevances(examples, confidence) for examples in of_real.values()]
    confidence = replace(
        confidence,
        sure=torch.tensor(max(exceeded_by(_mistakes(each), WRONG_AT_ONCE) for each in ungated.values())),
        suggested=torch.tensor(max(exceeded_by(each, OFF_TOPIC_SUGGESTED) for each in relevances)),
    )
    save_file(asdict(confidence), WEIGHTS)
    Confidence.load.cache_clear()
    print(f"Sure from {confidence.sure:.3f}, suggested from a relevance of {confidence.suggested:.3f}.")


def _examples(trials: Iterable[Trial], encoder: Encoder) -> Examples:
    """Gather the evidence for each message of some trials, with the place of the right answer in it."""
    features, counts, labels = [], [], []
    for trial in trials:
        encoder(trial.messages)  # in batches, for speed
        memory = TaughtMemory(encoder, trial.lessons).memory
        asked = [(turn, UNCOVERED) for turn in trial.asked] + [(Turn(text, ""), OFF_TOPIC) for text in trial.off_topic]
        for turn, otherwise in asked:
            if evidence := memory.evidence(turn.message, memory.embed(turn.message)):
                replies = [wordings[0].reply for wordings in evidence.wordings]
                features.append(pad(evidence.features, (0, 0, 0, MAX_ANSWERS - len(replies))))
                counts.append(len(replies))
                labels.append(replies.index(turn.reply) if turn.reply in replies else otherwise)
    is_padding = torch.arange(MAX_ANSWERS) >= torch.tensor(counts)[:, None]
    return Examples(torch.stack(features), is_padding, torch.tensor(labels))


def _train(parts: Sequence[Examples], encoder: Encoder) -> Confidence:
    """Fit the weights by cross-entropy, and return them with thresholds of zero."""
    features, is_padding, labels = map(torch.cat, zip(*map(astuple, parts), strict=True))
    generator, inputs, real = torch.manual_seed(0), features.shape[-1] + 1, features[~is_padding]
    shapes = (inputs, HIDDEN), (inputs + HIDDEN,), (inputs,)
    weights = [(0.1 * torch.randn(shape, generator=generator)).requires_grad_() for shape in shapes]
    thresholds = [torch.zeros(()) for _ in range(2)]
    confidence = Confidence(real.mean(0), real.std(0), *weights, *thresholds, encoder.fingerprint)
    optimizer = torch.optim.Adam(weights, RATE, weight_decay=DECAY)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, STEPS)
    for batch in torch.randint(len(labels), (STEPS, BATCH), generator=generator):
        optimizer.zero_grad()
        cross_entropy(confidence.logits(features[batch], is_padding[batch]), labels[batch]).backward()
        optimizer.step()
        schedule.step()
    for weight in weights:
        weight.requires_grad_(False)
    return confidence


def _off_topic_relevances(examples: Examples, confidence: Confidence) -> list[float]:
    """Return the highest relevance of any answer to each off-topic message."""
    return [
        max(relevance for _, relevance in confidence.judge(features[~is_padding]))
        for features, is_padding, label in zip(*astuple(examples), strict=True)
        if label == OFF_TOPIC
    ]


def _mistakes(outcomes: Outcomes) -> list[float]:
    """Return the probability of each answer that was given at once and is wrong, and zero for any other message."""
    return [0 if each.reply == each.right else each.confidence for each in outcomes.guesses()]
