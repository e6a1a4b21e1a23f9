"""From a noisy estimate of a word's change to the value that is reported, and its interval.

The interval is widened to hold that value, and starts at 0 where p is .05 or more.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from ctxsim.query.records.arrays import slices

# The sizes that a change may have: the squared distance between the means, as a share of the most that it could be.
SIZES = np.geomspace(1e-6, 1, 200)
# What is expected of words before any is seen: the logarithm of the usual size, and its deviation.
USUAL_SIZE, USUAL_SIZE_DOUBT = np.log(0.02), 1.5
# How much words differ in it, as the scale of a logistic curve. A few may be of any size, so a large one stays large.
SIZE_SCALE, EXCEPTIONS = 0.45, 0.02
# The fourth power of the change between two sides that have nothing in common.
LARGEST = 2
ROWS_AT_ONCE = 1000


class Estimate(NamedTuple):
    """`fourth_power` estimates that of `change` without bias, and so may be negative.

    Its variance is `null_variance`, plus `slope` times its true value, with `df` degrees of freedom. It is the largest
    of so many `choices` of sides. `p` is the test's, or 0 if there is none.
    """

    pairwise: float
    fourth_power: float
    null_variance: float
    slope: float
    df: float
    choices: int = 1
    p: float = 0


def changes(estimates: list[Estimate]) -> list[float]:
    """Each word's `change`: its posterior mean, given how much these words usually change.

    So a noisy estimate is drawn towards the usual size, from above or from below.
    """
    parts = [np.array(estimates[part]) for part in slices(len(estimates), ROWS_AT_ONCE)]
    usual = np.linspace(np.log(SIZES[0]), 0, 100)
    priors = np.cosh((np.log(SIZES) - usual[:, None]) / SIZE_SCALE / 2) ** -2
    priors = (1 - EXCEPTIONS) * priors / priors.sum(axis=1, keepdims=True) + EXCEPTIONS / len(SIZES)
    fits = sum(np.log(_likelihoods(part) @ priors.T).sum(axis=0) for part in parts)
    prior = special.softmax(fits - np.square((usual - USUAL_SIZE) / USUAL_SIZE_DOUBT) / 2) @ priors
    found = []
    for part in parts:
        posteriors, largest = _likelihoods(part) * prior, 2 * part[:, 0] ** 3
        found += (largest**0.25 * (posteriors @ SIZES**0.25) / posteriors.sum(axis=1)).tolist()
    return found


def _likelihoods(estimates: np.ndarray) -> np.ndarray:
    """Of each of the SIZES, for each row."""
    pairwise, fourth_powers, null_variances, slopes, _, choices, ps = estimates.T[:, :, None]
    possible = 2 * pairwise**3 * SIZES
    # The largest of several choices is high even where there is no change.
    expected = np.sqrt(possible**2 + 2 * np.log(choices) * null_variances)
    # The third term keeps a sharp estimate from falling between two sizes.
    variances = null_variances + slopes * possible + np.square(0.05 * possible) + 1e-30
    logs = -(np.square(fourth_powers - expected) / variances + np.log(variances)) / 2
    # A few units can make an estimate look surer than it is. No smaller size is less likely than the test says 0 is.
    return np.maximum(np.exp(logs - logs.max(axis=1, keepdims=True)), ps * (possible < fourth_powers))


def interval(estimate: Estimate) -> tuple[float, float]:
    """Of `change`, at 95%. It holds each fourth power whose own variance would allow the estimate."""
    critical, centre = special.stdtrit(estimate.df, 0.975) ** 2, max(estimate.fourth_power, 0)
    shift = critical * estimate.slope / 2
    margin = (shift**2 + 2 * shift * centre + critical * estimate.null_variance) ** 0.5
    return float(max(centre + shift - margin, 0) ** 0.25), float(min(centre + shift + margin, LARGEST) ** 0.25)
