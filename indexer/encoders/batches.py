"""Batches under a token budget, and the interface of whatever runs them."""

from collections.abc import Iterator, Sequence
from typing import Protocol

import torch

from ctxsim.indexer.encoders.alignment import Pass


class Batch:
    """Sequences, right-padded, and the tokens to read out. Left padding would change GPT-2's vectors."""

    def __init__(self, passes: Sequence[Pass], pad_id: int, device: torch.device) -> None:
        self.device = device
        self.lengths = [len(one.ids) for one in passes]
        self.ids = self._padded([one.ids for one in passes], pad_id)
        self.mask = self._padded([[1] * length for length in self.lengths], 0)
        self.types = self._padded([one.types or [] for one in passes], 0) if passes[0].types else None
        self.read = [sorted({i for pool in one.pools.values() for i in pool}) for one in passes]
        positions = [(sequence, i) for sequence, positions in enumerate(self.read) for i in positions]
        self.read_sequences, self.read_positions = _sent(positions, device).T
        numbers = {position: number for number, position in enumerate(positions)}
        pools = [[numbers[s, i] for i in pool] for s, one in enumerate(passes) for pool in one.pools.values()]
        self.rows = [row for one in passes for row in one.pools]
        # Before torch 2.10, MPS has no embedding_bag.
        self._pooling_device = torch.device("cpu") if device.type == "mps" else device
        self._members = _sent([number for pool in pools for number in pool], self._pooling_device)
        self._starts = _sent([0, *map(len, pools[:-1])], self._pooling_device).cumsum(0)

    def _padded(self, rows: list[list[int]], value: int) -> torch.Tensor:
        longest = max(self.lengths)
        return _sent([row + [value] * (longest - len(row)) for row in rows], self.device)

    def pool(self, states: torch.Tensor) -> torch.Tensor:
        """Average the read-out tokens of each target, in float32 whatever the model's precision."""
        states = states.to(self._pooling_device).float()
        return torch.nn.functional.embedding_bag(self._members, states, self._starts, mode="mean")


def _sent(values: list, device: torch.device) -> torch.Tensor:
    """Only pinned memory outlives a copy that does not block. MPS would read the freed original."""
    is_pinned = device.type == "cuda"
    return torch.tensor(values, pin_memory=is_pinned).to(device, non_blocking=is_pinned)


class Network(Protocol):
    padded: bool

    def states(self, batch: Batch, top: int) -> list[torch.Tensor]:
        """For layers 0 to `top`, the hidden states of the batch's read-out tokens: (tokens, width) each."""


def under_budget(passes: Sequence[Pass], budget: int, padded: bool) -> Iterator[list[Pass]]:
    """Longest first, so that a batch pads little and memory runs out at once if it is going to."""
    batch: list[Pass] = []
    tokens = 0
    for one in sorted(passes, key=lambda one: -len(one.ids)):
        cost = len(batch[0].ids) if padded and batch else len(one.ids)
        if batch and tokens + cost > budget:
            yield batch
            batch, tokens, cost = [], 0, len(one.ids)
        batch.append(one)
        tokens += cost
    if batch:
        yield batch
