"""Measures what a hundred thumbs in one direction do to the replies on other subjects."""

from pathlib import Path

from benchmarks import page
from benchmarks.learning.judges import distinct_2, generated, relevance
from benchmarks.personality import read_groups
from benchmarks.reactions.teacher import thumb
from core.chat.flows.starters import STARTERS
from core.model.shared_models import SharedModels

THUMBS = 100


def run(data: Path, models: SharedModels) -> None:
    wordings = [wording for group in read_groups(data, "witty") for wording in group.wordings[:2]][:THUMBS]
    rows = []
    for name, up in (("no thumb", None), (f"{THUMBS} thumbs down", False), (f"{THUMBS} thumbs up", True)):
        persona_model = models.new_persona()
        for message in wordings if up is not None else ():
            persona_model.learn(thumb(message, persona_model.propose(message)[0].text, up=up))
        offers = generated(persona_model, STARTERS)
        rows.append([name, f"{relevance(STARTERS, offers):.3f}", f"{distinct_2(offers):.3f}"])
    page.write_table("reactions.md", "wear", ["after", "relevance", "distinct-2"], rows)
