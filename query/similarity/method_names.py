"""Method names: [mixN-][std-]BASE, and for a base that uses the first K senses [-pos]-kK after it."""

import functools
import re
from collections.abc import Callable
from typing import NamedTuple

from ctxsim.query.errors import unknown
from ctxsim.query.imports import modules_in
from ctxsim.query.similarity import methods
from ctxsim.query.similarity.chunks import Candidates, Chunk, Scores

NAME = re.compile(r"(?:mix([2-9]|[1-9][0-9])-)?(std-)?([a-z-]+?)(?:(-pos)?-k([1-9][0-9]{0,3}))?")
PAPER_K = 3
DEFAULT_K = 5
SPACE, SPACE_SENSES = "space", "space-senses"


class Base(NamedTuple):
    compute: Callable[[Chunk, Candidates], Scores]
    uses_senses: bool = True  # The first K of them.
    uses_space: bool = False


@functools.cache
def bases() -> dict[str, Base]:
    return {name: base for module in modules_in(methods) for name, base in module.BASES.items()}


class Method(NamedTuple):
    base: str
    candidates: Candidates
    standardised: bool
    mixed_layers: int

    @classmethod
    def named(cls, name: str) -> "Method":
        if not (parts := NAME.fullmatch(name)) or not is_method(name):
            examples = [f"{known}-k{PAPER_K}" if found.uses_senses else known for known, found in bases().items()]
            fix = "K is any number from 1; -pos may go before it, and mixN- and std- before any name but a space's."
            raise unknown("method", name, examples, fix)
        mixed, standardised, base, by_pos, k = parts.groups()
        return cls(base, Candidates(int(k or 0), bool(by_pos)), bool(standardised), int(mixed or 1))

    def layers(self, top: int) -> range:
        """The layers whose scores are averaged for the measure at layer `top`."""
        return range(top - self.mixed_layers + 1, top + 1)


def is_method(name: str) -> bool:
    """False for the method of a measure that a user added."""
    parts = NAME.fullmatch(name)
    if parts is None or (base := bases().get(parts[3])) is None:
        return False
    return name == parts[3] if base.uses_space else base.uses_senses == bool(parts[5])


def uses_space(name: str) -> bool:
    return name in bases() and bases()[name].uses_space


def k_of(name: str) -> int:
    """A method's K, and 0 for one without senses."""
    return Method.named(name).candidates.k if is_method(name) else 0


def needs_wordnet(name: str) -> bool:
    return bool(k_of(name)) or name == SPACE_SENSES


def without_senses(name: str) -> str | None:
    """What is left of a method where there is no WordNet: the cosine, for one that fuses targets with senses."""
    if name == SPACE_SENSES:
        return SPACE
    if "sense-" in name:
        return re.sub(r"sense-.*", "cosine", name)
    return None if k_of(name) else name


def without_space(name: str) -> str:
    """The nearest thing to a space's method, for a model that has no space."""
    return f"mix4-std-sense-soft-pos-k{DEFAULT_K}" if name == SPACE_SENSES else "mix4-std-cosine"


def standard_methods(k: int) -> list[str]:
    """What every build stores, given `k` senses. A model with a sense space also gets SPACE and SPACE_SENSES."""
    if not k:
        return ["cosine", "std-cosine"]
    means = [f"sense-mean-k{fewer}" for fewer in range(1, k + 1)]
    softs = [f"std-sense-soft-pos-k{some}" for some in sorted({min(k, DEFAULT_K), k})]
    return ["cosine", "std-cosine", *means, f"sense-concat-k{min(k, PAPER_K)}", *softs]
