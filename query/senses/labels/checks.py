"""The random checks: labelled sentences that stand for all of a word's uses.

A word's sentences have a lasting random order, that of their keys, and checks are drawn from its start. So the labels
themselves say which are checks, in whatever file they come. A choice made by hand leaves gaps, and does not count.
"""

from collections.abc import Collection

import numpy as np

# The view ctxsim_checked_words has this number too.
FEWEST_CHECKS = 10
# A sentence may be too unclear to label, and a rebuild may add some.
LEAST_LABELLED = 0.85


def checks_among(order: list[str], labelled: Collection[str], passed_over: Collection[str]) -> list[str]:
    """The labelled keys in the longest start of the `order` that has few gaps. One that is `passed_over` is no gap."""
    drawn = [key for key in order if key not in passed_over]
    is_labelled = np.array([key in labelled for key in drawn], bool)
    is_end = is_labelled & (is_labelled.cumsum() >= LEAST_LABELLED * np.arange(1, len(drawn) + 1))
    return [key for key in drawn[: np.flatnonzero(is_end).max(initial=-1) + 1] if key in labelled]
