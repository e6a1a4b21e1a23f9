"""Reading an index. It writes nothing, so it works during a build and on a read-only copy."""

import copy
import logging
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from typing import TypeVar

from ctxsim.query.errors import StorageError, first_line, is_interrupt
from ctxsim.query.store.contents import Contents
from ctxsim.query.store.database import ALTERED_TABLE, Connection, close_results, open_results
from ctxsim.query.store.layout import Layout
from ctxsim.query.store.manifest import FORMAT_VERSION, Manifest
from ctxsim.query.store.manifest_file import DamagedManifest, read_manifest
from ctxsim.query.store.schema import format_of, overlay_views

log = logging.getLogger(__name__)

Result = TypeVar("Result")


class OlderFormat(StorageError):
    """The database has to be migrated before it is read."""


class Snapshot:
    """The database as last published, and the vectors behind it. A command's later ones need not `warn` again.

    An index in an older format is read from its `migrated` copy.
    """

    def __init__(self, layout: Layout, warn: bool = True, migrated: Layout | None = None) -> None:
        try:
            intended: Manifest | None = read_manifest(layout)
        except DamagedManifest:
            intended = None
        self.connection: Connection
        self.connection, self.manifest = open_results((migrated or layout).database)
        if (version := format_of(self.connection)) != FORMAT_VERSION:
            close_results(self.connection)
            raise OlderFormat(f"{layout.root} is in index format {version}. Run `ctxsim index build` to migrate it.")
        self.contents, self._closing = Contents(migrated or layout, self.manifest), ExitStack()
        self.afterwards = ExitStack()  # What is to be done once it no longer holds the database.
        self._background: tuple[ThreadPoolExecutor, Snapshot] | None = None
        try:
            overlay_views(self.connection)
        except ALTERED_TABLE as error:
            raise self._altered(error) from error
        if warn and intended is None:
            log.warning("%s is damaged. Run `ctxsim index build` to mend it.", layout.manifest)
        self.intended = intended or self.manifest
        for warning in self.staleness_warnings() if warn else ():
            log.warning("%s", warning)

    def staleness_warnings(self) -> Iterator[str]:
        """Where a build, or the user's files, are newer than it."""
        for name, entry in self.manifest.datasets.items():
            if self.intended.datasets.get(name, entry).id != entry.id:
                yield f"{name} has changed, and its build has not finished. These are its earlier results."
            elif edited := self.manifest.edited_files(name):
                yield f"{edited[0]} has been edited since {name} was read. Give it to `ctxsim index build`."
            elif missing := entry.reading.missing_files():
                yield f"{missing[0]} is gone since {name} was read. Put it back, or build {name} again with --replace."
            elif added := entry.reading.added_files():
                yield f"{added[0]} is new since {name} was read. Give the corpus to `ctxsim index build`."
            elif entry.reading.search and entry.reading.passed_over is None:
                yield (
                    f"{name} was read by an earlier release, which missed some forms and gave a sample no weights. "
                    "Its sampled words have no shares or change until you give the corpus to `ctxsim index build`."
                )
        for name, system in self.manifest.systems.items():
            if system.file and system.file.is_edited():
                yield f"{system.file.path} has been edited since {name} was scored. Run `ctxsim score`."

    def _altered(self, error: BaseException) -> StorageError:
        return StorageError(
            f"{self.contents.layout.database} has been altered ({first_line(error)}). "
            "Run `ctxsim index build` to mend it."
        )

    def in_background(self, work: Callable[["Snapshot"], Result]) -> Future[Result]:
        """For small queries, which DuckDB runs on one core.

        The calls take turns. They see the same state as this snapshot, and share temporary tables of their own.
        """
        if not self._background:
            background = copy.copy(self)
            background.connection = self._closing.enter_context(self.connection.cursor())
            background.connection.execute("USE results")
            overlay_views(background.connection)
            self._background = self._closing.enter_context(ThreadPoolExecutor(1)), background
        thread, background = self._background
        return thread.submit(work, background)

    def __enter__(self) -> "Snapshot":
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._closing.close()
        close_results(self.connection)
        if isinstance(error, ALTERED_TABLE):
            raise self._altered(error) from error
        if is_interrupt(error):
            raise KeyboardInterrupt from None
        self.afterwards.close()
