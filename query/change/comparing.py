"""The words' rows of a ranking, as far as they do not depend on each other. Words of one shape are done together."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from ctxsim.query.arguments import Row
from ctxsim.query.change.dating import dated
from ctxsim.query.change.design import Design, Sides
from ctxsim.query.change.measures import Difference, jensen_shannon
from ctxsim.query.change.observations import (
    CLUSTERS,
    EMBEDDING,
    KINDS,
    SENSES,
    Observations,
    bundles,
    ranks,
    runs_of_time,
    values_by,
)
from ctxsim.query.change.regression import Regression
from ctxsim.query.change.shrinking import Estimate
from ctxsim.query.change.significance import (
    CONFOUNDED,
    MOST_BLOCKS_FOR_EXACT_CUT,
    Verdicts,
    groups_differ,
    series_changes,
)
from ctxsim.query.change.stacks import Stack, at, inverse_roots, squares, sums, totals
from ctxsim.query.change.words import ComparedWord

# With more periods, runs of time may span them.
MOST_PERIODS_KEPT_APART = 8
# However many cuts a series has, neighbouring ones are so alike that they are worth about as many separate tries.
MOST_SEPARATE_CUTS = 6
# The numbers in a stack's largest array, and in all the stacks that are being filled.
NUMBERS_IN_A_STACK, NUMBERS_WAITING = 2_000_000, 12_000_000
STACKS_QUEUED = 3


class Compared(NamedTuple):
    """`number` orders the rows."""

    number: int
    row: Row
    estimate: Estimate | None = None


class _Case(NamedTuple):
    """What one row of the ranking is computed from. Its `sides` stand unless a search finds better ones."""

    number: int
    lemma: str
    pos: str
    found: np.ndarray
    observed: Observations
    sides: Sides


class _Shape(NamedTuple):
    """What the cases of one stack share. `rows` is rounded up to a power of 2, and 3 `places` stands for any more."""

    rows: int
    blocks: int
    places: int
    are_runs: bool


# A case, with each row's block, and each block's place among the groups or in the series.
_Blocked = tuple[_Case, np.ndarray, np.ndarray]


def compared(design: Design, words: Iterable[ComparedWord]) -> list[Compared]:
    """One stack is worked on while the next words are read."""
    results = list[Compared]()
    with ThreadPoolExecutor(1) as thread:
        working = deque[Future[list[Compared]]]()
        for shape, cases in _by_shape(design, _cases(design, words), results):
            working.append(thread.submit(_compared_together, design, shape, cases))
            if len(working) > STACKS_QUEUED:
                results += working.popleft().result()
    results += [result for work in working for result in work.result()]
    return sorted(results, key=lambda result: result.number)


def _cases(design: Design, words: Iterable[ComparedWord]) -> Iterator[_Case]:
    for number, word in enumerate(words):
        observed, about = word.observed, (word.lemma, word.pos, word.found)
        for position, (first, second) in enumerate(design.pairs):
            if len(design.steps) > 2:
                observed = word.observed.only((word.observed.steps == first) | (word.observed.steps == second))
            yield _Case(number * len(design.pairs) + position, *about, observed, Sides.of_pair(first, second))
        if not design.pairs:
            sizes = np.bincount(observed.steps, observed.uses, len(design.steps))
            if design.grouping.is_series:
                sides = Sides.of_cut(design, int(np.abs(2 * sizes.cumsum()[:-1] - sizes.sum()).argmin()) + 1)
            else:
                sides = Sides.of_pair(*sorted(np.argsort(-sizes, kind="stable")[:2].tolist()))
            yield _Case(number, *about, observed, sides)


def _by_shape(
    design: Design, cases: Iterable[_Case], untested: list[Compared]
) -> Iterator[tuple[_Shape, list[_Blocked]]]:
    """Those with too few uses go to `untested` instead."""
    waiting, numbers = defaultdict[_Shape, list[_Blocked]](list), defaultdict[_Shape, int](int)
    for case in cases:
        if not _has_uses(design, case):
            untested.append(Compared(case.number, _counted(design, case, case.sides)))
            continue
        observed, are_runs = case.observed, design.has_runs(case.sides)
        if are_runs and not design.pairs and len(design.steps) > MOST_PERIODS_KEPT_APART:
            blocks = runs_of_time(observed, by_step=False)
            places = np.arange(blocks.max() + 1)
        else:
            blocks = runs_of_time(observed, by_step=True) if are_runs else bundles(observed)
            places = ranks(values_by(blocks, observed.steps))
        shape = _Shape(1 << len(blocks).bit_length(), len(places), min(places[-1] + 1, 3), are_runs)
        waiting[shape].append((case, blocks, places))
        numbers[shape] += _largest_array(design, observed, places)
        if numbers[shape] >= NUMBERS_IN_A_STACK or sum(numbers.values()) >= NUMBERS_WAITING:
            del numbers[fullest := max(numbers, key=numbers.__getitem__)]
            yield fullest, waiting.pop(fullest)
    yield from waiting.items()


def _largest_array(design: Design, observed: Observations, places: np.ndarray) -> int:
    """About how many numbers it has for one word: in its vectors, its blocks' rows, or its test."""
    blocks, cuts = len(places), places[-1] if design.grouping.is_series else 1
    subsets = 2**blocks if places[-1] == 1 and blocks <= MOST_BLOCKS_FOR_EXACT_CUT else 0
    return max(observed.means[EMBEDDING].size, blocks * len(observed.uses), blocks**2 * max(cuts, len(KINDS)), subsets)


