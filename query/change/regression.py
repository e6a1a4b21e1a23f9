"""A word's vectors regressed on the columns that are held fixed, and summed into blocks that are alike by chance."""

import numpy as np

from ctxsim.query.change.observations import EMBEDDING, Observations, held_basis, summed
from ctxsim.query.records.arrays import runs

# A direction among the blocks that the held columns all but explain has no evidence left.
LEAST_VARIANCE_LEFT = 0.05
# As in a chi-square test, a rare sense counts for more. This keeps the rarest from deciding it.
RARE_SHARE = 0.05


class Regression:
    """The weights are those of a model with a random effect for each unit. The test holds also where it is wrong.

    `residuals` has a row for each block. Were there no change, their covariance would be `projector` times a constant.
    """

    def __init__(self, observed: Observations, blocks: np.ndarray) -> None:
        self.observed, self.blocks = observed, blocks
        self.count = count = blocks.max() + 1
        unit_starts = runs(observed.units)[:-1]
        members = np.arange(count)[:, None] == blocks
        parts = np.add.reduceat(members * observed.weights, unit_starts, axis=1)  # Of each unit, in each block.
        correlation = _intraclass_correlation(observed, unit_starts)
        sizes = parts.sum(axis=1)
        variances = correlation * np.square(parts).sum(axis=1) + (1 - correlation) * (members @ observed.weight_squares)
        self.weights = observed.weights * (sizes / variances)[blocks]
        self.basis, self._precision_roots = held_basis(observed, self.weights), sizes / np.sqrt(variances)
        roots = np.sqrt(self.weights)
        summing = members * (roots / self._precision_roots[blocks])
        explained = summing @ self.basis
        operator = (summing - explained @ self.basis.T) * roots
        self.projector = self._response = np.eye(count) - explained @ explained.T
        self.shared_units: np.ndarray | None = None
        if self.basis.shape[1] > 1 or np.count_nonzero(parts) > len(unit_starts):
            of_uses = operator * (np.sqrt(observed.weight_squares) / observed.weights)
            of_units = np.add.reduceat(operator, unit_starts, axis=1)
            shared = of_units @ of_units.T
            left, directions = np.linalg.eigh((1 - correlation) * of_uses @ of_uses.T + correlation * shared)
            directions, left = directions[:, left > LEAST_VARIANCE_LEFT], left[left > LEAST_VARIANCE_LEFT]
            whitening = directions / np.sqrt(left) @ directions.T
            operator, self._response = whitening @ operator, whitening @ self._response
            self.projector, self.shared_units = directions @ directions.T, whitening @ shared @ whitening
        self.residuals = operator.astype(np.float32) @ observed.means

    def response(self, shifts: np.ndarray) -> np.ndarray:
        """What shifting the blocks' means by each row of `shifts` would add to the residuals."""
        return (shifts * self._precision_roots) @ self._response.T

    def share_left(self, shifts: np.ndarray) -> np.ndarray:
        """Of each shift's variance, once the held columns have explained what they can."""
        precisions = np.square(self._precision_roots)
        centred = shifts - (shifts @ precisions / precisions.sum())[:, None]
        return np.square(self.response(shifts)).sum(axis=1) / (np.square(centred) @ precisions)

    def weighted_residuals(self, kind: str) -> np.ndarray:
        """Of each row of the observations, times its weight."""
        means = self.observed.means[:, self.observed.kinds[kind]]
        scaled = (self.basis * np.sqrt(self.weights)[:, None]).astype(np.float32)
        return means * self.weights.astype(np.float32)[:, None] - scaled @ (scaled.T @ means)

    def of_blocks(self, column: np.ndarray) -> np.ndarray:
        """Each block's value in a column that it has but one of."""
        values = np.empty(self.count, column.dtype)
        values[self.blocks] = column
        return values

    def products(self) -> np.ndarray:
        """For each kind of vector, the Gram matrix of the residuals."""
        observed, grams = self.observed, []
        for kind, columns in observed.kinds.items():
            residuals = self.residuals[:, columns].astype(float)
            if kind != EMBEDDING:
                shares = observed.weights @ observed.means[:, columns] / observed.weights.sum()
                residuals /= np.sqrt(shares + RARE_SHARE)
            grams.append(residuals @ residuals.T)
        return np.stack(grams)


def _intraclass_correlation(observed: Observations, unit_starts: np.ndarray) -> float:
    """How alike two uses of one unit are, from 0 to 1, by analysis of variance of their unit vectors."""
    sums = summed(observed.means[:, observed.kinds[EMBEDDING]], observed.units, observed.weights)
    sizes, squares = np.add.reduceat([observed.weights, observed.weight_squares], unit_starts, axis=1)
    total, whole = sizes.sum(), sums.sum(axis=0, dtype=float)
    of_means, singles = np.einsum("ij,ij->i", sums, sums) @ (1 / sizes), (squares / sizes).sum()
    if total - singles < 0.5 or len(sizes) == 1:
        return 0.0
    of_uses = max(total - of_means, 0) / (total - singles)
    between = of_means - whole @ whole / total - of_uses * (singles - squares.sum() / total)
    of_units = max(between / (total - sizes @ sizes / total), 0)
    return float(of_units / max(of_units + of_uses, 1e-12))
