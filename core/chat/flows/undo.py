"""Takes lessons back: /undo, /next, /forget and /erase."""

from core.chat import history, personas, transitions
from core.chat.context import EventContext
from core.chat.effects import ErasePerson, Forget, ForgetAll
from core.chat.flows import offers
from core.chat.helpdesk import askers
from core.chat.roles import Role, need_owner, need_teacher, need_unlocked, role_of
from core.domain import actions
from core.domain.lessons import CHANGE_KINDS, Lesson, Turn
from core.domain.outgoing import Button
from core.domain.personas import OWNER, Import, Persona
from core.domain.sentences import Refusal, Sentence, sentence
from core.domain.text.plain import normalized


def ask_to_confirm(context: EventContext, question: Sentence, yes: Button) -> None:
    """Ask before something that cannot be undone. A typed "no" to that is not feedback on the reply before it."""
    context.tell(question, buttons=(yes, Button(sentence("button.keep"), actions.Keep())))
    context.state = transitions.talk_about(context.state, "")


def latest_change(context: EventContext, persona: Persona) -> Lesson | Import:
    """Return this person's last lesson, or the import that it came in."""
    imports = [each for each in persona.imports if context.is_me(each.by)]

    def is_mine(lesson: Lesson) -> bool:
        return context.is_me(lesson.teacher) or any(each.holds(lesson.number) for each in imports)

    if imports or any(map(context.is_me, context.reader.tallies(persona))):
        for lesson in context.reader.search(persona, is_mine, 1):
            return next((each for each in imports if each.holds(lesson.number)), lesson)
    raise Refusal("undo.nothing", name=persona.name)


def take_back(context: EventContext, persona: Persona, number: int, tapped: str = "") -> Lesson:
    """Forget a lesson. If it was a reaction, the chat is again as it was before, so that another can follow."""
    lesson = forget(context, persona, number, tapped, spare_exchange=True)
    if lesson.kind == "correction" and lesson.candidates and persona.id == context.persona.id:
        for exchange in history.exchanges(context):
            if exchange.turn == lesson.turn and exchange.at <= lesson.at:
                history.amend(context, exchange, Turn(lesson.message, lesson.candidates[0]), lesson.replaces)
    return lesson


def may_forget(context: EventContext, persona: Persona, lesson: Lesson) -> bool:
    """An owner may forget any lesson, and a teacher their own while the persona is not locked."""
    role = role_of(context, persona)
    return _owns_anywhere(context, persona) or (
        role is Role.TEACHER and context.is_me(lesson.teacher) and not persona.locked
    )


def _owns_anywhere(context: EventContext, persona: Persona) -> bool:
    """Say whether this person owns the persona or the whole bot, even if this chat only has the persona on loan."""
    role = role_of(context, persona)
    made_it = role is Role.TEACHER and context.is_me(persona.creator) and not context.person.guest
    return role is Role.OWNER or made_it or (role > Role.NONE and (context.me == OWNER or context.is_me(persona.owner)))


def forget(
    context: EventContext, persona: Persona, number: int, tapped: str = "", *, spare_exchange: bool = False
) -> Lesson:
    """Forget one lesson if this person may, and tell them where its reply is still in use."""
    if not _owns_anywhere(context, persona):
        need_teacher(context, persona, "forget")
    if not (lesson := context.reader.lesson(persona, number)):
        raise Refusal("undo.no_such_lesson", name=persona.name, number=number)
    if not may_forget(context, persona, lesson):
        if context.is_me(lesson.teacher):
            need_unlocked(context, persona)
        need_owner(context, persona, "forget_others")
    context.do(Forget(persona.id, number, number, spare_exchange and bool(lesson.feedback)))
    if lesson.rejected:
        offers.close_if_replacing(context, lesson.turn)
    if context.state.typed_lesson == (persona.id, number):
        context.state = transitions.typed(context.state, None)
    told, buttons = [sentence("undo.forgot", number=number), *_duplicates(context, persona, lesson)], list[Button]()
    if lesson.kind in CHANGE_KINDS:
        told.append(sentence("undo.change_undone", number=lesson.answer))
    elif not spare_exchange and (other := _other_wording(context, persona, lesson)):
        told.append(sentence("undo.lives_on", number=other.answer, quoted=other.message))
        retire = actions.RetireAnswer(persona.id, other.answer)
        buttons.append(Button(sentence("button.retire"), retire, f"retire {other.answer}"))
    context.tell(*told, buttons=tuple(buttons), replaces=tapped)
    return lesson


