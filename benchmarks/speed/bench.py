"""The model, the messages and the lessons that the parts of this benchmark share."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import torch

from benchmarks.personality import read_groups
from core.domain.lessons import Lesson
from core.formats import cornell
from core.model.device import usable_cores
from core.model.hub import locate
from core.model.shared_models import SharedModels
from core.settings import Settings

LESSONS = 30


class Bench:
    def __init__(self, data: Path, model: str, ggufs: list[Path], count: int, seed: int) -> None:
        self.settings, self.ggufs, self.count = Settings(_env_file=None, model=model), ggufs, count
        self.folder, self.rng = locate(self.settings.model, "--model"), random.Random(seed)
        films = cornell.read(data / "cornell/cornell_movie_dialogs_corpus.zip")
        turns = [turn for film in films for turn in film if 15 < len(turn.message) < 80 and 15 < len(turn.reply) < 80]
        self.turns = iter(self.rng.sample(turns, 5000))
        pairs = [(wording, group.reply) for group in read_groups(data, "witty") for wording in group.wordings]
        self.rng.shuffle(pairs)
        self.lessons = [Lesson(*pair) for pair in pairs[:LESSONS]]
        self.wordings = (wording for wording, _ in pairs[LESSONS:])

    @cached_property
    def models(self) -> SharedModels:
        return SharedModels(self.settings)


@contextmanager
def torch_on_all_cores() -> Iterator[None]:
    """Give torch its threads back for a peer. tutee's compiled backbone leaves it one."""
    threads = torch.get_num_threads()
    torch.set_num_threads(usable_cores())
    try:
        yield
    finally:
        torch.set_num_threads(threads)
