"""`ctxsim evaluate`: the official metrics of any submission. It needs no index."""

import logging
import zipfile
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

import numpy as np

from ctxsim.indexer.tables import dataset_name, frames, try_read
from ctxsim.indexer.tables.columns import ColumnMap, column_map, positions_of
from ctxsim.indexer.tables.input_files import UNREADABLE, check_size
from ctxsim.indexer.tables.ratings import Ratings, read_ratings
from ctxsim.indexer.tables.row_matching import RowContent, matching_order
from ctxsim.indexer.tables.source import Held, Source
from ctxsim.query.arguments import Row
from ctxsim.query.errors import InputError, bad_rows, first_line, row_location
from ctxsim.query.export.submission import SUBTASK_FILE, safe_name
from ctxsim.query.records.arrays import numbered
from ctxsim.query.records.datasets import Dataset
from ctxsim.query.similarity.metrics import resampling_of, scores_with_intervals
from ctxsim.query.similarity.systems.predictions import Prediction
from ctxsim.query.store.dataset_tables import insert_items
from ctxsim.query.store.schema import scratch_database
from ctxsim.query.wordnet.languages import language_code, language_in_name

log = logging.getLogger(__name__)

# Beside the user's own rows the predictions are in these columns, and `sim` is the gold.
PREDICTED = {"sim": ["predicted"], "sim1": ["predicted1"], "sim2": ["predicted2"]}
RESULT_SUFFIXES = (".tsv", ".csv", ".txt", ".xlsx", ".jsonl")


class Gold(NamedTuple):
    """`sims` is (items, slots), with NaN for no rating. `lang` is None where nothing states it.

    `dataset` is None for ratings alone. `left_out` has the positions of the file's rows that are no items.
    """

    path: Path
    name: str
    lang: str | None
    sims: np.ndarray
    items: list[RowContent]
    dataset: Dataset | None
    left_out: list[int]


def evaluate(
    predictions: Any,
    gold: Any,
    *,
    lang: str | None = None,
    encoding: str | None = None,
    columns: Mapping[str, str | Iterable[str]] | None = None,
) -> list[Row]:
    """Each metric, with its 95% interval, of a file, folder or zip of predictions against each gold file.

    Either may also be a data frame, a list of rows or an array. Rows are matched by id where both sides have one.
    """
    held: Held = {}
    if not (gold_files := frames.paths_or_table(gold, "the gold", frames.NUMBERS, held)):
        raise InputError("There is nothing to evaluate against. Name a file that has ratings with --gold.")
    if isinstance(predictions, Prediction):
        predictions = _rows_of(predictions)
    sources = frames.paths_or_table(predictions, "the predictions", frames.NUMBERS, held)
    if len(sources) != 1:
        raise InputError("Give one file, folder, zip, data frame or array of predictions.")
    [source] = sources
    submitted, rows = _submitted(source, held), []
    for gold_set in (_read_gold(path, lang, encoding, column_map(columns), held) for path in gold_files):
        for name, ratings in _matching(submitted, source, gold_set).items():
            rows += [{"dataset": gold_set.name, **score, "file": name} for score in _scores(ratings, gold_set)]
    return rows


def _rows_of(prediction: Prediction) -> list[Row]:
    if prediction.changes is None:
        return [{"sim": sim} for [sim] in prediction.sims.tolist()]
    rows = np.column_stack([prediction.sims, prediction.changes]).tolist()
    return [dict(zip(("sim1", "sim2", "change"), row, strict=True)) for row in rows]


