"""Storing a change to the user's labels."""

from collections.abc import Callable

from ctxsim.query.labels.editing import Editor
from ctxsim.query.publishing import publish
from ctxsim.query.publishing.labels import store_labels
from ctxsim.query.records.labels import Labels
from ctxsim.query.store import label_files
from ctxsim.query.store.layout import Layout
from ctxsim.query.store.reading import Snapshot
from ctxsim.query.store.writing import writing


def change_labels(layout: Layout, dataset: str, edit: Callable[[Editor], None]) -> list[str]:
    """Returns the words whose labels have changed. With none, nothing is written."""
    with writing(layout) as contents:
        labels, words = _edited(layout, contents.manifest.dataset(dataset), edit)
        if words:
            publish(contents, lambda connection: store_labels(connection, contents.manifest, dataset, labels))
            label_files.write_file(layout.labels(dataset), labels)
    return words


def _edited(layout: Layout, dataset: str, edit: Callable[[Editor], None]) -> tuple[Labels, list[str]]:
    with Snapshot(layout) as snapshot:
        stored = label_files.mended_labels(snapshot.connection, layout, dataset)
        editor = Editor(snapshot.connection, dataset, stored.given)
        edit(editor)
        editor.check_spellings()
        return Labels(stored.revision + 1, editor.labels), editor.changed_words
