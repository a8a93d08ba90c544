"""The text that a button carries."""

from dataclasses import fields

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.domain import actions

KINDS = [
    kind
    for kind in vars(actions).values()
    if isinstance(kind, type) and kind.__module__ == actions.__name__ and kind is not actions.PersonaAction
]
VALUES = {str: st.text("abcdefghijkmnpqrstuvwxyz0123456789", min_size=1, max_size=24), int: st.integers(0, 10**12 - 1)}


@pytest.mark.parametrize("kind", KINDS)
@given(data=st.data())
def test_an_action_comes_back_from_a_text_that_telegram_takes(kind, data):
    action = kind(*(data.draw(VALUES[field.type]) for field in fields(kind)))
    text = actions.to_text(action)
    assert actions.from_text(text) == action and len(text.encode()) <= 64


@given(st.sampled_from(["pick", "undo", "erase", "keep", "other"]), st.lists(st.text(max_size=3), max_size=3))
def test_any_text_is_an_action_or_is_none(verb, words):
    action = actions.from_text(":".join([verb, *words]))
    assert action is None or actions.from_text(actions.to_text(action)) == action


@pytest.mark.parametrize(
    "text", ["", "pick", "pick:a", "pick::1", "pick:a:-1", "pick:a:²", "keep:", "erase:" + "9" * 13]
)
def test_a_malformed_text_is_no_action(text):
    assert actions.from_text(text) is None


def test_actions_with_the_same_fields_differ():
    assert actions.Undo("faq", 1) != actions.Delete("faq", 1)
