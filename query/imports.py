"""Importing by name: packages that grow by one file for each new format or method, and lazy public names."""

import functools
import importlib
import pkgutil
from collections.abc import Callable
from types import ModuleType
from typing import Any


@functools.cache
def modules_in(package: ModuleType) -> list[ModuleType]:
    names = sorted(module.name for module in pkgutil.iter_modules(package.__path__))
    return [importlib.import_module(f"{package.__name__}.{name}") for name in names]


def on_first_use(package: str, **homes: str) -> Callable[[str], Any]:
    """A package's `__getattr__`. A command then imports only what it uses."""

    def find(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module '{package}' has no attribute '{name}'")
        return getattr(importlib.import_module(f"{package}.{homes[name]}"), name)

    return find
