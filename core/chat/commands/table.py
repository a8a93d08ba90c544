"""The table of chat commands, and how a line is read as one of them."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import partial

from core.chat import personas, transitions
from core.chat.answers import corrections, editing, listing
from core.chat.commands import access, browsing, groups, persona_settings, stats
from core.chat.context import EventContext
from core.chat.events import Said, Slashed
from core.chat.flows import offers, possible_lessons, quoting, reactions, undo
from core.chat.helpdesk import askers, asking, handling
from core.chat.importing import files
from core.chat.roles import Role, is_stranger, may_teach, need_full_member, need_to_teach, role_of
from core.domain.chats import Mode
from core.domain.lessons import EXPORT_FORMATS
from core.domain.personas import OWNER, Import
from core.domain.places import Person
from core.domain.sentences import Refusal, Sentence, sentence
from core.domain.text.formatted_text import FormattedText
from core.domain.text.formatting import Formatting, of_part


@dataclass(frozen=True, slots=True)
class Call:
    name: str
    words: str
    mentioned: tuple[Person, ...] = ()
    formatting: Formatting = ()  # of the words
    quoted: FormattedText | None = None  # a person's message that it was sent in answer to

    @property
    def uses_quote(self) -> bool:
        return self.quoted is not None and (self.name == "teach" or (self.name == "ask" and not self.words))

    @property
    def is_about_offer(self) -> bool:
        """Whether it does something with the person's open offer."""
        verb = self.words.lower().partition(" ")[0]
        return self.name == "skip" or (self.name == "inbox" and verb in ("dismiss", "reply", "search"))


class For(IntEnum):
    """Whose help lists a command. Each also sees the commands of those before it."""

    ASKERS = 0
    MEMBERS = 1
    TEACHERS = 2
    STAFF = 3
    OWNERS = 4
    BOT_OWNER = 5


@dataclass(frozen=True, slots=True)
class Command:
    """The catalogue has each listed command's line of help, under `summary`."""

    run: Callable[[EventContext, Call], None]
    grammar: str = ""  # what may follow its name after a platform's one command; anything else makes a message of it
    needs_persona: bool = True
    is_listed: bool = True
    audience: For = For.TEACHERS  # a stranger can run only those for askers


def parse(typed: Said | Slashed) -> Call | None:
    """Read typed text as a command, or return None if it is none.

    A mistyped command is still one, so that it does not become a lesson, but a path such as /usr/bin is not. After a
    platform's one command there is no slash to go by, so all of the text must fit: "help me name this" is a message.
    """
    if isinstance(typed, Said) and typed.forwarded:
        return None
    line = typed.text.strip() if isinstance(typed, Said) else f"/{typed.text.strip() or 'help'}"
    if not (match := re.fullmatch(r"/([a-zA-Z][^\s/]*)(?:\s+(.*))?", line, re.DOTALL)):
        return None
    words = match[2] or ""
    call = Call(match[1].lower(), words, typed.mentioned, of_part(typed.text, typed.formatting, words))
    if isinstance(typed, Said):
        return replace(call, quoted=typed.quoted)
    command = COMMANDS.get(call.name)
    return call if command and re.fullmatch(command.grammar, call.words, re.IGNORECASE | re.DOTALL) else None


def needs_persona(call: Call) -> bool:
    """Say whether the chat must have a persona before the command runs."""
    if call.name == "persona":
        return persona_settings.needs_persona(call.words)
    return call.name in COMMANDS and COMMANDS[call.name].needs_persona


def run(context: EventContext, call: Call) -> None:
    if call.name not in COMMANDS:
        raise Refusal("command.unknown")
    if COMMANDS[call.name].audience > For.ASKERS and is_stranger(context):
        raise Refusal("asker.can_only_ask")
    COMMANDS[call.name].run(context, call)


def summaries(audience: For = For.BOT_OWNER) -> dict[str, Sentence]:
    """Return what each listed command does, for the help and for a platform's menu."""
    return {
        name: sentence(f"summary.{name}", formats=EXPORT_FORMATS)
        for name, command in COMMANDS.items()
        if command.is_listed and command.audience <= audience
    }


