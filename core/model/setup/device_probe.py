"""The program behind `machine.examine_device`. It takes a device and a model's folder or "", and prints JSON."""

import json
import sys
from dataclasses import asdict
from pathlib import Path

import torch

from core.errors import TuteeError
from core.model.device import can_compile, choose_device, fast_dtype
from core.model.kernels.instructions import SUPPORTED
from core.model.setup.machine import Device


def examine(wanted: str, model: str) -> Device:
    device = choose_device(wanted)
    why_slow = (_why_slow(model) or "") if can_compile(device) else ""
    return Device(
        name=str(device),
        torch_version=torch.__version__,
        is_compiled=can_compile(device) and not why_slow,
        why_slow=why_slow,
        bytes_per_weight=fast_dtype(device).itemsize,
        card_bytes=torch.cuda.get_device_properties(device).total_memory if device.type == "cuda" else 0,
    )


def _why_slow(model: str) -> str | None:
    """Say why a model, or without one a default model, is slow on this CPU. The Seq2Seq is quick without kernels."""
    if not model:
        return None if SUPPORTED else "this processor has no AVX2"
    from transformers import AutoConfig

    from core.model.backbones.compiled.architectures import why_not_compiled
    from core.model.backbones.loading import explain_load_errors, is_seq2seq

    with explain_load_errors(Path(model), "TUTEE_MODEL"):
        if is_seq2seq(Path(model)):
            return None
        return why_not_compiled(AutoConfig.from_pretrained(model, trust_remote_code=False))


if __name__ == "__main__":
    try:
        print(json.dumps(asdict(examine(*sys.argv[1:]))))
    except TuteeError as error:
        print(json.dumps({"error": str(error)}))
