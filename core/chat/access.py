"""Who gets in at all: the owner, those whom the settings allow, and those invited."""

from dataclasses import replace

from core.chat.effects import Admit, Dismiss, Invite, SavePersona
from core.chat.scene import Scene
from core.chat.state import Library
from core.domain.personas import OWNER
from core.domain.text import digest
from core.errors import TuteeError


def is_allowed(scene: Scene) -> bool:
    return scene.person.allowed or scene.me == OWNER or scene.library.is_member(scene.person.id)


def need_access(scene: Scene) -> None:
    account = scene.person.account
    if scene.place.gated and not scene.room.enabled:
        raise TuteeError(f"I am not enabled in this group. Someone who may use me can send {scene.command('start')}.")
    if not scene.place.gated and not is_allowed(scene):
        raise TuteeError(f"Sorry, this bot is private. Ask its owner for an invitation. Your id is {account}.")


def enter(scene: Scene, code: str) -> None:
    """/start: enables a group, or uses up an invitation."""
    if scene.place.gated:
        scene.room = replace(scene.room, enabled=scene.room.enabled or is_allowed(scene))
        return
    role = scene.library.invitation(digest(code)) if code else None
    if role == "owner" and not scene.library.owner_account():
        _hand_over_personas(scene)
        scene.do(Admit(digest(code), scene.person, as_owner=True))
        scene.say(f"You own this bot now. {scene.command('invite')} lets others in.")
        scene.me = OWNER
    elif role == "member" and not is_allowed(scene):
        scene.do(Admit(digest(code), scene.person, as_owner=False))
        scene.person = replace(scene.person, allowed=True)


def _hand_over_personas(scene: Scene) -> None:
    """What the new owner made as an allowed user stays theirs."""
    taken = {persona.name for persona in scene.library.personas(OWNER)}
    for persona in scene.library.personas(scene.me):
        name = f"{persona.name[:27]}-{scene.token(4)}" if persona.name in taken else persona.name
        scene.do(SavePersona(replace(persona, owner=OWNER, name=name)))


def invitation(library: Library, code: str) -> tuple[Invite, str]:
    """An invitation and its link: the owner's, until there is one."""
    if not (link := library.invite_link()):
        raise TuteeError("Invitations are for Telegram: set TUTEE_TELEGRAM_TOKEN and run `tutee up` once.")
    return Invite(digest(code), "member" if library.owner_account() else "owner"), link + code


def invite_command(scene: Scene, words: str) -> None:
    if scene.me != OWNER or scene.place.shared:
        raise TuteeError("Only the bot's owner may invite people, in their own chat with it.")
    verb, _, account = words.lower().partition(" ")
    if not verb:
        invite, link = invitation(scene.library, scene.token(24))
        scene.do(invite)
        scene.say(f"This link lets one person in{' as the owner' * (invite.role == 'owner')}, within a week:\n{link}")
    elif verb == "remove" and scene.library.is_member(person := f"telegram:{account.strip()}"):
        scene.do(Dismiss(person))
        scene.say("Removed. Their personas are kept, in case you invite them again.")
    else:
        lines = [f"{key.partition(':')[2]}: {name}" for key, name in scene.library.members().items()]
        hint = f"{scene.command('invite remove ID')} shuts one out."
        scene.say("\n".join([*lines, hint]) if lines else "Nobody has come by invitation yet.")
