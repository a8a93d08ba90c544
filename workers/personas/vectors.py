"""Gets the vectors of lessons' messages from the cache, and computes those that are missing or damaged.

Shapes: N lessons, D dimensions.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from core.app.work.caches import ModelCaches
from core.domain.lessons import Lesson
from core.domain.personas import Persona
from core.model.interruptions import allow_interruption
from core.model.knowledge import is_about_a_reply
from core.model.memory.encoder import Encoder

EMBED_AT_ONCE = 12  # An asker waits until so many messages are embedded.
LENGTH_TOLERANCE = 0.01  # A vector has length 1, up to the rounding of its 16-bit numbers.


def load_vectors(caches: ModelCaches, encoder: Encoder, persona: Persona, lessons: Sequence[Lesson]) -> Tensor:
    """Return the vectors [N, D] of some lessons, and cache any that had to be computed."""
    stored = caches.vectors(persona.id, [lesson.number for lesson in lessons])
    zeros = bytes(encoder.width * torch.float16.itemsize)
    data = bytearray().join(each if each and len(each) == len(zeros) else zeros for each in stored)
    vectors = torch.frombuffer(data, dtype=torch.float16).view(len(lessons), -1)  # [N, D]

    # A change to an answer has zeros for its vector, and so has a text that no encoder can read. Such a vector is
    # computed each time, which costs little.
    is_sound = (vectors.float().norm(dim=1) - 1).abs() < LENGTH_TOLERANCE  # [N], and false for NaN
    if rows := (~is_sound).nonzero().flatten().tolist():
        vectors[rows] = 0
        needed = sorted((row for row in rows if is_about_a_reply(lessons[row])), key=lambda x: len(lessons[x].message))
        for first in range(0, len(needed), EMBED_AT_ONCE):
            batch = needed[first : first + EMBED_AT_ONCE]
            vectors[batch] = encoder([lessons[row].message for row in batch])
            allow_interruption()
        computed = {row: vectors[row].numpy().tobytes() for row in rows}
        if changed := {lessons[row].number: each for row, each in computed.items() if each != stored[row]}:
            caches.save_vectors_if_room(persona, changed)
    return vectors
