"""What lies behind a word's change: the senses and neighbouring words gained and lost, and reasons for caution."""

import json
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple, TypeVar

import numpy as np

from ctxsim.query.arguments import Row
from ctxsim.query.change.collocates import is_content, window
from ctxsim.query.change.design import Design, Sides
from ctxsim.query.change.measures import Difference
from ctxsim.query.change.observations import EMBEDDING, SENSES
from ctxsim.query.change.order import word_of
from ctxsim.query.change.stacks import Stack
from ctxsim.query.change.words import ComparedWord, WordReader
from ctxsim.query.records.arrays import groups
from ctxsim.query.records.targets import TOKEN, normalised
from ctxsim.query.senses.tags import definitions_of
from ctxsim.query.store.database import fetch_rows
from ctxsim.query.wordnet.function_words import function_words

NEIGHBOURS_SHOWN = 3
# By how much a share must differ between the groups to be named.
LEAST_SENSE_SHIFT, LEAST_NEIGHBOUR_SHIFT, LEAST_FLAGGED_SHIFT = 0.1, 0.03, 0.15
FEWEST_DOCUMENTS = 3
FORMULA_WORDS = 6
MOST_USES_READ = 1000
CONTEXTS = """
    SELECT use_id, right(text[:span_start], 100) AS before, form, text[span_end + 1:span_end + 100] AS after
    FROM ctxsim_uses WHERE dataset = ? AND use_id IN (SELECT unnest(?::JSON::INTEGER[]))
"""

Feature = TypeVar("Feature", bound=Hashable)


class Context(NamedTuple):
    """The words on each side of a use, in lower case."""

    left: tuple[str, ...]
    form: str
    right: tuple[str, ...]


class WeightedUses(NamedTuple):
    """A word's uses on two sides. `shifts` are their weights in the difference of the means."""

    use_ids: np.ndarray
    is_second: np.ndarray
    shifts: np.ndarray
    documents: np.ndarray
    vectors: np.ndarray

    def only(self, rows: np.ndarray) -> "WeightedUses":
        return WeightedUses(*(column[rows] for column in self))


def weighted_words(design: Design, rows: list[Row]) -> list[tuple[dict[str, float], WeightedUses]]:
    """For each row of a ranking that has a score: how far each sense's share shifts, and some of the word's uses."""
    sizes, weighted = design.grouping.word_sizes(lemmas := list({row["lemma"] for row in rows})), {}
    for word in WordReader(design, lemmas).words(sizes):
        for position, row in enumerate(rows):
            if word_of(row) == (word.lemma, word.pos):
                weighted[position] = _weighted(word, Sides.of_row(design, row))
    return [weighted[position] for position in range(len(rows))]


