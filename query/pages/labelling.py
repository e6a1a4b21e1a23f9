"""A word's labels, the sentence to label next, and changes to them one at a time."""

from collections import Counter
from concurrent.futures import Future
from typing import NamedTuple

from ctxsim.query.arguments import Row
from ctxsim.query.change.samples import SampledUse
from ctxsim.query.change.shares import CLUSTERS, COLUMN_OF, LABELS, SENSES
from ctxsim.query.errors import InputError
from ctxsim.query.figures.word_figures import WordShares
from ctxsim.query.pages import Layout
from ctxsim.query.pages.word import WordView
from ctxsim.query.records.labels import CLUSTER, LIKE_NONE, SENSE, USE, Label, agreed
from ctxsim.query.report.word_page import MOST_USES_READ
from ctxsim.query.results.labelling import Edit, change_labels
from ctxsim.query.senses import concordance
from ctxsim.query.senses.concordance import Selection
from ctxsim.query.senses.labels.scores import label_scores
from ctxsim.query.senses.labels.spelling import label_in
from ctxsim.query.store.database import fetch_rows

EXAMPLES_SHOWN = 2
MOST_CLUSTERS_NAMED = 12
COUNTS = """
    SELECT label, count(*) FILTER (NOT is_like_none) AS uses FROM ctxsim_label_rows WHERE dataset = ? AND lemma = ?
    GROUP BY label HAVING label <> '(like none)' ORDER BY label
"""
RECALLS = "SELECT label, found || ' of ' || n FROM ctxsim_label_recalls WHERE dataset = ? AND lemma = ? AND n > 0"
# The same order for every sentence, so that a key keeps its meaning.
SENSES_OFFERED = """
    SELECT synset AS label, min(with_words(words, definition)) AS definition FROM ctxsim_tags
    WHERE dataset = $1 AND use_id IN (SELECT use_id FROM ctxsim_clustered_uses WHERE dataset = $1 AND lemma = $2)
    GROUP BY synset ORDER BY count(*) FILTER (rank = 1) DESC, min(frequency_rank), synset
"""
# With no ORDER BY they come as they were stored, which is as they were given.
GIVEN = "SELECT * EXCLUDE (dataset, is_applied) FROM ctxsim_given_labels WHERE dataset = ? AND lemma = ?"


class Progress(NamedTuple):
    """`labels` keep their order as more are given, and so their shortcuts. `given` has the newest sentence first."""

    score: Row | None
    labels: list[Row]
    given: list[Label]


class NamedCategory(NamedTuple):
    """A sense, cluster or label. `label` is what the user has called it."""

    name: str
    definition: str
    share: float
    label: str
    examples: list[SampledUse]


def _stored_labels(word: WordView) -> list[Label]:
    return [Label(**row) for row in fetch_rows(word.snapshot.connection, GIVEN, [word.dataset, word.lemma])]


def progress(word: WordView) -> Progress:
    connection, stored = word.snapshot.connection, _stored_labels(word)
    counts = {row["label"]: row["uses"] for row in fetch_rows(connection, COUNTS, [word.dataset, word.lemma])}
    counted, of_uses = agreed(stored), [label for label in stored if label.given_to == USE]
    sentences = list({label.key: label for label in of_uses if label.label == counted[label.key or ""]}.values())
    given = Counter(label.label for label in sentences)
    definitions = {label.label: label.definition for label in stored if label.definition}
    recalls = dict(connection.execute(RECALLS, [word.dataset, word.lemma]).fetchall())
    labels = [
        {"label": name, "given": given[name], "uses": counts.get(name, 0), "definition": definitions.get(name)}
        | {"recall": recalls.get(name, "")}
        for name in dict.fromkeys([*(label.label for label in stored), *counts])
    ]
    return Progress(next(iter(label_scores(connection, word.dataset, [word.lemma])), None), labels, sentences[::-1])


def to_label(word: WordView, at_random: bool, skipped: int) -> Selection:
    """The sentences to offer. Checks are drawn from all of a lemma's uses, whatever their part of speech."""
    if at_random:
        return Selection([word.lemma], to_check=skipped + 1)
    return Selection([word.lemma], to_label=2 * skipped + 1)


def next_sentence(selection: Selection, offered: list[Row], skipped: list[str]) -> Row | None:
    """Suggestions are useful ones and checks in turn. One that is skipped gives way to the next of its kind."""
    rows = [*offered[::2], *offered] if selection.to_label else offered
    return next((row for row in rows if row["key"] not in skipped), None)


def senses_offered(word: WordView) -> list[Row]:
    """WordNet's, to confirm or correct a use's sense with. A word that has labels of the user's own needs none."""
    if word.is_labelled and not word.is_corrected:
        return []
    return fetch_rows(word.snapshot.connection, SENSES_OFFERED, [word.dataset, word.lemma])


def sentences(word: WordView, selection: Selection) -> Future[list[Row]]:
    return word.snapshot.in_background(lambda twin: concordance.rows_of(twin, word.dataset, selection))


def categories_to_name(word: WordView) -> tuple[dict[str, list[NamedCategory]], dict[str, list[Row]]]:
    """The categories of each classification, and the rows of their shares. The word's uses must be in one group."""
    uses, stored = sorted(word.sample(MOST_USES_READ).result(), key=lambda use: -use.typicality), _stored_labels(word)
    clusters = {use.key: use.category(CLUSTERS) for use in uses}
    names = {
        SENSES: {label.synset: label.label for label in stored if label.given_to == SENSE},
        CLUSTERS: {clusters.get(label.key or ""): label.label for label in stored if label.given_to == CLUSTER},
        LABELS: {},
    }
    by_classification, shares = {}, {}
    for classification in word.classifications:
        shares[classification] = rows = WordShares(word.grouping, word.lemma, word.pos, classification).rows
        categories = [
            NamedCategory(
                name,
                row.get("definition") or "",
                row["share"],
                names[classification].get(name, ""),
                [use for use in uses if use.category(classification) == name][:EXAMPLES_SHOWN],
            )
            for row in rows
            if (name := row[COLUMN_OF[classification]]) != LIKE_NONE
        ]
        by_classification[classification] = categories[: MOST_CLUSTERS_NAMED if classification == CLUSTERS else None]
    return by_classification, shares


def label_use(layout: Layout, dataset: str, word: str, key: str, label: str) -> Edit:
    """The label - takes one back."""
    return change_labels(
        layout, dataset, lambda editor: editor.decide(Label(word, _checked(label), USE, key)), wait=False
    )


def name_category(layout: Layout, dataset: str, word: str, classification: str, name: str, label: str) -> Edit:
    number = name.removeprefix("cluster ")
    clusters, senses = ([int(number)], []) if classification == CLUSTERS and number.isdecimal() else ([], [name])
    return change_labels(
        layout, dataset, lambda editor: editor.name(word, clusters, senses, _checked(label)), wait=False
    )


def undo(layout: Layout, dataset: str, edit: Edit) -> None:
    change_labels(layout, dataset, lambda editor: editor.undo(edit.added, edit.removed), wait=False)


def _checked(label: str) -> str:
    if not label_in(label):
        raise InputError("Type a name for the sense. NA and its like stand for an empty cell, and cannot be one.")
    return label_in(label)
