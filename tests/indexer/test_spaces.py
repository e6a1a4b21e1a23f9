"""A tiny model's sense space, fitted to a few model-written sentences in SemCor's layout, and all that it gives."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit, softmax
from scipy.stats import binomtest
from sklearn.linear_model import LogisticRegression

from ctxsim.indexer import build, compare, fit_space, load, senses
from ctxsim.indexer.building import encoding
from ctxsim.indexer.encoders.reference import reference_targets
from ctxsim.indexer.fitting.calibration import room
from ctxsim.indexer.spaces import library
from ctxsim.indexer.wordnet.lexicon import WordNet
from ctxsim.query import InputError
from ctxsim.query.senses.tags import MEASURED
from ctxsim.query.vectors.sources import fit_statistics
from ctxsim.query.vectors.space import definition_keys
from ctxsim.query.wordnet.senses import Sense
from tests.in_process import InProcess
from tests.support import ONE_SLOT, cosine, measure, needs_omw, recipe_file, write_table
from tests.tiny_models import PlainLoop, save_model

RIVER, MONEY = "bank%1:17:01::", "bank%1:14:00::"
SENTENCES = {RIVER: "We sat on the bank of river", MONEY: "My bank lent me sum"}
SHIPPED = ["efc32a0a404ab9649b42", "577e8e5f39f16ea8b02b"]
BANKS = ONE_SLOT[1][:2]


def write_semcor(folder):
    (folder / "brown1/tagfiles").mkdir(parents=True)
    for document in range(4):
        sentences = [
            "".join(
                f'<wf lemma="bank" lexsn="{key[5:]}">bank</wf>' if token == "bank" else f"<wf>{token}</wf>"
                for token in text.split()[:-1] + [f"{document}{number}"]
            )
            for key, text in SENTENCES.items()
            for number in range(8)
        ]
        content = "".join(f"<s>{sentence}</s>" for sentence in sentences)
        (folder / f"brown1/tagfiles/br-{document}.xml").write_text(f"<contextfile>{content}</contextfile>")
    return folder


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    """The model's name, the row that fitting gave, and the options that it had."""
    folder = tmp_path_factory.mktemp("spaces")
    model = save_model("bert", folder / "model", seed=7)
    options = {"semcor": write_semcor(folder / "semcor"), "index": folder / "work"}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(library, "cache_folder", lambda: folder)
        patch.setattr(encoding, "start_runner", InProcess())
        yield model, fit_space(model, **options), options


@pytest.fixture
def model(fitted):
    return fitted[0]


@pytest.fixture
def tagged(model, runner):
    return build(write_table(Path("pairs.tsv"), ONE_SLOT), models=model)


class PlainSpace:
    """The space's file, applied one text at a time to a plain transformers loop."""

    def __init__(self, model, file):
        self.loop, self.arrays = PlainLoop(model), dict(np.load(file))
        self.about = json.loads(self.arrays["about"].tobytes())
        reference = [self.loop(target.text, *target.span) for target in reference_targets("en")]
        self.means, self.deviations = fit_statistics(np.stack(reference, axis=1))

    def pooled(self, text, start, end):
        return unit(((self.loop(text, start, end) - self.means) / self.deviations)[self.about["layers"]].mean(axis=0))

    def use(self, marked):
        return unit(self.point(marked))

    def point(self, marked):
        text, start = marked.replace("<b>", "").replace("</b>", ""), marked.index("<b>")
        vector = self.pooled(text, start, marked.index("</b>") - 3)
        return (vector - self.arrays["use_mean"]) @ self.arrays["use_map"]

    def sense(self, lemma):
        word, definition = lemma.name().lower(), lemma.synset().definition()
        text = f"{word} is {definition}"
        both = np.concatenate([self.pooled(text, 0, len(word)), self.pooled(text, len(word) + 4, len(text))])
        shift = self.arrays["category_shifts"][int(lemma.key().split(":")[1])]
        embedding = unit((both - self.arrays["sense_mean"]) @ self.arrays["sense_map"] + shift)
        seen = self.arrays["seen_senses"] == definition_keys([Sense("", definition, 0, 0)])
        return unit(embedding + self.arrays["seen_shifts"][seen].sum(axis=0) / 100)

    def tag(self, marked, word):
        """Each sense key's probability, and the use's embedding with its senses."""
        lemmas, use = WordNet("en").reader.lemmas(word), self.use(marked)
        embeddings, counts = np.array(list(map(self.sense, lemmas))), [lemma.count() for lemma in lemmas]
        found = softmax(embeddings @ use / self.about["temperature"] + self.about["prior_weight"] * np.log1p(counts))
        intercept, slope = self.about["room"]
        listed = expit(logit(0.98) + intercept + slope * (embeddings @ use).max())
        return {lemma.key(): listed * p for lemma, p in zip(lemmas, found, strict=True)}, use + found @ embeddings / 2


