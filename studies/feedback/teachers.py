"""The ten kinds of supervision, each a scripted teacher who reacts to an answer."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from random import Random

from studies.feedback.stories import ROOMS, Question

PRAISE = ("Yes, that's right!", "Yes, that's correct!", "Correct!", "That's right!", "That's correct.", "Yes!")
UPSTAIRS = ROOMS[:3]


@dataclass(frozen=True, slots=True)
class Exchange:
    """The answer that was given to a question and the teacher's reaction, which is all that a learner sees."""

    answer: str
    feedback: str  # empty if the teacher says nothing
    rewarded: bool


@dataclass(frozen=True, slots=True)
class Teacher:
    name: str
    correction: str  # said after a wrong answer
    reward_rate: float = 1.0  # how often a right answer is rewarded
    expert_rate: float = 0.0  # how often an expert answers instead, which counts as rewarded and draws no comment

    def react(self, question: Question, answer: str, random: Random) -> Exchange:
        """Return the exchange that follows from an answer to a question."""
        if random.random() < self.expert_rate:
            return Exchange(question.answer, "", rewarded=True)
        if answer == question.answer:
            return Exchange(answer, random.choice(PRAISE), rewarded=random.random() < self.reward_rate)
        return Exchange(answer, self.correct(question), rewarded=False)

    def correct(self, question: Question) -> str:
        """Return what this teacher says after a wrong answer to a question."""
        floor = "upstairs" if question.answer in UPSTAIRS else "downstairs"
        return self.correction.format(answer=question.answer, fact=question.fact, floor=floor)


# In tasks 9 and 10 the learner always asks "Can you help me?", so the feedback is the teacher's two turns together.
TEACHERS = {
    1: Teacher("Imitating an expert student", "", expert_rate=1),
    2: Teacher("Positive and negative feedback", "No, that's incorrect."),
    3: Teacher("Answers supplied by teacher", "No, the answer is {answer}."),
    4: Teacher("Hints supplied by teacher", "No, they are {floor}."),
    5: Teacher("Supporting facts supplied by teacher", "No, because {fact}"),
    6: Teacher("Partial feedback", "No, the answer is {answer}.", reward_rate=0.5),
    7: Teacher("No feedback", "No, the answer is {answer}.", reward_rate=0),
    8: Teacher("Imitation and feedback mixture", "No, that's incorrect.", expert_rate=0.5),
    9: Teacher("Asking for corrections", "No, that's not right. {answer}."),
    10: Teacher("Asking for supporting facts", "No, that's not right. A relevant fact is {fact}"),
}


def wordings(teachers: Iterable[Teacher], questions: Sequence[Question]) -> list[str]:
    """List everything that these teachers could say about these questions, including the empty text."""
    return sorted({"", *PRAISE, *(teacher.correct(question) for teacher in teachers for question in questions)})


def fixed_policy(question: Question, accuracy: float, random: Random) -> str:
    """Return the right room with probability `accuracy`, and otherwise a random wrong one."""
    if random.random() < accuracy:
        return question.answer
    return random.choice([room for room in ROOMS if room != question.answer])
