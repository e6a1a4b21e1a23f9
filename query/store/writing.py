"""The one writer that an index has at a time."""

import errno
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import duckdb
from filelock import FileLock, Timeout

from ctxsim.query.errors import StorageError, first_line
from ctxsim.query.store.database import DamagedDatabase, open_results
from ctxsim.query.store.files import SCRATCH_PREFIX, delete, sealed_children
from ctxsim.query.store.layout import Layout
from ctxsim.query.store.manifest import DamagedManifest, Manifest

log = logging.getLogger(__name__)


@contextmanager
def writing(layout: Layout, create: bool = False) -> Iterator[Manifest]:
    """Hold the index's lock, and yield its manifest. With `create`, start an index or restore its manifest."""
    try:
        if create:
            _refuse_foreign_folder(layout)
            layout.root.mkdir(parents=True, exist_ok=True)
        else:
            layout.read_manifest()
        with _locked(layout):
            for pattern in ("", "datasets/", "models/", "models/*/*/"):
                for leftover in list(layout.root.glob(f"{pattern}{SCRATCH_PREFIX}*")):
                    delete(leftover)
            manifest = _manifest_to_build_on(layout) if create else layout.read_manifest()
            layout.write_manifest(manifest)
            yield manifest
    except (OSError, duckdb.IOException, duckdb.FatalException, duckdb.TransactionException) as error:
        cause = error.strerror if isinstance(error, OSError) and error.strerror else first_line(error)
        denied = isinstance(error, OSError) and error.errno in (errno.EACCES, errno.EROFS, errno.EPERM)
        fix = "Copy it to a folder that you can write to" if denied else "Check the disk's free space"
        raise StorageError(
            f"Cannot write to {layout.root}: {cause}. {fix}, and run the command again; finished work is kept."
        ) from error


@contextmanager
def _locked(layout: Layout) -> Iterator[None]:
    lock = FileLock(layout.lock)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        log.warning("Waiting for another ctxsim command that is writing to %s.", layout.root)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def _refuse_foreign_folder(layout: Layout) -> None:
    if not layout.root.exists():
        return
    if layout.root.is_dir():
        ours = (SCRATCH_PREFIX, layout.lock.name, ".DS_Store")
        if all(child.name.startswith(ours) for child in layout.root.iterdir()):
            return
        if layout.manifest.is_file():
            with suppress(DamagedManifest):
                layout.read_manifest()
                return
        with suppress(DamagedDatabase):
            open_results(layout.database)[0].close()
            return
    raise StorageError(f"{layout.root} holds other things, and is no ctxsim index. Give --index a new or empty folder.")


def _manifest_to_build_on(layout: Layout) -> Manifest:
    if not layout.manifest.exists() and not layout.database.exists():
        return Manifest()
    try:
        return layout.read_manifest()
    except DamagedManifest:
        connection, manifest = open_results(layout.database)
        connection.close()
        log.warning("%s was damaged, and is restored from %s.", layout.manifest.name, layout.database.name)
        return manifest


def delete_superseded(layout: Layout, manifest: Manifest) -> None:
    """Delete the stored forms and sense indexes of data sets that have changed or gone. Vectors stay."""
    current = {entry.id for entry in manifest.datasets.values()}
    for parent in (layout.root / "datasets", *layout.root.glob("models/*/senses")):
        for folder in sealed_children(parent):
            if folder.name not in current and (folder / "seal.json").exists():
                delete(folder)
