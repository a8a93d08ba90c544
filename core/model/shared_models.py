"""The models that all personas on a worker share."""

import hashlib
from pathlib import Path

import torch

from core.errors import TuteeError
from core.model.backbones.loading import load_backbone
from core.model.device import choose_device, fast_dtype
from core.model.hub import locate
from core.model.memory.encoder import Encoder
from core.model.memory.probe import Probe
from core.model.persona_model import PersonaModel
from core.model.seq2seq.lstm import LstmBackbone
from core.model.voice.weights import Voice, Weights, WholeModel
from core.settings import Settings

METHOD = 4  # raise it when the same log would give other vectors or weights, so that cached ones are made again


class SharedModels:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        if settings.threads:
            torch.set_num_threads(settings.threads)
        self.device = choose_device(settings.device)
        as_in_paper = settings.learning == "paper"
        folder = locate(settings.model, "TUTEE_MODEL")
        dtype = torch.float32 if as_in_paper else fast_dtype(self.device)  # bf16 would round small steps away
        self.backbone = load_backbone(folder, self.device, dtype, settings.max_tokens, compiled=not as_in_paper)
        if isinstance(self.backbone, LstmBackbone) and not settings.threads:
            torch.set_num_threads(1)  # its operations are so small that threads on busy cores mostly wait
        size = sum(tensor.numel() for tensor in self.backbone.network.parameters())
        if as_in_paper and size > WholeModel.max_parameters:
            raise TuteeError(
                f"TUTEE_LEARNING=paper trains a whole model per persona, and {settings.model} has {size / 1e6:.0f}M "
                f"parameters: choose one under {WholeModel.max_parameters / 1e6:.0f}M, or TUTEE_LEARNING=voice."
            )
        encoders = [] if as_in_paper else [locate(name, "TUTEE_ENCODER") for name in settings.encoder]
        self.encoder = Encoder(encoders, self.device) if encoders else None
        self.probe = Probe.load(self.encoder) if self.encoder else None
        self.encoder_id = _fingerprint(encoders)
        self.weights_id = _fingerprint([folder, *encoders], settings.learning, settings.learning_rate)

    def weights(self) -> Weights:
        """The weights of a persona that has had no lesson."""
        kind = WholeModel if self.settings.learning == "paper" else Voice
        return kind(self.backbone, self.settings.learning_rate)

    def student(self) -> PersonaModel:
        return PersonaModel(self.weights(), self.encoder, self.settings)


def _fingerprint(folders: list[Path], *settings: object) -> str:
    """The same for the same models on any host. It samples their weights, as hashing them whole takes seconds."""
    digest = hashlib.sha256(repr((METHOD, *settings)).encode())
    for path in (path for folder in folders for path in sorted(folder.glob("model*.safetensors"))):
        size = path.stat().st_size
        with path.open("rb") as file:
            for offset in range(0, size, max(size // 64, 1)):
                file.seek(offset)
                digest.update(file.read(4096))
    return digest.hexdigest()[:12]
