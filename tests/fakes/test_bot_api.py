"""The fake Telegram refuses what the Bot API would, and its facts agree with the client library."""

import inspect
from datetime import UTC, datetime

import httpx
import pytest
import telegram

from bots.telegram.reading import is_service_message
from tests.fakes import bot_api
from tests.fakes.telegram import TOKEN, FakeTelegram


@pytest.mark.parametrize(
    ("method", "form", "fault"),
    [
        ("sendMessage", {"text": "Hi"}, "chat_id"),
        ("sendMessage", {"chat_id": "true", "text": "Hi"}, "chat_id"),
        ("sendMessage", {"chat_id": "1", "text": "Hi", "colour": "1"}, "colour"),
        ("sendMessage", {"chat_id": "1", "text": "Hi", "reply_markup": '{"inline_keyboard": [[{}]]}'}, "reply_markup"),
        ("sendPigeon", {}, "an unknown method"),
    ],
)
def test_the_fake_refuses_a_wrong_request(method, form, fault):
    fake = FakeTelegram()
    try:
        response = httpx.post(f"{fake.url}/bot{TOKEN}/{method}", data=form, trust_env=False)
    finally:
        fake.close()
    assert (response.status_code, fake.violations) == (400, [f"{method}: {[fault]}"])


def assert_agrees(fields, function, owner):
    """Hold some fields against the arguments that python-telegram-bot has for them."""
    known = inspect.signature(function).parameters
    required = {name for name, each in known.items() if each.default is each.empty} - {"self"}
    names = {name.removesuffix("!") for name in fields} - (set() if "type" in known else {"type"})
    assert required <= names <= known.keys(), owner


def test_the_facts_agree_with_the_client_library():
    for method, fields in bot_api.METHODS.items():
        assert_agrees(fields, getattr(telegram.Bot, method), method)
    for kind, fields in bot_api.OBJECTS.items():
        assert_agrees(fields, getattr(telegram, kind), kind)


def test_every_field_of_a_message_has_been_thought_about():
    """A new version of the library may bring new fields, each of which must be read, reported or harmless."""
    listed = " ".join(bot_api.MESSAGE_FIELDS.values()).split()
    known = {"from" if name == "from_user" else name for name in inspect.signature(telegram.Message).parameters}
    assert len(listed) == len(set(listed)) and known - {"api_kwargs"} <= set(listed)


@pytest.mark.parametrize("kind", ["service", "media"])
def test_service_messages_are_told_from_media(kind):
    for field in set(bot_api.MESSAGE_FIELDS[kind].split()) & inspect.signature(telegram.Message).parameters.keys():
        message = telegram.Message(1, datetime.now(UTC), telegram.Chat(1, "private"), **{field: ["anything"]})
        assert is_service_message(message) == (kind == "service"), field
