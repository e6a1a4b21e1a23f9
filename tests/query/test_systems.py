import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LinearRegression

from ctxsim.indexer import build, evaluate
from ctxsim.indexer.tables import read_dataset
from ctxsim.query import InputError
from ctxsim.query.records.datasets import Pair
from ctxsim.query.records.uses import Use, Word
from ctxsim.query.similarity.systems.model_names import matching_model
from ctxsim.query.similarity.systems.predictions import fit_ridge
from ctxsim.query.similarity.systems.recipes import models_of
from ctxsim.query.similarity.systems.registry import load_system
from ctxsim.query.similarity.systems.seen import BEST, SPACES, seen_items
from tests.support import (
    EXAMPLE,
    ONE_SLOT,
    example_rows,
    measure,
    public_data,
    recipe_file,
    reference_metrics,
    write_table,
)
from tests.tiny_models import save_model

BERT, MPNET = "google-bert/bert-base-uncased", "sentence-transformers/all-mpnet-base-v2"
GOLD = np.array([row[4:] for row in example_rows()[1:]], float)


def recipe(name, body):
    Path(f"{name}.toml").write_text(f"[default]\n{body}\n")
    return f"{name}.toml"


def terms(models):
    one, other = json.dumps(models["bert"]), json.dumps(models["gpt2"])
    return f"""terms = [
        {{ model = {one}, layer = 2, weight = 2 }},
        {{ model = {other}, layer = 1, method = "sense-concat-k4", weight = -1 }},
    ]"""


def system_rows(index, system):
    query = "SELECT dataset, protocol, dev_overlap FROM system_scores WHERE system = ? AND metric = 'pearson'"
    return {dataset: tuple(rest) for dataset, *rest in index.sql(query, [system]).fetchall()}


@pytest.mark.parametrize("name", ["baseline", "auxbert", "hitachi", "best", "learned"])
def test_built_in_systems_load(name):
    assert load_system(name).recipe("en")


def test_a_mix_is_its_weighted_sum_on_the_stated_scale(index, models):
    predicted = index.predict(recipe("mine", f"offset = 0.1\nbounds = [0.2, 0.9]\n{terms(models)}"), "example_en")
    index.score("sense-concat-k4", systems="mine.toml")
    total = (
        0.1
        + 2 * measure(index, "example_en", models["bert"], 2)
        - measure(index, "example_en", models["gpt2"], 1, "sense-concat-k4")
    )
    assert predicted.sims.ravel() == pytest.approx(np.clip(total, 0.2, 0.9))
    assert predicted.changes == pytest.approx(np.diff(predicted.sims).ravel())
    stored = index.sql("SELECT metric, value FROM system_scores WHERE dataset = 'example_en' AND ci_low < ci_high")
    assert dict(stored.fetchall()) == pytest.approx(reference_metrics(predicted.sims, GOLD))
    assert system_rows(index, "mine") == {"example_en": ("no gold", 0), "pairs": ("no gold", 0)}


def test_a_mix_has_its_own_terms_for_one_word_in_two_texts(index, models):
    own = f"same_word = {{ offset = -3, terms = [{{ model = {json.dumps(models['gpt2'])}, layer = 3, weight = 4 }}] }}"
    bodies = (f"bounds = [-2, 8]\n{more}\n{terms(models)}" for more in ("", own))
    plain, split = (index.predict(recipe("mine", body), "pairs").sims.ravel() for body in bodies)
    banks = -2 + 10 * expit(4 * measure(index, "pairs", models["gpt2"], 3)[0] - 3)
    assert split == pytest.approx([banks, *plain[1:]])


@pytest.mark.parametrize(
    ("left", "right", "is_one"),
    [("Banks bank", "bank bank", True), ("saw see", "saw saw", True), ("bull calf", "calves bull", False)],
)
def test_one_word_is_one_lemma_or_one_form(left, right, is_one):
    uses = (Use(form, 0, len(form), Word(lemma)) for form, lemma in (left.split(), right.split()))
    assert Pair(*uses).is_of_one_word == is_one


