"""How much a word differs between two sides: two groups, or before and after a cut. docs/change.md gives the reasons."""

from typing import NamedTuple

import numpy as np
from scipy import special

from ctxsim.query.change.design import shared_time
from ctxsim.query.change.observations import EMBEDDING, Observations, held_basis, summed
from ctxsim.query.change.regression import LEAST_VARIANCE_LEFT
from ctxsim.query.records.arrays import runs

# The sizes that a change may have: the squared distance between the means, as a share of the most that it could be.
SIZES = np.geomspace(1e-6, 1, 200)
# What is expected of words before any is seen: the logarithm of the usual size, and its deviation.
USUAL_SIZE, USUAL_SIZE_DOUBT = np.log(0.02), 1.5
# How much words differ in it, as the scale of a logistic curve. A few may be of any size, so that a large one stays large.
SIZE_SCALE, EXCEPTIONS = 0.45, 0.02
MOST_DIMENSIONS = 100


class Estimate(NamedTuple):
    """`fourth_power` estimates that of `change` without bias, and so may be negative.

    Its variance is `null_variance`, plus `slope` times its true value, with `df` degrees of freedom.
    """

    pairwise: float
    fourth_power: float
    null_variance: float
    slope: float
    df: float


class Difference(NamedTuple):
    """`shifts` are the rows' weights in the difference of the means. `measures` is by column of the ranking."""

    shifts: np.ndarray
    estimate: Estimate
    measures: dict[str, float]


def difference(observed: Observations, is_second: np.ndarray) -> Difference | None:
    """By weighted least squares. None if the sides cannot be told from what is held fixed."""
    weights, roots = observed.weights, np.sqrt(observed.weights)
    basis, later = held_basis(observed, weights), weights @ is_second / weights.sum()
    contrast = roots * is_second - basis @ (basis.T @ (roots * is_second))
    if contrast @ contrast < LEAST_VARIANCE_LEFT * weights.sum() * later * (1 - later):
        return None
    if any(not shared_time(years, is_second.astype(int)) for years in observed.trends.T):
        return None
    shifts, sides = roots * contrast / (contrast @ contrast), np.stack([weights * ~is_second, weights * is_second])
    sides /= sides.sum(axis=1, keepdims=True)
    shift, *plain = np.vstack([shifts, sides]) @ observed.means.astype(float)
    # The sides' means, had they the same values in the held columns.
    whole = (1 - later) * plain[0] + later * plain[1]
    means, columns = np.stack([whole - later * shift, whole + (1 - later) * shift]), observed.kinds[EMBEDDING]
    measures = {kind: _jensen_shannon(means[:, part]) for kind, part in observed.kinds.items() if kind != EMBEDDING}
    (first, second), shift = means[:, columns], shift[columns]
    spreads = np.array([max(1 - mean[columns] @ mean[columns], 0) for mean in plain])
    measures["pairwise"] = pairwise = float(spreads.mean() + shift @ shift / 2)
    measures["means"] = float(max(1 - first @ second / max(np.sqrt((first @ first) * (second @ second)), 1e-12), 0))

    scores, leverages = _unit_scores(observed, np.column_stack([basis, contrast / np.linalg.norm(contrast)]), shifts)
    starts = runs(observed.units)[:-1]
    # A side that is one unit shows nothing of how units vary, so there its uses are taken as separate.
    is_alone = leverages > 0.99
    scores /= np.sqrt(np.where(is_alone, np.inf, 1 - leverages))[:, None]
    singles = (np.square(shifts / weights) * observed.weight_squares)[
        np.repeat(is_alone, np.diff(runs(observed.units)))
    ]
    alone = np.bincount(is_second[np.repeat(is_alone, np.diff(runs(observed.units)))], singles, 2)
    squares = np.einsum("ij,ij->i", scores, scores)
    noise = squares.sum() + spreads @ (alone / (1 - alone).clip(min=0.5))
    products = scores @ scores.T if len(scores) < scores.shape[1] else scores.T @ scores
    null_variance = 2 * max(np.square(products).sum() - squares @ squares, noise**2 / MOST_DIMENSIONS)
    # A unit's influence on the square of change, through the distance between the means and through `pairwise`.
    distance, unit_shifts = max(np.sqrt(shift @ shift), 1e-6), np.add.reduceat(shifts, starts)
    towards = scores @ np.column_stack([shift, first, second])
    influences = pairwise * towards[:, 0] / distance - distance * np.where(
        unit_shifts > 0, towards[:, 1], -towards[:, 2]
    )
    pulls = np.square(np.add.reduceat(np.abs(shifts), starts))
    df = max(pulls.sum() ** 2 / (pulls @ pulls) - 2, 1)
    estimate = Estimate(
        pairwise, pairwise**2 * (shift @ shift - noise), pairwise**4 * null_variance, 4 * influences @ influences, df
    )
    return Difference(shifts, estimate, measures)


