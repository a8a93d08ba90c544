"""Fitting messages to the platforms' limits on size and rate."""

from hypothesis import given
from hypothesis import strategies as st

from bots.adapter import Later
from bots.delivery.pacing import Pacer, Rate
from bots.slack import blocks
from bots.telegram.outbound import parts_of
from bots.text import cut
from core.domain.lessons import Candidate
from tests.fakes.slack import block_problems, read_blocks
from tests.support.chats import ChatUser, channel


def test_five_long_candidates_arrive_whole_on_both_platforms(memory):
    texts = [f"{number}* <!channel> @channel ".ljust(1200, "x") for number in range(5)]
    ada = ChatUser(memory, place=channel())
    offer = ada.says("/ask Hello", tuple(map(Candidate, texts))).told[-1].message
    content, parts = blocks.content(offer), [part.text for part in parts_of(offer)]
    assert not block_problems(content["blocks"], 50) and "<" not in content["text"]
    assert max(map(len, parts)) <= 4096
    for screen in (read_blocks(content["blocks"])[0], "\n".join(parts)):
        assert all(f"{number}. {text}" in screen for number, text in enumerate(texts, 1))


@given(st.text(), st.integers(2, 20))
def test_cutting_keeps_all_the_text_within_the_limit(text, limit):
    pieces = cut(text, limit)
    assert "".join(pieces) == text
    assert all(len(piece.encode("utf-16-le")) <= 2 * limit for piece in pieces)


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
