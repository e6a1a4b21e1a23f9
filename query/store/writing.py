"""The one writer that an index has at a time.

A build holds the writer's lock for hours. Labels must not wait for that, so the database has a lock of its own, which
is held only while it changes.
"""

import errno
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import duckdb
from filelock import FileLock, Timeout
from msgspec.structs import replace

from ctxsim.query.errors import StorageError, first_line, is_interrupt
from ctxsim.query.store.contents import Contents
from ctxsim.query.store.database import DamagedDatabase, manifest_in
from ctxsim.query.store.files import SCRATCH_PREFIX, SEAL, delete
from ctxsim.query.store.layout import Layout
from ctxsim.query.store.manifest import Manifest
from ctxsim.query.store.manifest_file import DamagedManifest, read_manifest
from ctxsim.query.store.migrations.upgrade import upgrade_contents

log = logging.getLogger(__name__)

REFUSED_WRITE = OSError, duckdb.IOException, duckdb.FatalException, duckdb.TransactionException


@contextmanager
def writing(layout: Layout, create: bool = False, wait: bool = True) -> Iterator[Contents]:
    """Hold the index's lock, and yield its contents in today's format. Nothing is written until they are saved.

    With `create`, start an index or restore its manifest.
    """
    with explaining_refusals(layout):
        if create:
            _refuse_foreign_folder(layout)
            layout.root.mkdir(parents=True, exist_ok=True)
        else:
            read_manifest(layout)
        with _locked(layout, wait):
            with database_lock(layout):
                _delete_leftovers(layout)
            contents = Contents(layout, _manifest_to_build_on(layout) if create else read_manifest(layout))
            if not layout.database.exists() and any(map(contents.manifest.ready_models, contents.manifest.datasets)):
                log.warning(
                    "%s is missing, and is made again. The tables and measures that you added were only there, and "
                    "are gone with it, as are an older `best`'s results. If you have a copy of it, put that back.",
                    layout.database,
                )
            yield upgrade_contents(delete_discarded(contents))


@contextmanager
def writing_labels(layout: Layout) -> Iterator[None]:
    """Hold the database's lock alone."""
    with explaining_refusals(layout), database_lock(layout):
        with suppress(Timeout), FileLock(layout.lock, timeout=0):
            _delete_leftovers(layout)
        yield


def database_lock(layout: Layout) -> FileLock:
    """A thread that has it may take it again."""
    return FileLock(layout.database_lock, is_singleton=True)


def _delete_leftovers(layout: Layout) -> None:
    """It takes both locks, or a scratch file may be in use."""
    for leftover in layout.leftovers():
        delete(leftover)


@contextmanager
def explaining_refusals(layout: Layout) -> Iterator[None]:
    try:
        yield
    except REFUSED_WRITE as error:
        cause = error.strerror if isinstance(error, OSError) and error.strerror else first_line(error)
        fix = "Copy it to a folder that you can write to" if is_denied(error) else "Check the disk's free space"
        raise StorageError(
            f"Cannot write to {layout.root}: {cause}. {fix}, and run the command again; finished work is kept."
        ) from error
    except RuntimeError as error:
        if is_interrupt(error):
            raise KeyboardInterrupt from None
        raise


def is_denied(error: Exception) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.EACCES, errno.EROFS, errno.EPERM)


@contextmanager
def _locked(layout: Layout, wait: bool) -> Iterator[None]:
    lock = FileLock(layout.lock)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        if not wait:
            raise StorageError(
                f"Another ctxsim command is writing to {layout.root}. Try again when it has finished."
            ) from None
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
                read_manifest(layout)
                return
        with suppress(DamagedDatabase):
            manifest_in(layout.database)
            return
    raise StorageError(f"{layout.root} holds other things, and is no ctxsim index. Give --index a new or empty folder.")


def _manifest_to_build_on(layout: Layout) -> Manifest:
    if not layout.holds_an_index():
        return Manifest()
    try:
        return read_manifest(layout)
    except DamagedManifest:
        manifest = manifest_in(layout.database)
        log.warning("%s was damaged, and is restored from %s.", layout.manifest.name, layout.database.name)
        return manifest


def delete_discarded(contents: Contents) -> Contents:
    """Finish a removal."""
    if not contents.manifest.discarded:
        return contents
    for path in contents.layout.removable_paths():
        if path.relative_to(contents.layout.root).as_posix() in contents.manifest.discarded:
            delete(path)
    contents = contents.with_manifest(replace(contents.manifest, discarded=[]))
    contents.save()
    return contents


def delete_superseded(contents: Contents) -> None:
    """Delete the records and sense indexes that nothing refers to any more."""
    current = contents.derived_folders()
    for folder in contents.layout.derived_folders():
        if folder not in current and (folder / SEAL).exists():
            delete(folder)