def unit(vector):
    return vector / np.linalg.norm(vector)


def test_fitting_learns_what_the_first_sense_cannot(fitted):
    row = fitted[1]
    assert (row["layers"], row["held_out_uses"], row["first_sense"]) == ("2-3", 16, 0.5)
    assert row["accuracy"] > 0.9


def test_fitting_again_encodes_nothing_and_gives_the_same_space(fitted, cli, runner):
    model, row, options = fitted
    first = Path(row["file"]).read_bytes()
    given = ["--semcor", options["semcor"], "--index", options["index"], "--out", "again.npz", "--format", "json"]
    assert cli("space", "fit", "--model", model, *given).rows[0]["accuracy"] == row["accuracy"]
    assert (runner.loaded, Path("again.npz").read_bytes()) == ([], first)


def test_senses_and_scores_equal_a_plain_loop(fitted, tagged):
    model, plain = fitted[0], PlainSpace(fitted[0], fitted[1]["file"])
    (left, left_embedding), (_, right_embedding) = (plain.tag(text, "bank") for text in BANKS)
    stored = tagged.sql("SELECT sense_key, probability FROM use_senses WHERE use_id = 1 ORDER BY rank").fetchall()
    assert dict(stored) == pytest.approx(left, abs=0.03)
    assert len(stored) == 18
    assert [p for _, p in stored] == sorted((p for _, p in stored), reverse=True)
    plain_cosine = cosine(*map(plain.use, BANKS))
    assert measure(tagged, "pairs", model, 3, "space")[0] == pytest.approx(plain_cosine, abs=2e-3)
    assert measure(tagged, "pairs", model, 3, "space-senses")[0] == pytest.approx(
        cosine(left_embedding, right_embedding), abs=5e-3
    )
    assert tagged.sql("SELECT DISTINCT layer FROM leaderboard WHERE method LIKE 'space%'").fetchall() == [(3,)]


def test_a_loaded_scorer_tags_and_scores_as_the_index_does(model, tagged):
    scorer, texts = load(model=model, method="space-senses"), [text for row in ONE_SLOT[1:] for text in row[:2]]
    stored = measure(tagged, "pairs", model, 3, "space-senses")
    sims = [row["sim"] for row in scorer.compare([row[:2] for row in ONE_SLOT[1:]])]
    assert sims == pytest.approx(stored, abs=1e-3 * np.ptp(stored))
    for found, row in zip(scorer.senses(texts, top=2), tagged.senses(top=2), strict=True):
        assert (found["synset"], found["probability"]) == (row["synset"], pytest.approx(row["probability"], abs=0.01))
    frame = pd.DataFrame({"context": ["Come with <b>us</b>.", BANKS[0]], "rank": [7, 8]}, index=["x", "y"])
    found = scorer.senses(frame, top=2)
    assert list(zip(found.index, found["rank"], found["synset"].notna(), strict=True)) == [
        ("x", 7, False),
        ("y", 8, True),
        ("y", 8, True),
    ]


