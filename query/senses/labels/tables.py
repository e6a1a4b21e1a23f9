"""The tables behind given_labels, use_labels and label_scores. Only the words whose labels or uses changed are done."""

import hashlib
from itertools import compress

import msgspec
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

WORD_TABLES = ("ctxsim_given_rows", "ctxsim_labelled_words", "ctxsim_label_rows")
LABEL_TABLES = (*WORD_TABLES, "ctxsim_label_revisions")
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
    if outdated := [lemma for lemma in stored if stored[lemma] != wanted.get(lemma)]:
        for table in WORD_TABLES:
            connection.execute(f"DELETE FROM {table} WHERE dataset = $1 AND lemma IN $2", [dataset, outdated])

    given_rows, word_rows, embedder = [], [], embedder_of(contents.manifest, dataset)
    for lemma, given in by_word.items():
        if stored.get(lemma) == wanted[lemma]:
            continue
        word = lemmas.take_uses(connection, lemma) if lemma in lemmas.all else None
        applies = [word is not None and _applies(label, word, embedder) for label in given]
        given_rows += [(dataset, *astuple(label), is_applied) for label, is_applied in zip(given, applies, strict=True)]
        score = predicting.Score(0, 0, None, None)
        if word and any(applies):
            labeller = predicting.WordLabeller(word, list(compress(given, applies)))
            _insert_predictions(connection, dataset, word, labeller.predicted())
            score = labeller.score()
        word_rows.append((dataset, lemma, wanted[lemma], *score))
    insert_rows(connection, "ctxsim_given_rows", given_rows)
    insert_rows(connection, "ctxsim_labelled_words", word_rows)
    delete_rows(connection, ["ctxsim_label_revisions"], "dataset", [dataset])
    connection.execute("INSERT INTO ctxsim_label_revisions VALUES (?, ?)", [dataset, labels.revision])


def _made_from(sources: list[tuple[str, ...]], labels: list[Label]) -> str:
    return digest(predicting.VERSION, sources, hashlib.sha256(msgspec.json.encode(labels)).hexdigest())


def _applies(label: Label, word: WordUses, embedder: str | None) -> bool:
    if label.key:
        return label.key in word.row_of_key
    return label.synset in word.senses if label.synset else label.embedder == embedder


def _insert_predictions(connection: Connection, dataset: str, word: WordUses, predicted: predicting.Predicted) -> None:
    columns = {"use_id": word.use_ids, "probability": predicted.probabilities}
    columns |= {"is_given": predicted.is_given, "is_like_none": predicted.is_like_none}
    constants = {"dataset": dataset, "lemma": word.lemma}
    insert_arrays(connection, "ctxsim_label_rows", columns, constants, {"label": numbered(predicted.labels)})
