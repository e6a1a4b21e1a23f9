"""When a word changed: the cut in a series that best parts its uses, and whether a step or a drift fits better."""

from typing import NamedTuple

import numpy as np

from ctxsim.query.change.regression import Regression
from ctxsim.query.change.significance import FEWEST_IN_A_GROUP
from ctxsim.query.change.stacks import at, inverse_roots, squares, sums, totals

STEP, DRIFT = "step", "drift"
# The 95% point of the likelihood ratio for a change point's place (Siegmund 1988).
CRITICAL_RATIO = 7.35
# A step can fit the noise better than a drift can, so its likelihood ratio must be higher by this.
STEP_HANDICAP = 0.5
# The drifts that are tried, in sixteenths of the word's span of time: their middles, and their reach on each side.
PARTS = 16
DRIFT_MIDDLES, DRIFT_REACHES = (
    np.array([(middle, reach) for reach in (2, 4, 6, 8) for middle in range(reach, PARTS - reach + 1)]).T / PARTS
)


class Datings(NamedTuple):
    """A step of the series for each word. Its change is just before `at`, and between `last_before` and `latest`."""

    at: np.ndarray
    last_before: np.ndarray
    latest: np.ndarray
    shapes: np.ndarray


def dated(regression: Regression, kind: str, min_uses: int) -> Datings:
    """Some cut of each word must have `min_uses` on each side. Cut n comes after the word's own place n."""
    stack, weights, residuals = regression.stack, regression.weights, regression.weighted_residuals(kind)
    places, steps = stack.places()
    before = _running(sums(residuals, places))
    explained = _running(sums(regression.basis, places, np.sqrt(weights)))
    sizes = totals(weights, places).cumsum(axis=1) - squares(explained)
    is_cut = np.arange(steps.shape[1]) < places.max(axis=1, keepdims=True)
    gains = np.where(
        is_cut, squares(before) * inverse_roots(sizes, 1e-9 * weights.sum(axis=1, keepdims=True)) ** 2, -np.inf
    )
    best = np.argmax(np.where(_allowed_cuts(regression, places, min_uses), gains, -np.inf), axis=1)

    gain, step = at(gains, best), at(before, best) * inverse_roots(at(sizes, best))[:, None] ** 2
    noise, along = _noise(regression, residuals, places <= best[:, None], step)
    # The noise of the other dimensions blurs the place too, the more so the smaller the change.
    variances = np.maximum(along, 1e-6 * gain + 1e-20) / np.maximum(1 - noise / np.maximum(gain, 1e-12), 1e-9)
    times = (stack.times - stack.times.min(axis=1, keepdims=True)) / np.ptp(stack.times, axis=1, keepdims=True)
    of_steps, of_drifts = (
        (fits - gain[:, None]) / variances[:, None] for fits in (gains, _drift_gains(regression, residuals, times))
    )
    first, last = _plausible_cuts(of_steps, of_drifts, places, times)
    shapes = np.where(is_cut[:, 1], np.where(of_drifts.max(axis=1) > -STEP_HANDICAP, DRIFT, STEP), "")
    return Datings(at(steps, best + 1), at(steps, first), at(steps, last + 1), shapes)


def _plausible_cuts(
    of_steps: np.ndarray, of_drifts: np.ndarray, places: np.ndarray, times: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The first and last at which a step, or the middle of a drift, is not rejected. Each has its likelihood ratio."""
    is_step = of_steps >= -CRITICAL_RATIO
    is_drift = of_drifts >= np.maximum(of_drifts.max(axis=1, keepdims=True), 0) - CRITICAL_RATIO
    margin = 0.5 / PARTS
    earliest = np.where(is_drift, DRIFT_MIDDLES - margin, np.inf).min(axis=1, keepdims=True)
    latest = np.where(is_drift, DRIFT_MIDDLES + margin, -np.inf).max(axis=1, keepdims=True)
    first, last = ((places * (times < end)).max(axis=1) for end in (earliest, latest))
    first, last = np.minimum(first, is_step.argmax(axis=1)), np.minimum(last, places.max(axis=1) - 1)
    return first, np.maximum(last, (is_step * np.arange(is_step.shape[1])).max(axis=1))


def _running(vectors: np.ndarray) -> np.ndarray:
    """Each word's running sums, in place. numpy's cumsum takes several times as long along this axis."""
    for place in range(1, vectors.shape[1]):
        vectors[:, place] += vectors[:, place - 1]
    return vectors


def _allowed_cuts(regression: Regression, places: np.ndarray, min_uses: int) -> np.ndarray:
    """One author's odd habit is no change, so each side has as many units as a test needs, if it can."""
    stack, cuts = regression.stack, np.arange(places.max() + 1)
    uses = totals(stack.uses, places).cumsum(axis=1)
    has_uses = np.minimum(uses, uses[:, -1:] - uses) >= min_uses
    shape = len(places), max(stack.units.max() + 1, FEWEST_IN_A_GROUP)
    cells = np.arange(len(places))[:, None], stack.units
    firsts, lasts = np.full(shape, len(cuts)), np.full(shape, -1)
    np.minimum.at(firsts, cells, places)
    np.maximum.at(lasts, cells, places)
    has_both = (
        has_uses
        & (np.sort(firsts)[:, [FEWEST_IN_A_GROUP - 1]] <= cuts)
        & (cuts < np.sort(lasts)[:, [-FEWEST_IN_A_GROUP]])
    )
    return np.where(has_both.any(axis=1, keepdims=True), has_both, has_uses)


def _unexplained(regression: Regression, shapes: np.ndarray) -> np.ndarray:
    """What the held columns leave of each of a word's `shapes`, times the weights' roots."""
    scaled = shapes * np.sqrt(regression.weights)[:, None]
    return scaled - scaled @ regression.basis @ regression.basis.mT


def _drift_gains(regression: Regression, residuals: np.ndarray, times: np.ndarray) -> np.ndarray:
    """How much each drift explains."""
    drifts = np.clip((times[:, None] - DRIFT_MIDDLES[:, None]) / DRIFT_REACHES[:, None], -1, 1)
    scales = inverse_roots(squares(_unexplained(regression, drifts)), 1e-9)
    return squares(drifts.astype(np.float32) @ residuals) * scales**2


def _noise(
    regression: Regression, residuals: np.ndarray, is_before: np.ndarray, step: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A block's variance around the `step`: in all dimensions, and along it on the side where that is larger."""
    blocks, weights, precisions = regression.blocks, regression.weights, regression.precisions
    fitted = totals(_unexplained(regression, is_before[:, None])[:, 0] * np.sqrt(weights), blocks)
    of_blocks, free = sums(residuals, blocks), max(regression.count - 2, 1)
    products, size = (of_blocks @ step.astype(np.float32)[:, :, None])[:, :, 0], squares(step)[:, None]
    in_all = (squares(of_blocks) - 2 * fitted * products + fitted**2 * size) / precisions
    along = (products - fitted * size) ** 2 / np.maximum(size, 1e-20) / precisions
    pooled, is_early = along.sum(axis=1) / free, totals(weights * is_before, blocks) > precisions / 2
    # A side's own variance is steadied by two blocks' worth of the pooled one.
    sides = [((along * side).sum(axis=1) + 2 * pooled) / (side.sum(axis=1) + 1) for side in (is_early, ~is_early)]
    return in_all.sum(axis=1) / free, np.max([pooled, *sides], axis=0)
