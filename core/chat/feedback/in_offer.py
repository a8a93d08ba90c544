"""Reads the few kinds of words that mean something of their own while an offer is open."""

import re

from core.chat.feedback.clauses import parse
from core.chat.feedback.questions import is_open_question
from core.chat.feedback.reading import CALLED_HINT, MAX_EXTRA_TOKENS, MAX_REMARK_TOKENS, Feedback, read
from core.chat.feedback.tokens import Phrases, join_tokens, tokenize
from core.chat.feedback.verdicts import Verdict
from core.domain.lessons import MAX_TEXT, Turn

_YES_OR_NO = Phrases(r"yes|yeah|yep|no|nope|nah|sure|ok|okay")
_DECLINES = Phrases(r"(?:never ?mind|nvm|skip|cancel|forget it)(?: ,)*$")
_ORDERS = re.compile(r"(?:\w+ , |no |nope )*say (?:this )?:")
_DICTATES = re.compile(r"(?:no|nope|wrong) .*\b(?:say|answer)\b")
_ABOUT_THE_TALK = Phrases(r"i|im|me|my|you|youre|your|these|those|them")


def ordered_reply(words: str) -> str:
    """Return the reply after "say:" or "no, say:", which nobody writes by accident, or else an empty string."""
    return any_dictated_reply(words, "") if _ORDERS.match(_opening(words)) else ""


def dictated_reply(words: str, message: str) -> str:
    """Return the reply in words such as "no, the answer is 9:30", or an empty string if the words are the reply."""
    return any_dictated_reply(words, message) if _DICTATES.match(_opening(words)) else ordered_reply(words)


def any_dictated_reply(words: str, message: str) -> str:
    """Return the reply in any words that dictate one, such as "you should say hi", or else an empty string."""
    found = read(words, Turn(message, ""))
    return found.text if found and found.kind == "correction" else ""


def declines(words: str) -> bool:
    return bool(_DECLINES.match(_opening(words)))


def hint_in(words: str, message: str) -> Feedback | None:
    """Return the fact that words give for a message whose reply was just rejected.

    Words about the two speakers or about the candidates are a complaint, unless they are called a hint.
    """
    tokens, line, found = tokenize(words[:MAX_TEXT]), _opening(words), read(words, Turn(message, ""))
    if not (found and found.kind == "hint" and len(tokens) <= MAX_REMARK_TOKENS):
        return None
    misplaced_yes_or_no = is_open_question(message) and _YES_OR_NO.match(line)  # that does not answer "when?"
    objects = misplaced_yes_or_no or Verdict.WRONG in parse(tokens).opening
    is_complaint = _ABOUT_THE_TALK.search(join_tokens(tokenize(found.text)))
    return found if CALLED_HINT.search(line) or (objects and not is_complaint) else None


def _opening(words: str) -> str:
    return join_tokens(tokenize(words[:MAX_TEXT])[:MAX_EXTRA_TOKENS])
