"""What lies behind a word's change: the senses and neighbouring words gained and lost, and reasons for caution."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple, TypeVar

import numpy as np
import regex

from ctxsim.query.arguments import Row
from ctxsim.query.records.arrays import groups, numbered
from ctxsim.query.records.targets import normalised
from ctxsim.query.senses.embeddings import Embeddings
from ctxsim.query.store.database import fetch_rows
from ctxsim.query.store.reading import Snapshot
from ctxsim.query.wordnet.function_words import function_words

# In a script with no spaces, a neighbour is a character.
WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]|[^\W_]+")
SIGNIFICANT = 0.05
WINDOW = 5
NEIGHBOURS_SHOWN = 3
# By how much a share must differ between the groups to be named.
LEAST_SENSE_SHIFT, LEAST_NEIGHBOUR_SHIFT, LEAST_FLAGGED_SHIFT = 0.1, 0.03, 0.15
FEWEST_DOCUMENTS = 3
FORMULA_WORDS = 6
MOST_USES_READ = 5000
# `mean_weight` is the use's weight in its group's mean, as in the measures.
USES = """
    WITH sized_uses AS MATERIALIZED (
        SELECT use_id, document, 0 AS test, '' AS kind, stratum, "group" = $group1 AS is_first, weight AS size
        FROM compared WHERE lemma = $lemma AND pos = $pos AND "group" IN ($group1, $group2) AND NOT is_copy
        QUALIFY row_number() OVER (PARTITION BY "group" ORDER BY scramble32(use_id::BIGINT), use_id) <= $most
    )
    SELECT use_id, document, is_first, mean_weight, text[:span_start] AS before, form, text[span_end + 1:] AS after
    FROM with_mean_weights('sized_uses')
    JOIN (FROM ctxsim_uses WHERE dataset = $dataset AND lemma = $lemma) USING (use_id)
    ORDER BY use_id
"""
SENSES = """
    SELECT concat_ws(': ', sense, definition) AS name, sum(probability * shift) AS shift
    FROM (SELECT unnest(?::INTEGER[]) AS use_id, unnest(?::DOUBLE[]) AS shift)
    JOIN sense_probabilities(?, ?) USING (use_id)
    GROUP BY ALL ORDER BY 2, 1
"""

Feature = TypeVar("Feature", bound=Hashable)


class Context(NamedTuple):
    """The words on each side of a use, in lower case."""

    left: tuple[str, ...]
    form: str
    right: tuple[str, ...]


class Compared(NamedTuple):
    """A word's uses in two groups. `shifts` are their weights in their group's mean, negative in the first."""

    shifts: np.ndarray
    documents: np.ndarray
    vectors: np.ndarray


def measure_and_p(by_labels: bool) -> tuple[str, str]:
    """The columns by which words are ranked."""
    return ("senses", "senses_p_adjusted") if by_labels else ("change", "p_adjusted")


def leading_rows(rows: list[Row], by_labels: bool = False) -> list[Row]:
    """Of each word's pairs of groups, the one by which it is ranked. Words with no score are left out."""
    leading: dict[tuple[str, str], Row] = {}
    measure, _ = measure_and_p(by_labels)
    for row in (row for row in rows if row[measure] is not None):
        word = row["lemma"], row["pos"]
        leading[word] = max(
            leading.get(word, row), row, key=lambda pair: (is_significant(pair, by_labels), pair[measure])
        )
    return list(leading.values())


def is_significant(row: Row, by_labels: bool = False) -> bool:
    _, p = measure_and_p(by_labels)
    return row[p] is not None and row[p] < SIGNIFICANT


def with_evidence(snapshot: Snapshot, dataset: str, row: Row, by_labels: bool) -> Row:
    """`row` is one of the last changes that were made. What is gained is commoner in its group2."""
    connection, lang = snapshot.connection, snapshot.manifest.datasets[dataset].lang
    asked = {key: row[key] or "" for key in ("lemma", "pos", "group1", "group2")}
    uses = fetch_rows(connection, USES, asked | {"dataset": dataset, "most": MOST_USES_READ})
    use_ids = [use["use_id"] for use in uses]
    word = Embeddings(snapshot.contents, dataset).word(row["lemma"])
    vectors = dict(zip(word.use_ids.tolist(), word.compared.astype(float), strict=True))
    compared = Compared(
        np.array([-use["mean_weight"] if use["is_first"] else use["mean_weight"] for use in uses]),
        numbered((use["is_first"], use["document"]) for use in uses)[1],
        np.stack([vectors[use_id] for use_id in use_ids]),
    )
    contexts, stop_words = list(map(_context, uses)), function_words(lang)
    neighbours = _neighbour_shifts(compared, contexts, stop_words)
    senses = fetch_rows(connection, SENSES, [use_ids, compared.shifts.tolist(), dataset, by_labels])
    lost = senses[0]["name"] if senses and senses[0]["shift"] <= -LEAST_SENSE_SHIFT else None
    gained = senses[-1]["name"] if senses and senses[-1]["shift"] >= LEAST_SENSE_SHIFT else None
    flag: str | None
    if row["senses_p" if by_labels else "p"] is not None and not is_significant(row, by_labels):
        flag = "may be chance"
    else:
        flag = next(_narrow_causes(compared, uses, contexts, stop_words), None)
        flag = flag or ("same senses" if senses and not (lost or gained) else None)
    words = {"gained_words": _most_shifted(neighbours, 1), "lost_words": _most_shifted(neighbours, -1)}
    return row | {"gained_sense": gained, "lost_sense": lost, **words, "flag": flag}


