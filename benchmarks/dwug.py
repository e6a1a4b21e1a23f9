"""`best` on one word in two texts, for the DWUG words that played no part in choosing it."""

from pathlib import Path

import numpy as np
from scipy import stats

from benchmarks.common import data_file, interval
from ctxsim.indexer import build
from ctxsim.query import Index
from ctxsim.query.arguments import Row

# To save time and disk.
BUILDS = {"en": {"layers": range(7, 13)}, "de": {"precision": "int8"}}
RESAMPLES = 1000
PAIRS = """
    SELECT sim, scored.gold, lemma AS word
    FROM system_of($dataset, 'best') AS scored JOIN slot_uses USING (item, slot)
    JOIN uses ON (uses.dataset, use_id) = (slot_uses.dataset, left_use)
    WHERE uses.dataset = $dataset AND scored.gold IS NOT NULL AND list_contains($words, lemma)
"""


def built(folder: Path, lang: str) -> Index:
    data = data_file(f"dwug_{lang}")
    assert data, f"Set CTXSIM_DATA to a folder that has dwug_{lang}."
    return build(data, index=folder / f"dwug_{lang}", systems="best", **BUILDS[lang])


def build_all(folder: Path) -> dict[str, Index]:
    """By language, those that are in $CTXSIM_DATA."""
    return {lang: built(folder, lang) for lang in BUILDS if data_file(f"dwug_{lang}")}


def held_out_words(index: Index, lang: str) -> list[str]:
    """Those at even positions in alphabetical order, whatever their case."""
    lemmas = index.sql("SELECT DISTINCT lemma FROM uses WHERE dataset = ?", [f"dwug_{lang}"]).fetchall()
    return sorted((lemma for (lemma,) in lemmas), key=str.casefold)[1::2]


def held_out_row(index: Index, lang: str) -> Row:
    """Pairs share their uses, so the interval resamples whole words."""
    pairs = index.sql(PAIRS, {"dataset": f"dwug_{lang}", "words": held_out_words(index, lang)}).fetchnumpy()
    sims, gold = pairs["sim"], pairs["gold"]
    of_word = [np.flatnonzero(pairs["word"] == word) for word in np.unique(pairs["word"])]
    draws = np.random.default_rng(0).integers(len(of_word), size=(RESAMPLES, len(of_word)))
    resamples = (np.concatenate([of_word[word] for word in draw]) for draw in draws)
    low, high = np.quantile([stats.spearmanr(sims[rows], gold[rows])[0] for rows in resamples], [0.025, 0.975])
    spearman = interval({"value": stats.spearmanr(sims, gold)[0], "ci_low": low, "ci_high": high})
    means = {f"judged {judgment}": f"{sims[gold == judgment].mean():.1f}" for judgment in (1, 2, 3, 4)}
    return {"": f"DWUG {lang.upper()}", "words": len(of_word), "pairs": len(sims), "Spearman": spearman} | means
