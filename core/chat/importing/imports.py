"""Says who may import, notes a finished import, and undoes one. Chats and the command line both come here."""

from dataclasses import dataclass, replace

from core.chat import personas
from core.chat.context import EventContext
from core.chat.effects import Forget
from core.chat.importing.planning import ImportOptions, Plan, Target
from core.chat.importing.report import Report
from core.chat.roles import EVERYONE, need_owner, need_unlocked
from core.domain.personas import Import, Persona
from core.domain.places import Person
from core.domain.sentences import Refusal
from core.domain.text.plain import digest

KEPT_IMPORTS = 20  # how many of the latest imports can be undone as one


@dataclass(frozen=True, slots=True)
class Result:
    persona: Persona
    first: int  # the number of the first new lesson
    added: int  # how many lessons the log gained, with edits and retirements
    report: Report


def need_to_import(context: EventContext, persona_id: str) -> Persona:
    if not (persona := personas.find(context, persona_id)):
        raise Refusal("files.persona_gone_before_import")
    need_owner(context, persona, "import")
    if persona.locked and context.place.capabilities.is_local:
        raise Refusal("files.locked", name=persona.qualified_name)
    need_unlocked(context, persona)
    return persona


def target(context: EventContext, persona_id: str) -> Target:
    """Return what a plan needs of a persona. The operator imports into a private persona on its owner's behalf."""
    persona, by = need_to_import(context, persona_id), Person(context.me, context.person.name)
    if context.place.capabilities.is_local:
        by = Person(persona.owner if persona.creator == persona.owner else context.me)
    return Target(persona, by, context.reader.has_memory())


def record(context: EventContext, plan: Plan, first: int, description: str, options: ImportOptions) -> Result:
    """Note a finished import with its persona, which takes the file's description unless it has its own."""
    persona, by, report = need_to_import(context, plan.target.persona.id), plan.target.by.id, plan.report
    if options.kind:
        persona = replace(persona, kind=options.kind, kind_is_chosen=True)
    elif report.new_kind and persona.kind_is_chosen:  # an owner chose one while the import ran
        report = replace(report, new_kind=None)
    elif report.new_kind:
        persona = replace(persona, kind=report.new_kind)
    if plan.lessons:
        has_others = any(lesson.teacher not in ("", by) for lesson in plan.lessons)
        done = Import(first, first + len(plan.lessons) - 1, by, has_other_teachers=has_others)
        done = replace(done, made_helpdesk=bool(report.new_kind) and not options.kind)
        if description and not persona.description:
            persona = replace(persona, description=description, described_by=by)
            done = replace(done, description=digest(description))
        # An import of other teachers' lessons is never dropped from the list, as erasing one of them must know of it.
        latest = (*persona.imports, done)
        older = (each for each in latest[:-KEPT_IMPORTS] if each.has_other_teachers)
        persona = replace(persona, imports=(*older, *latest[-KEPT_IMPORTS:]))
    context.save(persona)
    return Result(persona, first, len(plan.lessons), report)


def find(context: EventContext, persona: Persona, first: int | None = None) -> tuple[Import, int]:
    """Return the import that began at a number, or else the latest, with how many of its lessons are left."""
    for each in reversed(persona.imports):
        if first in (None, each.first) and (count := context.reader.count(persona, each.first, each.last)):
            return each, count
    if first:
        raise Refusal("files.no_such_import", name=persona.name)
    raise Refusal("files.no_import", name=persona.name)


def undo(context: EventContext, persona: Persona, first: int | None = None) -> int:
    """Forget an import's lessons with the description and kind that it gave, and return how many lessons that was."""
    need_owner(context, persona, "undo_import")
    undone, count = find(context, persona, first)
    if digest(persona.description) == undone.description:
        persona = replace(persona, description="", described_by="")
    # Those for whom it was provided as a helpdesk must not get improvised replies until the next import.
    stays_helpdesk = persona.kind_is_chosen or persona.teams or context.reader.default_for(EVERYONE) == persona.id
    if undone.made_helpdesk and not stays_helpdesk and count == context.reader.count(persona):
        persona = replace(persona, kind="character")
    context.save(replace(persona, imports=tuple(each for each in persona.imports if each != undone)))
    context.do(Forget(persona.id, undone.first, undone.last))
    return count