def _read_gold(path: Path, lang: str | None, encoding: str | None, columns: ColumnMap, held: Held) -> Gold:
    source = Source(path, dataset_name(path), lang=lang, encoding=encoding, columns=columns, held=held)
    if dataset := _pairs_in(source):
        sims = dataset.gold()
        items = [RowContent.of_pairs(list(map(dataset.pair, item.slots)), item.line, item.id) for item in dataset.items]
    else:
        ratings = None if path.is_dir() else read_ratings(source, path)
        sims, items = np.array(ratings.sims() if ratings else [], float).T, ratings.row_contents() if ratings else []
    if not np.isfinite(sims).any():
        raise InputError(f"{path} has no gold. Give a file with the columns sim1 and sim2, or sim, or pass --column.")
    stated = language_code(lang) if lang else language_in_name(path.stem)
    return Gold(path, source.name, stated, sims, items, dataset, source.left_out)


def _pairs_in(source: Source) -> Dataset | None:
    """None for ratings alone, which may have sentences beside them that show no targets."""
    try:
        dataset = try_read(source)
    except InputError:
        ratings = None if source.path.is_dir() else read_ratings(source, source.path)
        # Texts under ctxsim's own header are meant as pairs. Those under another, such as sentence1, may not be.
        if not ratings or any(
            row.cell("context1") and positions_of("context1", row.headers) for row in ratings.records
        ):
            raise
        return None
    return dataset if dataset and dataset.items else None


def _is_results(name: str) -> bool:
    path = PurePosixPath(name)
    return path.name.lower().startswith("results_") and path.suffix.lower() in RESULT_SUFFIXES


def _submitted(source: Path, held: Held) -> dict[str, Ratings]:
    if source in held or not (source.is_dir() or source.suffix.lower() == ".zip"):
        return {source.name: _read_predictions(source, held)}
    contents: dict[str, bytes | None]
    if source.is_dir():
        names = (path.relative_to(source).as_posix() for path in sorted(source.rglob("*")))
        contents = dict.fromkeys(filter(_is_results, names))
        for archive in () if contents else sorted(source.glob("*.zip")):
            contents |= _members(archive)
    else:
        contents = dict(_members(source))
    if not contents:
        raise InputError(f"{source} holds no predictions. Name them like results_subtask1_en.tsv, or give one file.")
    return {name: _read_predictions(source / name, {}, content) for name, content in contents.items()}


def _members(path: Path) -> dict[str, bytes]:
    try:
        with zipfile.ZipFile(path) as archive:
            members = [member for member in archive.infolist() if _is_results(member.filename)]
            check_size(f"{path}, unpacked,", sum(member.file_size for member in members))
            return {member.filename: archive.read(member) for member in members}
    except UNREADABLE as error:
        raise InputError(f"Cannot read {path}: {first_line(error)}. Check the path, or zip the files again.") from error


def _read_predictions(path: Path, held: Held, content: bytes | None = None) -> Ratings:
    source = Source(path, path.stem, earlier_columns=PREDICTED, held=held)
    ratings = read_ratings(source, path, content)
    if ratings is None or not (ratings.sims() or "change" in ratings.columns):
        raise InputError(f"{path} needs a header: change, or sim_context1 and sim_context2, or sim. Add it.")
    is_beside_gold = ratings.records[0].header("sim1") in PREDICTED["sim1"]
    if len(ratings.sims()) == 2 and (is_beside_gold or (path in held and "change" not in ratings.columns)):
        first, second = np.array(ratings.sims(), float)
        return replace(ratings, columns=ratings.columns | {"change": (second - first).tolist()})
    return ratings


def _fits(name: str, ratings: Ratings, gold: Gold) -> bool:
    subtask = SUBTASK_FILE.fullmatch(PurePosixPath(name).name)
    slots = 2 if "change" in ratings.columns else len(ratings.sims())
    return slots == gold.sims.shape[1] and not (subtask and gold.lang and subtask[2].lower() != gold.lang)


def _is_named_after(name: str, gold: Gold) -> bool:
    path = PurePosixPath(name)
    return safe_name(gold.name) in (path.parent.name, path.stem.removeprefix("results_"))


