"""The models that all personas on a worker share."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

import torch

from core.model.backbone_generator import BackboneGenerator
from core.model.backbones.compiled.backbone import CompiledBackbone
from core.model.backbones.loading import load_backbone
from core.model.decency.backbone_classifiers import BackboneClassifiers
from core.model.decency.guard import Guard
from core.model.device import can_compile, choose_device, fast_dtype, usable_cores
from core.model.hub import WEIGHTS, locate
from core.model.interruptions import allow_interruption
from core.model.kernels.compiling import has_machine_code
from core.model.kernels.instructions import SUPPORTED
from core.model.kernels.threads import use_threads
from core.model.memory.encoder import Encoder
from core.model.memory.probe import Probe
from core.model.persona_model import PersonaModel
from core.model.protocols import GenerationRequest, Generator
from core.model.responder import Responder
from core.model.seq2seq.lstm import LstmBackbone
from core.model.setup.progress import activity
from core.model.setup.sizes import check_trainable_whole
from core.model.voice.strength import Strength
from core.model.voice.vectors import Voice
from core.model.voice.weights import Weights, WholeModel
from core.settings import Settings

if TYPE_CHECKING:
    from core.model.server.generator import ServerGenerator

METHOD = 6  # Raise this when the same log would give other vectors or weights, so that cached ones are made again.
FIRST_COMPILE = "compiling for this processor, which happens once: usually 10 to 20 s"


class Models:
    """The least that a worker needs: a generator, and the names of the encoders if personas are to have a memory."""

    def __init__(self, settings: Settings, generator: Generator, encoders: Sequence[str] = ()) -> None:
        self.settings, self.generator = settings, generator
        self.device, self._threads = choose_device(settings.device), settings.threads or usable_cores()
        if can_compile(self.device):
            use_threads(self._threads)
        # The kernels do the heavy work on a CPU. For the rest, torch's threads would mostly wait for each other.
        torch.set_num_threads(1 if can_compile(self.device) else self._threads)
        self._encoder_folders = [locate(name, "TUTEE_ENCODER") for name in encoders]
        will_compile = encoders and can_compile(self.device) and SUPPORTED and not has_machine_code()
        with activity(FIRST_COMPILE) if will_compile else nullcontext():
            self.encoder = Encoder(self._encoder_folders, self.device) if encoders else None
        self.probe = Probe.load(self.encoder) if self.encoder else None
        self.guard = Guard(self.encoder)
        self.encoder_id = _fingerprint(self._encoder_folders)
        self.weights_id = "untrained"
        self.server: ServerGenerator | None = None  # the generator, if it is one that need not be waited for

    @staticmethod
    def without_backbone(settings: Settings) -> "Models":
        """Load only the encoders that the settings name, which is enough to answer from memory."""
        return Models(settings, _NoGenerator(), () if settings.learning == "paper" else settings.encoder)

    @staticmethod
    def with_server(settings: Settings) -> "Models":
        """Load the encoders, and leave the writing to the server that the settings name. There is no voice then."""
        from core.model.server.generator import ServerGenerator  # The openai package takes a second to import.

        server = ServerGenerator(settings)
        models = Models(settings, server, settings.encoder)
        models.server, models.weights_id = server, "server"
        return models

    @property
    def can_generate(self) -> bool:
        return not isinstance(self.generator, _NoGenerator)

    def new_persona(self) -> Responder:
        """Return a persona that has had no lesson."""
        return Responder(self.generator, self.encoder, self.settings, self.guard)

    @contextmanager
    def on_one_thread(self) -> Iterator[None]:
        """Have torch compute on a single thread until the block ends.

        Embedding one message takes hundreds of tiny operations. Threads gain little there, and if another program is
        using a core, they wait for each other after every one, which takes ten times as long.
        """
        threads = torch.get_num_threads()
        torch.set_num_threads(1)
        try:
            yield
        finally:
            torch.set_num_threads(threads)


class _NoGenerator(Generator):
    def generate(self, requests: Sequence[GenerationRequest], max_tokens: int) -> Iterator[tuple[int, list[str]]]:
        raise RuntimeError("These models have no backbone.")


class SharedModels(Models):
    """The backbone and the encoders that the settings name. Their personas also have weights to train."""

    def __init__(self, settings: Settings, loaded: Models | None = None) -> None:
        """Load the models. `loaded` is the result of `without_backbone`, if that has been called already."""
        settings = settings.without_auto()
        vars(self).update(vars(loaded or Models.without_backbone(settings)))
        self.settings = settings
        as_in_paper = settings.learning == "paper"
        folder = locate(settings.model, "TUTEE_MODEL")
        dtype = torch.float32 if as_in_paper else fast_dtype(self.device)  # bf16 would lose the paper's small steps.
        self.backbone = load_backbone(folder, self.device, dtype, settings.max_tokens, compiled=not as_in_paper)
        for layer in self.backbone.layers:  # A large model takes seconds to read a prompt or to take a step.
            layer.register_forward_hook(_allow_interruptions_at_layer)
        if isinstance(self.backbone, LstmBackbone):  # Its operations are so small that threads mostly wait.
            torch.set_num_threads(settings.threads or 1)
        elif not isinstance(self.backbone, CompiledBackbone):
            torch.set_num_threads(self._threads)
        if as_in_paper:
            check_trainable_whole(settings.model, sum(tensor.numel() for tensor in self.backbone.network.parameters()))
        self._strength = None if as_in_paper else Strength(self.backbone)
        self.generator = BackboneGenerator(self.backbone)
        if not as_in_paper:  # The paper's steps change the weights that the classifiers were fitted to.
            self.guard = Guard(self.encoder, BackboneClassifiers.of(self.backbone))
        self.weights_id = _fingerprint([folder, *self._encoder_folders], settings.learning, settings.learning_rate)

    def weights(self) -> Weights:
        """Return the weights of a persona that has had no lesson."""
        rate = self.settings.learning_rate
        return Voice(self._strength, rate) if self._strength else WholeModel(self.backbone, rate)

    def new_persona(self) -> PersonaModel:
        return PersonaModel(self.weights(), self.encoder, self.settings, self.guard)


def _allow_interruptions_at_layer(_layer: torch.nn.Module, _inputs: object, output: object) -> None:
    """Allow an interruption after a layer has run, and again when a gradient passes back through it."""
    allow_interruption()
    if isinstance(output, torch.Tensor) and output.requires_grad:
        output.register_hook(allow_interruption)


def _fingerprint(folders: list[Path], *settings: object) -> str:
    """Return an id that is the same for the same models and settings on any host.

    The weights are only sampled, because hashing them whole takes seconds.
    """
    digest = hashlib.sha256(repr((METHOD, *settings)).encode())
    for path in (path for folder in folders for path in sorted(folder.glob(WEIGHTS))):
        size = path.stat().st_size
        with path.open("rb") as file:
            for offset in range(0, size, max(size // 64, 1)):
                file.seek(offset)
                digest.update(file.read(4096))
    return digest.hexdigest()[:12]
