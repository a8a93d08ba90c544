"""Every way in which a person's state in a chat changes. Each function returns the new state.

Idle --start_waiting--> Waiting --open_offer--> Choosing --close--> Idle
                           '-----stop_waiting-----> Idle
Idle --start_editing--> Editing --stop_typing--> Idle
Idle --ask_for_question--> Quoting --stop_typing--> Idle

`start_waiting` and `close` work from any state, since a new message or a command replaces whatever was open.
"""

from dataclasses import replace

from core.domain.chats import (
    KEPT_SECONDS,
    Choosing,
    Editing,
    Idle,
    Offer,
    OpenQuestion,
    PersonState,
    PossibleLesson,
    Quoting,
    Request,
    SentFile,
    Waiting,
)
from core.domain.outgoing import Unread
from core.domain.places import Moment, Person, Place
from core.domain.text.formatted_text import FormattedText
from core.domain.text.plain import normalized

MAX_OPEN_QUESTIONS = 10  # an asker's buttons under older questions stop working
MAX_OFFER_THREADS = 10


def acted(state: PersonState, place: Place, person: Person, now: float) -> PersonState:
    """Keep the place and the person as their latest act showed them, for the events that a worker causes.

    A state lasts for as long as it is used, so its old questions are dropped here.
    """
    questions = tuple(each for each in state.questions if now - each.at < KEPT_SECONDS)
    return replace(state, place=place, person=person, questions=questions)


def start_waiting(state: PersonState, request: Request, sent_at: Moment | None = None) -> PersonState:
    """Wait for a worker. Further words are about no earlier reply, unless its rejection brought this request."""
    return replace(
        close(state),
        activity=Waiting(request),
        last_turn=request.replaces_rejected,
        last_message_at=sent_at or state.last_message_at,
    )


def told_of_delay(state: PersonState) -> PersonState:
    """Note that the person has been told that no worker is running, so that they are told only once."""
    assert isinstance(state.activity, Waiting)
    return replace(state, activity=replace(state.activity, told_of_delay=True))


def stop_waiting(state: PersonState) -> PersonState:
    assert isinstance(state.activity, Waiting)
    return replace(state, activity=Idle())


def open_offer(state: PersonState, offer: Offer) -> PersonState:
    return replace(state, activity=Choosing(offer))


def offer_shown(state: PersonState, ref: str, moment: Moment) -> PersonState:
    """Note which message shows the offer, and since when. Only words typed after that can answer it."""
    assert state.offer
    return open_offer(state, replace(state.offer, shown=moment, ref=ref))


def found_answers(state: PersonState, persona_id: str, numbers: tuple[int, ...]) -> PersonState:
    """Stop waiting for a search, and keep its result for the further pages."""
    return replace(stop_waiting(state), found_answers=(persona_id, numbers))


def start_editing(state: PersonState, persona_id: str, answer: int, now: float) -> PersonState:
    """Take the person's next words as an answer's new text."""
    return replace(close(state), activity=Editing(persona_id, answer, now), last_turn="")


def ask_for_question(state: PersonState, reply: FormattedText, now: float) -> PersonState:
    """Take the person's next words as the question that this reply answers."""
    return replace(close(state), activity=Quoting(reply.text, reply.formatting, now), last_turn="")


def stop_typing(state: PersonState) -> PersonState:
    """Stop waiting for an answer's new text, or for the question to a quoted message."""
    return replace(state, activity=Idle()) if isinstance(state.activity, Editing | Quoting) else state


def close(state: PersonState) -> PersonState:
    """Drop whatever is open."""
    return replace(state, activity=Idle(), typed_lesson=None, possible_lesson=None, last_suggested="")


def typed(state: PersonState, lesson: tuple[str, int] | None) -> PersonState:
    """Remember the persona and number of a lesson that was just typed, which /next can take back."""
    return replace(state, typed_lesson=lesson)


def may_be_lesson(state: PersonState, possible: PossibleLesson) -> PersonState:
    """Remember the words of the message that was just sent, which /learn can teach."""
    return replace(state, possible_lesson=possible)


def taught_by(state: PersonState, moment: Moment | None) -> PersonState:
    return replace(state, taught_at=moment)


def owe_note(state: PersonState, part: Unread | None) -> PersonState:
    return replace(state, unread=part)


def offered_in(state: PersonState, thread: str) -> PersonState:
    others = (each for each in state.offer_threads if each != thread)
    return replace(state, offer_threads=(*others, thread)[-MAX_OFFER_THREADS:])


def talk_about(state: PersonState, turn_id: str) -> PersonState:
    """Let the person's next words be about this exchange, or with an empty id about none."""
    return replace(state, last_turn=turn_id)


def may_sync(state: PersonState, sent: SentFile | None) -> PersonState:
    """Remember the file that the button under an import's report imports again."""
    return replace(state, file_to_sync=sent)


def drilled(state: PersonState, digests: tuple[str, ...]) -> PersonState:
    """Remember the messages or items that the person's drill has been through."""
    return replace(state, drilled=digests)


def searched(state: PersonState, words: str) -> PersonState:
    """Remember the words of a search of the lessons, for its further pages."""
    return replace(state, search=words)


def keep_question(state: PersonState, question: OpenQuestion) -> PersonState:
    """Keep an asker's message for the buttons under the bot's response to it."""
    others = (each for each in state.questions if each.id != question.id)
    return replace(state, questions=(*others, question)[-MAX_OPEN_QUESTIONS:])


def suggest(state: PersonState, question: OpenQuestion) -> PersonState:
    """Keep a question, and let a typed digit choose one of its suggestions."""
    return replace(keep_question(state, question), last_suggested=question.id)


def close_question(state: PersonState, question_id: str) -> PersonState:
    others = tuple(each for each in state.questions if each.id != question_id)
    return replace(state, questions=others, last_suggested="")


def settle_question(state: PersonState, persona_id: str, message: str) -> PersonState:
    """Drop the buttons under a message that a teacher has dealt with, so that it cannot be handed over again."""
    asked = persona_id, normalized(message)
    others = tuple(each for each in state.questions if (each.persona, normalized(each.message)) != asked)
    is_suggested = any(each.id == state.last_suggested for each in others)
    return replace(state, questions=others, last_suggested=state.last_suggested if is_suggested else "")


def disliked(state: PersonState, turn_id: str) -> PersonState:
    """Remember an asker's thumb down, so that a second tap is not counted."""
    return replace(state, last_disliked=turn_id)
