"""`best` on one word in two texts, for the DWUG words that played no part in choosing it."""

import shutil
from pathlib import Path

import numpy as np
from scipy import stats

from benchmarks.common import BERT, XLM_R, data_file, interval
from ctxsim.indexer import build
from ctxsim.query import Index
from ctxsim.query.arguments import Row

# One word in two texts is scored by one model, so the others and the lower layers are left out to save time.
BUILDS = {
    "en": {"models": BERT, "layers": range(7, 13)},
    "de": {"models": XLM_R, "layers": range(13, 21), "precision": "int8", "token_budget": 512},
}
RESAMPLES = 1000
PAIRS = """
    SELECT sim, gold, extra['lemma'] AS word FROM system_of(?, 'best') JOIN item_columns USING (item)
    WHERE gold IS NOT NULL
"""


def build_held_out(folder: Path, lang: str) -> Index | None:
    """The words at even places in alphabetical order, whatever their case."""
    if not (whole := data_file(f"dwug_{lang}")):
        return None
    part = folder / f"held_out_{lang}"
    for word in sorted((whole / "data").iterdir(), key=lambda path: path.name.casefold())[1::2]:
        shutil.copytree(word, part / "data" / word.name, dirs_exist_ok=True, copy_function=shutil.copyfile)
    index = build(part, index=folder / f"dwug_{lang}", **BUILDS[lang])
    index.score(systems="best", allow_missing=True)
    return index


def held_out_row(index: Index, lang: str) -> Row:
    """Pairs share their uses, so the interval resamples whole words."""
    pairs = index.sql(PAIRS, [f"held_out_{lang}"]).fetchnumpy()
    sims, gold = pairs["sim"], pairs["gold"]
    of_word = [np.flatnonzero(pairs["word"] == word) for word in np.unique(pairs["word"])]
    draws = np.random.default_rng(0).integers(len(of_word), size=(RESAMPLES, len(of_word)))
    resamples = (np.concatenate([of_word[word] for word in draw]) for draw in draws)
    low, high = np.quantile([stats.spearmanr(sims[rows], gold[rows])[0] for rows in resamples], [0.025, 0.975])
    spearman = interval({"value": stats.spearmanr(sims, gold)[0], "ci_low": low, "ci_high": high})
    means = {f"judged {judgment}": f"{sims[gold == judgment].mean():.1f}" for judgment in (1, 2, 3, 4)}
    return {"": f"DWUG {lang.upper()}", "words": len(of_word), "pairs": len(sims), "Spearman": spearman} | means
