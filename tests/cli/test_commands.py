import io
import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from ctxsim.cli.output import TimeLeft
from ctxsim.indexer import load
from tests.support import EXAMPLE, ONE_SLOT, measure, run_process, write_table

BANKS = "We sat on the <b>bank</b> of the river.", "The <b>bank</b> raised its rates."


def test_version_and_completion(cli, monkeypatch):
    assert cli("--version").out.startswith("ctxsim 0.")
    for name, value in {"_CTXSIM_COMPLETE": "complete_bash", "COMP_WORDS": "ctxsim neigh", "COMP_CWORD": "1"}.items():
        monkeypatch.setenv(name, value)
    assert run_process().stdout.split() == ["neighbours"]


def test_the_demo_runs_the_whole_job(cli, models):
    outcome = cli("demo", "--model", models["bert"])
    assert outcome.status == 0, outcome.err
    assert "subtask2" in outcome.out
    assert "model-labelled" in outcome.out
    assert {"report.html", "subtask1.zip"} <= {path.name for path in Path("ctxsim-demo").rglob("*")}


def test_a_piped_build_is_silent(models):
    finished = run_process("index", "build", EXAMPLE, "--model", models["bert"], "--senses", 0, "--layers", "0,2-3")
    assert (finished.returncode, finished.stdout, finished.stderr) == (0, "", "")
    assert "0,2-3" in run_process("index", "info").stdout


def test_a_copied_index_answers_without_models_or_their_libraries(index, models, tmp_path):
    shutil.move(index.path, "it's moved")
    Path("mine.toml").write_text(f"[en]\nterms = [{{ model = '{models['bert']}', layer = 2, method = 'path-k2' }}]")
    commands = [
        ["score", "--method", "sense-concat-k2"],
        ["sql", "FROM leaderboard"],
        ["export", "--system", "mine.toml", "--out", "out"],
        ["evaluate", "out", "--gold", str(EXAMPLE)],
        *(
            line.split()
            for line in (
                "index info",
                "index verify",
                "layers",
                "vote --dataset pairs",
                "explain pairs 1",
                "neighbours pairs 1",
            )
        ),
    ]
    script = f"""
import sys
sys.modules.update(torch=None, transformers=None, nltk=None)
from ctxsim.cli.main import app
for command in {commands}:
    app(command, standalone_mode=False)
"""
    finished = subprocess.run(
        [sys.executable, "-c", script], env=os.environ | {"CTXSIM_INDEX": "it's moved"}, capture_output=True, text=True
    )
    assert finished.returncode == 0, finished.stderr
    assert "results_subtask2_en.tsv" in finished.stdout


def test_sql_formats_and_files(cli, index):
    query = "SELECT dataset, items FROM datasets ORDER BY items"
    Path("q.sql").write_text(f"-- sizes\r\n{query};\r\n", encoding="utf-8-sig")
    assert cli("sql", "--file", "q.sql", "--format", "json").rows == [
        {"dataset": "pairs", "items": 4},
        {"dataset": "example_en", "items": 30},
    ]
    assert cli("sql", query, "--format", "csv").out == "dataset,items\npairs,4\nexample_en,30\n"
    assert cli("sql", query).out.split() == ["dataset", "items", "pairs", "4", "example_en", "30"]


def test_layers_and_vote_give_what_the_sql_does(cli, index, models):
    [best] = cli(
        "layers",
        "--dataset",
        "example_en",
        "--model",
        models["bert"],
        "--metric",
        "pearson",
        "--top",
        1,
        "--format",
        "json",
    ).rows
    query = """
        SELECT max(value) FROM leaderboard
        WHERE dataset = 'example_en' AND model = ? AND method = 'cosine' AND metric = 'pearson'
    """
    assert best["value"] == pytest.approx(index.sql(query, [models["bert"]]).fetchall()[0][0])
    voted = cli("vote", "--dataset", "example_en", "--r", 3, "--transform", "log", "--format", "json").rows
    expected = index.sql(
        "WITH v AS (FROM cv_vote('example_en', r := 3, f := 'log')) SELECT metric, value FROM metrics('v')"
    )
    assert {row["metric"]: row["value"] for row in voted} == pytest.approx(dict(expected.fetchall()))
    assert {row["protocol"] for row in voted} == {"cross-validated"}
    assert (
        cli("vote", "--dataset", "example_en", "--dev", "example_en", "--format", "json").rows[0]["protocol"]
        == "in-sample"
    )
    assert len(cli("vote", "--dataset", "pairs", "--dev", "example_en", "--predictions", "--format", "json").rows) == 4
    assert (
        len(cli("vote", "--dataset", "example_en", "--method", "cosine", "--sweep", "--format", "json").rows)
        == 6 * 2 * 4
    )


