"""One persona as a model: its memory and its weights, and the two things it does with them.

Shapes: T tokens, V vocabulary.
"""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from core.lessons import Candidate, Lesson, Turn
from core.model.backbone import Prompt
from core.model.decode import Order
from core.model.encoder import Encoder
from core.model.memory import Memory
from core.model.memory.context import is_follow_up
from core.model.plan import Plan, carry_out
from core.model.prompting import compose
from core.model.tidy import Tidier
from core.model.transcript import STOCK_EXAMPLES
from core.model.voicing import voiced
from core.model.weights import Weights
from core.settings import Settings


class Student:
    def __init__(self, weights: Weights, encoder: Encoder | None, settings: Settings) -> None:
        """Without an encoder there is no memory, and only the gradient steps teach."""
        self.weights = weights
        self.memory = Memory(encoder) if encoder else None
        self._encoder, self._settings = encoder, settings

    def teach(self, message: str, reply: str, context: Sequence[Turn] = ()) -> None:
        """Learn one lesson, for callers that keep no log of their own."""
        lesson = Lesson(message, reply, tuple(context), number=len(self.memory.lessons) + 1 if self.memory else 0)
        if self.memory and self._encoder:
            self.memory.add([lesson], self._encoder([message]))
        self.practise(lesson)

    def practise(self, lesson: Lesson) -> None:
        """OnlineAL in Algorithm 1: one step of cross-entropy on the teacher's reply. Memory must hold the lesson."""
        vector = self.memory.vector_of(lesson) if self.memory else None
        prompt = compose(self.memory, lesson.message, vector, lesson.context, lesson=lesson)
        self.weights.step(self._loss(prompt, lesson.reply, self.weights.tensors.get("voice")))

    def loss(self, prompt: Prompt, reply: str) -> Tensor:
        """The reply's mean negative log-likelihood per token, as an offer would have it."""
        return self._loss(prompt, reply, self.weights.voice)

    def _loss(self, prompt: Prompt, reply: str, voice: Tensor | None) -> Tensor:
        backbone = self.weights.backbone
        continuation = backbone.read(prompt)
        tokens = torch.tensor([continuation.start, *backbone.encode(reply)], device=backbone.ends.device)  # [1 + T]
        with voiced(backbone.layers, voice):
            logits = continuation.feed(tokens[None, :-1])[0]  # [T, V]
        return cross_entropy(logits.float(), tokens[1:])

    def propose(self, message: str, context: Sequence[Turn] = (), description: str = "") -> list[Candidate]:
        """An offer, the best candidate first."""
        (plan,) = carry_out([self.plan(message, context, description)], self._settings.max_tokens)
        return plan.offer()

    def plan(self, message: str, context: Sequence[Turn] = (), description: str = "", *, brief: bool = False) -> Plan:
        """What memory gives to an offer, and what is left to generate. A `brief` one ends at a reply that is sure."""
        memory = self.memory if self.memory and self.memory.lessons else None
        vector = memory.embed(message) if memory else None
        matches = memory.recall(message, vector, context) if memory and vector is not None else []
        sure = [match.reply for match in matches if match.sure]
        count = 1 if brief and sure else self._settings.candidates
        # An unsure reply goes below the best generated one, so there must be room for that.
        unsure = [match.reply for match in matches if not match.sure][: count - 1]

        backbone, prompt = self.weights.backbone, compose(memory, message, vector, context, description)
        said = context if self.memory else ()  # without a memory, a reply just taught can only come back generated
        taken = [turn.reply for turn in (*STOCK_EXAMPLES, *prompt.examples, *prompt.hints, *said)] + sure + unsure
        tidy = Tidier(prompt, backbone.labels, taken)
        return Plan(sure, unsure, backbone, Order(prompt, self.weights.voice, count - len(sure) - len(unsure), tidy))

    def needs_context(self, message: str) -> bool:
        return self._encoder is not None and is_follow_up(message, self._encoder)

    def anticipate(self, context: Sequence[Turn], description: str) -> None:
        """Read what the next prompt of a chat will start with, while its person is still typing."""
        self.weights.backbone.prepare(compose(self.memory, "", None, context, description))
