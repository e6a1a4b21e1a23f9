"""One word's page: its senses by group, a map of its uses, and what was gained or lost."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from ctxsim.query.api.arguments import Row
from ctxsim.query.exporting.formatting import PValue, readable
from ctxsim.query.inspection.changes import Changes, clustered_datasets, unweighted_words
from ctxsim.query.inspection.tags import tagger_note
from ctxsim.query.records.uses import Use, Word, cut_at_targets
from ctxsim.query.report import word_charts
from ctxsim.query.report.label_shares import add_label_shares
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
# Without a comparison, all of a word's uses are one group. With one, a copy and a use that has no value are in none.
IN_ONE_GROUP = """
    SELECT use_id, 'all' AS "group", weight, false AS is_copy FROM ctxsim_use_weights
    WHERE dataset = $dataset AND lemma = $lemma
"""
COMPARED = """SELECT use_id, "group", weight, is_copy FROM compared WHERE lemma = $lemma AND pos = $pos"""
USES = """
    WITH chosen AS MATERIALIZED (
        FROM word_uses($dataset, [$lemma]) LEFT JOIN ({grouped}) USING (use_id) WHERE pos = $pos
        QUALIFY row_number() OVER (ORDER BY scramble32(use_id::BIGINT), use_id) <= $most
    )
    SELECT use_id, text, span_start, span_end, extra, cluster, typicality, weight, if(is_copy, NULL, "group") AS "group"
    FROM (SELECT dataset, use_id, "group", weight, is_copy FROM chosen)
    JOIN (FROM ctxsim_uses WHERE lemma = $lemma) USING (dataset, use_id)
    JOIN (FROM ctxsim_use_clusters WHERE lemma = $lemma) USING (dataset, use_id)
    ORDER BY scramble32(use_id::BIGINT), use_id
"""
FOUND = """
    SELECT "group", sum(coalesce(weight, 1))::BIGINT, count(*)
    FROM word_uses($dataset, [$lemma]) LEFT JOIN ({grouped}) USING (use_id) WHERE pos = $pos GROUP BY "group"
"""
FOUND_AS = """
    SELECT round(sum(weight))::BIGINT FROM word_uses($dataset, [$lemma]) JOIN ctxsim_use_weights USING (dataset, use_id)
    WHERE pos = $pos
"""
SENSES = """
    SELECT use_id, sense, definition, part FROM sense_parts(?, ?, with_none := true)
    WHERE use_id IN (SELECT unnest(?::INTEGER[])) ORDER BY use_id, part DESC, sense
"""
TAGGER = "SELECT model FROM ctxsim_sense_taggers WHERE dataset = ?"


class Shown(NamedTuple):
    """A use. `senses` gives each sense's probability, the likeliest first."""

    pieces: list[str]
    source: str
    group: str | None
    weight: float
    cluster: int
    typicality: float
    embedding: np.ndarray
    senses: dict[str, float]


def word_page(
    snapshot: Snapshot, dataset: str, lemma: str, pos: str, changes: Changes | None, by_labels: bool
) -> Section:
    """`changes` has the word's own rows, and must be the last that were made."""
    connection, word = snapshot.connection, {"dataset": dataset, "lemma": lemma, "pos": pos}
    source = COMPARED if changes else IN_ONE_GROUP
    rows = fetch_rows(connection, USES.format(grouped=source), word | {"most": MOST_USES_READ})
    counts = connection.execute(FOUND.format(grouped=source), word).fetchall()
    senses: dict[int, dict[str, float]] = {row["use_id"]: {} for row in rows}
    vectors, definitions = compared_vectors(connection, dataset, lemma, list(senses)), {}
    for use_id, synset, definition, probability in connection.execute(
        SENSES, [dataset, by_labels, list(senses)]
    ).fetchall():
        senses[use_id][synset], definitions[synset] = probability, definition or ""
    uses = [
        Shown(
            _pieces(row),
            row["extra"].get("file") or row["extra"].get("document") or "",
            row["group"],
            row["weight"],
            row["cluster"],
            row["typicality"],
            vectors[row["use_id"]],
            senses[row["use_id"]],
        )
        for row in rows
    ]
    sizes, found = Counter(use.group for use in uses), {group: count for group, count, _ in counts}
    labels = {
        group: f"{group} (n = {sizes[group]:,}{f' of {found[group]:,}' if found[group] > sizes[group] else ''})"
        for group in (changes.groups if changes else ["all"])
        if sizes[group]
    }
    about_uses = _about_uses(snapshot, dataset, lemma, pos, len(uses), sum(kept for _, _, kept in counts))
    title = f"{lemma} ({pos})" if pos else lemma
    section = Section(title, f"{about_uses} {'' if by_labels else tagger_note(snapshot, dataset) or ''}")
    grouped, name = [use for use in uses if use.group], f"{dataset}-{title}"
    if by_labels:
        add_label_shares(connection, section, word, changes.groups if changes else None)
    elif grouped and definitions:
        chart = word_charts.shares(*_shares(grouped, labels, [use.senses for use in grouped], definitions))
        [(tagger,)] = connection.execute(TAGGER, [dataset]).fetchall()
        method = f"{title}: mean probabilities of senses, in the sense space of {tagger}"
        section.figures.append(Figure(f"senses-{name}", f"{title}: shares of WordNet's senses", chart, method))
    if grouped:
        members = [{f"cluster {use.cluster}": 1.0} for use in grouped]
        shares, kinds = _shares(grouped, labels, members, {})
        chart = word_charts.clusters(shares, kinds, _points(grouped, labels, kinds))
        caption = f"{title}: shares of its clusters, and its uses on their first two principal components"
        about = clustered_datasets(snapshot)[dataset]
        method = f"{title}: average linkage of the vectors of {about['model']}, by {about['method']}"
        section.figures.append(Figure(f"map-{name}", caption, chart, method))
    if scored := [row for row in (changes.rows if changes else []) if row["change"]]:
        section.examples.append(_gained_and_lost(uses, min(scored, key=lambda row: (row["p"] or 1, -row["change"]))))
    section.examples.append(_clusters(uses, definitions))
    return section