def test_a_changed_recipe_replaces_its_scores(index, models):
    query = "SELECT value FROM system_scores WHERE dataset = 'pairs' AND metric = 'pearson'"
    values = []
    for weight in (1, -1):
        index.score(
            systems=recipe(
                "mine", f"terms = [{{ model = {json.dumps(models['bert'])}, layer = 2, weight = {weight} }}]"
            )
        )
        values += index.sql(query).fetchall()[0]
    assert values[0] == pytest.approx(-values[1])


def test_the_protocol_says_how_gold_was_used(index, runner, models, tmp_path):
    header, *rows = example_rows()
    files = [
        write_table(tmp_path / "test.tsv", [header, *rows[:20]]),
        write_table(tmp_path / "dev.tsv", [header, *rows[19:]]),
    ]
    build(files, models=[models["bert"], models["gpt2"]])
    system = recipe("voting", f'kind = "vote"\nmodels = [{json.dumps(models["bert"])}]')
    index.score(systems=system)
    assert system_rows(index, "voting")["test"] == ("cross-validated", 0)
    index.score(systems=system, dev="dev")
    found = system_rows(index, "voting")
    assert (found["test"], found["dev"], found["example_en"]) == (
        ("development set", 1),
        ("in-sample", 11),
        ("in-sample", 11),
    )
    index.export("out", system="voting", datasets="test")
    stored = index.sql("SELECT metric, value FROM system_scores WHERE dataset = 'test'").fetchall()
    assert {row["metric"]: row["value"] for row in evaluate("out", files[0])} == pytest.approx(dict(stored))


def test_learned_never_sees_the_gold_of_the_item_it_predicts(index, runner, models, tmp_path):
    system, rows = recipe("fitted", f'kind = "learned"\n{terms(models)}'), example_rows()
    before = index.predict(system, "example_en")
    rows[1][4] = "-50"
    build(write_table(tmp_path / "example_en.tsv", rows), replace=True)
    after = index.predict(system, "example_en")
    assert after.protocol == "cross-validated"
    assert after.sims[0] == pytest.approx(before.sims[0])
    assert after.sims != pytest.approx(before.sims)


def test_a_learned_system_can_be_stored_and_used_without_gold(index, runner, models, tmp_path):
    system = recipe("fitted", f'kind = "learned"\n{terms(models)}')
    index.learn("mine.toml", "example_en", system=system)
    in_sample = index.predict("mine.toml", "example_en")
    assert in_sample.protocol == "in-sample"
    assert in_sample.sims.mean() == pytest.approx(GOLD.mean())
    other = build(
        write_table(tmp_path / "bare.tsv", [row[:4] for row in example_rows()]), index="other", systems="mine.toml"
    )
    assert other.predict("mine").sims == pytest.approx(in_sample.sims, abs=0.05)
    with pytest.raises(InputError, match="needs gold"):
        other.predict(system)


@pytest.mark.parametrize(("useful_weight", "verdict"), [(1, "no better"), (-1, "better")])
def test_learn_says_whether_it_beat_its_start(index, cli, useful_weight, verdict):
    random = np.random.default_rng(0)
    for name, sims in (("useful", random.normal(GOLD)), ("noise", random.normal(size=GOLD.shape))):
        index.add_measure("example_en", sims, model=name, method="own", layer=0)
    useful, noise = (f"model = '{name}', layer = 0, method = 'own'" for name in ("useful", "noise"))
    body = f"kind = 'learned'\nterms = [{{ {useful}, weight = {useful_weight} }}, {{ {noise}, weight = 0.01 }}]"
    said = cli("learn", "--dataset", "example_en", "--system", recipe("fitted", body), "--out", "mine.toml").err
    assert ("Warning: It does no better than its starting weights" in said) == (verdict == "no better")
    assert f"It does {verdict} than its starting weights" in Path("mine.toml").read_text()


