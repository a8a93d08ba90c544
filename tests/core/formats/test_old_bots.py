"""ChatterBot's YAML and QnA Maker's .qna."""

import pytest

from core.domain.lessons import Turn
from core.errors import TuteeError
from tests.core.formats.files import by_cause, from_file, pairs

QNA = """> # A comment
# ? Wifi?
- What is the password?

**Filters:**
- editorial = chitchat

```markdown
On the fridge:

# Really
- look up
```
**Prompts:**
- [More](#2)

## ? Unanswered?
### ? Agent?
    ```
    007
    ```
"""


def test_each_line_of_a_conversation_answers_the_one_before_and_stays_text(reads):
    text = "categories:\n- [x, y]\nconversations:\n- - Open?\n  - &no No\n  - 9:30\n  - 007\n- [null, *no]\n- - Alone\n"
    reading = reads("bot.yml", "\ufeff" + text.replace("\n", "\r\n") + "notes:\n- [a, b]\n")
    assert reading.lessons == [
        from_file("Open?", "No"),
        from_file("No", "9:30"),
        from_file("9:30", "007", (Turn("Open?", "No"),)),
        from_file("null", "No"),
    ]
    assert reading.skips() == "Skipped 1. No reply: 1 (line 9)."


def test_every_wording_of_a_question_gets_its_answer(reads):
    reading = reads("kb.qna", "\ufeff" + QNA.replace("\n", "\r\n"))
    answer = "On the fridge:\n\n# Really\n- look up"
    assert pairs(reading) == [("Wifi?", answer), ("What is the password?", answer), ("Agent?", "007")]
    assert reading.skips() == "Skipped 1. No reply: 1 (line 17)."


@pytest.mark.parametrize(
    ("fenced", "answer"),
    [
        ("```markdown\nYes```", "Yes"),
        ("```markdown Yes ```", "Yes"),
        ("```Yes```", "Yes"),
        ("```markdown\nRun `ls`\n```", "Run ls"),
        ("```markdown\nRun\n```\nls\n```\nfirst\n```", "Run\nls\nfirst"),
        ("```markdown\n\\`\\`\\`\nls\n\\`\\`\\`\n```", "ls"),
    ],
    ids=range(6),
)
def test_an_answer_runs_to_its_last_fence(reads, fenced, answer):
    reading = reads("kb.qna", f'## ? a\n{fenced}\n\n<a id = "2"></a>\n## ? b\n```\nc\n```\n')
    assert (pairs(reading), reading.skipped) == ([("a", answer), ("b", "c")], {})


def test_lines_that_are_no_wording_are_reported(reads):
    reading = reads("kb.qna", "[More](./more.qna)\n# ? a\n- [Others](./more.qna#?)\nno dash\n- b\n```\nc\n```\n")
    assert pairs(reading) == [("a", "c"), ("b", "c")]
    assert reading.places == {"a link to another file": "lines 1, 3", "neither a question nor an answer": "line 4"}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("bot.yml", "conversations:\n- - Hi\n  - Note: this\n", "line 3 is not a plain line of text: put it in quotes"),
        ("bot.yml", "conversations:\n- - Hi\n\t- Yo\n", "line 3 is not valid YAML"),
        ("bot.yml", "a: &a [x, x]\nb: &b [*a, *a]\nconversations:\n- [*b, *b]\n", "line 4 has an alias"),
        ("bot.yml", "a: " + "[" * 60 + "]" * 60, "nested over 50 deep"),
        ("bot.yml", "name: something else\n", "not a ChatterBot corpus"),
        ("bot.yml", "conversations:\n- - Help?\n  - !help shows it\n", "line 3 is not a plain line of text"),
        ("kb.qna", "## ? a\n```markdown\nb\n## ? c\n```markdown\nd\n```\n", "line 2 opens an answer that never"),
        ("kb.qna", "# ? a\n```\nb\n```\n## c\n```markdown\nd\n```\n", "line 6 opens an answer with no question"),
        ("kb.qna", "# ? Wifi?\n```\nOn the fridge\n# ? Agent?\n```\n007\n```\n", "line 2 opens an answer"),
    ],
    ids=by_cause,
)
def test_a_bad_file_is_refused_with_the_cause(reads, name, content, cause):
    with pytest.raises(TuteeError, match=cause):
        reads(name, content)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_hash_that_starts_a_word_is_text_and_any_other_starts_a_comment(reads, line_end):
    rows = ["conversations: #all", "- - Où? # a comment", "  - Café or #general today", '- - "Rank?" #why', "  - #1"]
    assert pairs(reads("a.yml", line_end.join(rows))) == [("Où?", "Café or #general today"), ("Rank?", "#1")]