def test_a_lone_sense_is_no_certainty(model, runner, cli):
    text = "The <b>river</b> rose."
    index = build(write_table(Path("uses.tsv"), [("context",), (text,), (BANKS[0],)]), models=model)
    [typed] = senses(text, model=model)
    assert 0 < typed["probability"] == pytest.approx(1 - typed["none_of_these"]) and typed["probability"] < 1
    assert "(none of these)" in cli("senses", text, "--model", model).out
    query = "SELECT sum(probability), any_value(none_of_these) FROM use_senses"
    rows = index.sql(f"{query} GROUP BY use_id ORDER BY use_id").fetchall()
    assert [listed + none for listed, none in rows] == pytest.approx([1, 1])
    assert rows[0][1] == pytest.approx(typed["none_of_these"], abs=0.01)


def test_the_room_for_unlisted_senses_is_a_logistic_regression():
    cosines = np.random.default_rng(0).normal([0.6, 0.4, 0.3], 0.15, (500, 3))
    is_right = np.tile([True, False, False], (500, 1))
    best = np.concatenate([cosines.max(axis=1), cosines[:, 1:].max(axis=1)])
    plain = LogisticRegression(C=1e9, tol=1e-9).fit(best[:, None], np.arange(1000) < 500)
    assert room(cosines, is_right) == pytest.approx([plain.intercept_[0], plain.coef_[0, 0]], abs=0.03)


def test_every_command_shows_the_same_senses(model, tagged, cli):
    first, second = ((row["synset"], pytest.approx(row["probability"], abs=0.01)) for row in tagged.senses()[:2])
    typed = cli("senses", BANKS[0], "--model", model, "--format", "json").rows
    assert ((typed[0]["synset"], typed[0]["probability"]), len(typed)) == (first, 18)
    [compared] = compare(*BANKS, model=model, senses=5)
    assert [(compared[f"sense{n}"], compared[f"probability{n}"]) for n in "12"] == [first, second]
    explained = tagged.explain("pairs", 1)["senses"]
    assert [(row["synset"], row["probability"]) for row in explained if row["chosen"]] == [first, second]
    tagged.report("report.html")
    shown = tagged.senses()[0]
    assert f"({shown['synset']}, probability {shown['probability']:.2f})" in Path("report.html").read_text()


def test_senses_are_scored_beside_the_first_sense(model, runner):
    golds = [RIVER, MONEY, MONEY, f"{MONEY} {RIVER}", MONEY]
    texts = ["We sat on the bank of 5", "My bank lent me 5", "We sat on the bank of 6", "a bank", "a zzyzx"]
    tokens = [
        [f'<instance id="i{n}">{w}</instance>' if w in ("bank", "zzyzx") else f"<wf>{w}</wf>" for w in text.split()]
        for n, text in enumerate(texts)
    ]
    sentences = "".join(f"<sentence>{''.join(own)}</sentence>" for own in tokens)
    Path("w.data.xml").write_text(f"<corpus lang='en'><text>{sentences}</text></corpus>")
    Path("w.gold.key.txt").write_text("".join(f"i{n} {gold}\n" for n, gold in enumerate(golds)))
    index = build("w.data.xml", models=model)
    chosen = [row["sense_key"] for row in index.senses()]
    hits = sum(key in gold.split() for key, gold in zip(chosen, golds, strict=True))
    assert chosen[4] is None
    assert 0 < hits < 4
    scores = index.sql("SELECT tagger, f1, precision, recall, n FROM sense_scores").fetchall()
    assert scores == [(model, pytest.approx(2 * hits / 9), hits / 4, hits / 5, 5), ("first sense", 4 / 9, 0.5, 0.4, 5)]
    assert index.sql("SELECT sum(n), sum(n * accuracy) FROM sense_calibration").fetchall() == [(4, hits)]
    index.report("report.html")
    assert "first sense" in Path("report.html").read_text()
    bounds = index.sql("SELECT wilson_bound(0.35, 20, -1), wilson_bound(0.35, 20, 1)").fetchall()[0]
    assert bounds == pytest.approx(tuple(binomtest(7, 20).proportion_ci(method="wilson")), abs=1e-4)


