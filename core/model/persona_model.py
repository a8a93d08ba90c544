"""One persona as a model: its memory and its weights, and the two things it does with them.

Shapes: T tokens, V vocabulary.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from core.domain.lessons import Candidate, Lesson, Turn
from core.domain.text import normalized
from core.model.backbones.protocol import Prompt
from core.model.backbones.transcript import STOCK_EXAMPLES
from core.model.decoding.candidate_filter import CandidateFilter
from core.model.decoding.hamming import DecodeRequest
from core.model.memory import Memory
from core.model.memory.context import is_follow_up, turn_before
from core.model.memory.encoder import Encoder
from core.model.memory.rejections import Rejections
from core.model.plan import Plan, generate_offers
from core.model.prompting import compose
from core.model.voice.hooks import voiced
from core.model.voice.weights import Weights
from core.settings import Settings


class PersonaModel:
    def __init__(self, weights: Weights, encoder: Encoder | None, settings: Settings) -> None:
        """Without an encoder there is no memory, and only the gradient steps teach."""
        self.weights = weights
        self.memory = Memory(encoder) if encoder else None
        self._encoder, self._settings, self._rejections = encoder, settings, Rejections()

    def teach(self, message: str, reply: str, context: Sequence[Turn] = ()) -> None:
        """Learn the right reply to a message."""
        self.learn(Lesson(message, reply, tuple(context)))

    def learn(self, lesson: Lesson) -> None:
        """All that follows from one lesson, for callers that keep no log of their own."""
        lesson = replace(lesson, number=len(self.memory.lessons) + 1 if self.memory else 0)
        self.remember([lesson], self._encoder([lesson.message]) if self._encoder else None)
        self.train(lesson)

    def remember(self, lessons: Sequence[Lesson], vectors: Tensor | None) -> None:
        self._rejections.add(lessons)
        if self.memory and vectors is not None:
            self.memory.add(lessons, vectors)

    def inherit(self, memory: Memory) -> None:
        """Start with a memory that is filled already."""
        self.memory = memory
        self._rejections.add(memory.lessons)

    def train(self, lesson: Lesson) -> None:
        """OnlineAL in Algorithm 1: one step of cross-entropy on the teacher's reply. Memory must hold the lesson.

        A reaction's step is smaller: reward-based imitation for praise, and REINFORCE for a rejection.
        """
        vector = self.memory.vector_of(lesson) if self.memory else None
        prompt = compose(self.memory, lesson.message, vector, lesson.context, lesson=lesson)
        if lesson.reward:
            self.weights.reinforce(partial(self._loss, prompt, lesson.reply), lesson.reward)
        else:
            self.weights.step(self._loss(prompt, lesson.reply, self.weights.tensors.get("voice")))

    def loss(self, prompt: Prompt, reply: str) -> Tensor:
        """The reply's mean negative log-likelihood per token, as an offer would have it."""
        return self._loss(prompt, reply, self.weights.voice)

    def _loss(self, prompt: Prompt, reply: str, voice: Tensor | None) -> Tensor:
        backbone = self.weights.backbone
        continuation = backbone.prefill(prompt)
        tokens = torch.tensor([continuation.start, *backbone.encode(reply)], device=backbone.ends.device)  # [1 + T]
        with voiced(backbone.layers, voice):
            logits = continuation.feed(tokens[None, :-1])[0]  # [T, V]
        return cross_entropy(logits.float(), tokens[1:])

    def propose(self, message: str, context: Sequence[Turn] = (), description: str = "") -> list[Candidate]:
        """An offer, the best candidate first."""
        (plan,) = generate_offers([self.plan(message, context, description)], self._settings.max_tokens)
        return plan.offer()

    def plan(self, message: str, context: Sequence[Turn] = (), description: str = "", *, brief: bool = False) -> Plan:
        """What memory gives to an offer, and what is left to generate. A `brief` one ends at a reply that is sure."""
        memory = self.memory if self.memory and self.memory.lessons else None
        vector = memory.embed(message) if memory else None
        matches = memory.recall(message, vector, context) if memory and vector is not None else []
        rejections = self._rejections_of(message, context)
        wrong = {normalized(each.reply) for each in rejections}
        matches = [match for match in matches if normalized(match.reply) not in wrong]
        sure = [match.reply for match in matches if match.sure]
        count = 1 if brief and sure else self._settings.candidates
        # An unsure reply goes below the best generated one, so there must be room for that.
        unsure = [match.reply for match in matches if not match.sure][: count - 1]

        backbone = self.weights.backbone
        prompt = compose(memory, message, vector, context, description, rejections=rejections)
        known = wrong | set(map(normalized, sure + unsure))
        # A hint is not said on the bot's own account: only a teacher's pick makes a reply of it.
        has_room = not brief and len(unsure) < count - 1
        hinted = [_as_sentence(fact) for fact in prompt.facts[-1:] if has_room and normalized(fact) not in known]
        said = context if self.memory else ()  # without a memory, a reply just taught can only come back generated
        taken = [turn.reply for turn in (*STOCK_EXAMPLES, *prompt.examples, *prompt.nearby, *said)] + sure + unsure
        tidy = CandidateFilter(prompt, backbone.labels, [*taken, *hinted, *wrong])
        order = DecodeRequest(prompt, self.weights.voice, count - len(sure) - len(unsure) - len(hinted), tidy)
        return Plan(sure, unsure, backbone, order, tuple(hinted))

    def _rejections_of(self, message: str, context: Sequence[Turn]) -> list[Lesson]:
        """A reply to "why?" was wrong only after the turn that it followed."""
        rejections = self._rejections.of(message)
        if rejections and self.needs_context(message):
            turn = normalized(turn_before(message, context))
            return [each for each in rejections if normalized(turn_before(message, each.context)) == turn]
        return rejections

    def needs_context(self, message: str) -> bool:
        return self._encoder is not None and is_follow_up(message, self._encoder)

    def anticipate(self, context: Sequence[Turn], description: str) -> None:
        """Read what the next prompt of a chat will start with, while its person is still typing."""
        self.weights.backbone.prepare(compose(self.memory, "", None, context, description))


def _as_sentence(fact: str) -> str:
    return fact[0].upper() + fact[1:] + "." * fact[-1].isalnum()
