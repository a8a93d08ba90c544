"""Bringing a persona into a chat: switching to it, and the codes that lend it to another chat."""

from dataclasses import replace

from core.chat import offers
from core.chat.effects import SavePersona
from core.chat.roles import Role
from core.chat.scene import Scene
from core.domain.personas import Persona, Share
from core.domain.text import counted, digest
from core.errors import TuteeError

MAX_SHARES = 100
HANDLE = 6  # characters of a code's digest, by which an owner revokes it


def need_full_member(scene: Scene) -> None:
    if scene.place.shared and scene.person.guest:
        raise TuteeError("Only full members of this team may change how this chat uses tutee.")


def switch(scene: Scene, persona: Persona, note: str) -> None:
    offers.close(scene)
    scene.use(persona)
    scene.say(note, audience="room")


def share(scene: Scene, words: str) -> None:
    persona, right = scene.persona, words.strip().lower()
    scene.need(Role.OWNER, persona, "share it")
    if right not in ("use", "teach"):
        lines = [
            f"{key[:HANDLE]}: {'teach' if each.may_teach else 'use'}, {each.room or 'not used yet'}"
            for key, each in persona.shares.items()
        ]
        use, teach, revoke = (scene.command(f"persona {rest}") for rest in ("share use", "share teach", "unshare"))
        return scene.say("\n".join([*lines, f"{use} or {teach} makes a code for one chat. {revoke} revokes codes."]))
    if len(persona.shares) >= MAX_SHARES:
        raise TuteeError(f"It has {MAX_SHARES} codes already: revoke some with {scene.command('persona unshare')}.")
    code = f"{persona.id}-{scene.token(20)}"
    scene.do(SavePersona(replace(persona, shares=persona.shares | {digest(code): Share(right == "teach")})))
    reads = " and read its lessons" if right == "teach" else ""
    return scene.say(
        f'This lets one other chat {right} "{persona.name}"{reads}. Send there, on Slack with "tutee " after the '
        f"slash:\n/persona join {code}\nTo revoke it: {scene.command(f'persona unshare {digest(code)[:HANDLE]}')}",
        audience="secret",
    )


def unshare(scene: Scene, words: str) -> None:
    """Revoke one code, given whole or by its handle, or else all of them."""
    persona, which = scene.persona, words.strip().lower()
    scene.need(Role.OWNER, persona, "revoke its codes")
    kept = {
        key: each
        for key, each in persona.shares.items()
        if which not in ("", "all", key[:HANDLE]) and key != digest(which)
    }
    if not (count := len(persona.shares) - len(kept)):
        raise TuteeError(f"There is no such code. {scene.command('persona share')} lists them.")
    scene.do(SavePersona(replace(persona, shares=kept)))
    scene.say(f"Revoked {counted(count, 'code')}.")


def join(scene: Scene, words: str) -> None:
    need_full_member(scene)
    code, here = words.strip().lower(), scene.place.address
    persona, key = scene.library.persona(code.partition("-")[0]), digest(code)
    if not persona or key not in persona.shares or persona.shares[key].room not in ("", here):
        raise TuteeError("That code is wrong, revoked or in use by another chat. Ask the persona's owner for one.")
    scene.do(SavePersona(replace(persona, shares=persona.shares | {key: replace(persona.shares[key], room=here)})))
    scene.room = replace(scene.room, shares=scene.room.shares | {persona.id: key})
    switch(scene, persona, f'This chat now uses "{persona.name}".')
