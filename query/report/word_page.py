"""One word's page: its senses by group, a map of its uses, and what was gained or lost."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from ctxsim.query.api.arguments import Row
from ctxsim.query.inspection.changes import Grouping, clustered_datasets
from ctxsim.query.inspection.tags import tagger_note
from ctxsim.query.records.uses import Use, Word, cut_at_targets
from ctxsim.query.report import word_charts
from ctxsim.query.report.parts import Example, Examples, Figure, Section
from ctxsim.query.store.database import fetch_rows
from ctxsim.query.store.embeddings import compared_vectors
from ctxsim.query.store.reading import Snapshot

MOST_KINDS = 6
MOST_USES_READ = 5000
MOST_POINTS = 600
SENTENCES = 3
CONTEXT_SHOWN = 160
LONGEST_DEFINITION = 55
USES = """
    WITH chosen AS MATERIALIZED (
        FROM ctxsim_use_clusters WHERE dataset = $dataset AND lemma = $lemma
        ORDER BY scramble32(use_id::BIGINT), use_id LIMIT $most
    )
    SELECT use_id, text, span_start, span_end, extra, cluster, typicality
    FROM chosen JOIN (FROM ctxsim_uses WHERE lemma = $lemma) USING (dataset, use_id)
    ORDER BY scramble32(use_id::BIGINT), use_id
"""
SENSES = """
    SELECT use_id, synset, definition, probability FROM ctxsim_use_senses
    WHERE dataset = ? AND use_id IN (SELECT unnest(?::INTEGER[])) ORDER BY use_id, rank
"""
TAGGER = "SELECT model FROM ctxsim_sense_taggers WHERE dataset = ?"
GROUPS = """
    SELECT cell, "group" FROM column_groups($dataset, $column, period := $period, splits := $splits) ORDER BY position
"""


class Shown(NamedTuple):
    """A use. `senses` gives each synset's probability, the likeliest first."""

    pieces: list[str]
    source: str
    group: str | None
    cluster: int
    typicality: float
    embedding: np.ndarray
    senses: dict[str, float]


def word_page(snapshot: Snapshot, dataset: str, lemma: str, grouping: Grouping | None, changes: list[Row]) -> Section:
    """`changes` are the word's rows under that grouping."""
    connection = snapshot.connection
    group_of = dict(connection.execute(GROUPS, grouping.parameters(dataset)).fetchall()) if grouping else {}
    rows = fetch_rows(connection, USES, {"dataset": dataset, "lemma": lemma, "most": MOST_USES_READ})
    senses: dict[int, dict[str, float]] = {row["use_id"]: {} for row in rows}
    vectors, definitions = compared_vectors(connection, dataset, lemma, list(senses)), {}
    for use_id, synset, definition, probability in connection.execute(SENSES, [dataset, list(senses)]).fetchall():
        senses[use_id][synset], definitions[synset] = probability, definition
    uses = [
        Shown(
            _pieces(row),
            row["extra"].get("file") or row["extra"].get("document") or "",
            group_of.get(row["extra"].get(grouping.column)) if grouping else "all",
            row["cluster"],
            row["typicality"],
            vectors[row["use_id"]],
            senses[row["use_id"]],
        )
        for row in rows
    ]
    sizes = Counter(use.group for use in uses)
    labels = {group: f"{group} (n = {sizes[group]})" for group in [*group_of.values(), "all"] if group and sizes[group]}
    sample = "A random " if len(uses) == MOST_USES_READ else ""
    section = Section(lemma, f"{sample}{len(uses):,} uses in {dataset}. {tagger_note(snapshot, dataset) or ''}")
    grouped, name = [use for use in uses if use.group], f"{dataset}-{lemma}"
    if grouped and definitions:
        chart = word_charts.shares(*_shares(grouped, labels, [use.senses for use in grouped], definitions))
        [(tagger,)] = connection.execute(TAGGER, [dataset]).fetchall()
        method = f"{lemma}: mean probabilities of senses, in the sense space of {tagger}"
        section.figures.append(Figure(f"senses-{name}", f"{lemma}: shares of WordNet's senses", chart, method))
    if grouped:
        members = [{f"cluster {use.cluster}": 1.0} for use in grouped]
        shares, kinds = _shares(grouped, labels, members, {})
        chart = word_charts.clusters(shares, kinds, _points(grouped, labels, kinds))
        caption = f"{lemma}: shares of its clusters, and its uses on their first two principal components"
        about = clustered_datasets(snapshot)[dataset]
        method = f"{lemma}: average linkage of the vectors of {about['model']}, by {about['method']}"
        section.figures.append(Figure(f"map-{name}", caption, chart, method))
    if scored := [row for row in changes if row["change"]]:
        section.examples.append(_gained_and_lost(uses, min(scored, key=lambda row: (row["p"] or 1, -row["change"]))))
    section.examples.append(_clusters(uses, definitions))
    return section


