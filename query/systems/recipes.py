"""Reading and checking a system's TOML."""

import math
import tomllib
from dataclasses import MISSING, dataclass, field, fields
from importlib.resources import files
from pathlib import Path, PurePath
from typing import Any, get_args, get_origin

from ctxsim.query.errors import InputError, unknown
from ctxsim.query.scoring.names import senses_needed
from ctxsim.query.store.manifest import SystemEntry

ANY_LANGUAGE = "default"


@dataclass(frozen=True)
class Term:
    model: str
    layer: int
    method: str = "cosine"
    weight: float = 1.0


@dataclass(frozen=True)
class Mix:
    """offset + the weighted sum of the terms. `bounds`, if given, are the lowest and the highest score."""

    terms: list[Term]
    offset: float = 0.0
    bounds: list[float] = field(default_factory=list)
    note: str = ""
    trained_on: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Learned:
    """Ridge regression over the terms, shrunk towards their given weights."""

    terms: list[Term]
    penalty: float = 30.0


@dataclass(frozen=True)
class Vote:
    models: list[str]
    methods: list[str] = field(default_factory=lambda: ["cosine"])
    r: float = 30.0
    transform: str = "identity"


Recipe = Mix | Learned | Vote
KINDS: dict[str, type] = {"mix": Mix, "learned": Learned, "vote": Vote}


@dataclass(frozen=True)
class System:
    name: str
    text: str
    recipes: dict[str, Recipe]

    def entry(self, dev: list[str], allow_missing: bool) -> SystemEntry:
        """For the manifest. A built-in recipe is not stored, so that it follows the installed version."""
        return SystemEntry(None if self.name in built_in() else self.text, dev, allow_missing)

    def recipe(self, lang: str) -> Recipe | None:
        return self.recipes.get(lang) or self.recipes.get(ANY_LANGUAGE)


def models_of(recipe: Recipe) -> list[str]:
    return recipe.models if isinstance(recipe, Vote) else list(dict.fromkeys(term.model for term in recipe.terms))


def senses_of(recipe: Recipe) -> int:
    """The largest K that a recipe uses."""
    methods = recipe.methods if isinstance(recipe, Vote) else [term.method for term in recipe.terms]
    return max(map(senses_needed, methods))


def matching_model(wanted: str, present: list[str]) -> str | None:
    """The same model may be named with its owner, without it, or as a folder."""
    if wanted in present:
        return wanted
    return next((name for name in present if PurePath(name).name == PurePath(wanted).name), None)


def built_in() -> dict[str, str]:
    found = sorted((file for file in files(__package__).iterdir() if file.name.endswith(".toml")), key=str)
    return {file.name.removesuffix(".toml"): file.read_text(encoding="utf-8") for file in found}


def load_system(given: str, stored: dict[str, str] | None = None) -> System:
    """A system by name, built in or `stored` in an index, or from a .toml file."""
    known = built_in() | (stored or {})
    if given in known:
        return parse_system(given, known[given])
    path = Path(given)
    if path.suffix.lower() != ".toml":
        raise unknown("system", given, known, "A system of your own is the path of a .toml file.")
    if path.stem in built_in():
        raise InputError(f"'{path.stem}' is the name of a built-in system. Give {path} another name.")
    try:
        return parse_system(path.stem, path.read_text(encoding="utf-8-sig"))
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f"Cannot read {path}: {error}. Check the path, and save the file as UTF-8.") from error


def parse_system(name: str, text: str) -> System:
    try:
        content = tomllib.loads(text)
        content.pop("description", None)
        if not content:
            raise ValueError(f"it has no recipe; add a table [{ANY_LANGUAGE}] or one named after a language")
        recipes = {lang: _recipe(lang, table) for lang, table in content.items()}
    except (ValueError, InputError) as error:
        raise InputError(f"The system {name} cannot be used: {str(error).rstrip('.')}.") from error
    return System(name, text, recipes)


def _recipe(lang: str, table: Any) -> Recipe:
    if not isinstance(table, dict) or not (lang == ANY_LANGUAGE or len(lang) in (2, 3)):
        raise ValueError(f"'{lang}' is no recipe; put each in a table [{ANY_LANGUAGE}] or one such as [en]")
    kind = str(table.pop("kind", "mix"))
    if kind not in KINDS:
        raise unknown("kind", kind, KINDS)
    if "terms_of" in table:
        own = table.get("terms", [])
        table["terms"] = _borrowed_terms(str(table.pop("terms_of")), lang) + (own if isinstance(own, list) else [own])
    recipe: Recipe = _checked(f"[{lang}]", table, KINDS[kind])
    if negative := [name for name in ("r", "penalty") if getattr(recipe, name, 0) < 0]:
        raise ValueError(f"{negative[0]} is negative; give zero or more")
    if (
        isinstance(recipe, Mix)
        and recipe.bounds
        and not (len(recipe.bounds) == 2 and recipe.bounds[0] < recipe.bounds[1])
    ):
        raise ValueError("bounds must be the lowest and the highest score, such as [0, 10]")
    return recipe


def _borrowed_terms(name: str, lang: str) -> list[Any]:
    if name not in built_in():
        raise unknown("built-in system", name, built_in())
    recipe = load_system(name).recipe(lang)
    if not isinstance(recipe, Mix | Learned):
        raise ValueError(f"{name} has no terms for [{lang}]; list your own")
    return [vars(term) for term in recipe.terms]


def _checked(name: str, value: Any, kind: Any) -> Any:
    if get_origin(kind) is list:
        if not isinstance(value, list) or not value:
            raise ValueError(f"{name} must be a list with something in it")
        return [_checked(f"each of {name}", member, get_args(kind)[0]) for member in value]
    if kind in (str, int, float):
        if type(value) not in ((int, float) if kind is float else (kind,)) or (
            kind is float and not math.isfinite(value)
        ):
            raise ValueError(f"{name} must be {'text' if kind is str else 'a number'}, and is {value!r}")
        return kind(value)
    if not isinstance(value, dict):
        raise ValueError(f"{name} must be a table")
    known = {one.name: one for one in fields(kind)}
    if strays := value.keys() - known.keys():
        raise unknown("key", min(strays), known)
    if absent := [
        key for key, one in known.items() if one.default is one.default_factory is MISSING and key not in value
    ]:
        raise ValueError(f"{name} needs {absent[0]}")
    return kind(**{key: _checked(key, member, known[key].type) for key, member in value.items()})
