"""`ctxsim explain`: why a pair scores as it does, and what is known of a single use."""

import logging
from collections.abc import Iterator

import numpy as np

from ctxsim.query.arguments import Row
from ctxsim.query.errors import InputError, unknown
from ctxsim.query.records.datasets import Pair, by_text
from ctxsim.query.records.uses import marked
from ctxsim.query.senses.labels.words import WordUses
from ctxsim.query.senses.neighbours import item_at
from ctxsim.query.senses.tags import NEAREST_GLOSSES, senses_of_item, tagger_note, tell_accuracy
from ctxsim.query.senses.words import checked_dataset
from ctxsim.query.similarity.chunks import Candidates
from ctxsim.query.similarity.measures import stored_scorer
from ctxsim.query.similarity.method_names import PAPER_K, Method, is_method, k_of
from ctxsim.query.similarity.scorer import Scorer
from ctxsim.query.store.database import fetch_rows
from ctxsim.query.store.reading import Snapshot
from ctxsim.query.vectors.search import nearest

log = logging.getLogger(__name__)

BY_LAYER = """
    SELECT layer, method, list(sim ORDER BY slot) AS sims FROM predictions
    WHERE dataset = ? AND item = ? AND model = ? AND list_contains(?, method) GROUP BY ALL ORDER BY method, layer
"""
BY_SYSTEM = """
    SELECT system, list(sim ORDER BY slot) AS sims FROM system_predictions
    WHERE dataset = ? AND item = ? GROUP BY ALL ORDER BY system
"""

NEIGHBOURS_SHOWN = 5
BY_KEY = """
    SELECT use_id, lemma FROM ctxsim_keyed_uses WHERE dataset = $1 AND word_key(lemma) = $2[:4] AND key = $2 ORDER BY 1
"""
BY_ID = "SELECT use_id, lemma FROM ctxsim_use_columns WHERE dataset = ? AND use_id = ?"
USES = """
    SELECT use_id, key, lemma, cluster, sense, label, with_marks("left", form, "right") AS context
    FROM ctxsim_concordance WHERE dataset = $1 AND lemma = $2 AND use_id IN $3
"""
SENSES = """
    SELECT synset, probability, similarity, rank = 1 AS chosen, with_words(words, definition) AS definition
    FROM ctxsim_tags WHERE dataset = ? AND use_id = ? ORDER BY rank
"""
LABELS = "SELECT label, probability, is_given, is_like_none FROM ctxsim_label_rows WHERE dataset = ? AND use_id = ?"
GIVEN = "SELECT use_id FROM ctxsim_label_rows WHERE dataset = ? AND lemma = ? AND is_given"


def explain(
    snapshot: Snapshot, dataset: str, number: int, model: str | None, layer: int | None, method: str | None
) -> dict[str, list[Row]]:
    item = item_at(snapshot.contents, snapshot.manifest.paired_dataset(dataset), number)
    is_about_method = bool(method and k_of(method))
    model = snapshot.manifest.model_or_first(model, dataset)
    scorer = stored_scorer(snapshot.contents, dataset, model)
    method = method or (f"sense-mean-k{min(PAPER_K, scorer.k)}" if scorer.k else "cosine")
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


def explain_use(snapshot: Snapshot, dataset: str, item: int | str) -> dict[str, list[Row]]:
    """Its `neighbours` are the nearest uses of its word: the labelled ones, if there are any."""
    dataset, connection = checked_dataset(snapshot, dataset), snapshot.connection
    query, asked = (BY_KEY, item.strip().lower()) if isinstance(item, str) else (BY_ID, int(item))
    if not (found := connection.execute(query, [dataset, asked]).fetchall()):
        raise InputError(f"{dataset} has no use {item}. Give its row, from 1, or a key of `ctxsim concordance`.")
    use_id, lemma = found[0]
    word = WordUses(connection, snapshot.contents, dataset, lemma)
    cosines = word.embeddings @ word.embeddings[np.searchsorted(word.use_ids, use_id)]
    given = [other for (other,) in connection.execute(GIVEN, [dataset, lemma]).fetchall() if other != use_id]
    others = np.flatnonzero(np.isin(word.use_ids, given) if given else word.use_ids != use_id)
    similarities = dict(nearest([(word.use_ids[others], cosines[others])], NEIGHBOURS_SHOWN))
    rows = {row["use_id"]: row for row in fetch_rows(connection, USES, [dataset, lemma, [use_id, *similarities]])}
    tell_accuracy(snapshot, dataset)
    return {
        "contexts": [rows[use_id]],
        "senses": fetch_rows(connection, SENSES, [dataset, use_id]),
        "labels": fetch_rows(connection, LABELS, [dataset, use_id]),
        "neighbours": [{"similarity": similarity} | rows[other] for other, similarity in similarities.items()],
    }
