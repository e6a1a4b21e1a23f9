"""One word's rows of a ranking, as far as they do not depend on the other words."""

from typing import NamedTuple

import numpy as np

from ctxsim.query.arguments import Row
from ctxsim.query.change.dating import Dating, dated
from ctxsim.query.change.design import Design
from ctxsim.query.change.measures import difference
from ctxsim.query.change.observations import EMBEDDING, SENSES, Observations, bundles, ranks, runs_of_time
from ctxsim.query.change.regression import Regression
from ctxsim.query.change.shrinking import Estimate
from ctxsim.query.change.significance import CONFOUNDED, Verdict, groups_differ, series_changes
from ctxsim.query.change.words import ComparedWord
from ctxsim.query.records.arrays import runs

# With more periods, runs of time may span them.
MOST_PERIODS_KEPT_APART = 8
# However many cuts a series has, neighbouring ones are so alike that they are worth about as many separate tries.
MOST_SEPARATE_CUTS = 6


class Sides(NamedTuple):
    """The steps on each side of a row."""

    first: range
    second: range

    @classmethod
    def of_pair(cls, first: int, second: int) -> "Sides":
        return cls(range(first, first + 1), range(second, second + 1))

    @classmethod
    def of_cut(cls, design: Design, at: int) -> "Sides":
        return cls(range(at), range(at, len(design.steps)))

    @classmethod
    def of_row(cls, design: Design, row: Row) -> "Sides":
        if design.grouping.is_series and not design.pairs:
            return cls.of_cut(design, [step.opens for step in design.steps].index(row["changed_at"]))
        return cls.of_pair(*map([step.name for step in design.steps].index, (row["group1"], row["group2"])))

    def masks(self, steps: np.ndarray) -> list[np.ndarray]:
        return [(side.start <= steps) & (steps < side.stop) for side in self]


class Compared(NamedTuple):
    row: Row
    estimate: Estimate | None


def compared(design: Design, word: ComparedWord) -> list[Compared]:
    if design.pairs:
        return [_pair(design, word, pair) for pair in design.pairs]
    return [_series(design, word) if design.grouping.is_series else _groups(design, word)]


def _leading_kind(design: Design) -> str:
    return SENSES if design.grouping.comparison.by_labels else EMBEDDING


def _sizes(design: Design, observed: Observations) -> np.ndarray:
    """The number of uses in each step."""
    return np.bincount(observed.steps, observed.uses, len(design.steps))


def _pair(design: Design, word: ComparedWord, pair: tuple[int, int]) -> Compared:
    observed, verdicts = word.observed.only(np.isin(word.observed.steps, pair)), []
    if _sizes(design, observed)[list(pair)].min() >= design.grouping.comparison.min_uses:
        are_runs = design.has_runs(pair)
        regression = Regression(observed, (runs_of_time if are_runs else bundles)(observed, observed.steps))
        verdicts = series_changes(regression, regression.of_blocks(observed.steps)[None] == pair[1], are_runs)
    found = _measured(design, word, Sides.of_pair(*pair), verdicts, 1)
    if design.grouping.is_series and found.estimate:
        found.row["changed_at"] = design.steps[pair[1]].opens
    return found


def _series(design: Design, word: ComparedWord) -> Compared:
    observed, min_uses, count = word.observed, design.grouping.comparison.min_uses, len(design.steps)
    before = np.cumsum(_sizes(design, observed))
    smaller_sides = np.minimum(before, before[-1] - before)[:-1]
    if smaller_sides.max() < min_uses:
        return _measured(design, word, Sides.of_cut(design, int(smaller_sides.argmax()) + 1), [], 1)
    are_runs = design.has_runs(range(count))
    if are_runs and count > MOST_PERIODS_KEPT_APART:
        regression = Regression(observed, runs_of_time(observed, np.zeros_like(observed.steps)))
        places = np.arange(regression.count)
    else:
        regression = Regression(observed, (runs_of_time if are_runs else bundles)(observed, observed.steps))
        places = ranks(regression.of_blocks(observed.steps))
    verdicts = series_changes(regression, np.arange(places.max())[:, None] < places, are_runs)
    dating = dated(regression, _leading_kind(design), min_uses)
    found = _measured(
        design, word, Sides.of_cut(design, dating.at), verdicts, min(max(places.max(), 1), MOST_SEPARATE_CUTS)
    )
    if found.estimate:
        found.row.update(_dates(design, dating))
    return found


