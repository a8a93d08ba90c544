"""What a teacher's words make of a reply. The plainer the words, the more the exchange must speak for them."""

import re
from dataclasses import dataclass

from core.chat.feedback.clauses import Remark, parse
from core.chat.feedback.dictation import dictations, is_for_another_message, set_off
from core.chat.feedback.facts import fact_in, informs
from core.chat.feedback.questions import asks, has_several_sentences, wants_answer
from core.chat.feedback.tokens import MARKS, Token, phrases, spelled, tokenize
from core.chat.feedback.verdicts import Verdict
from core.domain.lessons import MAX_TEXT, FeedbackKind, Turn

THUMBS = {True: "👍", False: "👎"}
MAX_ASIDE, MAX_REMARK = 8, 32  # tokens: beside a judgement, and in any feedback but a correction

_STATES_ANSWER = phrases(r"(?:actually (?:, )?)?the answer (?:is|was)(?! (?:yes|no|true|false)\b)(?: \S+){1,5}$")
CALLED_HINT = phrases(r"(?:hint|clue|fact) :|relevant fact|(?:you forgot|youre forgetting) that")
_ACTUALLY = phrases(r"(?:\w+ , )?actually|(?:im )?pretty sure|its(?= .* not )")
_POINTS_BACK = phrases(r"(?:it|he|she|that)s?|they(?:re)?")
_SAYS_WRONG = phrases(r"(?:no (?:, )?)?(?:thats |that is )?(?:wrong|incorrect) ,")
_BEGS_OFF = phrases(
    r"(?:oh|ah) , no|(?:no|nope|nah) (?:, )?(?:thanks?|please|but|worries|need|all good|(?:im|thats) (?:good|fine|ok))",
    r"(?:no|nope|nah) (?:, )?(?:thats|that (?:should|will) be) (?:all|it|enough)",
    r".*wrong (?:chat|window|channel|thread|question|message)",
)
_YES_OR_NO = phrases(r"(?:oh (?:, )?)?(?:yes|yeah|yep|yup|sure|no|nope|nah|not(?! true)|i(?! just))(?! .*wrong)")
_NAMES_REPLY = phrases(r"answer\w*|repl\w+|respon\w+|say|tone|bot")
_BACKS_PRAISE = phrases(r"thats(?! why)|answer|reply|matches|checked|keep|remember")
_OBJECTS = phrases(
    r"no|not|nope|never|\w+nt|but|actually|though|anymore|now|only|wrong|off|too|ago|youre|your|differ|lie"
)


@dataclass(frozen=True, slots=True)
class Feedback:
    kind: FeedbackKind
    text: str = ""  # the reply that a correction dictates, or a hint's fact


def read(words: str, turn: Turn) -> Feedback | None:
    """Feedback in one of its usual forms. None for anything else."""
    if len(words := words.strip()) > MAX_TEXT or is_for_another_message(tokens := tokenize(words), turn.message):
        return None
    needs = Verdict.NEUTRAL if _STATES_ANSWER.match(spelled(tokens)) else Verdict.NO
    if reply := _dictated(words, tokens, Verdict.WRONG if asks(turn.reply) else needs):
        return Feedback("correction", reply)
    if len(tokens) > MAX_REMARK or _BEGS_OFF.match(spelled(tokens)):
        return None
    remark = parse(tokens)
    expected = wants_answer(turn.message) and not asks(turn.reply)  # the person wanted an answer, and has one to judge
    fact, says_wrong = fact_in(words, tokens, remark), expected and _SAYS_WRONG.match(spelled(tokens))
    if remark.asks or (has_several_sentences(fact) and not says_wrong):
        return Feedback("rejection") if says_wrong else None
    if fact and _is_hint(tokens, remark, turn, expected):
        return Feedback("hint", fact)
    if _rejects(remark, expected):
        return Feedback("rejection")
    return Feedback("praise") if _praises(tokens, remark, turn, expected) else None


