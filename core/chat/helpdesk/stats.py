"""/stats for a helpdesk: how its askers fared week by week, and which answers were given and disliked most."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import accumulate

from core.chat.context import EventContext
from core.chat.helpdesk import inbox, notices
from core.domain.inbox import Week, week_of
from core.domain.personas import Persona
from core.domain.sentences import Sentence, sentence

WEEKS, TOP = 8, 3


def show(context: EventContext, persona: Persona, weeks: Mapping[int, Week]) -> None:
    """Tell the person the counts for the latest weeks, and the most given and most disliked answers."""
    questions = (item for item in inbox.waiting(context, persona) if item.kind == "question")
    left = Counter(week_of(asking.at) for item in questions for asking in item.askings)
    lines = [sentence("helpdesk_stats.title", name=persona.name)]
    for start in sorted(weeks, reverse=True)[:WEEKS]:
        lines += _week(start, weeks[start], left[start])
    given, disliked = context.reader.usage(persona)
    lines += _top(context, persona, sentence("helpdesk_stats.most_given"), given)
    lines += _top(context, persona, sentence("helpdesk_stats.most_disliked"), disliked)
    context.tell_lines(*lines)


def _week(start: int, week: Week, left: int) -> Iterator[Sentence]:
    """Yield a week's line of counts, and one for the median wait if any asker heard back."""
    counts = Counter(week.outcomes)
    yield sentence(
        "helpdesk_stats.week",
        date=start,
        count=counts.total(),
        answered=counts["answered"],
        suggested=counts["suggested"],
        handed_over=counts["handed_over"],
        unknown=counts["unknown"],
        left=left,
    )
    waits = sorted(week.waits)
    for wait, so_far in zip(waits, accumulate(week.waits[each] for each in waits), strict=True):
        if 2 * so_far >= sum(week.waits.values()):
            yield sentence("helpdesk_stats.median_wait", wait=notices.duration(wait))
            return


def _top(context: EventContext, persona: Persona, title: Sentence, counts: Mapping[int, int]) -> Iterator[Sentence]:
    """List the answers with the highest counts. A merged answer counts towards the one that it joined."""
    answers, totals = context.reader.answers(persona), Counter[int]()
    for number, count in Counter(counts).most_common(10 * TOP):
        if answer := answers.get(number):
            totals[answer.number] += count
    if totals:
        yield title
    for number, count in totals.most_common(TOP):
        answer = answers.get(number)
        assert answer
        yield sentence("helpdesk_stats.row", number=number, count=count, quoted=answer.text)
