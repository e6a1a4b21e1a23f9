"""Steps on columns that numpy has no single call for."""

from collections.abc import Hashable, Iterable
from typing import TypeVar

import numpy as np

Value = TypeVar("Value", bound=Hashable)


def numbered(values: Iterable[Value]) -> tuple[list[Value], np.ndarray]:
    """The distinct values in the order of their first appearance, and each value's position among them."""
    numbers: dict[Value, int] = {}
    positions = np.fromiter((numbers.setdefault(value, len(numbers)) for value in values), np.int32)
    return list(numbers), positions
