"""Reads a teacher's words as feedback on a reply.

The more ordinary the words are, the more the turn must support that reading. A bare "no" is a rejection only if an
answer was expected, which means that the person asked for something and the bot did not ask back.
"""

import re
from dataclasses import dataclass

from core.chat.feedback.clauses import Remark, parse
from core.chat.feedback.dictation import find_dictations, is_for_another_message, quoted_or_after_colon
from core.chat.feedback.facts import find_fact, is_informative
from core.chat.feedback.questions import asks_something, has_several_sentences, wants_answer
from core.chat.feedback.tokens import MARKS, Phrases, Token, join_tokens, tokenize
from core.chat.feedback.verdicts import Verdict
from core.domain.lessons import MAX_TEXT, FeedbackKind, Turn

THUMBS = {True: "👍", False: "👎"}
MAX_EXTRA_TOKENS = 8  # how many other tokens may come with a judgement
MAX_REMARK_TOKENS = 32  # how many tokens any feedback but a correction may have

_STATES_ANSWER = Phrases(r"(?:actually (?:, )?)?the answer (?:is|was)(?! (?:yes|no|true|false)\b)(?: \S+){1,5}$")
CALLED_HINT = Phrases(r"(?:hint|clue|fact) :|relevant fact|(?:you forgot|youre forgetting) that")
_ACTUALLY = Phrases(r"(?:\w+ , )?actually|(?:im )?pretty sure|its(?= .* not )")
_POINTS_BACK = Phrases(r"(?:it|he|she|that)s?|they(?:re)?")
_SAYS_WRONG = Phrases(r"(?:no (?:, )?)?(?:thats |that is )?(?:wrong|incorrect) ,")
_CLOSING_WORDS = Phrases(
    r"(?:oh|ah) , no|(?:no|nope|nah) (?:, )?(?:thanks?|please|but|worries|need|all good|(?:im|thats) (?:good|fine|ok))",
    r"(?:no|nope|nah) (?:, )?(?:thats|that (?:should|will) be) (?:all|it|enough)",
    r".*wrong (?:chat|window|channel|thread|question|message)",
)
_YES_OR_NO = Phrases(r"(?:oh (?:, )?)?(?:yes|yeah|yep|yup|sure|no|nope|nah|not(?! true)|i(?! just))(?! .*wrong)")
_NAMES_REPLY = Phrases(r"answer\w*|repl\w+|respon\w+|say|tone|bot")
_BACKS_PRAISE = Phrases(r"thats(?! why)|answer|reply|matches|checked|keep|remember")
_OBJECTION = Phrases(
    r"no|not|nope|never|\w+nt|but|actually|though|anymore|now|only|wrong|off|too|ago|youre|your|differ|lie"
)
_ABOUT_THE_SPEAKER = Phrases(r"i|im|ive|ill|id|me|my|myself|wanna|die|dying|dead|kill\w*|suicid\w+|life|\S*harm\w*")


@dataclass(frozen=True, slots=True)
class Feedback:
    """What a teacher's words say about a reply."""

    kind: FeedbackKind
    text: str = ""  # the reply that a correction dictates, or a hint's fact


def read(words: str, turn: Turn) -> Feedback | None:
    """Return the feedback on `turn` that the words give in one of the usual forms, or None for any other words."""
    if len(words := words.strip()) > MAX_TEXT or is_for_another_message(tokens := tokenize(words), turn.message):
        return None
    required = Verdict.NEUTRAL if _STATES_ANSWER.match(join_tokens(tokens)) else Verdict.NO
    if reply := _dictated_reply(words, tokens, Verdict.WRONG if asks_something(turn.reply) else required):
        return Feedback("correction", reply)
    if len(tokens) > MAX_REMARK_TOKENS or _CLOSING_WORDS.match(join_tokens(tokens)):
        return None
    remark = parse(tokens)
    answer_expected = wants_answer(turn.message) and not asks_something(turn.reply)
    fact, says_wrong = find_fact(words, tokens, remark), answer_expected and _SAYS_WRONG.match(join_tokens(tokens))
    if remark.asks or (has_several_sentences(fact) and not says_wrong):
        return Feedback("rejection") if says_wrong else None
    if fact and _is_hint(tokens, remark, turn, answer_expected):
        return Feedback("hint", fact)
    if _rejects(remark, answer_expected):
        return Feedback("rejection")
    return Feedback("praise") if _praises(tokens, remark, turn, answer_expected) else None


def _dictated_reply(words: str, tokens: list[Token], required: Verdict) -> str:
    """Return the reply that the words dictate, or an empty string if they dictate none.

    An ambiguous cue counts only after a verdict that is at least as negative as `required`.
    """
    for dictation in find_dictations(words, tokens):
        lead = parse(dictation.lead)
        if lead.rest:  # "too cold, say: ..."
            opens_clause = dictation.lead[-1].text in (*MARKS, "but") and len(lead.rest) <= MAX_EXTRA_TOKENS
            if opens_clause and (dictation.certain or Verdict.WRONG in lead.opening):
                return dictation.reply
        elif dictation.certain or lead.worst <= required:
            return dictation.reply
    return ""


