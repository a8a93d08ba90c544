"""Several people do random things to one helpdesk, which is assigned to two teams and open to everyone."""

from collections import Counter
from dataclasses import replace

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from core.chat.commands import sharing
from core.chat.events import Found, Mentioned, Proposed, Said, Shown, Slashed, Tapped
from core.chat.helpdesk import notices
from core.domain.lessons import Lesson
from core.domain.lookups import Lookup
from core.domain.outgoing import OpenOffer, Reply
from core.domain.places import Moment, Place
from core.store import access
from tests.support.chats import CANDIDATES
from tests.support.helpdesks import FAQ, GROUP, PRINTER, Colleague, public, unsure
from tests.support.stores import MemoryStore
from tests.support.world import everything_in

GENERATED = tuple(replace(each, text=f"made up {each.text}") for each in CANDIDATES)
STAFF = {"telegram:1", "slack:admin", "telegram:admin"}
COMMANDS = [
    *["inbox", "inbox dismiss", "inbox reply Soon.", "inbox reply #2 Soon.", "inbox search printer", "drill"] * 2,
    *["inbox here", "inbox daily", "skip", "send", "good", "bad", "improve", "undo", "next", "all", "variant", "stats"],
    *["help", "talk", "auto", "teach", "retire 1", "edit 1 Moved.", "answer 2 merge 1", "forget 1", "answers", "0"],
    *["persona lock", "persona unlock", "persona guests on", "persona guests off"],
]
LOOKUPS = {
    "unknown": lambda message: Lookup((), message),
    "unsure": unsure,
    "sure": lambda _: PRINTER,
    "sure, with others": lambda message: replace(PRINTER, suggestions=unsure(message).suggestions[1:]),
    "half answered": lambda message: replace(PRINTER, unanswered=message),
    "human": lambda _: Lookup(small_talk="wants_human"),
}
STEPS = st.lists(
    st.tuples(
        st.integers(0, 9),
        st.one_of(
            st.tuples(st.just("asks"), st.sampled_from(list(LOOKUPS)), st.booleans()),
            st.tuples(st.just("taps"), st.integers(0, 7), st.booleans()),
            st.tuples(st.just("taps"), st.integers(0, 2), st.just(False)),
            st.tuples(st.just("commands"), st.sampled_from(COMMANDS), st.none()),
            st.tuples(st.just("teaches"), st.sampled_from(["Ask security.", "1", "0"]), st.none()),
            st.tuples(st.just("waits"), st.sampled_from([40, 700, 90_000]), st.none()),
        ),
    ),
    min_size=15,
    max_size=40,
)


