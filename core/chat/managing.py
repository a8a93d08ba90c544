"""/persona: listing, making, switching, describing, renaming and deleting personas, and who may teach them."""

from collections.abc import Callable
from dataclasses import replace

from core.chat import offers, sharing
from core.chat.effects import Button, DeletePersona, SavePersona
from core.chat.events import Person
from core.chat.mistakes import need_unchanged
from core.chat.roles import Role, teachers_of
from core.chat.scene import Scene
from core.domain.personas import MAX_DESCRIPTION, Persona, persona_name
from core.domain.text import counted
from core.errors import TuteeError


def persona_command(scene: Scene, words: str, mentioned: tuple[Person, ...]) -> None:
    verb, rest = [*words.split(maxsplit=1), "", ""][:2]
    if verb.lower() == "teachers":
        _teachers(scene, rest, mentioned)
    elif action := VERBS.get(verb.lower()):
        action(scene, rest)
    else:
        _use(scene, words)


def _list(scene: Scene, _: str) -> None:
    lines = []
    for persona in scene.reachable():
        count = scene.library.count(persona.id)
        facts = [counted(count), "locked" * persona.locked, persona.description]
        mark = "▸" if persona.id == scene.persona.id else "·"
        lines.append(f"{mark} {scene.label(persona)}: {', '.join(filter(None, facts))}")
    lines.append(f"{scene.command('persona NAME')} switches. Also: new NAME, describe TEXT, rename NAME, delete.")
    scene.say("\n".join(lines))


def _lookup(scene: Scene, name: str) -> Persona:
    name, reachable = name.strip().lower(), scene.reachable()
    found = [each for each in reachable if scene.label(each) == name] or [p for p in reachable if p.name == name]
    if not found:
        raise TuteeError(
            f"There is no such persona here. {scene.command('persona')} lists them, "
            f"and {scene.command('persona new NAME')} makes one."
        )
    return found[0]


def _use(scene: Scene, name: str) -> None:
    sharing.need_full_member(scene)
    persona = _lookup(scene, name)
    sharing.switch(scene, persona, f'This chat now uses "{scene.label(persona)}".')


def _new(scene: Scene, name: str) -> None:
    sharing.need_full_member(scene)
    persona = scene.create(_free_name(scene, scene.home, name), scene.me)
    sharing.switch(scene, persona, f'Made "{persona.name}", and this chat now uses it.')


def unreserved(name: str) -> str:
    if name in VERBS or name == "teachers":
        raise TuteeError(f'"{name}" is one of the words of the persona command: choose another name.')
    return name


def _free_name(scene: Scene, owner: str, text: str) -> str:
    name = unreserved(persona_name(text))
    if any(persona.name == name for persona in scene.library.personas(owner)):
        raise TuteeError(f'There is a persona called "{name}" already: choose another name.')
    return name


def _describe(scene: Scene, text: str) -> None:
    persona, text = scene.persona, " ".join(text.split())
    if not text:
        hint = f"{scene.command('persona describe TEXT')} sets it, and {scene.command('persona describe -')} clears it."
        return scene.say(f"{persona.description or 'It has no description.'}\n{hint}")
    scene.need(Role.OWNER, persona, "describe it")
    if len(text) > MAX_DESCRIPTION:
        raise TuteeError(f"A description is a line or two, of up to {MAX_DESCRIPTION} characters. Please shorten it.")
    scene.do(SavePersona(replace(persona, description="" if text == "-" else text)))
    return scene.say(f'"{persona.name}" has {"no" if text == "-" else "its new"} description.')


def _rename(scene: Scene, text: str) -> None:
    *old, new = text.split(maxsplit=1) or [""]
    persona = _lookup(scene, old[0]) if old else scene.persona
    scene.need(Role.OWNER, persona, "rename it")
    name = _free_name(scene, persona.owner, new)
    scene.do(SavePersona(replace(persona, name=name)))
    scene.say(f'"{persona.name}" is now "{name}".')


def _delete(scene: Scene, text: str) -> None:
    name, _, answer = text.partition(" ")
    persona = _lookup(scene, name) if name else scene.persona
    if answer.strip().lower() == "yes":
        return delete(scene, persona, persona.last)
    scene.need(Role.OWNER, persona, "delete it")
    command = scene.command(f"persona delete {scene.label(persona)} yes")
    return scene.confirm(
        f'Delete "{persona.name}" and its {counted(scene.library.count(persona.id))}? That cannot be undone.',
        Button("Delete", f"delete:{persona.id}:{persona.last}", command),
    )


def delete(scene: Scene, persona: Persona, last: int, tapped: str = "") -> None:
    scene.need(Role.OWNER, persona, "delete it")
    need_unchanged(persona, last)
    if persona.id == scene.room.persona:
        offers.close(scene)
        scene.room = replace(scene.room, persona="")
    scene.do(DeletePersona(persona.id))
    scene.say(f'Deleted "{persona.name}".', replaces=tapped)


def _set_lock(scene: Scene, locked: bool) -> None:
    persona = scene.persona
    scene.need(Role.OWNER, persona, "lock or unlock it")
    scene.do(SavePersona(replace(persona, locked=locked)))
    scene.say(f'"{persona.name}" is locked: it answers, and takes no lessons.' if locked else "Unlocked.")


def _teachers(scene: Scene, words: str, mentioned: tuple[Person, ...]) -> None:
    persona = scene.persona
    if words:
        scene.need(Role.OWNER, persona, "choose its teachers")
    if persona.owner != scene.place.team:
        raise TuteeError(f"Only a team's persona has a list of teachers. {scene.command('persona share')} lends one.")
    if words:
        first = words.split()[0].lower()
        if len(words.split()) - (first in ("everyone", "owners")) > sum(len(p.name.split()) for p in mentioned):
            raise TuteeError('Name the teachers by mention (on Telegram, by id), or say "everyone" or "owners".')
        listed = {scene.identity(person.id): person.name for person in mentioned}
        persona = replace(persona, members_teach=first == "everyone", teachers=listed)
        scene.do(SavePersona(persona))
    scene.say(f'"{persona.name}" may be taught by {teachers_of(persona)}.')


VERBS: dict[str, Callable[[Scene, str], None]] = {
    "": _list,
    "list": _list,
    "new": _new,
    "create": _new,
    "use": _use,
    "switch": _use,
    "describe": _describe,
    "rename": _rename,
    "delete": _delete,
    "lock": lambda scene, _: _set_lock(scene, True),
    "unlock": lambda scene, _: _set_lock(scene, False),
    "share": sharing.share,
    "unshare": sharing.unshare,
    "join": sharing.join,
}
