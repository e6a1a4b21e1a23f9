"""What an index has to look at, and the sentences behind a search."""

import os
import threading
from contextlib import suppress
from typing import NamedTuple

import msgspec
from cachetools import TTLCache, cached

from ctxsim.query.arguments import Row
from ctxsim.query.change.groups import usual_column
from ctxsim.query.errors import StorageError
from ctxsim.query.senses.words import clustered_datasets, headers_in_order
from ctxsim.query.store.database import fetch_rows
from ctxsim.query.store.layout import Layout
from ctxsim.query.store.manifest_file import read_manifest
from ctxsim.query.store.reading import Snapshot

SECONDS_BETWEEN_LOOKS = 30

USES = """
    SELECT use_id, key, lemma, pos, "left", form, "right", coalesce(extra['file'], extra['document']) AS source
    FROM ctxsim_keyed_uses WHERE dataset = $1 AND use_id IN $2
"""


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


def default_column(snapshot: Snapshot, dataset: str, within: list[str]) -> str:
    """Empty where no column suits."""
    return usual_column(snapshot.connection, dataset, but=within) or ""


def with_sentences(snapshot: Snapshot, dataset: str, neighbours: list[Row]) -> list[Row]:
    """A use that stands in a pair has its `item` instead, and stays as it is."""
    use_ids = [row["use_id"] for row in neighbours if "use_id" in row]
    uses = {row["use_id"]: row for row in fetch_rows(snapshot.connection, USES, [dataset, use_ids])} if use_ids else {}
    return [row | uses.get(row.get("use_id"), {}) for row in neighbours]


def usual_model(snapshot: Snapshot, dataset: str) -> str:
    """The one whose vectors the other views show."""
    about = clustered_datasets(snapshot).get(dataset)
    return about["model"] if about else snapshot.manifest.ready_models(dataset)[0]
