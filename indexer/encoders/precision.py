"""Which precision suits a device and a checkpoint."""

from typing import Any

import torch

from ctxsim.indexer.encoders import int8

# Their activations overflow in float16, whatever type their weights were saved in.
WIDE_RANGED = ("gemma", "t5", "mt5", "umt5")


def usual_precision(device: torch.device, config: dict[str, Any]) -> str:
    if device.type != "cuda":
        return "float32"
    saved_as = {part.get(key) for part in (config, config.get("text_config") or {}) for key in ("dtype", "torch_dtype")}
    needs_range = "bfloat16" in saved_as or config.get("model_type", "").startswith(WIDE_RANGED)
    return adapted_precision("bfloat16" if needs_range else "float16", device)


def adapted_precision(precision: str, device: torch.device) -> str:
    """What to compute in here, to add to vectors that were made in `precision`. Half is many times slower on a CPU."""
    on_cuda = device.type == "cuda"
    suits = {
        "float16": device.type != "cpu",
        "bfloat16": on_cuda and torch.cuda.is_bf16_supported(including_emulation=False),
        "int8": device.type == "cpu" and int8.is_available(),
    }
    return precision if suits.get(precision) else "float32"
