"""Rows say which model is behind them and how gold was used, so that a pipe or a file keeps both."""

import csv
import io
import sys
from pathlib import Path

import pytest
from rich.text import Text

from ctxsim.indexer import build
from ctxsim.query import Index
from tests.support import write_speeches


def csv_rows(text):
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"))))


@pytest.fixture
def terminal(monkeypatch):
    def of_width(columns):
        monkeypatch.setattr(type(sys.stdout), "isatty", lambda _: True)
        monkeypatch.setenv("COLUMNS", str(columns))

    return of_width


@pytest.mark.parametrize("average", [False, True])
def test_layers_are_in_sample(cli, index, models, average):
    expected = {(models[kind], "in-sample") for kind in ("bert", "gpt2")}
    assert {(row["model"], row["protocol"]) for row in index.layers(average=average)} == expected
    _, *lines = cli("layers", *["--average"] * average).out.splitlines()
    assert {line.split()[-1] for line in lines} == {"in-sample"}


def test_a_vote_names_the_models_that_voted(index, runner, models):
    both = sorted([models["bert"], models["gpt2"]])
    for options in ({}, {"predictions": True}, {"sweep": True}):
        rows = index.vote("example_en", methods="cosine", **options)
        assert {(row["protocol"], *row["models"]) for row in rows} == {("cross-validated", *both)}
    tuned = index.vote("example_en", dev="example_en", models=models["gpt2"], predictions=True)
    assert {(row["protocol"], *row["models"]) for row in tuned} == {("in-sample", models["gpt2"])}

    index.add_measure("pairs", [1, 2, 3, 4], model="only here", method="cosine")
    assert index.vote("pairs", dev="example_en", methods="cosine")[0]["models"] == both


def test_versus_names_both_sides_in_full(built, models):
    rows = built.versus("bert", "gpt2", datasets="pairs", methods=["cosine", "std-cosine"])
    sides = {(row["name_a"], row["method_a"], row["name_b"], row["method_b"]) for row in rows}
    assert sides == {(models["bert"], "cosine", models["gpt2"], "std-cosine")}


def test_a_fit_that_is_scored_on_its_own_gold_is_in_sample_everywhere(cli, index, models):
    model = models["bert"]
    Path("start.toml").write_text(f"[en]\nkind = 'learned'\nterms = [{{ model = '{model}', layer = 2 }}]\n")
    learn = "learn", "--dataset", "example_en", "--system", "start.toml", "--out", "mine.toml"
    [learnt] = cli(*learn, "--format", "json").rows
    assert (learnt["file"], learnt["models"]) == ("mine.toml", [model])
    assert "cross-validated spearman" in learnt["verdict"] and learnt["verdict"] in Path("mine.toml").read_text()

    scored = csv_rows(cli("score", "--system", "mine.toml", "--format", "csv").out)
    assert [(row["dataset"], row["system"], row["protocol"]) for row in scored] == [
        ("example_en", "mine", "in-sample"),
        ("pairs", "mine", "development set"),
    ]

    export = "export", "--system", "mine", "--dataset", "example_en", "--with-columns", "--out", "out"
    for rows in (cli(*export, "--format", "json").rows, csv_rows(Path("out/example_en.csv").read_text())):
        assert {(row["scored_by"], row["protocol"]) for row in rows} == {(f"mine ({model})", "in-sample")}


def test_score_and_export_name_a_measure(index, models):
    scored = {(row["dataset"], row["model"], row["method"]) for row in index.score("mix2-cosine")}
    assert scored == {
        (dataset, models[kind], "mix2-cosine") for dataset in ("example_en", "pairs") for kind in ("bert", "gpt2")
    }
    assert {"cosine", "mix2-cosine"} <= {row["method"] for row in index.score()}
    written = index.export("out", model=models["bert"], layer=2, method="mix2-cosine")
    assert {row["scored_by"] for row in written} == {f"{models['bert']}, layer 2, mix2-cosine"}


def test_a_sheet_of_single_uses_names_its_model(corpus, models):
    corpus.export("out", with_columns=True)
    rows = csv_rows(Path("out/speeches.csv").read_text())
    assert {(row["sense_model"], row["cluster_model"]) for row in rows} == {("", models["bert"])}


@pytest.mark.parametrize("width", [None, 60, 400])
@pytest.mark.parametrize(
    ("name", "options"),
    [("change", "--by year --split 1900"), ("change", "--by year --split 1900 --top 1"), ("concordance", "--limit 2")],
)
def test_a_table_has_the_model_as_a_column_or_says_it_once(cli, corpus, monkeypatch, terminal, name, options, width):
    ask = getattr(Index, name)
    models = dict.fromkeys(["model"] if name == "change" else ["sense_model", "cluster_model"], "my/bert")
    monkeypatch.setattr(Index, name, lambda *given, **named: [row | models for row in ask(*given, **named)])
    if width:
        terminal(width)
    outcome = cli(name, *options.split(), "--index", corpus.path)
    assert outcome.status == 0, outcome.err
    assert ("my/bert" in outcome.out, outcome.err.count("By my/bert.")) == (width != 60, width == 60)
    assert max(map(len, Text.from_ansi(outcome.out).plain.splitlines())) <= (width or 1000)


def test_several_models_stay_in_a_narrow_table(cli, index, terminal):
    terminal(20)
    outcome = cli("sql", "SELECT unnest(['first', 'second']) AS model, repeat('a ', 20) AS text")
    assert "first" in outcome.out and "second" in outcome.out and outcome.err == ""


def test_a_pipe_is_told_that_a_ranking_was_cut(cli, models, monkeypatch):
    monkeypatch.setattr("ctxsim.cli.change.USUAL_TOP", 1)
    build(write_speeches("speeches"), all_words=True, min_count=20, models=models["bert"], senses=0)
    question = "change", "--by", "year", "--split", 1900
    assert "These are the first 1 words" in cli(*question).err
    assert "These are the first" not in cli(*question, "--top", 1).err
