"""Storing a change to the user's labels."""

from collections.abc import Callable

from ctxsim.query.inspection.changes import checked_dataset
from ctxsim.query.labels.editing import Editor
from ctxsim.query.publishing import publish
from ctxsim.query.publishing.labels import store_labels
from ctxsim.query.records.labels import Labels
from ctxsim.query.store import label_files
from ctxsim.query.store.layout import Layout
from ctxsim.query.store.reading import Snapshot
from ctxsim.query.store.writing import writing


def change_labels(layout: Layout, dataset: str | None, edit: Callable[[Editor], None]) -> tuple[str, list[str]]:
    """Returns the data set, and the words whose labels have changed. With none, nothing is written."""
    with writing(layout) as contents:
        name, labels, words = _edited(layout, dataset, edit)
        if words:
            publish(contents, lambda connection: store_labels(connection, contents.manifest, name, labels))
            label_files.write_file(layout.labels(name), labels)
    return name, words


def _edited(layout: Layout, dataset: str | None, edit: Callable[[Editor], None]) -> tuple[str, Labels, list[str]]:
    with Snapshot(layout) as snapshot:
        name = checked_dataset(snapshot, dataset)
        stored = label_files.mended_labels(snapshot.connection, layout, name)
        editor = Editor(snapshot.connection, name, stored.given)
        edit(editor)
        editor.check_spellings()
        return name, Labels(stored.revision + 1, editor.labels), editor.changed_words
