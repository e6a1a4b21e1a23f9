"""`ctxsim neighbours`: the nearest uses or glosses, across all words and data sets."""

import logging
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from ctxsim.query.arguments import Row, whole_number
from ctxsim.query.errors import InputError
from ctxsim.query.records.arrays import slices
from ctxsim.query.records.datasets import Dataset, Item
from ctxsim.query.records.uses import Span, Use, Word, marked
from ctxsim.query.senses.contexts import citation
from ctxsim.query.store.contents import Contents
from ctxsim.query.store.embeddings import OrderedEmbeddings
from ctxsim.query.store.manifest import EMBEDDINGS, Manifest
from ctxsim.query.store.reading import Snapshot
from ctxsim.query.store.use_index import UseIndex
from ctxsim.query.store.vectors import ROWS_PER_READ, StoredVectors, layer_position, without_layers
from ctxsim.query.vectors.projection import unit
from ctxsim.query.vectors.search import Nearest, nearest

log = logging.getLogger(__name__)

# A corpus can have one sentence many times, so a search asks for this many times more uses than it shows.
SPARE_NEIGHBOURS = 8
USES = """
    SELECT use_id, text, span_start, span_end, lemma FROM ctxsim_uses
    WHERE dataset = ? AND list_contains(?::INTEGER[], use_id)
"""
KEYS = """
    SELECT use_key(lemma, text, span_start, span_end)
    FROM (SELECT unnest($1) AS lemma, unnest($2) AS text, unnest($3) AS span_start, unnest($4) AS span_end)
"""
SOURCE = """
    SELECT extra, sentence_number, coalesce(id, use_id::VARCHAR)
    FROM ctxsim_use_spans JOIN ctxsim_metadata_rows USING (dataset, metadata_id) WHERE dataset = ? AND use_id = ?
"""
USES_OF_LEMMA = "SELECT use_id::BIGINT - 1 AS row FROM ctxsim_use_columns WHERE dataset = ? AND lower(lemma) = lower(?)"


class Neighbour(NamedTuple):
    """Of those with one `identity`, only the first is shown. A gloss has no `use`."""

    identity: object
    row: Row
    use: Use | None = None


