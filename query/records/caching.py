"""`cached_property` as Python 3.12 has it."""

import functools
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any, TypeVar

Value = TypeVar("Value")


class cached_property(functools.cached_property[Value]):  # noqa: TID251
    """In Python 3.11 all instances share one lock. A process forked while a thread holds it would wait for ever."""

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        super().__init__(compute)
        self.lock = nullcontext()
