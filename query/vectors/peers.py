"""A use's senses in the light of its peers: the uses of its word that are most like it. It knows no groups."""

import numpy as np

from ctxsim.query.records.arrays import slices

MOST_PEERS = 2000
ROUNDS = 5
# A peer's weight falls by a factor of e with each step of this size in cosine.
REACH = 0.1
# So that a sense that no peer has can still win.
LEAST_SHARE = 0.01
# The wordnet's frequencies count as so many peers at no distance. So they decide where the peers are few or far.
PRIOR_WEIGHT = 2
# A copy of the sentence would only confirm the first guess.
SAME_SENTENCE = 0.999


def with_peers(embeddings: np.ndarray, first: np.ndarray, priors: np.ndarray, distinct: np.ndarray) -> np.ndarray:
    """New probabilities, in which the senses' shares among a use's peers take the place of the wordnet's.

    `first` and `priors` are (uses, senses), and 0 for a sense that a use cannot have. `distinct` has a row for each
    different sentence, in a random order.
    """
    likelihoods = np.divide(first, priors, out=np.zeros_like(first), where=priors > 0)
    peers = distinct[:MOST_PEERS]

    def weights_of(rows: np.ndarray | slice) -> np.ndarray:
        cosines = embeddings[rows] @ embeddings[peers].T
        return np.exp((cosines - 1) / REACH) * (cosines < SAME_SENTENCE)

    def updated(rows: np.ndarray | slice, weights: np.ndarray, of_peers: np.ndarray) -> np.ndarray:
        counts = (weights @ of_peers.astype(weights.dtype)) * (priors[rows] > 0)
        shares = counts + LEAST_SHARE * counts.sum(axis=1, keepdims=True) + PRIOR_WEIGHT * priors[rows]
        products = likelihoods[rows] * shares
        return products / np.maximum(products.sum(axis=1, keepdims=True), 1e-300)

    among_peers, of_peers = weights_of(peers), first[peers]
    for _ in range(ROUNDS - 1):
        of_peers = updated(peers, among_peers, of_peers)
    return np.concatenate([updated(rows, weights_of(rows), of_peers) for rows in slices(len(first), MOST_PEERS)])
