"""What a person told a character comes back in their prompts, and goes nowhere else."""

import itertools
from dataclasses import replace

import pytest

from core.chat.events import Opened, Said
from core.domain.actions import Improve, Pick
from core.domain.chats import KEPT_SECONDS, KEPT_STATEMENTS
from core.domain.places import Capabilities, Moment, Place
from core.model.knowledge import Knowledge
from core.model.protocols import Generator
from core.model.shared_models import Models
from core.model.statements.recall import StatementRecall
from core.settings import Settings
from core.store import keys, statements
from tests.support.chats import ChatUser, channel
from tests.support.world import everything_in
from tests.workers.helpers import finish

FACT, QUESTION = "my dog is called Biscuit", "what is my dog called?"
GROUP = Place("telegram", "-1", team="telegram:-1", shared=True)
_clock = itertools.count(1)


class Repeater(Generator):
    """Keeps its prompts, and repeats in its first reply the last word of what was recalled."""

    def __init__(self):
        self.prompts = []

    def generate(self, requests, max_tokens):
        for index, request in enumerate(requests):
            self.prompts.append(request.prompt)
            repeated = [f"{text.split()[-1]}!" for text in request.prompt.recalled[:1]]
            yield index, [*repeated, *(f"{number}{len(self.prompts)}" for number in range(1, 6))][: request.count]


class Scene:
    def __init__(self, worker, generator):
        self.worker, self.generator = worker, generator

    def send(self, user, message):
        """Send a message, and return what the worker recalled for it."""
        self.generator.prompts.clear()
        user.does(Said(f"/ask {message}", Moment(next(_clock))))
        finish(self.worker)
        return self.generator.prompts[-1].recalled if self.generator.prompts else ()

    def confide(self, user, mode="/talk"):
        user.says(mode)
        for message in (FACT, "nice weather", "time flies", "such a long week"):
            self.send(user, message)


@pytest.fixture
def scene(new_worker, tiny):
    generator = Repeater()
    return Scene(new_worker(Models(Settings(_env_file=None, **tiny), generator, [tiny["encoder"]])), generator)


def open_offer(user):
    return user.store.state(keys.state(user.place, user.person.id)).offer


def key_of(user):
    return keys.statements(user.persona.id, user.place, user.person.id)


def test_a_fact_is_recalled_only_once_it_has_left_the_prompts_turns(store, scene):
    ada = ChatUser(store)
    ada.says("/talk")
    scene.send(ada, FACT)
    assert scene.send(ada, QUESTION) == ()
    for number in range(20):
        scene.send(ada, f"line {number}")
    assert scene.send(ada, QUESTION) == (FACT,)


def test_of_a_long_message_only_the_sentence_is_recalled(store, scene):
    ada = ChatUser(store)
    ada.does(Said(f"{'Zzz ' * 80}. {FACT}. Zzz.", Moment(1)))
    assert scene.send(ada, QUESTION) == (f"{FACT}.",)
    assert open_offer(ada).candidates[0].is_personal


def test_an_offer_is_made_again_if_its_statement_was_forgotten_meanwhile(store, scene, monkeypatch):
    scene.confide(ada := ChatUser(store))
    generate = scene.generator.generate
    monkeypatch.setattr(scene.generator, "generate", lambda *x: (store.client.zrem(key_of(ada), FACT), generate(*x))[1])
    scene.send(ada, QUESTION)
    assert [prompt.recalled for prompt in scene.generator.prompts] == [(FACT,), ()]
    assert "Biscuit" not in ada.unsent()[-1]


def test_a_message_that_the_next_one_overtook_is_kept(store, scene):
    ada = ChatUser(store)
    ada.does(Said(FACT, Moment(1)))
    assert scene.send(ada, QUESTION) == (FACT,)


def test_each_statement_is_embedded_once_by_any_worker(store, scene, new_worker, monkeypatch):
    scene.confide(ada := ChatUser(store))
    scene.send(ada, QUESTION)
    encoder, embedded = type(scene.worker.models.encoder), []
    embed = encoder.__call__
    monkeypatch.setattr(encoder, "__call__", lambda self, texts: embedded.extend(texts) or embed(self, texts))
    Scene(new_worker(scene.worker.models), scene.generator).send(ada, "good night")
    assert "good night" in embedded
    assert "time flies" not in embedded


