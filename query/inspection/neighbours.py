"""`ctxsim neighbours`: the nearest uses or glosses, across all words and data sets."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ctxsim.query.arguments import Row, whole_number
from ctxsim.query.errors import InputError
from ctxsim.query.inspection.explanations import item_at
from ctxsim.query.records import Dataset, Use, marked
from ctxsim.query.scoring.sense_index import SenseIndex
from ctxsim.query.store.contents import Contents
from ctxsim.query.store.reading import Snapshot
from ctxsim.query.store.vectors import ROWS_PER_READ, StoredVectors, layer_position

Found = tuple[object, Row]


class Search:
    """A search of some data sets, checked. Without a model it takes the first one built for them."""

    def __init__(
        self,
        snapshot: Snapshot,
        datasets: list[str],
        model: str | None,
        layer: int | None,
        glosses: bool,
        lemma: str | None,
        top: int,
    ) -> None:
        manifest = snapshot.manifest
        self._contents, self._glosses, self._lemma = snapshot.contents, glosses, lemma
        self._top = whole_number("--top", top, least=1)
        ready = {name: manifest.ready_models(name) for name in datasets}
        having = [name for name in datasets if (model in ready[name] if model else ready[name])]
        self.model = manifest.model_or_first(model, manifest.dataset(next(iter(having or datasets), None)))
        self.datasets = [name for name in datasets if self.model in ready[name]]
        if glosses:
            self.datasets = [name for name in self.datasets if manifest.largest_k(self.model, name)]
            if not self.datasets:
                raise InputError(f"{self.model} was built without senses. Run `ctxsim index build --senses 5`.")
        stored = manifest.models[self.model].layers
        self.layer = stored[-1] if layer is None else layer
        layer_position(stored, self.layer)

    def nearest(self, query: np.ndarray, but: Use | None = None) -> list[Row]:
        """`query` is one row. `but` is the use that it came from, if that is in the index."""
        found: dict[object, Row] = {}
        for name in self.datasets:
            vectors = self._contents.vectors(name, self.model)
            search = _glosses if self._glosses else partial(_uses, name)
            for key, neighbour in search(vectors, self.layer, query, self._lemma, self._top + 1):
                found.setdefault(key, neighbour)
        if self._lemma and not found:
            raise InputError(f"Nothing that was searched has the lemma '{self._lemma}'. See the view `uses`.")
        found.pop(but and (but.text, but.span), None)
        return sorted(found.values(), key=lambda neighbour: -neighbour["similarity"])[: self._top]


def neighbours(
    snapshot: Snapshot,
    dataset: str,
    place: tuple[int, int, int],
    model: str | None,
    layer: int | None,
    glosses: bool,
    lemma: str | None,
    top: int,
) -> list[Row]:
    """`place` is the item, slot and word of the use to start from."""
    manifest, contents = snapshot.manifest, snapshot.contents
    row = _use_at(contents, manifest.dataset(dataset), *place)
    model = manifest.model_or_first(model, dataset)
    search = Search(snapshot, list(manifest.datasets), model, layer, glosses, lemma, top)
    query = contents.vectors(dataset, model).uses(search.layer, np.array([row]))
    return search.nearest(query, but=contents.dataset(dataset).uses[row])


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


def _uses(
    name: str, vectors: StoredVectors, layer: int, query: np.ndarray, lemma: str | None, top: int
) -> Iterator[Found]:
    dataset, sides = vectors.dataset, vectors.dataset.sides()
    firsts: dict[object, int] = {}
    for row, use in enumerate(dataset.uses):
        if not lemma or use.lemma.lower() == lemma.lower():
            firsts.setdefault((use.text, use.span), row)
    distinct = np.array(list(firsts.values()))
    for start in range(0, len(distinct), ROWS_PER_READ):
        rows = distinct[start : start + ROWS_PER_READ]
        for position, similarity in SenseIndex.of(vectors.uses(layer, rows)).nearest(query, top):
            row = int(rows[position])
            use, place = dataset.uses[row], {"dataset": name} | _place_of(dataset, sides, row)
            yield (use.text, use.span), {"similarity": similarity, **place, "form": use.form, "context": marked(use)}


def _glosses(vectors: StoredVectors, layer: int, query: np.ndarray, lemma: str | None, top: int) -> Iterator[Found]:
    assert vectors.glossary
    senses = list(vectors.glossary.rows())
    # A lemma has the same gloss under each of its five possible part-of-speech tags.
    for row, similarity in vectors.sense_index(layer).nearest(query, len(senses) if lemma else 5 * top):
        word, sense = senses[row]
        about = {"lemma": word.lemma, "synset": sense.synset, "definition": sense.definition}
        if not lemma or word.lemma.lower() == lemma.lower():
            yield (word.lemma, sense.synset), {"similarity": similarity, **about}
