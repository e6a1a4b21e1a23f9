"""Comparing today's answers with released ones. CHANGELOG.md lists those that were wrong, and the upgrade steps."""

import re
from operator import itemgetter
from unittest import mock

import pytest

P_VALUE = re.compile(r"(\w+_)?p(_adjusted)?")
# The speeches repeat their sentences, which the second release counted each time.
OF_REPEATS = {"change", "pairwise", "means", "senses", "clusters", "n1", "n2", "documents1", "documents2"}
# In a ranking, these come from another estimator and another test, which can give a p from less evidence.
ESTIMATED = re.compile(rf"change|ci_low|ci_high|senses_reason|clusters_reason|{P_VALUE.pattern}")
# A regression holds columns fixed, where uses were compared inside each of their values. Other uses count in it, too.
KEPT_WITH_HELD_COLUMNS = {"lemma", "pos", "group1", "group2"}
# Senses are counted, where their probabilities were averaged.
OF_COUNTED_SENSES = {"senses", "gained_sense", "lost_sense"}
MEAN_PROBABILITIES = "FROM sense_shares('speeches', 'year', period := 100, of_words := ['bank'], documents := 'file')"
# An accuracy is from the random checks alone, with their weights.
OF_CHECKS = {"ci_low", "baseline", "reason"}
RETIRED_COLUMNS = {"pairwise_p", "means_p", "pairwise_p_adjusted", "means_p_adjusted"}
RETIRED_OPTIONS = re.compile(r",? (--permutations|permutations :=|--seed|seed :=) \d+")
MOVED_VIEWS = {
    "FROM gold_synsets": "FROM gold_senses",
    "FROM none_of_these": "SELECT dataset, use_id, none_of_these AS probability FROM use_senses WHERE rank = 1",
    "FROM sense_words": "SELECT DISTINCT dataset, lemma, synset, words FROM use_senses WHERE words IS NOT NULL",
}
BY_LABELS = "FROM word_changes('speeches', 'year', splits := [1900], labels := true, documents := 'file')"
LABELLED = ("bank", "rise", "star")
# Today the speaker would be the unit of evidence, and the year would be held fixed. A word's differences were
# by its labels, unasked.
OLD_DEFAULTS = (", documents := 'file'", " --documents file", "&documents=file", "&within=none&show=labels")


def tagging_alone():
    """The releases tagged each use alone. That first step must still give their probabilities from their vectors."""
    return mock.patch("ctxsim.query.vectors.tagger.with_peers", lambda embeddings, first, priors, distinct: first)


def upgraded(answers, questions=()):
    """Under the questions as a program asks them today. Of its `questions`, some ask for the old defaults."""
    today = MOVED_VIEWS | {re.sub("|".join(OLD_DEFAULTS), "", question): question for question in questions}
    answers = {RETIRED_OPTIONS.sub("", question): answer for question, answer in answers.items()}
    answers = {today.get(question, question): answer for question, answer in answers.items()}
    if BY_LABELS in answers:  # As the command always did, the macro has only the words that have labels.
        answers[BY_LABELS] = [row for row in answers[BY_LABELS] if row[0] in ("lemma", *LABELLED)]
    answers.pop(MEAN_PROBABILITIES, None)
    return answers


def assert_holds(found, released, tolerance, where=""):
    """As equality, but a dict may have gained keys, and a table columns."""
    if is_table(released) and is_table(found):
        found, released = as_dicts(found), as_dicts(released)
    elif (
        isinstance(released, list)
        and len(released) == 3
        and isinstance(released[1], list)
        and released[1][:1] == ["row"]
    ):  # An array and its table.
        (found, released) = ([array, [columns, *rows]] for array, columns, rows in (found, released))
    if isinstance(released, dict):
        released = {key: value for key, value in released.items() if key not in RETIRED_COLUMNS}
        assert released.keys() <= found.keys(), where
        for key, value in released.items():
            if is_unchanged(key, found):
                assert_holds(found[key], value, tolerance, f"{where}/{key}")
    elif isinstance(released, list):
        assert len(found) == len(released), where
        if released and isinstance(released[0], dict) and "group1" in released[0]:  # Ranked by `change` and p.
            found, released = (sorted(rows, key=itemgetter("lemma")) for rows in (found, released))
        for position, value in enumerate(released):
            assert_holds(found[position], value, tolerance, f"{where}/{position}")
    else:
        assert found == (pytest.approx(released, abs=tolerance) if isinstance(released, float) else released), where


def is_unchanged(column, row):
    """Of one of today's rows."""
    if "accuracy" in row and "baseline" in row:
        return column not in OF_CHECKS
    if "group1" not in row:
        return column not in ("ci_low", "ci_high") or "random checks" not in (row.get("checked") or "")
    if row.get("sense_model") and column in OF_COUNTED_SENSES:
        return False
    return column in KEPT_WITH_HELD_COLUMNS if row.get("within_column") else not ESTIMATED.fullmatch(column)


def is_table(answer):
    """As program.table gives it."""
    if not (isinstance(answer, list) and answer and all(isinstance(row, list | tuple) for row in answer)):
        return False
    return len(set(map(len, answer))) == 1 and bool(answer[0]) and all(isinstance(name, str) for name in answer[0])


def assert_rest_holds(found, released, tolerance, sampled=("bank", "star"), unrepeated=()):
    """For format 2. Both map questions to answers. Of `change`, each released column must still be there, in its place.

    The `sampled` words of the speeches have no weights, and so no figures. `unrepeated` are the words whose sentences
    all differ, and whose measures therefore stay.
    """
    for question, answer in released.items():
        today = found[question]
        if "change" in question:
            today, answer = as_dicts(today), as_dicts(answer)
            columns = [column for column in answer[0] if column not in RETIRED_COLUMNS]
            assert [list(row)[: len(columns)] for row in today] == [columns] * len(answer), question
            if question == "change" or "speeches" in question:
                assert {row["change"] for row in today if row["lemma"] in sampled} <= {None}, question
                today, answer = ([row for row in rows if row["lemma"] not in sampled] for rows in (today, answer))
                answer = [without_corrected(row, row["lemma"] not in unrepeated) for row in answer]
            answer = [without_corrected(row, False) for row in answer]
        elif question == "report":
            answer = {file: True for file in answer if not any(f"speeches-{word}" in file for word in sampled)}
        elif question.endswith("FROM clusters"):
            answer = [
                row | {"share": None} if row["dataset"] == "speeches" and row["lemma"] in sampled else row
                for row in as_dicts(answer)
            ]
            today = as_dicts(today)
        assert_holds(today, answer, tolerance, question)


def without_corrected(row, has_repeats):
    return {key: row[key] for key in row if not (P_VALUE.fullmatch(key) or (has_repeats and key in OF_REPEATS))}


def without_speeches(answers):
    """The tables of the other data sets. A corpus that is read today gets another sample than it did."""
    tables = {question: as_dicts(rows) for question, rows in answers.items() if "FROM" in question}
    return {
        question: [row for row in rows if row.get("dataset") != "speeches"]
        for question, rows in tables.items()
        if "speeches" not in question
    }


def as_dicts(rows):
    return rows if not rows or isinstance(rows[0], dict) else [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]
