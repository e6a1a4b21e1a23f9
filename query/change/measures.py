"""How much words differ between two sides: two groups, or before and after a cut. See docs/statistics.md.

`pairwise` is high for any word with many senses. Its geometric mean with the distance between the means is near 0 for a
word that is used alike on both sides, however many it has. The square of `senses` is the divergence, in bits.
"""

import numpy as np
from scipy import special

from ctxsim.query.change.observations import EMBEDDING
from ctxsim.query.change.regression import LEAST_VARIANCE_LEFT
from ctxsim.query.change.shrinking import Estimate
from ctxsim.query.change.stacks import Stack, inverse_roots, squares, sums, totals

# No noise is spread over more dimensions, so none is known better than this allows.
MOST_DIMENSIONS = 100


def jensen_shannon(shares: np.ndarray) -> np.ndarray:
    """The distance between each word's two sides, from 0 to 1."""
    shares = np.maximum(shares, 0)
    shares /= np.maximum(shares.sum(axis=2, keepdims=True), 1e-12)
    divergences = special.rel_entr(shares, shares.mean(axis=1, keepdims=True)).sum(axis=(1, 2)) / 2 / np.log(2)
    return np.sqrt(np.maximum(divergences, 0))


class Difference:
    """By weighted least squares. `sides` has two masks of each word's rows, and neither is empty.

    `shifts` are the rows' weights in the difference of the means. They mean nothing for a word that `is_confounded`.
    """

    def __init__(self, stack: Stack, sides: np.ndarray) -> None:
        self._stack, self._sides = stack, sides
        self._weights = weights = stack.weights * sides.any(axis=1)
        basis, roots, sizes = stack.held_basis(weights), np.sqrt(weights), (sides * weights[:, None]).sum(axis=2)
        contrasts = (roots * sides[:, 1])[:, None]
        contrasts = (contrasts - contrasts @ basis @ basis.mT)[:, 0]
        self.is_confounded = squares(contrasts) < LEAST_VARIANCE_LEFT * sizes.prod(axis=1) / sizes.sum(axis=1)
        for years in np.moveaxis(stack.column([word.trends for word in stack.words]), 2, 0):
            firsts, lasts = (
                np.where(sides, years[:, None], np.inf).min(axis=2),
                np.where(sides, years[:, None], 0).max(axis=2),
            )
            self.is_confounded |= firsts.max(axis=1) > lasts.min(axis=1)
        scales = inverse_roots(squares(contrasts), 1e-9)[:, None]
        self.shifts = roots * contrasts * scales**2
        self._basis = np.concatenate([basis, (contrasts * scales)[:, :, None]], axis=2)
        self._plain = sides * weights[:, None] / sizes[:, :, None]
        # The rows' weights in the sides' means, had these the same values in the held columns.
        parts = (sizes / sizes.sum(axis=1, keepdims=True))[:, :, None]
        self._adjusted = (parts * self._plain).sum(axis=1, keepdims=True) + parts[:, ::-1] * [[-1], [1]] * self.shifts[
            :, None
        ]

    def shares(self, kind: str) -> np.ndarray:
        """(words, sides, senses or clusters)"""
        return self._adjusted @ self._stack.means[kind]

    def of_embeddings(self) -> tuple[np.ndarray, list[Estimate]]:
        """The cosine distance between the means, and the estimates of change.

        The squared distance between the means is too high by its noise, which is told from how the units vary.
        """
        stack, weights = self._stack, np.concatenate([self._adjusted, self._plain], axis=1).astype(np.float32)
        means, plain = np.split((weights @ stack.means[EMBEDDING]).astype(float), 2, axis=1)
        spreads, squared = np.maximum(1 - squares(plain), 0), squares(means[:, 1] - means[:, 0])
        pairwise, distances = spreads.mean(axis=1) + squared / 2, np.maximum(np.sqrt(squared), 1e-6)
        cosines = (means[:, 0] * means[:, 1]).sum(axis=1) * inverse_roots(squares(means).prod(axis=1))
        scores, is_alone = self._unit_scores()
        # A side that is one unit shows nothing of how units vary, so its uses are taken as separate.
        of_uses = self.shifts**2 * stack.weight_squares * inverse_roots(stack.weights) ** 4
        alone = (self._sides * (of_uses * np.take_along_axis(is_alone, stack.units, axis=1))[:, None]).sum(axis=2)
        own = squares(scores)
        noise = own.sum(axis=1) + (spreads * alone / np.maximum(1 - alone, 0.5)).sum(axis=1)
        products = scores @ scores.mT if scores.shape[1] < scores.shape[2] else scores.mT @ scores
        null_variances = 2 * np.maximum(squares(products).sum(axis=1) - squares(own), noise**2 / MOST_DIMENSIONS)
        # A unit's influence on the square of change: through the distance between the means, and through `pairwise`.
        to_first, to_second = np.moveaxis(scores @ means.mT.astype(np.float32), 2, 0)
        to_other = np.where(totals(self.shifts, stack.units) > 0, to_first, -to_second)
        influences = (pairwise / distances)[:, None] * (to_second - to_first) - distances[:, None] * to_other
        pulls = totals(np.abs(self.shifts), stack.units) ** 2
        df = np.maximum(pulls.sum(axis=1) ** 2 * inverse_roots(squares(pulls)) ** 2 - 2, 1)
        columns = pairwise, pairwise**2 * (squared - noise), pairwise**4 * null_variances, 4 * squares(influences), df
        return np.maximum(1 - cosines, 0), [Estimate(*row) for row in np.transpose(columns).tolist()]

    def _unit_scores(self) -> tuple[np.ndarray, np.ndarray]:
        """What each unit's residuals add to the difference of the means, and whether the fit has left it none.

        They are scaled up by the share of them that the fit has taken.
        """
        units, embeddings, roots = self._stack.units, self._stack.means[EMBEDDING], np.sqrt(self._weights)
        coefficients = (self._basis * roots[:, :, None]).mT.astype(np.float32) @ embeddings
        scores = sums(embeddings, units, self.shifts)
        scores -= sums(self._basis, units, self.shifts * inverse_roots(self._weights)).astype(np.float32) @ coefficients
        leverages = squares(sums(self._basis, units, roots)) * inverse_roots(totals(self._weights, units)) ** 2
        scores *= inverse_roots(1 - leverages, 0.01).astype(np.float32)[:, :, None]
        return scores, leverages >= 0.99
