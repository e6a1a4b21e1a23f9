"""The regression behind `learned`."""

import numpy as np

from ctxsim.query.api.errors import InputError


def fit_ridge(features: np.ndarray, gold: np.ndarray, prior: np.ndarray, penalty: float) -> tuple[np.ndarray, float]:
    """Weights and an offset, from (items, slots, terms) features and (items, slots) gold with NaN for no rating.

    The mix that `prior` gives is scaled freely, and only departures from it are penalised, so little gold does
    little harm. The changes between two slots are fitted beside the ratings.
    """
    rated = np.isfinite(gold)
    if rated.sum() < 2 or np.ptp(gold[rated]) == 0:
        raise InputError("There is too little gold to learn from. Rate more word pairs, or use --system best.")
    centre, gold_centre = features[rated].mean(axis=0), gold[rated].mean()
    rows, targets = features[rated] - centre, gold[rated] - gold_centre
    if gold.shape[1] == 2:
        both = rated.all(axis=1)
        rows = np.vstack([rows, features[both, 1] - features[both, 0]])
        targets = np.concatenate([targets, gold[both, 1] - gold[both, 0]])
    spreads = features[rated].std(axis=0)
    spreads[spreads < 1e-9] = 1
    design = np.column_stack([rows @ prior, rows / spreads])
    shrinking = np.sqrt(penalty) * np.eye(len(prior) + 1)[1:]
    solution = np.linalg.lstsq(np.vstack([design, shrinking]), np.concatenate([targets, np.zeros(len(prior))]))[0]
    weights = solution[0] * prior + solution[1:] / spreads
    return weights, float(gold_centre - centre @ weights)
