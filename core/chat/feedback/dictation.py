"""Finds the reply that a teacher dictates: "no, say: ...", "the answer is ...", "you should have said ..."."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from core.chat.feedback.tokens import COLON, PAUSE, QUOTE, Phrases, Token, join_tokens, tokenize
from core.chat.feedback.verdicts import Verdict, judge

MAX_LEAD = 20  # how many tokens may come before a cue, which is a phrase such as "you should say"
TAIL = 60  # how many characters at the end of a reply are searched for "instead", "please" and the like

_SAY = r"(?:say|answer|reply|respond|tell (?:them|people|users|customers|everyone))"
_SAID = r"(?:said|answered|replied|responded|told (?:them|people))"
_HOW = r"(?: with| instead| something like| (?:like )?(?:this|that|so|the following)(?= :| instead))*"
_TELL = _SAY + _HOW
_ANSWER = r"(?:answer|reply|response|wording|phrasing)"
_FITTING = r"(?:correct|right|proper|real|actual|better|best|good|nicer|ideal|expected|preferred|more \w+)"
_WHEN = r"(?:when|whenever|if|next time) (?:(?!you )\S+ ){0,2}(?:ask\w*|says?) "
_YOU = r"(?:(?:what |i think )?you |it )?"

# These cues dictate a reply, whatever follows them.
_CERTAIN_CUES = Phrases(
    rf"{_YOU}(?:should|must|need to|have to|ought to)(?: just| always| simply)? {_TELL}(?: is)?",
    rf"{_YOU}(?:should|shouldve|ought to)(?: have| of)?(?: just)? {_SAID}{_HOW}(?: is| was)?",
    rf"(?:youre|your|you are|you were) (?:supposed|meant) to {_TELL}",
    rf"(?:i|id|i would) (?:want|wanted|expected|like|prefer|rather|need) you(?: to)? (?:{_SAY}|{_SAID}){_HOW}",
    rf"(?:instead|next time|from now on|in (?:the )?future|going forward|always)(?: ,| please| just| you)* {_TELL}",
    rf"(?:it would be )?(?:better|nicer) to {_SAY}",
    rf"(?:the )?{_ANSWER} (?:i wanted|i was looking for|you should give) (?:is|was)",
    rf"{_WHEN}(?:\S+ ){{1,8}}?(?:you )?{_TELL}",
    rf"(?:the |an? |your )?{_FITTING} {_ANSWER}(?: here| to that)? (?:is|was|(?:would|should|must) (?:be|have been))",
    rf"(?:the |your )?{_ANSWER} should (?:be|have been|say|read)",
    rf"(?:change|update|correct|set) (?:your |the |that )?{_ANSWER} to",
    r"^(?:(?:bro|ok|okay|no|nah) (?:, )?)?just say",
)
# These cues are ordinary speech too, unless a no, a colon or quotation marks go with them.
_AMBIGUOUS_CUES = Phrases(
    rf"(?:(?:could|can|would) you |how about |try |you (?:can |could )?|just |simply |kindly )*"
    rf"(?:{_SAY}|saying|answering|replying)(?! is | was ){_HOW}",
    rf"you (?:could have|couldve)(?: just)? {_SAID}",
    rf"(?:the )?(?:answers|{_ANSWER}(?: here| to that)? (?:is|was))(?: actually| always)?",
    r"(?:it |that )?(?:should|shouldve) (?:be|read|have been|been)",
    r"(?:replace|change|correct) (?:it|that|this) (?:with|to)",
)
# These cues count only with a colon or quotation marks.
_LABEL_CUES = Phrases(
    rf"(?:the |a )?(?:{_FITTING} )?{_ANSWER}|correction|better|instead|correct (?:one|version)(?: is)?|more like",
    rf"(?:just )?(?:try|use|write|put|go with)(?: this| that)?(?: one| {_ANSWER})?(?: instead)?",
    rf"i was (?:looking for|expecting)|(?:heres|here is|this is) (?:what|how|a|the) (?:\S+ ){{0,3}}(?:say|{_ANSWER})",
)
_CUE_AFTER_REPLY = re.compile(
    rf"(?is)(?:(?:no|nope|wrong)[\s,.!-]+)?(.+?),? (?:is|was|would be) "
    rf"(?:(?:the|a) {_FITTING} {_ANSWER}|the answer(?: i wanted)?|what you should(?: have|'ve) said)\W*"
)
_POINTS_BACK = re.compile(r"(?i)\b(?:that|this|it|what|which)\b")
_COURTESY = re.compile(
    r"(?i)(?:[\s,.]+(?:instead(?: of .*)?|please|(?<=[,”\"] )next time|from now on|in future|thanks|thank you))+[.!?]?$"
)
_QUOTED = re.compile(r"""(?s)["“„«`]([^"“”]+)["”“»`]|['‘]((?:(?!\s['‘]).)+)['’]""")
# After a cue, these words say how to answer, and are not the reply itself.
_NO_REPLY = Phrases(
    r"(?:that|it|this|so|something|anything|nothing|more|again)(?: \w+| .*again.*)?(?: [,?])*$",
    r"(?:all|fine|ok|okay|enough|alright)(?: , .*| thanks| ,)?$|yes or no|you (?:dont|do not|cant)",
    r"using|me|to|when|why|(?:hi|hello|thanks|bye) to|not|too|more|less|(?:my|the) question|(?:just )?one word",
    r"(?:\w{4,}(?<!ita|emi|ici)ly|shorter|longer|nicer|better|simpler|clearer|friendlier|different)(?: ,| please)*$",
)
# "Write: a haiku" is a request to the bot, unless a "no" comes first.
_REQUEST = re.compile(r"(?:just )?(?:write|put|use(?! this))|answer.*\?")
_IN_A_MANNER = re.compile(r"(?:answer|reply|respond)(?: with)?$")  # "in French", "with a link"
_RULE = re.compile(rf"{_WHEN}(?P<subject>(?:\S+ ){{1,8}}?)(?:you )?{_SAY}\b")
_GENERIC_WORDS = {
    ",",
    '"',
    "?",
    "about",
    "again",
    "for",
    "it",
    "just",
    "me",
    "please",
    "question",
    "that",
    "the",
    "this",
    "you",
}


