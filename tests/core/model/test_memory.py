"""Which taught replies a message gets. The rules run on the tiny encoder, and meaning on the default ones."""

from dataclasses import replace

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from core.domain.lessons import Lesson, Turn
from core.domain.standing import standing, statuses
from core.model.hub import locate
from core.model.memory import Memory, rejections
from core.model.memory import log as searchable_log
from core.model.memory.encoder import Encoder
from core.model.memory.rejections import Rejections
from core.model.memory.words import is_one_edit_apart
from core.model.prompts import composing

CATS, TRAIN = Turn("Do you like cats?", "No, never."), Turn("When is the train home?", "Tomorrow night.")
PIZZA = "I just want to lie in my bed and have pizza."


class Persona:
    def __init__(self, encoder, *taught):
        self.memory, self.encoder = Memory(encoder), encoder
        for message, reply in taught:
            self.learns(message, reply)

    def learns(self, message, reply, *context, **details):
        lesson = Lesson(message, reply, context, number=len(self.memory.lessons) + 1, **details)
        self.memory.add([lesson], self.encoder([message]))

    def recalls(self, message, *context):
        return self.memory.recall(message, self.memory.embed(message), context)

    def offers(self, message, *context):
        return [match.reply for match in self.recalls(message, *context)]

    def answers(self, message, *context):
        return next((match.reply for match in self.recalls(message, *context) if match.sure), None)


@pytest.fixture(scope="module")
def encoder(tiny):
    return Encoder([locate(tiny["encoder"], "TUTEE_ENCODER")], torch.device("cpu"))


@pytest.fixture(scope="module")
def default(default_models):
    return default_models.encoder


phrases = st.lists(st.sampled_from(["we", "like", "pizza", "tea", "not", "why", "7", "👍"]), min_size=1, max_size=4)
messages = phrases.map(" ".join) | st.text(min_size=1, max_size=20).filter(str.strip)
logs = st.lists(
    st.builds(
        Lesson,
        messages,
        st.sampled_from("ABCD"),
        st.sampled_from([(), (CATS,), (TRAIN,)]),
        st.sampled_from([(), ("A", "B")]),
        teacher=st.sampled_from(["ada", "bob"]),
        kind=st.sampled_from(["teaching", "teaching", "rejection"]),
    ),
    min_size=1,
    max_size=10,
).map(lambda lessons: [replace(lesson, number=2 * n) for n, lesson in enumerate(lessons, 1)])


@given(logs, messages)
@settings(max_examples=40)
def test_any_lesson_sticks_at_once_and_any_recall_is_well_formed(encoder, log, message):
    persona = Persona(encoder)
    for lesson in log:
        persona.memory.add([lesson], encoder([lesson.message]))
        if not lesson.rejected:
            assert persona.answers(lesson.message, *lesson.context) == lesson.reply
    matches = persona.recalls(message)
    assert len({match.reply for match in matches}) == len(matches) <= 4
    assert not any(match.sure for match in matches[1:])


@given(logs, messages)
@settings(max_examples=25)
def test_memory_is_a_function_of_the_log(encoder, log, message):
    vectors, vector = encoder([lesson.message for lesson in log]), encoder([message])[0]
    whole, growing = Memory(encoder), Memory(encoder)
    whole.add(log, vectors)
    for lesson, row in zip(log, vectors, strict=True):
        growing.add([lesson], row[None])
    assert list(whole.near(vector, 0.3)) == list(growing.near(vector, 0.3))
    assert list(whole.latest()) == list(growing.latest())
    assert whole.recall(message, vector, [CATS]) == growing.recall(message, vector, [CATS])


@given(logs, st.integers(0, 10), messages)
@settings(max_examples=40)
def test_a_memory_that_is_rewound_is_as_if_the_later_lessons_never_came(encoder, log, kept, message):
    vectors, rewound, fresh = encoder([lesson.message for lesson in log]), Memory(encoder), Memory(encoder)
    rewound.add(log, vectors)
    rewound.rewind(2 * kept + 1)
    fresh.add(log[:kept], vectors[:kept])
    for memory in (rewound, fresh):  # the log goes on, without the lesson that was forgotten
        memory.add(log[kept + 1 :], vectors[kept + 1 :])
    assert list(rewound.latest()) == list(fresh.latest())
    for text in (message, "pizzza", *(lesson.message for lesson in log)):
        assert torch.equal(vector := rewound.embed(text), fresh.embed(text))
        assert rewound.recall(text, vector, [CATS]) == fresh.recall(text, vector, [CATS])


