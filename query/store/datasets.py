"""A data set, with its senses, as a JSON file in the index."""

import json
from dataclasses import replace

from ctxsim.query.records import Dataset, Item, Lexicon, Occurrence, Sense, Slot, Word
from ctxsim.query.store.files import digest, require_intact, sealed_folder
from ctxsim.query.store.layout import Layout
from ctxsim.query.store.manifest import DatasetEntry


def inputs_id(dataset: Dataset) -> str:
    """Equal for data sets that differ in nothing but gold and line numbers."""
    return digest(dataset.slots_per_item, dataset.occurrences())


def save_dataset(layout: Layout, dataset: Dataset, gold_source: str | None) -> DatasetEntry:
    lexicon = dataset.lexicon
    content = {
        "lang": dataset.lang,
        "items": dataset.items,
        "lexicon": lexicon
        and vars(lexicon) | {"senses": list(lexicon.senses.items()), "relations": list(lexicon.relations.items())},
    }
    entry = DatasetEntry(
        id=digest(content),
        inputs_id=inputs_id(dataset),
        lang=dataset.lang,
        items=len(dataset.items),
        slots=dataset.slots_per_item,
        rated=sum(any(slot.gold is not None for slot in item.slots) for item in dataset.items),
        source=dataset.source,
        gold_source=gold_source,
        senses=lexicon.k if lexicon else 0,
        wordnet=lexicon.source if lexicon else None,
    )
    if not layout.dataset(entry.id).exists():
        with sealed_folder(layout.dataset(entry.id)) as scratch:
            (scratch / "dataset.json").write_text(json.dumps(content, ensure_ascii=False), encoding="utf-8")
    return entry


def load_dataset(layout: Layout, name: str, entry: DatasetEntry) -> Dataset:
    require_intact(layout.dataset(entry.id))
    content = json.loads((layout.dataset(entry.id) / "dataset.json").read_bytes())
    items = [
        Item(tuple(Slot(_occurrence(*first), _occurrence(*second), gold) for first, second, gold in slots), line)
        for slots, line in content["items"]
    ]
    dataset = Dataset(name, content["lang"], items, entry.source)
    if not (stored := content["lexicon"]):
        return dataset
    senses = {Word(*word): [Sense(*sense) for sense in found] for word, found in stored["senses"]}
    relations = {(one, other): related for (one, other), related in stored["relations"]}
    return replace(dataset, lexicon=Lexicon(stored["k"], stored["source"], stored["copula"], senses, relations))


def _occurrence(text: str, start: int, end: int, word: list[str]) -> Occurrence:
    return Occurrence(text, start, end, Word(*word))
