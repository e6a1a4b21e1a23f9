"""What an index has to look at: its data sets, columns, groups and words, and the sentences behind a search."""

import difflib
import os
import re
import threading
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import msgspec
from cachetools import TTLCache, cached

from ctxsim.query.arguments import Row
from ctxsim.query.change.grouping import Grouping
from ctxsim.query.change.groups import Comparison, usual_column
from ctxsim.query.errors import InputError, StorageError
from ctxsim.query.senses.words import clustered_datasets, headers_in_order, spelt_as_stored, word_sizes
from ctxsim.query.store.database import fetch_rows
from ctxsim.query.store.layout import Layout
from ctxsim.query.store.manifest_file import read_manifest
from ctxsim.query.store.reading import Snapshot

SECONDS_BETWEEN_LOOKS = 30

USES = """
    SELECT use_id, key, lemma, pos, "left", form, "right" FROM ctxsim_keyed_uses WHERE dataset = $1 AND use_id IN $2
"""
WITH_FORM = """
    SELECT lemma FROM ctxsim_uses WHERE dataset = $1 AND contains(lower(text), lower($2)) AND lower(form) = lower($2)
    GROUP BY lemma ORDER BY count(*) DESC, lemma
"""
YEARS = re.compile("([0-9]{1,4})(?:-([0-9]{1,4}))?")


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


def groups_of(snapshot: Snapshot, dataset: str, asked: Comparison) -> list[str]:
    """Those that can be ticked, even while another option is refused."""
    for plain in (Comparison(asked.column, asked.period, asked.splits), Comparison(asked.column)):
        with suppress(InputError):
            return list(Grouping(snapshot, dataset, plain).cells)
    return asked.groups


def with_periods_ticked(snapshot: Snapshot, dataset: str, asked: Comparison) -> Comparison:
    """Periods that were ticked before their borders were moved become those that have any of their years."""

    def years(group: str) -> set[int]:
        found = YEARS.fullmatch(group)
        return set(range(int(found[1]), int(found[2] or found[1]) + 1)) if found else set()

    if not (asked.groups and all(map(years, asked.groups))):
        return asked
    ticked, groups = set().union(*map(years, asked.groups)), groups_of(snapshot, dataset, asked)
    if set(asked.groups) <= set(groups):
        return asked
    return replace(asked, groups=[group for group in groups if years(group) & ticked] or asked.groups)


def words_meant(snapshot: Snapshot, dataset: str, typed: str) -> list[str]:
    """The word itself, or else those that have such a form, or else those that are spelt much like it."""
    lemmas = word_sizes(snapshot, dataset)
    return (
        spelt_as_stored(typed, lemmas)
        or [lemma for (lemma,) in snapshot.connection.execute(WITH_FORM, [dataset, typed]).fetchall()]
        or difflib.get_close_matches(typed.lower(), lemmas, cutoff=0.8)
    )


def uses_in(snapshot: Snapshot, dataset: str) -> int:
    return snapshot.manifest.datasets[dataset].uses


def with_sentences(snapshot: Snapshot, dataset: str, neighbours: list[Row]) -> list[Row]:
    """A use that stands in a pair has its `item` instead, and stays as it is."""
    use_ids = [row["use_id"] for row in neighbours if "use_id" in row]
    uses = {row["use_id"]: row for row in fetch_rows(snapshot.connection, USES, [dataset, use_ids])} if use_ids else {}
    return [row | uses.get(row.get("use_id"), {}) for row in neighbours]


def usual_model(snapshot: Snapshot, dataset: str) -> str:
    """The one whose vectors the other views show."""
    about = clustered_datasets(snapshot).get(dataset)
    return about["model"] if about else snapshot.manifest.ready_models(dataset)[0]
