"""`change` and the report, by the user's labels."""

from collections import Counter
from pathlib import Path

import pytest
from scipy.spatial.distance import jensenshannon

from ctxsim.indexer import build, label
from tests.labels.conftest import SENTENCES, filled, save, write_banks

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
    assert row["checked"] == "unchecked"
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
    assert "senses_p" in table.out and "odd" in table.out and table.err.count("Unchecked senses") == 1


def test_without_labels_it_says_how_to_give_them(banks, cli):
    for command in (["change", *BY], ["report", *BY]):
        assert "banks has no labels" in cli(*command).err
    label(filled(banks.concordance(words="bank", to_label=2)))
    assert "star has no labels" in cli("change", *BY, "--word", "star").err


def test_the_report_shows_them_as_text(labelled, cli):
    label(word="bank", senses="money", name="<script>money</script>")
    assert cli("report", *BY, "--assets", "paper").status == 0
    page = Path("report.html").read_text()
    assert "<script>" not in page and "&lt;script&gt;money" in page and "by year: WordNet" not in page
    assert "12 uses labelled, 68 predicted" in page and "<h2>star" not in page
    assert "| river | 1800-1899 | 0.750 |" in Path("paper/labels-banks-bank.md").read_text()
    assert "river" in Path("paper/labels-banks-bank.svg").read_text()


def test_uses_with_no_groups_get_their_shares_too(model, runner):
    rows = [{"word": "bank", "context": f"A bank {n}.", "Document": n // 2, "mine": f"s{n % 9}"} for n in range(18)]
    index = build(rows, models=model)
    label(from_column="mine")
    index.report("report.html", labels=True, assets="paper")
    first = Path("paper/labels-data-bank.md").read_text().splitlines()[2]
    assert {row["per_million"] for row in index.change(by=None, shares=True)} == {None}
    assert first.startswith("| s0 | all | 0.111 |") and first.endswith("| 18 | 9 | all labelled |")


@pytest.mark.parametrize(
    ("option", "column"), [({}, "sense"), ({"labels": True}, "predicted"), ({"clusters": True}, "cluster")]
)
def test_a_share_is_the_weighted_count_of_its_sentences_in_the_concordance(model, runner, option, column):
    folder = write_banks()
    Path(folder, "1801.txt").write_text(Path(folder, "1800.txt").read_text())
    index = build(folder, words="bank", max_uses=50, models=model)
    label(filled(index.concordance(to_label=6)))
    shares, weights = index.change(by="year", splits=1900, shares=True, **option), set()
    for group, years in (("1800-1899", "..1899"), ("1900-1990", "1900..")):
        counts = Counter()
        for row in index.concordance(where={"year": years}):
            counts[f"cluster {row[column]}" if column == "cluster" else row[column]] += row["weight"]
            weights.add(row["weight"])
        name = "label" if column == "predicted" else column
        own = {row[name]: (row["count"], row["share"]) for row in shares if row["group"] == group and row["share"]}
        assert own == {key: pytest.approx((n, n / counts.total())) for key, n in counts.items() if n}
    assert max(weights) > 1 and min(weights) == 0


def write_rates():
    """The word is in every early text and in few late ones, and one text is there twice."""
    for year in range(1800, 1820):
        Path("texts").mkdir(exist_ok=True)
        uses = [SENTENCES["river"].format(f"{year}{n}") for n in range(3 if year < 1810 else int(year > 1815))]
        Path(f"texts/{year} {'ab'[year % 2]}.txt").write_text(" ".join([*uses, *[f"It was {year}, or so."] * 4]))
    Path("texts/1800 copy.txt").write_text(Path("texts/1800 a.txt").read_text())
    rows = [{"file": path.name, "party": path.stem[-1]} for path in Path("texts").iterdir()]
    return save(rows, "parties.csv")


def test_rates_are_of_all_the_words_also_in_documents_with_no_use(model, runner):
    index = build("texts", metadata=write_rates(), words="bank", models=model)
    label(filled(index.concordance()))
    early, late = index.change(by="year", splits=1810, shares=True, labels=True)
    assert (early["count"], late["count"]) == (30, 4)
    assert [early["per_million"], late["per_million"]] == pytest.approx([1e6 * 30 / (30 * 8 + 200), 1e6 * 4 / 232])
    assert late["per_million_low"] < late["per_million"] < late["per_million_high"]
    assert early["count_low"] < 30 < early["count_high"]
    [_, narrowed] = index.change(by="year", splits=1810, shares=True, labels=True, where={"party": "a"})
    assert narrowed["per_million"] == pytest.approx(1e6 * 2 / 116)
    in_sql = index.sql("SELECT per_million FROM sense_shares('texts', 'year', splits := [1810], labels := true)")
    assert [rate for (rate,) in in_sql.fetchall()] == pytest.approx([early["per_million"], late["per_million"]])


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