def _audience(context: EventContext) -> For:
    """Return which commands work for this person here."""
    persona = personas.current(context)
    if context.me == OWNER:
        return For.BOT_OWNER
    if is_stranger(context) or (persona and context.person.guest and askers.is_helpdesk(context, persona)):
        return For.ASKERS
    if persona and role_of(context, persona) < Role.TEACHER:
        return For.MEMBERS
    if not persona or role_of(context, persona) is Role.OWNER:
        return For.OWNERS
    return For.STAFF if askers.is_staff(context, persona) else For.TEACHERS


def _is_refused(context: EventContext, name: str) -> bool:
    """Say whether a teachers' command is for the staff alone here, because the persona is a helpdesk."""
    persona = personas.current(context)
    if not (persona and askers.is_helpdesk(context, persona)) or askers.is_staff(context, persona):
        return False
    return name == "drill" or (name == "improve" and not askers.may_have_offers(context, persona))


def _is_asker(context: EventContext) -> bool:
    """Say whether this person's plain messages get replies, and never an offer."""
    persona = personas.current(context)
    if persona and askers.is_helpdesk(context, persona):
        return askers.only_asks(context, persona, by_command=False)
    return is_stranger(context)


def _start(context: EventContext, _: Call) -> None:
    if _is_asker(context):
        context.tell(sentence("asker.start_shared") if context.place.shared else sentence("asker.start"))
    else:
        context.tell(sentence("command.start_shared") if context.place.shared else sentence("command.start"))


def _help(context: EventContext, call: Call) -> None:
    """List the commands that work for this person here."""
    if (audience := _audience(context)) is For.ASKERS:
        _start(context, call)
        context.tell(sentence("asker.help"))
        return
    lines = [
        sentence("command.help_ask", summary=summary)
        if name == "ask"
        else sentence("command.help_line", name=name, summary=summary)
        for name, summary in summaries(audience).items()
        if not _is_refused(context, name)
    ]
    context.tell_lines(sentence("command.help_for_askers") if _is_asker(context) else sentence("command.help"), *lines)


def _teach(context: EventContext, call: Call) -> None:
    if call.quoted:
        quoting.teach_quoted(context, call.quoted, call.words)
    else:
        _set_mode(context, "teach")


def _set_mode(context: EventContext, mode: Mode) -> None:
    """Switch the chat's mode, and say what that means for this person."""
    need_full_member(context)
    if mode == "talk" or offers.is_drilling(context):
        offers.close(context)
    context.room = replace(context.room, mode=mode)
    persona, lines = context.persona, [sentence(f"mode.{mode}")]
    if mode != "talk" and askers.shows_offers_to_all(context.place):
        lines.append(sentence("mode.only_when_asked"))
    if mode != "talk" and _is_asker(context) and may_teach(context, persona):
        lines.append(sentence("mode.not_for_askers_in_group" if context.place.shared else "mode.not_for_askers"))
    if mode != "teach" and may_teach(context, persona) and not askers.reacts_as_asker(context, persona):
        lines.append(sentence("reaction.how" if mode == "talk" else "reaction.how_without_words"))
    context.tell_lines(*lines)


def _undo(context: EventContext, call: Call) -> None:
    persona = context.persona
    if call.words.lower() == "import":
        files.undo_import(context, persona)
    elif isinstance(change := undo.latest_change(context, persona), Import):
        files.ask_to_undo(context, persona, change.first)
    else:
        undo.take_back(context, persona, change.number)


def _drill(context: EventContext, call: Call) -> None:
    """Run `/drill` or `/drill stop`. A helpdesk's drill goes through its inbox."""
    if call.words.lower() == "stop":
        offers.stop_drill(context)
        return
    need_to_teach(context, context.persona)
    context.state = transitions.drilled(context.state, ())
    if askers.is_helpdesk(context, context.persona):
        handling.open_next(context, context.persona, drill=True)
    else:
        offers.drill(context)


