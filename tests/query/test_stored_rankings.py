"""A ranking is made once, is the same wherever it is read, and goes with what it was made from."""

import errno
import shlex
import threading
from pathlib import Path

import numpy as np
import pytest

from ctxsim.indexer import build, label
from ctxsim.query import Index, InputError
from ctxsim.query.change import ranking, words
from ctxsim.query.results import publishing
from ctxsim.query.store import database
from ctxsim.query.store.layout import Layout
from ctxsim.query.store.writing import database_lock, writing
from tests.labels.conftest import banks, built_banks, filled, model, write_banks  # noqa: F401
from tests.made_up import document, in_senses
from tests.support import files_of, write_table

# ruff: noqa: F811
BY_YEAR = "FROM word_changes('banks', 'year')"


@pytest.fixture
def computed(monkeypatch):
    """The column of each ranking that has been computed."""
    columns, ranked = [], ranking.ranked

    def counted(design, *arguments):
        columns.append(design.grouping.comparison.column)
        return ranked(design, *arguments)

    monkeypatch.setattr(ranking, "ranked", counted)
    return columns


def stored_rows(index):
    return index.sql("SELECT count(*) FROM ctxsim_ranking_rows").fetchall()[0][0]


def is_stored(index, query=BY_YEAR):
    try:
        return bool(index.sql(query).fetchall())
    except Exception as error:
        assert "Run: ctxsim change" in str(error)
        return False


@pytest.mark.parametrize("in_place", [False, True])
def test_a_words_row_is_the_same_alone_in_the_ranking_and_in_sql(banks, computed, monkeypatch, in_place):
    monkeypatch.setattr(database, "LARGEST_FILE_COPIED", 0 if in_place else 2**40)
    assert not is_stored(banks)
    [star], [first] = banks.change(by="year", words="star"), banks.change(by="Year", top=1)
    rows = Index().change(by="year")
    assert (rows[1], first.items() > rows[0].items()) == (star, True)
    assert banks.sql(BY_YEAR).to_dicts() == rows
    assert banks.sql("FROM word_changes('banks', 'YEAR', of_words := ['star'])").to_dicts() == [star]
    assert (computed, banks.verify()) == (["year"], [])


def test_a_stored_ranking_warns_and_explains_as_a_new_one_does(banks, caplog):
    first, warnings = banks.change(by="file", min_uses=2, top=2), list(caplog.messages)
    caplog.clear()
    assert (banks.change(by="file", min_uses=2, top=2), caplog.messages) == (first, warnings)
    assert first and "hardly share a year" in warnings[0]