def test_compare_gives_what_an_index_does(cli, built, models):
    [row] = cli("compare", *BANKS, "--model", models["bert"], "--format", "json").rows
    with load(model=models["bert"]) as scorer:
        assert row["sim"] == pytest.approx(scorer.compare(*BANKS)[0]["sim"])
    assert row["sim"] == pytest.approx(measure(built, "pairs", models["bert"], 3)[0], abs=1e-3)
    [row] = cli("compare", *BANKS, "--model", models["bert"], "--method", "sense-mean-k3", "--format", "json").rows
    assert row["sim"] == pytest.approx(measure(built, "pairs", models["bert"], 3, "sense-mean-k3")[0], abs=1e-3)
    senses = built.explain("pairs", 1, model=models["bert"])["senses"]
    assert [row["sense1"], row["sense2"]] == [sense["synset"] for sense in senses if sense["chosen"]]
    text = EXAMPLE.read_text().split("\n")[1].split("\t")[2]
    [row] = cli("compare", text, "--model", models["bert"], "--layer", 1, "--method", "cosine", "--format", "json").rows
    assert row["sim"] == pytest.approx(measure(built, "example_en", models["bert"], 1)[0], abs=1e-3)
    assert not Path("ctxsim-index").exists()


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["sql", "SELEC 1"], "syntax error"),
        (["sql", "FROM leaderbord"], "leaderboard"),
        (["sql", "FROM cv_vote('nothing')"], "No data set named"),
        (["sql", ""], "no result"),
        (["sql", "--file", "absent.sql"], "Cannot read"),
        (["sql", "SELECT 1", "--index", "elsewhere"], "no index"),
        (["layers", "--method", "cosin"], "Did you mean 'cosine'"),
        (["vote"], "Name one with --dataset"),
        (["vote", "--dataset", "pairs", "--r", "-1"], "zero or more"),
        (["vote", "--dataset", "pairs", "--r", "nan"], "zero or more"),
        (["explain", "example", "1"], "Did you mean 'example_en'"),
        (["neighbours", "pairs", "1", "--slot", "2"], "at most 1"),
        (["export", "--out", "o", "--system", "auxbret"], "Did you mean 'auxbert'"),
        (["export", "--out", "o", "--system", "auxbert"], "index build --system auxbert"),
        (["evaluate", "absent", "--gold", EXAMPLE], "Cannot read"),
        (["index", "build", "absent.csv"], "Cannot read"),
        (["index", "build", "--layers", "9-3"], "rising ranges"),
        (["compare", "no marks"], "0 marked targets"),
        (["report", "--figures", "gif"], "png, svg"),
        (["data", "fetch", "cosimlx"], "Did you mean 'cosimlex'"),
    ],
)
def test_a_mistake_gets_a_short_message(cli, built, monkeypatch, arguments, said):
    monkeypatch.setenv("CTXSIM_INDEX", str(built.path))
    outcome = cli(*arguments)
    assert (outcome.status, outcome.out) == (1, "")
    assert said in outcome.err


def test_one_word_pair_cannot_be_cross_validated(cli, models):
    write_table(Path("banks.tsv"), [("context1", "context2", "sim"), *((*BANKS, n) for n in range(12))])
    cli("index", "build", "banks.tsv", "--model", models["bert"], "--senses", 0)
    assert "has only one" in cli("vote").err


def test_another_file_takes_a_data_sets_name_only_with_replace(cli, index):
    other = write_table(Path("elsewhere/pairs.tsv"), [ONE_SLOT[0], ("A <b>star</b> rose.", "A <b>star</b> sang.", 1)])
    items = "SELECT items FROM datasets WHERE dataset = 'pairs'"
    refused = cli("index", "build", other)
    assert (refused.status, "--replace" in refused.err, index.sql(items).fetchall()) == (1, True, [(4,)])
    assert (cli("index", "build", other, "--replace").status, index.sql(items).fetchall()) == (0, [(1,)])


@pytest.mark.parametrize(("answer", "flags", "left"), [("", (), 1), ("y\n", (), 0), ("", ("--yes",), 0)])
def test_remove_asks_before_it_deletes_the_users_measures(cli, index, monkeypatch, answer, flags, left):
    index.add_measure("pairs", [1, 2, 3, 4], model="mine", method="guess")
    monkeypatch.setattr(sys, "stdin", io.StringIO(answer))
    outcome = cli("index", "remove", "--dataset", "pairs", *flags)
    assert ("Delete them?" in outcome.err) == (not flags)
    assert index.sql("SELECT count(*) FROM measures WHERE model = 'mine'").fetchall() == [(left,)]


def test_a_second_step_under_one_label_gets_its_own_estimate(monkeypatch, caplog):
    clock = iter([0, 0, 10, 6000, 6600])
    monkeypatch.setattr("ctxsim.cli.output.time", SimpleNamespace(monotonic=lambda: next(clock)))
    caplog.set_level("INFO")
    time_left = TimeLeft()
    for done, total in [(0, 5), (5, 5), (0, 100), (50, 100)]:
        time_left.update("corpus", done, total)
    assert caplog.messages == ["corpus: 50% done, about 10 min left."]
