"""How many of the corpus's uses each use of a stratified sample stands for."""

import numpy as np

from ctxsim.query.records.arrays import Ragged

RAKING_ROUNDS = 5


def weights_of(kept: np.ndarray, found: int, of_columns: list[Ragged], part: float) -> np.ndarray:
    """One over each kept use's chance of being kept, raked so that the strata's weights add up to their sizes.

    Uses are positions among the `found`. Each column lists its strata's uses, and had `part` of the cap.
    """
    from scipy.special import betainc

    chances, margins = np.zeros(found), []
    for strata in sorted(filter(len, of_columns), key=len):
        # A stratum gives its first uses for sure, and one more if that use's priority is under the fraction.
        sure, fraction = divmod(part / len(strata), 1)
        more = betainc(sure + 1, np.maximum(strata.sizes - sure, 1), fraction)
        shares = np.minimum(1, (sure + more) / strata.sizes)
        chances[strata.values] = np.maximum(chances[strata.values], shares[strata.owners])
        if sure:
            stratum_of = np.full(found, len(strata))
            stratum_of[strata.values] = strata.owners
            margins.append((stratum_of[kept], np.append(strata.sizes, found - len(strata.values))))
    weights = 1 / chances[kept]
    for stratum_of, sizes in margins * RAKING_ROUNDS:
        weights *= sizes[stratum_of] / np.bincount(stratum_of, weights)[stratum_of]
    return weights * found / weights.sum()