def _about_uses(snapshot: Snapshot, dataset: str, lemma: str, pos: str, read: int, kept: int) -> str:
    query = "SELECT found FROM ctxsim_word_counts WHERE dataset = ? AND lemma = ?"
    [(found,)] = snapshot.connection.execute(query, [dataset, lemma]).fetchall() or [(kept,)]
    if pos:  # That count is of all its parts of speech.
        [(found,)] = snapshot.connection.execute(FOUND_AS, {"dataset": dataset, "lemma": lemma, "pos": pos}).fetchall()
    if found == read:
        return f"{read:,} uses in {dataset}."
    is_unweighted = unweighted_words(snapshot.connection, dataset, {lemma: kept})
    shares = "are the sample's" if is_unweighted else "are weighted to stand for them all"
    return f"A sample of {read:,} of the {found:,} uses found in {dataset}. Shares {shares}."


def _pieces(row: Row) -> list[str]:
    before, form, after = cut_at_targets(Use(row["text"], row["span_start"], row["span_end"], Word("")))
    if len(before) > CONTEXT_SHOWN:
        before = "… " + before[-CONTEXT_SHOWN:].split(" ", 1)[-1]
    if len(after) > CONTEXT_SHOWN:
        after = after[:CONTEXT_SHOWN].rsplit(" ", 1)[0] + " …"
    return [before, form, after]


def _shares(
    uses: list[Shown], labels: dict[str, str], parts: list[dict[str, float]], definitions: dict[str, str]
) -> tuple[list[Row], list[str]]:
    """Each group's shares of the commonest kinds, and the kinds in their order."""
    totals: dict[str, Counter] = {group: Counter() for group in labels}
    for use, own_parts in zip(uses, parts, strict=True):
        totals[use.group or ""].update({kind: part * use.weight for kind, part in own_parts.items()})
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
    certainty = "with no p-value"
    if change["p"] is not None:
        p, adjusted = (readable(PValue(change[key])) for key in ("p", "p_adjusted"))
        certainty = f"from {change['ci_low']:.2f} to {change['ci_high']:.2f}, p = {p}, adjusted {adjusted}"
    note = (
        f"Change {change['change']:.2f}, {certainty}. These uses are the most like their own group and the least "
        "like the other. Any two groups have such uses, so they show a change only where p is small."
    )
    return Examples(f"From {change['group1']} to {change['group2']}", note, examples)


def _clusters(uses: list[Shown], definitions: dict[str, str]) -> Examples:
    examples = []
    for cluster in sorted({use.cluster for use in uses})[:MOST_KINDS]:
        members = sorted((use for use in uses if use.cluster == cluster), key=lambda use: -use.typicality)
        heading = f"Cluster {cluster}, {len(members)} of the {len(uses):,} uses read"
        for synset, _ in sum((Counter(use.senses) for use in members), Counter()).most_common(1):
            heading += f", mostly {synset}: {definitions[synset]}" if definitions[synset] else f", mostly {synset}"
        examples.append(_example(heading, members, 2))
    return Examples("Clusters", "The largest, each with its most typical uses.", examples)
