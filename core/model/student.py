"""One persona as a model: its memory and its weights, and the two things it does with them.

Shapes: T tokens, V vocabulary.
"""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from core.lessons import Candidate, Lesson, Turn, gist
from core.model.backbone import Prompt
from core.model.decode import Order
from core.model.encoder import Encoder
from core.model.memory import Memory
from core.model.plan import Plan, carry_out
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
        """OnlineAL in Algorithm 1: one step of cross-entropy on the teacher's reply. Memory must hold the lesson.

        The prompt is made from the log alone, as it stood before this lesson, so a replay takes the same step.
        """
        memory = self.memory
        examples = memory.examples(lesson.message, memory.vector_of(lesson), lesson.number) if memory else ()
        self.weights.step(self.loss(_prompt(lesson.message, lesson.context, examples), lesson.reply))

    def loss(self, prompt: Prompt, reply: str) -> Tensor:
        """The reply's mean negative log-likelihood per token."""
        backbone = self.weights.backbone
        continuation = backbone.read(prompt)
        tokens = torch.tensor([continuation.start, *backbone.encode(reply)], device=backbone.ends.device)  # [1 + T]
        with voiced(backbone.layers, self.weights.voice):
            logits = continuation.feed(tokens[None, :-1])[0]  # [T, V]
        return cross_entropy(logits.float(), tokens[1:])

    def propose(self, message: str, context: Sequence[Turn] = (), description: str = "") -> list[Candidate]:
        """An offer, the best candidate first."""
        (plan,) = carry_out([self.plan(message, context, description)], self._settings.max_tokens)
        return plan.offer()

    def plan(self, message: str, context: Sequence[Turn] = (), description: str = "", *, brief: bool = False) -> Plan:
        """What memory gives to an offer, and what is left to generate. A `brief` one ends at a reply that is sure."""
        matches, examples = [], tuple[Turn, ...]()
        if self.memory and self.memory.lessons:
            vector = self.memory.embed(message)
            matches, examples = self.memory.recall(message, vector, context), self.memory.examples(message, vector)
        sure = [match.reply for match in matches if match.sure]
        count = 1 if brief and sure else self._settings.candidates
        # An unsure reply goes below the best generated one, so there must be room for that.
        unsure = [match.reply for match in matches if not match.sure][: count - 1]
        said = context if self.memory else ()  # without a memory, a reply just taught can only come back generated
        taken = [turn.reply for turn in (*STOCK_EXAMPLES, *examples, *said)] + [match.reply for match in matches]
        backbone, prompt = self.weights.backbone, _prompt(message, context, examples, description)
        order = Order(
            prompt, self.weights.voice, count - len(sure) - len(unsure), Tidier(prompt, backbone.labels, taken)
        )
        return Plan(sure, unsure, backbone, order)


def _prompt(message: str, context: Sequence[Turn], examples: tuple[Turn, ...], description: str = "") -> Prompt:
    """A turn stands in a prompt once, and not at all if it answers this very message: the model would copy it."""
    context = tuple(turn for turn in context if gist(turn.message) != gist(message))
    return Prompt(message, context, tuple(turn for turn in examples if turn not in context), description)
