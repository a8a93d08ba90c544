"""Recognises questions. A "no" means one thing after an answer, and another after a question."""

import re

from core.chat.feedback.tokens import PAUSE, QUESTION, Phrases, join_tokens, tokenize

_OPEN = Phrases(r"(?:\w+ , )?(?:(?:how|what|when|where|who)s?|which|whose|why|tell me)")
_REQUEST = Phrases(
    r"(?:\w+ , )?(?:is|are|was|do|does|did|can|could|should|will|would|please|i need|tell|give|remind|show|recommend)",
    r"write|draft|rewrite|make|fix|name|guess|suggest|translate|explain|define|list|find|summari[sz]e|convert",
)
_INVERTED = Phrases(r"(?:is|are|do|does|did|can|could|should|will|would) (?:i|you|we|it|he|she|they|there|the)")
_ABOUT_SOMEONE = Phrases(r"i|im|ive|ill|id|my|we|you|your|youre|youve|youll|he|she|it|its|they|that|thats")


def asks_something(text: str) -> bool:
    """Say whether a reply of the bot's asks the person something, anywhere in its text."""
    return bool(re.search(r"(?i)[?？؟]|let me know|anything else", text))


def is_question(words: str) -> bool:
    """Say whether the words are a question, with or without a question mark.

    A full stop makes them a statement, as in "When it rings."
    """
    line = join_tokens(tokenize(words[:100]))
    return "?" in words[-3:] or (not words.endswith(".") and bool(_OPEN.match(line) or _INVERTED.match(line)))


def is_open_question(text: str) -> bool:
    """Say whether the text is a question that a yes or a no cannot answer."""
    return bool(_OPEN.match(join_tokens(tokenize(text[:100]))))


def wants_answer(message: str) -> bool:
    """Say whether a message is a question, a request, or the few keywords that people type at a bot."""
    line = join_tokens(tokenize(message))
    keywords = not _ABOUT_SOMEONE.match(line) and not line.endswith(PAUSE)
    return bool(keywords or QUESTION in line or _OPEN.match(line) or _REQUEST.match(line))


def has_several_sentences(text: str) -> bool:
    return bool(re.search(r"\w\w(?<!Dr)(?<!Mr)(?<!Ms)(?<!St)[.!]\s|\.\.|--", text))