def test_ridge_runs_from_least_squares_to_the_scaled_prior():
    random = np.random.default_rng(0)
    features, prior = random.normal(size=(50, 1, 3)), np.array([1.0, 1, 0])
    gold = features @ [3, 1, -2] + random.normal(size=(50, 1))
    free = LinearRegression().fit(features[:, 0], gold[:, 0])
    assert fit_ridge(features, gold, prior, 1e-9)[0] == pytest.approx(free.coef_)
    scale = LinearRegression().fit(features @ prior, gold[:, 0]).coef_
    assert fit_ridge(features, gold, prior, 1e12)[0] == pytest.approx(scale * prior, abs=1e-6)


def test_an_added_measure_is_ranked_votes_and_survives(index, runner):
    index.add_measure("example_en", GOLD, model="it's; mine", method="oracle")
    index.score()
    build(EXAMPLE)
    best = (
        "SELECT model, value FROM leaderboard WHERE dataset = 'example_en' AND metric = 'subtask2' ORDER BY value DESC"
    )
    assert index.sql(best).fetchall()[0] == ("it's; mine", pytest.approx(1))
    voted = index.sql("SELECT sim FROM cv_select_best('example_en') ORDER BY item, slot").fetchall()
    assert np.ravel(voted) == pytest.approx(GOLD.ravel())
    index.add_measure("example_en", -GOLD.ravel(), model="it's; mine", method="oracle")
    assert measure(index, "example_en", "it's; mine", 0, "oracle") == pytest.approx(-GOLD.ravel())
    index.remove(model="it's; mine")
    assert "it's; mine" not in dict(index.sql(best).fetchall())


@pytest.mark.parametrize(("sims", "said"), [(GOLD.T, "shape"), (GOLD * np.nan, "item 1"), (["a"] * 60, "not an array")])
def test_a_bad_measure_is_refused(index, sims, said):
    with pytest.raises(InputError, match=said):
        index.add_measure("example_en", sims, model="mine", method="own")


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("terms = []", "must be a list"),
        ('terms = [{ model = "m" }]', "needs layer"),
        ('terms = [{ model = "m", layer = 1, wieght = 2 }]', "Did you mean 'weight'"),
        ('terms = [{ model = "m", layer = 1, weight = nan }]', "must be a number"),
        ('kind = "votes"', "Did you mean 'vote'"),
        ("terms = [", "cannot be used"),
        ('terms = [{ model = "m", layer = 1 }]', "needs m, which the index lacks"),
    ],
)
def test_a_bad_recipe_names_its_fault(built, body, said):
    with pytest.raises(InputError, match=said):
        built.predict(recipe("mine", body), "pairs")


def test_best_runs_without_senses_in_a_language_that_has_no_wordnet_and_says_so(runner):
    folders = [
        save_model("bert", Path(name).name, num_hidden_layers=24 if "large" in name else 12)
        for name in models_of(load_system("best").recipe("de"))
    ]
    index = build(EXAMPLE, lang="de", models=folders, systems="best")
    predicted = index.predict("best")
    assert predicted.missing_models == ["the sense space of xlm-roberta-large", "WordNet"]
    assert predicted.protocol == "no gold"
    assert 0 <= predicted.sims.min() < predicted.sims.max() <= 10
    assert index.sql("SELECT DISTINCT system FROM system_predictions").fetchall() == [("best",)]
    assert index.predict("learned").protocol == "cross-validated"


