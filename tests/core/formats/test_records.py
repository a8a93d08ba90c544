import json
from dataclasses import replace

import pytest

from core.domain.lessons import Turn
from core.errors import TuteeError
from tests.core.formats.files import by_cause, from_file, lines, pairs


def user(content):
    return {"role": "user", "content": content}


def assistant(content, **more):
    return {"role": "assistant", "content": content, **more}


@pytest.mark.parametrize(
    "content",
    [
        '\ufeff\r\n{" Message": "Price?", "REPLY": 1.50, "tags": [], "context": null, "number": 7}\r\n\r\n',
        '[{"message": "Price?", "reply": 1.50}]',
        '{\n "question": "Price?",\n "answer": 1.50\n}',
        '{"version": 2, "data": [{"Prompt": "Price? ", "Response": "1.50"}]}',
        lines({"instruction": "Price?", "input": "", "output": "1.50"}),
        lines({"messages": [{"role": "system", "content": "Be brief."}, user("Price?"), assistant("1.50")]}),
        lines({"conversations": [{"from": "human", "value": "Price?"}, {"from": "gpt", "value": "1.50"}]}),
        lines({"prompt": [user("Price?")], "completion": [assistant("1.50")]}),
        json.dumps([user("Price?"), assistant("1.50")]),
        json.dumps([[user("Price?"), assistant("1.50")]]),
        '{"question": {"0": "Price?"}, "answer": {"0": 1.50}}',
        '{"question": ["Price?"], "answer": ["1.50"]}',
        lines({"conversations": [{"from": "human", "text": "Price?"}, {"from": "bard", "text": "1.50"}]}),
        lines({"messages": [user("Price?"), {"from": "gpt", "value": "1.50", "role": None, "content": None}]}),
        lines({"messages": [user("Price?"), assistant("Free", weight=0), assistant("1.50", weight=1)]}),
        lines({"prompt": "Price?", "completion": "1.50", "chosen": None, "rejected": None, "label": 0}),
    ],
    ids=range(16),
)
@pytest.mark.parametrize("name", ["faq.json", "faq.jsonl", "faq.txt"])
def test_each_layout_gives_the_same_lesson_under_any_name(reads, name, content):
    assert [replace(each, source="file") for each in reads(name, content).lessons] == [from_file("Price?", "1.50")]


def test_fields_may_be_named(reads):
    assert pairs(reads("a.json", [{"q": "Open?", "a": True}], message_column="q", reply_column="a")) == [
        ("Open?", "true")
    ]


def test_each_assistant_turn_is_a_lesson_with_up_to_three_earlier_turns(reads):
    messages = [message for turn in range(5) for message in (user(f"q{turn}"), assistant(f"a{turn}"))]
    lessons = reads("chat.jsonl", lines({"messages": messages})).lessons
    assert [len(lesson.context) for lesson in lessons] == [0, 1, 2, 3, 3]
    assert lessons[-1] == from_file("q4", "a4", (Turn("q1", "a1"), Turn("q2", "a2"), Turn("q3", "a3")))


def test_tool_calls_pictures_and_replies_without_weight_are_not_learned(reads):
    parts = [{"type": "text", "text": "And this?"}, {"type": "image_url", "image_url": {"url": "a.png"}}]
    messages = [user("Hi"), assistant("Meh", weight=0), user(parts), assistant(None, tool_calls=[{}])]
    messages += [{"role": "tool", "content": "cat"}, assistant("A cat.")]
    reading = reads("chat.jsonl", lines({"messages": messages}, {"messages": [user("Hello?")]}))
    assert reading.lessons == [from_file("And this?", "A cat.", (Turn("Hi", "Meh"),))]
    assert reading.skips() == "Skipped 1. No reply: 1 (line 2)."


def test_alpaca_has_an_input_and_a_history(reads):
    record = {"instruction": "Translate", "input": "Hund", "output": "Dog", "history": [["Hi", "Hello"]]}
    assert reads("a.json", [record]).lessons == [from_file("Translate\n\nHund", "Dog", (Turn("Hi", "Hello"),))]


