"""Steps on columns that numpy has no single call for, and work in batches of a bounded size."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any, TypeVar

import numpy as np

Value = TypeVar("Value", bound=Hashable)
Member = TypeVar("Member")


def numbered(values: Iterable[Value]) -> tuple[list[Value], np.ndarray]:
    """The distinct values in the order of their first appearance, and each value's position among them."""
    numbers: dict[Value, int] = {}
    positions = np.fromiter((numbers.setdefault(value, len(numbers)) for value in values), np.int32)
    return list(numbers), positions


def renumbered(positions: np.ndarray, values: Sequence[Any]) -> tuple[list[Any], np.ndarray]:
    """As numbered(), of `values[position]` for each of `positions`."""
    firsts = np.full(len(values), len(positions))
    np.minimum.at(firsts, positions, np.arange(len(positions)))
    used = np.flatnonzero(firsts < len(positions))
    used = used[np.argsort(firsts[used])]
    numbers = np.empty(len(values), np.int32)
    numbers[used] = np.arange(len(used))
    return [values[position] for position in used.tolist()], numbers[positions]


def slices(count: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def batches(members: Iterable[Member], size_of: Callable[[Member], int], most: float) -> Iterator[list[Member]]:
    """In their order. One that is too large for any batch is alone."""
    batch: list[Member] = []
    size = 0
    for member in members:
        if batch and size + size_of(member) > most:
            yield batch
            batch, size = [], 0
        batch.append(member)
        size += size_of(member)
    if batch:
        yield batch


def bounds_of(sizes: np.ndarray) -> np.ndarray:
    """Where lists of these sizes start when they lie end to end, and where the last one ends."""
    # Scoring one pair calls this dozens of times, so it avoids the overhead of cumsum and concatenate.
    bounds = np.zeros(len(sizes) + 1, np.int64)
    np.add.accumulate(sizes, dtype=np.int64, out=bounds[1:])
    return bounds


def ranges(firsts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Each range(first, first + size), end to end."""
    bounds = bounds_of(sizes)
    return np.arange(bounds[-1]) + (firsts - bounds[:-1]).repeat(sizes)


def runs(values: np.ndarray) -> np.ndarray:
    """The bounds of the runs of equal values."""
    is_bound = np.ones(len(values) + 1, bool)
    is_bound[1:-1] = values[1:] != values[:-1]
    return is_bound.nonzero()[0]


def groups(values: np.ndarray) -> list[np.ndarray]:
    """For each distinct value, from the lowest, the positions that have it."""
    order = np.argsort(values, kind="stable")
    return [order[start:stop] for start, stop in pairwise(runs(values[order]).tolist())]


@dataclass(frozen=True)
class Ragged:
    """Lists of numbers, end to end. List n is values[bounds[n] : bounds[n + 1]]."""

    values: np.ndarray
    bounds: np.ndarray

    @classmethod
    def of(cls, lists: Sequence[Sequence[int]]) -> "Ragged":
        sizes = np.fromiter(map(len, lists), np.int64, len(lists))
        return cls(np.fromiter(chain.from_iterable(lists), np.int64), bounds_of(sizes))

    @classmethod
    def by_owner(cls, values: np.ndarray, owners: np.ndarray, count: int) -> "Ragged":
        """`owners` gives each value's list, and never falls."""
        return cls(values, bounds_of(np.bincount(owners, minlength=count)))

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def __getitem__(self, number: int) -> np.ndarray:
        return self.values[self.bounds[number] : self.bounds[number + 1]]

    @property
    def sizes(self) -> np.ndarray:
        return self.bounds[1:] - self.bounds[:-1]

    @property
    def owners(self) -> np.ndarray:
        """The list that each value is in."""
        return np.arange(len(self)).repeat(self.sizes)

    @property
    def positions(self) -> np.ndarray:
        """Each value's position in its list."""
        return np.arange(len(self.values)) - self.bounds[:-1].repeat(self.sizes)

    def take(self, numbers: np.ndarray) -> "Ragged":
        sizes = self.bounds[numbers + 1] - self.bounds[numbers]
        return Ragged(self.values[ranges(self.bounds[numbers], sizes)], bounds_of(sizes))

    def where(self, is_kept: np.ndarray) -> "Ragged":
        """The same lists, with only some of their values."""
        return Ragged(self.values[is_kept], bounds_of(is_kept)[self.bounds])