def _other_wording(context: EventContext, persona: Persona, lesson: Lesson) -> Lesson | None:
    """Return another lesson for which the bot goes on giving this lesson's answer, if there is one."""
    answers = context.reader.answers(persona)
    if not lesson.is_wording or not (answer := answers.get(lesson.answer)) or answer.is_retired:
        return None
    return next((each for each in answers.wordings(answer) if each.number != lesson.number), None)


def _duplicates(context: EventContext, persona: Persona, lesson: Lesson) -> list[Sentence]:
    """Name the other lessons that say the same as this one, if there are any."""
    if not (lesson.is_wording or lesson.rejected):
        return []
    verdict = normalized(lesson.reply), lesson.rejected
    numbers = tuple(
        str(other.number)
        for other in reversed(context.reader.lessons_for(persona, lesson.message))
        if other.number != lesson.number and (normalized(other.reply), other.rejected) == verdict
    )
    if not numbers:
        return []
    if lesson.rejected:
        return [sentence("undo.also_rejected", numbers=numbers)]
    return [sentence("undo.also_taught", numbers=numbers)]


def next_command(context: EventContext) -> None:
    persona_id, number = context.state.typed_lesson or ("", 0)
    if not (persona := personas.find(context, persona_id)):
        raise Refusal("undo.nothing_typed")
    send_as_message(context, persona, number)


def send_as_message(context: EventContext, persona: Persona, number: int, tapped: str = "") -> None:
    """Take back a typed lesson that was meant as the person's next message, and send it as that."""
    lesson = context.reader.lesson(persona, number)
    if lesson and (not context.is_me(lesson.teacher) or persona.id != context.persona.id):
        raise Refusal("undo.typed_by_another")
    lesson = take_back(context, persona, number, tapped)
    offers.ask(context, lesson.feedback or lesson.reply, "reply" if askers.shows_offers_to_all(context.place) else None)


def forget_command(context: EventContext, words: str) -> None:
    """Run `/forget N`, `/forget all` or `/forget all yes`."""
    persona, words = context.persona, " ".join(words.lower().lstrip("#").split())
    if words.isdecimal() and len(words) < 10:
        forget(context, persona, int(words))
    elif words == "all":
        need_owner(context, persona, "forget_all")
        question = sentence("undo.forget_all_question", count=context.reader.count(persona), name=persona.name)
        action = actions.ForgetEverything(persona.id, persona.last)
        ask_to_confirm(context, question, Button(sentence("button.forget_all"), action, "forget all yes"))
    elif words == "all yes":
        forget_all(context, persona, persona.last)
    else:
        raise Refusal("undo.say_which")


def forget_all(context: EventContext, persona: Persona, last: int, tapped: str = "") -> None:
    need_owner(context, persona, "forget_all")
    need_unchanged(persona, last)
    context.do(ForgetAll(persona.id))
    context.tell(sentence("undo.forgot_all", name=persona.name), replaces=tapped)


def need_unchanged(persona: Persona, last: int) -> None:
    """Refuse an old button, which would destroy lessons that were given after its question."""
    if persona.last != last:
        raise Refusal("confirm.outdated", name=persona.name)


def erase_command(context: EventContext, words: str) -> None:
    if context.place.shared:
        raise Refusal("erase.only_in_private")
    if words.lower() == "yes":
        erase(context)
    else:
        yes = Button(sentence("button.erase"), actions.Erase(round(context.now)), "erase yes")
        ask_to_confirm(context, sentence("erase.question"), yes)


def erase(context: EventContext, tapped: str = "") -> None:
    context.do(ErasePerson(context.me))
    context.tell(sentence("erase.done"), replaces=tapped)
