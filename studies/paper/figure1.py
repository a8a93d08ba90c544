"""Repeats the paper's Figure 1: a pick and a typed reply, and then both messages again."""

from benchmarks.page import write_table
from core.model.shared_models import SharedModels
from studies.paper.measures import offer
from studies.paper.resources import BEST_RATE, DEFAULT, Resources

WORK, PIZZA = "I don't want to work today", "I just want to lie in my bed and have pizza."
TYPED = "Good idea, may I join you?"
STEPS = [WORK, "teacher picks 5", PIZZA, "teacher types", f"{WORK}.", "I just want to lie in bed and have pizza."]


def replay(models: SharedModels) -> list[list[str]]:
    """Play the figure's conversation with a new persona, and return what is shown at each of the STEPS."""
    persona_model = models.new_persona()
    first = offer(persona_model, WORK)
    persona_model.teach(WORK, first[-1])
    second = offer(persona_model, PIZZA)
    persona_model.teach(PIZZA, TYPED)
    return [first, first[-1:], second, [TYPED], *(offer(persona_model, message) for message in STEPS[-2:])]


def run(resources: Resources) -> None:
    variants = {f"SL2, rate {BEST_RATE}": resources.seq2seq("sl2", BEST_RATE), DEFAULT: resources.default}
    columns = [[" / ".join(step) for step in resources.measure("figure1", each, replay)] for each in variants.values()]
    write_table("paper.md", "figure1", ["step", *variants], zip(STEPS, *columns, strict=True))
