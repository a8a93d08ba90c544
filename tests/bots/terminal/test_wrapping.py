"""Long lines in the terminal break between words, and stay under their first."""

from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len
from rich.console import Console

from bots.terminal import screen
from core.domain.lessons import Turn
from core.domain.outgoing import Outgoing, Reply
from core.domain.places import Person, Place
from core.formats.markup.from_markdown import parse


def message(markdown):
    text, formatting = parse(markdown)
    return Outgoing(Place("test", "room"), Person("test:ada"), Reply(Turn("Hello", text), formatting))


def wrapped(markdown, width):
    return screen.wrapped(screen.render(message(markdown)), Console(width=width))


def test_a_numbered_line_hangs_and_keeps_its_styles():
    shown = wrapped("Do this now:\n1. Open the **grey lid** of the printer\n\nDone", 28)
    assert shown.plain.splitlines() == [
        "tutee: Do this now:",
        "       1. Open the grey lid",
        "          of the printer",
        "",
        "       Done",
    ]
    assert "grey lid" in [shown.plain[span.start : span.end] for span in shown.spans]


def test_a_long_address_stays_whole():
    address = "https://wiki.example/" + "a" * 60
    assert wrapped(f"See {address} today", 40).plain.split("\n       ") == ["tutee: See", address, "today"]


@given(st.lists(st.text("abcé日本", min_size=1, max_size=8), min_size=1, max_size=60), st.integers(30, 100))
def test_no_word_is_broken_and_no_row_is_too_wide(words, width):
    first, *rest = wrapped(" ".join(words), width).plain.splitlines()
    assert " ".join([first, *rest]).split()[1:] == words
    assert all(cell_len(row) <= width for row in (first, *rest)) and all(row.startswith(" " * 7) for row in rest)


def test_a_pipe_gets_whole_lines(capsys):
    screen.show(message("word " * 40 + "end"))
    assert capsys.readouterr().out == f"tutee: {'word ' * 40}end\n"
