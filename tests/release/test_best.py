"""`best` with its real models gives the scores that commit a0a03c0 gave.

The pairs are a word in two senses, antonyms, a hypernym and unrelated words, so that every term counts. The sentences
are model-written.
"""

import pytest

from ctxsim.indexer import build
from tests.support import needs_omw, write_table

ENGLISH = [
    ("bank", "bank", "We sat on the <b>bank</b> of the river.", "The <b>bank</b> raised its rates.", 0.225),
    ("hot", "cold", "The soup is <b>hot</b>.", "It was a <b>cold</b> night.", 3.79),
    ("poodle", "dog", "Her <b>poodle</b> barked.", "Two <b>dogs</b> crossed the road.", 6.15),
    ("tulip", "invoice", "A red <b>tulip</b> opened.", "Please pay the <b>invoice</b>.", 1.554),
]
CROATIAN = [
    ("list", "list", "S grane je pao <b>list</b>.", "Uzmi <b>list</b> papira.", 4.749),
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
