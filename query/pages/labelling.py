"""A word's labels, the sentence to label next, and changes to them one at a time."""

import re
from collections import Counter
from concurrent.futures import Future
from typing import NamedTuple

from ctxsim.query.arguments import NO_LABEL, SYNSET, Row
from ctxsim.query.change.profile import typical_examples
from ctxsim.query.change.shares import CLUSTERS, COLUMN_OF, LABELS
from ctxsim.query.errors import InputError, WorkAtStake
from ctxsim.query.pages import Layout
from ctxsim.query.pages.parts import Quote
from ctxsim.query.pages.word import USUAL_CONTEXT, WordView
from ctxsim.query.records.labels import CLUSTER, LIKE_NONE, SENSE, USE, Label, agreed, given_names
from ctxsim.query.results.labelling import Edit, change_labels
from ctxsim.query.senses import concordance
from ctxsim.query.senses.concordance import Selection
from ctxsim.query.senses.labels.editing import Editor
from ctxsim.query.senses.labels.scores import label_scores
from ctxsim.query.senses.labels.spelling import label_in
from ctxsim.query.store.database import fetch_rows

EXAMPLES_SHOWN = 2
MOST_CLUSTERS_NAMED = 12
CLUSTER_NAME = re.compile("cluster ([0-9]{1,9})")
COUNTS = """
    SELECT label, count(*) FILTER (NOT is_like_none) AS uses FROM ctxsim_label_rows WHERE dataset = ? AND lemma = ?
    GROUP BY label HAVING label <> '(like none)' ORDER BY label
"""
RECALLS = "SELECT label, found || ' of ' || n FROM ctxsim_label_recalls WHERE dataset = ? AND lemma = ? AND n > 0"
WORD_SENSES = """
    SELECT synset, min(with_words(words, definition)) FROM ctxsim_tags
    WHERE dataset = $1 AND use_id IN (SELECT use_id FROM ctxsim_clustered_uses WHERE dataset = $1 AND lemma = $2)
    GROUP BY synset ORDER BY count(*) FILTER (rank = 1) DESC, min(frequency_rank), synset
"""
# With no ORDER BY they come as they were stored, which is as they were given.
GIVEN = "SELECT * EXCLUDE (dataset, is_applied) FROM ctxsim_given_labels WHERE dataset = ? AND lemma = ?"


class Progress(NamedTuple):
    """`given` has the newest sentence first."""

    score: Row | None
    labels: list[Row]
    given: list[Label]


class NamedCategory(NamedTuple):
    """A sense, cluster or label. `label` is what the user has called it."""

    name: str
    definition: str
    share: float
    label: str
    examples: list[Quote]


class Naming(NamedTuple):
    """What the user has typed for a sense, cluster or label, and what she had `seen` in its field."""

    classification: str
    name: str
    seen: str
    label: str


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
    selection = Selection([word.lemma], context=word.context_of(USUAL_CONTEXT))
    return selection._replace(to_check=skipped + 1) if at_random else selection._replace(to_label=2 * skipped + 1)


def next_sentence(selection: Selection, offered: list[Row], skipped: list[str]) -> Row | None:
    """Suggestions are useful ones and checks in turn. One that is skipped gives way to the next of its kind."""
    rows = [*offered[::2], *offered] if selection.to_label else offered
    return next((row for row in rows if row["key"] not in skipped), None)


def senses_of(word: WordView) -> dict[str, str]:
    """WordNet's, with their definitions. The commonest is first."""
    return dict(word.snapshot.connection.execute(WORD_SENSES, [word.dataset, word.lemma]).fetchall())


def sentences(word: WordView, selection: Selection) -> Future[list[Row]]:
    return word.snapshot.in_background(lambda twin: concordance.rows_of(twin, word.dataset, selection))


def categories_to_name(word: WordView) -> tuple[dict[str, list[NamedCategory]], dict[str, list[Row]]]:
    """The categories of each classification, and the rows of their shares. The word's uses must be in one group."""
    names = given_names(_stored_labels(word), {use.key: use.cluster for use in word.uses})
    by_classification, shares, definitions = {}, {}, senses_of(word)
    for classification in word.classifications:
        shares[classification], categories = word.shares_of(classification).rows, []
        for row in shares[classification][: MOST_CLUSTERS_NAMED if classification == CLUSTERS else None]:
            if (name := row[COLUMN_OF[classification]]) != LIKE_NONE:
                uses = [use for use in word.uses if use.category(classification) == name]
                examples = list(map(Quote.of, typical_examples(uses, classification, EXAMPLES_SHOWN) if uses else ()))
                label = name if classification == LABELS else names.get(name, "")
                categories.append(NamedCategory(name, definitions.get(name, ""), row["share"], label, examples))
        by_classification[classification] = categories
    return by_classification, shares


def label_use(layout: Layout, dataset: str, word: str, key: str, label: str, seen: str | None) -> Edit:
    """The label - takes one back."""
    given = Label(word, _checked(label), USE, key)
    return change_labels(layout, dataset, lambda editor: editor.decide(given, seen), wait=False)


def name_categories(layout: Layout, dataset: str, word: str, namings: list[Naming], may_delete: bool) -> Edit:
    """All or none. An empty name, or -, takes one back. A label's sentences go with it, so that needs `may_delete`."""
    asked = [naming._replace(label=_checked(naming.label) if naming.label.strip() else NO_LABEL) for naming in namings]

    def change(editor: Editor) -> None:
        labels, names = [given for given in editor.labels if given.lemma == word], editor.names_of(word)
        own = {given.label for given in labels}
        renamed = {
            naming.name: naming.label for naming in asked if naming.classification == LABELS and naming.name in own
        }
        doomed = [
            given for given in labels if renamed.get(given.label) == NO_LABEL and given.given_to not in (SENSE, CLUSTER)
        ]
        if doomed and not may_delete:
            which = " and ".join(sorted({f"“{given.label}”" for given in doomed}))
            raise WorkAtStake(f"That would delete the label {which} from all that you gave it to ({len(doomed):,}).")
        editor.rename(word, renamed)
        for naming in asked:
            if naming.classification != LABELS or naming.name not in own or SYNSET.fullmatch(naming.name):
                _name(editor, word, naming, names.get(naming.name, ""))

    return change_labels(layout, dataset, change, wait=False)


def _name(editor: Editor, word: str, naming: Naming, now: str) -> None:
    """A sense or a cluster. One that has no name stands among the labels as itself."""
    cluster = CLUSTER_NAME.fullmatch(naming.name)
    if now not in ("", naming.seen, naming.label) or not (cluster or SYNSET.fullmatch(naming.name)):
        raise InputError(f"“{naming.name}” has been renamed meanwhile, perhaps in another tab, so nothing was stored.")
    if cluster:
        editor.name(word, [int(cluster[1])], [], naming.label)
    elif naming.label == NO_LABEL:
        editor.unname(word, naming.name)
    elif naming.classification != LABELS or naming.name in editor.senses_of(word):
        editor.name(word, [], [naming.name], naming.label)


def undo(layout: Layout, dataset: str, edit: Edit) -> None:
    change_labels(layout, dataset, lambda editor: editor.undo(edit.added, edit.removed), wait=False)


def _checked(label: str) -> str:
    if not label_in(label):
        raise InputError("Type a name for the sense. NA and its like stand for an empty cell, and cannot be one.")
    return label_in(label)
