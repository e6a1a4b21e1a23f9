"""`export --with-columns`: the user's own rows, with the predictions beside them."""

import io
import logging

import numpy as np

from ctxsim.query.exporting.formatting import write_csv
from ctxsim.query.records.datasets import Dataset, Item, by_text
from ctxsim.query.records.uses import marked

log = logging.getLogger(__name__)


def rows_with_predictions(name: str, dataset: Dataset, sims: np.ndarray) -> bytes:
    """As CSV. `sims` is (items, slots)."""
    header, *rows = dataset.table or _as_table(dataset)
    added = ["predicted"] if sims.shape[1] == 1 else ["predicted1", "predicted2"]
    header = list(header)
    for column in filter(header.__contains__, added):
        log.warning("%s has a column %s of its own, which is written as '%s (given)'.", name, column, column)
        header[header.index(column)] += " (given)"
    out = io.StringIO()
    write_csv(header + added, ([*row, *predicted] for row, predicted in zip(rows, sims.tolist(), strict=True)), out)
    # Excel takes a CSV file for UTF-8 only if it starts with a byte-order mark.
    return out.getvalue().encode("utf-8" if out.getvalue().isascii() else "utf-8-sig")


def _as_table(dataset: Dataset) -> list[list]:
    """For a data set that was no table with a header: one that ctxsim would read as the same pairs."""
    rows = [_cells(dataset, item) for item in dataset.items]
    header = list(dict.fromkeys(column for row in rows for column in row))
    return [header, *([row.get(column) for column in header] for row in rows)]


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
