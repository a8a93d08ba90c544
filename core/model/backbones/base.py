"""What all backbones that run in this process have in common."""

from collections.abc import Sequence

from core.model.backbones.forked import ForkedRows
from core.model.backbones.protocol import Prompt, RowGroup, Rows, TrainableBackbone
from core.model.decoding.hamming import HammingSearch


class LocalBackbone(TrainableBackbone):
    """A backbone that generates by hamming search. A subclass adds the attributes, `prefill`, `encode` and `decode`."""

    def generate(self, groups: Sequence[RowGroup], max_tokens: int) -> HammingSearch:
        return HammingSearch(self, groups, max_tokens)

    def prepare(self, prompt: Prompt) -> None:
        """Do nothing, since only a subclass that caches prompts can work ahead."""
        return

    def start_decoding(self, groups: Sequence[RowGroup], steps: int) -> Rows:
        """Decode one group after another, which works for any model. A subclass may batch them instead."""
        return ForkedRows(self, groups)
