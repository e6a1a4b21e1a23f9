"""The figures on pairs in docs/statistics.md: two equally good systems, on items that share words."""

import tempfile
from pathlib import Path

import numpy as np
from scipy import stats

from benchmarks.common import STATISTICS, percent, write_tables
from benchmarks.scale import save_tiny_model
from ctxsim.indexer import build
from ctxsim.indexer.encoders.loading import silence_libraries
from ctxsim.query import Index
from ctxsim.query.arguments import Row

REPEATS = 1000
METRICS = ("spearman", "auc", "accuracy", "alpha")
# Each word's number of items.
DESIGNS = {
    "25 words × 40 items": np.full(25, 40),
    "8 words × 100 items": np.full(8, 100),
    "40 words, of 3 to 150 items": np.geomspace(3, 150, 40).round().astype(int),
}
SYSTEMS = """
    WITH drawn AS (SELECT unnest($pair) AS pair, unnest($gold) AS gold, unnest($a) AS a, unnest($b) AS b),
    numbered AS MATERIALIZED (SELECT *, row_number() OVER () AS item, 1 AS slot FROM drawn),
    one AS (SELECT item, slot, pair, gold, a AS sim FROM numbered),
    other AS (SELECT item, slot, pair, gold, b AS sim FROM numbered)
"""


def simulated(sizes: np.ndarray, chance: np.random.Generator) -> dict[str, np.ndarray]:
    """Words differ in their share of same senses. Each system has its own bias and its own skill for each word."""
    words = np.arange(len(sizes)).repeat(sizes)

    def by_word(deviation: float) -> np.ndarray:
        return chance.normal(0, deviation, len(sizes))[words]

    gold = (by_word(0.5) + chance.normal(size=len(words)) > 0).astype(float)
    a, b = ((1.5 + by_word(0.4)) * gold + by_word(0.5) + chance.normal(size=len(words)) for _ in range(2))
    return {"pair": words, "gold": gold, "a": a, "b": b}


def true_scores() -> dict[str, float]:
    drawn = simulated(np.ones(2_000_000, int), np.random.default_rng(0))
    sims, gold = drawn["a"], drawn["gold"] == 1
    auc = stats.mannwhitneyu(sims[gold], sims[~gold]).statistic / gold.sum() / (~gold).sum()
    accuracy = max(np.mean((sims > cut) == gold) for cut in np.linspace(0.5, 1, 11))
    return {"spearman": stats.spearmanr(sims, gold)[0], "auc": auc, "accuracy": accuracy}


def measured(index: Index, label: str, sizes: np.ndarray, truth: dict[str, float]) -> Row:
    ps, covered = {metric: [] for metric in METRICS}, {metric: [] for metric in truth}
    for repeat in range(REPEATS):
        drawn = {name: column.tolist() for name, column in simulated(sizes, np.random.default_rng(repeat)).items()}
        query = f"{SYSTEMS} SELECT metric, p_value FROM paired('one', 'other', ordinal := true)"
        for metric, p in index.sql(query, drawn).fetchall():
            ps.get(metric, []).append(p)
        for metric, _, low, high, _ in index.sql(f"{SYSTEMS} FROM bootstrap('one')", drawn).fetchall():
            covered.get(metric, []).append(low <= truth.get(metric, 0) <= high)
    return (
        {"": label}
        | {f"p < .05, {metric}": f"{percent(np.mean(np.array(own) < 0.05))}%" for metric, own in ps.items()}
        | {f"covering, {metric}": f"{percent(np.mean(own))}%" for metric, own in covered.items()}
    )


def main() -> None:
    silence_libraries()
    with tempfile.TemporaryDirectory() as scratch:
        pairs = [{"context1": "A <b>bank</b> loan.", "context2": "The river <b>bank</b>."}]
        index = build(pairs, index=Path(scratch, "index"), models=save_tiny_model(Path(scratch, "model"), 32), senses=0)
        truth = true_scores()
        write_tables({"pairs": [measured(index, *design, truth) for design in DESIGNS.items()]}, STATISTICS)


if __name__ == "__main__":
    main()
