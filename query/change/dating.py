"""When a word changed: the cut in a series that best parts its uses, and whether a step or a drift fits better."""

from typing import NamedTuple

import numpy as np

from ctxsim.query.change.regression import Regression
from ctxsim.query.records.arrays import runs

STEP, DRIFT = "step", "drift"
# The 95% point of the likelihood ratio for a change point's place (Siegmund 1988).
CRITICAL_RATIO = 7.35
# How far a drift reaches on each side of the change point, as a share of the series.
DRIFT_REACHES = np.array([0.15, 0.3, 1.0])
MODE = {"penalty": 0.0, "crit": 1.0}


class Dating(NamedTuple):
    """Steps of the series. The change is before `at`, and at the earliest just after `last_before`."""

    at: int
    last_before: int
    latest: int
    shape: str | None


def dated(regression: Regression, kind: str, min_uses: int) -> Dating:
    """Some cut must have `min_uses` on each side."""
    observed = regression.observed
    order = np.argsort(observed.steps, kind="stable")
    steps, weights, basis = observed.steps[order], regression.weights[order], regression.basis[order]
    starts = runs(steps)[1:-1]  # Of each step but the first, and so the cuts.
    before = np.cumsum(observed.uses[order])[starts - 1]
    is_allowed = np.minimum(before, observed.uses.sum() - before) >= min_uses
    # One author's odd habit is no change, so each side has two units if it can.
    units = observed.units[order]
    has_two = (starts > np.argmax(units != units[0])) & (starts < len(units) - np.argmax(units[::-1] != units[-1]))
    is_allowed &= has_two | (not (is_allowed & has_two).any())
    residuals = regression.weighted_residuals(kind)[order]
    sums = np.cumsum(residuals, axis=0)[starts - 1]
    explained = np.cumsum(basis * np.sqrt(weights)[:, None], axis=0)[starts - 1]
    sizes = (np.cumsum(weights)[starts - 1] - np.square(explained).sum(axis=1)).clip(min=1e-9 * weights.sum())
    gains = np.einsum("ij,ij->i", sums, sums) / sizes
    best = int(np.argmax(np.where(is_allowed, gains, -1)))
    at = int(steps[starts[best]])
    if len(starts) == 1:
        return Dating(at, int(steps[0]), at, None)

    is_before, times = np.arange(len(steps)) < starts[best], observed.times[order]
    step = _held_out(is_before[None], weights, basis)[0] * np.sqrt(weights)
    left = residuals - np.outer(step / sizes[best], sums[best]).astype(np.float32)
    noise, along = _noise(left, sums[best], regression.blocks[order], weights, is_before)
    # The noise of the other dimensions blurs the place too, the more so the smaller the change.
    reach = MODE["crit"] * CRITICAL_RATIO * along / max(1 - noise / max(gains[best], 1e-12), 1e-9)
    plausible = np.flatnonzero(gains >= gains[best] - reach)
    middle = (times[starts[best] - 1] + times[starts[best]]) / 2
    drifts = np.clip((times - middle) / (DRIFT_REACHES[:, None] * np.ptp(times)), -1, 1)
    drift_sizes = np.square(_held_out(drifts, weights, basis)).sum(axis=1).clip(min=1e-9 * weights.sum())
    drift_gains = np.square(drifts.astype(np.float32) @ residuals).sum(axis=1) / drift_sizes
    shape = DRIFT if drift_gains.max() > gains[best] - MODE["penalty"] * along else STEP
    return Dating(at, int(steps[starts[plausible[0]] - 1]), int(steps[starts[plausible[-1]]]), shape)


def _held_out(shapes: np.ndarray, weights: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """What the held columns leave of each row of `shapes`, times the weights' roots."""
    scaled = shapes * np.sqrt(weights)
    return scaled - scaled @ basis @ basis.T


def _noise(
    residuals: np.ndarray, direction: np.ndarray, blocks: np.ndarray, weights: np.ndarray, is_before: np.ndarray
) -> tuple[float, float]:
    """The variance of a block: in all dimensions together, and along the change on the side where that is larger."""
    members = np.arange(blocks.max() + 1)[:, None] == blocks
    sizes = members @ weights
    sums = members.astype(np.float32) @ residuals / np.sqrt(sizes)[:, None]
    along, free = np.square(sums @ direction) / max(direction @ direction, 1e-12), max(len(sums) - 2, 1)
    pooled, is_early = along.sum() / free, members @ (weights * is_before) > sizes / 2
    # A side's own variance is steadied by two blocks' worth of the pooled one.
    sides = [(along[side].sum() + 2 * pooled) / (side.sum() + 1) for side in (is_early, ~is_early)]
    return float(np.square(sums).sum() / free), float(max(pooled, *sides))
