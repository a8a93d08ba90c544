"""Splits texts into words, lists negations, and recognises words that are one typo apart."""

import re

UNSPACED = "\u3040-\u9fff"  # kana and ideographs: each counts as a word
LETTER = rf"[^\s!-/:-@\[-`{{-¿\u2000-\u303f\uff00-\uffef{UNSPACED}]"  # unlike \w, this takes in combining marks
WORD = re.compile(rf"[{UNSPACED}]|{LETTER}+(?:['’]{LETTER}+)*")
# These are examples. Any word that the encoder finds similar to one, in any language, is a negation too.
NEGATIONS = (
    *("not", "no", "never", "nothing", "nobody", "without", "cannot", "don't"),
    *("dont", "doesnt", "didnt", "isnt", "cant", "wont"),
)


def is_one_edit_apart(one: str, other: str) -> bool:
    """Say whether two words differ by one added, lost or changed letter, or by two neighbouring letters swapped."""
    start = next((index for index, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1]), None)
    if start is None:
        return abs(len(one) - len(other)) == 1
    one, other = one[start:], other[start:]
    return one[1::-1] + one[2:] == other or one[1:] in (other, other[1:]) or one == other[1:]
