"""Storing a change to the user's labels."""

from collections.abc import Callable
from typing import NamedTuple

from ctxsim.query.labels.editing import Editor
from ctxsim.query.publishing import publish
from ctxsim.query.publishing.labels import store_labels
from ctxsim.query.records.labels import Labels
from ctxsim.query.store import label_files
from ctxsim.query.store.layout import Layout
from ctxsim.query.store.reading import Snapshot
from ctxsim.query.store.writing import writing


class Edit(NamedTuple):
    """`words` are those whose labels have changed."""

    labels: Labels
    words: list[str]
    summary: str


def change_labels(layout: Layout, dataset: str, change: Callable[[Editor], None]) -> Edit:
    """Where no label changes, nothing is written."""
    with writing(layout) as contents:
        edit = _edit(layout, contents.manifest.dataset(dataset), change)
        if edit.words:
            publish(contents, lambda connection: store_labels(connection, contents.manifest, dataset, edit.labels))
            label_files.write_file(layout.labels(dataset), edit.labels)
    return edit


def _edit(layout: Layout, dataset: str, change: Callable[[Editor], None]) -> Edit:
    with Snapshot(layout, warn=False) as snapshot:
        stored = label_files.mended_labels(snapshot.connection, layout, dataset)
        editor = Editor(snapshot.connection, dataset, stored.given)
        change(editor)
        editor.check_spellings()
        return Edit(Labels(stored.revision + 1, editor.labels), editor.changed_words, editor.summary())
