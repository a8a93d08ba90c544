"""Says what words mean while an offer is open. The person was asked for a reply, so nearly anything is one."""

import re
from typing import Literal

from core.chat.feedback.clauses import parse
from core.chat.feedback.questions import is_open_question, is_question
from core.chat.feedback.reading import CALLED_HINT, MAX_EXTRA_TOKENS, MAX_REMARK_TOKENS, Feedback, read
from core.chat.feedback.tokens import Phrases, join_tokens, tokenize
from core.chat.feedback.verdicts import Verdict
from core.domain.lessons import MAX_TEXT, Turn
from core.domain.text.plain import normalized

_YES_OR_NO = Phrases(r"yes|yeah|yep|no|nope|nah|sure|ok|okay")
_DECLINES = Phrases(r"(?:never ?mind|nvm|skip|cancel|forget it|(?:none|neither)(?: of (?:these|those|them))?)(?: ,)*$")
_GREETS = Phrases(r"(?:hi|hello|hey|bye|goodbye)(?: ,)*$")
_NAMES_CANDIDATE = Phrases(r"(?:the )?(?:first|second|third|fourth|fifth|last) one$|(?:number|option) \d$|\d is \w+$")
_DICTATES = re.compile(r"(?:\w+ , )*say (?:this )?:|(?:no|nope|wrong) .*\b(?:say|answer)\b")

Meaning = Feedback | Literal["reply", "verdict", "skip", "message"]


def read_in_offer(words: str, message: str, *, helping: bool) -> Meaning:
    """Say what the words mean when they are typed under an open offer for `message`.

    The result is a correction or a hint, or else "reply" for a reply to learn, "verdict" for a comment on the
    candidates, "skip" for declining the offer, or "message" for the person's next message.

    `helping` says that the bot made the offer unasked, in the middle of a conversation. Only then can the words decline
    the offer or go on with the conversation.
    """
    tokens = tokenize(words[:MAX_TEXT])
    line, feedback = join_tokens(tokens[:MAX_EXTRA_TOKENS]), read(words, Turn(message, ""))
    if feedback and feedback.kind == "correction" and (_DICTATES.match(line) or (helping and " say " in line)):
        return feedback
    if 0 < len(tokens) <= MAX_REMARK_TOKENS:
        remark = parse(tokens)
        # A yes or a no does not answer "when?".
        misplaced_yes_or_no = is_open_question(message) and _YES_OR_NO.match(line)
        if (
            feedback
            and feedback.kind == "hint"
            and (misplaced_yes_or_no or Verdict.WRONG in remark.opening or CALLED_HINT.search(line))
        ):
            return feedback
        judges = Verdict.WRONG in remark.verdicts or Verdict.RIGHT in remark.verdicts
        if _NAMES_CANDIDATE.match(line) or (not remark.rest and not remark.asks and (judges or misplaced_yes_or_no)):
            return "verdict"
    if helping and _DECLINES.match(line):
        return "skip"
    greets = _GREETS.match(line) and (is_question(message) or is_open_question(message))
    goes_on_talking = greets or is_question(words) or normalized(words) == normalized(message)
    return "message" if helping and goes_on_talking else "reply"
