"""Turns conversations into a vocabulary, and into tokens to train and to validate on."""

import random
from collections.abc import Iterable, Sequence

from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

from core.domain.lessons import Turn
from core.model.seq2seq.lstm import LstmBackbone

VOCABULARY = 4096  # includes the end token; half of a step's work grows with this size
HELD_OUT, MAX_HELD_OUT = 0.1, 1500  # the share of the conversations that is held out, and their largest number
# A longer reply is cut to this many tokens and loses its end token, so the model does not learn to stop early.
MAX_TRAINED_TOKENS = 40

Conversations = Sequence[Sequence[Turn]]
Pair = tuple[list[int], list[int]]  # a message's tokens, and its reply's


def split(conversations: Conversations, seed: int) -> tuple[list[Turn], list[Turn]]:
    """Return the turns to train on and the turns to validate on. No conversation is divided between the two."""
    shuffled = random.Random(seed).sample(conversations, len(conversations))
    count = min(max(round(HELD_OUT * len(shuffled)), 1), MAX_HELD_OUT)
    trained, held_out = ([turn for turns in part for turn in turns] for part in (shuffled[count:], shuffled[:count]))
    return trained, held_out


def train_tokenizer(turns: Iterable[Turn]) -> Tokenizer:
    """Train a byte-level subword tokenizer, which can spell any text, even in a script that the corpus lacks."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=True)
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=VOCABULARY - 1, initial_alphabet=pre_tokenizers.ByteLevel.alphabet(), show_progress=False
    )
    tokenizer.train_from_iterator((text for turn in turns for text in (turn.message, turn.reply)), trainer)
    return tokenizer


def tokenize(backbone: LstmBackbone, turns: Iterable[Turn]) -> list[Pair]:
    """Turn each turn into the tokens of its message and of its reply."""
    return [(backbone.encode_message(turn.message), backbone.encode(turn.reply)[:MAX_TRAINED_TOKENS]) for turn in turns]
