"""The section on single items: predicted against gold, and the pairs worth reading."""

import random
from typing import NamedTuple

from ctxsim.query.arguments import Row
from ctxsim.query.figures import pair_charts
from ctxsim.query.figures.drawing import Figure
from ctxsim.query.pages.parts import Example, ExampleList, Quote, Section
from ctxsim.query.records.datasets import by_text
from ctxsim.query.records.uses import cut_at_targets
from ctxsim.query.senses.tags import NEAREST_GLOSSES, senses_of_item, tagger_note
from ctxsim.query.similarity.method_names import standard_methods
from ctxsim.query.store.database import fetch_rows
from ctxsim.query.store.reading import Snapshot

FEATURED_SYSTEMS = ("best", "auxbert", "hitachi", "baseline")
EXAMPLES_SHOWN = 5
MOST_POINTS = 2500
MEASURE = "WITH measured AS (FROM measure_of(?, ?, ?, of_method := ?)) FROM as_one_group('measured')"
SYSTEM = "FROM system_of(?, ?)"
MISSES = "WITH scored AS ({}) FROM misses('scored') LIMIT ?"
MOST_SIMILAR = "WITH scored AS ({}) SELECT item, slot, sim FROM scored ORDER BY sim DESC, item, slot LIMIT ?"
GLOSSES = """
    SELECT lemma AS form, synset, definition, NULL AS probability FROM chosen_senses
    WHERE dataset = ? AND item = ? AND slot = ? AND model = ? AND layer = ? AND method = ? ORDER BY word
"""


class Scored(NamedTuple):
    """A system or a measure, and the query that gives its predictions."""

    label: str
    query: str
    parameters: list[object]

    @classmethod
    def by_system(cls, dataset: str, system: str) -> "Scored":
        return cls(system, SYSTEM, [dataset, system])

    @classmethod
    def by_measure(cls, dataset: str, model: str, layer: int, method: str) -> "Scored":
        return cls(f"{model}, layer {layer}, {method}", MEASURE, [dataset, model, layer, method])

    def rows(self, snapshot: Snapshot) -> list[Row]:
        return fetch_rows(snapshot.connection, f"{self.query} ORDER BY item, slot", self.parameters)


def predictions(snapshot: Snapshot, datasets: list[str]) -> Section:
    section = Section(
        "Predictions",
        "For each data set, its strongest system or else one model's last layer. A miss is the gap between the "
        "predicted and the gold rank.",
    )
    for dataset in datasets:
        entry = snapshot.manifest.datasets[dataset]
        if not (entry.items and snapshot.manifest.ready_models(dataset)):
            continue
        scored = featured(snapshot, dataset)
        label, rows = scored.label, scored.rows(snapshot)
        if entry.rated:
            worst = fetch_rows(snapshot.connection, MISSES.format(scored.query), [*scored.parameters, EXAMPLES_SHOWN])
            chosen = {"the worst misses": worst}
        else:
            ranked, shown = sorted(rows, key=lambda row: -row["sim"]), min(EXAMPLES_SHOWN, (len(rows) + 1) // 2)
            chosen = {"the most similar pairs": ranked[:shown], "the least similar pairs": ranked[shown:][::-1][:shown]}
        section.figures.append(figure(dataset, label, rows))
        note = tagger_note(snapshot, dataset) or (NEAREST_GLOSSES if entry.k else "")
        section.examples += [
            ExampleList(f"{dataset}: {kind} under {label}", note, [example(snapshot, dataset, row) for row in picked])
            for kind, picked in chosen.items()
            if picked
        ]
    return section


def figure(dataset: str, label: str, rows: list[Row]) -> Figure:
    name = f"predictions-{dataset}"
    if any(row["gold"] is not None for row in rows):
        return Figure(name, f"{dataset}: {label} against gold", pair_charts.scatter(_points(rows)), label)
    chart = pair_charts.histogram(_at_most_drawn([{"predicted": row["sim"]} for row in rows]))
    return Figure(name, f"{dataset}: the scores of {label}", chart, label)


def _usual_measure(snapshot: Snapshot, dataset: str) -> tuple[str, int, str]:
    """The last layer of a model that has senses, if any has."""
    manifest = snapshot.manifest
    model = max(manifest.ready_models(dataset), key=lambda name: manifest.largest_k(name, dataset))
    return model, manifest.models[model].layers[-1], standard_methods(manifest.largest_k(model, dataset))[-1]


def scored_systems(snapshot: Snapshot, dataset: str) -> list[str]:
    query = "SELECT system FROM system_runs WHERE dataset = ? ORDER BY system"
    return [system for (system,) in snapshot.connection.execute(query, [dataset]).fetchall()]


def featured(snapshot: Snapshot, dataset: str) -> Scored:
    scored = scored_systems(snapshot, dataset)
    for system in FEATURED_SYSTEMS:
        if system in scored:
            return Scored.by_system(dataset, system)
    return Scored.by_measure(dataset, *_usual_measure(snapshot, dataset))


def _at_most_drawn(rows: list[Row]) -> list[Row]:
    """At random, since every other row may have another label."""
    return rows if len(rows) <= MOST_POINTS else random.Random(0).sample(rows, MOST_POINTS)


def _points(rows: list[Row]) -> list[Row]:
    ratings = [
        {"kind": "similarity", "gold": row["gold"], "predicted": row["sim"]} for row in rows if row["gold"] is not None
    ]
    changes = [
        {"kind": "change", "gold": second["gold"] - first["gold"], "predicted": second["change"]}
        for first, second in zip(rows, rows[1:], strict=False)
        if second["slot"] == 2 and None not in (first["gold"], second["gold"])
    ]
    return _at_most_drawn(ratings) + _at_most_drawn(changes)


def example(snapshot: Snapshot, dataset: str, row: Row) -> Example:
    records = snapshot.contents.dataset(dataset)
    pair = records.pair(records.items[row["item"] - 1].slots[row["slot"] - 1])
    location = f"item {row['item']}, slot {row['slot']}"
    heading = f"{pair.left.word.lemma} and {pair.right.word.lemma} ({location}): predicted {row['sim']:.2f}"
    quotes = [Quote(cut_at_targets(*uses)) for uses in by_text(pair)]
    if tagger_note(snapshot, dataset):
        tagged = senses_of_item(snapshot, dataset, row["item"])
        glosses = [sense for sense in tagged if (sense["slot"], sense["rank"]) == (row["slot"], 1)]
    else:
        where = [dataset, row["item"], row["slot"], *_usual_measure(snapshot, dataset)]
        glosses = fetch_rows(snapshot.connection, GLOSSES, where)
    return Example(heading + ("" if pair.gold is None else f", gold {pair.gold:.2f}"), quotes, glosses)