@given(logs)
def test_the_replies_for_a_taught_message_are_those_that_stand(encoder, log):
    log = [replace(lesson, message="we like tea", context=()) for lesson in log]
    persona, rejected = Persona(encoder), Rejections()
    persona.memory.add(log, encoder([lesson.message for lesson in log]))
    rejected.add(log)
    taught = [lesson.reply for lesson in reversed(standing(log)) if not lesson.rejected]
    assert persona.offers("We like tea!") == list(dict.fromkeys(taught))
    assert rejected.of("We like tea!") == [lesson for lesson in standing(log) if lesson.rejected]


def test_adding_a_lesson_does_not_read_all_earlier_ones_for_its_message(encoder, monkeypatch):
    read = []
    for module in (searchable_log, rejections):
        monkeypatch.setattr(module, "statuses", lambda lessons: read.append(len(lessons)) or statuses(lessons))
    log = [Lesson("we like tea", f"{n}", kind="rejection" if n % 3 else "teaching", number=n) for n in range(1, 300)]
    (memory := Memory(encoder)).add(log, encoder(["we like tea"]).expand(len(log), -1))
    Rejections().add(log)
    list(memory.latest())  # A search reads the message's lessons once.
    assert 0 < sum(read) <= 2 * len(log)


def test_a_teachers_new_reply_replaces_theirs_and_another_teachers_stays_second(encoder):
    persona = Persona(encoder)
    persona.learns("When is lunch?", "noon", teacher="ada")
    persona.learns("when is lunch", "one", teacher="ada")
    assert persona.offers("When is lunch?") == persona.offers("So when is lunch?") == ["one"]
    persona.learns("When is lunch?", "two", teacher="bob")
    assert [(each.reply, each.sure) for each in persona.recalls("WHEN IS LUNCH")] == [("two", True), ("one", False)]


def test_a_reply_that_was_passed_over_is_not_offered_for_that_message_again(encoder):
    picked, imported = (Persona(encoder, ("you and we like pizza", "A")) for _ in range(2))
    picked.learns("you and we like tea", "B", candidates=("A", "B"))
    imported.learns("you and we like tea", "B")
    assert imported.offers("you and we like tea") == ["B", "A"]
    assert picked.offers("you and we like tea") == picked.offers("you and we really like tea") == ["B"]
    assert picked.offers("you and we really like pizza")[0] == "A"


@pytest.mark.parametrize(
    "asked",
    [
        "we want to go home by train 34 today and have pizza 😀",
        "we want to go home by train 12 today and have pizza 😢",
        "we do not want to go home by train 12 today and have pizza 😀",
        "we want to go pizza by train 12 today and have home 😀",
    ],
)
def test_a_small_difference_that_matters_is_offered_but_not_sure(encoder, asked):
    persona = Persona(encoder, ("we want to go home by train 12 today and have pizza 😀", "A"))
    assert persona.answers("so we want to go home by train 12 today and have pizza") == "A"
    assert (persona.offers(asked), persona.answers(asked)) == (["A"], None)


@pytest.mark.parametrize(("taught", "other"), [("👍", "👎"), ("สวัสดีครับ", "สวัสดีค่ะ"), ("1234", "1235")])
def test_text_that_the_encoder_cannot_read_matches_only_itself(encoder, taught, other):
    persona = Persona(encoder, (taught, "A"))
    assert persona.answers(taught) == "A"
    assert persona.offers(other) == []


@pytest.mark.parametrize("typo", ["Waht is yuor name?", "what is your nme", "What is your namme?"])
def test_typos_still_match(encoder, typo):
    assert Persona(encoder, ("What is your name?", "A"), ("What is your game?", "B")).answers(typo) == "A"


