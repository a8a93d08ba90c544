"""The fake Telegram refuses what the Bot API would, and its facts agree with the published specification."""

import json
from pathlib import Path

import httpx
import pytest

from tests.fakes import bot_api
from tests.fakes.telegram import TOKEN, FakeTelegram

SPECIFICATION = Path(__file__).parents[3] / "shared/data/specs/api.min.json"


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


@pytest.mark.skipif(not SPECIFICATION.exists(), reason="there is no ../shared/data/specs/api.min.json to compare with")
@pytest.mark.parametrize(("section", "facts"), [("methods", bot_api.METHODS), ("types", bot_api.OBJECTS)])
def test_the_facts_agree_with_the_specification(section, facts):
    whole = json.loads(SPECIFICATION.read_text(encoding="utf-8"))
    specification, types = whole[section], whole["types"]
    for owner, fields in facts.items():
        published = {
            field["name"] + ("!" if field["required"] else ""): field["types"]
            for field in specification[owner].get("fields", [])
        }
        assert {name for name in published if name.endswith("!")} <= fields.keys() <= published.keys(), owner
        for name, kinds in fields.items():
            spelled_out = {"Array of " * kind.count("[]") + kind.rstrip("[]") for kind in kinds.split("|")}
            subtypes = (each for kind in published[name] for each in types.get(kind, {}).get("subtypes", []))
            assert spelled_out <= {*published[name], *subtypes}, (owner, name)