def _ask(context: EventContext, call: Call) -> None:
    if not (message := call.words or (call.quoted.text if call.quoted else "")):
        raise Refusal("command.ask_what")
    offers.ask(context, message, by_command=True, is_own=bool(call.words))


_NEVER = "(?!)"  # after a platform's one command, any text is a message already
COMMANDS = {
    "start": Command(_start, needs_persona=False, is_listed=False, audience=For.ASKERS),
    "ask": Command(_ask, _NEVER, audience=For.ASKERS),
    "teach": Command(_teach),
    "talk": Command(lambda context, _: _set_mode(context, "talk")),
    "auto": Command(lambda context, _: _set_mode(context, "auto")),
    "drill": Command(_drill, "(stop)?"),
    "inbox": Command(
        lambda context, call: handling.inbox_command(context, call.words, call.formatting),
        r"(dismiss|here|daily|(reply|search)\s.*)?",
        audience=For.STAFF,
    ),
    "send": Command(lambda context, _: asking.send_command(context), is_listed=False, audience=For.ASKERS),
    "good": Command(lambda context, _: reactions.thumb(context, up=True), audience=For.ASKERS),
    "bad": Command(lambda context, _: reactions.thumb(context, up=False), audience=For.ASKERS),
    "improve": Command(lambda context, _: offers.improve(context)),
    "skip": Command(lambda context, _: handling.answer(context, context.state.offer, partial(offers.skip, context))),
    "undo": Command(_undo, "(import)?"),
    "next": Command(lambda context, _: undo.next_command(context)),
    "learn": Command(lambda context, _: possible_lessons.teach(context)),
    "answers": Command(lambda context, call: listing.answers_command(context, call.words), r"[^?]*"),
    "answer": Command(
        lambda context, call: editing.answer_command(context, call.words), r"#?\d*|#?\d+ (add|detach|merge)\b.*"
    ),
    "edit": Command(
        lambda context, call: editing.edit_command(context, call.words, call.formatting), r"(#?\d+(\s.*)?)?"
    ),
    "retire": Command(lambda context, call: editing.retire_command(context, call.words), r"#?\d*"),
    "all": Command(lambda context, _: corrections.on_latest_lesson(context, corrections.apply_to_all), is_listed=False),
    "variant": Command(lambda context, _: corrections.on_latest_lesson(context, corrections.keep_both)),
    "lessons": Command(
        lambda context, call: browsing.lessons_command(context, call.words), r'(\S*|["“].+["”]|search .+)( ?page \d+)?'
    ),
    "forget": Command(lambda context, call: undo.forget_command(context, call.words), r"#?\d*|all( yes)?"),
    "persona": Command(
        lambda context, call: persona_settings.persona_command(context, call.words, call.mentioned),
        rf"\S*|({'|'.join(persona_settings.RESERVED_NAMES)})\s.*",
        audience=For.MEMBERS,
    ),
    "stats": Command(lambda context, _: stats.stats_command(context)),
    "import": Command(lambda context, _: files.explain_import(context), audience=For.OWNERS),
    "export": Command(lambda context, call: files.export_command(context, call.words), r"\S*", audience=For.OWNERS),
    "invite": Command(
        lambda context, call: access.invite_command(context, call.words),
        r"(list|remove \d+)?",
        needs_persona=False,
        audience=For.BOT_OWNER,
    ),
    "groups": Command(
        lambda context, call: groups.groups_command(context, call.words),
        _NEVER,
        needs_persona=False,
        audience=For.BOT_OWNER,
    ),
    "block": Command(
        lambda context, call: access.block_command(context, call.words, is_blocked=True),
        _NEVER,
        needs_persona=False,
        audience=For.BOT_OWNER,
    ),
    "unblock": Command(
        lambda context, call: access.block_command(context, call.words, is_blocked=False),
        _NEVER,
        needs_persona=False,
        is_listed=False,
    ),
    "erase": Command(
        lambda context, call: undo.erase_command(context, call.words),
        "(yes)?",
        needs_persona=False,
        audience=For.ASKERS,
    ),
    "help": Command(_help, needs_persona=False, audience=For.ASKERS),
}
