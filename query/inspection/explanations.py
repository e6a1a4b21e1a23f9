"""`ctxsim explain`: why an item scores as it does."""

import logging
from collections.abc import Iterator

import numpy as np

from ctxsim.query.api.arguments import Row
from ctxsim.query.api.errors import InputError, unknown
from ctxsim.query.inspection.tags import NEAREST_GLOSSES, senses_of_item, tagger_note, tell_accuracy
from ctxsim.query.records.datasets import Item, Pair, by_text
from ctxsim.query.records.uses import marked
from ctxsim.query.scoring.chunks import Candidates
from ctxsim.query.scoring.names import PAPER_K, Method, is_method, k_of
from ctxsim.query.scoring.scorer import Scorer
from ctxsim.query.store.contents import Contents
from ctxsim.query.store.database import fetch_rows
from ctxsim.query.store.reading import Snapshot

log = logging.getLogger(__name__)

BY_LAYER = """
    SELECT layer, method, list(sim ORDER BY slot) AS sims FROM predictions
    WHERE dataset = ? AND item = ? AND model = ? AND list_contains(?, method) GROUP BY ALL ORDER BY method, layer
"""
BY_SYSTEM = """
    SELECT system, list(sim ORDER BY slot) AS sims FROM system_predictions
    WHERE dataset = ? AND item = ? GROUP BY ALL ORDER BY system
"""


def item_at(contents: Contents, dataset: str, number: int) -> Item:
    items = contents.dataset(dataset).items
    if not 1 <= number <= len(items):
        raise InputError(f"{dataset} has no item {number}. Give a number from 1 to {len(items)}.")
    return items[number - 1]


def usual_method(scorer: Scorer) -> str:
    return f"sense-mean-k{min(PAPER_K, scorer.k)}" if scorer.k else "cosine"


def explain(
    snapshot: Snapshot, dataset: str, number: int, model: str | None, layer: int | None, method: str | None
) -> dict[str, list[Row]]:
    item = item_at(snapshot.contents, snapshot.manifest.paired_dataset(dataset), number)
    is_about_method = bool(method and k_of(method))
    model = snapshot.manifest.model_or_first(model, dataset)
    scorer = snapshot.contents.scorer(dataset, model)
    method = method or usual_method(scorer)
    layer = scorer.available.usual_layer(method) if layer is None else layer
    by_layer = fetch_rows(snapshot.connection, BY_LAYER, [dataset, number, model, ["cosine", method]])
    if method not in {row["method"] for row in by_layer}:
        fix = f"Store it with `ctxsim score --method {method}`." if is_method(method) else ""
        stored = snapshot.connection.execute("SELECT DISTINCT method FROM measures WHERE model = ?", [model]).fetchall()
        raise unknown("stored method", method, [name for (name,) in stored], fix)
    by_system = fetch_rows(snapshot.connection, BY_SYSTEM, [dataset, number])
    if tagger_note(snapshot, dataset) and not is_about_method:
        tell_accuracy(snapshot, dataset)
        senses = list(_tagged_senses(snapshot, dataset, number))
    elif senses := list(candidate_senses(scorer, number, layer, method if is_method(method) else "cosine")):
        log.warning("%s", NEAREST_GLOSSES)
    return {
        "contexts": list(_contexts(list(map(scorer.dataset.pair, item.slots)))),
        "senses": senses,
        "layers": [{"model": model} | _by_slot(row) for row in by_layer],
        "systems": list(map(_by_slot, by_system)),
    }


def _tagged_senses(snapshot: Snapshot, dataset: str, number: int) -> Iterator[Row]:
    """With every key that candidate_senses gives."""
    for row in senses_of_item(snapshot, dataset, number):
        about = {key: row[key] for key in ("slot", "word", "form", "synset", "probability", "similarity")}
        yield about | {"candidate": True, "chosen": row["rank"] == 1, "definition": row["definition"]}


def _by_slot(row: Row) -> Row:
    sims = row.pop("sims")
    return row | ({"sim": sims[0]} if len(sims) == 1 else {"sim1": sims[0], "sim2": sims[1]})


def _contexts(pairs: list[Pair]) -> Iterator[Row]:
    for position, pair in enumerate(pairs, 1):
        for uses in by_text(pair):
            words = ", ".join(use.word.lemma for use in uses)
            yield {"slot": position, "words": words, "gold": pair.gold, "context": marked(*uses)}


def candidate_senses(scorer: Scorer, number: int, layer: int, name: str) -> Iterator[Row]:
    """Each target's senses, with their cosine to it. `chosen` marks the nearest of those that the method may use."""
    if reason := scorer.available.why_not(layer, name):
        raise InputError(reason)
    if not scorer.grid:
        return
    method, slots = Method.named(name), scorer.dataset.slots_per_item
    chunk = scorer.chunk(layer, slice(slots * (number - 1), slots * number), method.standardised)
    candidates = method.candidates if method.candidates.k else Candidates(scorer.k, by_pos=False)
    chosen, allowed = chunk.nearest(candidates), chunk.allowed(candidates)
    for (slot, side), use in np.ndenumerate(chunk.sides):
        for column, row in enumerate(row for row in chunk.sense_rows[use] if row >= 0):
            sense = scorer.grid.senses[row]
            yield {
                "slot": slot + 1,
                "word": side + 1,
                "form": scorer.dataset.uses[chunk.use_rows[use]].form,
                "synset": sense.synset,
                "similarity": float(chunk.all_sense_cosines[use, column]),
                "candidate": bool(allowed[use, column]),
                "chosen": bool(row == chosen[use] and method.candidates.k),
                "definition": sense.definition,
            }
