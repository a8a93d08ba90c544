"""Finds the fact in a hint, such as "it moved to Thursday" in "no, it moved to Thursday"."""

from core.chat.feedback.clauses import Remark
from core.chat.feedback.tokens import PAUSE, QUOTE, Phrases, Token, join_tokens

_NO_FACT = Phrases(
    r"please|kindly|try|check|dont|do|stop|have|go|would|none|never mind|i hate you|what|how|the other one",
    r"youre|you (?:can|should|need|must|are|\w+$)",
)
_STATEMENT = Phrases(
    r"(?:it|he|she|there)s?|(?:they|we)(?:re)?|im (?:an?|at|in|on)|i (?:already|\w+ed)",
    r"the|(?:my|our) \w+ \w+|(?:\w+ ){1,2}(?:is|are|was|\w+ed)",
)
_CHATTY = Phrases(
    r"you|your|youre|youd|youll|me|i(?! already| keep| \w+ed | quit)|im (?:not|just|sorry|sure|\w+ing)",
    r"sir|ok|okay|fine|good|alright|nothing|well|wont|\w+nt$|not$|,",
)
_CONCRETE = Phrases(r"\S*\d\S*|\w+days?|tomorrow|moved|changed|switched|cancell?ed|renamed|upstairs|downstairs")


def find_fact(words: str, tokens: list[Token], remark: Remark) -> str:
    """Return the remark's fact as it was typed, with any symbols that end it, or an empty string if it has none."""
    line = join_tokens(remark.fact)
    if (len(remark.fact) < 2 and not _CONCRETE.match(line)) or (_NO_FACT.match(line) and PAUSE not in line):
        return ""
    following = (token.start for token in tokens if token.start >= remark.fact[-1].end and token.text != QUOTE)
    return words[remark.fact[0].start : next(following, None)].strip()


def is_informative(remark: Remark, *, answer_expected: bool) -> bool:
    """Say whether the remark states enough to be a hint after a plain "no".

    "No, I'm fine" and "no, let's go" do not, and are conversation.
    """
    fact = join_tokens(remark.fact)
    return not _CHATTY.search(fact) and bool(_CONCRETE.search(fact) or (answer_expected and _STATEMENT.match(fact)))
