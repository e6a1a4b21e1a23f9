"""A mix's arithmetic, and what stands in for its terms where a sense space or WordNet is not to be had."""

from collections.abc import Collection

import numpy as np
from msgspec.structs import replace

from ctxsim.query.scoring.names import uses_space, without_senses, without_space
from ctxsim.query.systems.recipes import Mix, Term

WORDNET = "WordNet"


def mixed(recipe: Mix, features: np.ndarray) -> np.ndarray:
    """The last axis of `features` has the scores of the recipe's terms."""
    total = recipe.offset + (features * [term.weight for term in recipe.terms]).sum(axis=-1)
    return total.clip(*recipe.bounds) if recipe.bounds else total


def mixed_for_one_word(recipe: Mix, features: np.ndarray) -> np.ndarray:
    """As mixed(), from the terms of `same_word`."""
    assert recipe.same_word
    low, high = recipe.bounds
    log_odds = mixed(Mix(recipe.same_word.terms, recipe.same_word.offset), features)
    share = (1 + np.tanh(log_odds / 2)) / 2  # The logistic function, which cannot overflow in this form.
    return low + (high - low) * share


def terms_without_spaces(terms: list[Term], spaceless: Collection[str]) -> tuple[list[Term], list[str]]:
    """The terms, and what they go without. A folder under a recipe's model name may have weights with no space."""
    lacking = [term for term in terms if term.model in spaceless and uses_space(term.method)]
    plain = [replace(term, method=without_space(term.method)) if term in lacking else term for term in terms]
    return plain, [f"the sense space of {model}" for model in dict.fromkeys(term.model for term in lacking)]


def terms_without_wordnet(terms: list[Term]) -> list[Term]:
    return [replace(term, method=method) for term in terms if (method := without_senses(term.method))] or terms


def keeping_scale(kept: list[Term], all_terms: list[Term]) -> list[Term]:
    whole, left = (sum(max(term.weight, 0) for term in terms) for terms in (all_terms, kept))
    return [replace(term, weight=term.weight * (whole / left)) for term in kept] if left else kept