def _weighted(word: ComparedWord, sides: Sides) -> tuple[dict[str, float], WeightedUses]:
    observed, vectors = word.observed, word.vectors[EMBEDDING][word.positions]
    is_first, is_second = masks = sides.masks(observed.steps)
    shifts = (Difference(Stack([observed]), np.array([masks])).shifts[0] / observed.weights)[word.rows] * word.weights
    uses = WeightedUses(word.use_ids, is_second[word.rows], shifts, observed.units[word.rows], vectors)
    of_senses, parts = (shifts @ word.vectors[SENSES][word.positions]).tolist(), []
    for side in (np.flatnonzero(is_first[word.rows]), np.flatnonzero(uses.is_second)):
        parts.append(read := side[:: len(side) // MOST_USES_READ + 1])
        shifts[read] *= len(side) / len(read)
    return dict(zip(word.senses, of_senses, strict=True)), uses.only(np.concatenate(parts))


def explanations(design: Design, rows: list[Row]) -> list[Row]:
    """For each row, what is commoner in its group2 and in its group1, and perhaps a flag."""
    grouping, connection = design.grouping, design.grouping.snapshot.connection
    stop_words = function_words(grouping.snapshot.manifest.datasets[grouping.dataset].lang)
    words = weighted_words(design, rows)
    use_ids = json.dumps([use_id for _, uses in words for use_id in uses.use_ids.tolist()])
    texts = {row["use_id"]: row for row in fetch_rows(connection, CONTEXTS, [grouping.dataset, use_ids])}
    synsets = [] if grouping.comparison.by_labels else [name for senses, _ in words for name in senses]
    definitions = definitions_of(grouping.snapshot, grouping.dataset, synsets)
    return [
        _explanation(senses, uses, [texts[use_id] for use_id in uses.use_ids.tolist()], definitions, stop_words)
        for senses, uses in words
    ]


def _explanation(
    senses: dict[str, float],
    uses: WeightedUses,
    texts: list[Row],
    definitions: dict[str, str],
    stop_words: frozenset[str],
) -> Row:
    contexts = list(map(_context, texts))
    explained: Row = {"gained_sense": None, "lost_sense": None}
    for key, sign in (("gained_sense", 1), ("lost_sense", -1)):
        shift, name = max(((sign * shift, name) for name, shift in senses.items()), default=(0, ""))
        if shift >= LEAST_SENSE_SHIFT:
            explained[key] = f"{name}: {definitions[name]}" if name in definitions else name
    flag = next(_narrow_causes(uses, texts, contexts, stop_words), None)
    flag = flag or ("same senses" if senses and not any(explained.values()) else None)
    neighbours = _neighbour_shifts(uses, contexts, stop_words)
    return explained | {
        "gained_words": _most_shifted(neighbours, 1),
        "lost_words": _most_shifted(neighbours, -1),
        "flag": flag,
    }


def _context(use: Row) -> Context:
    left, right = window(use["before"], use["after"])
    return Context(left, normalised(use["form"]).lower(), right)


def _uses_with(compared: WeightedUses, features: Iterable[Iterable[Feature]]) -> dict[Feature, list[int]]:
    """The uses that have each feature, if several documents have it."""
    having = defaultdict(list)
    for position, of_use in enumerate(features):
        for feature in set(of_use):
            having[feature].append(position)
    common = (pair for pair in having.items() if len(pair[1]) >= FEWEST_DOCUMENTS)
    documents = compared.documents.tolist()
    return {feature: uses for feature, uses in common if len({documents[use] for use in uses}) >= FEWEST_DOCUMENTS}


def _neighbour_shifts(compared: WeightedUses, contexts: list[Context], stop_words: frozenset[str]) -> dict[str, float]:
    """For each content word near the target, how much higher the share of uses that have it is in the second group."""
    neighbours = ([word for word in left + right if is_content(word, stop_words)] for left, _, right in contexts)
    return {word: compared.shifts[uses].sum() for word, uses in _uses_with(compared, neighbours).items()}


def _most_shifted(shifts: dict[str, float], sign: int) -> str | None:
    shifted = sorted(
        (-round(sign * shift, 9), word) for word, shift in shifts.items() if sign * shift >= LEAST_NEIGHBOUR_SHIFT
    )
    return ", ".join(word for _, word in shifted[:NEIGHBOURS_SHOWN]) or None


def _narrow_causes(
    compared: WeightedUses, uses: list[Row], contexts: list[Context], stop_words: frozenset[str]
) -> Iterator[str]:
    """Kinds of use without which less than half of the distance between the groups is left."""
    formulas = _uses_with(compared, (_phrases(context, [FORMULA_WORDS]) for context in contexts))
    kinds = {"boilerplate": sorted({use for members in formulas.values() for use in members})}
    # German gives every noun a capital, so there it is the same in both groups.
    kinds["name"] = [n for n, use in enumerate(uses) if use["form"][:1].isupper() and TOKEN.search(use["before"])]
    phrases = _uses_with(compared, (_phrases(context, [2, 3]) for context in contexts))
    sizes = {
        phrase: abs(compared.shifts[members].sum())
        for phrase, members in phrases.items()
        if _is_fixed(phrase, stop_words)
    }
    for phrase in sorted(sizes, key=lambda phrase: (-round(sizes[phrase], 9), -len(phrase), phrase))[:1]:
        kinds[f"phrase: {' '.join(phrase[1:])}"] = phrases[phrase]
    for kind, members in kinds.items():
        if abs(compared.shifts[members].sum()) >= LEAST_FLAGGED_SHIFT:
            rest = compared.only(np.delete(np.arange(len(uses)), members))
            if _squared_distance(rest) < _squared_distance(compared) / 4:
                yield kind


def _phrases(context: Context, lengths: list[int]) -> Iterator[tuple[str, ...]]:
    """Each n-gram that holds the target, with the target's form put before it."""
    words, target = (*context.left, context.form, *context.right), len(context.left)
    for length in lengths:
        for first in range(max(target - length + 1, 0), min(target, len(words) - length) + 1):
            yield context.form, *words[first : first + length]


def _is_fixed(phrase: tuple[str, ...], stop_words: frozenset[str]) -> bool:
    """As `health care` and `in order to` are, and `the care` is not."""
    target, *words = phrase
    return len(words) > 2 or any(word != target and is_content(word, stop_words) for word in words)


def _squared_distance(compared: WeightedUses) -> float:
    """Between the groups' means, less what the noise of their documents adds. It is 0 if a group has hardly any."""
    means, noise = [], 0.0
    for in_group in (~compared.is_second, compared.is_second):
        documents = groups(compared.documents[in_group])
        if in_group.sum() < FEWEST_DOCUMENTS:
            return 0.0
        weights = compared.shifts[in_group] / compared.shifts[in_group].sum()
        means.append(weights @ compared.vectors[in_group])
        residuals = weights[:, None] * (compared.vectors[in_group] - means[-1])
        noise += sum(np.square(residuals[uses].sum(axis=0)).sum() for uses in documents)
    return float(np.square(means[1] - means[0]).sum() - noise)
