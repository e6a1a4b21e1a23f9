"""From a recipe's terms to those that can be scored, and from their scores to the mix's.

An index and a loaded scorer both go through this, so they give the same numbers and the same refusals.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from ctxsim.query.errors import InputError
from ctxsim.query.records.datasets import Dataset
from ctxsim.query.similarity.method_names import SPACE_SENSES, k_of, uses_space, without_senses, without_space
from ctxsim.query.similarity.scorer import Available
from ctxsim.query.similarity.short_pairs import ShortPairs
from ctxsim.query.similarity.systems.recipes import Mix, System, Term
from ctxsim.query.vectors.topics import shortness
from ctxsim.query.wordnet.languages import LANGUAGES


class Resolved(NamedTuple):
    """`missing` names what the terms go without."""

    terms: list[Term]
    missing: list[str]


def resolve(
    system: System,
    lang: str,
    terms: list[Term],
    available: Callable[[Term], list[Available]],
    allow_missing: bool = False,
) -> Resolved:
    """`available` gives what a term's model has for each data set in question, and nothing for a user's own measure.

    A built-in system goes without a space that its model cannot have, as where a folder has other weights under the
    model's name. Any system goes without senses in a language that has no wordnet.
    """
    missing: list[str] = []
    if allow_missing or system.is_built_in:
        spaceless = [term for term in terms if _lacks_space(term, available(term))]
        missing += dict.fromkeys(f"the sense space of {term.model}" for term in spaceless)
        terms = [replace(term, method=without_space(term.method)) if term in spaceless else term for term in terms]
    senseless = [term for term in terms if _lacks_senses(term, available(term))]
    if senseless and (allow_missing or lang not in LANGUAGES):
        terms = _without_senses(terms, senseless)
        is_tagged = any(term.method == SPACE_SENSES for term in terms)
        missing.append("the senses of OMW 1.4" if is_tagged else "WordNet")
    for term in terms:
        for found in available(term):
            if reason := found.why_not(term.layer, term.method) or _why_outdated(system, term, found):
                raise InputError(f"{system.name} cannot run on {found.dataset}: {reason}")
    return Resolved(terms, missing)


def _lacks_space(term: Term, available: list[Available]) -> bool:
    return uses_space(term.method) and any(found.is_spaceless for found in available)


def _lacks_senses(term: Term, available: list[Available]) -> bool:
    if term.method == SPACE_SENSES:
        return not all(found.has_candidates for found in available)
    return bool(k_of(term.method)) and not all(found.k for found in available)


def _without_senses(terms: list[Term], senseless: list[Term]) -> list[Term]:
    """If that left no term, they stay, and are refused."""
    methods = (without_senses(term.method) if term in senseless else term.method for term in terms)
    return [replace(term, method=method) for term, method in zip(terms, methods, strict=True) if method] or terms


def _why_outdated(system: System, term: Term, available: Available) -> str | None:
    """A built-in system's constants suit only the space that they were chosen with."""
    if system.is_built_in and uses_space(term.method) and available.space and available.space.is_outdated:
        return f"{term.model} has an earlier sense space there. Run `ctxsim index build --system {system.name}`."
    return None


def keeping_scale(kept: list[Term], all_terms: list[Term]) -> list[Term]:
    whole, left = (sum(max(term.weight, 0) for term in terms) for terms in (all_terms, kept))
    return [replace(term, weight=term.weight * (whole / left)) for term in kept] if left else kept


def _weighted(terms: list[Term], scores: np.ndarray) -> np.ndarray:
    return (scores * [term.weight for term in terms]).sum(axis=-1)


def mixed(recipe: Mix, terms: list[Term], scores: np.ndarray) -> np.ndarray:
    """`terms` are the recipe's as resolved. The last axis of `scores` has theirs."""
    total = recipe.offset + _weighted(terms, scores)
    return total.clip(*recipe.bounds) if recipe.bounds else total


def mixed_for_one_word(
    recipe: Mix, terms: list[Term], scores: np.ndarray, dataset: Dataset, pairs: ShortPairs | None
) -> np.ndarray:
    """The same for the terms of its `same_word`, with a row of `scores` for each slot."""
    assert recipe.same_word
    (low, high), short = recipe.bounds, recipe.same_word.short
    odds = recipe.same_word.offset + _weighted(terms, scores)
    if_short = recipe.same_word.scale_without_topics * odds
    if short and pairs:
        with_topics = short.scale * odds + short.topics * pairs.topics + short.senses * pairs.senses + short.offset
        if_short = np.where(pairs.are_read, with_topics, if_short)
    odds += shortness(dataset)[dataset.sides()].min(axis=1) * (if_short - odds)
    # The logistic function, which cannot overflow in this form.
    return low + (high - low) * ((1 + np.tanh(odds / 2)) / 2)