def _dictated(words: str, tokens: list[Token], needs: Verdict) -> str:
    for dictation in dictations(words, tokens):
        lead = parse(dictation.lead)
        if lead.rest:  # "too cold, say: ..."
            opens_clause = dictation.lead[-1].text in (*MARKS, "but") and len(lead.rest) <= MAX_ASIDE
            if opens_clause and (dictation.firm or Verdict.WRONG in lead.opening):
                return dictation.reply
        elif dictation.firm or lead.worst <= needs:
            return dictation.reply
    return ""


def _is_hint(tokens: list[Token], remark: Remark, turn: Turn, expected: bool) -> bool:
    if Verdict.WRONG in remark.opening or CALLED_HINT.search(spelled(tokens[:MAX_ASIDE])):
        return True
    if remark.best > 0:  # "no, you're right, it is"
        return False
    on_topic = _POINTS_BACK.match(spelled(remark.fact)) or _repeats(remark.fact, f"{turn.message} {turn.reply}")
    objects = Verdict.NO in remark.opening or (not remark.verdicts and on_topic and _ACTUALLY.match(spelled(tokens)))
    return bool(objects) and not asks(turn.reply) and informs(remark, expected=expected)


def _repeats(tokens: list[Token], text: str) -> bool:
    """Whether they share a word that could name something."""
    telling = {token.text for token in tokens if len(token.text) > 4 or token.text[0].isdigit()}
    return any(token.text in telling for token in tokenize(text))


def _rejects(remark: Remark, expected: bool) -> bool:
    if remark.rest:
        return Verdict.WRONG in remark.opening and len(remark.rest) <= MAX_ASIDE
    if remark.worst == Verdict.NO:
        return expected and remark.best < 0
    return remark.worst == Verdict.WRONG


def _praises(tokens: list[Token], remark: Remark, turn: Turn, expected: bool) -> bool:
    if remark.worst <= 0:
        return False
    if remark.rest:
        backed = _BACKS_PRAISE.search(spelled(remark.rest)) or _repeats(remark.rest[-1:], turn.reply)
        return expected and remark.best == Verdict.RIGHT and len(remark.rest) <= MAX_ASIDE and bool(backed)
    if remark.best == Verdict.GOOD:
        return expected
    return not _answers_bot(tokens, turn.reply) or bool(_NAMES_REPLY.search(spelled(tokens)))


def _answers_bot(tokens: list[Token], reply: str) -> bool:
    """Of "It opens at nine. Anything else?" the first part can still be judged, though not with a yes or a no."""
    return asks(reply) and (not has_several_sentences(reply) or bool(_YES_OR_NO.match(spelled(tokens))))


def may_be_feedback(words: str, turn: Turn) -> bool:
    """Whether words that `read` makes nothing of are worth a worker's second look."""
    tokens = tokenize(words[:MAX_TEXT])
    if not 0 < len(tokens) <= MAX_REMARK or "?" in words[-30:] or _BEGS_OFF.match(spelled(tokens)):
        return False
    if is_for_another_message(tokens, turn.message):
        return False
    likely = wants_answer(turn.message) or bool(_NAMES_REPLY.search(spelled(tokens)))
    return likely and not _answers_bot(tokens, turn.reply) and len(re.findall(r"\w\w[.!]\s", words)) < 2


def read_as(kind: FeedbackKind, words: str) -> Feedback | None:
    """After that second look. None if the words hold no reply to learn, or a fact but no objection."""
    if kind in ("praise", "rejection"):
        return Feedback(kind)
    remark = parse(tokens := tokenize(words := words.strip()))
    if kind == "correction":
        dictated = (each.reply for each in dictations(words, tokens) if not parse(each.lead).rest)
        if reply := set_off(words) or next(dictated, ""):
            return Feedback(kind, reply)
    if remark.worst >= 0 and not _OBJECTS.search(spelled(tokens)):
        return None
    return Feedback("hint", fact) if (fact := fact_in(words, tokens, remark)) else Feedback("rejection")