@pytest.mark.parametrize(
    "record",
    [
        {"prompt": "Sky?", "chosen": " Blue.", "rejected": " Green."},
        {"question": "Sky?", "system": "", "chosen": "Blue.", "rejected": "Green."},
        {"prompt": [user("Sky?")], "chosen": [assistant("Blue.")], "rejected": [assistant("Green.")]},
        {"chosen": [user("Sky?"), assistant("Blue.")], "rejected": [user("Sky?"), assistant("Green.")]},
        {"prompt": "Sky?", "chosen": [user("Sky?"), assistant("Blue.")], "rejected": [assistant("Green.")]},
        {"conversations": [user("Sky?")], "chosen": assistant("Blue."), "rejected": assistant("Green.")},
        {"chosen": "\n\nHuman: Sky?\n\nAssistant: Blue.", "rejected": "\n\nHuman: Sky?\n\nAssistant: Green."},
        {"prompt": "Human: Sky?\n\nAssistant:", "chosen": " Blue.", "rejected": " Green."},
        {"query": "Sky?", "chosen": "Blue.", "rejected": "Green."},
        {
            "input": {"messages": [user("Sky?")]},
            "preferred_output": [assistant("Blue.")],
            "non_preferred_output": [assistant("Green.")],
        },
    ],
    ids=range(10),
)
def test_the_rejected_side_of_a_pair_is_a_candidate_passed_over(reads, record):
    assert reads("pairs.jsonl", lines(record)).lessons == [from_file("Sky?", "Blue.", candidates=("Green.",))]


def test_a_pair_may_have_a_history_and_a_prompt_under_another_name(reads):
    record = {"Ask": "Sky?", "history": [["Hi", "Yo"]], "chosen": "Blue.", "rejected": "x" * 4097}
    assert reads("a.json", [record], message_column="ask").lessons == [from_file("Sky?", "Blue.", (Turn("Hi", "Yo"),))]


def test_an_instruction_is_joined_with_its_context(reads):
    record = {"instruction": "Translate", "context": "Hund", "response": "Dog"}
    assert pairs(reads("a.jsonl", lines(record) + "\ufeff" + lines(record))) == [("Translate\n\nHund", "Dog")] * 2


@pytest.mark.parametrize(
    "record",
    [
        {"prompt": "Sky?", "completion": " Green.", "label": False},
        {"prompt": [user("Sky?")], "completion": [assistant("Green.")], "label": False},
        {"messages": [user("Sky?"), assistant("Green.")], "label": False},
        {"instruction": "Sky?", "output": "Green.", "kto_tag": False},
        {"message": "Sky?", "reply": "Green.", "label": "false"},
    ],
    ids=range(5),
)
def test_a_reply_labelled_bad_is_a_rejection(reads, record):
    assert reads("labels.jsonl", lines(record)).lessons == [from_file("Sky?", "Green.", kind="rejection")]


@pytest.mark.parametrize(
    "more",
    [{"kind": "faq"}, {"kind": "edit"}, {"source": "faq.pdf", "answer": "c"}, {"rejected": "false"}, {"rejected": 0}],
)
def test_other_peoples_fields_do_not_change_a_lessons_kind(reads, more):
    assert reads("a.jsonl", lines({"message": "a", "reply": "b"} | more)).lessons == [
        from_file("a", "b", source="sheet")
    ]


@pytest.mark.parametrize("origin", [{}, {"persona": "faq"}])
@pytest.mark.parametrize(
    ("name", "limit"), [("hint", 8192), ("feedback", 8192), ("model", 8192), ("teacher", 256), ("teacher_name", 256)]
)
def test_a_field_over_its_limit_is_left_out_and_reported(reads, origin, name, limit):
    records = [origin | {"message": "a", "reply": "b", name: "x" * length} for length in (limit, limit + 1)]
    reading = reads("a.jsonl", lines(*records))
    assert [len(getattr(lesson, name)) for lesson in reading.lessons] == [limit, 0]
    assert reading.skips() == f'Kept 1 lesson without a "{name}" of over {limit:,} characters (line 2).'


