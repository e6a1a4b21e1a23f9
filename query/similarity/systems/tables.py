"""The tables behind system_scores."""

import logging
from collections.abc import Collection

import numpy as np

from ctxsim.query.errors import InputError
from ctxsim.query.similarity.metrics import (
    IN_SAMPLE,
    has_ordinal_gold,
    is_in_sample,
    resampling_of,
    scores_with_intervals,
)
from ctxsim.query.similarity.systems.archive import archived_runs, delete_run, give_up_name
from ctxsim.query.similarity.systems.predictions import Prediction, predict
from ctxsim.query.similarity.systems.recipes import built_in_names
from ctxsim.query.similarity.systems.registry import load_system
from ctxsim.query.similarity.systems.runs import Run, prepare_run
from ctxsim.query.similarity.systems.seen import BEST, SPACES, seen_items
from ctxsim.query.store.contents import Contents
from ctxsim.query.store.database import Connection, insert_arrays, insert_rows
from ctxsim.query.store.manifest import Manifest, SystemEntry

log = logging.getLogger(__name__)

# For a data set and a system, why the one cannot run on the other.
Refusals = dict[tuple[str, str], str]


def sync_systems(
    connection: Connection, contents: Contents, compute: bool = True, anew: Collection[str] = ()
) -> Refusals:
    """The systems that are asked for `anew` take their names back from archived runs, wherever they can run."""
    runs, refusals = _runs(connection, contents)
    for names, archived in archived_runs(connection).items():
        is_edited = contents.manifest.systems.get(archived.system, SystemEntry()).recipe != archived.recipe
        if compute and names in runs and (archived.system in anew or is_edited):
            give_up_name(connection, archived)
    archive = archived_runs(connection)
    rows = connection.sql("SELECT dataset, system, made_from FROM system_runs").fetchall()
    stored = {(dataset, system): made_from for dataset, system, made_from in rows}
    current = {names for names, run in runs.items() if stored.get(names) == run.made_from} | archive.keys()
    for dataset, system in stored.keys() - current:
        if compute and system in contents.manifest.systems and (dataset, system) in refusals:
            log.warning("%s no longer has scores on %s. %s", system, dataset, refusals[dataset, system])
        delete_run(connection, dataset, system)
    for names, run in runs.items():
        if compute and names not in current:
            try:
                _store(connection, contents, run, predict(connection, contents, run))
            except InputError as error:  # Gold that ranks or fits nothing.
                refusals[names] = str(error)
    _rescore_archived(connection, contents)
    return refusals


def forget_outdated_archived_runs(connection: Connection, contents: Contents, published: Manifest) -> None:
    for dataset, system in archived_runs(connection):
        if dataset not in contents.manifest.datasets:
            delete_run(connection, dataset, system)
        elif not contents.has_same_pairs(dataset, published):
            delete_run(connection, dataset, system)
            log.warning("The texts of %s have changed, so what an earlier release's %s gave is gone.", dataset, system)


def _runs(connection: Connection, contents: Contents) -> tuple[dict[tuple[str, str], Run], Refusals]:
    """Each system that was asked for, on every data set where it can run. An earlier release scored others too."""
    manifest, runs, refusals = contents.manifest, {}, {}
    stored = {name for (name,) in connection.sql("SELECT system FROM system_runs").fetchall()}
    unasked = dict.fromkeys(filter(stored.__contains__, built_in_names()), SystemEntry())
    for name, entry in (unasked | manifest.systems).items():
        system = load_system(name, manifest)
        dev = [other for other in entry.dev if other in manifest.datasets]
        for dataset in manifest.paired_datasets():
            try:
                runs[dataset, name] = prepare_run(connection, contents, system, dataset, dev, entry.allow_missing)
            except InputError as error:
                refusals[dataset, name] = str(error)
    return runs, refusals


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
    _store_intervals(connection, contents.manifest, run.dataset, run.system)


def _rescore_archived(connection: Connection, contents: Contents) -> None:
    """Their predictions are scored against the gold as it now stands."""
    manifest = contents.manifest
    for (dataset, system), run in archived_runs(connection).items():
        if run.content_id != (content_id := manifest.datasets[dataset].id):
            where, names = "WHERE dataset = ? AND system = ?", [dataset, system]
            connection.execute(f"DELETE FROM system_intervals {where}", names)
            connection.execute(f"UPDATE ctxsim_archived_runs SET content_id = ? {where}", [content_id, *names])
            _store_intervals(connection, manifest, dataset, system)
            if not run.version.startswith("best-"):
                continue
            if is_in_sample(manifest.datasets[dataset], seen_items(contents.dataset(dataset), [SPACES, BEST])):
                connection.execute(f"UPDATE system_runs SET protocol = ? {where}", [IN_SAMPLE, *names])


def _store_intervals(connection: Connection, manifest: Manifest, dataset: str, system: str) -> None:
    if not manifest.datasets[dataset].rated:
        return
    connection.execute("CREATE OR REPLACE TEMP TABLE predicted AS FROM system_of(?, ?)", [dataset, system])
    resampling, rows = resampling_of(connection, "predicted"), []
    for score in scores_with_intervals(connection, "predicted", has_ordinal_gold(connection, dataset)):
        is_wilsons = score["metric"] == "accuracy" and not resampling.is_jackknife
        rows.append((dataset, system, *score.values(), 0 if is_wilsons else resampling.resamples))
    insert_rows(connection, "system_intervals", rows)
    if resampling.is_jackknife and resampling.caveat:
        connection.execute(
            "UPDATE system_runs SET note = concat_ws('; ', nullif(note, ''), $1) "
            "WHERE dataset = $2 AND system = $3 AND NOT contains(note, $1)",
            [resampling.caveat, dataset, system],
        )
