"""The tables behind system_scores."""

import numpy as np

from ctxsim.query.errors import InputError
from ctxsim.query.store.contents import Contents
from ctxsim.query.store.database import Connection, insert_arrays, insert_rows
from ctxsim.query.store.manifest import SystemEntry
from ctxsim.query.systems.plans import Plan, plan_system
from ctxsim.query.systems.predictions import predict
from ctxsim.query.systems.recipes import built_in, load_system

TABLES = ("system_runs", "system_predictions", "system_intervals")
INTERVALS = """
    INSERT INTO system_intervals
    WITH predicted AS (FROM system_of($dataset, $system))
    SELECT $dataset, $system, *, CASE WHEN metric = 'accuracy' THEN 0 ELSE affordable_resamples($rated) END
    FROM scores_of('predicted', resamples := affordable_resamples($rated))
"""


def _plans(connection: Connection, contents: Contents) -> list[Plan]:
    """Every system on every data set where it can run."""
    manifest, plans = contents.manifest, []
    for name, entry in (dict.fromkeys(built_in(), SystemEntry()) | manifest.systems).items():
        system = load_system(name, manifest.recipes())
        dev = [other for other in entry.dev if other in manifest.datasets]
        for dataset in manifest.datasets:
            try:
                plans.append(plan_system(connection, contents, system, dataset, dev, entry.allow_missing))
            except InputError:
                continue
    return plans


def sync_systems(connection: Connection, contents: Contents, compute: bool = True) -> None:
    wanted = {(plan.dataset, plan.system, plan.made_from): plan for plan in _plans(connection, contents)}
    stored = set(connection.sql("SELECT dataset, system, made_from FROM system_runs").fetchall())
    for dataset, system, _ in stored - wanted.keys():
        for table in TABLES:
            connection.execute(f"DELETE FROM {table} WHERE dataset = ? AND system = ?", [dataset, system])
    for key, plan in wanted.items():
        if compute and key not in stored:
            _store(connection, contents, plan)


def _store(connection: Connection, contents: Contents, plan: Plan) -> None:
    try:
        predicted = predict(connection, contents, plan)
    except InputError:
        return  # Gold that ranks or fits nothing. Asking for the system by name says so.
    names = {"dataset": plan.dataset, "system": plan.system}
    run = (*names.values(), plan.protocol, plan.dev_overlap, plan.missing_models, plan.note, plan.made_from)
    insert_rows(connection, "system_runs", [run])
    items, slots = np.indices(predicted.sims.shape).reshape(2, -1) + 1
    changes = np.full(predicted.sims.shape, np.nan)  # Stored as NULL.
    if predicted.changes is not None:
        changes[:, 1] = predicted.changes
    columns = {"item": items, "slot": slots, "sim": predicted.sims.ravel(), "change": changes.ravel()}
    insert_arrays(connection, "system_predictions", columns, names)
    entry = contents.manifest.datasets[plan.dataset]
    if entry.rated:
        connection.execute(INTERVALS, names | {"rated": entry.rated * entry.slots})
