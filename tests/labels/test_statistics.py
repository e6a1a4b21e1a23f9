"""`change` and the report, by the user's labels."""

from collections import Counter
from pathlib import Path

import pytest
from scipy.spatial.distance import jensenshannon

from ctxsim.indexer import build, label
from tests.labels.conftest import filled

BY = ("--by", "year", "--split", 1900, "--labels")
SHARES = [
    ("money", "1800-1899", 0.25),
    ("money", "1900-1990", 0.75),
    ("river", "1800-1899", 0.75),
    ("river", "1900-1990", 0.25),
]


@pytest.fixture
def labelled(banks):
    label(filled(banks.concordance(words="bank", to_label=12)))
    return banks


def test_the_senses_of_change_are_her_labels(labelled, cli):
    outcome = cli("change", *BY, "--format", "json")
    [row], [plain] = outcome.rows, labelled.change(by="year", splits=1900, words="bank")
    assert row["senses"] == pytest.approx(jensenshannon([3, 1], [1, 3], base=2)) != plain["senses"]
    assert row["senses_p"] < 0.01 and (row["p"], row["means"]) == pytest.approx((plain["p"], plain["means"]))
    assert row["change"] == pytest.approx(plain["change"], abs=0.01)  # It is shrunk towards other words'.
    assert "take the predicted labels to be right" in outcome.err
    [in_sql] = labelled.sql(
        "FROM word_changes('banks', 'year', splits := [1900], of_words := ['bank'], labels := true)"
    ).to_dicts()
    assert in_sql == pytest.approx(row)
    [top] = labelled.change(by="year", splits=1900, labels=True, top=1)
    assert (top["gained_sense"], top["lost_sense"]) == ("money", "river")


def test_shares_count_her_own_label_before_a_prediction(labelled, cli):
    rows = cli("change", *BY, "--shares", "--format", "json").rows
    assert [(row["label"], row["group"], round(row["share"], 9)) for row in rows] == SHARES
    assert all(0 < row["ci_low"] < row["share"] < row["ci_high"] < 1 for row in rows)
    label([labelled.concordance(words="bank", limit=1)[0] | {"label": "odd"}])
    shares = labelled.change(by="year", splits=1900, labels=True, shares=True)
    assert [row["share"] for row in shares if row["label"] == "odd"] == pytest.approx([1 / 40, 0])
    cli("index", "info")
    table = cli("change", *BY)
    assert "senses_p" in table.out and "odd" in table.out and table.err.count("predicted labels") == 1


def test_without_labels_it_says_how_to_give_them(banks, cli):
    for command in (["change", *BY], ["report", *BY]):
        assert "banks has no labels" in cli(*command).err
    label(filled(banks.concordance(words="bank", to_label=2)))
    assert "star has no labels" in cli("change", *BY, "--word", "star").err


def test_the_report_shows_them_as_text(labelled, cli):
    label(word="bank", senses="money", name="<script>money</script>")
    assert cli("report", *BY, "--assets", "paper").status == 0
    page = Path("report.html").read_text()
    assert "<script>" not in page and "&lt;script&gt;money" in page and "shares of WordNet" not in page
    assert "12 uses labelled, 68 predicted" in page and "<h2>star" not in page
    assert "| river | 1800-1899 | 0.750 |" in Path("paper/labels-banks-bank.md").read_text()
    assert "river" in Path("paper/labels-banks-bank.svg").read_text()


def test_uses_with_no_groups_get_their_shares_too(model, runner):
    rows = [{"word": "bank", "context": f"A bank {n}.", "Document": n // 2, "mine": f"s{n % 9}"} for n in range(18)]
    index = build(rows, models=model)
    label(from_column="mine")
    index.report("report.html", labels=True, assets="paper")
    first = Path("paper/labels-data-bank.md").read_text().splitlines()[2]
    assert first.startswith("| s0 | all | 0.111 |") and first.endswith("| 18 | 9 |")


def test_wordnets_shares_leave_room_for_none_of_them(banks):
    query = "SELECT sense, share FROM sense_shares('banks', 'year', splits := [1900], of_words := ['bank'])"
    rows = banks.sql(query).fetchall()
    query = "SELECT avg(none_of_these) FROM use_senses WHERE lemma = 'bank' AND rank = 1"
    [(none,)] = banks.sql(query).fetchall()
    assert sum(share for _, share in rows) == pytest.approx(2)
    assert sum(share for sense, share in rows if sense == "(none of these)") == pytest.approx(2 * none)
    assert none > 0


def test_shares_of_clusters_and_of_all_the_data(banks, cli):
    rows = cli("change", "--shares", "--clusters", "--word", "bank", "--format", "json").rows
    counts = Counter(row["cluster"] for row in banks.concordance(words="bank"))
    expected = {("all", f"cluster {cluster}"): count / 80 for cluster, count in counts.items()}
    assert {(row["group"], row["cluster"]): row["share"] for row in rows} == pytest.approx(expected)
    in_sql = banks.sql(
        "SELECT share FROM sense_shares('banks', NULL, of_words := ['bank'], clusters := true)"
    ).fetchall()
    assert sorted(share for (share,) in in_sql) == pytest.approx(sorted(expected.values()))
    assert (
        "as in --by year" in cli("change").err
        and "goes with --shares" in cli("change", "--by", "year", "--clusters").err
    )
