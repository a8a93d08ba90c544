"""Corners of the rules, and properties of the log, against the real store."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from bots import wording
from bots.delivery.pacing import Pacer, Rate
from bots.delivery.sender import Later
from bots.slack import blocks
from bots.telegram.outbound import parts_of
from core.chat import commands, offers, rules, scene, teaching
from core.chat.digits import as_answer, as_digit
from core.chat.events import Moment, Proposed, Said
from core.domain.lessons import MAX_TEXT, Candidate, Turn
from core.domain.text import normalized
from core.store import keys, sifting
from core.store.caches import worth_keeping
from tests.fakes.slack import block_problems, read_blocks
from tests.support.chats import CANDIDATES, ChatUser, channel
from tests.support.world import everything_in


@pytest.mark.parametrize("text", ["3", " 3", "3.", "3)", "(3)", "３", "٣", "۳", "३", "3️⃣", "\u200f٣", "３．", "③"])
def test_a_digit_is_read_however_it_is_typed(text):
    assert as_digit(text) == 3


@pytest.mark.parametrize("text", ["33", "3.5", "3 pm", '"3"', "-3", "3?", "½", ""])
def test_other_text_is_no_digit(text):
    assert as_digit(text) is None


def test_only_a_lone_digit_loses_its_quotes():
    assert [as_answer(text) for text in ('"3"', "«3»", '"Hello"', '"33"')] == ["3", "3", '"Hello"', '"33"']


@given(st.from_regex(r"[a-zäöüя0-9]+( [a-zäöüя0-9]+)*", fullmatch=True), st.text("?!. 。？", max_size=3))
def test_case_spacing_and_end_punctuation_make_no_other_message(text, ending):
    assert normalized(f" {text.upper().replace(' ', '  ')}{ending}") == normalized(text)


def test_messages_of_nothing_but_punctuation_or_emoji_differ():
    assert len({normalized(text) for text in ("?", "!", "...", ":)", ":(", "👍", "👎", "C++", "C#")}) == 9


@pytest.mark.parametrize(
    "text",
    [
        "help me name this",
        "undo the damage",
        "forget it",
        "talk to me",
        "persona non grata",
        "lessons were learned today",
        "ask Bob",
    ],
)
def test_on_slack_a_message_may_begin_with_a_commands_name(text):
    assert commands.parse_bare(text, ()) is None


@pytest.mark.parametrize("text", ["", "Undo", "forget 12", "lessons pizza page 2", "persona describe A kind cat"])
def test_on_slack_a_command_is_a_command(text):
    assert commands.parse_bare(text, ())


def test_a_repeated_event_does_nothing(store):
    ada = ChatUser(store)
    ada.says("Hello")
    answer = Said("Hi", Moment(1))
    assert ada.does(answer, "event-1")
    assert ada.does(answer, "event-1") is None
    assert len(ada.lessons) == 1 and not store.work.waiting_desks()


def test_a_message_that_was_overtaken_does_not_supersede_the_newer_one(store):
    ada = ChatUser(store)
    ada.does(Said("Newer", Moment(2)))
    assert ada.does(Said("Older", Moment(1))).chat.desk.request.message == "Newer"


def test_a_late_result_for_a_superseded_message_is_not_shown(store):
    ada = ChatUser(store)
    first = ada.does(Said("First", Moment(1))).chat.desk.request
    ada.does(Said("Second", Moment(2)))
    assert ada.does(Proposed(first.id, CANDIDATES)).effects == []


def test_a_lesson_records_the_whole_offer(store):
    ada = ChatUser(store)
    for message, answer in (("A", "4"), ("B", "My own"), ("C", "/ask D")):
        ada.says(message)
        ada.says(answer)
    shown = ("One", "Two", "Three", "Four", "Five")
    assert [(each.message, each.reply, each.candidates, each.model) for each in ada.lessons] == [
        ("A", "Four", shown, "test-model"),
        ("B", "My own", shown, "test-model"),
    ]


def test_five_long_candidates_arrive_whole_on_both_platforms(store):
    texts = [f"{number}* <!channel> @channel ".ljust(1200, "x") for number in range(5)]
    ada = ChatUser(store, place=channel())
    offer = ada.says("Hello", tuple(map(Candidate, texts))).effects[-1]
    content, parts = blocks.content(offer), parts_of(offer)
    assert not block_problems(content["blocks"], 50) and "<" not in content["text"]
    assert max(map(len, parts)) <= 4096
    for screen in (read_blocks(content["blocks"])[0], "\n".join(parts)):
        assert all(f"{number}. {text}" in screen for number, text in enumerate(texts, 1))


@given(st.text(), st.integers(2, 20))
def test_cutting_keeps_all_the_text_within_the_limit(text, limit):
    pieces = wording.cut(text, limit)
    assert "".join(pieces) == text
    assert all(len(piece.encode("utf-16-le")) <= 2 * limit for piece in pieces)


def test_an_old_forget_all_button_spares_later_lessons(store):
    ada = ChatUser(store)
    ada.teaches("A", "a")
    ada.says("/forget all")
    button = ada.told[-1].buttons[0].action
    ada.teaches("B", "b")
    assert "new lessons" in ada.taps(button).refusal
    assert len(ada.lessons) == 2


def test_forgetting_a_short_reply_spares_texts_that_hold_it_by_chance(store):
    ada = ChatUser(store)
    ada.teaches("Ready?", "No")
    ada.teaches("Sure?", "Not now")
    ada.teaches("Later?", "1")
    ada.says("/forget 1")
    assert [turn.reply for turn in ada.lessons[-1].context] == ["Not now"]


def test_each_limit_refuses_with_its_reason(store, monkeypatch):
    ada = ChatUser(store)
    assert "4,096" in ada.says("x" * (MAX_TEXT + 1)).refusal
    monkeypatch.setattr(teaching, "MAX_LESSONS", 1)
    ada.teaches("A", "a")
    assert "is full" in ada.teaches("B", "b").refusal
    monkeypatch.setattr(scene, "MAX_PERSONAS", 1)
    assert "delete one first" in ada.says("/persona new more").refusal
    monkeypatch.setattr(offers, "MAX_WAITING", 1)
    assert "Too many messages are waiting" in ada.says("/ask C").refusal


def test_a_flood_is_refused_once_and_others_go_on(store, monkeypatch):
    monkeypatch.setattr(rules, "MAX_ACTS", 3)
    ada = ChatUser(store)
    outcomes = [ada.does(Said("Hello", Moment(second))) for second in range(6)]
    assert [bool(each.refusal) for each in outcomes] == [False] * 3 + [True] * 3
    assert sum("in a minute" in message.note for message in ada.told) == 1
    assert store.work.depth() == 1
    assert not ChatUser(store, "bob").says("Hello").refusal


@given(st.lists(st.floats(0, 2), min_size=1, max_size=80))
def test_no_stretch_of_time_holds_more_sends_than_the_rate_allows(gaps):
    now, sent = 0.0, []
    pacer = Pacer(True, lambda: now)
    for gap in gaps:
        now += gap
        try:
            pacer.take({"chat": Rate(0.5, burst=3)})
        except Later as later:
            now += later.seconds
            pacer.take({"chat": Rate(0.5, burst=3)})
        sent.append(now)
    assert all(j - i + 1 <= 3 + (sent[j] - sent[i]) * 0.5 + 1e-3 for j in range(len(sent)) for i in range(j))


def test_checkpoints_thin_out_with_age():
    kept = set()
    for number in range(1, 5001):
        kept = worth_keeping([*kept, number], room=100)
    assert {4997, 4998, 4999, 5000} <= kept and len(kept) < 20
    assert any(4000 < number < 4900 for number in kept)


STEPS = st.lists(
    st.tuples(st.integers(0, 1), st.sampled_from(["teach", "pick", "undo", "forget", "skip"]), st.integers(1, 8)),
    max_size=20,
)


@given(STEPS)
@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
def test_the_log_and_its_indexes_follow_any_sequence_of_lessons_and_regrets(store, steps):
    store.client.flushall()
    people = [ChatUser(store, name, channel(), admin=True) for name in ("ada", "bob")]
    people[0].says("/persona")
    expected, gone, last = {}, [], 0
    for step, (who, action, number) in enumerate(steps):
        person = people[who]
        if action in ("teach", "pick", "skip"):
            passed_over = [Candidate(f"I say {reply}") for _, _, reply in expected.values()][:4]
            person.says(f"/ask message-{step}-x", (Candidate(f"reply-{step}-x"), *passed_over))
            person.says({"teach": f"reply-{step}-x", "pick": "1", "skip": "0"}[action])
            if action != "skip":
                last += 1
                expected[last] = (person.person.id, f"message-{step}-x", f"reply-{step}-x")
            continue
        if action == "undo":
            number = max((n for n, lesson in expected.items() if lesson[0] == person.person.id), default=0)
        person.says("/undo" if action == "undo" else f"/forget {number}")
        gone += expected.pop(number, ())[1:]

    persona = people[0].persona
    assert {each.number: (each.teacher, each.message, each.reply) for each in people[0].lessons} == expected
    tallies = store.read(lambda library: library.tallies(persona.id))
    assert sorted(t for t, tally in tallies.items() for _ in range(tally.count)) == sorted(
        e[0] for e in expected.values()
    )
    assert store.client.zcard(keys.by_message(persona.id)) == len(expected)
    stored = everything_in(store.client)
    assert not [text for text in gone if text.encode() in stored]


def test_next_never_takes_a_lesson_of_another_persona(store):
    ada, bob = ChatUser(store, "ada", channel()), ChatUser(store, "bob", channel())
    ada.teaches("Hello", "Worth keeping")
    ada.says("/persona new cat")
    ada.teaches("Hello", "A mistake")
    bob.says("/persona team")
    assert ada.says("/next").refusal
    assert len(ada.lessons) == 1


@pytest.mark.parametrize("typo", ["/forget3", "/undo.", "/unod"])
def test_a_mistyped_command_is_no_lesson(store, typo):
    assert "do not know that command" in ChatUser(store).teaches("Hello", typo).refusal


def test_an_old_erase_button_does_nothing(store):
    ada = ChatUser(store)
    ada.teaches("Hello", "Hi")
    assert ada.taps("erase:1000").refusal and len(ada.lessons) == 1


@pytest.mark.parametrize("secret", ["my pin is 99887766", "мой пароль", "🔑🔑"])
def test_a_message_is_forgotten_also_where_it_was_context_before_it_was_taught(store, secret):
    ada = ChatUser(store)
    for line in ("/talk", secret, "/teach", "Thanks", "Any time", secret, "Noted", "/forget 2"):
        ada.says(line)
    assert repr(secret.encode())[2:-1].encode() not in everything_in(store.client)
    assert [lesson.context for lesson in ada.lessons] == [(Turn("", ""),)]


@pytest.mark.parametrize("words", ["STRASSE", "привет", "42 haus", '\\ a"b'])
def test_a_search_finds_any_script_and_case_across_pages(store, monkeypatch, words):
    monkeypatch.setattr(sifting, "PAGE", 2)
    ada = ChatUser(store)
    ada.teaches("Привет, Haus 42", 'Straße \\ a"b')
    for number in range(4):
        ada.teaches(f"Question {number}", "Answer")
    ada.says(f"/lessons {words}")
    assert ada.told[-1].note.count("→") == 1 and "1. Привет" in ada.told[-1].note


@pytest.mark.parametrize("blank", ["\u200b", "\u3164 \u2800", "\ufe0f"])
def test_an_invisible_reply_is_no_lesson(store, blank):
    assert "That was empty" in ChatUser(store).teaches("Hello", blank).refusal


def test_a_copy_in_another_letter_case_is_forgotten_in_any_script(store):
    ada = ChatUser(store)
    ada.teaches("Какой Пароль", "Секретный Пароль Здесь")
    ada.says("/persona slack")
    ada.says("Ещё раз", (Candidate("секретный пароль здесь"), Candidate("Нет")))
    ada.says("2")
    ada.says("/forget 1")
    assert ada.lessons[0].candidates == ("Нет",)


def test_a_repeated_message_does_not_push_out_what_it_follows(store):
    ada = ChatUser(store)
    ada.teaches("Tell me a joke", "A joke")
    for number in range(5):
        ada.teaches("another one", f"Joke {number}")
    assert ada.lessons[-1].context[0].message == "Tell me a joke"
