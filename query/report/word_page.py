"""One word's page: its senses by group, a map of its uses, and the sentences that set two groups apart."""

from collections import Counter

from ctxsim.query.arguments import Row
from ctxsim.query.change.design import Design
from ctxsim.query.change.grouping import Grouping
from ctxsim.query.change.order import is_significant, leading_rows, word_of
from ctxsim.query.change.samples import SampledUse, most_unlike, narrowed_use_ids, sampled_uses, with_groups
from ctxsim.query.change.shares import CLUSTERS, LABELS, SENSES
from ctxsim.query.figures import word_charts
from ctxsim.query.figures.parts import Example, ExampleList, Figure, ReportTable, Section
from ctxsim.query.figures.word_figures import WordShares
from ctxsim.query.output.formatting import PValue, around_target, readable, when
from ctxsim.query.results.rankings import Ranking
from ctxsim.query.senses.labels.scores import about_labels, corrects_senses
from ctxsim.query.senses.tags import tagger_note
from ctxsim.query.store.database import Connection

MOST_CLUSTERS_QUOTED = 6
MOST_USES_READ = 5000
SENTENCES = 3
CONTEXT_SHOWN = 160
OF_LABELS = ("label", "group", "share", "ci_low", "ci_high", "n", "documents", "checked")
SIZES = """
    SELECT pos, count(*), round(sum(coalesce(weight, 1)))::BIGINT
    FROM word_uses($dataset, [$lemma]) LEFT JOIN ctxsim_sampled_uses USING (dataset, use_id)
    GROUP BY pos ORDER BY count(*) DESC, pos
"""
FOUND = "SELECT found FROM ctxsim_word_counts WHERE dataset = ? AND lemma = ?"


def word_page(grouping: Grouping, found: Ranking | None, lemma: str, pos: str) -> Section:
    """The word must be among those whose uses the grouping last kept."""
    snapshot, dataset, by_labels = grouping.snapshot, grouping.dataset, grouping.comparison.by_labels
    connection, rows = snapshot.connection, found.rows if found else []
    change = next(iter(leading_rows([row for row in rows if word_of(row) == (lemma, pos)], by_labels)), None)
    has_labels = by_labels or corrects_senses(connection, dataset, lemma)
    note = about_labels(connection, dataset, lemma) if has_labels else tagger_note(snapshot, dataset)
    sizes, clusters = size_notes(connection, dataset, lemma), WordShares(grouping, lemma, pos, CLUSTERS)
    among = narrowed_use_ids(grouping, lemma)
    uses = sampled_uses(snapshot, dataset, lemma, pos if len(sizes) > 1 else None, among, MOST_USES_READ)
    uses, section = with_groups(connection, lemma, uses), Section(clusters.title, f"{sizes[pos]} {note or ''}")
    if note and (senses := WordShares(grouping, lemma, pos, LABELS if by_labels else SENSES)).rows:
        section.figures.append(figure := senses.figure(change))
        if by_labels:
            rows = [{key: row[key] for key in OF_LABELS} for row in senses.rows]
            section.tables.append(ReportTable(figure.name, figure.caption, rows))
    if any(use.group in clusters.groups for use in uses):
        bars, dots = clusters.figure(change), clusters.map(uses)
        caption = f"{bars.caption}, and its uses on their first two principal components"
        section.figures.append(Figure(dots.name, caption, word_charts.stacked(bars.chart, dots.chart), bars.method))
    if found and change:
        section.examples.append(contrast(found.design, change, uses, SENTENCES))
    section.examples.append(_clusters(uses))
    return section


def size_notes(connection: Connection, dataset: str, lemma: str) -> dict[str, str]:
    """A sentence on the number of uses, for each part of speech that is a separate word. The commonest is first."""
    notes = {}
    for pos, kept, weight in connection.execute(SIZES, {"dataset": dataset, "lemma": lemma}).fetchall():
        # The stored count is of all its parts of speech.
        [(found,)] = (not pos and connection.execute(FOUND, [dataset, lemma]).fetchall()) or [(weight,)]
        if found <= kept:
            notes[pos] = f"{kept:,} use{'s' * (kept > 1)} in {dataset}."
        else:
            notes[pos] = (
                f"A sample of {kept:,} of the {found:,} uses found in {dataset}. "
                "Shares are weighted to stand for them all."
            )
    return notes


def _example(heading: str, uses: list[SampledUse], count: int) -> Example:
    """The first few different sentences, each with its document."""
    contexts: dict[str, list[str]] = {}
    for use in uses:
        before, form, after = around_target(use.left, use.form, use.right, CONTEXT_SHOWN)
        contexts.setdefault(before + form + after, [before, form, f"{after} [{use.source}]" if use.source else after])
    return Example(heading, list(contexts.values())[:count], [])


def contrast(design: Design, change: Row, uses: list[SampledUse], count: int) -> ExampleList:
    """The sentences behind one row of a ranking. Only periods are said to "gain" and "lose" them."""
    group1, group2, is_time = change["group1"], change["group2"], design.grouping.is_time
    by_labels = design.grouping.comparison.by_labels
    caption = f"From {group1} to {group2}" if is_time else f"{group1} and {group2} compared"
    if date := when(change, by_labels):
        caption += f", with the change point at {date}"
    elif not design.pairs and not is_significant(change, by_labels):
        caption += f": the {'cut' if design.grouping.is_series else 'pair'} that fits best, which may be chance"
    gained = f"Gained in {group2}" if is_time else f"More typical of {group2}"
    lost = f"Lost since {group1}" if is_time else f"More typical of {group1}"
    first, second = most_unlike(design, change, uses)
    examples = [_example(gained, second, count), _example(lost, first, count)]
    certainty = "with no p-value"
    if change["p"] is not None:
        p, adjusted = (readable(PValue(change[key])) for key in ("p", "p_adjusted"))
        certainty = f"from {change['ci_low']:.2f} to {change['ci_high']:.2f}, p = {p}, adjusted {adjusted}"
        certainty += "" if design.pairs else f", for {design.tested}"
    measure = "change" if is_time else "difference"
    note = (
        f"{measure.capitalize()} {change['change']:.2f}, {certainty}. These uses are the most like their own group and "
        f"the least like the other. Any two groups have such uses, so they show a {measure} only where p is small."
    )
    return ExampleList(caption, note, examples)


def _clusters(uses: list[SampledUse]) -> ExampleList:
    examples = []
    for cluster in sorted({use.cluster for use in uses})[:MOST_CLUSTERS_QUOTED]:
        members = sorted((use for use in uses if use.cluster == cluster), key=lambda use: -use.typicality)
        heading = f"Cluster {cluster}, {len(members)} of the {len(uses):,} uses read"
        for (sense, definition), _ in Counter((use.sense, use.definition) for use in members).most_common(1):
            heading += f", mostly {sense}: {definition}" if sense else ""
        examples.append(_example(heading, members, 2))
    return ExampleList("Clusters", "The largest, each with its most typical uses.", examples)
