"""False alarms, power and dates, in made-up corpora. benchmarks/null_change.py runs the same designs on real uses."""

import numpy as np
import pytest

from benchmarks import designs
from ctxsim.indexer import build
from ctxsim.indexer.building import encoding
from tests.in_process import InProcess
from tests.made_up import in_senses
from tests.support import write_table
from tests.tiny_models import WORDS

WORDS_MADE_UP = 400


@pytest.fixture(scope="module")
def pool(models, tmp_path_factory):
    """Words with up to four sharply different forms, which stand for senses, in random contexts."""
    folder, chance = tmp_path_factory.mktemp("pool"), np.random.default_rng(0)
    rows = [
        (f"{' '.join(chance.choice(WORDS, 4))} <b>{form}</b> {' '.join(chance.choice(WORDS, 4))}", lemma)
        for lemma, shares in {"even": [0.5, 0.5], "skewed": [0.8, 0.2], "many": [0.4, 0.3, 0.2, 0.1]}.items()
        for form in chance.choice(WORDS[: len(shares)], 400, p=shares)
    ]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(encoding, "start_runner", InProcess())
        uses = write_table(folder / "pool.tsv", [("context", "lemma"), *rows])
        index = build(uses, models=models["bert"], senses=0, lang="en", index=folder / "index")
    return designs.Pool.of(index, "pool", models=models["bert"])


@pytest.mark.parametrize("name", designs.NULL_DESIGNS)
def test_about_one_test_in_twenty_is_a_false_alarm(pool, runner, name):
    share, tests = designs.share_significant(designs.null_rows(pool, designs.NULL_DESIGNS[name], WORDS_MADE_UP))
    assert tests > 0.6 * WORDS_MADE_UP
    assert 0.02 <= share <= 0.075


@pytest.mark.parametrize("name", designs.PLANTED)
def test_a_planted_change_is_found_and_dated_unaided(pool, runner, name):
    found = designs.planted_rows(pool, designs.PLANTED[name], WORDS_MADE_UP // 2)
    assert len(found.clear) >= 30
    assert found.share_found() >= 0.9
    assert found.share_dated() >= 0.9


@pytest.mark.parametrize("shape", ["step", "drift"])
def test_a_clear_change_gets_its_shape(made_up, shape):
    """Each word goes from one sense to another, at once or over the whole series."""
    chance, years = np.random.default_rng(0), np.arange(1900, 2000).repeat(4)
    shares = (years >= 1950) if shape == "step" else (years - 1900) / 100
    uses = [
        {"lemma": f"w{word}", "year": year, "sense": chance.random() < 0.1 + 0.8 * share}
        for word in range(20)
        for year, share in zip(years, shares, strict=True)
    ]
    assert np.mean([row["shape"] == shape for row in made_up(in_senses(uses)).change(by="year")]) >= 0.85


def test_a_panel_keeps_its_power_with_both_controls(pool, runner):
    found = designs.panel_power(pool, WORDS_MADE_UP // 2)
    assert found["both, unasked"] >= 0.8 * found["the country alone"] > 0.2