def _dates(design: Design, dating: Dating) -> Row:
    return {
        "changed_at": design.steps[dating.at].opens,
        "changed_at_low": design.first_after(dating.last_before),
        "changed_at_high": design.steps[dating.latest].opens,
        "shape": dating.shape,
    }


def _groups(design: Design, word: ComparedWord) -> Compared:
    """The sides are the two groups that differ most surely, among those with enough uses."""
    observed, min_uses, sizes = word.observed, design.grouping.comparison.min_uses, _sizes(design, word.observed)
    pair, verdicts, large = np.argsort(-sizes, kind="stable")[:2], [], np.flatnonzero(sizes >= min_uses)
    if sizes.sum() - sizes.max() >= min_uses:
        regression = Regression(observed, bundles(observed, observed.steps))
        verdicts = groups_differ(regression, ranks(regression.of_blocks(observed.steps)))
        if len(large) > 1:
            members = large[:, None] == observed.steps
            precisions = members @ regression.weights
            means = (
                members.astype(np.float32) @ regression.weighted_residuals(_leading_kind(design)) / precisions[:, None]
            )
            products = means @ means.T
            distances = np.diag(products) + np.diag(products)[:, None] - 2 * products - np.eye(len(large))
            surest = np.argmax(distances / (1 / precisions + 1 / precisions[:, None]))
            pair = large[list(divmod(surest, len(large)))]
    choices = max(len(large) * (len(large) - 1) // 2, 1)
    return _measured(design, word, Sides.of_pair(*sorted(pair.tolist())), verdicts, choices)


def _measured(design: Design, word: ComparedWord, sides: Sides, verdicts: list[Verdict], choices: int) -> Compared:
    """`verdicts` has one for each kind of vector, unless the word was not tested. The sides are the best of some `choices`."""
    observed, row = word.observed, {"lemma": word.lemma, "pos": word.pos or None}
    masks = sides.masks(observed.steps)
    for number, side, mask in zip("12", sides, masks, strict=True):
        row[f"group{number}"] = design.name_of(side[0], side[-1])
        row[f"n{number}"], row[f"found{number}"] = int(observed.uses[mask].sum()), round(word.found[side].sum())
        row[f"documents{number}"] = len(runs(observed.units[mask])) - 1
    tests: Row = {}
    for kind, verdict in zip(observed.kinds, verdicts, strict=False):
        prefix = "" if kind == EMBEDDING else f"{kind}_"
        tests[f"{prefix}p"], tests[f"{prefix}reason"] = verdict
    if reason := _too_few_uses(row, design.grouping.comparison.min_uses):
        return Compared(row | tests | {"reason": reason}, None)
    is_compared = masks[0] | masks[1]
    if not (found := difference(observed if is_compared.all() else observed.only(is_compared), masks[1][is_compared])):
        return Compared(row | ({} if design.pairs else tests) | {"reason": CONFOUNDED}, None)
    return Compared(row | tests | found.measures, found.estimate._replace(choices=choices))


def _too_few_uses(row: Row, min_uses: int) -> str | None:
    (fewer, group), (more, _) = sorted([(row["n1"], row["group1"]), (row["n2"], row["group2"])])
    if fewer >= min_uses:
        return None
    different = " different" if min(row["found1"], row["found2"]) >= min_uses else ""
    return f"fewer than {min_uses}{different} uses in {'both groups' if more < min_uses else group}"