def _context(use: Row) -> Context:
    left, right = (WORD.findall(normalised(text).lower()) for text in (use["before"][-200:], use["after"][:200]))
    return Context(tuple(left[-WINDOW:]), normalised(use["form"]).lower(), tuple(right[:WINDOW]))


def _is_content(word: str, stop_words: frozenset[str]) -> bool:
    return word not in stop_words and not any(map(str.isdigit, word)) and not (len(word) == 1 and word.isascii())


def _uses_with(compared: Compared, features: Iterable[Iterable[Feature]]) -> dict[Feature, list[int]]:
    """The uses that have each feature, if several documents have it."""
    having = defaultdict(list)
    for position, of_use in enumerate(features):
        for feature in set(of_use):
            having[feature].append(position)
    common = (pair for pair in having.items() if len(pair[1]) >= FEWEST_DOCUMENTS)
    return {feature: uses for feature, uses in common if len(set(compared.documents[uses])) >= FEWEST_DOCUMENTS}


def _neighbour_shifts(compared: Compared, contexts: list[Context], stop_words: frozenset[str]) -> dict[str, float]:
    """For each content word near the target, how much higher the share of uses that have it is in the second group."""
    neighbours = ([word for word in left + right if _is_content(word, stop_words)] for left, _, right in contexts)
    return {word: compared.shifts[uses].sum() for word, uses in _uses_with(compared, neighbours).items()}


def _most_shifted(shifts: dict[str, float], sign: int) -> str | None:
    shifted = sorted(
        (-round(sign * shift, 9), word) for word, shift in shifts.items() if sign * shift >= LEAST_NEIGHBOUR_SHIFT
    )
    return ", ".join(word for _, word in shifted[:NEIGHBOURS_SHOWN]) or None


def _narrow_causes(
    compared: Compared, uses: list[Row], contexts: list[Context], stop_words: frozenset[str]
) -> Iterator[str]:
    """Kinds of use without which less than half of the distance between the groups is left."""
    formulas = _uses_with(compared, (_phrases(context, [FORMULA_WORDS]) for context in contexts))
    kinds = {"boilerplate": sorted({use for members in formulas.values() for use in members})}
    # German gives every noun a capital, so there it is the same in both groups.
    kinds["name"] = [n for n, use in enumerate(uses) if use["form"][:1].isupper() and WORD.search(use["before"])]
    phrases = _uses_with(compared, (_phrases(context, [2, 3]) for context in contexts))
    sizes = {
        phrase: abs(compared.shifts[members].sum())
        for phrase, members in phrases.items()
        if _is_fixed(phrase, stop_words)
    }
    for phrase in sorted(sizes, key=lambda phrase: (-round(sizes[phrase], 9), -len(phrase), phrase))[:1]:
        kinds[f"phrase: {' '.join(phrase[1:])}"] = phrases[phrase]
    whole = _squared_distance(compared)
    for kind, members in kinds.items():
        rest = Compared(*(np.delete(column, members, axis=0) for column in compared))
        if abs(compared.shifts[members].sum()) >= LEAST_FLAGGED_SHIFT and _squared_distance(rest) < whole / 4:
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
    return len(words) > 2 or any(word != target and _is_content(word, stop_words) for word in words)


def _squared_distance(compared: Compared) -> float:
    """Between the groups' means, less what the noise of their documents adds. It is 0 if a group has hardly any."""
    means, noise = [], 0.0
    for in_group in (compared.shifts < 0, compared.shifts > 0):
        documents = groups(compared.documents[in_group])
        if in_group.sum() < FEWEST_DOCUMENTS:
            return 0.0
        weights = compared.shifts[in_group] / compared.shifts[in_group].sum()
        means.append(weights @ compared.vectors[in_group])
        residuals = weights[:, None] * (compared.vectors[in_group] - means[-1])
        noise += sum(np.square(residuals[uses].sum(axis=0)).sum() for uses in documents)
    return float(np.square(means[1] - means[0]).sum() - noise)
