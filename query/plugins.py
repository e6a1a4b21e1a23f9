"""Packages that grow by one file for each new format or method."""

import functools
import importlib
import pkgutil
from types import ModuleType


@functools.cache
def modules_in(package: ModuleType) -> list[ModuleType]:
    names = sorted(module.name for module in pkgutil.iter_modules(package.__path__))
    return [importlib.import_module(f"{package.__name__}.{name}") for name in names]
