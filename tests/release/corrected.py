"""The released answers that were wrong and have been corrected. docs/upgrading.md lists them."""

import re

from tests.release.test_release import assert_holds

P_VALUE = re.compile(r"(\w+_)?p(_adjusted)?")
# The speeches repeat their sentences, which the second release counted each time.
OF_REPEATS = {"change", "pairwise", "means", "senses", "clusters", "n1", "n2", "documents1", "documents2"}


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
