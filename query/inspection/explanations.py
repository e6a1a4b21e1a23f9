"""`ctxsim explain`: why an item scores as it does."""

from collections.abc import Iterator

from ctxsim.query.arguments import Row
from ctxsim.query.errors import InputError, unknown
from ctxsim.query.records import Item, Occurrence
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


def marked(*occurrences: Occurrence) -> str:
    """A text with its targets between <b> and </b>."""
    text = occurrences[0].text
    for start, end in sorted({one.span for one in occurrences}, reverse=True):
        text = f"{text[:start]}<b>{text[start:end]}</b>{text[end:]}"
    return text


def usual_method(scorer: Scorer) -> str:
    return f"sense-mean-k{min(PAPER_K, scorer.senses)}" if scorer.senses else "cosine"


def explain(
    snapshot: Snapshot, dataset: str, number: int, model: str | None, layer: int | None, method: str | None
) -> dict[str, list[Row]]:
    item = item_at(snapshot.contents, snapshot.manifest.dataset(dataset), number)
    snapshot.require_current([dataset])
    model = snapshot.manifest.model_or_first(model, dataset)
    scorer = Scorer(snapshot.contents, dataset, model)
    layer = scorer.vectors.model.layers[-1] if layer is None else layer
    method = method or usual_method(scorer)
    by_layer = fetch_rows(snapshot.connection, BY_LAYER, [dataset, number, model, ["cosine", method]])
    if method not in {row["method"] for row in by_layer}:
        fix = f"Store it with `ctxsim score --method {method}`." if is_method(method) else ""
        stored = snapshot.connection.execute("SELECT DISTINCT method FROM measures WHERE model = ?", [model]).fetchall()
        raise unknown("stored method", method, [name for (name,) in stored], fix)
    by_system = fetch_rows(snapshot.connection, BY_SYSTEM, [dataset, number])
    return {
        "contexts": list(_contexts(item)),
        "senses": list(candidate_senses(scorer, number, layer, method if is_method(method) else "cosine")),
        "layers": [{"model": model} | _by_slot(row) for row in by_layer],
        "systems": list(map(_by_slot, by_system)),
    }


def _by_slot(row: Row) -> Row:
    sims = row.pop("sims")
    return row | ({"sim": sims[0]} if len(sims) == 1 else {"sim1": sims[0], "sim2": sims[1]})


def _contexts(item: Item) -> Iterator[Row]:
    for place, (first, second, gold) in enumerate(item.slots, 1):
        for group in [(first, second)] if first.text == second.text else [(first,), (second,)]:
            words = ", ".join(one.word.lemma for one in group)
            yield {"slot": place, "words": words, "gold": gold, "context": marked(*group)}


def candidate_senses(scorer: Scorer, number: int, layer: int, name: str) -> Iterator[Row]:
    """Each target's senses, with their cosine to it. `chosen` marks the nearest of those that the method may use."""
    if obstacle := scorer.obstacle(layer, name):
        raise InputError(obstacle)
    if not scorer.grid:
        return
    method, slots = Method.named(name), scorer.vectors.dataset.items[number - 1].slots
    part = slice(2 * len(slots) * (number - 1), 2 * len(slots) * number)
    chunk = scorer.chunk(layer, part, method.standardised)
    candidates = method.candidates if method.candidates.k else Candidates(scorer.senses, by_pos=False)
    chosen, allowed = chunk.nearest(candidates), scorer.grid.allowed(part, candidates)
    for position, rows in enumerate(scorer.grid.rows[part].tolist()):
        target = slots[position // 2][position % 2]
        assert isinstance(target, Occurrence)
        for column, row in enumerate(row for row in rows if row >= 0):
            sense = scorer.grid.senses[row]
            yield {
                "slot": position // 2 + 1,
                "word": position % 2 + 1,
                "form": target.form,
                "synset": sense.synset,
                "similarity": float(chunk.all_sense_cosines[position, column]),
                "candidate": bool(allowed[position, column]),
                "chosen": bool(row == chosen[position] and method.candidates.k),
                "definition": sense.definition,
            }
