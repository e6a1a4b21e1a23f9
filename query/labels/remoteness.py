"""How far a use is from all that has a label. Beyond 1, it is like none of the user's senses."""

import numpy as np

from ctxsim.query.scoring.nearest import highest_cosines

# The unit of remoteness: draw USES_DRAWN uses, and take this quantile of the others' distances to the nearest of them.
SHARE_WITHIN, USES_DRAWN = 0.98, 20
DRAWS, MOST_MEASURED = 5, 1000
# Among nearly equal sentences, any other would be remote.
LEAST_DISTANCE = 0.25
# A definition lies further from its uses than they do from each other. So a use's cosine to it is set against that of
# the word's well-defined uses, and may be this much lower.
WELL_DEFINED, DEFINITION_SLACK = 0.75, 0.27


def remoteness(
    embeddings: np.ndarray, distinct: list[int], examples: np.ndarray, definitions: np.ndarray
) -> np.ndarray:
    """`distinct` has a row for each different sentence, and `examples` all the sentences that have a label."""
    remote = np.full(len(embeddings), np.inf)
    if len(examples):
        remote = (1 - highest_cosines(embeddings, examples)) / _usual_distance(embeddings[distinct])
    if len(definitions):
        cosines = highest_cosines(embeddings, definitions)
        remote = np.minimum(remote, (np.quantile(cosines, WELL_DEFINED) - cosines) / DEFINITION_SLACK)
    return remote


def _usual_distance(embeddings: np.ndarray) -> float:
    if not (drawn := min(USES_DRAWN, len(embeddings) // 2)):
        return 1.0
    random = np.random.default_rng(0)
    orders = (random.permutation(len(embeddings))[:MOST_MEASURED] for _ in range(DRAWS))
    cosines = np.concatenate(
        [highest_cosines(embeddings[order[drawn:]], embeddings[order[:drawn]]) for order in orders]
    )
    return max(float(np.quantile(1 - cosines, SHARE_WITHIN)), LEAST_DISTANCE)
