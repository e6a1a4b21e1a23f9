"""The tables behind use_senses."""

import math
from collections.abc import Iterator
from operator import attrgetter

import numpy as np

from ctxsim.query.records.arrays import batches, groups
from ctxsim.query.senses.tags import accuracy_note
from ctxsim.query.similarity.systems.model_names import matching_model
from ctxsim.query.similarity.systems.recipes import usual_tagger, usual_topic_model
from ctxsim.query.store.contents import Contents
from ctxsim.query.store.database import Connection, delete_rows, insert_arrays, insert_rows
from ctxsim.query.store.files import digest
from ctxsim.query.store.manifest import Manifest
from ctxsim.query.vectors.tagger import Tagger, Tags

# Raise this when the method changes, so that every data set is tagged again.
VERSION = 2
TABLES = ("ctxsim_taggers", "ctxsim_candidate_rows", "ctxsim_tag_rows")
SENSE_FIELDS = attrgetter("lemma", "pos", "synset", "key", "definition", "frequency", "rank", "words")
# At a time. Each use takes a cell for every sense of the word that has the most.
MOST_USES_TAGGED = 32_768


def tagging_model(manifest: Manifest, dataset: str) -> str | None:
    """The usual one if the index has it, and otherwise the first built that can tag."""
    able = [name for name in manifest.ready_models(dataset) if manifest.models[name].datasets[dataset].has_candidates]
    return (matching_model(usual_tagger(manifest.datasets[dataset].lang), able) or able[0]) if able else None


def topic_model(manifest: Manifest, dataset: str, tagger: str) -> str | None:
    usual = usual_topic_model(manifest.datasets[dataset].lang)
    return matching_model(usual, list(manifest.topic_models(dataset, tagger)))


def _made_from(manifest: Manifest, dataset: str, tagger: str) -> str:
    topics = [manifest.topics[dataset][name].id] if (name := topic_model(manifest, dataset, tagger)) else []
    return digest(VERSION, manifest.made_from(dataset, tagger), *topics)


def _wanted(manifest: Manifest) -> list[tuple[str, str, str]]:
    models = {name: tagging_model(manifest, name) for name in manifest.datasets}
    return [(name, model, _made_from(manifest, name, model)) for name, model in models.items() if model]


def _stored(connection: Connection) -> list[tuple[str, str, str]]:
    return connection.sql("SELECT dataset, model, made_from FROM ctxsim_taggers").fetchall()


def drop_outdated(connection: Connection, contents: Contents) -> list[str]:
    wanted = _wanted(contents.manifest)
    outdated = [tagger[0] for tagger in _stored(connection) if tagger not in wanted]
    delete_rows(connection, TABLES, "dataset", outdated)
    return outdated


def store_missing(connection: Connection, contents: Contents) -> list[str]:
    stored = _stored(connection)
    missing = [tagger for tagger in _wanted(contents.manifest) if tagger not in stored]
    for tagger in missing:
        _store(connection, contents, *tagger)
    return [tagger[0] for tagger in missing]


def _store(connection: Connection, contents: Contents, dataset: str, model: str, made_from: str) -> None:
    vectors = contents.vectors(dataset, model)
    space, candidates, tagger = vectors.space, vectors.candidates, Tagger(vectors)
    if not (space and candidates):  # A lost inventory, which the build that is under way has yet to fill.
        return
    note = accuracy_note(space, vectors.lang, contents.manifest.tagged_from(dataset, model))
    insert_rows(connection, "ctxsim_taggers", [(dataset, model, space.name, note, made_from)])
    senses = ((dataset, row, *SENSE_FIELDS(sense)) for row, sense in enumerate(candidates.rows))
    insert_rows(connection, "ctxsim_candidate_rows", senses)
    reader = topic_model(contents.manifest, dataset, model)
    topics = contents.topics(dataset, model, reader) if reader else None
    _, lemmas = vectors.dataset.uses.lemmas()
    # A key's first eight bytes give its order. In that order, any part of a frequent word's uses is a random sample.
    keys = vectors.dataset.targets().keys.view(">u8")[::2]
    uses_by_lemma = [uses[keys[uses].argsort(kind="stable")] for uses in groups(lemmas)]
    for uses in whole_words(uses_by_lemma, min(vectors.embeddings_per_read, MOST_USES_TAGGED)):
        tags = tagger.tag_together(uses, lemmas[uses], keys[uses].astype(np.uint64), topics)
        tags, uses = Tags(*(column[uses.argsort()] for column in tags)), np.sort(uses)
        ranks = np.argsort(-tags.probabilities, axis=1, kind="stable").argsort(axis=1) + 1
        filled = tags.rows >= 0
        positions, _ = np.nonzero(filled)
        columns = {
            "use_id": uses[positions] + 1,
            "sense_row": tags.rows[filled],
            "similarity": tags.cosines[filled],
            "probability": tags.probabilities[filled],
            "rank": ranks[filled],
            "listed": tags.listed[positions],
        }
        insert_arrays(connection, "ctxsim_tag_rows", columns, {"dataset": dataset})


def whole_words(uses_by_lemma: list[np.ndarray], size: int) -> Iterator[np.ndarray]:
    """At most `size` uses at a time. Only a lemma that has more is cut, into equal parts."""
    for uses in map(np.concatenate, batches(uses_by_lemma, len, size)):
        yield from np.array_split(uses, math.ceil(len(uses) / size))
