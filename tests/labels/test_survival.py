"""Labels are never lost."""

import shutil
from pathlib import Path

import duckdb
import pytest

from ctxsim.indexer import build, label
from ctxsim.query import Index, InputError
from ctxsim.query.store import database
from tests.killing import copies_killed_during
from tests.labels.conftest import SENTENCES, filled, given, save, truth, write_banks
from tests.support import FIXTURES


@pytest.fixture
def labelled(banks):
    label(filled(banks.concordance(words="bank", to_label=12)))
    return given(banks)


def is_all_right(index):
    return all(row["predicted"] == truth(row) for row in index.concordance("banks", words="bank"))


def test_they_survive_more_files_and_another_model(banks, labelled, model, models):
    build(write_banks(years=range(1700, 2000, 10)), words="bank", models=model)
    assert given(banks) == labelled and is_all_right(banks)
    banks.remove(model=str(model))
    build(models=models["gpt2"])
    assert given(banks) == labelled and is_all_right(banks)


def test_they_stay_beside_a_new_sample_and_leave_its_statistics_alone(banks, labelled, model):
    sample = {"words": ["bank", "star"], "models": model, "max_uses": 30, "seed": 3}
    build(write_banks(), **sample)
    plain = build("banks", **sample, index="plain")
    assert given(banks) == labelled and is_all_right(banks)
    assert len(plain.concordance(words="bank")) == 30 < len(banks.concordance(words="bank"))
    ours, theirs = (one.change(by="year", splits=1900, words="bank")[0] for one in (banks, plain))
    for key in ("n1", "n2", "found1", "found2", "change", "p", "senses"):
        assert ours[key] == pytest.approx(theirs[key], rel=1e-3)
    banks.report("report.html", labels=True)


def test_a_named_cluster_keeps_its_uses_when_the_numbers_change(banks, model):
    [first] = banks.concordance(words="bank", where={"cluster": 1}, limit=1)
    label(word="bank", clusters=1, name="named")
    other = SENTENCES[({"river", "money"} - {truth(first)}).pop()]
    (write_banks() / "2000.txt").write_text(" ".join(other.format(n) for n in range(200, 260)))
    build("banks", models=model, max_uses=100)
    named = banks.concordance(senses="named")
    assert {(truth(row), row["cluster"]) for row in named} == {(truth(first), 2)} and len(named) > 20


def test_a_label_whose_sentence_is_gone_is_kept_and_comes_back(banks, labelled, model, cli):
    for path in write_banks().glob("18*"):
        path.unlink()
    gone = sum(row["year"] < "1900" for row in banks.concordance() if row["label"])
    assert (
        f"banks holds labels of sentences that it no longer has: {gone} ("
        in cli("index", "build", "banks", "--replace").err
    )
    assert len(given(banks)) == 12 - gone < 12
    assert sum(not row["is_applied"] and "bank" in row["form"] for row in banks.labels()) == gone
    build(write_banks())
    assert given(banks) == labelled


def test_a_sheet_from_an_earlier_sample_can_be_kept(banks, model):
    sheet = filled(banks.concordance(words="bank", to_label=12))
    build(write_banks(), models=model, max_uses=10)
    with pytest.raises(InputError, match="--keep-unknown"):
        label(sheet)
    label(sheet, keep_unknown=True)
    build("banks", seed=1)
    assert given(banks) == {row["key"]: row["label"] for row in sheet}


@pytest.mark.parametrize("file", ["printed.csv", "saved.csv", "saved.xlsx"])
def test_an_export_restores_every_kind_in_a_new_index(banks, labelled, built_banks, cli, file):
    label(word="bank", clusters=1, senses="bank.n.03", name="=first")
    examples = ["- A <b>star</b>!", "A <b>star</b> rose.", 'Look, a <b>star</b> "fell", he said.']
    label(inventory=[{"word": "star", "label": "sky", "definition": "a sun", "example": one} for one in examples])
    if file == "printed.csv":
        Path(file).write_text(cli("label", "--export").out)
    else:
        assert cli("label", "--export", "--out", file).out.strip() == file
        assert "is there already" in cli("label", "--export", "--out", file).err
    other = Index(shutil.copytree(built_banks / "index", "other"))
    label(file, index="other")
    assert {row["given_to"] for row in other.labels()} == {"use", "cluster", "sense", "definition", "example"}
    assert other.labels() == banks.labels() and other.concordance() == banks.concordance()


@pytest.mark.parametrize("fault", ["no database", "damaged database", "altered table", "no file", "damaged file"])
def test_either_copy_restores_the_other(banks, labelled, fault):
    [file], results = (banks.path / "labels").iterdir(), banks.path / "results.duckdb"
    stored, victim = banks.labels(), file if "file" in fault else results
    if fault.startswith("no"):
        victim.unlink()
    elif fault.startswith("damaged"):
        victim.write_bytes(victim.read_bytes()[:100])
    else:
        with duckdb.connect(results) as connection:
            connection.execute(
                "UPDATE ctxsim_given_rows SET label = 'x'; UPDATE ctxsim_label_revisions SET revision = 9"
            )
    assert banks.verify() or fault == "no file"
    build()
    assert (given(banks), banks.labels(), banks.verify()) == (labelled, stored, []) and is_all_right(banks)
    results.unlink()
    assert build().labels() == stored


def label_more(path):
    label("more.csv", index=path)


def label_more_in_place(path):
    database.LARGEST_FILE_COPIED = 0
    label_more(path)


@pytest.mark.slow
@pytest.mark.parametrize("work", [label_more, label_more_in_place])
def test_a_kill_stores_all_of_a_sheet_or_none(banks, labelled, work):
    more = filled(banks.concordance(to_label=3))
    save(more)
    Path("sheet.csv").rename("more.csv")
    whole = labelled | {row["key"]: row["label"] for row in more}
    assert (copies := copies_killed_during(work, banks.path))
    for copy in map(Index, copies):
        assert (found := given(copy)) in (labelled, whole)
        copy.score()
        (copy.path / "results.duckdb").unlink()
        assert given(build(index=copy.path)) == found
        label_more(copy.path)
        assert given(copy) == whole


def test_a_released_index_takes_labels_and_keeps_them_through_its_migration(runner):
    shutil.unpack_archive(FIXTURES / "format-2.zip", "old")
    old = Index("old")
    [(dataset,)] = old.sql("SELECT dataset FROM datasets WHERE items = 0").fetchall()
    sheet = filled(old.concordance(dataset, words="bank", to_label=4))
    assert old.labels(dataset) == []
    label(sheet, index="old")
    build(index="old")
    assert given(old, dataset) == {row["key"]: row["label"] for row in sheet} and runner.loaded == []


def test_removal_asks_before_it_deletes_them(banks, labelled, cli, model, monkeypatch):
    with pytest.raises(InputError, match="12 labels of yours"):
        banks.remove(dataset="banks")
    refused = cli("index", "remove", "--dataset", "banks")
    assert refused.status == 1 and "--export" in refused.err and given(banks) == labelled
    monkeypatch.setattr("builtins.input", lambda: "y")
    assert cli("index", "remove", "--dataset", "banks").status == 0
    assert build(write_banks(), words="bank", models=model).labels() == []