@pytest.mark.parametrize("place", [GROUP, channel(), replace(channel(), thread="1")])
def test_nothing_is_recalled_for_another_person_chat_or_thread(store, scene, place):
    ada = ChatUser(store, place=place)
    scene.confide(ada)
    assert scene.send(ChatUser(store, "bob", place), QUESTION) == ()
    for elsewhere in (replace(place, thread="2"), replace(place, room="other"), replace(place, room="a", shared=False)):
        assert scene.send(ada.at(elsewhere), QUESTION) == ()
    assert scene.send(ada, QUESTION) == (FACT,)


def test_improving_anothers_exchange_recalls_and_keeps_nothing(store, scene):
    ada, bob = ChatUser(store, place=GROUP), ChatUser(store, "bob", GROUP)
    scene.confide(ada)
    scene.send(ada, QUESTION)
    asked = ada.looks(lambda context: context.history.exchanges[-1])
    bob.taps(Improve(asked.id))
    finish(scene.worker)
    assert open_offer(bob).request.message == QUESTION
    assert scene.generator.prompts[-1].recalled == ()
    assert statements.read(store.client, key_of(bob)) == []


def test_what_only_its_sender_saw_in_a_channel_is_not_kept(store, scene):
    ada = ChatUser(store, place=replace(channel(), capabilities=Capabilities(has_one_command=True)))
    scene.confide(ada, "/teach")
    assert statements.read(store.client, key_of(ada)) == []


def test_each_persona_knows_only_what_it_was_told(store, scene):
    ada = ChatUser(store)
    ada.says("/persona new pirate")
    scene.confide(ada)
    ada.says("/persona new robot")
    assert scene.send(ada, QUESTION) == ()
    ada.says("/persona pirate")
    assert scene.send(ada, QUESTION) == (FACT,)


def test_a_later_terminal_session_remembers(store, scene):
    first = ChatUser(store, place=Place("terminal:1", "terminal", capabilities=Capabilities(is_local=True)))
    scene.confide(first)
    second = first.at(replace(first.place, platform="terminal:2"))
    second.does(Opened(first.persona.id))
    store.app.events.close(first.place, first.person)
    assert scene.send(second, QUESTION) == (FACT,)


@pytest.mark.parametrize(
    ("mode", "acts", "replies"),
    [
        ("/talk", ["/good"], []),
        ("/talk", ["/bad"], []),
        ("/talk", ["no, say: I forget"], ["I forget"]),
        ("/teach", [1], []),
        ("/teach", [2], None),
        ("/teach", [1, "/ask and now?", 5], None),
    ],
)
def test_no_lesson_holds_a_recalled_fact(store, scene, mode, acts, replies):
    scene.confide(ada := ChatUser(store))
    ada.says(mode)
    scene.send(ada, QUESTION)
    assert "Biscuit!" in ada.unsent()[-1]
    for act in acts:
        if isinstance(act, int):
            ada.taps(Pick(open_offer(ada).request.id, act))
        else:
            ada.does(Said(act, Moment(next(_clock))))
        finish(scene.worker)
    assert len(ada.lessons) == 1 if replies is None else [each.reply for each in ada.lessons] == replies
    assert "Biscuit" not in repr(ada.lessons)


@pytest.mark.parametrize("was_a_lesson", [False, True])
def test_a_fact_from_the_last_turns_stays_out_of_lessons_unless_it_is_in_one(store, scene, monkeypatch, was_a_lesson):
    monkeypatch.setattr(StatementRecall, "recall", lambda *_: ())  # The fact does not bear on the next message.
    ada = ChatUser(store)
    ada.says("/teach" if was_a_lesson else "/talk")
    scene.send(ada, FACT)
    if was_a_lesson:
        ada.taps(Pick(open_offer(ada).request.id, 1))
    ada.says("/teach")
    monkeypatch.setattr(scene.generator, "generate", lambda *_: [(0, ["Walk Biscuit!"])])
    scene.send(ada, "any ideas for tonight?")
    ada.taps(Pick(open_offer(ada).request.id, 1))
    assert ("Walk Biscuit!" in [each.reply for each in ada.lessons]) == was_a_lesson


