"""Small things done to text, wherever it is shown or compared."""

import hashlib
import re
import unicodedata

_QUOTED = re.compile(r"""["'“”„‘’‚«»「『](.+)["'“”‘’«»」』]""")
_EMOJI_SELECTORS = re.compile("[\ufe0e\ufe0f]")
# A question mark ends a sentence even with no space after it, unless it starts the query of a link.
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|(?<=\?)(?![\w-]+=)(?=[^\W\d]|[¿¡])|\n")


def normalized(text: str) -> str:
    """Return the text without letter case, extra spaces or end punctuation.

    It also lacks the invisible selectors that choose how an emoji is drawn, which only some keyboards add.
    Two messages, or two replies, count as the same if their normalized forms are equal.
    """
    folded = " ".join(fold_case(_EMOJI_SELECTORS.sub("", text) or text).split())
    return folded.rstrip(" .,;!?。、؟،؛।॥۔։።").lstrip(" ¿¡") or folded


def fold_case(text: str) -> str:
    """Return the text in one letter case, with one spelling for characters that Unicode can write in several ways."""
    return unicodedata.normalize("NFKC", text).casefold().replace("’", "'")


def without_shouting(text: str) -> str:
    """Return a sentence that is mostly in capitals in lower case, since models understand capitals much less well.

    A text of one or two words is left as it is, because it may be an abbreviation.
    """
    is_shouted = sum(map(str.isupper, text)) > sum(map(str.islower, text)) and len(text.split()) > 2
    return text.lower() if is_shouted else text


def split_sentences(text: str) -> list[str]:
    """Return a text's sentences and lines."""
    return [sentence for each in _SENTENCE_END.split(text) if (sentence := each.strip())]


def counted(count: int, noun: str = "lesson") -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:24]


def shorten(text: str, limit: int = 80) -> str:
    """Put the text on one line, and cut it to the limit."""
    text = " ".join(text.split())
    return text if len(text) <= limit else text[: limit - 1] + "…"


def unquoted(text: str) -> str | None:
    """Return what stands between the quotation marks, or None if the text is not in quotes."""
    match = _QUOTED.fullmatch(text.strip())
    return match[1] if match else None


def safe_file_name(name: str) -> str:
    """Return a short name that is no path, and that any system takes."""
    return re.sub(r"[^\w. ()-]", "_", name)[-60:].lstrip(". ") or "file"
