"""Turns conversations into a vocabulary, and into tokens to train and to validate on."""

import random
from collections.abc import Iterable, Sequence

from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

from core.domain.lessons import Turn
from core.model.seq2seq.lstm import LstmBackbone

VOCABULARY = 4096  # with the end token. Half of a step's work grows with it.
HELD_OUT, MAX_HELD_OUT = 0.1, 1500  # conversations
MAX_TRAINED_TOKENS = 40  # of a reply. A longer one loses its end token too, so no reply is taught to break off.

Conversations = Sequence[Sequence[Turn]]
Pair = tuple[list[int], list[int]]  # a message's tokens, and its reply's


def split(conversations: Conversations, seed: int) -> tuple[list[Turn], list[Turn]]:
    """Turns to train on, and those of whole conversations that are held out."""
    shuffled = random.Random(seed).sample(conversations, len(conversations))
    count = min(max(round(HELD_OUT * len(shuffled)), 1), MAX_HELD_OUT)
    trained, held_out = ([turn for turns in part for turn in turns] for part in (shuffled[count:], shuffled[:count]))
    return trained, held_out


def train_tokenizer(turns: Iterable[Turn]) -> Tokenizer:
    """Subwords over bytes, so that any text can be written, also in a script that the corpus lacks."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=True)
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=VOCABULARY - 1, initial_alphabet=pre_tokenizers.ByteLevel.alphabet(), show_progress=False
    )
    tokenizer.train_from_iterator((text for turn in turns for text in (turn.message, turn.reply)), trainer)
    return tokenizer


def tokenize(backbone: LstmBackbone, turns: Iterable[Turn]) -> list[Pair]:
    return [(backbone.encode_message(turn.message), backbone.encode(turn.reply)[:MAX_TRAINED_TOKENS]) for turn in turns]
