"""A persona's name, the parts of its log that are visible, and its record of changes."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.domain.personas import OWNER, Persona, Removal, persona_name
from tests.support.chats import refused

numbers = st.integers(1, 20)
removals = st.one_of(
    st.builds(Removal, numbers, numbers, st.just("forgotten")),
    st.builds(Removal, numbers, numbers, st.just("teacher erased"), st.just(("ada",))),
)


@given(st.integers(0, 20), st.lists(removals, max_size=4), numbers, st.none() | numbers)
def test_the_visible_ranges_hold_each_unhidden_number_once_and_in_order(highest, removals, first, last):
    persona = Persona("id", OWNER, "faq", last=highest, removals=tuple(removals))
    hidden = {number for each in removals if not each.teachers for number in range(each.first, each.last + 1)}
    visible = [number for start, end in persona.visible_ranges(first, last) for number in range(start, end + 1)]
    assert visible == [number for number in range(first, min(last or highest, highest) + 1) if number not in hidden]


@given(st.lists(numbers, max_size=8), st.integers(0, 8), st.integers(1, 8))
def test_a_reader_is_never_told_of_less_change_than_it_has_missed(changes, seen, kept):
    persona = Persona("id", OWNER, "faq", epoch=len(changes), changes=tuple(changes[-kept:]))
    missed = changes[seen:]
    can_tell = seen <= len(changes) and len(missed) <= kept
    assert persona.first_change_since(seen) == (min(missed, default=math.inf) if can_tell else 0)


@pytest.mark.parametrize(("text", "name"), [(" FAQ ", "faq"), ("office-cat", "office-cat"), ("Кот", "кот")])
def test_a_name_is_one_word_in_lower_case(text, name):
    assert persona_name(text) == name


@pytest.mark.parametrize("text", ["", "two words", "a/b", "a:b", "<@U1>", "x" * 33, "a\x00"])
def test_a_name_that_could_be_mistaken_for_something_else_is_refused(text):
    with refused("one word"):
        persona_name(text)


def test_only_the_owners_personas_go_by_their_bare_name():
    assert [Persona("id", owner, "faq").qualified_name for owner in (OWNER, "slack:U1")] == ["faq", "slack:U1/faq"]
