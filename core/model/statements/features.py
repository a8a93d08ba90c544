"""Describes how much each of a person's earlier sentences bears on their message.

Nearness alone is not enough: "what's your name?" is nearer to "what's my name?" than "I'm Ada" is. So the features also
say whether the sentence tells something about its speaker, and whether the message asks about that.

Shapes: S sentences, D dimensions, F features.
"""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import cosine_similarity

from core.domain.text.plain import fold_case
from core.model.memory.encoder import Encoder
from core.model.memory.words import WORD

STEM_LETTERS = 5
# These are examples. The encoder finds sentences like them in any language.
_TELLING = (
    *("My name is Sam", "I am Maria", "I am 30 years old", "I live in Paris", "I come from Canada", "I am a teacher"),
    *("I work at a bank", "I have a dog called Max", "My mother is called Anna", "My favourite food is rice"),
    *("I love jazz", "My hobby is painting", "I play tennis", "I have an exam next week", "I am going to Spain"),
    *("I have asthma", "I own a motorbike", "I study law", "I am afraid of snakes", "My friend is ill"),
)
_ASKING = (
    *("What is my name?", "Do you remember what I told you?", "Where do I live?", "What is my job?", "How old am I?"),
    *("What is my favourite food?", "What do I like?", "What is my friend called?", "What are my plans?"),
    *("What do I have?", "Any advice for me?", "What am I doing?"),
)
_PASSING = (
    *("Say something funny", "Tell me about the world", "Good evening", "I think so", "I am sleepy", "It is hot today"),
    *("I do not know", "I will be right back", "I have to go now", "Yes, right", "I feel fine"),
)
# Encoders hardly tell "my" from "your", so the commonest such words are listed for the languages of the messages.
_SPEAKER = re.compile(
    r"i|i'\w+|im|ive|my|mine|myself|we|we'\w+|our|ich|mein\w*|mir|mich|wir|yo|mis?|soy|estoy|tengo|je|j'\w+|m'\w+"
    r"|mon|ma|mes|moi|eu|meus?|minhas?|sou|estou|tenho|я|меня|мне|мо(?:й|я|ё|е|и|ю|его|ей)|мы"
)
_LISTENER = re.compile(r"you|you'\w+|your\w*|u|ur|du|dein\w*|dir|dich|t[uú]s?|te|eres|t[oa]n?|você|seu|sua|ты|теб[яе]")
_QUESTION = re.compile(r"[?？؟]\W*$|^(?:wh(?:at|o|ere|y|ich)(?:'?s)?|how|do you|(?:tell|remind) me)\b")
_TOLD_IN_QUESTION = re.compile(
    r"\bi (?:ever )?(?:tell|told|mention)|\b(?:believe|know|knew) (?:that )?(?:i'?m|i have|i've)\b"
)
_DETAIL = re.compile(r"\d|[^.!?]\s(?!I\b)[A-ZÀ-ÞА-Я]")  # a number, or a capital inside a sentence


@dataclass(frozen=True, slots=True)
class Sentences:
    """Some sentences with their vectors."""

    texts: Sequence[str]
    vectors: Tensor  # [S, D]


def stems(text: str) -> set[str]:
    """Return the starts of a text's words, so that a word's forms count as one."""
    return {word.partition("'")[0][:STEM_LETTERS] for word in WORD.findall(fold_case(text))}


def may_tell(sentence: str) -> bool:
    """Say whether a sentence can tell something. A question can with a name or a number, or after "did I tell you"."""
    folded = fold_case(sentence)
    return not _QUESTION.search(folded) or has_detail(sentence) or bool(_TOLD_IN_QUESTION.search(folded))


def names_speaker(sentence: str) -> bool:
    return any(map(_SPEAKER.fullmatch, WORD.findall(fold_case(sentence))))


def tells_of_speaker(text: str) -> bool:
    return names_speaker(text) and may_tell(text)


def asks_of_speaker(text: str) -> bool:
    return names_speaker(text) and bool(_QUESTION.search(fold_case(text)))


def has_detail(text: str) -> bool:
    """Say whether a text holds a name or a number."""
    return bool(_DETAIL.search(text))


def features(encoder: Encoder, message: str, vector: Tensor, sentences: Sentences) -> Tensor:
    """Return the features [S, F] of each sentence for a message with this vector [D]."""
    vectors, vector, last = sentences.vectors.float(), vector.float(), encoder.last_readable(vector)
    cosine = vectors @ vector  # [S]
    nearness = torch.stack(
        [cosine, cosine_similarity(vectors[:, last], vector[None, last]), _shared_words(message, sentences.texts)], 1
    )
    told = _traits(encoder, sentences.texts, vectors)
    asked = _traits(encoder, [message], vector[None]).expand_as(told)
    details = torch.tensor([[float(has_detail(text))] for text in sentences.texts])
    return torch.cat([nearness, details, told, asked], dim=1)


def _traits(encoder: Encoder, texts: Sequence[str], vectors: Tensor) -> Tensor:
    """Return what kind of sentence each text is, whatever it is compared with."""
    likeness = torch.stack([encoder.similarity(vectors, examples) for examples in (_TELLING, _ASKING, _PASSING)], dim=1)
    return torch.cat([likeness, torch.tensor([_marks(text) for text in texts], dtype=torch.float32)], dim=1)


def _marks(text: str) -> tuple[bool, ...]:
    folded, is_about_speaker = fold_case(text), names_speaker(text)
    is_about_listener = not is_about_speaker and any(map(_LISTENER.fullmatch, WORD.findall(folded)))
    is_question = bool(_QUESTION.search(folded))
    return is_about_speaker, is_about_listener, is_question, asks_of_speaker(text)


def _shared_words(message: str, texts: Sequence[str]) -> Tensor:
    """Return for each text the rarity [S] of the rarest long word that it shares with the message, from 0 to 1."""
    wanted = {stem for stem in stems(message) if len(stem) >= STEM_LETTERS}
    shared = [stems(text) & wanted for text in texts]
    counts = Counter(stem for each in shared for stem in each)
    return torch.tensor([max((1 / math.sqrt(counts[stem]) for stem in each), default=0.0) for each in shared])