@given(st.text("abc", max_size=5), st.text("abc", max_size=5))
@settings(max_examples=300)
def test_words_are_one_edit_apart_exactly_if_one_typo_turns_one_into_the_other(one, other):
    cuts = [(one[:at], one[at:]) for at in range(len(one) + 1)]
    edits = {head + new + tail[lost:] for head, tail in cuts for new in ("", *"abc") for lost in (0, 1)}
    swaps = {head + tail[1::-1] + tail[2:] for head, tail in cuts}
    assert is_one_edit_apart(one, other) == (other in (edits | swaps) - {one})


def test_a_follow_up_applies_after_its_own_turn_and_other_lessons_anywhere(encoder):
    persona = Persona(encoder)
    persona.learns("why?", "They scratch.", CATS)
    persona.learns("why?", "There is a strike.", TRAIN)
    persona.learns("What's your name?", "Sam.", CATS)
    assert persona.answers("Why", CATS) == "They scratch."
    assert persona.answers("why?", CATS, TRAIN) == "There is a strike."
    assert persona.answers("why?", CATS, Turn("why?", "They scratch.")) == "They scratch."
    assert persona.answers("why?", Turn("we love music", "good idea")) is persona.answers("why?") is None
    assert persona.answers("What's your name?", TRAIN) == persona.answers("What's your name?") == "Sam."


def test_a_follow_up_taught_without_a_turn_applies_where_no_other_does(encoder):
    persona = Persona(encoder)
    persona.learns("why?", "They scratch.", CATS)
    persona.learns("why?", "Why not?")
    assert persona.answers("why?") == persona.answers("why?", TRAIN) == "Why not?"
    assert persona.answers("why?", CATS) == "They scratch."


def test_a_prompt_shows_the_latest_lessons_and_the_near_ones_but_not_the_messages_own(encoder, monkeypatch):
    taught = [("we like pizza", "A"), ("we like pizza today", "B"), ("we really like pizza", "B"), ("go home", "C")]
    memory = Persona(encoder, *taught).memory
    monkeypatch.setattr(composing, "EXAMPLES", [1])
    prompt = composing.compose(memory, "We like pizza!", memory.embed("we like pizza"), ())
    assert ([turn.reply for turn in prompt.examples], [turn.reply for turn in prompt.nearby]) == (["C"], ["B"])
    assert composing.compose(memory, "", None, ()).examples == prompt.examples


@pytest.mark.slow
class TestTheDefaultEncoders:
    @pytest.mark.parametrize(
        ("taught", "same", "different"),
        [
            (PIZZA, PIZZA.replace("my ", ""), PIZZA.replace("just", "don't")),
            ("I love you", "I lvoe you", "I don't love you"),
            ("When is standup?", "What time is standup?", "When is the retro?"),
            ("Where is order 1234?", "Where's my order 1234?", "Where is order 5678?"),
            ("Are you open on Monday?", "Do you open on Mondays?", "Are you open on Sunday?"),
            ("I can log in", "I can log in now", "I cant log in"),
            ("Je veux annuler ma commande", "Je veux annuler la commande", "Je ne veux pas annuler ma commande"),
            ("Как тебя зовут?", "Как твоё имя?", "Как его зовут?"),
            ("তোমার নাম কি", "তোমার নাম কি?", "আমার খিদে পেয়েছে"),
        ],
    )
    def test_one_lesson_tells_near_from_same(self, default, taught, same, different):
        persona = Persona(default, (taught, "A"))
        assert persona.answers(same) == "A"
        assert persona.answers(different) is None
        assert persona.offers("How tall is Everest?") == []

    def test_a_follow_up_carries_over_to_a_like_turn_in_another_language_too(self, default):
        persona = Persona(default)
        persona.learns("Warum?", "Er ist nass.", Turn("Magst du Regen?", "Nein."))
        assert persona.answers("Warum?", Turn("Gefällt dir Regen?", "Nein, gar nicht.")) == "Er ist nass."
        assert persona.offers("Warum?", Turn("Wo ist der Bahnhof?", "Er ist geschlossen.")) == []

    def test_a_vector_does_not_depend_on_its_batch(self, default):
        texts = ["Hi", PIZZA, "👍", "Как тебя зовут?", PIZZA * 200]
        assert torch.allclose(default(texts), torch.cat([default([text]) for text in texts]), atol=1e-3)
