"""Format 1, frozen. Its records are stored by position, so every position is spelt out here, and none may change."""

import json
from pathlib import Path
from typing import Any

from ctxsim.query.records.datasets import Dataset, Pair, PairRow
from ctxsim.query.records.uses import Use, Word
from ctxsim.query.store.manifest import BuildState, DatasetEntry, Manifest, ModelEntry, SystemEntry
from ctxsim.query.store.origins import Reading
from ctxsim.query.wordnet.inventory import Inventory
from ctxsim.query.wordnet.languages import language_in_name
from ctxsim.query.wordnet.senses import Sense

DATASET_FILE = "dataset.json"
# Each data set has an inventory of its own, inside its own file.
INVENTORY_PREFIX = "format 1: "
COLUMNS = {
    "datasets": "dataset lang items slots is_binary source content_id inputs_id",
    "items": "dataset item line pair item_key",
    "slots": "dataset item slot gold",
    "occurrences": "dataset item slot word lemma pos form text span_start span_end",
    "senses": "dataset sense_row lemma pos synset definition rank pos_rank",
    "sense_relations": "dataset synset1 synset2 relation value",
    "measures": "id dataset model layer method made_from",
    "scores": "id item slot sim",
    "sense_choices": "id item slot word sense_row",
    "system_runs": "dataset system protocol dev_overlap missing_models note made_from",
    "system_predictions": "dataset system item slot sim change",
    "system_intervals": "dataset system metric value ci_low ci_high n resamples",
}


def manifest(stored: dict[str, Any]) -> Manifest:
    datasets = {name: _dataset_entry(name, entry) for name, entry in stored["datasets"].items()}
    models = {name: _model_entry(entry, datasets) for name, entry in stored["models"].items()}
    return Manifest(
        datasets=datasets,
        inventories={entry.inventory: entry.id for entry in datasets.values() if entry.inventory},
        models=models,
        methods=stored["methods"],
        systems={
            name: SystemEntry(entry["recipe"], entry["dev"], entry["allow_missing"])
            for name, entry in stored["systems"].items()
        },
        vector_folders={name: [models[name].id, *entry["earlier_ids"]] for name, entry in stored["models"].items()},
    )


def _dataset_entry(name: str, stored: dict[str, Any]) -> DatasetEntry:
    # Format 1 does not say whether the language was given. It was, unless a name's ending or the default explains it.
    inferred = language_in_name(name) or language_in_name(Path(stored["source"]).stem) or "en"
    given_lang = None if stored["lang"] == inferred else stored["lang"]
    return DatasetEntry(
        id=stored["id"],
        records=stored["id"],
        inputs_id=stored["inputs_id"],
        lang=stored["lang"],
        uses=0,  # Format 1 does not count them.
        items=stored["items"],
        slots=stored["slots"],
        rated=stored["rated"],
        source=stored["source"],
        reading=Reading(stored["source"], stored["gold_source"], given_lang),
        k=stored["senses"],
        inventory=INVENTORY_PREFIX + stored["id"] if stored["senses"] else None,
        wordnet=stored["wordnet"],
    )


def _model_entry(stored: dict[str, Any], datasets: dict[str, DatasetEntry]) -> ModelEntry:
    build_states = {
        name: BuildState(
            dataset_id=state["dataset_id"],
            has_glosses=state["senses"],
            sense_index=state["dataset_id"] if state["senses"] else None,
            gloss_template=state["gloss_template"],
            cut_texts=state["cut_texts"],
            unknown_targets=state["unknown_targets"],
        )
        for name, state in stored["datasets"].items()
    }
    languages = [datasets[name].lang for name, state in build_states.items() if state.dataset_id == datasets[name].id]
    facts = ("revision", "precision", "layers", "depth", "width", "left_to_right", "device", "libraries")
    return ModelEntry(
        **{name: stored[name] for name in facts}, datasets=build_states, statistics={lang: lang for lang in languages}
    )


def is_dataset(folder: Path) -> bool:
    return (folder / DATASET_FILE).exists()


def is_inventory(name: str) -> bool:
    return name.startswith(INVENTORY_PREFIX)


def dataset(folder: Path) -> Dataset:
    return _dataset(json.loads((folder / DATASET_FILE).read_bytes()))


def _dataset(stored: dict[str, Any]) -> Dataset:
    rows = (
        PairRow(pairs=tuple(Pair(_use(left), _use(right), gold) for left, right, gold in slots), line=line)
        for slots, line in stored["items"]
    )
    return Dataset.of_pairs(stored["lang"], rows)


def _use(stored: list[Any]) -> Use:
    text, start, end, (lemma, pos) = stored
    return Use(text=text, start=start, end=end, word=Word(lemma=lemma, pos=pos))


def inventory(folder: Path) -> Inventory:
    stored = json.loads((folder / DATASET_FILE).read_bytes())
    lexicon = stored["lexicon"]
    senses = {
        Word(lemma=lemma, pos=pos): [
            Sense(synset=synset, definition=definition, rank=rank, pos_rank=pos_rank)
            for synset, definition, rank, pos_rank in found
        ]
        for (lemma, pos), found in lexicon["senses"]
    }
    return Inventory(
        lang=stored["lang"],
        source=lexicon["source"],
        copula=lexicon["copula"],
        senses=senses,
        relations={tuple(synsets): values for synsets, values in lexicon["relations"]},
        word_depths=dict.fromkeys(senses, lexicon["k"]),
        pair_depths={(pair.left.word, pair.right.word): lexicon["k"] for pair in _dataset(stored).pairs()},
    )
