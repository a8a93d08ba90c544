"""The chat commands, which are the same on every platform."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from core.chat import access, browsing, files, managing, mistakes, offers, reactions, sharing, stats
from core.chat.events import Person
from core.chat.scene import Scene
from core.chat.state import Mode
from core.domain.personas import OWNER, Import
from core.errors import TuteeError
from core.formats.writing import FORMATS


@dataclass(frozen=True, slots=True)
class Call:
    name: str
    words: str
    mentioned: tuple[Person, ...] = ()


@dataclass(frozen=True, slots=True)
class Command:
    run: Callable[[Scene, Call], None]
    summary: str = ""  # one without is left out of the help and the menu
    grammar: str = ""  # what may follow its name on Slack, where anything else makes the whole a message


def parse(text: str, mentioned: tuple[Person, ...] = ()) -> Call | None:
    """`/name words`. A mistyped one must not become a lesson, but a path such as /usr/bin is no command."""
    match = re.fullmatch(r"/([a-zA-Z][^\s/]*)(?:\s+(.*))?", text.strip(), re.DOTALL)
    return Call(match[1].lower(), match[2] or "", mentioned) if match else None


def parse_bare(text: str, mentioned: tuple[Person, ...]) -> Call | None:
    """The same without a slash, and so only if all of it reads as a command: "help me name this" does not."""
    call = parse("/" + (text.strip() or "help"), mentioned)
    command = COMMANDS.get(call.name) if call else None
    return call if call and command and re.fullmatch(command.grammar, call.words, re.IGNORECASE | re.DOTALL) else None


def run(scene: Scene, call: Call) -> None:
    if call.name not in COMMANDS:
        raise TuteeError(f"I do not know that command. {scene.command('help')} lists the ones I do.")
    COMMANDS[call.name].run(scene, call)


def _start(scene: Scene, _: Call) -> None:
    how = f"Send {scene.how_to_ask}," if scene.place.shared else "Send me a message,"
    scene.say(
        f"Hi, I learn from you. {how} and I will offer a few replies. "
        f"Pick the best, or write a better one, and I will remember it. {scene.command('help')} has more."
    )


def _help(scene: Scene, _: Call) -> None:
    lines = [
        f"{scene.how_to_ask if name == 'ask' else scene.command(name)}: {summary}"
        for name, summary in LISTED.items()
        if name != "invite" or scene.me == OWNER
    ]
    scene.say("\n".join(["Send a message, then pick one of my replies or write a better one.", *lines]))


def _set_mode(scene: Scene, mode: Mode) -> None:
    sharing.need_full_member(scene)
    if mode == "talk" or (scene.desk.offer and scene.desk.offer.request.style == "drill"):
        offers.close(scene)
    scene.room = replace(scene.room, mode=mode)
    invited = mode != "teach" and scene.may_teach(scene.persona)
    how = f'\nTell me how I do, with {scene.command("good")}, {scene.command("bad")}, a thumb, or words: "no, say: …".'
    scene.say(f"I will {COMMANDS[mode].summary}.{how * invited}")


def _undo(scene: Scene, call: Call) -> None:
    persona = scene.persona
    if call.words.lower() == "import":
        files.undo_import(scene, persona)
    elif isinstance(change := mistakes.latest_change(scene, persona), Import):
        files.ask_to_undo(scene, persona, change.first)
    else:
        mistakes.take_back(scene, persona, change.number)


def _drill(scene: Scene, call: Call) -> None:
    if call.words.lower() == "stop":
        return stop_drill(scene)
    scene.need_to_teach(scene.persona)
    scene.desk = replace(scene.desk, drilled=())
    return offers.drill(scene)


def stop_drill(scene: Scene) -> None:
    offers.close(scene)
    scene.say("The drill is over.")


def _ask(scene: Scene, call: Call) -> None:
    if not call.words:
        raise TuteeError(f"Put a message after it: {scene.command('ask When is standup?')}")
    offers.ask(scene, call.words)


COMMANDS = {
    "start": Command(_start),
    "ask": Command(_ask, "send a message, whatever else is open", "(?!)"),
    "teach": Command(lambda scene, _: _set_mode(scene, "teach"), "offer replies to choose from"),
    "talk": Command(lambda scene, _: _set_mode(scene, "talk"), "just answer, with my best reply"),
    "auto": Command(lambda scene, _: _set_mode(scene, "auto"), "answer when sure, and offer replies when not"),
    "drill": Command(_drill, "bring the messages most worth a lesson", "(stop)?"),
    "good": Command(lambda scene, _: reactions.thumb(scene, up=True), "my last reply was right: keep it"),
    "bad": Command(lambda scene, _: reactions.thumb(scene, up=False), "my last reply was wrong: offer others"),
    "improve": Command(lambda scene, _: offers.improve(scene), "teach a better reply to your last message"),
    "skip": Command(lambda scene, _: offers.skip(scene), "close the offer and learn nothing"),
    "undo": Command(_undo, "take back your last lesson or import", "(import)?"),
    "next": Command(
        lambda scene, _: mistakes.next_command(scene),
        "what you just typed was a message, not a lesson",
    ),
    "lessons": Command(
        lambda scene, call: browsing.lessons_command(scene, call.words),
        "list the lessons, or search them",
        r'(\S*|["“].+["”]|search .+)( ?page \d+)?',
    ),
    "forget": Command(
        lambda scene, call: mistakes.forget_command(scene, call.words),
        "remove a lesson by its number, or all",
        r"#?\d*|all( yes)?",
    ),
    "persona": Command(
        lambda scene, call: managing.persona_command(scene, call.words, call.mentioned),
        "list, make, switch, describe and share personas",
        rf"\S*|({'|'.join(filter(None, managing.VERBS))}|teachers)\s.*",
    ),
    "stats": Command(lambda scene, _: stats.stats_command(scene), "chart how often the first candidate was chosen"),
    "import": Command(lambda scene, _: files.explain_import(scene), "how to teach from a file"),
    "export": Command(
        lambda scene, call: files.export_command(scene, call.words),
        f"the lessons as a file: {', '.join(FORMATS)}",
        r"\S*",
    ),
    "invite": Command(
        lambda scene, call: access.invite_command(scene, call.words),
        "let someone use this bot on Telegram",
        r"(list|remove \d+)?",
    ),
    "erase": Command(
        lambda scene, call: mistakes.erase_command(scene, call.words), "delete everything of yours", "(yes)?"
    ),
    "help": Command(_help, "this list"),
}
LISTED = {name: command.summary for name, command in COMMANDS.items() if command.summary}
