"""Taking lessons back: /undo, /next, /forget and /erase."""

from dataclasses import replace

from core.chat import offers
from core.chat.effects import Button, ErasePerson, Forget, ForgetAll
from core.chat.roles import Role
from core.chat.scene import Scene
from core.domain.lessons import Lesson, Turn
from core.domain.personas import Import, Persona
from core.domain.text import counted, normalized
from core.errors import TuteeError


def latest_change(scene: Scene, persona: Persona) -> Lesson | Import:
    """This person's last lesson, or the import that it came in."""
    imported = [each for each in persona.imports if scene.is_me(each.by)]
    if imported or any(map(scene.is_me, scene.library.tallies(persona.id))):
        for lesson in scene.library.newest(persona.id):
            if batch := next((each for each in imported if each.first <= lesson.number <= each.last), None):
                return batch
            if scene.is_me(lesson.teacher):
                return lesson
    raise TuteeError(f'You have given "{persona.name}" no lesson to undo.')


def take_back(scene: Scene, persona: Persona, number: int, tapped: str = "") -> Lesson:
    """Forget a lesson. If it was a reaction, the chat is again as it was before, so another can follow."""
    lesson = forget(scene, persona, number, tapped, spare_exchange=True)
    if lesson.feedback and lesson.candidates and persona.id == scene.persona.id:
        for exchange in scene.exchanges:
            if exchange.turn == Turn(lesson.message, lesson.reply) and exchange.at <= lesson.at:
                scene.amend(exchange, Turn(lesson.message, lesson.candidates[0]))
    return lesson


def forget(scene: Scene, persona: Persona, number: int, tapped: str = "", *, spare_exchange: bool = False) -> Lesson:
    scene.need(Role.TEACHER, persona, "forget a lesson")
    if not (lesson := scene.library.lesson(persona.id, number)):
        raise TuteeError(f'"{persona.name}" has no lesson {number}. {scene.command("lessons")} lists those it has.')
    if scene.role(persona) < Role.OWNER:
        if not scene.is_me(lesson.teacher):
            scene.need(Role.OWNER, persona, "forget another teacher's lesson")
        scene.need_unlocked(persona)
    scene.do(Forget(persona.id, number, number, spare_exchange and bool(lesson.feedback)))
    if lesson.rejected:
        offers.close_help(scene, Turn(lesson.message, lesson.reply))
    if scene.desk.typed == (persona.id, number):
        scene.desk = replace(scene.desk, typed=("", 0))
    twins = [
        str(other.number)
        for other in scene.library.lessons_for(persona.id, lesson.message)
        if other.number != number
        and (normalized(other.reply), other.rejected) == (normalized(lesson.reply), lesson.rejected)
    ]
    verb = "rejected" if lesson.rejected else "taught"
    also = f" The same reply was also {verb} in lesson {', '.join(twins)}." if twins else ""
    scene.say(f"Forgot lesson {number}.{also}", replaces=tapped)
    return lesson


def next_command(scene: Scene) -> None:
    persona_id, number = scene.desk.typed
    if not (persona := scene.find(persona_id)):
        raise TuteeError("That works right after words that I took as a lesson, and sends them as a message instead.")
    meant_as_message(scene, persona, number)


def meant_as_message(scene: Scene, persona: Persona, number: int, tapped: str = "") -> None:
    """The typed lesson was the person's next message all along."""
    lesson = scene.library.lesson(persona.id, number)
    if lesson and (not scene.is_me(lesson.teacher) or persona.id != scene.persona.id):
        raise TuteeError("Only the teacher who typed that may send it as a message, to the same persona.")
    lesson = take_back(scene, persona, number, tapped)
    offers.ask(scene, lesson.feedback or lesson.reply)


def forget_command(scene: Scene, words: str) -> None:
    persona, words = scene.persona, " ".join(words.lower().lstrip("#").split())
    if words.isdecimal() and len(words) < 10:
        forget(scene, persona, int(words))
    elif words == "all":
        scene.need(Role.OWNER, persona, "forget all its lessons")
        yes = Button("Forget all", f"wipe:{persona.id}:{persona.last}", scene.command("forget all yes"))
        count = scene.library.count(persona.id)
        scene.confirm(f'Forget all {counted(count)} of "{persona.name}"? That cannot be undone.', yes)
    elif words == "all yes":
        forget_all(scene, persona, persona.last)
    else:
        raise TuteeError(f"Say which: {scene.command('forget 3')} or {scene.command('forget all')}.")


def forget_all(scene: Scene, persona: Persona, last: int, tapped: str = "") -> None:
    scene.need(Role.OWNER, persona, "forget all its lessons")
    need_unchanged(persona, last)
    scene.do(ForgetAll(persona.id))
    scene.say(f'"{persona.name}" has forgotten everything.', replaces=tapped)


def need_unchanged(persona: Persona, last: int) -> None:
    """An old button must not destroy lessons that were given after its question."""
    if persona.last != last:
        raise TuteeError(f'"{persona.name}" has had new lessons since I asked. Give the command again.')


def erase_command(scene: Scene, words: str) -> None:
    if scene.place.shared:
        raise TuteeError("Send that to me in a private chat.")
    if words.lower() == "yes":
        return erase(scene)
    return scene.confirm(
        "Erase everything of yours: your personas, your lessons in others, and your chats? That cannot be undone.",
        Button("Erase everything", f"erase:{scene.now:.0f}", scene.command("erase yes")),
    )


def erase(scene: Scene, tapped: str = "") -> None:
    scene.do(ErasePerson(scene.me))
    scene.say(
        "Everything of yours is erased. Lessons that others gave stay, even if you asked the question.", replaces=tapped
    )