def test_a_fact_that_got_an_answer_from_memory_stays_out_of_lessons(store, scene, monkeypatch):
    ada = ChatUser(store)
    ada.teaches(taught := "my dog is called Rex", "A fine name")
    monkeypatch.setattr(StatementRecall, "recall", lambda *_: ())
    recall = Knowledge.recall
    with monkeypatch.context() as patch:  # The tiny encoder does not find the two messages alike.
        patch.setattr(Knowledge, "recall", lambda x, _, __, turns: recall(x, taught, x.embed(taught), turns))
        ada.says("/talk")
        scene.send(ada, FACT)
    assert ada.unsent()[-1] == "A fine name"
    monkeypatch.setattr(scene.generator, "generate", lambda *_: [(0, ["Walk Biscuit!"])])
    ada.says("/teach")
    scene.send(ada, "any ideas for tonight?")
    assert [each.is_personal for each in open_offer(ada).candidates if not each.taught] == [True]


def test_a_fact_stays_out_of_lessons_for_as_long_as_replies_carry_it_on(store, scene, monkeypatch):
    monkeypatch.setattr(StatementRecall, "recall", lambda *_: ())
    monkeypatch.setattr(scene.generator, "generate", lambda *_: [(0, ["Walk Biscuit!"])])
    ada = ChatUser(store)
    ada.says("/talk")
    for message in (FACT, *(f"line {number}" for number in range(8))):
        scene.send(ada, message)
    assert ada.unsent()[-1] == "Walk Biscuit!"
    ada.says("/good")
    assert not ada.lessons


def test_a_sure_answer_goes_before_what_is_recalled(store, scene):
    ada = ChatUser(store)
    ada.teaches(QUESTION, "That is a secret")
    scene.confide(ada)
    scene.send(ada, QUESTION)
    assert ada.unsent()[-1] == "That is a secret"


@pytest.mark.parametrize("command", ["/erase yes", "/forget all yes", "/persona delete slack yes", "/forget 1"])
def test_erasing_and_forgetting_leave_no_statement_or_vector(store, scene, command):
    ada = ChatUser(store)
    ada.teaches(FACT, "A fine name")
    key = key_of(ada)
    scene.confide(ada)
    assert store.client.hlen(keys.statement_vectors(key)) == 3
    ada.says(command)
    store.run_tasks()
    assert b"Biscuit" not in everything_in(store.client)
    assert store.client.hlen(keys.statement_vectors(key)) == (2 if command == "/forget 1" else 0)


def test_erasing_reaches_what_was_told_to_anothers_persona(store, scene):
    ChatUser(store, place=GROUP).says("/persona new ours")
    scene.confide(bob := ChatUser(store, "bob", GROUP))
    bob.at(Place("telegram", "bob")).says("/erase yes")
    assert b"Biscuit" not in everything_in(store.client)
    assert not store.client.keys("tutee:statements:*")


def test_statements_are_bounded_in_age_and_number(store, scene):
    scene.confide(ada := ChatUser(store))
    key = key_of(ada)
    store.client.zincrby(key, -KEPT_SECONDS, FACT)
    assert scene.send(ada, QUESTION) == ()
    assert store.client.zscore(key, FACT) is None
    now = store.client.time()[0]
    store.client.zadd(key, {f"line {number}": now - 100 for number in range(KEPT_STATEMENTS)})
    scene.send(ada, "one more")
    scene.send(ada, "and another")
    assert store.client.zcard(key) == KEPT_STATEMENTS
    assert store.client.hlen(keys.statement_vectors(key)) <= KEPT_STATEMENTS
    assert all(0 < store.client.ttl(each) <= KEPT_SECONDS for each in (key, keys.statement_vectors(key)))
