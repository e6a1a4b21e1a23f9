"""Work in batches of a bounded size."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Thing = TypeVar("Thing")


def batches(things: Iterable[Thing], size_of: Callable[[Thing], int], most: float) -> Iterator[list[Thing]]:
    """In their order. A thing that is too large for a batch is alone."""
    batch: list[Thing] = []
    size = 0
    for thing in things:
        if batch and size + size_of(thing) > most:
            yield batch
            batch, size = [], 0
        batch.append(thing)
        size += size_of(thing)
    if batch:
        yield batch
