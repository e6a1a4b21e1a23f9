"""Opening an index to read it. One in an older format stays as it is, and a copy of it is migrated."""

import atexit
import functools
import logging
import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from ctxsim.query.errors import NOTICE, StorageError
from ctxsim.query.similarity.systems.archive import archived_runs
from ctxsim.query.store import table_seal
from ctxsim.query.store.contents import Contents
from ctxsim.query.store.database import log_of, manifest_in, open_results
from ctxsim.query.store.layout import Layout
from ctxsim.query.store.reading import OlderFormat, Snapshot

log = logging.getLogger(__name__)


def open_snapshot(layout: Layout, warn: bool = True) -> Snapshot:
    try:
        return Snapshot(layout, warn)
    except OlderFormat as older:
        status, notice = layout.database.stat(), str(older)
    state = status.st_ino, status.st_mtime_ns, status.st_ctime_ns
    return Snapshot(layout, warn, _migrated_copy(layout, state, notice))


def archived_systems(layout: Layout, dataset: str) -> list[str]:
    """Those whose results on a data set are an earlier release's, and cannot be computed again."""
    with suppress(StorageError), open_snapshot(layout, warn=False) as snapshot:
        return sorted(system for name, system in archived_runs(snapshot.connection) if name == dataset)
    return []


@functools.cache
def _migrated_copy(layout: Layout, state: tuple[int, ...], notice: str) -> Layout:
    """It lasts until the program ends, and serves while the database is in that `state`."""
    from ctxsim.query.results.publishing import publish
    from ctxsim.query.results.rankings import store_usual_rankings
    from ctxsim.query.store.migrations.upgrade import upgrade_contents
    from ctxsim.query.store.writing import explaining_refusals

    log.log(NOTICE, "%s Until then a temporary copy is read, which is slower.", notice)
    copy = Layout(Path(tempfile.mkdtemp(prefix="ctxsim-")), original=layout.root)
    atexit.register(_delete, copy.root, os.getpid())
    with explaining_refusals(copy):
        _copy_all_but_vectors(layout, copy)
        publish(upgrade_contents(Contents(copy, manifest_in(copy.database))), has_room=False)
    with Snapshot(layout, warn=False, migrated=copy) as snapshot:
        store_usual_rankings(snapshot, of_corpora=False)
    return copy


def _copy_all_but_vectors(layout: Layout, copy: Layout) -> None:
    """Without their modes, for the index may be read-only."""
    folders = layout.datasets, layout.inventories, layout.spaces, layout.root / "labels"
    with open_results(layout.database)[0]:  # So that nothing changes it in place meanwhile.
        files = [layout.database, log_of(layout.database), *(file for folder in folders for file in folder.rglob("*"))]
        for file in filter(Path.is_file, files):
            target = copy.root / file.relative_to(layout.root)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, target)
        table_seal.stamp(copy.database, layout.database.stat().st_mtime_ns)


def _delete(folder: Path, owner: int) -> None:
    if os.getpid() == owner:  # And not a forked process, which ends first.
        shutil.rmtree(folder, ignore_errors=True)
