"""A table of single uses, alone and beside pairs."""

from pathlib import Path

import numpy as np
import pytest

from ctxsim.indexer import build
from ctxsim.query import InputError
from tests.support import ONE_SLOT, all_scores, write_table
from tests.tiny_models import PlainLoop

USES = [
    ("id", "context", "word", "pos", "Year of print"),
    ("007", "Two <b>banks</b> failed.", "bank", "NOUN", "1901"),
    ("b", "We sat on the <b>bank</b> of the river.", "", "", "=1+1"),
]


@pytest.fixture
def uses():
    return write_table(Path("single.tsv"), USES)


def test_single_uses_are_encoded_and_shown_in_the_view(runner, models, uses):
    index = build(uses, models=models["bert"])
    query = "SELECT dataset, use_id, id, lemma, pos, form, text, span_start, span_end, extra FROM uses ORDER BY use_id"
    assert index.sql(query).fetchall() == [
        ("single", 1, "007", "bank", "n", "banks", "Two banks failed.", 4, 9, {"Year of print": "1901"}),
        ("single", 2, "b", "bank", "", "bank", "We sat on the bank of the river.", 14, 18, {"Year of print": "=1+1"}),
    ]
    array, rows = index.vectors(layer=2)
    plain = PlainLoop(models["bert"])
    expected = [plain(row["text"], row["span_start"], row["span_end"])[2] for row in rows.to_dicts()]
    np.testing.assert_allclose(array, expected, atol=3e-3, rtol=2e-3)
    assert [(row["use_id"], row["form"]) for row in index.neighbours("single", 1)] == [(2, "bank")]
    assert (index.info()[0]["uses"], index.verify(), len(index.report("report.html"))) == (2, [], 1)
    with pytest.raises(InputError, match="single uses"):
        index.export("out", model=models["bert"], layer=1)


def test_single_uses_leave_the_pairs_beside_them_alone(index, runner, models, uses):
    before = all_scores(index)
    build(uses, models=models["bert"], senses=0)
    assert [target.text for target in runner.encoded] == ["Two banks failed."]
    assert all_scores(index) == before
    assert {row["dataset"] for row in index.export("out", model=models["bert"], layer=1)} == {"example_en", "pairs"}
    for question in (lambda: index.predict("baseline", "single"), lambda: index.vote("single")):
        with pytest.raises(InputError, match="single uses"):
            question()


def test_a_use_that_stands_in_several_pairs_is_one_use(runner, models):
    rows = [*ONE_SLOT[:3], (ONE_SLOT[2][1], ONE_SLOT[1][0], 3)]
    index = build(write_table(Path("a.tsv"), rows), models=models["bert"], senses=0)
    assert index.sql("SELECT item, left_use, right_use, gold FROM slot_uses ORDER BY item").fetchall() == [
        (1, 1, 2, 1.5),
        (2, 3, 4, 5),
        (3, 4, 1, 3),
    ]
    assert [len(index.sql(f"FROM {view}").fetchall()) for view in ("uses", "occurrences")] == [4, 6]
    array, _ = index.vectors()
    np.testing.assert_array_equal(array[[4, 5]], array[[3, 0]])
