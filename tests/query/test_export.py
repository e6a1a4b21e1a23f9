import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest

from ctxsim.indexer import build, evaluate
from ctxsim.query import InputError
from ctxsim.query.output.overwriting import RECORD
from tests.support import EXAMPLE, ONE_SLOT, example_rows, measure, reference_metrics, write_table

GOLD = np.array([row[4:] for row in example_rows()[1:]], float)


def read(path):
    return Path(path).read_text().split("\n")[0], np.loadtxt(path, skiprows=1)


def values(rows):
    return {row["metric"]: row["value"] for row in rows}


def test_the_files_are_the_tasks(built, models):
    built.export("out", model=models["bert"], layer=2)
    sims = measure(built, "example_en", models["bert"], 2).reshape(-1, 2)
    assert read("out/results_subtask1_en.tsv") == ("change", pytest.approx(sims[:, 1] - sims[:, 0]))
    assert read("out/results_subtask2_en.tsv") == ("sim_context1\tsim_context2", pytest.approx(sims))
    assert read("out/results_pairs.tsv") == ("sim", pytest.approx(measure(built, "pairs", models["bert"], 2)))
    for subtask in "12":
        with zipfile.ZipFile(f"out/subtask{subtask}.zip") as archive:
            [name] = archive.namelist()
            assert archive.read(name) == Path(f"out/results_subtask{subtask}_en.tsv").read_bytes()
    expected = reference_metrics(sims, GOLD)
    assert values(evaluate("out", EXAMPLE)) == pytest.approx(expected, abs=1e-9)
    assert values(evaluate("out/subtask1.zip", EXAMPLE)) == pytest.approx({"subtask1": expected.pop("subtask1")})
    assert values(evaluate("out/results_subtask2_en.tsv", EXAMPLE)) == pytest.approx(expected)


@pytest.mark.parametrize("together", [True, False])
def test_two_data_sets_of_one_language_never_overwrite_each_other(index, runner, models, tmp_path, together):
    header, *rows = example_rows()
    other = write_table(tmp_path / "other.tsv", [header, *rows[::-1]])
    build(other, models=models["bert"])
    for datasets in [["example_en", "other"]] if together else ["example_en", "other"]:
        index.export("out", model=models["bert"], layer=2, datasets=datasets)
    first = "out/example_en" if together else "out"
    assert read(f"{first}/results_subtask1_en.tsv")[1] == pytest.approx(
        read("out/other/results_subtask1_en.tsv")[1][::-1]
    )
    assert values(evaluate("out", other)) == pytest.approx(values(evaluate("out", EXAMPLE)))
    assert len(evaluate("out", EXAMPLE)) == 4


def test_a_data_sets_name_never_leaves_the_folder(runner, models, tmp_path):
    index = build(
        write_table(tmp_path / "a.tsv", ONE_SLOT), name="../../x'; DROP TABLE scores", models=models["bert"], senses=0
    )
    [written] = index.export("out", model=models["bert"], layer=1)
    assert {path.name for path in Path("out").iterdir()} == {written["file"], "provenance.json", RECORD}


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"layer": 9}, "needs layer 9"),
        ({"layer": 1, "method": "cosin"}, "Did you mean 'cosine'"),
        ({"layer": 1, "datasets": "pair"}, "Did you mean 'pairs'"),
        ({"layer": 1, "model": "bert"}, "Did you mean '.*/bert'"),
        ({}, "either --system"),
    ],
)
def test_a_wrong_choice_writes_nothing(built, models, options, said):
    with pytest.raises(InputError, match=said):
        built.export("out", **{"model": models["bert"]} | options)
    assert not Path("out").exists()


@pytest.mark.parametrize("texts", [("text",), ("sentence1", "sentence2")])
def test_gold_may_have_sentences_without_targets_beside_it(tmp_path, texts):
    submitted = write_table(tmp_path / "mine.tsv", [("sim",), (1,), (2,), (4,)])
    gold = write_table(tmp_path / "gold.tsv", [("sim", *texts), *((sim, *texts) for sim in (1, 3, 2))])
    assert values(evaluate(submitted, gold))["spearman"] == pytest.approx(0.5)


def test_gold_may_have_an_empty_column_for_texts(tmp_path):
    gold = write_table(tmp_path / "gold.tsv", [("sim", "context1", "context2"), *((sim, "", "") for sim in (1, 3, 2))])
    assert values(evaluate([1, 2, 4], gold))["spearman"] == pytest.approx(0.5)


def test_gold_may_be_ratings_alone_and_may_have_gaps(tmp_path):
    sims = np.random.default_rng(0).normal(GOLD)
    submitted = write_table(tmp_path / "mine.tsv", [("sim_context1", "sim_context2"), *sims])
    gold = write_table(tmp_path / "gold.tsv", [("sim1", "sim2"), ("NA", "NA"), *GOLD[1:]])
    assert values(evaluate(submitted, gold))["subtask2"] == pytest.approx(
        reference_metrics(sims[1:], GOLD[1:])["subtask2"]
    )


@pytest.mark.parametrize(
    ("name", "rows", "said"),
    [
        ("results_subtask1_en.tsv", [("change",), *[(1,)] * 29], "29 rows, .* 30 items"),
        ("results_subtask1_en.tsv", [("change",), ("NA",), *[(1,)] * 29], "line 2: a prediction is missing"),
        ("results_subtask1_en.tsv", [("change",), ("nan",), *[(1,)] * 29], "line 2: .* no number"),
        ("results_subtask1_en.tsv", [(1,)] * 30, "needs a header"),
        ("results_subtask1_hr.tsv", [("change",), *[(1,)] * 30], "no predictions for"),
        ("notes.txt", [], "holds no predictions"),
    ],
)
def test_a_faulty_submission_is_refused(tmp_path, name, rows, said):
    write_table(tmp_path / "out" / name, rows)
    for source in ("out", shutil.make_archive("zipped", "zip", "out")):
        with pytest.raises(InputError, match=said):
            evaluate(source, EXAMPLE)


def rated(*headers):
    rows = [{"id": f"p{n}"} | dict(zip(ONE_SLOT[0], row, strict=True)) for n, row in enumerate(ONE_SLOT[1:])]
    return [{header: row[header] for header in headers} for row in rows]


@pytest.mark.parametrize("gold", [("id", "sim"), ("id", "context1", "context2", "sim")])
def test_sorted_predictions_are_matched_by_id(gold):
    predictions = sorted(rated("id", "sim"), key=lambda row: row["sim"])
    assert values(evaluate(predictions, rated(*gold)))["spearman"] == pytest.approx(1)
    with pytest.raises(InputError, match="no row for the id 'p0'"):
        evaluate([{"id": "p9", "sim": 1}, *predictions[1:]], rated(*gold))


def test_without_ids_the_texts_must_agree():
    predictions = rated("context1", "context2", "sim")
    assert values(evaluate(predictions, rated(*ONE_SLOT[0])))["spearman"] == pytest.approx(1)
    with pytest.raises(InputError, match="this is not the pair on line"):
        evaluate(predictions[::-1], rated(*ONE_SLOT[0]))
