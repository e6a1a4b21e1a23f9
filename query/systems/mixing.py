"""A mix's arithmetic, and what stands in for its terms where a sense space or WordNet is not to be had."""

from collections.abc import Collection

import numpy as np
from msgspec.structs import replace

from ctxsim.query.scoring.names import SPACE_SENSES_2, needs_wordnet, uses_space, without_senses, without_space
from ctxsim.query.systems.recipes import Mix, Term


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


def available_terms(
    terms: list[Term], spaceless: Collection[str], has_wordnet: bool, has_extended: bool
) -> tuple[list[Term], list[str]]:
    """The terms with stand-ins for those that cannot be scored, and what they go without.

    A language such as German `has_extended` senses, for the second version of a space, and none for the other methods.
    `spaceless` are the models with no sense space, such as a folder of other weights under a recipe's model name.
    """
    lacking = [term for term in terms if term.model in spaceless and uses_space(term.method)]
    missing = [f"the sense space of {model}" for model in dict.fromkeys(term.model for term in lacking)]
    terms = [replace(term, method=without_space(term.method)) if term in lacking else term for term in terms]

    def has_senses(term: Term) -> bool:
        return not needs_wordnet(term.method) or (has_extended if term.method == SPACE_SENSES_2 else has_wordnet)

    if all(map(has_senses, terms)):
        return terms, missing
    methods = (term.method if has_senses(term) else without_senses(term.method) for term in terms)
    stand_ins = [replace(term, method=method) for term, method in zip(terms, methods, strict=True) if method]
    has_tags = any(term.method == SPACE_SENSES_2 for term in stand_ins)
    return stand_ins or terms, [*missing, "the senses of OMW 1.4" if has_tags else "WordNet"]


def keeping_scale(kept: list[Term], all_terms: list[Term]) -> list[Term]:
    whole, left = (sum(max(term.weight, 0) for term in terms) for terms in (all_terms, kept))
    return [replace(term, weight=term.weight * (whole / left)) for term in kept] if left else kept