class Search:
    """A search of some data sets, checked. Without a model it takes the first one built for them.

    It compares one layer or, where `layer` is None, embeddings. The first data set decides which.
    """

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
        self._snapshot, self._glosses, self._lemma = snapshot, glosses, lemma
        self._top = whole_number("--top", top, least=1)
        ready = {name: manifest.ready_models(name) for name in datasets}
        having = [name for name in datasets if (model in ready[name] if model else ready[name])]
        self.model = manifest.model_or_first(model, manifest.dataset(next(iter(having or datasets), None)))
        self.datasets = [name for name in datasets if self.model in ready[name]]
        if glosses:
            self.datasets = [name for name in self.datasets if manifest.largest_k(self.model, name)]
            if not self.datasets:
                raise InputError(f"{self.model} was built without senses. Run `ctxsim index build --senses 5`.")
        entry = manifest.models[self.model]
        self.layer: int | None = entry.layers[-1] if layer is None else layer
        layer_position(entry.layers, self.layer)
        if not glosses:
            self._keep_comparable()
            if entry.datasets[self.datasets[0]].keep == EMBEDDINGS:
                if layer is not None:
                    raise without_layers(self.datasets[0])
                self.layer = None

    def _keep_comparable(self) -> None:
        first, space_of = self.datasets[0], partial(_embedding_space, self._snapshot.manifest, self.model)
        if others := [name for name in self.datasets if space_of(name) != space_of(first)]:
            log.warning("Not searched, as their vectors are of another kind than %s's: %s.", first, ", ".join(others))
            self.datasets = [name for name in self.datasets if name not in others]

    def _use_index(self, dataset: str) -> UseIndex | None:
        model = self._snapshot.manifest.models[self.model]
        name = model.datasets[dataset].use_index
        if not name or self.layer != model.layers[-1]:
            return None
        return UseIndex(self._snapshot.contents.layout.use_index(model, name))

    def _embeddings(self, dataset: str) -> OrderedEmbeddings:
        return OrderedEmbeddings(self._snapshot.contents.words_folder(dataset, self.model))

    def start(self, dataset: str, row: int) -> tuple[np.ndarray, tuple[str, Span]]:
        """A stored use's vector, and its text and span."""
        if self.layer is None:
            vector = self._embeddings(dataset).read(slice(row, row + 1))
            use = _published_uses(self._snapshot, dataset, [row])[row]
        elif index := self._use_index(dataset):
            vector, use = index.vector(row), _published_uses(self._snapshot, dataset, [row])[row]
        else:
            vectors = self._snapshot.contents.vectors(dataset, self.model)
            vector, use = vectors.uses(self.layer, np.array([row])), vectors.dataset.uses[row]
        return vector, (use.text, use.span)

    def _search(self, dataset: str, query: np.ndarray) -> Iterator[Neighbour]:
        """One more than are shown, since one may be the use that the search starts from."""
        connection, lemma, top = self._snapshot.connection, self._lemma, self._top + 1
        if self.layer is None:
            search = partial(self._embeddings(dataset).nearest, query, lemma=lemma)
            return _indexed_uses(self._snapshot, dataset, search, top)
        if not self._glosses and (index := self._use_index(dataset)):
            among = connection.execute(USES_OF_LEMMA, [dataset, lemma]).fetchnumpy()["row"] if lemma else None
            return _indexed_uses(self._snapshot, dataset, partial(index.nearest, query, among=among), top)
        vectors = self._snapshot.contents.vectors(dataset, self.model)
        if self._glosses:
            return _glosses(vectors, self.layer, query, lemma, top)
        return _uses_in_shards(dataset, vectors, self.layer, query, lemma, top)

    def nearest(self, query: np.ndarray, but: tuple[str, Span] | None = None) -> list[Row]:
        """`query` is one row. `but` is the text and span that it came from, if that is in the index."""
        found: dict[object, Neighbour] = {}
        for name in self.datasets:
            for neighbour in self._search(name, query):
                found.setdefault(neighbour.identity, neighbour)
        if self._lemma and not found:
            raise InputError(f"Nothing that was searched has the lemma '{self._lemma}'. See the view `uses`.")
        found.pop(but, None)
        best = sorted(found.values(), key=lambda neighbour: -neighbour.row["similarity"])[: self._top]
        rows = [neighbour.row for neighbour in best]
        if uses := [neighbour.use for neighbour in best if neighbour.use]:
            rows = [row | {"key": key} for row, key in zip(rows, _keys(self._snapshot, uses), strict=True)]
        return [row | self._source(row) | {"model": self.model, "layer": self.layer} for row in rows]

    def _source(self, row: Row) -> Row:
        """A gloss has none, and a use that stands in a pair has its item."""
        if "use_id" not in row:
            return {}
        [found] = self._snapshot.connection.execute(SOURCE, [row["dataset"], row["use_id"]]).fetchall()
        return {"source": citation(*found)}


def neighbours(
    snapshot: Snapshot,
    dataset: str,
    location: tuple[int, int, int],
    model: str | None,
    layer: int | None,
    glosses: bool,
    lemma: str | None,
    top: int,
) -> list[Row]:
    """`location` is the item, slot and word of the use to start from."""
    manifest, contents = snapshot.manifest, snapshot.contents
    row = _use_at(contents, manifest.dataset(dataset), *location)
    model = manifest.model_or_first(model, dataset)
    search = Search(snapshot, _in_search_order(manifest, dataset, model), model, layer, glosses, lemma, top)
    return search.nearest(*search.start(dataset, row))


def _in_search_order(manifest: Manifest, start: str, model: str) -> list[str]:
    """The first decides what is compared, so it is of the same kind as the one that the search starts from."""
    space_of = partial(_embedding_space, manifest, model)
    return sorted(manifest.datasets, key=lambda name: space_of(name) != space_of(start))


def _embedding_space(manifest: Manifest, model: str, dataset: str) -> tuple[str | None, str] | None:
    """Equal for data sets whose vectors can be compared. None for those that keep layers."""
    build_state = manifest.models[model].datasets.get(dataset)
    if not build_state or build_state.keep != EMBEDDINGS:
        return None
    return build_state.space, manifest.datasets[dataset].lang


def item_at(contents: Contents, dataset: str, number: int) -> Item:
    items = contents.dataset(dataset).items
    if not 1 <= number <= len(items):
        raise InputError(f"{dataset} has no item {number}. Give a number from 1 to {len(items)}.")
    return items[number - 1]


