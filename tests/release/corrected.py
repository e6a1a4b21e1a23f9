"""Comparing today's answers with released ones. CHANGELOG.md lists those that were wrong, and the upgrade steps."""

import re

import pytest

P_VALUE = re.compile(r"(\w+_)?p(_adjusted)?")
# The speeches repeat their sentences, which the second release counted each time.
OF_REPEATS = {"change", "pairwise", "means", "senses", "clusters", "n1", "n2", "documents1", "documents2"}


MOVED_VIEWS = {
    "FROM gold_synsets": "FROM gold_senses",
    "FROM none_of_these": "SELECT dataset, use_id, none_of_these AS probability FROM use_senses WHERE rank = 1",
    "FROM sense_words": "SELECT DISTINCT dataset, lemma, synset, words FROM use_senses WHERE words IS NOT NULL",
}


def upgraded(answers):
    """Under the questions as a program asks them today."""
    return {
        MOVED_VIEWS.get(question, re.sub(r",? (--permutations|permutations :=) \d+", "", question)): answer
        for question, answer in answers.items()
    }


def assert_holds(found, released, tolerance, where=""):
    """As equality, but a dict may have gained keys, and a table columns."""
    if is_table(released) and is_table(found):
        assert set(released[0]) <= set(found[0]), where
        found, released = as_dicts(found), as_dicts(released)
    if isinstance(released, dict):
        assert released.keys() <= found.keys(), where
        for key, value in released.items():
            assert_holds(found[key], value, tolerance, f"{where}/{key}")
    elif isinstance(released, list):
        assert len(found) == len(released), where
        for position, value in enumerate(released):
            assert_holds(found[position], value, tolerance, f"{where}/{position}")
    else:
        assert found == (pytest.approx(released, abs=tolerance) if isinstance(released, float) else released), where


def is_table(answer):
    """As program.table gives it."""
    if not (isinstance(answer, list) and answer and all(isinstance(row, list | tuple) for row in answer)):
        return False
    return len(set(map(len, answer))) == 1 and bool(answer[0]) and all(isinstance(name, str) for name in answer[0])


def assert_rest_holds(found, released, tolerance, unrepeated=()):
    """Both map questions to answers. Of `change`, each released column must still be there, in its place.

    `unrepeated` are the words whose sentences all differ, and whose measures therefore stay.
    """
    for question, answer in released.items():
        own = found[question]
        if "change" in question:
            own, answer = as_dicts(own), as_dicts(answer)
            assert [list(row)[: len(answer[0])] for row in own] == list(map(list, answer)), question
            is_of_speeches = question == "change" or "speeches" in question
            answer = [without_corrected(row, is_of_speeches and row["lemma"] not in unrepeated) for row in answer]
        elif question.endswith("FROM clusters"):
            own, answer = ([without_sampled_share(row) for row in as_dicts(rows)] for rows in (own, answer))
        assert_holds(own, answer, tolerance, question)


def without_corrected(row, has_repeats):
    return {key: row[key] for key in row if not (P_VALUE.fullmatch(key) or (has_repeats and key in OF_REPEATS))}


def without_sampled_share(row):
    return row | {"share": None} if row["dataset"] == "speeches" and row["lemma"] in ("bank", "star") else row


def as_dicts(rows):
    return rows if isinstance(rows[0], dict) else [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]