def test_a_score_on_texts_that_were_fitted_to_is_in_sample(runner):
    """The first two have sentences of the development set, one of them tokenised."""
    folders = [save_model("bert", Path(name).name, num_hidden_layers=12) for name in (BERT, MPNET)]
    seen = [("He <b>swung</b> the bat .", "The <b>crane</b> lifted the beam.", n) for n in range(2)]
    new = [(f"A <b>star</b> rose {n} times.", "The <b>moon</b> set.", n % 5) for n in range(30)]
    files = [
        write_table(Path(name), [ONE_SLOT[0], *seen, *rest]) for name, rest in (("a.tsv", new[:9]), ("b.tsv", new))
    ]
    index = build(files, models=folders, systems=["best", "learned", "auxbert"])
    assert system_rows(index, "best") == {"a": ("in-sample", 2), "b": ("no gold", 2)}
    assert system_rows(index, "learned") == {"a": ("in-sample", 2), "b": ("cross-validated", 2)}
    assert system_rows(index, "auxbert") == {"a": ("no gold", 0), "b": ("no gold", 0)}


@pytest.mark.parametrize(
    ("file", "parts", "share"),
    [
        ("cosimlex/cosimlex_en.csv", [BEST], pytest.approx(0.5, abs=0.01)),
        ("cosimlex/cosimlex_fi.csv", [BEST, SPACES], 0),
        ("scws/ratings.txt", [BEST], 1),
        ("wic/dev.data.txt", [SPACES], pytest.approx(0.77, abs=0.01)),
        ("mcl-wic/dev.en-en.data", [BEST, SPACES], 0),
    ],
)
def test_the_digests_know_the_public_data(file, parts, share):
    dataset = read_dataset(public_data(file))
    assert seen_items(dataset, parts).items / len(dataset.items) == share


@pytest.mark.parametrize(
    ("wanted", "present", "matches"),
    [
        ("run2/final", "run1/final", False),
        ("run2/final", "/data/run1/final", False),
        ("run2/final", "final", False),
        ("/data/run2/final", "/data/run1/final", False),
        ("run1/final", "/data/run1/final", True),
        ("run1/final", "./run1/final/", True),
        ("google-bert/bert-base-uncased", "someone/bert-base-uncased", False),
        ("bert-base-uncased", "someone/bert-base-uncased", False),
        ("someone/bert-base-uncased", "google-bert/bert-base-uncased", False),
        ("google-bert/bert-base-uncased", "bert-base-uncased", True),
        ("bert-base-uncased", "google-bert/bert-base-uncased", True),
        ("google-bert/bert-base-uncased", "models/bert-base-uncased", True),
        ("google-bert/bert-base-uncased", "./copies/bert-base-uncased", True),
        ("google-bert/bert-base-uncased", "/data/copies/bert-base-uncased", True),
    ],
)
def test_which_model_a_recipe_means(wanted, present, matches):
    assert matching_model(wanted, ["other", present]) == (present if matches else None)


def test_a_recipe_is_not_run_with_another_model_of_the_same_last_name(runner, models):
    index = build(EXAMPLE, models=shutil.copytree(models["bert"], "run1/final"), senses=0)
    with pytest.raises(InputError, match="needs run2/final.*It has run1/final"):
        index.predict(recipe_file("mine.toml", "run2/final"))
    assert matching_model("final", ["/a/final", "/b/final"]) is None


@pytest.mark.parametrize(("dev_rows", "protocol"), [((0, 1), "in-sample"), ((20, 21), "development set")])
def test_the_share_of_the_rated_items_decides_what_is_in_sample(runner, models, tmp_path, dev_rows, protocol):
    """Ten of the thirty items are rated, and two of the thirty are development rows."""
    header, *rows = example_rows()
    partly = write_table(tmp_path / "partly.tsv", [header, *rows[:10], *([*row[:4], "", ""] for row in rows[10:])])
    dev = write_table(tmp_path / "dev.tsv", [header, *(rows[position] for position in dev_rows)])
    index = build([partly, dev], models=models["bert"], senses=0)
    index.score(systems=recipe("voting", f'kind = "vote"\nmodels = [{json.dumps(models["bert"])}]'), dev="dev")
    assert system_rows(index, "voting")["partly"] == (protocol, 2)
    assert {(row["protocol"], row["dev_overlap"]) for row in index.vote("partly", dev="dev")} == {(protocol, 2)}