def test_each_option_has_its_own_ranking(made_up, computed):
    columns = [
        {"year": 1900 + n // 4, "party": "abc"[n % 3], "genre": "xy"[n % 2], "text": f"w {n}"} for n in range(60)
    ]
    index = made_up(in_senses(columns))
    questions = {
        "": {},
        ", period := 5": {"period": 5},
        ", splits := [1910, 1905]": {"splits": [1905, 1910]},
        ", splits := 1905": {"splits": 1905},
        ", of_groups := ['b', 'a']": {"groups": ["a", "b"]},
        ", documents := 'text'": {"documents": "text"},
        ", within := 'none'": {"within": "none"},
        ", within := ['year', 'Genre']": {"within": ["genre", "year"]},
        ", of_where := ['genre=x']": {"where": {"genre": "x"}},
        ", without_phrases := 'w 7'": {"without": "w 7"},
        ", min_uses := 30": {"min_uses": 30},
        ", each_pair := true": {"each_pair": True},
    }
    for arguments, options in questions.items():
        with pytest.raises(InputError, match="not stored"):
            index.rows(query := f"FROM word_changes('d', 'party'{arguments})")
        assert index.change(by="party", **options) == index.rows(query), arguments
    assert len(computed) == len(questions)


def test_columns_that_differ_only_in_case_have_their_own_rankings(made_up):
    index = made_up(in_senses({"era": "ab"[n % 2], "Era": "xy"[n // 10]} for n in range(20)))
    assert [index.change(by=by)[0]["group1"] for by in ("era", "Era")] == ["a", "x"]
    assert index.rows("SELECT group1 FROM word_changes('d', 'Era')") == [{"group1": "x"}]


def test_the_error_names_the_command_that_stores_it(banks, cli):
    query = """FROM word_changes('banks', 'year', splits := [1850, 1900], documents := 'text', min_uses := 3,
        of_where := ['year=..1950'], without_phrases := ['my bank', 'it''s $(a) bank'], each_pair := true)"""
    with pytest.raises(Exception, match="not stored") as refusal:
        banks.sql(query).fetchall()
    assert cli(*shlex.split(str(refusal.value).partition("Run: ctxsim ")[2])).status == 0
    assert is_stored(banks, query)


@pytest.mark.parametrize("changed", ["corpus", "metadata", "model", "nothing"])
def test_it_goes_when_what_it_was_made_from_changes(runner, model, models, computed, changed):
    def built(first_year=1800, stride=2):
        parties = [(f"{year}.txt", "ab"[year // 10 % stride > 0]) for year in range(first_year, 2000, 10)]
        sheet = write_table(Path("parties.tsv"), [("file", "party"), *parties])
        return build(write_banks(years=range(first_year, 2000, 10)), words="bank", metadata=sheet, models=model)

    index = built()
    before = index.change(by="party")
    if changed == "model":
        build(models=models["gpt2"]).remove(model=str(model))
    else:
        built(1750 if changed == "corpus" else 1800, 3 if changed == "metadata" else 2)
    is_kept = changed == "nothing"
    assert (is_stored(index, "FROM word_changes('banks', 'party')"), stored_rows(index)) == (is_kept, is_kept)
    assert (index.change(by="party") == before, len(computed), index.verify()) == (is_kept, 2 - is_kept, [])


def test_only_a_ranking_that_reads_labels_goes_when_they_change(banks, computed):
    def answers():
        return [
            banks.change(by="year", words="bank", **options)
            for options in ({}, {"labels": True}, {"where": {"predicted": "river"}})
        ]

    label(filled(rows := banks.concordance(words="bank", to_label=12)))
    before = answers()
    assert (answers(), len(computed)) == (before, 3)
    label([row | {"label": "odd"} for row in filled(rows) if row["label"] == "river"][:2])
    assert (is_stored(banks), is_stored(banks, "FROM word_changes('banks', 'year', labels := true)")) == (True, False)
    assert [now == then for now, then in zip(answers(), before, strict=True)] == [True, False, False]
    assert (len(computed), banks.verify()) == (5, [])


def test_it_goes_with_its_data_set(banks, model):
    build(write_banks("more"), words="bank", models=model)
    for dataset in ("banks", "more"):
        banks.change(dataset, by="year")
    banks.remove(dataset="more")
    assert (stored_rows(banks), is_stored(banks), banks.verify()) == (2, True, [])


def test_an_index_that_cannot_be_written_still_answers(banks, monkeypatch):
    def refuse(*arguments):
        raise OSError(errno.EROFS, "Read-only file system")

    before = files_of(banks.path)
    with monkeypatch.context() as patch:
        patch.setattr(publishing, "changing_a_copy", refuse)
        rows = banks.change(by="year")
    assert (files_of(banks.path), banks.change(by="year")) == (before, rows)


def test_it_does_not_wait_for_a_busy_database_and_is_stored_beside_a_build(banks):
    layout, rows = Layout.at(banks.path), []
    reader = threading.Thread(target=lambda: rows.extend(banks.change(by="year")))
    with database_lock(layout):
        reader.start()
        reader.join(60)
        assert (len(rows), is_stored(banks)) == (2, False)
    with writing(layout):
        assert banks.change(by="year") == rows
    assert (is_stored(banks), banks.verify()) == (True, [])


def test_a_build_of_all_words_stores_the_usual_one(runner, model, computed):
    index = build(write_banks(), all_words=True, models=model)
    assert index.sql(BY_YEAR).to_dicts() == index.change(by="year")
    build()
    assert (computed, index.verify()) == (["year"], [])


@pytest.mark.parametrize("by", ["party", "year", "genre"])
def test_the_order_of_rows_their_names_and_the_batches_change_nothing(made_up, monkeypatch, by):
    """There are more documents than blocks, so that they are bundled."""
    random = np.random.default_rng(0)
    uses = [
        use
        | {
            "lemma": f"w{word}",
            "text": f"{word} {file} x {n}",
            "file": file,
            "year": 1900 + file // 5,
            "party": "ab"[file % 2],
            "genre": "xyz"[file % 3],
        }
        for word in range(3)
        for file in range(150)
        for n, use in enumerate(document(random, 1 + file % 3, word * (file > 70)))
    ]
    expected, names = made_up(uses).change(by=by, top=3), random.permutation(150)
    monkeypatch.setattr(words, "USES_PER_QUERY", 1)
    index = made_up(use | {"file": f"f{names[use['file']]}"} for use in random.permutation(uses))
    assert index.change(by=by, top=3) == [pytest.approx(row, abs=1e-4) for row in expected]
