"""From a researcher's sheet to their rows with predictions, and to scores by their own columns."""

import csv
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from scipy import stats

from ctxsim.indexer import build
from ctxsim.query import Index, InputError
from tests.support import ONE_SLOT, all_scores, measure, needs_omw, recipe_file, write_table

HEADER = ["Item", "Sentence A", "Sentence B", "Target", "Rater 1", "Rater 2", "it's <a> condition", "note"]
ROWS = [
    [
        f"{n:03}",
        f"The stars rose {n} times.",
        f"A star, {'very ' * n}bright.",
        "star",
        n % 5,
        n % 3,
        "AB"[n % 3 > 0],
        "čaj",
    ]
    for n in range(15)
]
ROWS[0][-1] = '=HYPERLINK("x")'
MAPPING = ["id=Item", "context1=Sentence A", "context2=Sentence B", "sim=Rater 1", "sim=Rater 2"]
COLUMNS = [part for option in MAPPING for part in ("--column", option)]
GOLD = np.array([(row[4] + row[5]) / 2 for row in ROWS])


def read_csv(path):
    with Path(path).open(newline="", encoding="utf-8-sig") as file:
        return list(csv.reader(file))


@pytest.fixture
def stimuli(cli, models):
    book = openpyxl.Workbook()
    for row in [HEADER, *ROWS]:
        book.active.append(row)
    book.active["H2"].data_type = "s"
    book.save("stimuli.xlsx")
    outcome = cli("index", "build", "stimuli.xlsx", "--system", recipe_file("mine.toml", models["bert"]), *COLUMNS)
    assert (outcome.status, outcome.err) == (0, "")
    return Index()


def test_a_sheet_comes_back_with_its_predictions(stimuli, cli, models):
    assert cli("export", "--system", "mine", "--with-columns", "--out", "results").status == 0
    header, *rows = read_csv("results/stimuli.csv")
    expected = [list(map(str, row)) for row in ROWS]
    expected[0][-1] = "'" + expected[0][-1]
    assert (header, [row[:-3] for row in rows]) == ([*HEADER, "predicted", "scored_by", "protocol"], expected)
    assert {tuple(row[-2:]) for row in rows} == {(f"mine ({models['bert']})", "no gold")}
    sims = measure(stimuli, "stimuli", models["bert"], 2)
    assert [float(row[-3]) for row in rows] == pytest.approx(sims)
    scores = cli("evaluate", "results", "--gold", "stimuli.xlsx", *COLUMNS, "--format", "json").rows
    assert {row["metric"]: row["value"] for row in scores}["spearman"] == pytest.approx(stats.spearmanr(sims, GOLD)[0])
    extra = dict(zip(HEADER[4:], expected[1][4:], strict=True))
    assert stimuli.sql("SELECT id, extra FROM item_columns WHERE item = 2").fetchall() == [("001", extra)]


def test_a_rebuild_remembers_the_columns(stimuli, runner):
    before = stimuli.sql("FROM predictions ORDER BY ALL").fetchall()
    assert build("stimuli.xlsx").sql("FROM predictions ORDER BY ALL").fetchall() == before
    one_rater = build("stimuli.xlsx", columns={"sim": "Rater 2"}).sql("SELECT gold FROM slots ORDER BY item")
    assert one_rater.fetchall() == [(row[5],) for row in ROWS]


def test_scores_by_a_column_equal_scipys(stimuli, models):
    sims = measure(stimuli, "stimuli", models["bert"], 2)
    by_layer = stimuli.sql("FROM scores_by('stimuli', ?) WHERE layer = 2", [HEADER[6]]).to_dicts()
    by_system = stimuli.sql("FROM system_scores_by('stimuli', ?)", [HEADER[6]]).to_dicts()
    assert [row["value"] for row in by_layer + by_system] == list("ABAB")
    for row in by_layer + by_system:
        own = np.array([one[6] == row["value"] for one in ROWS])
        interval = stats.ttest_1samp(sims[own], 0).confidence_interval()
        rho = stats.spearmanr(sims[own], GOLD[own])[0]
        margin = stats.norm.ppf(0.975) * np.sqrt((1 + rho**2 / 2) / (own.sum() - 3))
        assert [row[key] for key in ("n", "mean", "ci_low", "ci_high", "spearman", "spearman_high")] == pytest.approx(
            [own.sum(), sims[own].mean(), *interval, rho, np.tanh(np.arctanh(rho) + margin)], abs=1e-4
        )
    found = stimuli.sql("SELECT t_975(df) FROM range(1, 60) AS t(df) ORDER BY df").fetchall()
    assert np.ravel(found) == pytest.approx(stats.t.ppf(0.975, np.arange(1, 60)), abs=1e-3)


