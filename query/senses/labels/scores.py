"""What the user has labelled, and how well the other uses follow."""

from collections.abc import Iterator

from ctxsim.query.arguments import Row
from ctxsim.query.errors import InputError, some_of
from ctxsim.query.output.formatting import UNCHECKED
from ctxsim.query.records.labels import CLUSTER, ENTRIES, SENSE, USE
from ctxsim.query.store.database import Connection, fetch_rows

WORDS_NAMED = 5
SCORES = """
    WITH counts AS (
        SELECT dataset, lemma, count(DISTINCT label) FILTER (NOT is_like_none) AS labels,
            count(*) FILTER (is_given) AS given, count(*) FILTER (NOT is_given) AS predicted,
            count(*) FILTER (is_like_none) AS like_none, count(*) FILTER (is_disputed) AS disputed
        FROM ctxsim_label_rows WHERE dataset = $1 AND is_among(lemma, $2) GROUP BY ALL
    ), recalls AS (
        SELECT dataset, lemma, string_agg(label || ' ' || found || '/' || n, ', ' ORDER BY n DESC, label) AS recall
        FROM ctxsim_label_recalls GROUP BY ALL
    )
    SELECT lemma, labels, given, predicted, like_none, accuracy, ci_low, ci_high, baseline, n, reason, recall, disputed
    FROM counts JOIN ctxsim_label_scores USING (dataset, lemma) LEFT JOIN recalls USING (dataset, lemma) ORDER BY lemma
"""
MISSED = """
    SELECT lemma || ': ' || label || ' (0 of ' || n || ')'
    FROM ctxsim_label_recalls SEMI JOIN (FROM ctxsim_checked_words WHERE is_checked) USING (dataset, lemma)
    WHERE dataset = $1 AND is_among(lemma, $2) AND n > 0 AND found = 0
"""
AGREEMENT = "FROM ctxsim_label_agreement WHERE dataset = $1 AND is_among(lemma, $2) AND alpha IS NOT NULL"
GIVEN = """
    SELECT * EXCLUDE (dataset) FROM ctxsim_given_labels WHERE dataset = ?
    ORDER BY lemma, given_to DESC, label, key, synset, definition, "left", "right", annotator NULLS FIRST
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


def missed_labels(connection: Connection, dataset: str, lemmas: list[str] | None) -> Iterator[str]:
    """A high accuracy can hide a sense of which no use is found."""
    if missed := [label for (label,) in connection.execute(MISSED, [dataset, lemmas]).fetchall()]:
        yield (
            f"Of the checks that have these labels, ctxsim would have found none: {some_of(missed, WORDS_NAMED)}. "
            "Label more uses of them."
        )


def label_notes(connection: Connection, dataset: str, scores: list[Row]) -> Iterator[str]:
    """What the user should know, or do next, about the words of these label_scores."""
    lemmas = [score["lemma"] for score in scores]
    if unchecked := [score["lemma"] for score in scores if score["accuracy"] is None and score["predicted"]]:
        yield (
            f"Unchecked: {some_of(unchecked, WORDS_NAMED)}. For an accuracy and for corrected shares, label every row "
            "of `ctxsim concordance --word WORD --to-check 20`."
        )
    yield from missed_labels(connection, dataset, lemmas)
    if agreements := [
        f"{row['lemma']} {row['alpha']:.2f} ({row['ci_low']:.2f} to {row['ci_high']:.2f}, n = {row['n']:,})"
        for row in fetch_rows(connection, AGREEMENT, [dataset, lemmas])
    ]:
        yield f"The annotators' agreement, as Krippendorff's alpha: {some_of(agreements, WORDS_NAMED)}."
    if disputed := sum(score["disputed"] for score in scores):
        yield (
            f"Disputed uses: {disputed:,}. They teach nothing until they are settled: fill in "
            "`ctxsim concordance --disputed --out FILE.xlsx`, and hand it back."
        )


def accuracy_in_words(score: Row) -> str:
    if score["accuracy"] is None:
        return UNCHECKED
    interval = f"{score['ci_low']:.0%} to {score['ci_high']:.0%}"
    return f"{score['accuracy']:.0%} right ({interval}) in {score['n']:,} random checks"


def label_counts(score: Row) -> str:
    if not score["predicted"]:
        return f"all {score['given']:,} uses labelled"
    given = f"{score['given']:,} use{'s' * (score['given'] != 1)}"
    return f"{given} labelled, {score['predicted']:,} predicted; {accuracy_in_words(score)}"


def corrects_senses(connection: Connection, dataset: str, lemma: str) -> bool:
    return bool(connection.execute("FROM checked_words(?, false) WHERE lemma = ?", [dataset, lemma]).fetchall())


def about_labels(connection: Connection, dataset: str, lemma: str) -> str:
    [score] = label_scores(connection, dataset, [lemma])
    whose = "WordNet's, as you have corrected them" if corrects_senses(connection, dataset, lemma) else "your own"
    return " ".join([f"The senses are {whose}: {label_counts(score)}.", *missed_labels(connection, dataset, [lemma])])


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
