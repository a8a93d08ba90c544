"""Splits a message into normalized tokens. Each keeps its position, so that a part can be quoted as it was typed."""

import re
from dataclasses import dataclass
from functools import cached_property

PAUSE, COLON, QUOTE, QUESTION = ",", ":", '"', "?"
MARKS = (PAUSE, COLON, QUOTE, QUESTION)

_TOKEN = re.compile(
    r"""(?P<right>[👍✅💯👏👌✔]|:(?:\+1|thumbsup|white_check_mark|100|clap):|^\+1$)
      | (?P<wrong>[👎❌]|:(?:-1|thumbsdown|x):|^-1$)
      | (?P<word>\b(?:Dr|Mrs?|Ms|St)\.|[$€£#@]?\w+(?:['’.:/-]\w+)*%?)
      | (?P<smile>:[\w-]+:|[:;]-?[()DP](?!\w))
      | (?P<colon>:|->|=>|→|=)
      | (?P<quote>["“”„«»`]|(?<!\w)['‘])
      | (?P<question>\?)
      | (?P<pause>[.,;!…\n–—]|(?<!\S)-+(?!\S))""",
    re.VERBOSE,
)
_TOKEN_FOR_GROUP = {"right": "thumbsup", "wrong": "thumbsdown", "smile": PAUSE, "pause": PAUSE}
_TOKEN_FOR_GROUP |= {"colon": COLON, "quote": QUOTE, "question": QUESTION}
_SPELLINGS = {"u": "you", "ur": "your", "r": "are", "teh": "the", "pls": "please", "plz": "please", "shoulda": "should"}
_DRAWN_OUT = re.compile(r"(no|nope|nah|yes|yep|yup|yeah|um|hm|er|ugh|wrong|so)(?<=(.))\2+")


def _typos(word: str) -> list[str]:
    """List the spellings of a word with one inner letter dropped, or with two letters swapped."""
    inner = range(1, len(word) - 1)
    return [word[:at] + rest for at in inner for rest in (word[at + 1 :], word[at + 1] + word[at] + word[at + 2 :])]


for _word in ("actually", "answer", "correct", "exactly", "incorrect", "perfect", "right", "should", "wrong"):
    _SPELLINGS |= dict.fromkeys(_typos(_word), _word)


@dataclass(frozen=True, slots=True)
class Token:
    text: str  # a word in lower case and without apostrophes, or one of the marks
    start: int
    end: int


def tokenize(message: str) -> list[Token]:
    """Split a message into words and marks. An emoji of approval or disapproval becomes a word."""
    return [
        Token(_TOKEN_FOR_GROUP.get(match.lastgroup or "") or _normalize_word(match[0]), match.start(), match.end())
        for match in _TOKEN.finditer(message)
    ]


def join_tokens(tokens: list[Token]) -> str:
    """Join the tokens with spaces, into the line that the grammar's patterns are matched against."""
    return " ".join(token.text for token in tokens)


def _normalize_word(word: str) -> str:
    """Return a word in lower case and its usual spelling, without apostrophes or drawn-out letters."""
    word = re.sub("['’]", "", word.lower())
    return drawn[1] if (drawn := _DRAWN_OUT.fullmatch(word)) else _SPELLINGS.get(word, word)


class Phrases:
    """A pattern that matches any of the given ones, as whole tokens in a line from `join_tokens`.

    It is compiled when it is first used, since compiling them all would delay the start of every command.
    """

    def __init__(self, *patterns: str) -> None:
        self._patterns = patterns

    @cached_property
    def _compiled(self) -> re.Pattern[str]:
        return re.compile(rf"(?<!\S)(?:{'|'.join(self._patterns)})(?!\S)")

    def match(self, line: str, start: int = 0) -> re.Match[str] | None:
        return self._compiled.match(line, start)

    def search(self, line: str) -> re.Match[str] | None:
        return self._compiled.search(line)

    def sub(self, replacement: str, line: str) -> str:
        return self._compiled.sub(replacement, line)