def _has_uses(design: Design, case: _Case) -> bool:
    """On each side or, among many groups, in the largest one and in all the others together."""
    observed, min_uses = case.observed, design.grouping.comparison.min_uses
    total, (is_first, is_second) = observed.uses.sum(), case.sides.masks(observed.steps)
    largest = max(observed.uses @ is_first, observed.uses @ is_second)
    return min(total - largest, total / 2) >= min_uses


def _compared_together(design: Design, shape: _Shape, blocked: list[_Blocked]) -> list[Compared]:
    cases, comparison = [case for case, _, _ in blocked], design.grouping.comparison
    stack, places = Stack([case.observed for case in cases]), np.array([places for _, _, places in blocked])
    regression = Regression(stack, stack.column([blocks for _, blocks, _ in blocked]))
    if design.grouping.is_series or shape.places < 3:
        verdicts = series_changes(regression, places, shape.are_runs)
    else:
        verdicts = groups_differ(regression, places)
    kind, dates = SENSES if comparison.by_labels else EMBEDDING, [Row() for _ in cases]
    if design.pairs:
        sides, choices = [case.sides for case in cases], np.ones(len(cases), int)
        if design.grouping.is_series:
            dates = [{"changed_at": design.steps[case.sides.second[0]].opens} for case in cases]
    elif design.grouping.is_series:
        datings = dated(regression, kind, comparison.min_uses)
        sides, choices = [Sides.of_cut(design, step) for step in datings.at], places[:, -1].clip(1, MOST_SEPARATE_CUTS)
        dates = [_dates(design, *dating) for dating in zip(*datings, strict=True)]
    else:
        sides, choices = _surest_pairs(regression, kind, comparison.min_uses, [case.sides for case in cases])
    scores, results = _scores(stack, sides), []
    for case, of_word, score, date, tests, count in zip(
        cases, sides, scores, dates, _tests(stack, verdicts), choices, strict=True
    ):
        row = _counted(design, case, of_word)
        if "reason" in row or not score:
            # Among many groups the overall test stands, even where no two can be compared.
            results.append(Compared(case.number, ({} if design.pairs else tests) | {"reason": CONFOUNDED} | row))
        else:
            measures, estimate = score
            estimate = estimate._replace(choices=int(count), p=tests["p"] or 0)
            results.append(Compared(case.number, row | tests | date | measures, estimate))
    return results


