"""What the command line does. It goes through the chat rules as the bot's owner, in a place of its own."""

from collections.abc import Callable, Sequence

from core.app.chats.events import Events
from core.app.chats.imports import Importer, make_plan
from core.app.chats.rule_run import AS_OPERATOR
from core.app.forgetting.cleanups import Cleanups
from core.chat import personas
from core.chat.commands import access, groups, persona_settings, sharing
from core.chat.context import EventContext
from core.chat.importing import imports
from core.chat.importing.planning import ImportOptions, Plan, Target
from core.domain.lessons import Lesson
from core.domain.personas import OWNER, Persona, persona_name
from core.domain.sentences import Refusal
from core.store.store import Store

MAX_NAMED = 20  # personas, in the refusal of an unknown name


class Operator:
    def __init__(self, store: Store, events: Events, cleanups: Cleanups) -> None:
        self._store, self._events, self._cleanups = store, events, cleanups

    def find(self, qualified_name: str, *, create: bool = False) -> Persona:
        """Return the persona with that name. `faq` is the owner's, and `telegram:42/faq` is someone else's."""
        return self._events.apply(*AS_OPERATOR, lambda context: _find(context, qualified_name, create=create))

    def import_lessons(
        self,
        qualified_name: str,
        lessons: Sequence[Lesson],
        description: str = "",
        options: ImportOptions = ImportOptions(),
    ) -> imports.Result:
        persona = self.find(qualified_name, create=True)
        return Importer(self._store, self._cleanups, *AS_OPERATOR, persona.id).add(lessons, description, options)

    def plan_import(self, qualified_name: str, lessons: Sequence[Lesson], options: ImportOptions) -> Plan:
        """Return what an import would do. Nothing is stored, so a persona that does not exist yet is not made."""

        def target(context: EventContext) -> Target:
            return imports.target(context, _find(context, qualified_name, create=True).id)

        return make_plan(self._store, self._events.look(*AS_OPERATOR, target), lessons, options)

    def undo_import(self, qualified_name: str) -> int:
        """Forget the lessons of a persona's latest import, and return how many that was."""
        persona_id = self.find(qualified_name).id

        def rule(context: EventContext) -> int:
            if not (persona := personas.find(context, persona_id)):
                raise Refusal("files.no_import", name=qualified_name)
            return imports.undo(context, persona)

        count = self._events.apply(*AS_OPERATOR, rule)
        self._cleanups.finish(persona_id)
        return count

    def assign(self, qualified_name: str, team: str, *, undo: bool = False) -> None:
        """Make a persona the default of a workspace or a group, or take it away from there again."""
        rule = sharing.unassign if undo else sharing.assign
        self._events.apply(
            *AS_OPERATOR, lambda context: rule(context, _find(context, qualified_name, create=False), team)
        )

    def invite(self) -> str:
        """Return a new link that lets one person in. It is the owner's until someone has claimed the bot."""
        return self._events.apply(*AS_OPERATOR, access.invite)[1]

    def has_owner(self) -> bool:
        return bool(self._events.look(*AS_OPERATOR, lambda context: context.reader.owner_account()))

    def disable_groups_without_access(self, is_allowed: Callable[[str], bool]) -> int:
        """Disable each group whose enabler is neither invited nor `is_allowed` any more. Return how many that was."""

        def rule(context: EventContext) -> int:
            def has_lost_access(person_id: str) -> bool:
                is_owner_or_unknown = context.identity(person_id) in (OWNER, "")
                return not (is_owner_or_unknown or is_allowed(person_id) or context.reader.is_member(person_id))

            return groups.disable_where(context, has_lost_access)

        return self._events.apply(*AS_OPERATOR, rule)


def _find(context: EventContext, qualified_name: str, *, create: bool) -> Persona:
    """Return the persona with a qualified name, make it if asked to, or refuse with the names that exist."""
    owner, _, name = qualified_name.strip().rpartition("/")
    owner, name = owner or OWNER, persona_name(name)
    existing = context.reader.personas(owner)
    if persona := next((each for each in existing if each.name == name), None):
        return persona
    if create and (existing or owner == OWNER):
        return personas.create(context, owner, persona_settings.free_name(context, owner, name), OWNER)
    if names := tuple(each.qualified_name for each in existing[:MAX_NAMED]):
        raise Refusal("persona.unknown_name", name=qualified_name, names=names)
    raise Refusal("persona.unknown_name_and_none", name=qualified_name)
