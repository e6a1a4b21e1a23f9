"""Runs that an earlier release made from a recipe or a sense space that this one lacks.

Their predictions cannot be made again, so they are kept as they are. Each has its system's name until the user asks
for that system anew, and then the name of its version.
"""

import logging
from typing import NamedTuple

from ctxsim.query.errors import InputError
from ctxsim.query.similarity.systems.recipes import System, built_in_names
from ctxsim.query.similarity.systems.registry import load_system
from ctxsim.query.store.database import Connection
from ctxsim.query.store.manifest import SystemEntry
from ctxsim.query.store.reading import Snapshot

log = logging.getLogger(__name__)

RUN_TABLES = ("system_runs", "system_predictions", "system_intervals", "ctxsim_archived_runs")
# The version that every release before 0.4.0 gave itself.
ARCHIVING_RELEASE = "0.1.0"
OTHER_PREDICTIONS = """
    SELECT item, slot, sim FROM system_predictions WHERE dataset = $dataset AND system = $other
    EXCEPT SELECT item, slot, sim FROM system_predictions WHERE dataset = $dataset AND system = $system
"""


class ArchivedRun(NamedTuple):
    """A row of ctxsim_archived_runs."""

    dataset: str
    system: str
    version: str
    recipe: str | None
    content_id: str | None


def archived_runs(connection: Connection) -> dict[tuple[str, str], ArchivedRun]:
    """By data set and system."""
    rows = connection.sql(f"SELECT {', '.join(ArchivedRun._fields)} FROM ctxsim_archived_runs").fetchall()
    return {(run.dataset, run.system): run for run in map(ArchivedRun._make, rows)}


def system_of_index(snapshot: Snapshot, given: str) -> System:
    """As load_system. A name that only archived runs have gives a system with no recipe."""
    is_archived = any(system == given for _, system in archived_runs(snapshot.connection))
    if is_archived and given not in {*built_in_names(), *snapshot.manifest.systems}:
        return System(given, {})
    return load_system(given, snapshot.manifest)


def archived_run(snapshot: Snapshot, system: System, dataset: str, dev: list[str]) -> ArchivedRun | None:
    """The one that stands for a system on a data set, if any does."""
    run = archived_runs(snapshot.connection).get((dataset, system.name))
    if run is None or run.recipe != system.text:
        return None
    if dev != snapshot.manifest.systems.get(system.name, SystemEntry()).dev:
        raise InputError(
            f"An earlier release scored {system.name} on {dataset}, and it cannot be tuned again. Leave --dev out, "
            "or build the system anew with `ctxsim index build --system`."
        )
    return run


def delete_run(connection: Connection, dataset: str, system: str) -> None:
    for table in RUN_TABLES:
        connection.execute(f"DELETE FROM {table} WHERE dataset = ? AND system = ?", [dataset, system])


def _has_other_predictions(connection: Connection, run: ArchivedRun, system: str) -> bool:
    names = {"dataset": run.dataset, "system": run.system, "other": system}
    return bool(connection.execute(OTHER_PREDICTIONS, names).fetchall())


def give_up_name(connection: Connection, run: ArchivedRun) -> None:
    name = run.version
    while name == run.system or _has_other_predictions(connection, run, name):
        name += "-earlier"
    delete_run(connection, run.dataset, name)  # A version that was also asked for by name was stored twice.
    for table in RUN_TABLES:
        statement = f"UPDATE {table} SET system = ? WHERE dataset = ? AND system = ?"
        connection.execute(statement, [name, run.dataset, run.system])
    connection.execute(
        "UPDATE ctxsim_archived_runs SET recipe = NULL WHERE dataset = ? AND system = ?", [run.dataset, name]
    )
    log.warning("%s is scored anew on %s. Its earlier results stay, as %s.", run.system, run.dataset, name)