def _tests(stack: Stack, verdicts: Verdicts) -> Iterator[Row]:
    for word, ps, reasons in zip(stack.words, verdicts.ps.tolist(), verdicts.reasons.tolist(), strict=True):
        row = Row()
        for kind, prefix, p, reason in zip(KINDS, ("", "senses_", "clusters_"), ps, reasons, strict=True):
            row |= {f"{prefix}p": p, f"{prefix}reason": reason} if word.means[kind].size else {}
        yield row


def _scores(stack: Stack, sides: list[Sides]) -> Iterator[tuple[Row, Estimate] | None]:
    """None where the sides cannot be told from what is held fixed."""
    found = Difference(
        stack, np.array([of_word.masks(steps) for of_word, steps in zip(sides, stack.steps, strict=True)])
    )
    means, estimates = found.of_embeddings()
    distances = {kind: jensen_shannon(found.shares(kind)) for kind in (SENSES, CLUSTERS)}
    for number, (word, estimate) in enumerate(zip(stack.words, estimates, strict=True)):
        row = {kind: float(distances[kind][number]) for kind in distances if word.means[kind].size}
        row |= {"pairwise": estimate.pairwise, "means": float(means[number])}
        yield None if found.is_confounded[number] else (row, estimate)


def _dates(design: Design, step: int, last_before: int, latest: int, shape: str) -> Row:
    return {
        "changed_at": design.steps[step].opens,
        "changed_at_low": design.first_after(last_before),
        "changed_at_high": design.steps[latest].opens,
        "shape": str(shape) or None,
    }


def _surest_pairs(
    regression: Regression, kind: str, min_uses: int, usual: list[Sides]
) -> tuple[list[Sides], np.ndarray]:
    """For each word, the two groups with enough uses that differ most surely, and the number of such pairs."""
    stack = regression.stack
    groups, steps = stack.places()
    is_large, variances = totals(stack.uses, groups) >= min_uses, inverse_roots(totals(regression.weights, groups)) ** 2
    means = sums(regression.weighted_residuals(kind), groups) * variances[:, :, None]
    distances = squares(means)[:, None] + squares(means)[:, :, None] - 2 * means @ means.mT
    is_pair = np.triu(is_large[:, None] & is_large[:, :, None], 1)
    sureness = np.where(is_pair, distances / np.maximum(variances[:, None] + variances[:, :, None], 1e-30), -np.inf)
    firsts, seconds = (
        at(steps, ends) for ends in np.divmod(sureness.reshape(len(steps), -1).argmax(axis=1), steps.shape[1])
    )
    counts = is_pair.sum(axis=(1, 2))
    pairs = zip(firsts.tolist(), seconds.tolist(), counts, usual, strict=True)
    return [Sides.of_pair(first, second) if count else sides for first, second, count, sides in pairs], counts


def _counted(design: Design, case: _Case, sides: Sides) -> Row:
    """With a `reason` if a side has too few uses."""
    observed, min_uses = case.observed, design.grouping.comparison.min_uses
    row = Row(lemma=case.lemma, pos=case.pos or None)
    for number, side, mask in zip("12", sides, sides.masks(observed.steps), strict=True):
        row[f"group{number}"], row[f"n{number}"] = design.name_of(side[0], side[-1]), int(observed.uses @ mask)
        row[f"found{number}"] = round(case.found[side.start : side.stop].sum())
        row[f"documents{number}"] = len(set(observed.units[mask].tolist()))
    (fewer, group), (more, _) = sorted([(row["n1"], row["group1"]), (row["n2"], row["group2"])])
    if fewer < min_uses:
        different = " different" if min(row["found1"], row["found2"]) >= min_uses else ""
        row["reason"] = f"fewer than {min_uses}{different} uses in {'both groups' if more < min_uses else group}"
    return row
