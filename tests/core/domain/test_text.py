"""When two texts count as the same."""

from hypothesis import given
from hypothesis import strategies as st

from core.domain.text.plain import normalized


@given(st.from_regex(r"[a-zäöüя0-9]+( [a-zäöüя0-9]+)*", fullmatch=True), st.text("?!. 。？", max_size=3))
def test_case_spacing_and_end_punctuation_make_no_other_message(text, ending):
    assert normalized(f" {text.upper().replace(' ', '  ')}{ending}") == normalized(text)


def test_messages_of_nothing_but_punctuation_or_emoji_differ():
    assert len({normalized(text) for text in ("?", "!", "...", ":)", ":(", "👍", "👎", "C++", "C#")}) == 9
