"""`tutee worker` with a model that costs nothing, which leaves all the rest to be timed."""

import sys
from types import SimpleNamespace

NULL_WORKER = [sys.executable, "-m", "benchmarks.null_worker", "worker"]


def main() -> None:
    import torch

    from core.model import shared_models
    from core.model.backbones.protocol import Prompt
    from core.model.decoding.hamming import DecodeRequest
    from core.model.plan import Plan
    from tutee import cli

    class NullStudent:
        memory = None
        weights = SimpleNamespace(save_every=1, tensors={}, dump=lambda: b"-", restore=lambda _: None)

        def plan(self, message, *_, **__):
            found = {text: (0.0, text) for text in ("One", "Two", "Three", "Four", "Five")}
            return Plan([], [], None, DecodeRequest(Prompt(message), None, 5, None, found))

        def train(self, *_):
            pass

        anticipate = remember = train

    shared_models.SharedModels = lambda settings: SimpleNamespace(
        encoder=None,
        probe=None,
        settings=settings,
        device=torch.device("cpu"),
        encoder_id="null",
        weights_id="null",
        student=NullStudent,
    )
    cli.main()


if __name__ == "__main__":
    main()
