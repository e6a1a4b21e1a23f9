"""The tables behind given_labels, use_labels and label_scores. Only the words whose labels or uses changed are done."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from itertools import compress

import msgspec
import numpy as np
from msgspec.structs import astuple, replace

from ctxsim.query.records.arrays import numbered
from ctxsim.query.records.labels import Label, Labels
from ctxsim.query.senses.embeddings import embedding_model
from ctxsim.query.senses.labels import predicting
from ctxsim.query.senses.labels.words import Lemmas, WordUses
from ctxsim.query.store.contents import Contents
from ctxsim.query.store.database import Connection, delete_rows, insert_arrays, insert_rows
from ctxsim.query.store.files import digest
from ctxsim.query.store.label_files import mended_labels
from ctxsim.query.store.manifest import Manifest

WORD_TABLES = ("ctxsim_given_rows", "ctxsim_labelled_words", "ctxsim_label_rows", "ctxsim_check_rows")
DATASET_TABLES = ("ctxsim_replaced_labels", "ctxsim_label_revisions")
LABEL_TABLES = WORD_TABLES + DATASET_TABLES
SOURCES = """
    SELECT embedder.made_from, tagger.made_from FROM ctxsim_embedders AS embedder
    LEFT JOIN ctxsim_taggers AS tagger USING (dataset) WHERE dataset = ?
"""


def embedder_of(manifest: Manifest, dataset: str) -> str | None:
    """Equal for as long as a dictionary's embeddings can be compared with the data set's."""
    if not (name := embedding_model(manifest, dataset)):
        return None
    model = manifest.models[name]
    return digest(model.id, model.datasets[dataset].space, model.statistics.get(manifest.datasets[dataset].lang))


def sync_labels(connection: Connection, contents: Contents) -> None:
    stored = {name for (name,) in connection.sql("SELECT dataset FROM ctxsim_label_revisions").fetchall()}
    removed = stored - contents.manifest.datasets.keys()
    delete_rows(connection, LABEL_TABLES, "dataset", removed)
    for name in contents.manifest.datasets:
        if name in stored or contents.layout.labels(name).exists():
            store_labels(connection, contents, name, mended_labels(connection, contents.layout, name))


def store_labels(
    connection: Connection, contents: Contents, dataset: str, labels: Labels, lemmas: Lemmas | None = None
) -> None:
    lemmas, by_word = lemmas or Lemmas(connection, contents, dataset), dict[str, list[Label]]()
    for label in labels.given:
        by_word.setdefault(lemma := lemmas.as_stored(label.lemma), []).append(replace(label, lemma=lemma))
    sources = connection.execute(SOURCES, [dataset]).fetchall()
    wanted = {lemma: _made_from(sources, of_word) for lemma, of_word in by_word.items()}
    query = "SELECT lemma, made_from FROM ctxsim_labelled_words WHERE dataset = ?"
    stored = dict(connection.execute(query, [dataset]).fetchall())
    if outdated := [lemma for lemma in stored.keys() | wanted.keys() if stored.get(lemma) != wanted.get(lemma)]:
        for table in WORD_TABLES:
            connection.execute(f"DELETE FROM {table} WHERE dataset = $1 AND lemma IN $2", [dataset, outdated])

    rows, embedder = defaultdict[str, list[tuple[object, ...]]](list), embedder_of(contents.manifest, dataset)
    for lemma, given in by_word.items():
        if stored.get(lemma) == wanted[lemma]:
            continue
        word = lemmas.take_uses(connection, lemma) if lemma in lemmas.all else None
        applies = [word is not None and _applies(label, word, embedder) for label in given]
        rows["ctxsim_given_rows"] += [(*astuple(label), fits) for label, fits in zip(given, applies, strict=True)]
        kinds = False, False
        if word and any(applies):
            labeller = predicting.WordLabeller(word, list(compress(given, applies)))
            _insert_predictions(connection, dataset, labeller)
            rows["ctxsim_check_rows"] += _checks(labeller)
            kinds = labeller.corrects_senses, labeller.rests_on_dictionary
        rows["ctxsim_labelled_words"].append((lemma, wanted[lemma], *kinds))
    delete_rows(connection, DATASET_TABLES, "dataset", [dataset])
    rows["ctxsim_replaced_labels"], rows["ctxsim_label_revisions"] = (
        list(map(astuple, labels.replaced)),
        [(labels.revision,)],
    )
    for table, of_table in rows.items():
        insert_rows(connection, table, ((dataset, *row) for row in of_table))


def _made_from(sources: list[tuple[str, ...]], labels: list[Label]) -> str:
    return digest(predicting.VERSION, sources, hashlib.sha256(msgspec.json.encode(labels)).hexdigest())


def _applies(label: Label, word: WordUses, embedder: str | None) -> bool:
    if label.key:
        return label.key in word.row_of_key
    return label.synset in word.senses if label.synset else label.embedder == embedder


def _insert_predictions(connection: Connection, dataset: str, labeller: predicting.WordLabeller) -> None:
    word, predicted = labeller.word, labeller.predicted()
    columns = {"use_id": word.use_ids, "probability": predicted.probabilities, "is_like_none": predicted.is_like_none}
    for name, keys in (("is_given", labeller.given), ("is_disputed", labeller.disputed)):
        columns[name] = np.array([key in keys for key in word.keys])
    constants = {"dataset": dataset, "lemma": word.lemma}
    insert_arrays(connection, "ctxsim_label_rows", columns, constants, {"label": numbered(predicted.labels)})


def _checks(labeller: predicting.WordLabeller) -> Iterator[tuple[object, ...]]:
    word = labeller.word
    for key, held_out in labeller.held_out().items():
        row = word.row_of_key[key]
        yield word.lemma, int(word.use_ids[row]), labeller.given[key], held_out, float(word.weights[row])
