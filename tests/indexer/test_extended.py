"""Senses beyond English: the extended wordnet, gold senses in a table, and a model with both versions of its space.

The sentences are model-written.
"""

# ruff: noqa: F811  (the imported fixtures)
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit, logit, softmax

from ctxsim.indexer import build, compare, load, senses, tag
from ctxsim.indexer.spaces import library
from ctxsim.indexer.wordnet import sources
from ctxsim.indexer.wordnet.extended import ExtendedWordNet
from ctxsim.indexer.wordnet.lexicon import WordNet
from ctxsim.query.senses import tags
from ctxsim.query.wordnet.senses import Query
from tests.indexer.test_spaces import MONEY, RIVER, PlainSpace, fitted, model  # noqa: F401
from tests.support import ROOT, measure, needs_omw, recipe_file, write_table

SPANISH = [
    ("context1", "context2", "sim"),
    ("El <b>gato</b> duerme.", "Un <b>perro</b> ladra.", 5),
    ("Ella <b>vino</b> ayer.", "El <b>vino</b> es tinto.", 1),
    ("Mi <b>casa</b> es blanca.", "El <b>banco</b> cierra.", 2),
    ("Usa el <b>ratón</b>.", "Riega la <b>planta</b>.", 1),
]


@needs_omw
@pytest.mark.parametrize(
    ("lang", "query", "lemmas", "synset"),
    [
        ("es", Query("vino", "", False), {"vino", "venir", "venirse"}, "come.v.01"),
        ("es", Query("vino", "v", False), {"venir", "venirse"}, "come.v.01"),
        ("es", Query("vino", "", True), {"vino"}, "wine.n.01"),
        ("es", Query("gatos", "", False), {"gato"}, "cat.n.01"),
        ("es", Query("gato", "r", True), {"gato"}, "cat.n.01"),
        ("it", Query("scritto", "v", False), {"scrivere", "scriversi"}, "write.v.01"),
        ("it", Query("alzata", "v", False), {"alzare", "alzarsi"}, "get_up.v.02"),
        ("nl", Query("opgericht", "v", False), {"oprichten"}, "establish.v.01"),
        ("de", Query("katzen", "n", False), {"Katze"}, "cat.n.01"),
        ("de", Query("nass", "a", False), {"naß", "nass"}, "wet.a.01"),
        ("ru", Query("собаку", "", False), {"собака"}, "dog.n.01"),
        ("ar", Query("عصفور", "", True), None, "sparrow.n.01"),
    ],
)
def test_a_form_gets_the_senses_of_all_its_lemmas(lang, query, lemmas, synset):
    found = ExtendedWordNet(lang).candidates(query)
    assert synset in [sense.synset for sense in found]
    assert lemmas is None or {sense.lemma for sense in found} <= lemmas
    assert len({sense.synset for sense in found}) == len(found)


@needs_omw
def test_a_synset_has_its_own_words_and_one_gloss_context_for_all_languages():
    spanish, german = (
        next(sense for sense in ExtendedWordNet(lang).candidates(Query(word, "", True)) if sense.synset == "wine.n.01")
        for lang, word in (("es", "vino"), ("de", "wein"))
    )
    assert (spanish.words, spanish.listings, german.words) == ("vino", 2, "Wein")  # And not the Albanian verë.
    assert spanish.gloss == german.gloss == ("wine", "fermented juice (of grapes especially)")
    assert ExtendedWordNet("it").candidates(Query("gap!", "", True)) == []


