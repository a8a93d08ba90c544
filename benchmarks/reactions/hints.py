"""Whether the replies that the model writes after a hint take it up."""

import re
from statistics import fmean

from benchmarks import page
from benchmarks.reactions.remarks import HERE, Remark, read_table
from core.domain.lessons import Lesson
from core.model.plan import generate_offers
from core.model.shared_models import SharedModels


def run(learner: SharedModels) -> None:
    hints = [each for each in read_table(HERE / "phrasings-report.tsv") if each.kind == "hint"]
    rows = []
    for name, told in (("a thumb down alone", False), ("the hint", True)):
        uses = [takes_up(learner, each, told) for each in hints]
        rows.append([name, f"{fmean(each[0] for each in uses):.0%}", f"{fmean(map(any, uses)):.0%}"])
    page.write_table("reactions.md", "hints", ["after", "the first generated reply", "any generated reply"], rows)


def takes_up(learner: SharedModels, remark: Remark, told: bool) -> list[bool]:
    """For each generated reply, whether it has a word that only the hint brought."""
    student, turn = learner.student(), remark.turn
    student.learn(Lesson(turn.message, turn.reply, kind="rejection", hint=remark.content * told))
    (plan,) = generate_offers([student.plan(turn.message)], learner.settings.max_tokens)
    news = _words(remark.content) - _words(f"{turn.message} {turn.reply}")
    return [bool(news & _words(reply)) for reply in plan.generated]


def _words(text: str) -> set[str]:
    return set(re.findall(r"[a-z]{5,}|\d+", text.lower()))
