"""Storing a change to the user's labels."""

from collections.abc import Callable
from typing import NamedTuple

from ctxsim.query.labels.editing import Editor
from ctxsim.query.publishing import publish, publish_labels
from ctxsim.query.publishing.labels import store_labels
from ctxsim.query.records.labels import Label, Labels
from ctxsim.query.store import label_files, table_seal
from ctxsim.query.store.layout import Layout
from ctxsim.query.store.manifest_file import read_manifest
from ctxsim.query.store.reading import Snapshot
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
        changed = table_seal.time_of_change(layout.database)
        with Snapshot(layout, warn=False) as snapshot:
            is_ready = table_seal.is_sound(snapshot.connection, changed) and not read_manifest(layout).discarded
            if is_ready:
                labels, edit = _edit(snapshot, dataset, change)
        if is_ready and edit.words:
            publish_labels(layout, snapshot.manifest, dataset, labels)
            label_files.write_file(layout.labels(dataset), labels)
    return edit if is_ready else _change_with_all_else(layout, dataset, change, wait)


def _change_with_all_else(layout: Layout, dataset: str, change: Callable[[Editor], None], wait: bool) -> Edit:
    with writing(layout, wait=wait) as contents, database_lock(layout):
        with Snapshot(layout, warn=False) as snapshot:
            labels, edit = _edit(snapshot, contents.manifest.dataset(dataset), change)
        if edit.words:
            publish(contents, lambda connection: store_labels(connection, contents.manifest, dataset, labels))
            label_files.write_file(layout.labels(dataset), labels)
    return edit


def _edit(snapshot: Snapshot, dataset: str, change: Callable[[Editor], None]) -> tuple[Labels, Edit]:
    connection, layout = snapshot.connection, snapshot.contents.layout
    stored = label_files.mended_labels(connection, layout, snapshot.manifest.dataset(dataset))
    editor = Editor(connection, dataset, stored.given)
    change(editor)
    editor.check_spellings()
    labels = Labels(stored.revision + 1, editor.labels)
    return labels, Edit(editor.changed_words, editor.summary(), editor.added, editor.removed)
