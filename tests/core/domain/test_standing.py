"""Which of the lessons for one message stand."""

from hypothesis import given
from hypothesis import strategies as st

from core.domain.lessons import Lesson
from core.domain.standing import Status, by_message, standing, statuses
from core.domain.text.plain import normalized


def lesson(reply, teacher, kind="teaching"):
    return Lesson("Hello", reply, teacher=teacher, kind=kind)


lessons = st.builds(
    lesson,
    st.sampled_from(["Yes", "yes!", "No", "Maybe"]),
    st.sampled_from(["ada", "bob", "eve"]),
    st.sampled_from(["teaching", "praise", "correction", "rejection"]),
)
logs = st.lists(lessons, max_size=8)


def test_a_teacher_replaces_only_their_own_reply_and_anyone_reverses_one():
    log = [lesson("A", "ada"), lesson("B", "bob"), lesson("C", "ada"), lesson("b.", "eve", "rejection")]
    assert statuses(log) == [Status.REPLACED, Status.REVERSED, Status.GIVEN, Status.STANDS]
    assert statuses([*log, lesson("B", "bob")])[3:] == [Status.REVERSED, Status.GIVEN]


@given(logs, lessons)
def test_the_newest_lesson_stands_and_makes_no_older_one_given(log, newest):
    *older, last = statuses([*log, newest])
    assert last is (Status.STANDS if newest.rejected else Status.GIVEN)
    assert all(before is Status.GIVEN for before, now in zip(statuses(log), older, strict=True) if now is Status.GIVEN)


@given(logs)
def test_no_reply_stands_as_both_taught_and_rejected(log):
    taught, rejected = ({normalized(x.reply) for x in standing(log) if x.rejected is which} for which in (False, True))
    assert not taught & rejected


@given(logs)
def test_at_most_one_reply_of_each_teacher_stands(log):
    teachers = [each.teacher for each in standing(log) if not each.rejected]
    assert len(teachers) == len(set(teachers))


@given(logs)
def test_what_stands_would_also_stand_alone(log):
    assert standing(standing(log)) == standing(log)


def test_messages_are_grouped_without_case_and_end_punctuation():
    groups = by_message([Lesson("Hi!", "1"), Lesson("Bye", "2"), Lesson(" hi", "3")])
    assert {key: [each.reply for each in group] for key, group in groups.items()} == {"hi": ["1", "3"], "bye": ["2"]}
