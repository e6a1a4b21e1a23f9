"""The manifest of formats 2 and 3, and their recipes. They had versions of `best`, and of a model's sense space."""

import re
from typing import Any

import msgspec

from ctxsim.query.store.manifest import Manifest

VERSIONED_SYSTEM = re.compile(r"(best|learned)-[123]")
# These search a recipe's TOML. Only `terms_of` names a system: a user's model may well be called best-2.
TERMS_OF = re.compile(r"""(terms_of["']?\s*=\s*["']+)(best|learned)(-[123])?(?=["'])""")
SECOND_SPACE_METHOD = re.compile(r"""(?<=["'])(space|space-senses|space-closeness)-2(?=["'])""")
FIRST_SPACE_METHOD = re.compile(r"""["']space(-senses)?["']""")


def manifest(stored: dict[str, Any]) -> Manifest:
    models = {
        name: entry | {"space": entry.get("space_2") or entry.get("space")} for name, entry in stored["models"].items()
    }
    methods = list(dict.fromkeys(method.removesuffix("-2") for method in stored["methods"]))
    systems = {
        name: entry | {"recipe": entry["recipe"] and _recipe(entry["recipe"])}
        for name, entry in stored["systems"].items()
        if entry["recipe"] or not VERSIONED_SYSTEM.fullmatch(name)
    }
    datasets = {name: entry | {"reading": _reading(entry["reading"])} for name, entry in stored["datasets"].items()}
    changed = {"datasets": datasets, "models": models, "methods": methods, "systems": systems}
    return msgspec.convert(stored | changed, Manifest)


def _reading(stored: dict[str, Any]) -> dict[str, Any]:
    """A corpus's encoding held only for those of its files that were not Unicode. Today it would hold for all."""
    return stored | {"encoding": None} if stored.get("search") and len(stored["files"]) > 1 else stored


def _recipe(text: str) -> str:
    return TERMS_OF.sub(r"\1\2", SECOND_SPACE_METHOD.sub(r"\1", text))


def learned_recipe(text: str) -> str:
    """A file that `ctxsim learn` wrote, with today's names for its methods. Any other recipe stays as it is."""
    return _recipe(text) if "trained_on" in text else text


def borrows_from_earlier_best(recipe: str, stored: dict[str, Any]) -> bool:
    """`stored` is the manifest as it was written, which says what the plain names meant."""
    lenders = [name + number for _, name, number in TERMS_OF.findall(recipe)]
    if stored["format_version"] < 3:
        return bool(lenders)
    return any(stored["versions"].get(lender, lender).endswith(("-1", "-2")) for lender in lenders)
