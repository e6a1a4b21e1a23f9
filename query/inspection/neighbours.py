"""`ctxsim neighbours`: the nearest occurrences or glosses, across all words and data sets."""

from collections.abc import Iterator

import numpy as np

from ctxsim.query.arguments import Row
from ctxsim.query.errors import InputError
from ctxsim.query.inspection.explanations import item_at, marked
from ctxsim.query.store.reading import Snapshot
from ctxsim.query.store.sense_index import SenseIndex
from ctxsim.query.store.vectors import ROWS_PER_READ, Vectors

Found = tuple[object, Row]


def neighbours(
    snapshot: Snapshot,
    dataset: str,
    place: tuple[int, int, int],
    model: str | None,
    layer: int | None,
    glosses: bool,
    top: int,
) -> list[Row]:
    """`place` is the item, slot and word of the occurrence to start from."""
    manifest, (number, slot, word) = snapshot.manifest, place
    slots = len(item_at(snapshot.contents, manifest.dataset(dataset), number).slots)
    if not 1 <= slot <= slots or word not in (1, 2) or top < 1:
        raise InputError(f"In {dataset}, --slot is at most {slots} and --word is 1 or 2. They and --top count from 1.")
    model = manifest.model_or_first(model, dataset)
    layer = manifest.models[model].layers[-1] if layer is None else layer
    row = 2 * (slots * (number - 1) + slot - 1) + word - 1
    own = snapshot.contents.vectors(dataset, model)
    query, start = own.occurrences(layer, slice(row, row + 1)), own.dataset.occurrences()[row]
    searched = [name for name in manifest.datasets if model in manifest.ready_models(name)]
    if glosses and not (searched := [name for name in searched if manifest.senses(model, name)]):
        raise InputError(f"{model} was built without senses. Run `ctxsim index build --senses 5`.")
    snapshot.require_current(searched)
    search = _glosses if glosses else _occurrences
    found: dict[object, Row] = {}
    for name in searched:
        for key, neighbour in search(snapshot.contents.vectors(name, model), layer, query, top + 1):
            found.setdefault(key, neighbour)
    found.pop((start.text, start.span), None)
    return sorted(found.values(), key=lambda neighbour: -neighbour["similarity"])[:top]


def _occurrences(vectors: Vectors, layer: int, query: np.ndarray, top: int) -> Iterator[Found]:
    dataset, occurrences = vectors.dataset, vectors.dataset.occurrences()
    firsts = {(one.text, one.span): row for row, one in reversed(list(enumerate(occurrences)))}
    distinct = np.array(sorted(firsts.values()))
    for start in range(0, len(distinct), ROWS_PER_READ):
        rows = distinct[start : start + ROWS_PER_READ]
        for position, similarity in SenseIndex.of(vectors.occurrences(layer, rows)).nearest(query, top):
            slot, word = divmod(int(rows[position]), 2)
            item, slot = divmod(slot, dataset.slots_per_item)
            one = occurrences[rows[position]]
            place = {"dataset": dataset.name, "item": item + 1, "slot": slot + 1, "word": word + 1}
            yield (one.text, one.span), {"similarity": similarity, **place, "form": one.form, "context": marked(one)}


def _glosses(vectors: Vectors, layer: int, query: np.ndarray, top: int) -> Iterator[Found]:
    assert vectors.dataset.lexicon
    senses = list(vectors.dataset.lexicon.rows())
    # A lemma has the same gloss under each of its five possible part-of-speech tags.
    for row, similarity in vectors.sense_index(layer).nearest(query, 5 * top):
        word, sense = senses[row]
        about = {"lemma": word.lemma, "synset": sense.synset, "definition": sense.definition}
        yield (word.lemma, sense.synset), {"similarity": similarity, **about}
