"""/stats: how a helpdesk's askers fared, and how often a teacher's choice was already the first candidate."""

from itertools import pairwise
from statistics import fmean

from core.chat.context import EventContext
from core.chat.helpdesk import stats as helpdesk_stats
from core.chat.roles import need_teacher
from core.domain.sentences import Refusal, sentence

LATEST = 5000
MAX_BARS, SMALLEST_BAR, WIDTH = 8, 5, 10


def stats_command(context: EventContext) -> None:
    """Show how a helpdesk's askers fared, and chart how often teachers chose the first candidate."""
    persona = context.persona
    need_teacher(context, persona, "see_progress")
    first = persona.last - LATEST + 1
    lessons = context.reader.search(persona, lambda lesson: bool(lesson.candidates), LATEST, first=first)[::-1]
    if weeks := context.reader.weeks(persona):
        helpdesk_stats.show(context, persona, weeks)
        if len(lessons) < SMALLEST_BAR:
            return
    if not lessons:
        raise Refusal("stats.nothing", name=persona.name)
    bars = min(max(len(lessons) // SMALLEST_BAR, 1), MAX_BARS)
    lines = [sentence("stats.title", name=persona.name)]
    for start, end in pairwise(len(lessons) * bar // bars for bar in range(bars + 1)):
        share = fmean(each.reply == each.candidates[0] and not each.rejected for each in lessons[start:end])
        bar = ("█" * round(share * WIDTH)).ljust(WIDTH, "░")
        first, last = lessons[start].number, lessons[end - 1].number
        lines.append(sentence("stats.bar", bar=bar, percent=round(100 * share), first=first, last=last))
    context.tell_lines(*lines)
