"""Tells which language a message is in."""

from functools import cache

from py3langid.langid import MODEL_FILE, LanguageIdentifier

ENGLISH = "en"
# A short English message is often taken for one of the rarer languages, so only these count.
_FOREIGN_CODES = "ar bg cs da de el es fa fi fr he hi hu id it ja ko nl no pl pt ro ru sv th tr uk vi zh"
FOREIGN = frozenset(_FOREIGN_CODES.split())
MIN_PROBABILITY = 0.1
MIN_LEAD = 3.0  # by which a language must be likelier than English, or English than any other
CHARACTERS_READ = 300


@cache
def _identifier() -> LanguageIdentifier:
    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def language_of(text: str) -> str:
    """Return the code of a text's language, or "" if the text is too short or too mixed to tell."""
    ranked = _identifier().rank(text[:CHARACTERS_READ])
    (best, probability), (_, second) = ranked[:2]
    rival = second if best == ENGLISH else dict(ranked)[ENGLISH]
    is_clear = probability >= max(MIN_PROBABILITY, MIN_LEAD * rival)
    return best if is_clear and (best == ENGLISH or best in FOREIGN) else ""
