"""`ctxsim explain`: why an item scores as it does."""

from collections.abc import Iterator

import numpy as np

from ctxsim.query.arguments import Row
from ctxsim.query.errors import InputError, unknown
from ctxsim.query.records import Item, Pair, by_text, marked
from ctxsim.query.scoring.chunks import Candidates
from ctxsim.query.scoring.names import PAPER_K, Method, is_method
from ctxsim.query.scoring.scorer import Scorer
from ctxsim.query.store.contents import Contents
from ctxsim.query.store.database import fetch_rows
from ctxsim.query.store.reading import Snapshot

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
    model = snapshot.manifest.model_or_first(model, dataset)
    scorer = snapshot.contents.scorer(dataset, model)
    layer = scorer.source.layers[-1] if layer is None else layer
    method = method or usual_method(scorer)
    by_layer = fetch_rows(snapshot.connection, BY_LAYER, [dataset, number, model, ["cosine", method]])
    if method not in {row["method"] for row in by_layer}:
        fix = f"Store it with `ctxsim score --method {method}`." if is_method(method) else ""
        stored = snapshot.connection.execute("SELECT DISTINCT method FROM measures WHERE model = ?", [model]).fetchall()
        raise unknown("stored method", method, [name for (name,) in stored], fix)
    by_system = fetch_rows(snapshot.connection, BY_SYSTEM, [dataset, number])
    return {
        "contexts": list(_contexts(list(map(scorer.dataset.pair, item.slots)))),
        "senses": list(candidate_senses(scorer, number, layer, method if is_method(method) else "cosine")),
        "layers": [{"model": model} | _by_slot(row) for row in by_layer],
        "systems": list(map(_by_slot, by_system)),
    }


def _by_slot(row: Row) -> Row:
    sims = row.pop("sims")
    return row | ({"sim": sims[0]} if len(sims) == 1 else {"sim1": sims[0], "sim2": sims[1]})


def _contexts(pairs: list[Pair]) -> Iterator[Row]:
    for place, pair in enumerate(pairs, 1):
        for uses in by_text(pair):
            words = ", ".join(use.word.lemma for use in uses)
            yield {"slot": place, "words": words, "gold": pair.gold, "context": marked(*uses)}


def candidate_senses(scorer: Scorer, number: int, layer: int, name: str) -> Iterator[Row]:
    """Each target's senses, with their cosine to it. `chosen` marks the nearest of those that the method may use."""
    if obstacle := scorer.obstacle(layer, name):
        raise InputError(obstacle)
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