def test_words_without_senses_keep_their_place(model, runner):
    rows = [("context1", "context2"), ("Come with <b>us</b>.", "A <b>zzyzx</b>.")]
    index = build(write_table(Path("bare.tsv"), rows), models=model)
    assert [row["synset"] for row in index.senses()] == [None, None]
    assert measure(index, "bare", model, 3, "space-senses") == pytest.approx(measure(index, "bare", model, 3, "space"))
    assert senses("Come with <b>us</b>.", model=model) == []


def test_an_index_keeps_its_space_and_a_build_mends_it(model, tagged, runner, monkeypatch, tmp_path):
    before = tagged.senses(top=None)
    with monkeypatch.context() as elsewhere:
        elsewhere.setattr(library, "cache_folder", lambda: tmp_path)
        build(write_table(Path("more.tsv"), ONE_SLOT[:2]))
        assert tagged.senses("more")[0] == pytest.approx(before[0])
        tagged.remove(dataset="more")
    [file] = tagged.path.glob("spaces/*/space.npz")
    file.write_bytes(b"damaged")
    assert "spaces" in tagged.verify()[0]
    runner.reset()
    assert (build().verify(), tagged.senses(top=None), runner.encoded) == ([], before, [])
    tagged.remove(model=model)
    assert not tagged.sql("FROM use_senses").fetchall()
    assert not list(tagged.path.glob("spaces/*"))


def test_a_copy_of_the_weights_has_the_space_and_other_weights_do_not(model, models, runner, cli):
    copy = shutil.copytree(model, "copy")
    Path(copy, "notes.txt").write_text("This gives it another revision.")
    index = build(write_table(Path("pairs.tsv"), ONE_SLOT), models=[models["bert"], copy])
    assert index.sql("SELECT DISTINCT model FROM measures WHERE method = 'space'").fetchall() == [("copy",)]
    assert "ctxsim space fit" in cli("senses", BANKS[0], "--model", models["bert"]).err
    with pytest.raises(InputError, match="has no sense space"):
        index.predict(recipe_file("mine.toml", models["bert"], 3, ", method = 'space'"))


def test_a_system_gets_the_space_only_if_it_uses_it(model, runner):
    pairs = write_table(Path("pairs.tsv"), ONE_SLOT)
    index = build(pairs, systems=recipe_file("old.toml", model, 3, ", method = 'sense-mean-k3'"))
    with pytest.raises(InputError, match="not tagged"):
        index.senses()
    build(systems=recipe_file("new.toml", model, 3, ", method = 'space-senses'"))
    assert index.predict("new").sims.ravel() == pytest.approx(measure(index, "pairs", model, 3, "space-senses"))
    assert len(index.senses()) == 8


def test_too_few_layers_for_the_space_are_named(model, runner, caplog):
    index = build(write_table(Path("pairs.tsv"), ONE_SLOT), models=model, layers=[3])
    assert "needs --layers 2-3" in caplog.text
    assert not index.sql("FROM measures WHERE method = 'space'").fetchall()


@needs_omw
def test_another_language_says_that_its_accuracy_is_unmeasured(model, cli):
    outcome = cli("senses", "Moj <b>pas</b> laje.", "--lang", "hr", "--model", model)
    assert "dog.n.01" in outcome.out
    assert "Accuracy in 'hr' has not been measured" in outcome.err


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["senses", "No mark here."], "missing mark"),
        (["senses", "Ka <b>ibhange</b>.", "--lang", "zu"], "no language 'zu'"),
        (["senses", "A <b>bank</b>.", "--dataset", "pairs"], "either a text or --dataset"),
        (["space", "fit", "--model", "any", "--semcor", "."], "holds no SemCor"),
    ],
)
def test_bad_requests_are_refused_before_a_model_loads(cli, runner, arguments, said):
    assert said in cli(*arguments).err
    assert not runner.loaded


def test_the_shipped_spaces_never_change_and_are_small_and_carry_the_notice():
    spaces = library.shipped_spaces()
    assert [space.name for space in spaces] == SHIPPED
    assert MEASURED.keys() <= {space.name for space in spaces}
    for space in spaces:
        assert len(space.content) < 6e6
        assert "Princeton" in space.about.notice
        assert space.about.accuracy > space.about.baseline
