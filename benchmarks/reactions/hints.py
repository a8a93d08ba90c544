"""Measures whether the replies that the model writes after a hint make use of it."""

import re
from statistics import fmean

from benchmarks import page
from benchmarks.reactions.remarks import HERE, Remark, read_table
from core.domain.lessons import Lesson
from core.model.plan import generate_offers
from core.model.shared_models import SharedModels


def run(models: SharedModels) -> None:
    hints = [each for each in read_table(HERE / "phrasings-report.tsv") if each.kind == "hint"]
    rows = []
    for name, told in (("a thumb down alone", False), ("the hint", True)):
        uses = [uses_hint(models, each, told) for each in hints]
        rows.append([name, f"{fmean(each[0] for each in uses):.0%}", f"{fmean(map(any, uses)):.0%}"])
    page.write_table("reactions.md", "hints", ["after", "the first generated reply", "any generated reply"], rows)


def uses_hint(models: SharedModels, remark: Remark, told: bool) -> list[bool]:
    """Reject a reply, with its hint if `told`, and say for each generated reply whether it has a word from the hint."""
    persona_model, turn = models.new_persona(), remark.turn
    persona_model.learn(Lesson(turn.message, turn.reply, kind="rejection", hint=remark.content if told else ""))
    (plan,) = generate_offers([persona_model.plan(turn.message)], models.settings.max_tokens)
    new_words = _words(remark.content) - _words(f"{turn.message} {turn.reply}")
    return [bool(new_words & _words(reply)) for reply in plan.generated]


def _words(text: str) -> set[str]:
    return set(re.findall(r"[a-z]{5,}|\d+", text.lower()))
