"""Real models on the public data, against the organisers' files and the papers' figures."""

import numpy as np
import pytest

from ctxsim.indexer import build, evaluate
from ctxsim.indexer.tables import read_dataset
from tests.support import occurrences, public_data

KIT_SCORES = {
    "en": (0.712528, 0.573121),
    "hr": (0.587277, 0.402489),
    "sl": (0.603408, 0.515949),
    "fi": (0.671242, 0.289465),
}


def subtasks(submission, lang):
    rows = evaluate(submission, public_data(f"cosimlex/cosimlex_{lang}.csv"))
    return [row["value"] for row in rows if row["metric"].startswith("subtask")]


@pytest.mark.slow
def test_auxbert_reproduces_its_paper():
    build(public_data("cosimlex/cosimlex_en.csv"), systems="auxbert", senses=3, layers=[12]).export(
        "out", system="auxbert"
    )
    assert subtasks("out", "en") == pytest.approx([0.760, 0.722], abs=0.003)


@pytest.mark.slow
def test_the_baseline_gives_every_row_of_the_organisers_predictions():
    kit, languages = public_data("cosimlex/evaluation_kit"), ("hr", "sl", "fi")
    build([kit / f"data/data_{lang}.tsv" for lang in languages], systems="baseline").export("out", system="baseline")
    for lang in languages:
        for subtask in "12":
            name = f"results_subtask{subtask}_{lang}.tsv"
            ours, theirs = (np.loadtxt(path, skiprows=1) for path in (f"out/{name}", kit / f"res{subtask}" / name))
            np.testing.assert_allclose(ours, theirs, atol=1e-3, rtol=0)


@pytest.mark.parametrize("lang", KIT_SCORES)
def test_the_kits_own_predictions_get_their_official_scores(lang):
    assert subtasks(public_data("cosimlex/evaluation_kit"), lang) == pytest.approx(KIT_SCORES[lang], abs=1e-6)


@pytest.mark.parametrize("lang", KIT_SCORES)
def test_the_kits_inputs_are_the_rated_files_without_gold(lang):
    """So every system that reads no gold predicts the same for both."""
    rated, bare = (
        public_data(f"cosimlex/{name}") for name in (f"cosimlex_{lang}.csv", f"evaluation_kit/data/data_{lang}.tsv")
    )
    assert occurrences(read_dataset(bare)) == occurrences(read_dataset(rated))