def _unit_scores(observed: Observations, basis: np.ndarray, shifts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What each unit's residuals add to the difference of the means, and the share of them that the fit has taken."""
    embeddings, roots = observed.means[:, observed.kinds[EMBEDDING]], np.sqrt(observed.weights)[:, None]
    starts, scaled = runs(observed.units)[:-1], basis * roots
    fitted = np.add.reduceat(basis * shifts[:, None] / roots, starts) @ (scaled.T.astype(np.float32) @ embeddings)
    leverages = np.square(np.add.reduceat(scaled, starts)).sum(axis=1) / np.add.reduceat(observed.weights, starts)
    return summed(embeddings, observed.units, shifts) - fitted, leverages


def _jensen_shannon(amounts: np.ndarray) -> float:
    """The distance between two rows of shares, from 0 to 1."""
    shares = amounts.clip(min=0)
    shares /= shares.sum(axis=1, keepdims=True).clip(min=1e-12)
    return float(np.sqrt(max(special.rel_entr(shares, shares.mean(axis=0)).sum() / 2 / np.log(2), 0)))


def changes(estimates: list[Estimate], choices: list[int]) -> np.ndarray:
    """Each word's `change`: what its estimate makes likely, given how much the data set's words usually change.

    So a noisy estimate is drawn towards the usual size, from above or below. It was the best of so many `choices`.
    """
    pairwise, fourth_powers, null_variances, slopes, _ = np.array(estimates).T[:, :, None]
    possible = 2 * pairwise**3 * SIZES
    by_chance = 2 * np.log(choices)[:, None] * null_variances
    # The last term keeps a sharp estimate from falling between two sizes.
    variances = null_variances + slopes * possible + np.square(0.05 * possible) + 1e-30
    likelihoods = -(np.square(fourth_powers - np.sqrt(possible**2 + by_chance)) / variances + np.log(variances)) / 2
    likelihoods = np.exp(likelihoods - likelihoods.max(axis=1, keepdims=True))
    usual = np.linspace(np.log(SIZES[0]), 0, 100)
    priors = np.cosh((np.log(SIZES) - usual[:, None]) / SIZE_SCALE / 2) ** -2
    priors = (1 - EXCEPTIONS) * priors / priors.sum(axis=1, keepdims=True) + EXCEPTIONS / len(SIZES)
    fits = np.log(likelihoods @ priors.T).sum(axis=0) - np.square((usual - USUAL_SIZE) / USUAL_SIZE_DOUBT) / 2
    posteriors = likelihoods * (special.softmax(fits) @ priors)
    return (posteriors * possible**0.25).sum(axis=1) / posteriors.sum(axis=1)


def interval(estimate: Estimate) -> tuple[float, float]:
    """Of `change`, at 95%. It holds each fourth power whose own variance would allow the estimate."""
    critical, centre = special.stdtrit(estimate.df, 0.975) ** 2, max(estimate.fourth_power, 0)
    shift = critical * estimate.slope / 2
    margin = np.sqrt(shift**2 + 2 * shift * centre + critical * estimate.null_variance)
    return max(centre + shift - margin, 0) ** 0.25, (centre + shift + margin) ** 0.25
