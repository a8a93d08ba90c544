"""Searches a persona's standing answers by their words, by meaning, or by who taught them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from core.domain.answers import Answer, Answers
from core.domain.lessons import Lesson
from core.domain.text.plain import fold_case, normalized
from core.model.memory import Memory

MAX_FOUND = 100
FITTING_COSINE = 0.4  # from which a wording fits the searched words by meaning
BY_TEACHER = re.compile(r"by @?(.+)")
PUNCTUATION_AROUND_WORDS = "\"'“”„«».,;:!?¿¡。、"


class SearchIndex:
    """Holds one text for each answer, with a line for every wording and text that it has had.

    Scanning those texts finds the few answers that may hold some words, and only these are checked against the log.
    """

    def __init__(self, answers: Answers) -> None:
        self._answers = answers
        self._texts: dict[int, str] = {}  # by the number of an answer that is neither retired nor merged
        self._by_teacher: dict[tuple[str, str], list[Lesson]] = defaultdict(list)  # by id and name

    def add(self, lessons: Sequence[Lesson]) -> None:
        """Take in the next lessons of the log, which the answers must know already."""
        wordings = defaultdict(list)
        for lesson in lessons:
            if lesson.answer and not lesson.rejected:
                self._by_teacher[lesson.teacher, lesson.teacher_name].append(lesson)
            if lesson.answer and lesson.is_wording:
                wordings[lesson.answer].append(lesson)
        for number, added in wordings.items():
            known = self._texts.get(number)
            self._texts[number] = known + _lines(x.message for x in added) if known else _lines(_texts_of(added))
        self._read_again({number for lesson in lessons for number in lesson.changed_answers})

    def remove_newest(self, lessons: Sequence[Lesson]) -> None:
        """Take back the latest lessons, which the answers must have forgotten already."""
        for lesson in lessons:
            if lesson.answer and not lesson.rejected:
                self._by_teacher[teacher := (lesson.teacher, lesson.teacher_name)].pop()
                if not self._by_teacher[teacher]:
                    del self._by_teacher[teacher]
        self._read_again({number for lesson in lessons for number in (lesson.answer, lesson.merged) if number})

    def search(self, query: str, memory: Memory | None) -> tuple[int, ...]:
        """Return the numbers of the standing answers that fit a query, the best first.

        Those that hold all its words come first, and among them those that also fit by meaning. The query "by NAME"
        finds what that teacher taught or changed, the latest first, unless no teacher has such a name.
        """
        folded = " ".join(fold_case(query).split())
        if (by := BY_TEACHER.fullmatch(folded)) and (taught := self._lessons_by(by[1])):
            return self._first_standing(lesson.answer for lesson in taught)
        words = list(dict.fromkeys(word.strip(PUNCTUATION_AROUND_WORDS) or word for word in folded.split()))
        nearest = memory.near(memory.embed(query), FITTING_COSINE) if memory and memory.lessons else ()
        fitting = self._first_standing(lesson.answer for lesson in nearest)
        possible = self._texts
        for word in sorted(words, key=len, reverse=True):  # A long word is rare, and leaves little to scan.
            possible = {number: text for number, text in possible.items() if word in text}
        ranked = chain((number for number in fitting if number in possible), possible)
        return self._first_standing(chain((number for number in ranked if self._holds(number, words)), fitting))

    def _read_again(self, numbers: Iterable[int]) -> None:
        """Make the texts of some answers anew from the log."""
        for number in numbers:
            answer = self._answers.get(number)
            if not answer or answer.is_retired or answer.number != number:
                self._texts.pop(number, None)
            if answer and not answer.is_retired:
                lessons = chain.from_iterable(
                    map(self._answers.log.wordings_of, self._answers.with_merged(answer.number))
                )
                self._texts[answer.number] = _lines([answer.text, *(lesson.message for lesson in lessons)])

    def _lessons_by(self, name: str) -> list[Lesson]:
        """Return the lessons of the teachers with this id, or with this part of a name, the newest first."""
        found = (
            lessons
            for (teacher, teacher_name), lessons in self._by_teacher.items()
            if name in fold_case(teacher_name) or name in (fold_case(teacher), fold_case(teacher).rpartition(":")[2])
        )
        return sorted(chain.from_iterable(found), key=lambda lesson: lesson.number, reverse=True)

    def _holds(self, number: int, words: Sequence[str]) -> bool:
        """Say whether each word is in an answer's present text, or in a wording that still gets the answer."""
        if not (answer := self._answers.get(number)):
            return False
        text = fold_case(answer.text)
        return all(word in text or self._has_wording_with(answer, word) for word in words)

    def _has_wording_with(self, answer: Answer, word: str) -> bool:
        lines = (line for line in self._texts.get(answer.number, "").split("\n") if word in line)
        lessons = (lesson for line in lines for lesson in self._answers.log.for_message(line))
        return any(given.answer == answer.number for lesson in lessons for given in self._answers.given_for(lesson))

    def _first_standing(self, numbers: Iterable[int]) -> tuple[int, ...]:
        """Return the present numbers of the first MAX_FOUND distinct answers that are not retired."""

        def distinct() -> Iterator[int]:
            seen = set()
            for answer in map(self._answers.get, numbers):
                if answer and not answer.is_retired and answer.number not in seen:
                    seen.add(answer.number)
                    yield answer.number

        return tuple(islice(distinct(), MAX_FOUND))


def _texts_of(lessons: Sequence[Lesson]) -> list[str]:
    return [lessons[0].reply, *(lesson.message for lesson in lessons)]


def _lines(texts: Iterable[str]) -> str:
    return "".join(f"{normalized(text)}\n" for text in texts)
