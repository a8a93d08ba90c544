"""Files in a chat: one that an owner sends is imported, and /export sends one.

The rules decide who may. The reading and writing is an errand in the outbox, so it survives a restart, and the outbox
holds no lesson.
"""

import re

from core.chat import imports
from core.chat.effects import Button, Export, Fetch
from core.chat.events import Attached, Fetched, Person
from core.chat.roles import Role, is_terminal
from core.chat.scene import Scene
from core.domain.personas import Persona
from core.domain.text import counted
from core.errors import TuteeError
from core.formats.writing import FORMATS

MAX_BYTES = 20 * 2**20  # the most that Telegram hands to a bot
TOO_LARGE = f"In a chat I take files of up to {MAX_BYTES // 2**20} MB. `tutee import` takes larger ones."


def is_media(mime_type: str | None) -> bool:
    return (mime_type or "").startswith(("image/", "audio/", "video/"))


def asks_for_import(caption: str) -> bool:
    """Where many people talk, files are shown around for other reasons too."""
    return bool(re.match(r"\s*/?import\b", caption, re.IGNORECASE))


def explain_import(scene: Scene) -> None:
    if is_terminal(scene.place):
        return scene.say(f"In another terminal, run: tutee import FILE --persona {scene.persona.qualified_name}")
    how = "with a mention of me" if scene.place.has_one_command else "as a reply to me"
    where = f', {how} and with the word "import"' if scene.place.shared else ""
    return scene.say(
        f"Send me a file{where}: a sheet of questions and answers, a data set or a chat export. "
        "Options go in its caption, such as --dry-run or --speaker NAME."
    )


def attached(scene: Scene, event: Attached) -> None:
    _need_to_import(scene, scene.persona)
    if event.file.size > MAX_BYTES:
        raise TuteeError(TOO_LARGE)
    scene.say(f"Reading {event.file.name}…")
    scene.say(fetch=Fetch(scene.persona.id, event.file, event.caption))


def fetched(scene: Scene, event: Fetched) -> None:
    if not (persona := scene.find(event.persona)):
        raise TuteeError("That file's persona is no longer here, so nothing was imported.")
    _need_to_import(scene, persona)
    by = Person(scene.me, scene.person.name)
    added, effects = imports.take_in(scene.library, persona, event.lessons, event.description, by, scene.now)
    scene.effects += effects
    known = imports.tally(added, len(event.lessons))
    note = f'"{persona.name}" has {counted(added, "new lesson")}.{known}\n{event.skips}'.strip()
    scene.say(note, buttons=(_undo_button(scene, persona, persona.last + 1, "Undo"),) if added else ())


def _need_to_import(scene: Scene, persona: Persona) -> None:
    scene.need(Role.OWNER, persona, "import a file")
    scene.need_unlocked(persona)


def ask_to_undo(scene: Scene, persona: Persona, first: int) -> None:
    """One /undo too many must not take a whole file with it."""
    scene.need(Role.OWNER, persona, "undo an import")
    count, _ = imports.undo(scene.library, persona, first)
    yes = _undo_button(scene, persona, first, "Undo the import")
    scene.confirm(f"Your latest change was an import. Forget its {counted(count)}?", yes)


def undo_import(scene: Scene, persona: Persona, first: int | None = None, tapped: str = "") -> None:
    scene.need(Role.OWNER, persona, "undo an import")
    count, effects = imports.undo(scene.library, persona, first)
    scene.effects += effects
    scene.say(f"Undid the import of {counted(count)}.", replaces=tapped)


def _undo_button(scene: Scene, persona: Persona, first: int, label: str) -> Button:
    return Button(label, f"unimport:{persona.id}:{first}", scene.command("undo import"))


def export_command(scene: Scene, words: str) -> None:
    """For owners alone, and in private: lessons carry what their teachers said before them."""
    persona, name = scene.persona, words.strip().lower() or "jsonl"
    scene.need(Role.OWNER, persona, "export its lessons")
    if name not in FORMATS:
        raise TuteeError(f"The formats are {', '.join(FORMATS)}: for instance, {scene.command('export csv')}.")
    if not scene.library.count(persona.id):
        raise TuteeError(f'"{persona.name}" has no lessons to export.')
    if scene.place.shared:
        scene.say("I am sending them to you in private.")
    scene.say(f'The lessons of "{persona.name}", as {name}:', export=Export(persona.id, name), audience="secret")
