"""How much a word differs between two sides: two groups, or before and after a cut. docs/change.md gives the reasons."""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from ctxsim.query.change.design import shared_time
from ctxsim.query.change.observations import EMBEDDING, Observations, held_basis, ranks, summed
from ctxsim.query.change.regression import LEAST_VARIANCE_LEFT
from ctxsim.query.change.shrinking import Estimate
from ctxsim.query.records.arrays import runs

# No noise is spread over more dimensions, so none is known better than this allows.
MOST_DIMENSIONS = 100


class Difference(NamedTuple):
    """`shifts` are the rows' weights in the difference of the means. `measures` is by column of the ranking."""

    shifts: np.ndarray
    estimate: Estimate
    measures: dict[str, float]


class _Fit(NamedTuple):
    """Of the embeddings. `basis` spans the held columns and the sides, and `spreads` has each side's variance."""

    basis: np.ndarray
    shifts: np.ndarray
    means: np.ndarray
    spreads: np.ndarray


def difference(observed: Observations, is_second: np.ndarray) -> Difference | None:
    """By weighted least squares. None if the sides cannot be told from what is held fixed."""
    weights, roots = observed.weights, np.sqrt(observed.weights)
    basis, later = held_basis(observed, weights), weights @ is_second / weights.sum()
    contrast = roots * is_second - basis @ (basis.T @ (roots * is_second))
    size = contrast @ contrast
    if size < LEAST_VARIANCE_LEFT * weights.sum() * later * (1 - later):
        return None
    if any(not shared_time(years, is_second.astype(int)) for years in observed.trends.T):
        return None
    shifts, sides = roots * contrast / size, np.array([weights * ~is_second / (1 - later), weights * is_second / later])
    shift, *plain = np.vstack([shifts, sides / weights.sum()]) @ observed.means
    # The sides' means, had they the same values in the held columns.
    whole = (1 - later) * plain[0] + later * plain[1]
    means, columns = np.array([whole - later * shift, whole + (1 - later) * shift]), observed.kinds[EMBEDDING]
    spreads = np.array([max(1 - mean[columns] @ mean[columns], 0) for mean in plain])
    fit = _Fit(np.column_stack([basis, contrast / math.sqrt(size)]), shifts, means[:, columns], spreads)
    estimate, (first, second) = _estimate(observed, is_second, fit), fit.means
    cosine = first @ second / max(math.sqrt((first @ first) * (second @ second)), 1e-12)
    measures = {kind: _jensen_shannon(means[:, part]) for kind, part in observed.kinds.items() if kind != EMBEDDING}
    return Difference(shifts, estimate, measures | {"pairwise": estimate.pairwise, "means": max(1 - float(cosine), 0)})


def _estimate(observed: Observations, is_second: np.ndarray, fit: _Fit) -> Estimate:
    """The squared distance between the means is too high by its noise, which is told from how the units vary."""
    shift, starts = fit.means[1] - fit.means[0], runs(observed.units)[:-1]
    squared = float(shift @ shift)
    pairwise, distance = float(fit.spreads.mean()) + squared / 2, max(math.sqrt(squared), 1e-6)
    scores, leverages = _unit_scores(observed, fit, starts)
    is_alone = leverages > 0.99
    scores /= np.sqrt(np.where(is_alone, np.inf, 1 - leverages))[:, None]
    squares = np.einsum("ij,ij->i", scores, scores)
    noise = squares.sum()
    if is_alone.any():  # A side that is one unit shows nothing of how units vary, so its uses are taken as separate.
        of_uses = np.square(fit.shifts / observed.weights) * observed.weight_squares
        of_sides = np.bincount(is_second, of_uses * is_alone[ranks(observed.units)], 2)
        noise += fit.spreads @ (of_sides / (1 - of_sides).clip(min=0.5))
    products = scores @ scores.T if len(scores) < scores.shape[1] else scores.T @ scores
    null_variance = 2 * max(np.vdot(products, products) - squares @ squares, noise**2 / MOST_DIMENSIONS)
    # A unit's influence on the square of change: through the distance between the means, and through `pairwise`.
    to_first, to_second = fit.means @ scores.T
    to_other = np.where(np.add.reduceat(fit.shifts, starts) > 0, to_first, -to_second)
    influences = pairwise * (to_second - to_first) / distance - distance * to_other
    pulls = np.square(np.add.reduceat(np.abs(fit.shifts), starts))
    df = max(pulls.sum() ** 2 / (pulls @ pulls) - 2, 1)
    return Estimate(
        pairwise, pairwise**2 * (squared - noise), pairwise**4 * null_variance, 4 * influences @ influences, df
    )


def _unit_scores(observed: Observations, fit: _Fit, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What each unit's residuals add to the difference of the means, and the share of them that the fit has taken."""
    embeddings, roots = observed.means[:, observed.kinds[EMBEDDING]], np.sqrt(observed.weights)[:, None]
    scaled = fit.basis * roots
    coefficients = scaled.T.astype(np.float32) @ embeddings
    fitted = np.add.reduceat(fit.basis * fit.shifts[:, None] / roots, starts) @ coefficients
    leverages = np.square(np.add.reduceat(scaled, starts)).sum(axis=1) / np.add.reduceat(observed.weights, starts)
    return summed(embeddings, observed.units, fit.shifts) - fitted, leverages


def _jensen_shannon(amounts: np.ndarray) -> float:
    """The distance between two rows of shares, from 0 to 1."""
    shares = amounts.clip(min=0)
    shares /= shares.sum(axis=1, keepdims=True).clip(min=1e-12)
    return float(np.sqrt(max(special.rel_entr(shares, shares.mean(axis=0)).sum() / 2 / np.log(2), 0)))
