"""Figure 1: a pick and a typed reply, and then both messages again."""

from benchmarks.page import write_table
from core.model.shared_models import SharedModels
from studies.paper.lab import BEST_RATE, DEFAULT, Lab
from studies.paper.measures import offer

WORK, PIZZA = "I don't want to work today", "I just want to lie in my bed and have pizza."
TYPED = "Good idea, may I join you?"
STEPS = [WORK, "teacher picks 5", PIZZA, "teacher types", f"{WORK}.", "I just want to lie in bed and have pizza."]


def replay(learner: SharedModels) -> list[list[str]]:
    student = learner.student()
    first = offer(student, WORK)
    student.teach(WORK, first[-1])
    second = offer(student, PIZZA)
    student.teach(PIZZA, TYPED)
    return [first, first[-1:], second, [TYPED], *(offer(student, message) for message in STEPS[-2:])]


def run(lab: Lab) -> None:
    learners = {f"SL2, rate {BEST_RATE}": lab.seq2seq("sl2", BEST_RATE), DEFAULT: lab.default}
    columns = [[" / ".join(step) for step in lab.measure("figure1", each, replay)] for each in learners.values()]
    write_table("paper.md", "figure1", ["step", *learners], zip(STEPS, *columns, strict=True))
