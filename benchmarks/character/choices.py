"""Fits the weights by which a direct reply is chosen, and measures the choice on offers that it was not fitted on.

python -m benchmarks.character.choices [--fit]

ratings.jsonl holds offers of all three sizes for the tuning messages. A model rated each candidate from 1 to 5.
"""

import argparse
import json
from dataclasses import dataclass
from statistics import mean

import torch
from safetensors.torch import save_file
from torch import Tensor

from benchmarks import page
from benchmarks.character.statements import FOLDER
from core.domain.lessons import Turn
from core.model.backbones.protocol import Prompt
from core.model.choosing.chooser import WEIGHTS, fit_ratings
from core.model.choosing.features import FIT, WRITING, features
from core.model.memory.encoder import Encoder
from core.model.shared_models import Models
from core.settings import Settings

FOLDS = 5
PENALTY = 1.0
VECTOR_SCALE = 0.5  # below 1, so that the many weights of the vector pay a higher penalty


@dataclass(frozen=True)
class RatedOffer:
    features: Tensor  # a row for each candidate, the likeliest first, which ends with its scaled vector
    ratings: Tensor


def read_offers(encoder: Encoder) -> list[RatedOffer]:
    offers = []
    for offer in map(json.loads, (FOLDER / "ratings.jsonl").read_text(encoding="utf-8").splitlines()):
        examples = tuple(Turn("", reply) for reply in offer["examples"])
        prompt, texts = Prompt(offer["message"], (), examples, recalled=tuple(offer["recalled"])), offer["candidates"]
        vectors = encoder.by_first_model(texts).float()
        rows = torch.cat([features(texts, vectors, prompt, encoder), VECTOR_SCALE * vectors], dim=1)
        offers.append(RatedOffer(rows, torch.tensor(offer["ratings"], dtype=torch.float32)))
    return offers


def fit(offers: list[RatedOffer]) -> Tensor:
    return fit_ratings([each.features for each in offers], [each.ratings for each in offers], PENALTY)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fit", action="store_true", help="also fit the weights on all offers, and store them")
    wants_fit, encoder = parser.parse_args().fit, Models.without_backbone(Settings()).encoder
    offers = read_offers(encoder)
    if wants_fit:
        named, of_vector = fit(offers).tensor_split([len(WRITING + FIT)])
        save_file(
            {"features": named.clone(), "vector": VECTOR_SCALE * of_vector, "fingerprint": encoder.fingerprint}, WEIGHTS
        )
    held_out = [fit([each for index, each in enumerate(offers) if index % FOLDS != fold]) for fold in range(FOLDS)]
    choices = {
        "The likeliest, as in 0.1.0": [0] * len(offers),
        "The longest": [each.features[:, WRITING.index("length")].argmax() for each in offers],
        "tutee's choice": [(each.features @ held_out[index % FOLDS]).argmax() for index, each in enumerate(offers)],
        "The best rated": [each.ratings.argmax() for each in offers],
    }
    rows = []
    for name, chosen in choices.items():
        ratings = [float(offer.ratings[index]) for offer, index in zip(offers, chosen, strict=True)]
        rows.append([name, f"{mean(ratings):.2f}", f"{mean(rating <= 2 for rating in ratings):.0%}"])
    page.write_table("character.md", "choices", [f"Of {len(offers)} offers", "Mean rating", "Rated 1 or 2"], rows)


if __name__ == "__main__":
    main()