def _matching(submitted: dict[str, Ratings], source: Path, gold: Gold) -> dict[str, Ratings]:
    """The files for a gold file: those named after it, else those of its language, shape and length."""
    fitting = {name: ratings for name, ratings in submitted.items() if _fits(name, ratings, gold)}
    if not fitting:
        kind = "one-slot items" if gold.sims.shape[1] == 1 else "two-slot items"
        kind += f" in '{gold.lang}'" if gold.lang else ""
        raise InputError(
            f"{source} has no predictions for {gold.path}, which has {kind}. Check --gold, or pass --lang."
        )
    named = {name: ratings for name, ratings in fitting.items() if _is_named_after(name, gold)}
    candidates = named or {name: ratings for name, ratings in fitting.items() if "/" not in name} or fitting
    published_length = len(gold.sims) + len(gold.left_out)
    candidates = {
        name: ratings.without(gold.left_out) if len(ratings.records) == published_length else ratings
        for name, ratings in candidates.items()
    }
    whole = {name: ratings for name, ratings in candidates.items() if len(ratings.records) == len(gold.sims)}
    # A file of the wrong length is passed over only where it can be another data set's.
    groups = {_group(name) for name in whole}
    for name, ratings in candidates.items():
        if name not in whole and (not whole or _group(name) in groups):
            raise InputError(
                f"{ratings.path} has {len(ratings.records)} rows, and {gold.path} has {len(gold.sims)} items. "
                "Give one row for each item."
            )
    if len(groups) > 1:
        log.warning("Several sets of predictions fit %s. The column `file` tells them apart.", gold.path)
    return whole


def _group(name: str) -> tuple[str, str]:
    path = PurePosixPath(name)
    subtask = SUBTASK_FILE.fullmatch(path.name)
    return (path.parent.as_posix().rstrip("12"), subtask[2]) if subtask else (name, "")


def _word_pairs(rows: list[RowContent]) -> list[int] | None:
    """A number for each row's, where the rows name their words and have more than one pair."""
    pairs, numbers = numbered(frozenset(row.words) for row in rows)
    return numbers.tolist() if len(pairs) > 1 and all(any(row.words) for row in rows) else None


def _scores(ratings: Ratings, gold: Gold) -> list[Row]:
    values = np.array(list(ratings.columns.values()), float)
    if gaps := [ratings.records[position].line for position in np.flatnonzero(np.isnan(values).any(axis=0))]:
        raise bad_rows(
            [f"{row_location(ratings.path, line)}: a prediction is missing, or is no number; give one" for line in gaps]
        )
    row_contents = ratings.row_contents()
    order = matching_order(gold.items, gold.path, row_contents, ratings.path)
    sims = np.array(ratings.sims(), float).T[order] if ratings.sims() else np.zeros_like(gold.sims)
    changes = np.array(ratings.columns["change"], float)[order] if "change" in ratings.columns else None
    items, slots = np.indices(sims.shape).reshape(2, -1) + 1
    columns: dict[str, Any] = {"item": items, "slot": slots, "sim": sims, "gold": gold.sims}
    if changes is not None:
        columns["change"] = np.column_stack([np.full_like(changes, np.nan), changes])
    if not gold.dataset and (pairs := _word_pairs(gold.items) or _word_pairs([row_contents[n] for n in order])):
        columns["pair"] = np.repeat(pairs, sims.shape[1])
    with scratch_database() as connection:
        connection.register("submitted", {name: column.ravel() for name, column in columns.items()})
        if gold.dataset:
            insert_items(connection, gold.name, gold.dataset)
        scores = scores_with_intervals(connection, "submitted", bool(gold.dataset and gold.dataset.is_ordinal))
        if caveat := resampling_of(connection, "submitted").caveat:
            log.warning("%s has %s.", gold.name, caveat)
    of_changes = [score for score in scores if score["metric"] == "subtask1" and changes is not None]
    return of_changes + [score for score in scores if score["metric"] != "subtask1" and ratings.sims()]
