"""What an import does, as values and as the lines that the command line and the chats both show."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from core.domain.lessons import Turn
from core.domain.personas import Kind, Persona
from core.domain.sentences import Sentence, sentence

SHOWN = 5  # rows of each list


@dataclass(slots=True)
class Report:
    """Each `Turn` is a question with the text of its answer. A planner fills the report in as it goes."""

    learned: int = 0  # the file's lessons that are new or changed
    known: int = 0  # and its other lessons
    added: list[Turn] = field(default_factory=list)  # a sheet's new questions
    changed: list[Turn] = field(default_factory=list)  # its changed rows, with their new text
    kept_corrections: int = 0  # its unchanged rows whose questions the bot answers otherwise, or not at all
    overruled: list[Turn] = field(default_factory=list)  # what changed rows replaced, if that came from a chat
    missing_answers: list[Turn] = field(default_factory=list)  # imported earlier, and no longer in the sheet
    missing_wordings: list[Turn] = field(default_factory=list)  # the same, of answers that stay
    is_synced: bool = False  # what is missing is retired or detached
    new_kind: Kind | None = None
    is_kind_chosen: bool = False  # the importer asked for the new kind

    @property
    def can_sync(self) -> bool:
        return bool(self.missing_answers or self.missing_wordings) and not self.is_synced


def lines(report: Report, persona: Persona, *, is_dry_run: bool, on_command_line: bool) -> Iterator[Sentence]:
    """Yield the lines of a report. A dry run's say what would happen."""
    name = persona.qualified_name if on_command_line else persona.name
    tense = "would" if is_dry_run else "did"
    if is_dry_run or on_command_line:
        summary = sentence(f"files.{tense}.learn", name=name, count=report.learned)
    else:
        summary = sentence("files.imported", name=name, count=report.learned)
    yield sentence("files.with_known", summary=summary, known=report.known) if report.known else summary
    if is_dry_run:
        yield from _list(sentence("files.would.add", count=len(report.added)), report.added)
    yield from _list(sentence(f"files.{tense}.change", count=len(report.changed)), report.changed)
    yield from _list(sentence(f"files.{tense}.overrule", count=len(report.overruled)), report.overruled)
    if report.kept_corrections:
        yield sentence(f"files.{tense}.keep", count=report.kept_corrections)
    answers, wordings, is_synced = report.missing_answers, report.missing_wordings, report.is_synced
    yield from _list(
        sentence(f"files.{tense}.retire" if is_synced else "files.missing_answers", count=len(answers)), answers
    )
    yield from _list(
        sentence(f"files.{tense}.detach" if is_synced else "files.missing_wordings", count=len(wordings)), wordings
    )
    if report.can_sync:
        yield sentence("files.how_to_sync")
    if report.new_kind:
        yield sentence(f"files.{tense}.become_{report.new_kind}", name=name)
    if report.new_kind and not report.is_kind_chosen:
        yield sentence("files.how_to_switch_by_option" if on_command_line else "files.how_to_switch")


def _list(title: Sentence, turns: Sequence[Turn]) -> Iterator[Sentence]:
    if turns:
        yield title
    for turn in turns[:SHOWN]:
        reply = sentence("files.cell", quoted=turn.reply) if turn.reply else sentence("files.no_reply")
        yield sentence("files.row", message=sentence("files.cell", quoted=turn.message), reply=reply)
    if len(turns) > SHOWN:
        yield sentence("files.more_rows", rest=len(turns) - SHOWN)
