"""Which uses `change` and the report compare, what they weigh, and what the user is warned of."""

import re
from pathlib import Path

import numpy as np
import pytest

from ctxsim.indexer import build
from ctxsim.query import InputError
from tests.corpora import write_corpus
from tests.support import write_table

RIVER, MONEY = "We sat on the bank of the river for {} days.", "My bank lent ${}."


@pytest.fixture
def built_from(runner, models):
    def index_of(rows, **options):
        table = write_table(Path("speeches.tsv"), [list(rows[0]), *(row.values() for row in rows)])
        return build(table, models=models["bert"], senses=0, **options)

    return index_of


@pytest.fixture
def presidents(built_from):
    """Each of 16 presidents keeps to one party and one sense, and gives four speeches."""
    rows = [
        {"Text": (RIVER, MONEY)[president in (0, 1, 2, 3, 4, 5, 6, 8, 10)].format(f"{president} or {speech}")}
        | {"party": "DR"[president % 2], "President": president, "year": 1800 + 10 * president + speech}
        for president in range(16)
        for speech in range(4)
    ]
    return built_from(rows, words="bank")


def reported(path="paper/change-speeches-party.md"):
    header, _, row = (line[2:-2].split(" | ") for line in Path(path).read_text().splitlines())
    return dict(zip(header, row, strict=True))


def test_a_coarser_column_is_the_document_unless_another_is_named(presidents, cli):
    def rows(*options):
        return cli("change", "--by", "PARTY", "--within", "none", *options, "--format", "json").rows

    by_president, by_speech = rows(), rows("--documents", "text")
    assert rows("--documents", "president") == by_president
    assert by_speech[0]["p"] < 0.01 < 0.1 < by_president[0]["p"]
    assert (by_speech[0]["documents1"], by_president[0]["documents1"]) == (32, 8)
    assert by_president[0]["documents_column"] == "President"


def test_the_report_takes_the_options_of_change(presidents, cli):
    offered = (set(re.findall(r"--[a-z-]+", cli(name, "--help").out)) for name in ("change", "report"))
    assert next(offered) - next(offered) == {
        "--format",
        "--top",
        "--shares",
        "--clusters",
        "--pos",
        "--sort",
        "--reverse",
    }
    options = ["--by", "party", "--documents", "president", "--within", "year", "--split", 1880]
    [row] = cli("change", *options, "--format", "json").rows
    assert cli("report", *options, "--out", "report.html", "--assets", "paper").status == 0
    for key in ("change", "p", "ci_high"):
        assert float(reported()[key]) == pytest.approx(row[key], abs=1e-3)
    assert "by party within year" in Path("report.html").read_text()


def test_periods_go_to_the_column_that_has_years(presidents):
    [row] = presidents.change(by="party", within="year", splits=1880)
    assert row == pytest.approx(
        presidents.sql("FROM word_changes('speeches', 'party', within := 'year', within_splits := [1880])").to_dicts()[
            0
        ]
    )
    assert presidents.change(by="year", within="party", splits=1880)[0]["group1"] == "1800-1879"
    with pytest.raises(InputError, match="both party"):
        presidents.change(by="party", within="Party")


def test_a_folder_that_is_the_year_is_not_the_document(runner, models, caplog):
    texts = {f"{year}/{year}-{n}.txt": MONEY.format(f"{year} or {n}") for year in range(1980, 2000) for n in range(2)}
    [row] = build(write_corpus(texts), words="bank", models=models["bert"], senses=0).change(by="year")
    assert (row["documents_column"], row["documents1"] + row["documents2"], "folder" in caplog.text) == (
        "file",
        40,
        False,
    )


def test_a_header_in_capitals_names_the_documents(built_from):
    rows = [{"Text": MONEY.format(n), "Document": n // 3, "year": 1900 + n // 12} for n in range(24)]
    assert built_from(rows, words="bank").change(by="year")[0]["documents1"] == 4


def test_a_sample_is_weighted_back_to_the_corpus(built_from):
    """In each year, one long document is about money and ten short ones are about a river."""
    rows = [
        {"text": " ".join(sentence.format(f"{year} {file} {n}") for n in range(size)), "year": year}
        for year in (1900, 2000)
        for file, (sentence, size) in enumerate([(MONEY, 180), *[(RIVER, 2)] * 10])
    ]
    index = built_from(rows, words="bank", max_uses=80)
    query = "SELECT text LIKE '%lent%', weight FROM uses JOIN use_weights USING (dataset, use_id)"
    is_money, weights = np.array(index.sql(query).fetchall()).T
    assert (is_money.mean() < 0.6, weights.sum(), weights @ is_money) == (True, pytest.approx(400), pytest.approx(360))
    [row] = index.change(by="year")
    assert (row["n1"] + row["n2"], row["found1"], row["found2"]) == (80, 200, 200)
    query = "SELECT sum(weight) / 400 FROM use_clusters JOIN use_weights USING (dataset, use_id) WHERE cluster = 1"
    [(share,)] = index.sql(query).fetchall()
    assert index.sql("SELECT share FROM clusters WHERE cluster = 1").fetchall() == [(pytest.approx(share),)]
    index.report("report.html", assets="paper")
    assert "A sample of 80 of the 400 uses found" in Path("report.html").read_text()
    figure = Path("paper/clusters-speeches-bank.svg").read_text()
    drawn = [float(percent) for percent in re.findall(r"cluster 1 in \d+: (\d+)%", figure)]
    assert f"({row['n1']})" in figure and "The uses are a weighted sample" in figure
    assert np.mean(drawn) == pytest.approx(100 * share, abs=1)


@pytest.mark.parametrize("max_uses", [None, 60])
def test_copies_of_a_document_count_once_even_in_a_sample(built_from, caplog, max_uses):
    rows = [
        {"text": " ".join(MONEY.format(f"{speech} {n}") for n in range(10)), "party": "DR"[speech % 2]}
        for speech in [*range(8)] * 3
    ]
    [row] = built_from(rows, words="bank", max_uses=max_uses).change(by="party")
    assert (row["documents1"], row["documents2"], row["found1"]) == (4, 4, 120)
    assert "are counted once" in caplog.text


def test_one_word_in_two_cases_is_one_and_a_noun_and_a_verb_are_two(built_from, caplog):
    rows = [
        {"context": text.format(n), "word": ("bank", "bank", "Bank")[n % 3], "pos": pos, "year": 1900 + n % 2}
        for pos, text, count in (("n", RIVER, 12), ("v", "They bank {} coins.", 10))
        for n in range(count)
    ]
    index = built_from(rows)
    assert "Bank as bank" in caplog.text
    assert sorted((row["lemma"], row["pos"], row["n1"]) for row in index.change(by="year")) == [
        ("bank", "n", 6),
        ("bank", "v", 5),
    ]
    mixed = "SELECT cluster FROM uses JOIN use_clusters USING (dataset, use_id) GROUP BY ALL HAVING min(pos) < max(pos)"
    assert index.sql(mixed).fetchall() == []
    index.report("report.html")
    assert all(title in Path("report.html").read_text() for title in ("bank (n)", "bank (v)"))


def test_values_that_may_be_misread_get_a_warning(built_from, cli):
    cells = ["news", "news", "News", "NA"]
    built_from([{"text": MONEY.format(n), "genre": cells[n % 4]} for n in range(24)], words="bank")
    outcome = cli("change", "--by", "genre", "--format", "json")
    assert [(row["group1"], row["n1"], row["group2"], row["n2"]) for row in outcome.rows] == [("NA", 6, "news", 18)]
    assert ("News and news" in outcome.err, "NA is taken for a group" in outcome.err) == (True, True)
