"""The models that all personas on a worker share."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import torch

from core.errors import TuteeError
from core.model.backbone_generator import BackboneGenerator
from core.model.backbones.loading import load_backbone
from core.model.device import choose_device, fast_dtype
from core.model.hub import locate
from core.model.interruptions import allow_interruption
from core.model.memory.encoder import Encoder
from core.model.memory.probe import Probe
from core.model.persona_model import PersonaModel
from core.model.protocols import Generator
from core.model.responder import Responder
from core.model.seq2seq.lstm import LstmBackbone
from core.model.voice.weights import Voice, Weights, WholeModel
from core.settings import Settings

METHOD = 4  # Raise this when the same log would give other vectors or weights, so that cached ones are made again.


class Models:
    """The least that a worker needs: a generator, and the names of the encoders if personas are to have a memory."""

    def __init__(self, settings: Settings, generator: Generator, encoders: Sequence[str] = ()) -> None:
        self.settings, self.generator = settings, generator
        self.device = choose_device(settings.device)
        self._encoder_folders = [locate(name, "TUTEE_ENCODER") for name in encoders]
        self.encoder = Encoder(self._encoder_folders, self.device) if encoders else None
        self.probe = Probe.load(self.encoder) if self.encoder else None
        self.encoder_id = _fingerprint(self._encoder_folders)
        self.weights_id = "untrained"

    def new_persona(self) -> Responder:
        """Return a persona that has had no lesson."""
        return Responder(self.generator, self.encoder, self.settings)


class SharedModels(Models):
    """The backbone and the encoders that the settings name. Their personas also have weights to train."""

    def __init__(self, settings: Settings) -> None:
        if settings.threads:
            torch.set_num_threads(settings.threads)
        device = choose_device(settings.device)
        as_in_paper = settings.learning == "paper"
        folder = locate(settings.model, "TUTEE_MODEL")
        dtype = torch.float32 if as_in_paper else fast_dtype(device)  # bf16 would round the paper's small steps away.
        self.backbone = load_backbone(folder, device, dtype, settings.max_tokens, compiled=not as_in_paper)
        for layer in self.backbone.layers:  # A large model takes seconds to read a prompt or to take a step.
            layer.register_forward_hook(_allow_interruptions_at_layer)
        if isinstance(self.backbone, LstmBackbone) and not settings.threads:
            torch.set_num_threads(1)  # An LSTM's operations are so small that threads on busy cores mostly wait.
        size = sum(tensor.numel() for tensor in self.backbone.network.parameters())
        if as_in_paper and size > WholeModel.max_parameters:
            raise TuteeError(
                f"TUTEE_LEARNING=paper trains a whole model per persona, and {settings.model} has {size / 1e6:.0f}M "
                f"parameters: choose one under {WholeModel.max_parameters / 1e6:.0f}M, or TUTEE_LEARNING=voice."
            )
        super().__init__(settings, BackboneGenerator(self.backbone), () if as_in_paper else settings.encoder)
        self.weights_id = _fingerprint([folder, *self._encoder_folders], settings.learning, settings.learning_rate)

    def weights(self) -> Weights:
        """Return the weights of a persona that has had no lesson."""
        kind = WholeModel if self.settings.learning == "paper" else Voice
        return kind(self.backbone, self.settings.learning_rate)

    def new_persona(self) -> PersonaModel:
        return PersonaModel(self.weights(), self.encoder, self.settings)


def _allow_interruptions_at_layer(_layer: torch.nn.Module, _inputs: object, output: object) -> None:
    """Allow an interruption after a layer has run, and again when a gradient passes back through it."""
    allow_interruption()
    if isinstance(output, torch.Tensor) and output.requires_grad:
        output.register_hook(allow_interruption)  # type: ignore[no-untyped-call]


def _fingerprint(folders: list[Path], *settings: object) -> str:
    """Return an id that is the same for the same models and settings on any host.

    The weights are only sampled, because hashing them whole takes seconds.
    """
    digest = hashlib.sha256(repr((METHOD, *settings)).encode())
    for path in (path for folder in folders for path in sorted(folder.glob("model*.safetensors"))):
        size = path.stat().st_size
        with path.open("rb") as file:
            for offset in range(0, size, max(size // 64, 1)):
                file.seek(offset)
                digest.update(file.read(4096))
    return digest.hexdigest()[:12]