def test_the_report_shows_conditions_unasked_and_any_column_when_asked(stimuli):
    stimuli.report("report.html")
    assert "stimuli, by it&#39;s &lt;a&gt; condition: systems" in Path("report.html").read_text()
    assert "by Rater 1" not in Path("report.html").read_text()
    written = stimuli.report("report.html", by="Rater 1", assets="paper")
    assert {".svg", ".md"} == {path.suffix for path in written if path.name.startswith("stimuli-by-rater-1")}
    with pytest.raises(InputError, match="Did you mean 'Rater [12]'"):
        stimuli.report("report.html", by="Rater")


def test_an_export_never_overwrites_the_users_file(runner, models):
    content = write_table(Path("pairs.csv"), ONE_SLOT).read_bytes()
    index = build("pairs.csv", models=models["bert"], senses=0)
    for _ in range(2):
        index.export("out", model=models["bert"], layer=1, with_columns=True)
    with pytest.raises(InputError, match="would overwrite pairs.csv"):
        index.export(".", model=models["bert"], layer=1, with_columns=True)
    assert (Path("pairs.csv").read_bytes(), Path("results_pairs.tsv").exists()) == (content, False)


def test_exported_rows_can_be_built_again(index, runner, models):
    wic = write_table(Path("wic.txt"), [("run", "V", "1-0", "They ran home .", "Run , run !")])
    build(wic, models=models["bert"], senses=0).export("out", model=models["bert"], layer=1, with_columns=True)
    assert read_csv("out/example_en.csv")[0][-5:-2] == ["sim2", "predicted1", "predicted2"]
    again = build(["out/wic.csv", "out/example_en.csv"], index="again", models=models["bert"], senses=0)
    found, expected = all_scores(again), all_scores(index)
    assert found == pytest.approx({key: expected[key] for key in found}, abs=1e-3)
    again.export("twice", model=models["bert"], layer=1, with_columns=True, datasets="wic")
    added = ["predicted", "scored_by", "protocol"]
    assert read_csv("twice/wic.csv")[0][-6:] == [f"{column} (given)" for column in added] + added


@needs_omw
def test_a_marked_form_without_senses_gets_those_of_its_lemma(runner, models):
    rows = [("context1", "context2"), ("V <b>hišah</b> je toplo.", "Naš <b>pes</b> laja.")]
    marked = build(write_table(Path("a_sl.tsv"), rows), models=models["bert"])
    named = [(*rows[0], "word1", "word2"), (*rows[1], "hiša", "pes")]
    given = build(write_table(Path("b/a_sl.tsv"), named), index="given", models=models["bert"])
    assert marked.sql("FROM chosen_senses WHERE lemma = 'hiša'").fetchall()
    assert marked.sql("FROM senses").fetchall() == given.sql("FROM senses").fetchall()
    assert all_scores(marked) == pytest.approx(all_scores(given))


def test_a_marked_form_that_has_senses_keeps_them(runner, models):
    index = build(
        write_table(Path("a.tsv"), [ONE_SLOT[0], ("I <b>saw</b> it.", "<b>Geese</b>.", 1)]), models=models["bert"]
    )
    assert index.sql("SELECT lemma FROM uses ORDER BY use_id").fetchall() == [("see",), ("goose",)]
    first_senses = index.sql("SELECT lemma, synset FROM senses WHERE rank = 1").fetchall()
    assert first_senses == [("saw", "proverb.n.01"), ("geese", "goose.n.01")]