@needs_omw
def test_german_probabilities_equal_a_plain_loop(fitted, model, runner):
    text, plain = "Die <b>Bank</b> ist alt.", PlainSpace(model, fitted[1]["file"])
    index = build(write_table(Path("uses_de.tsv"), [("context",), (text,)]), models=model)
    plain.means, plain.deviations = np.load(next(index.path.glob("models/*/statistics/*/statistics.npy")))
    candidates = ExtendedWordNet("de").candidates(Query("bank", "", False))
    synsets = [WordNet("en").reader.synset(sense.synset) for sense in candidates]
    cosines = np.array([plain.sense(synset.lemmas()[0]) for synset in synsets]) @ plain.use(text)
    counts = [sum(lemma.count() for lemma in synset.lemmas()) for synset in synsets]
    (intercept, slope), about = plain.about["room"], plain.about
    expected = softmax(cosines / about["temperature"] + 2 * about["prior_weight"] * np.log1p(counts))
    expected *= expit(logit(0.9) + intercept + slope * cosines.max())
    for rows in (index.senses(top=None), senses(text, lang="de", model=model)):
        found = {row["synset"]: row["probability"] for row in rows}
        assert [found[synset.name()] for synset in synsets] == pytest.approx(expected, abs=0.03)
        assert len(rows) > 1 and all(row["words"].startswith("Bank") for row in rows)
    assert index.concordance()[0]["sense_words"].startswith("Bank")
    assert index.sql("SELECT count(DISTINCT synset) FROM use_senses WHERE words NOTNULL").fetchall() == [
        (len(synsets),)
    ]
    runner.reset()
    assert (build().senses(top=None), runner.encoded) == (index.senses(top=None), [])
    shutil.rmtree(next(index.path.glob("inventories/*")))
    assert (build().verify(), len(index.senses(top=None)), runner.encoded) == ([], len(synsets), [])


@needs_omw
def test_german_nouns_are_no_names(model, runner):
    rows = tag("Die Katze schläft, und Xaver liest ein Buch.", lang="de", model=model)
    assert [row["form"] for row in rows] == ["Katze", "schläft", "liest", "Buch"]


@needs_omw
def test_without_wiktionary_there_are_fewer_senses_and_a_warning(model, runner, caplog, monkeypatch, tmp_path):
    [space] = (one for one in library.known_spaces() if one.about.model == str(model))
    monkeypatch.setitem(tags.MEASURED, space.name, {"es": tags.Measured(900, 64.2, 51.0)})
    for corpus in ("wordnet", "omw-1.4"):
        (tmp_path / "nltk_data/corpora").mkdir(parents=True, exist_ok=True)
        (tmp_path / "nltk_data/corpora" / corpus).symlink_to(sources.corpus_folders(corpus)[0])
    pairs, recipe = (
        write_table(Path("pairs_es.tsv"), SPANISH),
        recipe_file("mine.toml", model, 3, ", method = 'space-senses'"),
    )
    index = build(pairs, systems=recipe, wordnet=tmp_path / "nltk_data")
    fewer = len(index.senses(top=None))
    assert "Wiktionary's senses are not installed" in caplog.text
    assert "has not been measured without Wiktionary's senses" in caplog.text
    assert index.predict("mine").missing_models == ["Wiktionary's senses"]
    assert len(build(systems=recipe).senses(top=None)) > fewer
    assert index.predict("mine").missing_models == []
    assert "On 900 uses in short sentences in 'es'" in caplog.text


@needs_omw
def test_a_system_that_only_tags_encodes_none_of_the_papers_glosses(model, runner):
    recipe = recipe_file("mine.toml", model, 3, ", method = 'space-senses'")
    index = build(write_table(Path("pairs_es.tsv"), SPANISH), systems=recipe)
    assert not index.sql("FROM measures WHERE method LIKE 'sense-%'").fetchall()
    assert "come.v.01" in [row["synset"] for row in index.senses(top=None)]
    loaded = [row["sim"] for row in load(recipe, lang="es").compare([row[:2] for row in SPANISH[1:]])]
    assert loaded == pytest.approx(index.predict("mine").sims.ravel(), abs=2e-3)
    build(write_table(Path("more_es.tsv"), SPANISH[:2]), systems=recipe).remove(dataset="more_es")
    assert index.verify() == []
    [row] = compare(*SPANISH[1][:2], system=recipe, lang="es")
    assert row["sense_words1"].startswith("gato")


