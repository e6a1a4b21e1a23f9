"""Each version of `best` with its real models. The scores of best-1 are those that commit b6b0c83 gave.

The pairs are a word in two senses, antonyms, a hypernym and unrelated words, so that every term counts. The sentences
are model-written.
"""

import numpy as np
import pytest

from ctxsim.indexer import build
from tests.support import needs_omw, write_table

ENGLISH = [
    ("bank", "bank", "We sat on the <b>bank</b> of the river.", "The <b>bank</b> raised its rates.", 6.1819),
    ("hot", "cold", "The soup is <b>hot</b>.", "It was a <b>cold</b> night.", 3.8441),
    ("poodle", "dog", "Her <b>poodle</b> barked.", "Two <b>dogs</b> crossed the road.", 5.6484),
    ("tulip", "invoice", "A red <b>tulip</b> opened.", "Please pay the <b>invoice</b>.", 1.9266),
]
CROATIAN = [
    ("list", "list", "S grane je pao <b>list</b>.", "Uzmi <b>list</b> papira.", 7.7169),
    ("rat", "mir", "Počeo je <b>rat</b>.", "Svi žele <b>mir</b>.", 4.2051),
    ("hrast", "stablo", "Pred kućom raste <b>hrast</b>.", "Vjetar je srušio <b>stablo</b>.", 5.8682),
    ("tulipan", "porez", "Procvao je <b>tulipan</b>.", "Moramo platiti <b>porez</b>.", 1.9306),
]


BEST_2 = {"en": [0.225, 3.79, 6.15, 1.554], "hr": [8.297, 3.344, 5.955, 0.754]}
BEST_3 = {"en": BEST_2["en"], "hr": [4.749, 2.967, 5.336, 0.377]}


@pytest.mark.parametrize(("lang", "rows"), [("en", ENGLISH), pytest.param("hr", CROATIAN, marks=needs_omw)])
@pytest.mark.slow
def test_best_gives_the_released_scores(tmp_path, lang, rows):
    pairs = write_table(
        tmp_path / "pairs.tsv", [("word1", "word2", "context1", "context2"), *(row[:4] for row in rows)]
    )
    index = build(pairs, lang=lang, systems=["best-1", "best-2", "best-3"], device="cpu")
    assert index.predict("best-1").sims.ravel() == pytest.approx([row[4] for row in rows], abs=2e-3)
    related = index.sql("SELECT DISTINCT relation FROM sense_relations").fetchall()
    assert {("antonym",), ("hypernym",), ("path",)} <= set(related)
    assert index.predict("best-2").sims.ravel() == pytest.approx(BEST_2[lang], abs=0.02)
    assert index.predict("best").sims.ravel() == pytest.approx(BEST_3[lang], abs=0.02)
    if lang == "en":
        assert np.array_equal(index.predict("best-3").sims, index.predict("best-2").sims)
        assert [row["synset"] for row in index.senses()[:2]] == ["bank.n.01", "depository_financial_institution.n.01"]
