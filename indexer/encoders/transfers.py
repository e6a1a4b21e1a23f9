"""Copies between the host and a device, which on CUDA do not make either wait."""

import functools
from collections.abc import Callable

import numpy as np
import torch


def sent(array: np.ndarray, device: torch.device) -> torch.Tensor:
    tensor = torch.from_numpy(array)
    # Only pinned memory outlives a copy that does not block. MPS would read the freed original.
    is_pinned = device.type == "cuda"
    return (tensor.pin_memory() if is_pinned else tensor).to(device, non_blocking=is_pinned)


@functools.cache
def _copying_stream(device: torch.device) -> torch.cuda.Stream:
    return torch.cuda.Stream(device)


def start_fetching(*tensors: torch.Tensor) -> Callable[[], list[np.ndarray]]:
    """Returns a function that waits for the copies. On CUDA they run beside the batches that are started next."""
    device = tensors[0].device
    if device.type != "cuda":
        return lambda: [tensor.cpu().numpy() for tensor in tensors]
    stream, copied = _copying_stream(device), torch.cuda.Event(blocking=True)
    stream.wait_stream(torch.cuda.current_stream(device))
    with torch.cuda.stream(stream):
        copies = [tensor.to("cpu", non_blocking=True) for tensor in tensors]
    for tensor in tensors:
        tensor.record_stream(stream)  # Or the next batch could be given its memory too soon.
    copied.record(stream)

    def wait() -> list[np.ndarray]:
        copied.synchronize()
        return [copy.numpy() for copy in copies]

    return wait
