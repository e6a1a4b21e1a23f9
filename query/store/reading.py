"""Reading an index. It takes no lock, so it works during a build and on a read-only copy."""

import logging
from contextlib import suppress

from ctxsim.query.errors import StorageError
from ctxsim.query.store.contents import Contents
from ctxsim.query.store.database import Connection, open_results, overlay_views
from ctxsim.query.store.layout import Layout
from ctxsim.query.store.manifest import DamagedManifest

log = logging.getLogger(__name__)


class Snapshot:
    """The database as last published, and the vectors behind it."""

    def __init__(self, layout: Layout) -> None:
        latest = None
        with suppress(DamagedManifest):
            latest = layout.read_manifest()
        self.connection: Connection
        self.connection, self.manifest = open_results(layout.database)
        self.contents = Contents(layout, self.manifest)
        overlay_views(self.connection)
        if latest is None:
            log.warning("%s is damaged. Run `ctxsim index build` to mend it.", layout.manifest)
        current = (latest or self.manifest).datasets
        # A build that ends between the two reads leaves `latest` the older one, and deletes that version's folder.
        self._stale = [
            name
            for name, entry in self.manifest.datasets.items()
            if name in current and current[name].id != entry.id and layout.dataset(current[name].id).exists()
        ]

    def require_current(self, datasets: list[str] | None = None) -> None:
        if stale := [name for name in self._stale if datasets is None or name in datasets]:
            raise StorageError(
                f"{stale[0]} has changed, and its build has not finished. Wait for it, or run `ctxsim index build`."
            )

    def __enter__(self) -> "Snapshot":
        return self

    def __exit__(self, *raised: object) -> None:
        self.connection.close()
