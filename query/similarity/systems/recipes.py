"""Reading and checking a system's TOML."""

import functools
import re
import sys
import tomllib
from dataclasses import dataclass, field, replace
from importlib.resources import files
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from ctxsim.query.errors import InputError, unknown
from ctxsim.query.records.datasets import PairKinds
from ctxsim.query.similarity.method_names import k_of, needs_wordnet, uses_space

ANY_LANGUAGE = "default"

Number = Annotated[float, Meta(ge=-sys.float_info.max, le=sys.float_info.max)]
NotNegative = Annotated[float, Meta(ge=0, le=sys.float_info.max)]
FILLED = Meta(min_length=1)
# msgspec's messages, in a recipe's terms. The first that fits is used.
MESSAGES = {
    r"missing required field `(\w+)`": r"needs \1",
    r"Expected `array": "must be a list with something in it",
    r"Expected `float` >= 0": "must be a number, zero or more",
    r"Expected `float": "must be a number",
    r"Expected `int": "must be a number without decimals",
    r"Expected `str": "must be text",
    r"Expected `object": "must be a table",
}


class Strict(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A mistyped key is an error."""


class Term(Strict, frozen=True):
    model: str
    layer: int
    method: str = "cosine"
    weight: Number = 1.0


class Short(Strict, frozen=True):
    """The log odds for two short texts: `scale` times the usual ones, plus `offset` and the weighted ShortPairs.

    `model` is the sentence encoder that reads their topics. Their senses are by the model of the first term.
    """

    model: str
    scale: Number
    topics: Number
    senses: Number
    offset: Number = 0.0


class SameWord(Strict, frozen=True):
    """What a mix takes instead where both targets are one word, whose uses are alike in any sense.

    offset + the weighted sum of the terms is the log odds of the score's location between the mix's bounds.
    For two short texts whose topics cannot be read, they are multiplied by `scale_without_topics`.
    """

    terms: Annotated[list[Term], FILLED]
    offset: Number = 0.0
    short: Short | None = None
    scale_without_topics: Number = 1.0


class Mix(Strict, frozen=True):
    """offset + the weighted sum of the terms. `bounds`, if given, are the lowest and the highest score.

    `trained_on` has the keys of the items that it was fitted on.
    """

    terms: Annotated[list[Term], FILLED]
    offset: Number = 0.0
    bounds: list[Number] = []
    note: str = ""
    trained_on: list[str] = []
    same_word: SameWord | None = None

    def __post_init__(self) -> None:
        if self.bounds and not (len(self.bounds) == 2 and self.bounds[0] < self.bounds[1]):
            raise ValueError("bounds must be the lowest and the highest score, such as [0, 10]")
        if self.same_word and not self.bounds:
            raise ValueError("same_word needs bounds, such as [0, 10]")


class Learned(Strict, frozen=True):
    """Ridge regression over the terms, shrunk towards their given weights."""

    terms: Annotated[list[Term], FILLED]
    penalty: NotNegative = 30.0


class Vote(Strict, frozen=True):
    models: Annotated[list[str], FILLED]
    methods: Annotated[list[str], FILLED] = msgspec.field(default_factory=lambda: ["cosine"])
    r: NotNegative = 30.0
    transform: str = "identity"


Recipe = Mix | Learned | Vote
KINDS: dict[str, type[Recipe]] = {"mix": Mix, "learned": Learned, "vote": Vote}


@dataclass(frozen=True)
class System:
    """`text` is the TOML of a user's own system.

    `lenders` names, for a language whose recipe has `terms_of`, the system that those terms are from.
    """

    name: str
    recipes: dict[str, Recipe]
    text: str | None = None
    is_built_in: bool = False
    lenders: dict[str, str] = field(default_factory=dict)

    def recipe(self, lang: str) -> Recipe | None:
        return self.recipes.get(lang) or self.recipes.get(ANY_LANGUAGE)

    @property
    def has_constants_of_best(self) -> bool:
        return not {self.name, *self.lenders.values()}.isdisjoint({"best", "learned"})


def for_pairs(recipe: Mix, kinds: PairKinds) -> Mix:
    """Without the terms that no pair of these kinds is scored by. Single uses count as pairs of one word."""
    if recipe.same_word and not kinds.of_two_words:
        return msgspec.structs.replace(recipe, terms=recipe.same_word.terms)
    return recipe if kinds.of_one_word else msgspec.structs.replace(recipe, same_word=None)


def terms_of(recipe: Mix | Learned) -> list[Term]:
    return recipe.terms + (recipe.same_word.terms if isinstance(recipe, Mix) and recipe.same_word else [])


def short_of(recipe: Recipe | None) -> Short | None:
    return recipe.same_word.short if isinstance(recipe, Mix) and recipe.same_word else None


def models_of(recipe: Recipe) -> list[str]:
    return recipe.models if isinstance(recipe, Vote) else list(dict.fromkeys(term.model for term in terms_of(recipe)))


def models_with_encoder(recipe: Recipe) -> list[str]:
    """Its terms' models, and the sentence encoder for short texts."""
    short = short_of(recipe)
    return list(dict.fromkeys(models_of(recipe) + ([short.model] if short else [])))


def methods_of(recipe: Recipe, model: str | None = None) -> list[str]:
    """Those of one of its models, or of all."""
    if isinstance(recipe, Vote):
        return recipe.methods
    return [term.method for term in terms_of(recipe) if model in (None, term.model)]


def largest_k(recipe: Recipe) -> int:
    """All of a word's senses are kept beside its first few, so a method that needs them counts as needing one."""
    return max(k_of(method) or int(needs_wordnet(method)) for method in methods_of(recipe))


def models_in_space(recipe: Recipe) -> list[str]:
    """Those whose sense space it uses."""
    return [model for model in models_of(recipe) if any(map(uses_space, methods_of(recipe, model)))]


@functools.cache
def _built_in_texts() -> dict[str, str]:
    found = sorted((file for file in files(__package__).iterdir() if file.name.endswith(".toml")), key=str)
    return {file.name.removesuffix(".toml"): file.read_text(encoding="utf-8") for file in found}


def built_in_names() -> list[str]:
    return list(_built_in_texts())


@functools.cache
def built_in_system(name: str) -> System:
    if name not in built_in_names():
        raise unknown("built-in system", name, built_in_names())
    return replace(parse_system(name, _built_in_texts()[name]), text=None, is_built_in=True)


def usual_tagger(lang: str) -> str:
    """The model with which `best` tags senses."""
    recipe = built_in_system("best").recipe(lang)
    assert recipe
    return models_in_space(recipe)[0]


def usual_topic_model(lang: str) -> str:
    short = short_of(built_in_system("best").recipe(lang))
    assert short
    return short.model


def parse_system(name: str, text: str) -> System:
    try:
        content = tomllib.loads(text)
        content.pop("description", None)
        if not content:
            raise ValueError(f"it has no recipe; add a table [{ANY_LANGUAGE}] or one named after a language")
        tables = {lang: table for lang, table in content.items() if isinstance(table, dict)}
        lenders = {lang: str(table["terms_of"]) for lang, table in tables.items() if "terms_of" in table}
        recipes = {lang: _recipe(lang, table) for lang, table in content.items()}
    except (ValueError, InputError) as error:
        raise InputError(f"The system {name} cannot be used: {str(error).rstrip('.')}.") from error
    return System(name, recipes, text, lenders=lenders)


def _recipe(lang: str, table: Any) -> Recipe:
    if not isinstance(table, dict) or not (lang == ANY_LANGUAGE or len(lang) in (2, 3)):
        raise ValueError(f"'{lang}' is no recipe; put each in a table [{ANY_LANGUAGE}] or one such as [en]")
    kind = str(table.pop("kind", "mix"))
    if kind not in KINDS:
        raise unknown("kind", kind, KINDS)
    if "terms_of" in table:
        listed = table.get("terms", [])
        lender = built_in_system(str(table.pop("terms_of")))
        table["terms"] = _borrowed_terms(lender, lang) + (listed if isinstance(listed, list) else [listed])
    try:
        return msgspec.convert(table, KINDS[kind])
    except msgspec.ValidationError as error:
        raise _explained(str(error), lang, KINDS[kind]) from error


def _explained(message: str, lang: str, kind: type[Recipe]) -> Exception:
    fault, _, path = message.removesuffix("`").partition(" - at `$")
    if stray := re.search(r"unknown field `(.*?)`?$", fault):
        table = Term if "terms" in path else Short if "short" in path else SameWord if path else kind
        return unknown("key", stray[1], table.__struct_fields__)
    location = re.sub(r"\[(\d+)\]", lambda index: f" no. {int(index[1]) + 1}", path.replace(".", ", "))
    for pattern, wording in MESSAGES.items():
        if found := re.search(pattern, fault):
            return ValueError(f"[{lang}]{location} {found.expand(wording)}")
    return ValueError(fault)


def _borrowed_terms(lender: System, lang: str) -> list[Any]:
    recipe = lender.recipe(lang)
    if not isinstance(recipe, Mix | Learned):
        raise ValueError(f"{lender.name} has no terms for [{lang}]; list your own")
    return list(msgspec.to_builtins(recipe.terms))
