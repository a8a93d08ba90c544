"""Measures how often feedback is understood, and how often ordinary conversation is mistaken for feedback."""

from collections.abc import Sequence
from statistics import fmean

from benchmarks import page
from benchmarks.reactions.remarks import FEEDBACK, Remark
from core.chat import feedback
from core.chat.feedback import Feedback
from core.domain.text.plain import normalized
from core.model.memory.probe import KINDS, Probe


def run(remarks: dict[str, list[Remark]], probe: Probe) -> None:
    phrasings = remarks[FEEDBACK]
    groups = {kind: [each for each in phrasings if each.kind == kind] for kind in KINDS[1:]} | {"all": phrasings}
    rows = [[name, str(len(each)), *_shares(each, probe, is_understood, 0)] for name, each in groups.items()]
    page.write_table("reactions.md", "understood", ["feedback", "phrasings", "grammar alone", "with the probe"], rows)
    rows = [
        [name, f"{len(each):,}", *_shares(each, probe, lambda _, taken: taken is not None, 2)]
        for name, each in remarks.items()
        if name != FEEDBACK
    ]
    page.write_table("reactions.md", "mistaken", ["conversation", "messages", "grammar alone", "with the probe"], rows)


def is_understood(remark: Remark, taken: Feedback | None) -> bool:
    """Say whether a remark was read as the right kind, with a correction's exact reply or a hint's fact."""
    if not taken or taken.kind != remark.kind:
        return False
    return (
        normalized(remark.content) == normalized(taken.text)
        if taken.kind != "hint"
        else normalized(remark.content) in normalized(taken.text)
    )


def left_to_probe(remark: Remark) -> bool:
    """Say whether the grammar passes a remark on to the probe."""
    return not feedback.read(remark.words, remark.turn) and feedback.may_be_feedback(remark.words, remark.turn)


def _shares(remarks: Sequence[Remark], probe: Probe, counts, digits: int) -> list[str]:
    """Format the share of the remarks for which `counts` is true: with the grammar alone, and with the probe too."""
    first = {each: feedback.read(each.words, each.turn) for each in remarks}
    left = list(filter(left_to_probe, first))
    kinds = zip(left, probe([each.words for each in left]), strict=True)
    second = first | {each: feedback.read_as(kind, each.words) for each, kind in kinds if kind}
    return [f"{fmean(counts(each, taken[each]) for each in remarks):.{digits}%}" for taken in (first, second)]
