"""`best` with its real models gives the scores that commit a0a03c0 gave, except for one word in two short texts.

The pairs are a word in two senses, antonyms, a hypernym and unrelated words, so that every term counts. The sentences
are model-written.
"""

import pytest

from ctxsim.indexer import build, compare, senses
from tests.support import needs_omw, write_table

LONG_BANK = "We sat on the <b>bank</b> of the river for an hour, and then we all went home."
LONG_LIST = "S grane starog hrasta pred našom kućom jutros je na mokru travu pao posljednji <b>list</b>."
ENGLISH = [
    ("bank", "bank", LONG_BANK, "The <b>bank</b> raised its rates.", 0.209),
    ("hot", "cold", "The soup is <b>hot</b>.", "It was a <b>cold</b> night.", 3.79),
    ("poodle", "dog", "Her <b>poodle</b> barked.", "Two <b>dogs</b> crossed the road.", 6.15),
    ("tulip", "invoice", "A red <b>tulip</b> opened.", "Please pay the <b>invoice</b>.", 1.554),
]
CROATIAN = [
    ("list", "list", LONG_LIST, "Uzmi <b>list</b> papira.", 2.003),
    ("rat", "mir", "Počeo je <b>rat</b>.", "Svi žele <b>mir</b>.", 2.967),
    ("hrast", "stablo", "Pred kućom raste <b>hrast</b>.", "Vjetar je srušio <b>stablo</b>.", 5.336),
    ("tulipan", "porez", "Procvao je <b>tulipan</b>.", "Moramo platiti <b>porez</b>.", 0.377),
]


@pytest.mark.parametrize(("lang", "rows"), [("en", ENGLISH), pytest.param("hr", CROATIAN, marks=needs_omw)])
@pytest.mark.slow
def test_best_gives_the_released_scores(tmp_path, lang, rows):
    pairs = write_table(
        tmp_path / "pairs.tsv", [("word1", "word2", "context1", "context2"), *(row[:4] for row in rows)]
    )
    index = build(pairs, lang=lang, device="cpu")
    assert index.predict("best").sims.ravel() == pytest.approx([row[4] for row in rows], abs=0.02)
    related = index.sql("SELECT DISTINCT relation FROM sense_relations").fetchall()
    assert {("antonym",), ("hypernym",), ("path",)} <= set(related)
    if lang == "en":
        assert [row["synset"] for row in index.senses()[:2]] == ["bank.n.01", "depository_financial_institution.n.01"]


@pytest.mark.slow
def test_short_sentences_are_told_apart_by_their_topics():
    """That commit gave the first pair 9.5."""
    lifted, flapped, rusty = (
        "The <b>crane</b> lifted the beam.",
        "The <b>crane</b> flapped its wings.",
        "He operates a <b>crane</b>.",
    )
    [different], [same] = compare(lifted, flapped), compare(lifted, rusty)
    assert (different["sim"] < 3, same["sim"] > 7) == (True, True)
    assert (different["sense1"], different["sense2"]) == ("crane.n.04", "crane.n.05")
    assert compare(lifted, flapped.removesuffix("."))[0]["sim"] == pytest.approx(different["sim"], abs=2)


@needs_omw
def test_she_came_is_no_wine():
    came, wine = (senses(f"{text} <b>vino</b> ayer.", lang="es")[0]["synset"] for text in ("Ella", "Compró"))
    assert (came.partition(".")[0], wine) == ("come", "wine.n.01")
