"""Words: how a text divides into them, which ones negate, and which are one slip of the finger apart."""

import re

UNSPACED = "\u3040-\u9fff"  # kana and ideographs: each counts as a word
LETTER = rf"[^\s!-/:-@\[-`{{-¿\u2000-\u303f\uff00-\uffef{UNSPACED}]"  # unlike \w, this takes in combining marks
WORD = re.compile(rf"[{UNSPACED}]|{LETTER}+(?:['’]{LETTER}+)*")
# Landmarks: a word that the encoder finds like one of them, in any of its languages, is a negation.
NEGATIONS = (
    *("not", "no", "never", "nothing", "nobody", "without", "cannot", "don't"),
    *("dont", "doesnt", "didnt", "isnt", "cant", "wont"),
)


def is_slip(one: str, other: str) -> bool:
    """Whether two neighbouring letters changed places, or one letter was added, lost or changed."""
    start = next((index for index, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1]), None)
    if start is None:
        return abs(len(one) - len(other)) == 1
    one, other = one[start:], other[start:]
    return one[1::-1] + one[2:] == other or one[1:] in (other, other[1:]) or one == other[1:]
