"""Storing a change to the user's labels."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from ctxsim.query.records.labels import Label
from ctxsim.query.results.publishing import publish, publish_tables
from ctxsim.query.results.snapshots import open_snapshot
from ctxsim.query.senses.labels.editing import Editor
from ctxsim.query.senses.labels.tables import LABEL_TABLES, store_labels
from ctxsim.query.store import label_files, table_seal
from ctxsim.query.store.layout import Layout
from ctxsim.query.store.manifest_file import read_manifest
from ctxsim.query.store.reading import OlderFormat, Snapshot
from ctxsim.query.store.writing import database_lock, writing, writing_labels


class Edit(NamedTuple):
    """`words` are those whose labels have changed. A label that was replaced is among those `removed`."""

    words: list[str]
    summary: str
    added: list[Label]
    removed: list[Label]


def change_labels(layout: Layout, dataset: str, change: Callable[[Editor], None], wait: bool = True) -> Edit:
    """Where no label changes, nothing is written.

    It goes on beside a build. Only an index that must first be migrated or mended has to `wait` for one.
    """
    read_manifest(layout).dataset(dataset)
    with writing_labels(layout):
        mtime = table_seal.time_of_change(layout.database)
        editor = None
        with suppress(OlderFormat), Snapshot(layout, warn=False) as snapshot:
            is_ready = table_seal.is_sound(snapshot.connection, mtime) and not read_manifest(layout).discarded
            editor = _edited(snapshot, dataset, change) if is_ready else None
        if editor and editor.changed_words:
            stored = snapshot.contents, dataset, editor.revised, editor.lemmas
            publish_tables(layout, LABEL_TABLES, lambda connection: store_labels(connection, *stored))
            label_files.write_file(layout.labels(dataset), editor.revised)
    editor = editor or _change_in_a_full_publication(layout, dataset, change, wait)
    return Edit(editor.changed_words, editor.summary(), editor.added, editor.removed)


def _change_in_a_full_publication(layout: Layout, dataset: str, change: Callable[[Editor], None], wait: bool) -> Editor:
    with writing(layout, wait=wait) as contents, database_lock(layout):
        with open_snapshot(layout, warn=False) as snapshot:
            editor = _edited(snapshot, contents.manifest.dataset(dataset), change)
        if editor.changed_words:
            publish(contents, lambda connection: store_labels(connection, contents, dataset, editor.revised))
            label_files.write_file(layout.labels(dataset), editor.revised)
    return editor


def _edited(snapshot: Snapshot, dataset: str, change: Callable[[Editor], None]) -> Editor:
    connection, layout = snapshot.connection, snapshot.contents.layout
    stored = label_files.mended_labels(connection, layout, snapshot.manifest.dataset(dataset))
    editor = Editor(connection, snapshot.contents, dataset, stored)
    change(editor)
    editor.check_spellings()
    return editor