def test_closeness_is_one_minus_the_distance_in_the_space(fitted, model, runner):
    texts, plain = ("We sat on the <b>bank</b>.", "My <b>bank</b> lent it."), PlainSpace(model, fitted[1]["file"])
    index = build(write_table(Path("pairs.tsv"), [("context1", "context2"), texts]), models=model)
    index.score("space-closeness")
    expected = 1 - np.linalg.norm(plain.point(texts[0]) - plain.point(texts[1]))
    assert measure(index, "pairs", model, 3, "space-closeness") == pytest.approx([expected], abs=5e-3)


def scored(model, cells, header="synset", **options):
    """A table of uses of river, whose one sense is river.n.01. Returns whether each use with gold is right."""
    rows = [("context", header), *((f"The <b>river</b> rose {n} times.", cell) for n, cell in enumerate(cells))]
    index = build(write_table(Path("uses.tsv"), rows), models=model, **options)
    return dict(index.sql("SELECT use_id, is_right FROM sense_answers WHERE tagger <> 'first sense'").fetchall())


@pytest.mark.parametrize("header", ["synset", "Sense key", "gold", "sense"])
def test_gold_senses_are_synsets_or_keys(model, runner, header, caplog):
    cells = ["river.n.01", " River.n.1 ", "river%1:17:00::", "river%1:17:00", f"{RIVER}; river.n.01", MONEY, "", "NA"]
    found = scored(model, [*cells, "river.n.02", "river.n.00", "river%1:99:00::"], header)
    assert found == {1: True, 2: True, 3: True, 4: True, 5: True, 6: False}
    assert "has no sense river%1:99:00::, river.n.00, river.n.02, so the uses on line 10, 11, 12" in caplog.text


def test_a_column_of_other_senses_is_no_gold(model, runner):
    assert scored(model, ["water", "water", "river.n.01"], "sense") == {}
    assert scored(model, ["river.n.01"], "mine") == {}
    assert scored(model, ["river.n.01"], "mine", columns={"gold_sense": "mine"}) == {1: True}
    own_answers = [("context", "synset", "probability"), ("A <b>river</b>.", "river.n.01", 0.9)]
    assert (
        not build(write_table(Path("answers.tsv"), own_answers))
        .sql("SELECT dataset, use_id, synset, sense_key FROM gold_senses WHERE dataset = 'answers'")
        .fetchall()
    )


@needs_omw
def test_gold_senses_are_scored_in_any_language(model, runner):
    golds = ["wine.n.01", "vino.n.01", "wine%1:13:00::", "07891726-n", "cat.n.01"]
    rows = [("context", "pos", "synset"), *((f"Bebo {n} <b>vinos</b>.", "n", gold) for n, gold in enumerate(golds))]
    index = build(write_table(Path("uses_es.tsv"), [*rows, ("Un <b>zzyzx</b>.", "n", "cat.n.01")]), models=model)
    scores = index.sql("SELECT precision, recall, n FROM sense_scores").fetchall()
    assert scores == [(4 / 5, 4 / 6, 6)] * 2
    assert index.sql("SELECT extra['synset'] FROM uses WHERE use_id = 2").fetchall() == [("vino.n.01",)]


def test_the_accuracy_that_is_told_is_the_one_that_was_measured():
    page = (ROOT / "docs/results.md").read_text().partition("<!-- table: pmb -->")[2].partition("<!--")[0]
    measured = re.findall(r"\| (\w+) \| (\d+) \| ([\d.]+) \[.*?\] \| ([\d.]+) ", page)
    [space] = (space.name for space in library.shipped_spaces() if "xlm" in space.about.model)
    codes = {"Italian": "it", "Dutch": "nl", "German": "de"}
    assert {(space, codes[name]): tuple(map(float, rest)) for name, *rest in measured} == {
        (space, lang): figures for space, own in tags.MEASURED.items() for lang, figures in own.items()
    }
