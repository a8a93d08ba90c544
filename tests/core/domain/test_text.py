"""When two texts count as the same, and where sentences end."""

from hypothesis import given
from hypothesis import strategies as st

from core.domain.text.plain import normalized, split_sentences, without_shouting


@given(st.from_regex(r"[a-zäöüя0-9]+( [a-zäöüя0-9]+)*", fullmatch=True), st.text("?!. 。？", max_size=3))
def test_case_spacing_and_end_punctuation_make_no_other_message(text, ending):
    assert normalized(f" {text.upper().replace(' ', '  ')}{ending}") == normalized(text)


def test_messages_of_nothing_but_punctuation_or_emoji_differ():
    assert len({normalized(text) for text in ("?", "!", "...", ":)", ":(", "👍", "👎", "C++", "C#")}) == 9


def test_sentences_end_at_their_marks_in_any_script_but_not_inside_a_number_or_a_name():
    sentences = ["It costs 3.50 at shop.example.", "Why?", "Really?", "好。", "Well… one line", "another"]
    assert split_sentences("It costs 3.50 at shop.example. Why?Really? 好。Well… one line\n\n another ") == sentences


def test_a_sentence_in_capitals_is_lowered_but_abbreviations_are_not():
    assert without_shouting("WHERE IS MY ORDER pls") == "where is my order pls"
    assert [without_shouting(each) for each in ("HR FAQ", "Is the VPN down?")] == ["HR FAQ", "Is the VPN down?"]


def test_a_link_is_not_split_at_its_question_mark():
    assert split_sentences("See shop.example/find?item=7 now") == ["See shop.example/find?item=7 now"]


@given(st.text("ab .!?。\n"))
def test_splitting_into_sentences_loses_only_white_space(text):
    assert "".join("".join(split_sentences(text)).split()) == "".join(text.split())