@pytest.mark.parametrize(
    ("origin", "limit", "fault"), [({}, 4096, "garbled or over 4,096"), ({"persona": "faq"}, 8192, "over 8,192")]
)
def test_context_and_candidates_are_cut_to_their_limits_and_reported(reads, origin, limit, fault):
    longest = "x" * limit
    context = [{"message": "a", "reply": longest}] * 20 + [{"message": longest + "x", "reply": "b"}]
    record = {"message": "a", "reply": "b", "context": context, "candidates": [longest + "x", *[longest] * 100]}
    reading = reads("a.jsonl", lines(origin | record))
    kept, source = (*[Turn("a", longest)] * 19, Turn("", "")), "chat" if origin else "file"
    assert reading.lessons == [from_file("a", "b", kept, (longest,) * 99, source=source)]
    assert list(reading.trimmed) == [
        "earlier turns before the last 20",
        f"an earlier turn that is {fault} characters",
        "candidates after the first 100",
        f"a candidate that is {fault} characters",
    ]


def test_empty_and_garbled_records_are_skipped_by_line(reads):
    answers = ["b", " ", None, "caf\ufffd", "cut \ud83d", "\ud83d off", "whole 😀 \\ud83d"]
    records = [{"question": "a", "answer": answer} for answer in answers]
    for content in (lines(*records), "[" + ",\n".join(map(json.dumps, records)) + "]"):
        reading = reads("faq.json", content)
        assert pairs(reading) == [("a", "b"), ("a", answers[-1])]
        assert reading.skips() == "Skipped 5. No reply: 2 (lines 2, 3). Garbled by a wrong encoding: 3 (lines 4, 5, 6)."


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "holds no lessons"),
        ("[]", "holds no lessons"),
        ('{"message": "a", "reply": "b"}\n{"message": "a"', "line 2 is cut short or not valid JSON"),
        ('{"message": "a", "reply": "b"}\n"c"', "line 2 is not a JSON object"),
        ('{"message": "a", "reply": "b"}\n{"messages": ' + "[" * 600 + "]" * 600 + "}", "line 2 is nested over 50"),
        ('[\n{"message": "a", "reply": "b"},\n]', "line 3 is cut short or not valid JSON"),
        ('[{"message": "a", "reply": "b"}', "cut short"),
        ('{"message": "a"}', r"line 1 lacks a message or a reply.*\(it has: message\)"),
        ('{"message": "a", "reply": " "}', "holds no lessons.*No reply: 1"),
        ('{"message": "a", "reply": "b", "at": "nan"}', '"at"'),
        ('{"message": "a", "reply": "b", "kind": "praise", "rejected": true}', '"kind" that contradicts'),
        ('{"message": "a", "reply": "b", "rejected": "c"}', "neither true nor false"),
        ('{"persona": "x", "message": "a", "reply": "b", "kind": "faq"}', 'correct "kind"'),
        ('{"message": "a", "reply": "b", "context": "c"}', 'line 1: correct "context"'),
        ('{"message": "a", "reply": "\\ud83d"}', "line 1 has half of a"),
        ('{"question": "a", "answer": ["b", "c"]}', "line 1 has a list"),
        ('{"messages": [{"role": "Ada", "content": "a"}]}', "line 1 has a message whose role"),
        ('{"\\ud83d": "a"}', r"it has: \?\)"),
        (lines(*({"persona": name, "message": "a", "reply": "b"} for name in "xy")), r"several personas \(x, y\)"),
        (lines({"persona": "x", "description": "a" * 301, "message": "a", "reply": "b"}), 'shorten "description"'),
        ('{"message": "é", "reply": "b"}'.encode("cp1252"), "not UTF-8"),
        ("[" * 100_000, "nested over 50 deep"),
        ('{"a":' * 100_000, "nested over 50 deep"),
        ("[" + "9" * 5000 + "]", "not valid JSON"),
        ('["' + "a" * 9 * 2**20 + '"]', "record of over 8 MB"),
    ],
    ids=by_cause,
)
def test_a_bad_file_is_refused_with_the_cause(reads, content, cause):
    with pytest.raises(TuteeError, match=rf"^faq\.jsonl.*{cause}"):
        reads("faq.jsonl", content)
