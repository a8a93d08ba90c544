"""Opens the backbone or encoder in a folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
import transformers
from transformers import AutoModelForCausalLM, AutoTokenizer

from core.errors import TuteeError
from core.model.backbone import Backbone
from core.model.causal import CausalBackbone


def load_backbone(folder: Path, device: torch.device, dtype: torch.dtype, max_tokens: int) -> Backbone:
    """The model in a folder, frozen."""
    with opening(folder, "TUTEE_MODEL"):
        network = AutoModelForCausalLM.from_pretrained(folder, dtype=dtype, use_safetensors=True)
        backbone = CausalBackbone(network.to(device), AutoTokenizer.from_pretrained(folder), max_tokens)
    backbone.network.eval().requires_grad_(False)
    return backbone


@contextmanager
def opening(folder: Path, setting: str) -> Iterator[None]:
    """Keeps transformers quiet, and turns its many ways to fail into one sentence."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        yield
    except TuteeError:
        raise
    except Exception as error:
        cause = str(error).partition("\n")[0][:200] or type(error).__name__
        raise TuteeError(f"The model in {folder} cannot be loaded ({cause}): point {setting} at another.") from error