class Office:
    """Each person has a question of their own, which holds their name, and one that they share with the others."""

    def __init__(self, store):
        self.store, self.sent, self.clock, self.taught = store, [], 0, ""
        self.owner = owner = Colleague(store, "1", Place("telegram", "1"))
        owner.imports([Lesson(question, answer, source="sheet") for question, answer in FAQ.items()])
        owner.command("persona open")
        owner.at(GROUP).command("start")
        self.persona_id = owner.persona.id
        for team in (GROUP.team, "slack:T1"):
            self.apply(lambda context, persona, team=team: sharing.assign(context, persona, team))
        admin, bob = Colleague(store, "admin", admin=True), Colleague(store, "bob")
        self.people = [
            owner, admin, Colleague(store, "admin", GROUP, admin=True), bob, bob.at(public("1")),
            Colleague(store, "cy", public("1")), Colleague(store, "dee", public("2", "C7", is_restricted=True)),
            Colleague(store, "guest", public("1"), guest=True), Colleague(store, "eve", GROUP, allowed=False),
            Colleague(store, "fay", Place("telegram", "fay"), allowed=False),
        ]  # fmt: skip

    def apply(self, rule):
        def run(context):
            rule(context, context.stored_persona(self.persona_id))
            self.check([each.message for each in context.effects if hasattr(each, "message")])

        self.store.apply(self.owner.place, self.owner.person, run)

    def moment(self):
        self.clock += 1
        return Moment(0, self.clock)

    def does(self, user, act, lookup="unknown"):
        """Handle an act, and play the worker and the platform until nothing more follows from it."""
        while act:
            result = user.does(act)
            self.check([each.message for each in result.told])
            state, act = result.chat.state, None
            if (request := state.request) and request.style == "lookup":
                act = Proposed(request.id, lookup=LOOKUPS[lookup](request.message))
            elif request:
                act = Found(request.id, (1, 2)) if request.style == "search" else Proposed(request.id, GENERATED)
            elif state.offer and not state.offer.shown:
                act = Shown(state.offer.request.id, "offer", self.moment())

    def commands(self, user, words, _=None):
        has_one = user.place.capabilities.has_one_command
        self.does(user, Slashed(words, self.moment()) if has_one else Said(f"/{words}", self.moment()))

    def asks(self, user, lookup, is_shared):
        is_private = not user.place.shared or user.place.is_restricted
        text = "Where is lunch?" if is_shared else f"{'secret' if is_private else 'open'}-of-{user.person.name}?"
        is_mention = user.place.shared and user.place.capabilities.has_one_command
        self.does(user, Mentioned(text) if is_mention else Said(text, self.moment()), lookup)

    def teaches(self, user, text, _):
        teacher = self.people[self.people.index(user) % 3]
        self.commands(teacher, "inbox")
        self.does(teacher, Said(text, self.moment(), "offer" if teacher.place.shared else ""))

    def taps(self, user, index, is_older):
        here = [
            x for x in self.sent if x.buttons and (x.place.room, x.place.thread) == (user.place.room, user.place.thread)
        ]
        for message in here[-1 - is_older :][:1]:
            self.does(user, Tapped(message.buttons[index % len(message.buttons)].action, "tapped"))

    def waits(self, _, seconds, __):
        if isinstance(self.store, MemoryStore):
            self.store.seconds_ahead += seconds
        self.apply(notices.look)

    def check(self, messages):
        """Check who gets what among the messages of one event. A text that a teacher has taught is no longer secret."""
        self.taught += repr([each.turn for each in self.store.lessons(self.persona_id)])
        relays = Counter()
        for message in messages:
            shown, place = repr(message.content), message.place
            is_for_all = place.shared and (message.audience == "room" or place.gated)
            if any(each.text in shown and each.text not in self.taught for each in GENERATED):
                assert isinstance(message.content, OpenOffer) and not is_for_all, message
                assert message.person.name not in ("guest", "fay"), message
            for name in ("bob", "dee", "fay"):
                if (secret := f"secret-of-{name}") in shown and secret not in self.taught:
                    assert message.person.name == name or (message.person.id in STAFF and not is_for_all), message
            if isinstance(message.content, Reply) and "answer_from_teacher" in shown:
                relays[message.person.id, message.content.turn.message] += 1
        assert max(relays.values(), default=1) == 1
        self.sent += messages

    def play(self, steps):
        for who, (act, *arguments) in steps:
            getattr(self, act)(self.people[who], *arguments)


@settings(max_examples=30)
@given(STEPS)
def test_nothing_reaches_the_wrong_person_and_the_owner_can_always_empty_the_inbox(steps):
    memory = MemoryStore()
    memory.owner = "telegram:1"
    office = Office(memory)
    office.play(steps)
    memory.seconds_ahead += 601
    for _ in office.owner.waiting:
        office.commands(office.owner, "inbox")
        office.commands(office.owner, "inbox dismiss")
    assert office.owner.waiting == []
    assert all(count >= 0 for week in memory.weeks(office.owner.persona).values() for count in week.outcomes.values())


@settings(max_examples=6, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(STEPS)
def test_erasing_leaves_no_question_that_was_not_taught(store, steps):
    store.client.flushall()
    store.transact(lambda transaction: access.set_owner_account(transaction, "telegram:1"))
    office = Office(store)
    office.play(steps)
    for name in ("bob", "cy", "dee"):
        office.commands(Colleague(store, name), "erase yes")
    office.commands(office.people[-1], "erase yes")
    store.run_tasks()
    left = everything_in(store.client).decode()
    questions = ["secret-of-bob", "open-of-bob", "open-of-cy", "secret-of-dee", "secret-of-fay"]
    assert [each for each in questions if each in left and each not in office.taught] == []
