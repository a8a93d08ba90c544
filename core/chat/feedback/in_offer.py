"""What words mean while an offer is open. The person was asked for a reply, so nearly anything is one."""

import re
from typing import Literal

from core.chat.feedback.clauses import parse
from core.chat.feedback.questions import is_open_question, is_question
from core.chat.feedback.reading import CALLED_HINT, MAX_ASIDE, MAX_REMARK, Feedback, read
from core.chat.feedback.tokens import phrases, spelled, tokenize
from core.chat.feedback.verdicts import Verdict
from core.domain.lessons import MAX_TEXT, Turn
from core.domain.text import normalized

_ASSENTS = phrases(r"yes|yeah|yep|no|nope|nah|sure|ok|okay")
_DECLINES = phrases(r"(?:never ?mind|nvm|skip|cancel|forget it|(?:none|neither)(?: of (?:these|those|them))?)(?: ,)*$")
_GREETS = phrases(r"(?:hi|hello|hey|bye|goodbye)(?: ,)*$")
_NAMES_CANDIDATE = phrases(r"(?:the )?(?:first|second|third|fourth|fifth|last) one$|(?:number|option) \d$|\d is \w+$")
_DICTATES = re.compile(r"(?:\w+ , )*say (?:this )?:|(?:no|nope|wrong) .*\b(?:say|answer)\b")

Meaning = Feedback | Literal["reply", "verdict", "skip", "message"]


def read_in_offer(words: str, message: str, *, helping: bool) -> Meaning:
    """An offer of help came unasked, in the middle of a talk, so more of what follows it is still that talk."""
    tokens = tokenize(words[:MAX_TEXT])
    line, taken = spelled(tokens[:MAX_ASIDE]), read(words, Turn(message, ""))
    if taken and taken.kind == "correction" and (_DICTATES.match(line) or (helping and " say " in line)):
        return taken
    if 0 < len(tokens) <= MAX_REMARK:
        remark = parse(tokens)
        unanswering = is_open_question(message) and _ASSENTS.match(line)  # a yes or a no does not answer "when?"
        if (
            taken
            and taken.kind == "hint"
            and (unanswering or Verdict.WRONG in remark.opening or CALLED_HINT.search(line))
        ):
            return taken
        judges = Verdict.WRONG in remark.verdicts or Verdict.RIGHT in remark.verdicts
        if _NAMES_CANDIDATE.match(line) or (not remark.rest and not remark.asks and (judges or unanswering)):
            return "verdict"
    if helping and _DECLINES.match(line):
        return "skip"
    greets = _GREETS.match(line) and (is_question(message) or is_open_question(message))
    return (
        "message" if helping and (greets or is_question(words) or normalized(words) == normalized(message)) else "reply"
    )