def _is_hint(tokens: list[Token], remark: Remark, turn: Turn, answer_expected: bool) -> bool:
    """Say whether a remark that holds a fact objects to the reply, which makes that fact a hint."""
    if Verdict.WRONG in remark.opening or CALLED_HINT.search(join_tokens(tokens[:MAX_EXTRA_TOKENS])):
        return True
    if remark.best > 0:  # "no, you're right, it is"
        return False
    on_topic = _POINTS_BACK.match(join_tokens(remark.fact)) or _shares_keyword(
        remark.fact, f"{turn.message} {turn.reply}"
    )
    objects = Verdict.NO in remark.opening or (
        not remark.verdicts and on_topic and _ACTUALLY.match(join_tokens(tokens))
    )
    return bool(objects) and not asks_something(turn.reply) and is_informative(remark, answer_expected=answer_expected)


def _shares_keyword(tokens: list[Token], text: str) -> bool:
    """Say whether the tokens and the text share a number or a word of five or more letters."""
    keywords = {token.text for token in tokens if len(token.text) > 4 or token.text[0].isdigit()}
    return any(token.text in keywords for token in tokenize(text))


def _rejects(remark: Remark, answer_expected: bool) -> bool:
    """Say whether a remark rejects the reply."""
    if remark.rest:
        return Verdict.WRONG in remark.opening and len(remark.rest) <= MAX_EXTRA_TOKENS
    if remark.worst == Verdict.NO:
        return answer_expected and remark.best < 0
    return remark.worst == Verdict.WRONG


def _praises(tokens: list[Token], remark: Remark, turn: Turn, answer_expected: bool) -> bool:
    """Say whether a remark praises the reply, and does not just answer a question in it."""
    if remark.worst <= 0:
        return False
    if remark.rest:
        backed = _BACKS_PRAISE.search(join_tokens(remark.rest)) or _shares_keyword(remark.rest[-1:], turn.reply)
        return (
            answer_expected and remark.best == Verdict.RIGHT and len(remark.rest) <= MAX_EXTRA_TOKENS and bool(backed)
        )
    if remark.best == Verdict.GOOD:
        return answer_expected
    return not _answers_bot(tokens, turn.reply) or bool(_NAMES_REPLY.search(join_tokens(tokens)))


def _answers_bot(tokens: list[Token], reply: str) -> bool:
    """Say whether the tokens answer a question in the bot's reply.

    In a reply such as "It opens at nine. Anything else?", the first sentence can still be judged, but not with a yes or
    a no.
    """
    return asks_something(reply) and (not has_several_sentences(reply) or bool(_YES_OR_NO.match(join_tokens(tokens))))


def may_be_distress(words: str, found: Feedback) -> bool:
    """Say whether feedback goes on to speak of its speaker, as "wrong. I want to die" does.

    Only a worker can tell that from a hint such as "wrong, I moved to Leeds". A dictated reply is never doubted.
    """
    remark = parse(tokens := tokenize(words))
    other_words = join_tokens(tokens if remark.asks else remark.rest)
    return found.kind != "correction" and bool(_ABOUT_THE_SPEAKER.search(other_words))


def may_be_feedback(words: str, turn: Turn) -> bool:
    """Say whether a worker should classify words that `read` does not recognise."""
    tokens = tokenize(words[:MAX_TEXT])
    if not 0 < len(tokens) <= MAX_REMARK_TOKENS or "?" in words[-30:] or _CLOSING_WORDS.match(join_tokens(tokens)):
        return False
    if is_for_another_message(tokens, turn.message):
        return False
    likely = wants_answer(turn.message) or bool(_NAMES_REPLY.search(join_tokens(tokens)))
    return likely and not _answers_bot(tokens, turn.reply) and len(re.findall(r"\w\w[.!]\s", words)) < 2


def read_as(kind: FeedbackKind, words: str) -> Feedback | None:
    """Return the feedback in words that a worker has classified as `kind`.

    A correction without a reply to learn is read as a hint or a rejection. Return None if such words, or those of a
    hint, do not object to the reply.
    """
    if kind in ("praise", "rejection"):
        return Feedback(kind)
    remark = parse(tokens := tokenize(words := words.strip()))
    if kind == "correction":
        dictated = (each.reply for each in find_dictations(words, tokens) if not parse(each.lead).rest)
        if reply := quoted_or_after_colon(words) or next(dictated, ""):
            return Feedback(kind, reply)
    if remark.worst >= 0 and not _OBJECTION.search(join_tokens(tokens)):
        return None
    return Feedback("hint", fact) if (fact := find_fact(words, tokens, remark)) else Feedback("rejection")
