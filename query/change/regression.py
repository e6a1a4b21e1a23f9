"""Words' vectors regressed on the columns that are held fixed, and summed into blocks that are alike by chance."""

import numpy as np

from ctxsim.query.change.observations import EMBEDDING
from ctxsim.query.change.stacks import Stack, inverse_roots, squares, sums, totals

# A direction among the blocks that the held columns all but explain has no evidence left.
LEAST_VARIANCE_LEFT = 0.05
# As in a chi-square test, a rare sense counts for more. This keeps the rarest from deciding it.
RARE_SHARE = 0.05


class Regression:
    """The weights are those of a model with a random effect for each unit. The test holds also where it is wrong.

    Each word has `count` blocks. `products` has the Gram matrix of their residuals, for each kind of vector. Were there
    no change, it would be `projector` times a constant, but for the likeness of `shared_units`.
    """

    def __init__(self, stack: Stack, blocks: np.ndarray) -> None:
        self.stack, self.blocks, self.count = stack, blocks, blocks.max() + 1
        members = np.arange(self.count)[:, None] == blocks[:, None]
        parts = sums(members.mT.astype(float), stack.units, stack.weights)  # Of each unit, in each block.
        correlations, sizes = _intraclass_correlations(stack)[:, None], parts.sum(axis=1)
        variances = correlations * squares(parts.mT) + (1 - correlations) * totals(stack.weight_squares, blocks)
        self.weights = stack.weights * np.take_along_axis(sizes / variances, blocks, axis=1)
        self.basis, self.precisions = stack.held_basis(self.weights), sizes**2 / variances
        roots = np.sqrt(self.weights)[:, None]
        summing = members * roots / np.sqrt(self.precisions)[:, :, None]
        explained = summing @ self.basis
        operator = (summing - explained @ self.basis.mT) * roots
        self.projector = self._response = np.eye(self.count) - explained @ explained.mT
        self.shared_units: np.ndarray | None = None
        if self.basis.shape[2] > 1 or (np.count_nonzero(parts, axis=2) > 1).any():
            whitening = self._whitening(operator, correlations[:, None])
            operator, self._response = whitening @ operator, whitening @ self._response
        self.products = np.stack([self._products(operator.astype(np.float32), kind) for kind in stack.means], axis=1)

    def _whitening(self, operator: np.ndarray, correlations: np.ndarray) -> np.ndarray:
        """Blocks are tied by the held columns and by shared units. It sets `projector` and `shared_units`."""
        stack = self.stack
        of_uses = operator * (np.sqrt(stack.weight_squares) * inverse_roots(stack.weights**2))[:, None]
        of_units = sums(operator.mT, stack.units)
        shared = of_units.mT @ of_units
        left, directions = np.linalg.eigh((1 - correlations) * (of_uses @ of_uses.mT) + correlations * shared)
        scales = inverse_roots(left, LEAST_VARIANCE_LEFT)[:, None]
        whitening = directions * scales @ directions.mT
        self.projector, self.shared_units = directions * (scales > 0) @ directions.mT, whitening @ shared @ whitening
        return whitening

    def _products(self, operator: np.ndarray, kind: str) -> np.ndarray:
        means, weights = self.stack.means[kind], self.stack.weights
        residuals = operator @ means
        if kind != EMBEDDING:
            residuals /= np.sqrt((weights / weights.sum(axis=1, keepdims=True))[:, None] @ means + RARE_SHARE)
        return (residuals @ residuals.mT).astype(float)

    def response(self) -> np.ndarray:
        """A row for each block: what shifting its mean by 1 would add to the residuals."""
        return np.sqrt(self.precisions)[:, :, None] * self._response.mT

    def is_confounded(self, members: np.ndarray) -> np.ndarray:
        """For each row of `members`, whether the held columns all but explain which blocks are among them."""
        inside, whole = (members * self.precisions[:, None]).sum(axis=2), self.precisions.sum(axis=1, keepdims=True)
        return squares(members @ self.response()) <= LEAST_VARIANCE_LEFT * inside * (1 - inside / whole) + 1e-9

    def weighted_residuals(self, kind: str) -> np.ndarray:
        """Of each row of the stack, times its weight."""
        means, scaled = self.stack.means[kind], (self.basis * np.sqrt(self.weights)[:, :, None]).astype(np.float32)
        residuals = means * self.weights.astype(np.float32)[:, :, None]
        residuals -= np.einsum("wnr,wrd->wnd", scaled, scaled.mT @ means)
        return residuals


def _intraclass_correlations(stack: Stack) -> np.ndarray:
    """How alike two uses of one unit are, from 0 to 1, by analysis of variance of their unit vectors."""
    of_units, sizes = sums(stack.means[EMBEDDING], stack.units, stack.weights), totals(stack.weights, stack.units)
    total, inverses = sizes.sum(axis=1), inverse_roots(sizes) ** 2
    of_means = (squares(of_units) * inverses).sum(axis=1)
    singles = (totals(stack.weight_squares, stack.units) * inverses).sum(axis=1)
    within = np.maximum(total - of_means, 0) / np.maximum(total - singles, 0.5)
    between = (
        of_means - squares(of_units.sum(axis=1)) / total - within * (singles - stack.weight_squares.sum(axis=1) / total)
    )
    between = np.maximum(between / np.maximum(total - squares(sizes) / total, 1e-9), 0)
    can_be_told = (total - singles >= 0.5) & (stack.units[:, -1] > 0)
    return can_be_told * between / np.maximum(between + within, 1e-12)