def _pieces(row: Row) -> list[str]:
    before, form, after = cut_at_targets(Use(row["text"], row["span_start"], row["span_end"], Word("")))
    if len(before) > CONTEXT_SHOWN:
        before = "… " + before[-CONTEXT_SHOWN:].split(" ", 1)[-1]
    if len(after) > CONTEXT_SHOWN:
        after = after[:CONTEXT_SHOWN].rsplit(" ", 1)[0] + " …"
    return [before, form, after]


def _shares(
    uses: list[Shown], labels: dict[str, str], weights: list[dict[str, float]], definitions: dict[str, str]
) -> tuple[list[Row], list[str]]:
    """Each group's shares of the commonest kinds, and the kinds in their order."""
    totals: dict[str, Counter] = {group: Counter() for group in labels}
    for use, weight in zip(uses, weights, strict=True):
        totals[use.group or ""].update(weight)
    names = {}
    for kind, _ in sum(totals.values(), Counter()).most_common(MOST_KINDS):
        definition = definitions.get(kind, "")
        cut = (
            definition[:LONGEST_DEFINITION].rsplit(" ", 1)[0] + " …"
            if len(definition) > LONGEST_DEFINITION
            else definition
        )
        names[kind] = f"{kind}: {cut}" if cut else kind
    names = names if definitions else dict(sorted(names.items(), key=lambda pair: int(pair[0].split()[-1])))
    rows = []
    for group, own in totals.items():
        amounts = {name: own[kind] for kind, name in names.items()}
        amounts[word_charts.OTHERS] = sum(amount for kind, amount in own.items() if kind not in names)
        rows += [
            {"group": labels[group], "kind": name, "order": order, "share": amount / own.total()}
            for order, (name, amount) in enumerate(amounts.items())
            if own.total()
        ]
    return rows, list(names.values())


def _points(uses: list[Shown], labels: dict[str, str], kinds: list[str]) -> list[Row]:
    centred = np.stack([use.embedding for use in uses[:MOST_POINTS]])
    centred -= centred.mean(axis=0)
    left, sizes, _ = np.linalg.svd(centred, full_matrices=False)
    points = np.pad(left * sizes, ((0, 0), (0, 2)))[:, :2].round(3).tolist()
    return [
        {"x": x, "y": y, "group": labels[use.group or ""], "kind": kind if kind in kinds else word_charts.OTHERS}
        for use, (x, y) in zip(uses, points, strict=False)
        for kind in [f"cluster {use.cluster}"]
    ]


def _example(heading: str, uses: list[Shown], count: int = SENTENCES) -> Example:
    """The first few different sentences, each with its document."""
    contexts: dict[str, list[str]] = {}
    for use in uses:
        before, form, after = use.pieces
        contexts.setdefault(before + form + after, [before, form, f"{after} [{use.source}]" if use.source else after])
    return Example(heading, list(contexts.values())[:count], [])


def _gained_and_lost(uses: list[Shown], change: Row) -> Examples:
    one, other = ([use for use in uses if use.group == change[key]] for key in ("group1", "group2"))
    examples = []
    if one and other:
        direction = np.mean([use.embedding for use in other], axis=0) - np.mean([use.embedding for use in one], axis=0)
        examples = [
            _example(f"Gained in {change['group2']}", sorted(other, key=lambda use: -use.embedding @ direction)),
            _example(f"Lost since {change['group1']}", sorted(one, key=lambda use: use.embedding @ direction)),
        ]
    p = "with no p-value" if change["p"] is None else f"p = {change['p']:.3f}, adjusted {change['p_adjusted']:.3f}"
    note = (
        f"Change {change['change']:.2f}, {p}. These uses are the most like their own group and the least like the "
        "other. Any two groups have such uses, so they show a change only where p is small."
    )
    return Examples(f"From {change['group1']} to {change['group2']}", note, examples)


def _clusters(uses: list[Shown], definitions: dict[str, str]) -> Examples:
    examples = []
    for cluster in sorted({use.cluster for use in uses})[:MOST_KINDS]:
        members = sorted((use for use in uses if use.cluster == cluster), key=lambda use: -use.typicality)
        heading = f"Cluster {cluster}, {len(members)} of the uses"
        for synset, _ in sum((Counter(use.senses) for use in members), Counter()).most_common(1):
            heading += f", mostly {synset}: {definitions[synset]}"
        examples.append(_example(heading, members, 2))
    return Examples("Clusters", "The largest, each with its most typical uses.", examples)
