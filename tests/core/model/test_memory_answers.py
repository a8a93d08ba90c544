"""Memory gives answers as they stand now, after edits, merges, retirements, detachments and variants."""

from dataclasses import replace

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from core.domain.answers import Answers, LogInMemory
from core.domain.lessons import Lesson, Turn
from core.domain.standing import statuses
from core.model.hub import locate
from core.model.memory import Memory
from core.model.memory import log as searchable_log
from core.model.memory.encoder import Encoder
from core.model.memory.rejections import Rejections

TEA, MORE_TEA, HOME = "you and we like tea", "you and we really like tea", "go home by train"
CATS = Turn("Do you like cats?", "No, never.")
ASKED = [Lesson(message, "") for message in (TEA, MORE_TEA, HOME)] + [Lesson("why?", "", (CATS,))]


@pytest.fixture(scope="module")
def encoder(tiny):
    return Encoder([locate(tiny["encoder"], "TUTEE_ENCODER")], torch.device("cpu"))


def remembering(encoder, *lessons):
    memory = Memory(encoder)
    for lesson in lessons:
        add(memory, encoder, lesson)
    return memory


def add(memory, encoder, lesson):
    # A lesson without a message may come with any vector, so it gets one that would mislead.
    memory.add([replace(lesson, number=len(memory.lessons) + 1)], encoder([lesson.message or TEA]))


def recall(memory, message, context=()):
    return memory.recall(message, memory.embed(message), context)


@st.composite
def logs(draw):
    log = []
    for number in range(1, draw(st.integers(2, 14))):
        index = LogInMemory(log)
        answers = Answers(index)
        live = sorted({each.number for each in map(answers.get, index.numbers()) if each and not each.is_retired})
        kinds = ["teaching", "rejection", "edit", "merge", "retirement", "detachment", "variant"]
        kind = draw(st.sampled_from(["new", *kinds] if live else ["new"]))
        asked, text = draw(st.sampled_from(ASKED)), draw(st.sampled_from("ABCD"))
        lesson = replace(asked, reply=text, answer=number, teacher=draw(st.sampled_from(["ada", "bob"])))
        if kind != "new":
            answer = answers.get(draw(st.sampled_from(live)))
            lesson = replace(lesson, kind=kind, answer=answer.number, reply=text if kind == "edit" else answer.text)
        if kind in ("edit", "merge", "retirement"):
            lesson = replace(lesson, message="", context=())
        if kind in ("retirement", "detachment", "variant"):
            lesson = replace(lesson, reply="")
        if kind == "merge":
            lesson = replace(lesson, merged=draw(st.sampled_from([n for n in live if n != lesson.answer] or [0])))
        log.append(replace(lesson, number=number, is_variant=lesson.is_wording and draw(st.booleans())))
    return log


@given(logs(), st.integers(1, 14))
@settings(max_examples=60)
def test_a_taught_message_gets_the_answers_that_are_given_for_it(encoder, log, rewound_to):
    vectors = {each.message: encoder([each.message])[0] for each in ASKED}

    def check(lessons):
        answers = Answers(LogInMemory(lessons))
        for asked in ASKED:
            matches = memory.recall(asked.message, vectors[asked.message], asked.context)
            shown = [*matches, *memory.latest(), *memory.near(vectors[asked.message], -1)]
            assert all(answers.get(each.answer).text == each.reply for each in shown)
            assert not any(answers.get(each.answer).is_retired for each in shown)
            if any(each.is_wording for each in answers.log.for_message(asked.message)):
                sure = [match.variants or (match.answer,) for match in matches if match.sure]
                numbers = tuple(each.answer for each in answers.given_for(asked))
                assert sure == ([numbers] if numbers else [])
        given_answers = [[each.answer for each in answers.given_for(asked)] for asked in ASKED[:3]]
        assert sorted(each.answer for each in memory.latest()) == sorted(each[0] for each in given_answers if each)

    memory = Memory(encoder)
    for count, lesson in enumerate(log, 1):
        add(memory, encoder, lesson)
        check(log[:count])
    memory.rewind(rewound_to)
    check(log[: rewound_to - 1])


def test_a_new_wording_gets_the_edited_text_and_nothing_once_it_is_retired(encoder):
    memory = remembering(encoder, Lesson(TEA, "old", answer=1), Lesson("", "new", kind="edit", answer=1))
    (match,) = recall(memory, MORE_TEA)
    assert (match.reply, match.answer, match.wording) == ("new", 1, TEA)
    add(memory, encoder, Lesson("", "", kind="retirement", answer=1))
    assert recall(memory, MORE_TEA) == recall(memory, TEA) == []


def test_a_detached_wording_does_not_get_its_answer_back_by_similarity(encoder):
    taught = Lesson(TEA, "A", answer=1), Lesson(MORE_TEA, "A", answer=1)
    memory = remembering(encoder, *taught, Lesson(MORE_TEA, "", kind="detachment", answer=1))
    assert recall(memory, MORE_TEA) == recall(memory, f"so {MORE_TEA}") == []
    assert recall(memory, TEA)[0].sure


def test_variants_do_not_compete_for_a_new_wording(encoder):
    alone = remembering(encoder, Lesson(TEA, "A", answer=1))
    memory = remembering(encoder, Lesson(TEA, "A", answer=1), Lesson(TEA, "B", answer=2, is_variant=True))
    assert recall(memory, MORE_TEA) == [replace(recall(alone, MORE_TEA)[0], variants=(1, 2))]


def test_a_change_reads_only_the_wordings_of_its_answer(encoder, monkeypatch):
    memory, read = Memory(encoder), []
    log = [Lesson(f"tea {n}", f"{n // 3}", answer=n // 3, number=n) for n in range(3, 600)]
    memory.add(log, encoder([TEA]).expand(len(log), -1))
    monkeypatch.setattr(searchable_log, "statuses", lambda lessons: read.extend(lessons) or statuses(lessons))
    memory.add([Lesson("", "new", kind="edit", answer=199, number=600)], encoder([TEA]))
    assert next(memory.latest()).reply == "new"
    assert len(read) == 3


def test_rejections_follow_edits_and_ignore_other_changes():
    rejections, rejection = Rejections(), Lesson(TEA, "A", kind="rejection", hint="a fact", number=1)
    rejections.add([rejection, Lesson(TEA, "", kind="detachment", answer=7, number=2)])
    assert rejections.of(TEA) == [rejection]
    rejections.add([Lesson(TEA, "B", answer=3, number=3), Lesson("", "A", kind="edit", answer=3, number=4)])
    assert rejections.of(TEA) == []
