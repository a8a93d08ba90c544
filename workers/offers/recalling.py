"""Finds what a person said earlier that bears on their message, and marks the candidates that repeat it.

The vectors are kept in the store beside the statements. A worker keeps neither, so erasing has no cache to reach.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from core.app.work.requests import ClaimedRequest
from core.app.work.statements import Statements
from core.domain.answers import Answers
from core.domain.lessons import Candidate
from core.model.interruptions import allow_interruption
from core.model.shared_models import Models
from core.model.statements.features import tells_of_speaker
from core.model.statements.recall import StatementRecall, sentences_of, sharing_words
from workers.personas.vectors import EMBED_AT_ONCE


@dataclass(frozen=True, slots=True)
class Recalled:
    for_prompt: tuple[str, ...] = ()
    # The statements that a reply may repeat: those, any in the prompt's turns, and what its replies drew on.
    sources: tuple[str, ...] = ()


class Recaller:
    def __init__(self, statements: Statements, models: Models) -> None:
        self._statements, self._encoder_id = statements, models.encoder_id
        self._recall = StatementRecall(models.encoder) if models.encoder else None

    def recall(self, claimed: ClaimedRequest, answers: Answers) -> Recalled:
        request = claimed.request
        if not (self._recall and request.is_own_talk and (said := self._with_vectors(self._recall, claimed))):
            return Recalled()
        sources = self._recall.recall(request.message, said)
        shown = [turn.message for turn in claimed.context]
        for_prompt = self._recall.recall(request.message, said, shown) if set(sources) & set(shown) else sources
        # The model also sees the last turns, whether or not they bear on the message.
        sources += _private_facts((text for text in shown if text in said), answers)
        for turn in (each.turn for each in request.context if each.is_personal):
            sources += self._recall.recall(turn.message, said)
            sources += sharing_words(turn.reply, _private_facts(said, answers))
        # Of a long statement, only a sentence is recalled.
        whole = (x if x in said else next(text for text in said if x in text) for x in (*for_prompt, *sources))
        return Recalled(for_prompt, tuple(dict.fromkeys(whole)))

    def marked(self, candidates: Sequence[Candidate], sources: Sequence[str], message: str) -> tuple[Candidate, ...]:
        """Return the candidates, with each generated one marked if it repeats something that the person said."""
        if not self._recall:
            return tuple(candidates)
        texts = [each.text for each in candidates if not each.taught]
        repeats = dict(zip(texts, self._recall.repeat_any(texts, sources, message), strict=True))
        return tuple(replace(each, is_personal=not each.taught and repeats[each.text]) for each in candidates)

    def _with_vectors(self, recall: StatementRecall, claimed: ClaimedRequest) -> dict[str, Tensor]:
        """Return the person's statements with their vectors, and store those that had to be computed."""
        stored, width = self._statements.read(claimed, self._encoder_id), recall.encoder.width
        size = width * torch.float16.itemsize
        missing = [text for text, data in stored.items() if len(data) != size * len(sentences_of(text))]
        for first in range(0, len(missing), EMBED_AT_ONCE):
            embedded = recall.embed(missing[first : first + EMBED_AT_ONCE])
            stored |= {text: vectors.numpy().tobytes() for text, vectors in embedded.items()}
            allow_interruption()
        if missing:
            self._statements.save_vectors_if_room(claimed, self._encoder_id, {text: stored[text] for text in missing})
        return {text: torch.frombuffer(bytearray(x), dtype=torch.float16).view(-1, width) for text, x in stored.items()}


def _private_facts(statements: Iterable[str], answers: Answers) -> tuple[str, ...]:
    """Return the statements that tell something about their speaker, and that are not the message of a lesson."""
    return tuple(text for text in statements if tells_of_speaker(text) and not answers.log.for_message(text))
