"""What the user has labelled, and how well the other uses follow."""

from collections.abc import Iterator

from ctxsim.query.arguments import Row
from ctxsim.query.errors import InputError, some_of
from ctxsim.query.records.labels import CLUSTER, ENTRIES, SENSE, USE
from ctxsim.query.store.database import Connection, fetch_rows

WHAT_ACCURACY_MEANS = (
    "Accuracy is cross-validated on the uses that you labelled, and stands for uses like those. Only if you drew them "
    "at random is that all the word's uses: suggested ones and corrections are harder than most."
)
SCORES = """
    SELECT lemma, count(DISTINCT label) AS labels, count(*) FILTER (is_given) AS given,
        count(*) FILTER (NOT is_given) AS predicted, count(*) FILTER (is_like_none) AS like_none,
        accuracy, ci_low, ci_high, baseline, n, reason
    FROM ctxsim_label_rows JOIN ctxsim_label_scores USING (dataset, lemma)
    WHERE dataset = $1 AND is_among(lemma, $2) GROUP BY ALL ORDER BY lemma
"""
GIVEN = """
    SELECT * EXCLUDE (dataset) FROM ctxsim_given_labels WHERE dataset = ?
    ORDER BY lemma, given_to DESC, label, key, synset, definition, "left", "right"
"""
UNAPPLIED = """
    SELECT count(*), list(DISTINCT lemma ORDER BY lemma) FROM ctxsim_given_labels
    WHERE dataset = $1 AND NOT is_applied AND given_to IN $2
"""


def label_scores(connection: Connection, dataset: str, lemmas: list[str] | None = None) -> list[Row]:
    return fetch_rows(connection, SCORES, [dataset, lemmas])


def given_labels(connection: Connection, dataset: str) -> list[Row]:
    return fetch_rows(connection, GIVEN, [dataset])


def labelled_words(connection: Connection, dataset: str) -> list[str]:
    query = "SELECT DISTINCT lemma FROM ctxsim_label_rows WHERE dataset = ? ORDER BY lemma"
    return [lemma for (lemma,) in connection.execute(query, [dataset]).fetchall()]


def require_labels(connection: Connection, dataset: str, asked: list[str]) -> list[str]:
    """The words that were `asked` for, or else all that have labels."""
    labelled = labelled_words(connection, dataset)
    if lacking := ([lemma for lemma in asked if lemma not in labelled] if labelled else [dataset]):
        raise InputError(
            f"{some_of(lacking, 5)} has no labels. Fill in those of `ctxsim concordance --to-label 20`, "
            "and give them to `ctxsim label`; or leave --labels out."
        )
    return asked or labelled


def doubts_about_labels(connection: Connection, dataset: str, lemmas: list[str]) -> Iterator[str]:
    if predicted := [row for row in label_scores(connection, dataset, lemmas) if row["predicted"]]:
        accuracies = some_of([f"{row['lemma']}: {accuracy_in_words(row)}" for row in predicted], 5)
        yield f"Intervals and p-values take the predicted labels to be right. Cross-validated, {accuracies}."


def accuracy_in_words(score: Row) -> str:
    if score["accuracy"] is None:
        return f"no accuracy ({score['reason']})"
    return f"{score['accuracy']:.0%} right ({score['ci_low']:.0%} to {score['ci_high']:.0%}, n = {score['n']:,})"


def label_counts(score: Row) -> str:
    if not score["predicted"]:
        return f"all {score['given']:,} uses labelled"
    counts = f"{score['given']:,} uses labelled, {score['predicted']:,} predicted"
    return f"{counts}; cross-validated, {accuracy_in_words(score)}"


def about_labels(connection: Connection, dataset: str, lemma: str) -> str:
    [score] = label_scores(connection, dataset, [lemma])
    limits = " The intervals take the predictions to be right." if score["predicted"] else ""
    meaning = f" {WHAT_ACCURACY_MEANS}" if score["predicted"] and score["accuracy"] is not None else ""
    return f"The senses are your own: {label_counts(score)}.{limits}{meaning}"


def unapplied_notes(connection: Connection, dataset: str) -> Iterator[str]:
    causes = {
        (USE, CLUSTER): "labels of sentences that it no longer has",
        (SENSE,): "labels of senses that its uses are not tagged with",
        ENTRIES: "dictionary entries of words that it lacks, or that wait for `ctxsim index build` to encode them",
    }
    for kinds, cause in causes.items():
        [(count, lemmas)] = connection.execute(UNAPPLIED, [dataset, list(kinds)]).fetchall()
        if count:
            kept = "They are kept, and `ctxsim label --export` lists them."
            yield f"{dataset} holds {cause}: {count:,} ({some_of(lemmas, 5)}). {kept}"
