"""What an index has to look at."""

import os
import threading
from contextlib import suppress
from typing import NamedTuple

import msgspec
from cachetools import TTLCache, cached

from ctxsim.query.api.errors import StorageError
from ctxsim.query.inspection.changes import clustered_datasets
from ctxsim.query.inspection.comparisons import headers_in_order
from ctxsim.query.inspection.groupings import usual_column
from ctxsim.query.store.layout import Layout
from ctxsim.query.store.manifest_file import read_manifest
from ctxsim.query.store.reading import Snapshot

SECONDS_BETWEEN_LOOKS = 30


class Catalogue(NamedTuple):
    """Names of data sets. A DWUG has both words and pairs."""

    with_words: list[str]
    with_pairs: list[str]
    unfinished: list[str]
    is_writable: bool

    @property
    def ready(self) -> list[str]:
        return list(dict.fromkeys(self.with_words + self.with_pairs))


def has_results(layout: Layout) -> bool:
    """Also true if a finished build has lost its database, so that opening it gives the error that says so."""
    if layout.database.exists():
        return True
    if not layout.holds_an_index():
        return False
    manifest = read_manifest(layout)
    return any(map(manifest.ready_models, manifest.datasets))


def catalogue(layout: Layout, snapshot: Snapshot | None) -> Catalogue:
    with_words, with_pairs, intended = [], [], []
    if snapshot:
        with_words = list(clustered_datasets(snapshot))
        with_pairs = [name for name in snapshot.manifest.paired_datasets() if snapshot.manifest.ready_models(name)]
    with suppress(StorageError):
        intended = list(read_manifest(layout).datasets)
    unfinished = [name for name in intended if name not in with_words + with_pairs]
    return Catalogue(with_words, with_pairs, unfinished, os.access(layout.root, os.W_OK))


def _state(snapshot: Snapshot) -> tuple[object, ...]:
    return snapshot.contents.layout, msgspec.json.encode([snapshot.manifest, snapshot.intended])


@cached(TTLCache(4, SECONDS_BETWEEN_LOOKS), _state, threading.Lock())
def staleness_warnings(snapshot: Snapshot) -> list[str]:
    """Kept for a while, since checking each of a corpus's files is too slow for every page."""
    return list(snapshot.staleness_warnings())


def columns(snapshot: Snapshot, dataset: str) -> list[str]:
    return headers_in_order(snapshot.connection, dataset)


def default_column(snapshot: Snapshot, dataset: str, within: str | None) -> str:
    """Empty where no column suits."""
    return usual_column(snapshot.connection, dataset, but=within) or ""
