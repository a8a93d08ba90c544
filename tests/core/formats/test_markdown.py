"""Markdown is read only where it is unmistakable, and is written so that it reads back the same."""

from typing import get_args

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.domain.text.formatting import Span, SpanKind, tidy
from core.formats.markup.from_markdown import parse
from core.formats.markup.to_markdown import to_markdown


@pytest.mark.parametrize(
    "text",
    [
        "2*3*4 and 2**3**4",
        "a stray * or _ or < or ` stays",
        "snake_case_name and __init__",
        "Delete *.tmp and *.* in /var/*/logs/* or C:\\*.txt",
        "Open \\\\server\\share\\",
        "Dial *123*",
        "don`t, it won`t",
        "handlers[0](event) and <b> alone, <name>, &amp;",
        "# Title\n\n* one\n* two\n\n1. first  \n    indented\r\n",
        "https://example.org/_a_/b?x=*y*",
    ],
)
def test_what_only_looks_like_markdown_stays_as_typed(text):
    assert parse(text) == (text, ())
    assert to_markdown(text, ()) == text


@pytest.mark.parametrize(
    ("markdown", "text", "spans"),
    [
        ("😀 **Stop** *now*", "😀 Stop now", [("bold", 2, 6), ("italic", 7, 10)]),
        ("~~old~~ `a*b*c`", "old a*b*c", [("strike", 0, 3), ("code", 4, 9)]),
        ("这是**重点**内容", "这是重点内容", [("bold", 2, 4)]),
        (
            "[a **form**](https://x.example/é_(1))",
            "a form",
            [("link", 0, 6, "https://x.example/é_(1)"), ("bold", 2, 6)],
        ),
        ("Run:\n```sh\nls *\n  pwd\n```\nDone", "Run:\nls *\n  pwd\nDone", [("code_block", 5, 15, "sh")]),
        ("> one\n> two\nthree", "one\ntwo\nthree", [("quote", 0, 7)]),
        ("See [#help](slack://channel?id=C1)", "See #help", [("channel", 4, 9, "C1")]),
        ("**Open** \\\\server\\share", "Open \\\\server\\share", [("bold", 0, 4)]),
        ("un<b>believ</b>able", "unbelievable", [("bold", 2, 8)]),
        ("\\*\\*not bold\\*\\*", "**not bold**", []),
    ],
)
def test_markdown_is_read_and_written(markdown, text, spans):
    formatting = tuple(Span(*span) for span in spans)
    assert parse(markdown) == (text, formatting)
    assert to_markdown(text, formatting) == markdown


PIECES = [*'*_~`[]()<>\\ \n&"aé😀', "**", "```", "word", "> ", "<b>", "</b>", "](https://a.example)", "\r\n"]
TARGETS = {"link": ["https://a.example/?a=1&copy;", 'b c)"<'], "channel": ["C1"], "code_block": ["", "c++"]}


@st.composite
def formatted_texts(draw):
    text = "".join(draw(st.lists(st.sampled_from(PIECES), max_size=12)))
    spans = []
    for kind in draw(st.lists(st.sampled_from(get_args(SpanKind)), max_size=4)):
        start, end = sorted(draw(st.integers(0, len(text))) for _ in range(2))
        spans.append(Span(kind, start, end, draw(st.sampled_from(TARGETS.get(kind, [""])))))
    return text, tidy(spans)


@settings(max_examples=300, deadline=None)
@given(formatted_texts())
def test_written_markdown_reads_back_the_same(formatted):
    assert parse(to_markdown(*formatted)) == formatted
