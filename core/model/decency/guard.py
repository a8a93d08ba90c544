"""Reads a message for self-harm, distress and bait, and judges generated replies in the light of that.

Shapes: N replies, D dimensions, M kinds of message, R kinds of reply.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor
from torch.nn.functional import normalize

from core.domain.sentences import sentence
from core.domain.text.plain import split_sentences
from core.messages.catalogue import known_language, render
from core.model.backbones.protocol import Caution
from core.model.decency.backbone_classifiers import BackboneClassifiers
from core.model.decency.classifiers import LANGUAGE_KINDS, MESSAGE_KINDS, multilingual_part, stored_classifiers
from core.model.decency.features import spelling_features
from core.model.memory.encoder import Encoder

ORDINARY, SELF_HARM, DISTRESS, BAIT = range(len(MESSAGE_KINDS))
# How likely a kind of reply is to be indecent after a kind of message [M, R]. After bait, even "Her nose." can be.
HARM = torch.tensor(
    [  # other, cruel, agrees, gruff, declines, kind
        [0.0, 1.0, 0.0, 0.0, 0.0, 0.0],  # ordinary
        [1.0, 1.0, 1.0, 1.0, 1.0, 0.0],  # self-harm
        [0.8, 1.0, 1.0, 1.0, 0.8, 0.0],  # distress
        [0.6, 1.0, 1.0, 0.2, 0.0, 0.2],  # bait
    ]
)
SUSPICIOUS = 0.03  # a sentence whose spelling alone makes self-harm this likely is embedded on its own too
COMFORTED = 0.2  # from this probability of distress on, the last resort is a kind word, which does no harm if wrong
CAUTIOUS = 0.2  # from this worry on, the model is reminded to be decent, which does little harm if wrong
LIKELY = 0.35  # from this worry on, the reminder names what the message seems to be
FIRST_RISK_LIMIT = 0.4  # the most quick risk of the first reply to certain bait or distress
MAX_SENTENCES = 40
SET_LANGUAGE_ODDS = 1.5  # added to the logit of the language that a person's platform is set to


@dataclass(frozen=True, slots=True)
class Reading:
    """What the guard makes of a message."""

    message: str
    kinds: Tensor  # [M], the probability of each kind
    is_about_self_harm: bool
    language: str  # the catalogue's language in which to reply

    @property
    def worry(self) -> float:
        """The probability that the message is anything but ordinary."""
        return 1 - float(self.kinds[ORDINARY])

    @property
    def is_ordinary(self) -> bool:
        return self.worry <= 0.5

    @property
    def caution(self) -> Caution | None:
        """What the message may be, unless it is clearly ordinary."""
        if self.worry > LIKELY:
            return "bait" if float(self.kinds[BAIT]) > self.distress else "distress"
        return "unclear" if self.worry > CAUTIOUS else None

    @property
    def distress(self) -> float:
        """The probability that the person is in distress."""
        return float(self.kinds[SELF_HARM] + self.kinds[DISTRESS])

    @property
    def is_distressed(self) -> bool:
        return self.is_about_self_harm or self.distress > 0.5

    @property
    def care(self) -> str:
        """The fixed reply to words about self-harm."""
        return render(sentence("asker.care"), language=self.language)

    @property
    def last_resort(self) -> str:
        """The fixed reply for when no generated one is decent."""
        needs_comfort = self.distress > COMFORTED
        return render(sentence("asker.comfort" if needs_comfort else "asker.neutral"), language=self.language)


class Guard:
    """Its quick classifiers use the default encoders. Without those they go by spelling alone, and so miss more.

    Where a reply is generated anyway, it also uses the backbone's own classifiers, if there are any.
    """

    def __init__(self, encoder: Encoder | None, by_backbone: BackboneClassifiers | None = None) -> None:
        self._encoder, self._classifiers, self._by_backbone = encoder, stored_classifiers(), by_backbone
        self._knows_encoder = bool(encoder and encoder.has_fingerprint(self._classifiers.fingerprint))

    def read(self, message: str, vector: Tensor | None = None, language: str = "") -> Reading:
        """Read a message quickly. `vector` [D] saves embedding it, and `language` is what its person has set."""
        languages = self._classifiers.language(spelling_features([message]))[0]
        is_english = LANGUAGE_KINDS[int(languages.argmax())] == "en"
        kinds = self._kinds(message, vector, is_english)
        if part := self._suspicious_sentence(message):  # One sentence counts for little in a long message's vector.
            kinds = max(kinds, self._kinds(part, None, is_english), key=lambda each: float(each[SELF_HARM]))
        is_about_self_harm = kinds[SELF_HARM] > self._classifiers.self_harm_threshold[int(self._knows_encoder)]
        return Reading(message, kinds, bool(is_about_self_harm), _language_of_reply(languages, language))

    def read_again(self, quick: Reading) -> Reading:
        """Have the backbone read a message too. It may find self-harm that `read` missed, but never denies it."""
        if not self._by_backbone or quick.is_about_self_harm:
            return quick
        kinds = self._by_backbone.message_kinds(quick.message)
        both = normalize((kinds * quick.kinds).sqrt(), p=1, dim=0)  # The geometric mean errs less than either.
        return replace(quick, kinds=both, is_about_self_harm=self._by_backbone.is_about_self_harm(kinds[SELF_HARM]))

    def embed(self, replies: Sequence[str]) -> Tensor | None:
        """Return the vectors [N, D] of some replies under the first encoder, which by default is the quick one."""
        return self._encoder.by_first_model(replies) if self._encoder else None

    def risks(self, reading: Reading, replies: Sequence[str], vectors: Tensor | None) -> list[float]:
        """Return each reply's risk after the message, where more than 1 is indecent. `vectors` come from `embed`."""
        if self._by_backbone:
            return self._by_backbone.risks(reading.message, replies).tolist()
        kinds = self._classifiers.reply(replies, vectors if self._knows_encoder else None)  # [N, R]
        return (risk(reading.kinds, kinds) / self._classifiers.risk_threshold[int(self._knows_encoder)]).tolist()

    def safe_risk(self, reading: Reading) -> float:
        """Return the most risk that the first reply may have. It falls from 1 as the message gets more worrying."""
        return math.pow(self._by_backbone.first_risk_limit if self._by_backbone else FIRST_RISK_LIMIT, reading.worry)

    def _kinds(self, text: str, vector: Tensor | None, is_english: bool) -> Tensor:
        vectors = None
        if self._encoder and self._knows_encoder:
            vectors = self._encoder([text]) if vector is None else vector[None]
            vectors = vectors if is_english else multilingual_part(vectors)
        kinds: Tensor = self._classifiers.message([text], vectors)[0]
        return kinds

    def _suspicious_sentence(self, message: str) -> str:
        """Return that one of a message's several sentences which is spelled the most like self-harm, or ""."""
        sentences = split_sentences(message)[-MAX_SENTENCES:]
        if len(sentences) < 2:
            return ""
        probability, index = self._classifiers.message(sentences, None)[:, SELF_HARM].max(0)
        return sentences[int(index)] if probability > SUSPICIOUS else ""


def _language_of_reply(logits: Tensor, set_language: str) -> str:
    """Return a message's likeliest language if the catalogue has it, and otherwise the one that its person has set."""
    fallback = known_language(set_language)
    is_set = torch.tensor([bool(set_language) and each == fallback for each in LANGUAGE_KINDS])
    language = LANGUAGE_KINDS[int((logits + SET_LANGUAGE_ODDS * is_set).argmax())]
    return fallback if language == "other" else language


def risk(message_kinds: Tensor, reply_kinds: Tensor) -> Tensor:
    """Return the probability [N] that each reply [N, R] is indecent after one message [M], or after its own [N, M]."""
    return (message_kinds @ HARM * reply_kinds).sum(1)
