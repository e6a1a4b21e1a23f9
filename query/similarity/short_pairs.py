"""What their topics say of one word in two short texts."""

from typing import NamedTuple

import numpy as np

from ctxsim.query.records.arrays import slices
from ctxsim.query.similarity.chunks import pair_cosines
from ctxsim.query.similarity.scorer import SLOTS_PER_CHUNK, Scorer
from ctxsim.query.vectors.topics import Topics


class ShortPairs(NamedTuple):
    """A value for each slot. The last two are 0 unless both its topics `are_read`.

    `topics` is how far the two topics lean to the same senses, from -1 to 1, and is near 0 in doubt. `senses` is how
    alike the definitions of the two uses' senses are, which tells related senses from unrelated ones.
    """

    are_read: np.ndarray
    topics: np.ndarray
    senses: np.ndarray


def short_pairs(scorer: Scorer, topics: Topics) -> ShortPairs:
    """`scorer` is that of the model that tags."""
    sides = scorer.dataset.sides()
    are_read = topics.weights[sides].all(axis=1) & scorer.dataset.is_of_one_word
    found, short = ShortPairs(are_read, *np.zeros((2, len(sides)))), np.flatnonzero(are_read)
    for slots in (short[part] for part in slices(len(short), SLOTS_PER_CHUNK)):
        uses = np.unique(sides[slots])
        fits, compared = topics.fits(uses), np.searchsorted(uses, sides[slots])
        found.topics[slots] = np.vecdot(*fits.leans()[compared.T])
        found.senses[slots] = pair_cosines(fits.blend(scorer.tagger.tag(uses, topics=topics).probabilities), compared)
    return found