@dataclass(frozen=True, slots=True)
class Dictation:
    """One way to read a message as a dictated reply."""

    lead: list[Token]  # the tokens before the cue
    reply: str
    certain: bool  # whether this is a dictation even if the lead holds no "no"


def find_dictations(message: str, tokens: list[Token]) -> Iterator[Dictation]:
    """Yield each way to read the message as a dictated reply, with the earliest cue first."""
    line, at = join_tokens(tokens[: 2 * MAX_LEAD]), 0
    for first, token in enumerate(tokens[:MAX_LEAD]):
        for cue in (_CERTAIN_CUES, _AMBIGUOUS_CUES, _LABEL_CUES):
            if found := cue.match(line, at):
                end = first + found[0].count(" ")
                reply, marked = _reply_after_cue(message[tokens[end].end :], tokens[end + 1 :])
                if not marked and _IN_A_MANNER.search(found[0]):
                    if reply and not re.match(r"(?i)(?:in|an?|is|was) ", reply):
                        yield Dictation(tokens[:first], reply, certain=False)
                elif reply and (marked or cue is not _LABEL_CUES):
                    is_request = marked and _REQUEST.match(found[0] + ("?" if reply.endswith("?") else ""))
                    yield Dictation(tokens[:first], reply, certain=cue is _CERTAIN_CUES or (marked and not is_request))
        at += len(token.text) + 1
    if len(tokens) < MAX_LEAD and (found := _CUE_AFTER_REPLY.fullmatch(message)) and not _POINTS_BACK.search(found[1]):
        yield Dictation([], _reply_after_cue(found[1], [])[0], certain=True)


def quoted_or_after_colon(message: str) -> str:
    """Return the text that is in quotation marks or after a colon, or an empty string if there is none."""
    found = re.search(r'["“„«]([^"“”„«»]+)["”“»]|(?::|->)\s+(.+)', message, re.DOTALL)
    return _reply_after_cue(found[1] or found[2], [])[0] if found else ""


def is_for_another_message(tokens: list[Token], message: str) -> bool:
    """Say whether the tokens give a rule for something other than `message`, as "when I say hi, say hello" may."""
    rule = _RULE.search(join_tokens(tokens[: 2 * MAX_LEAD]))
    subject = set(rule["subject"].split()) - _GENERIC_WORDS if rule else set()
    return bool(subject) and not subject <= {token.text for token in tokenize(message)}


def _reply_after_cue(text: str, tokens: list[Token]) -> tuple[str, bool]:
    """Return the reply in the text after a cue, and whether a colon, a dash or quotation marks set it off.

    The reply is empty if the text judges the last reply, or only says how to answer.
    """
    dashed = text.lstrip().startswith(("- ", "–", "—"))
    text = re.sub(r"^(?:[-=]>|[:=,–—→]|-\s)", "", text.strip()).lstrip()
    bare = text[:-TAIL] + _COURTESY.sub("", text[-TAIL:])
    if quoted := _QUOTED.fullmatch(bare) or _QUOTED.fullmatch(bare.rstrip(" .!?")):
        return (quoted[1] or quoted[2]).strip(), True
    opening, line = tokens[0].text if tokens else "", join_tokens(tokens[:MAX_LEAD])
    if opening == COLON or dashed:
        return text, True
    judges = judge(line.partition(f" {PAUSE}")[0]) not in (None, Verdict.NEUTRAL) and opening != "no"
    if judges or opening in (QUOTE, PAUSE) or _NO_REPLY.match(line):
        return "", False
    return re.sub(r"(?i)^that (?=(?:i|it|we|they|there|the|you)\b)", "", bare), False
