"""The tables behind system_scores."""

import logging

import numpy as np

from ctxsim.query.api.errors import InputError
from ctxsim.query.store.contents import Contents
from ctxsim.query.store.database import Connection, insert_arrays, insert_rows
from ctxsim.query.store.manifest import SystemEntry
from ctxsim.query.systems.intervals import has_ordinal_gold, resampling_of, scores_with_intervals
from ctxsim.query.systems.predictions import Prediction, predict
from ctxsim.query.systems.registry import load_system
from ctxsim.query.systems.runs import Run, prepare_run
from ctxsim.query.systems.versions import plain_names

log = logging.getLogger(__name__)

# For a data set and a system, why the one cannot run on the other.
Obstacles = dict[tuple[str, str], str]

TABLES = ("system_runs", "system_predictions", "system_intervals")


def _runs(connection: Connection, contents: Contents) -> tuple[list[Run], Obstacles]:
    """Every system on every data set where it can run."""
    manifest, runs, obstacles = contents.manifest, [], {}
    for name, entry in (dict.fromkeys(plain_names(), SystemEntry()) | manifest.systems).items():
        system = load_system(name, manifest)
        dev = [other for other in entry.dev if other in manifest.datasets]
        for dataset in manifest.paired_datasets():
            try:
                runs.append(prepare_run(connection, contents, system, dataset, dev, entry.allow_missing))
            except InputError as error:
                obstacles[dataset, name] = str(error)
    return runs, obstacles


def sync_systems(connection: Connection, contents: Contents, compute: bool = True) -> Obstacles:
    runs, obstacles = _runs(connection, contents)
    wanted = {(run.dataset, run.system, run.made_from): run for run in runs}
    stored = set(connection.sql("SELECT dataset, system, made_from FROM system_runs").fetchall())
    for dataset, system, _ in stored - wanted.keys():
        if compute and system in contents.manifest.systems and (dataset, system) in obstacles:
            log.warning("%s no longer has scores on %s. %s", system, dataset, obstacles[dataset, system])
        for table in TABLES:
            connection.execute(f"DELETE FROM {table} WHERE dataset = ? AND system = ?", [dataset, system])
    for key, run in wanted.items():
        if compute and key not in stored:
            try:
                _store(connection, contents, run, predict(connection, contents, run))
            except InputError as error:  # Gold that ranks or fits nothing.
                obstacles[run.dataset, run.system] = str(error)
    return obstacles


def _store(connection: Connection, contents: Contents, run: Run, predicted: Prediction) -> None:
    names = {"dataset": run.dataset, "system": run.system}
    about = (*names.values(), run.protocol, run.dev_overlap, run.missing_models, run.note, run.made_from)
    insert_rows(connection, "system_runs", [about])
    items, slots = np.indices(predicted.sims.shape).reshape(2, -1) + 1
    changes = np.full(predicted.sims.shape, np.nan)  # Stored as NULL.
    if predicted.changes is not None:
        changes[:, 1] = predicted.changes
    columns = {"item": items, "slot": slots, "sim": predicted.sims.ravel(), "change": changes.ravel()}
    insert_arrays(connection, "system_predictions", columns, names)
    if contents.manifest.datasets[run.dataset].rated:
        _store_intervals(connection, run)


def _store_intervals(connection: Connection, run: Run) -> None:
    names = [run.dataset, run.system]
    connection.execute("CREATE OR REPLACE TEMP TABLE predicted AS FROM system_of(?, ?)", names)
    resampling, rows = resampling_of(connection, "predicted"), []
    for score in scores_with_intervals(connection, "predicted", has_ordinal_gold(connection, run.dataset)):
        is_wilsons = score["metric"] == "accuracy" and not resampling.is_jackknife
        rows.append((*names, *score.values(), 0 if is_wilsons else resampling.resamples))
    insert_rows(connection, "system_intervals", rows)
    if resampling.is_jackknife and resampling.caveat:
        note = "; ".join(filter(None, [run.note, resampling.caveat]))
        connection.execute("UPDATE system_runs SET note = ? WHERE dataset = ? AND system = ?", [note, *names])
