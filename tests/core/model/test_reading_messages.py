"""Askers' messages are taken apart as people write them, by words alone."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.model.lookup.courtesies import small_talk, wants_human, without_courtesies
from core.model.lookup.questions import complete, questions_in, sentences_of


@pytest.mark.parametrize(
    ("message", "question"),
    [
        ("Hi team, where is the printer? Thanks in advance!", "where is the printer?"),
        ("Hiii 👋 where is the printer, please?", "where is the printer?"),
        ("Hello Anna, can I work from home thanks", "can I work from home"),
        ("URGENT: my laptop won't start!! It's urgent", "my laptop won't start!!"),
        ("hi there is a leak", "there is a leak"),
        ("Hello support is down?", "support is down?"),
        ("Hallo zusammen, kurze Frage: Wo ist der Drucker? Danke im Voraus", "Wo ist der Drucker?"),
        ("¡Hola! Buenos dias, ¿dónde está la impresora? Es urgente, gracias", "¿dónde está la impresora?"),
        ("Bonjour à tous, où est l'imprimante ? Merci d'avance", "où est l'imprimante ?"),
        ("Oi pessoal, onde fica a impressora? Obrigada", "onde fica a impressora?"),
        ("Добрый день! Подскажите, пожалуйста, где принтер? Срочно", "где принтер?"),
    ],
)
def test_courtesies_around_a_question_are_dropped(message, question):
    assert without_courtesies(message) == question
    assert small_talk(message) is None


@pytest.mark.parametrize(
    "message",
    [
        "Urgent care near the office?",
        "How do I say thank you",
        "thank you notes for clients",
        "How are you counting overtime?",
        "Morning shift hours?",
        "hello@example.org bounces",
        "Is my ticket urgent?",
        "¿Cómo se dice gracias",
        "👍",
    ],
)
def test_a_question_that_only_looks_like_a_courtesy_stays_whole(message):
    assert without_courtesies(message) == message and small_talk(message) is None


@pytest.mark.parametrize(
    ("kind", "messages"),
    [
        ("greeting", ["hi", "Hey there, how are you?", "Guten Morgen!", "hola", "Salut", "Olá, tudo bem?", "Привет"]),
        ("thanks", ["thanks", "ok thank you 🙏", "Danke schön", "¡Gracias!", "Merci beaucoup", "valeu", "Спасибо!"]),
        ("greeting", ["help", "What can you do?", "I have a question"]),
        (None, ["urgent", "please", "yes", "?"]),
    ],
)
def test_small_talk(kind, messages):
    assert {message: small_talk(message) for message in messages} == dict.fromkeys(messages, kind)


def test_a_wish_for_a_human_is_told_from_a_question_about_one():
    wishes = [
        *("Can I talk to a human?", "agent", "I need a real person", "let me speak with someone"),
        *("Kann ich mit einem Menschen sprechen?", "Quiero hablar con una persona", "Je veux parler à un humain"),
        *("Posso falar com um atendente?", "Хочу поговорить с человеком", "Позовите оператора"),
    ]
    questions = [
        *("Are you a human?", "How do I contact human resources?", "Can I talk to someone about my visa?"),
        *("I don't need an agent", "Bist du ein Mensch?", "Ты человек?", "support", "can you call someone"),
    ]
    assert [message for message in wishes + questions if wants_human(message)] == wishes


@pytest.mark.parametrize(
    ("message", "questions"),
    [
        ("Where do I park? Also, is there a gym? Thanks", ["Where do I park?", "is there a gym?"]),
        ("where do I park and how do I print", ["where do I park?", "how do I print"]),
        ("1. Where do I park\n2. Can I print", ["Where do I park", "Can I print"]),
        ("I am new. Where do I park? Who pays? I drive.", ["I am new. Where do I park?", "Who pays? I drive."]),
        ("Wo ist der Drucker und wie kann ich scannen?", ["Wo ist der Drucker?", "wie kann ich scannen?"]),
        ("Где принтер и как сканировать?", ["Где принтер?", "как сканировать?"]),
        ("My laptop died. How do I get a new one?", []),
        ("When and where do we meet?", []),
        ("Can I go out and have lunch?", []),
    ],
)
def test_the_questions_in_a_message(message, questions):
    assert questions_in(message) == questions


@pytest.mark.parametrize(
    ("previous", "follow_up", "question"),
    [
        ("How do I print on a Mac?", "and on windows?", "How do I print on windows?"),
        ("Can I print on a Mac from home?", "What about on Linux", "Can I print on Linux from home?"),
        ("how do I print", "from home?", "how do I print from home?"),
        ("How do I print on a Mac?", "what about Windows?", "How do I print on a Mac? what about Windows?"),
        ("Wie drucke ich auf dem Mac?", "Und auf Windows?", "Wie drucke ich auf Windows?"),
        ("Как печатать на Mac?", "а на Windows?", "Как печатать на Windows?"),
        ("Is it closed", "why?", "Is it closed? why?"),
        ("How do I print on a Mac?", "and where do I park?", None),
        ("How do I print on a Mac?", "e-mail password?", None),
        ("How do I print on a Mac?", "On call who answers?", None),
    ],
)
def test_a_follow_up_is_completed_from_the_question_before_it(previous, follow_up, question):
    completion = complete(follow_up, previous)
    assert (completion and completion.question) == question


@given(st.lists(st.sampled_from(["hi", "thanks", "and", "on", "how", "can", "team", *"I,?.-¿🙏'x \n"])).map("".join))
def test_no_message_makes_reading_fail(message):
    assert without_courtesies(message).rstrip("?") in message
    assert len(questions_in(message)) != 1 and all(sentences_of(message))
    completion = complete(message, message or "Hello")
    assert completion is None or message.strip(" ?.")[-1] in completion.question
