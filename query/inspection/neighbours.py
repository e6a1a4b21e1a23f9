"""`ctxsim neighbours`: the nearest uses or glosses, across all words and data sets."""

from collections.abc import Iterator

import numpy as np

from ctxsim.query.arguments import Row
from ctxsim.query.errors import InputError
from ctxsim.query.inspection.explanations import item_at
from ctxsim.query.records import Dataset, marked
from ctxsim.query.scoring.sense_index import SenseIndex
from ctxsim.query.store.contents import Contents
from ctxsim.query.store.reading import Snapshot
from ctxsim.query.store.vectors import ROWS_PER_READ, StoredVectors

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
    """`place` is the item, slot and word of the use to start from."""
    manifest, contents = snapshot.manifest, snapshot.contents
    row = _use_at(contents, manifest.dataset(dataset), *place)
    if top < 1:
        raise InputError("--top counts from 1. Give the number of neighbours to list.")
    model = manifest.model_or_first(model, dataset)
    layer = manifest.models[model].layers[-1] if layer is None else layer
    query, start = contents.vectors(dataset, model).uses(layer, np.array([row])), contents.dataset(dataset).uses[row]
    searched = [name for name in manifest.datasets if model in manifest.ready_models(name)]
    if glosses and not (searched := [name for name in searched if manifest.largest_k(model, name)]):
        raise InputError(f"{model} was built without senses. Run `ctxsim index build --senses 5`.")
    found: dict[object, Row] = {}
    for name in searched:
        vectors = contents.vectors(name, model)
        nearest = _glosses(vectors, layer, query, top) if glosses else _uses(name, vectors, layer, query, top + 1)
        for key, neighbour in nearest:
            found.setdefault(key, neighbour)
    found.pop((start.text, start.span), None)
    return sorted(found.values(), key=lambda neighbour: -neighbour["similarity"])[:top]


def _use_at(contents: Contents, name: str, number: int, slot: int, word: int) -> int:
    """In a data set of single uses, `number` is the use's own."""
    dataset = contents.dataset(name)
    if not dataset.items:
        if not 1 <= number <= len(dataset.uses) or (slot, word) != (1, 1):
            raise InputError(f"{name} holds single uses. Give a use_id from 1 to {len(dataset.uses)}, and no more.")
        return number - 1
    slots = item_at(contents, name, number).slots
    if not 1 <= slot <= len(slots) or word not in (1, 2):
        raise InputError(f"In {name}, --slot is at most {len(slots)} and --word is 1 or 2. They count from 1.")
    return slots[slot - 1].left if word == 1 else slots[slot - 1].right


def _place_of(dataset: Dataset, sides: np.ndarray, row: int) -> Row:
    """Where a use is first compared or, if it never is, its own number."""
    if not len(places := np.argwhere(sides == row)):
        return {"use_id": row + 1}
    slot, word = places[0].tolist()
    item, slot = divmod(slot, dataset.slots_per_item)
    return {"item": item + 1, "slot": slot + 1, "word": word + 1}


def _uses(name: str, vectors: StoredVectors, layer: int, query: np.ndarray, top: int) -> Iterator[Found]:
    dataset, sides = vectors.dataset, vectors.dataset.sides()
    firsts: dict[object, int] = {}
    for row, use in enumerate(dataset.uses):
        firsts.setdefault((use.text, use.span), row)
    distinct = np.array(list(firsts.values()))
    for start in range(0, len(distinct), ROWS_PER_READ):
        rows = distinct[start : start + ROWS_PER_READ]
        for position, similarity in SenseIndex.of(vectors.uses(layer, rows)).nearest(query, top):
            row = int(rows[position])
            use, place = dataset.uses[row], {"dataset": name} | _place_of(dataset, sides, row)
            yield (use.text, use.span), {"similarity": similarity, **place, "form": use.form, "context": marked(use)}


def _glosses(vectors: StoredVectors, layer: int, query: np.ndarray, top: int) -> Iterator[Found]:
    assert vectors.glossary
    senses = list(vectors.glossary.rows())
    # A lemma has the same gloss under each of its five possible part-of-speech tags.
    for row, similarity in vectors.sense_index(layer).nearest(query, 5 * top):
        word, sense = senses[row]
        about = {"lemma": word.lemma, "synset": sense.synset, "definition": sense.definition}
        yield (word.lemma, sense.synset), {"similarity": similarity, **about}
