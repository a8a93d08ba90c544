"""Loads the model in a folder as the right kind of backbone."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer, PreTrainedConfig

from core.errors import TuteeError
from core.model.backbones.causal import CausalBackbone
from core.model.backbones.compiled.architectures import why_not_compiled
from core.model.backbones.compiled.backbone import CompiledBackbone
from core.model.backbones.encoder_decoder import EncoderDecoderBackbone
from core.model.backbones.protocol import TrainableBackbone
from core.model.device import can_compile
from core.model.seq2seq import lstm

log = logging.getLogger(__name__)
# transformers changes torch's default number format while it builds a network, so no other thread may compute then.
BUILDING_A_NETWORK = threading.Lock()
# Without these, transformers would unpickle weights, and ask on the terminal whether to run a model's own code.
NO_FOREIGN_CODE: dict[str, Any] = {"use_safetensors": True, "trust_remote_code": False}


def load_backbone(
    folder: Path, device: torch.device, dtype: torch.dtype, max_tokens: int, *, compiled: bool = True
) -> TrainableBackbone:
    """Load the model in a folder, with its weights frozen.

    With `compiled`, a supported model runs on the compiled kernels. Those use rounded weights that cannot change, so
    pass False if the weights will be trained.
    """
    with explain_load_errors(folder, "TUTEE_MODEL"):
        backbone = _open(folder, device, dtype, max_tokens, compiled)
    backbone.network.requires_grad_(False)
    return backbone


def is_seq2seq(folder: Path) -> bool:
    """Say whether a folder holds a model that `tutee train` made, which transformers cannot load."""
    return bool(PreTrainedConfig.get_config_dict(folder)[0].get("model_type") == lstm.MODEL_TYPE)


def _open(folder: Path, device: torch.device, dtype: torch.dtype, max_tokens: int, compiled: bool) -> TrainableBackbone:
    """Choose the kind of backbone from the folder's configuration, and load it."""
    if is_seq2seq(folder):
        return lstm.LstmBackbone.load(folder, device)  # always in fp32
    tokenizer, config = (each.from_pretrained(folder, trust_remote_code=False) for each in (AutoTokenizer, AutoConfig))
    if config.is_encoder_decoder:
        with BUILDING_A_NETWORK:
            network = AutoModelForSeq2SeqLM.from_pretrained(folder, dtype=dtype, **NO_FOREIGN_CODE)
        return EncoderDecoderBackbone(network.to(device), tokenizer)
    if compiled and can_compile(device):
        if not (reason := why_not_compiled(config)):
            return CompiledBackbone(folder, config, tokenizer, max_tokens)
        log.warning("This model runs without the compiled kernels, and so several times slower, because %s.", reason)
    with BUILDING_A_NETWORK:
        network = AutoModelForCausalLM.from_pretrained(folder, dtype=dtype, **NO_FOREIGN_CODE)
    return CausalBackbone(network.to(device), tokenizer, max_tokens)


@contextmanager
def explain_load_errors(folder: Path, setting: str) -> Iterator[None]:
    """Silence the output of transformers, and turn any failure to load into an error that names the setting."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        yield
    except TuteeError:
        raise
    except Exception as error:
        cause = str(error).partition("\n")[0][:200] or type(error).__name__
        if "trust_remote_code" in str(error):
            cause = "it needs code of its own, which tutee never runs"
        raise TuteeError(f"The model in {folder} cannot be loaded ({cause}): point {setting} at another.") from error
