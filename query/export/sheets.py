"""`export --with-columns`: the user's own rows, with the predictions beside them."""

import logging
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ctxsim.query.arguments import Row
from ctxsim.query.output.formatting import csv_for_excel
from ctxsim.query.records.datasets import Dataset, Item, by_text
from ctxsim.query.records.uses import Use, marked
from ctxsim.query.store.database import Connection

log = logging.getLogger(__name__)

# The columns for a target's sense, and what each is called among a use's senses.
SENSE_OF_TARGET = {"sense": "synset", "probability": "probability", "definition": "definition"}
LIKELIEST = f"SELECT use_id, {', '.join(SENSE_OF_TARGET.values())} FROM ctxsim_tags WHERE dataset = ? AND rank = 1"
OF_USES = """
    SELECT key, sense, probability, definition, cluster, label, predicted, predicted_probability FROM ctxsim_concordance
    WHERE dataset = ? ORDER BY use_id
"""


def target_suffixes(slots: int) -> list[str]:
    """What tells the columns of an item's targets apart. With two slots, they are named as CoSimLex's forms are."""
    return ["1", "2"] if slots == 1 else [f"{word}_context{slot}" for slot in (1, 2) for word in (1, 2)]


def rows_with_predictions(connection: Connection, name: str, dataset: Dataset, sims: np.ndarray, about: Row) -> bytes:
    """As CSV. `sims` is (items, slots). A row ends in `about`, and in its targets' senses if they are tagged."""
    slots = [""] if sims.shape[1] == 1 else ["1", "2"]
    added = [f"predicted{slot}" for slot in slots] + list(about)
    rows = [[*row, *about.values()] for row in sims.tolist()]
    if senses := {use: sense for use, *sense in connection.execute(LIKELIEST, [name]).fetchall()}:
        added += [column + target for target in target_suffixes(len(slots)) for column in SENSE_OF_TARGET]
        for row, uses in zip(rows, dataset.sides().reshape(len(rows), -1).tolist(), strict=True):
            row += [cell for use in uses for cell in senses.get(use + 1, [None] * len(SENSE_OF_TARGET))]
    table = dataset.table or _as_table([_cells(dataset, item) for item in dataset.items])
    return _beside(name, table, added, rows)


def rows_with_senses(connection: Connection, name: str, dataset: Dataset, about: Row) -> bytes:
    """The same for single uses, with their senses, clusters and labels."""
    found = connection.execute(OF_USES, [name])
    added = [column for column, *_ in found.description]
    table = dataset.table or _as_table(list(map(_cells_of_use, dataset.uses)))
    return _beside(name, table, [*added, *about], ([*row, *about.values()] for row in found.fetchall()))


def _beside(name: str, table: list[list[Any]], added: list[str], values: Iterable[Sequence[Any]]) -> bytes:
    header = list(table[0])
    for position, column in enumerate(header):
        if column.lower() in added:
            log.warning("%s has a column %s of its own, which is written as '%s (given)'.", name, column, column)
            header[position] += " (given)"
    rows = ([*given, *results] for given, results in zip(table[1:], values, strict=True))
    return csv_for_excel(header + added, rows).encode()


def _as_table(rows: list[dict[str, object]]) -> list[list[Any]]:
    """For a data set that was no table with a header: one that ctxsim would read as the same."""
    header = list(dict.fromkeys(column for row in rows for column in row))
    return [header, *([row.get(column) for column in header] for row in rows)]


def _cells_of_use(use: Use) -> dict[str, object]:
    cells: dict[str, object] = {"id": use.id} if use.id else {}
    return cells | {"word": use.lemma, "pos": use.word.pos, "context": marked(use)} | (use.extra or {})


def _cells(dataset: Dataset, item: Item) -> dict[str, object]:
    pairs = list(map(dataset.pair, item.slots))
    left, right = pairs[0].left, pairs[0].right
    cells: dict[str, object] = {"id": item.id} if item.id else {}
    cells |= {"word1": left.lemma, "word2": right.lemma, "pos1": left.word.pos, "pos2": right.word.pos}
    if len(pairs) == 1:
        cells |= {"context1": marked(left), "context2": marked(right), "sim": pairs[0].gold}
    else:
        cells |= {f"context{n}": marked(*by_text(pair)[0]) for n, pair in enumerate(pairs, 1)}
        cells |= {f"sim{n}": pair.gold for n, pair in enumerate(pairs, 1)}
    return cells | (item.extra or {})
