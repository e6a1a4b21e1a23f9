"""`label`, the function behind `ctxsim label`, and what a build does for stored labels."""

import logging
from collections.abc import Iterable
from functools import partial
from typing import Any

from ctxsim.indexer.labels.sheets import dictionary_entries, filled_rows
from ctxsim.indexer.tables import frames
from ctxsim.indexer.tables.source import Held, Source
from ctxsim.query.arguments import Names, PathName, Row, names, several, whole_number
from ctxsim.query.errors import NOTICE, InputError
from ctxsim.query.records.labels import ENTRIES, Label
from ctxsim.query.results.labelling import change_labels
from ctxsim.query.results.snapshots import open_snapshot
from ctxsim.query.senses.labels.editing import Editor
from ctxsim.query.senses.labels.scores import label_notes, label_scores, unapplied_notes
from ctxsim.query.senses.labels.spelling import label_in
from ctxsim.query.senses.words import checked_dataset
from ctxsim.query.store.layout import Layout
from ctxsim.query.store.manifest_file import read_manifest
from ctxsim.query.store.reading import Snapshot
from ctxsim.query.wordnet.languages import languages_of_sides

log = logging.getLogger(__name__)


def label(
    file: Any = None,
    *,
    index: PathName | None = None,
    dataset: str | None = None,
    annotator: str | None = None,
    from_column: str | None = None,
    inventory: Any = None,
    word: str | None = None,
    clusters: int | Iterable[int] = (),
    senses: Names = (),
    name: str | None = None,
    clear: bool = False,
    keep_unknown: bool = False,
    overwrite: bool = False,
    encoding: str | None = None,
    device: str = "auto",
    trust_remote_code: bool = False,
) -> list[Row]:
    """Store labels, and label their words' other uses. Returns each changed word's accuracy or, with no change, all.

    `file` has a `key` and a `label` in each row, and `inventory` is a dictionary. Each may be a frame or a list of
    dicts. `name` is the label for some `clusters` or `senses` of one `word`, and `clear` deletes all its labels.
    `annotator` says whose the labels of sentences are. With `overwrite`, those of an old or a rival sheet count too.
    """
    numbers = [whole_number("--cluster", number, least=1) for number in several(clusters)]
    sense_names = names(senses)
    _check_naming(word, bool(numbers or sense_names), name, clear)
    if annotator is not None:
        annotator = label_in(str(annotator))
        if not annotator or (file is None and from_column is None):
            raise InputError("--annotator names whoever filled in a file or a column. Give a name, and one of those.")
    layout = Layout.at(index)
    dataset, lang = _dataset_and_language(layout, dataset)
    rows = [] if file is None else filled_rows(_source(file, "the labels", lang, encoding), annotator)
    entries = [] if inventory is None else dictionary_entries(_source(inventory, "the inventory", lang, encoding), lang)
    new = entries + [row.label for row in rows if row.label.given_to in ENTRIES]
    embedded = _embedded(layout, dataset, new, device, trust_remote_code) if new else []

    def change(editor: Editor) -> None:
        if word and clear:
            editor.clear(word)
        editor.add_dictionary(entries)
        if from_column is not None:
            editor.add_column(from_column, annotator, overwrite)
        editor.add_rows(rows, keep_unknown, overwrite)
        if word and name:
            editor.name(word, numbers, sense_names, label_in(name))
        editor.add_embeddings(embedded)

    if not (rows or entries or word or from_column is not None):
        return _scores(layout, dataset, [])
    edit = change_labels(layout, dataset, change)
    log.log(NOTICE, "Labels of %s: %s.", dataset, edit.summary if edit.words else "it has those already")
    return _scores(layout, dataset, edit.words)


def _check_naming(word: str | None, has_subjects: bool, name: str | None, clear: bool) -> None:
    if clear and not word:
        raise InputError("--clear deletes one word's labels. Name it with --word.")
    is_begun = has_subjects or name is not None or (word is not None and not clear)
    if is_begun and not (word and has_subjects and isinstance(name, str) and label_in(name)):
        raise InputError("To name clusters or senses, give --word, one or more of --cluster or --sense, and --as.")


def _dataset_and_language(layout: Layout, dataset: str | None) -> tuple[str, str]:
    with open_snapshot(layout) as snapshot:
        name = checked_dataset(snapshot, dataset)
        return name, languages_of_sides(snapshot.manifest.datasets[name].lang)[0]


def _source(given: Any, name: str, lang: str, encoding: str | None) -> Source:
    held: Held = {}
    paths = frames.paths_or_table(given, name, {2: ["key", "label"]}, held)
    if len(paths) != 1:
        raise InputError(f"Give {name} as one file, or as a table that has some rows.")
    return Source(paths[0], name, lang=lang, encoding=encoding, held=held)


def _embedded(layout: Layout, dataset: str, new: list[Label], device: str, trust_remote_code: bool) -> list[Label]:
    from ctxsim.indexer.labels.encoding import embedded_entries

    with open_snapshot(layout, warn=False) as snapshot:
        return embedded_entries(snapshot, dataset, new, device, trust_remote_code)


def _scores(layout: Layout, dataset: str, lemmas: list[str]) -> list[Row]:
    with open_snapshot(layout, warn=False) as snapshot:
        _warn_of_unapplied(snapshot, dataset)
        rows = label_scores(snapshot.connection, dataset, lemmas or None)
        for note in label_notes(snapshot.connection, dataset, rows):
            log.log(NOTICE, "%s", note)
    return rows


def keep_labels_current(layout: Layout, device: str, trust_remote_code: bool) -> None:
    """After a build: encode the dictionaries that it has outdated, and tell of the labels that no longer apply."""
    labelled = [name for name in read_manifest(layout).datasets if layout.labels(name).exists()]
    for dataset in labelled:
        if embedded := _embedded(layout, dataset, [], device, trust_remote_code):
            change_labels(layout, dataset, partial(Editor.add_embeddings, entries=embedded))
        with open_snapshot(layout, warn=False) as snapshot:
            _warn_of_unapplied(snapshot, dataset)


def _warn_of_unapplied(snapshot: Snapshot, dataset: str) -> None:
    for note in unapplied_notes(snapshot.connection, dataset):
        log.warning("%s", note)