def _use_at(contents: Contents, name: str, number: int, slot: int, word: int) -> int:
    """In a data set of single uses, `number` is a use_id."""
    entry = contents.manifest.datasets[name]
    if not entry.items:
        if not 1 <= number <= (entry.uses or 0) or (slot, word) != (1, 1):
            raise InputError(f"{name} holds single uses. Give a use_id from 1 to {entry.uses}, and no more.")
        return number - 1
    slots = item_at(contents, name, number).slots
    if not 1 <= slot <= len(slots) or word not in (1, 2):
        raise InputError(f"In {name}, --slot is at most {len(slots)} and --word is 1 or 2. They count from 1.")
    return slots[slot - 1].left if word == 1 else slots[slot - 1].right


def _location_of(dataset: Dataset, sides: np.ndarray, row: int) -> Row:
    """The first pair that a use stands in or, if there is none, its use_id."""
    if not len(locations := np.argwhere(sides == row)):
        return {"use_id": row + 1}
    slot, word = locations[0].tolist()
    item, slot = divmod(slot, dataset.slots_per_item)
    return {"item": item + 1, "slot": slot + 1, "word": word + 1}


def _distinct_rows(dataset: Dataset, lemma: str | None) -> np.ndarray:
    firsts: dict[object, int] = {}
    for row, use in enumerate(dataset.uses):
        if not lemma or use.lemma.lower() == lemma.lower():
            firsts.setdefault((use.text, use.span), row)
    return np.array(list(firsts.values()), int)


def _uses_in_shards(
    name: str, vectors: StoredVectors, layer: int, query: np.ndarray, lemma: str | None, top: int
) -> Iterator[Neighbour]:
    dataset, sides, rows = vectors.dataset, vectors.dataset.sides(), _distinct_rows(vectors.dataset, lemma)
    parts = (rows[part] for part in slices(len(rows), ROWS_PER_READ))
    for row, cosine in nearest(((part, unit(vectors.uses(layer, part)) @ unit(query)[0]) for part in parts), top):
        yield _neighbour(dataset.uses[row], cosine, {"dataset": name} | _location_of(dataset, sides, row))


def _indexed_uses(snapshot: Snapshot, name: str, search: Callable[[int], Nearest], top: int) -> Iterator[Neighbour]:
    wanted = SPARE_NEIGHBOURS * top
    while True:
        found = search(wanted)
        uses = _published_uses(snapshot, name, [row for row, _ in found])
        if len(found) < wanted or len({(use.text, use.span) for use in uses.values()}) >= top:
            return (_neighbour(uses[row], cosine, {"dataset": name, "use_id": row + 1}) for row, cosine in found)
        wanted *= SPARE_NEIGHBOURS


def _neighbour(use: Use, similarity: float, location: Row) -> Neighbour:
    row = {"similarity": similarity, **location, "form": use.form, "context": marked(use)}
    return Neighbour((use.text, use.span), row, use)


def _published_uses(snapshot: Snapshot, dataset: str, rows: list[int]) -> dict[int, Use]:
    stored = snapshot.connection.execute(USES, [dataset, [row + 1 for row in rows]]).fetchall()
    return {use_id - 1: Use(text, start, end, Word(lemma)) for use_id, text, start, end, lemma in stored}


def _keys(snapshot: Snapshot, uses: list[Use]) -> list[str]:
    columns = zip(*((use.lemma, use.text, use.start, use.end) for use in uses), strict=True)
    return [key for (key,) in snapshot.connection.execute(KEYS, list(map(list, columns))).fetchall()]


def _glosses(vectors: StoredVectors, layer: int, query: np.ndarray, lemma: str | None, top: int) -> Iterator[Neighbour]:
    assert vectors.first_senses
    senses = vectors.first_senses.rows
    # A lemma has the same gloss under each of its five possible part-of-speech tags.
    for row, similarity in vectors.sense_index(layer).nearest(query, len(senses) if lemma else 5 * top):
        sense, word = senses[row], senses[row].lemma or ""
        about = {"lemma": word, "synset": sense.synset, "definition": sense.definition}
        if not lemma or word.lower() == lemma.lower():
            yield Neighbour((word, sense.synset), {"similarity": similarity, **about})
