"""Batches under a token budget, their copies to and from a device, and the interface of whatever runs them."""

import functools
from collections.abc import Callable
from typing import Protocol

import numpy as np
import torch

from ctxsim.indexer.encoders.alignment import Passes
from ctxsim.query.records.arrays import Ragged, bounds_of, runs

BATCHES_BEFORE_GROWING = 16
# A packed network still pads its embeddings. At this many times the budget they take less memory than a block does.
PADDED_EMBEDDINGS = 2


class Batch:
    """Sequences, right-padded, and the tokens to read out. Left padding would change GPT-2's vectors.

    Every index is worked out here, on the host, so that running a batch never waits for an answer from the device.
    """

    def __init__(self, passes: Passes, pad_id: int, device: torch.device) -> None:
        self.device, self.lengths = device, passes.ids.sizes
        is_token = np.arange(self.lengths.max()) < self.lengths[:, None]
        self.ids = sent(_padded(passes.ids, is_token, pad_id), device)
        self.mask = sent(is_token.astype(np.int64), device)
        self.types = None if passes.types is None else sent(_padded(passes.types, is_token, 0), device)
        self.token_rows = sent(np.flatnonzero(is_token), device)  # Among the padded ones, flattened.

        read, members = _read_out(passes)
        self.read_counts = read.sizes
        starts = passes.ids.bounds[read.owners]
        # `read_rows` counts the tokens without their padding.
        indices = np.stack([read.values, read.owners, read.values - starts])
        self.read_rows, self.read_sequences, self.read_positions = sent(indices, device)
        self._pooling_device = pooling_device(device)
        self._members = sent(members, self._pooling_device)
        self._starts = sent(passes.pools.bounds[:-1], self._pooling_device)

    def pool(self, states: torch.Tensor) -> torch.Tensor:
        """Average the read-out tokens of each target, in float32 whatever the model's precision."""
        states = states.to(self._pooling_device).float()
        return torch.nn.functional.embedding_bag(self._members, states, self._starts, mode="mean")


def pooling_device(device: torch.device) -> torch.device:
    """Before torch 2.10, MPS has no embedding_bag."""
    return torch.device("cpu") if device.type == "mps" else device


def _padded(rows: Ragged, is_token: np.ndarray, value: int) -> np.ndarray:
    padded = np.full(is_token.shape, value, np.int64)
    padded[is_token] = rows.values
    return padded


def _read_out(passes: Passes) -> tuple[Ragged, np.ndarray]:
    """Each sequence's tokens to read, and for each member of a pool its position among all those.

    Adjacent sequences of one length read equally many, by repeating their last, so that they can attend in one call.
    """
    sequences = passes.outputs.owners[passes.pools.owners]
    rows, firsts, members = np.unique(
        passes.ids.bounds[sequences] + passes.pools.values, return_index=True, return_inverse=True
    )
    distinct = Ragged.by_owner(rows, sequences[firsts], len(passes))
    alike = runs(passes.ids.sizes)
    counts = np.repeat(np.maximum.reduceat(distinct.sizes, alike[:-1]), np.diff(alike))
    read = Ragged(np.empty(counts.sum(), np.int64), bounds_of(counts))
    read.values[:] = rows[distinct.bounds[read.owners] + np.minimum(read.positions, distinct.sizes[read.owners] - 1)]
    return read, members + (read.bounds - distinct.bounds)[sequences]


class Network(Protocol):
    padded: bool

    def states(self, batch: Batch, top: int) -> list[torch.Tensor]:
        """For layers 0 to `top`, the hidden states of the batch's read-out tokens: (tokens, width) each."""


class TokenBudget:
    """It halves when memory runs out, and grows back, since a few long texts or another program may be the cause."""

    def __init__(self, most: int) -> None:
        self.tokens = self._most = most
        self._successes = 0

    def note_failure(self, tokens: int) -> None:
        self.tokens, self._successes = max(1, tokens // 2), 0

    def note_success(self) -> None:
        self._successes += 1
        if self._successes % BATCHES_BEFORE_GROWING == 0:
            self.tokens = min(self._most, 2 * self.tokens)


def count_under_budget(lengths: np.ndarray, budget: int, padded: bool) -> int:
    """How many of these sequences, the longest first, go into the next batch."""
    if padded:
        return max(1, int(budget // lengths[0]))
    fitting = np.searchsorted(np.cumsum(lengths), budget, side="right")
    return max(1, int(min(fitting, PADDED_EMBEDDINGS * budget // lengths[0])))


def sent(array: np.ndarray, device: torch.device) -> torch.Tensor:
    """On CUDA, the copy makes neither the host nor the device wait."""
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
