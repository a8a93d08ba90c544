"""Says whether the compiled forward pass can compute a model."""

from typing import Any

from core.model.kernels.instructions import SUPPORTED
from core.model.kernels.tile import COLUMNS, GROUP

MODEL_TYPES = ("llama", "smollm3", "qwen2", "qwen3")
FIXED_POSITIONS = ("default", "linear", "llama3", "yarn")  # Other kinds of rotary position change with the length.


def head_size(config: Any) -> int:
    """Return the size of one attention head."""
    return int(getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads)


def why_not_compiled(config: Any) -> str | None:
    """Return the reason why the kernels cannot compute a model with this configuration, or None if they can."""
    if not SUPPORTED:
        return "this processor has no AVX2"
    if config.model_type not in MODEL_TYPES:
        return f"its type is {config.model_type}, and not one of {', '.join(MODEL_TYPES)}"
    queries, keys = (head_size(config) * each for each in (config.num_attention_heads, config.num_key_value_heads))
    inputs, outputs = (config.hidden_size, config.intermediate_size, queries), (keys, config.vocab_size)
    reasons = {
        "its weights are quantized already": getattr(config, "quantization_config", None),
        f"its activation is {config.hidden_act}": config.hidden_act != "silu",
        "its attention has a sliding window": "sliding_attention" in (getattr(config, "layer_types", None) or ()),
        "its positions change with the length": config.rope_parameters["rope_type"] not in FIXED_POSITIONS,
        f"its widths are not multiples of {GROUP}": any(size % GROUP for size in inputs),
        f"its keys or vocabulary are not a multiple of {COLUMNS}": any(size % COLUMNS for size in outputs),
    }
    return next((reason for reason, applies in reasons.items() if applies), None)
