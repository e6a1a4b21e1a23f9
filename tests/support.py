"""Paths, small files and reference formulas for the tests."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from ctxsim.indexer.wordnet.sources import EXTENDED_OMW, omw_table, omw_tables
from ctxsim.query.results.snapshots import open_snapshot
from ctxsim.query.senses.embeddings import Embeddings
from ctxsim.query.store.layout import Layout

ROOT = Path(__file__).parents[1]
EXAMPLE = ROOT / "examples" / "example_en.tsv"
FIXTURES = ROOT / "tests" / "fixtures"
CTXSIM = str(Path(sys.executable).with_name("ctxsim"))
ONE_SLOT = [
    ("context1", "context2", "sim"),
    ("We sat on the <b>bank</b> of the river.", "The <b>bank</b> raised its rates.", 1.5),
    ("A <b>dog</b> barked.", "The <b>cat</b> slept.", 5),
    ("It is <b>hot</b> today.", "The soup is <b>cold</b>.", 2),
    ("He drove the <b>car</b>.", "Her <b>automobile</b> is red.", 9.5),
]
needs_omw = pytest.mark.skipif(
    not (omw_table(None, "hrv") and omw_tables(None, EXTENDED_OMW, "deu")),
    reason="the Open Multilingual Wordnet is not installed; run `ctxsim data fetch omw`",
)


def public_data(name):
    path = Path(os.environ.get("CTXSIM_DATA") or ROOT.parent / "shared" / "data") / name
    if not path.exists():
        pytest.skip(f"the public data has no {name}; set CTXSIM_DATA")
    return path


def write_table(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join("\t".join(map(str, row)) + "\n" for row in rows), encoding="utf-8")
    return path


def write_speeches(folder):
    """Ten model-written files. From 1900 on, bank has other sentences, and star has the same."""
    Path(folder).mkdir(exist_ok=True)
    for year in range(1800, 2000, 20):
        bank = f"We sat on the bank of the river for {year // 20} days." if year < 1900 else f"My bank lent ${year}."
        again = bank.replace("We", "They").replace("My", "No")
        star = f"The star rose {year // 20 % 5} times. A star shone."
        Path(folder, f"{year}.txt").write_text(f"{bank} {again} {star}")
    return Path(folder)


def example_rows():
    return [line.split("\t") for line in EXAMPLE.read_text().splitlines()]


def run_process(*arguments, **options):
    return subprocess.run([CTXSIM, *map(str, arguments)], capture_output=True, text=True, check=False, **options)


def all_scores(index):
    rows = index.sql("SELECT dataset, model, layer, method, item, slot, sim FROM predictions").fetchall()
    return {row[:-1]: row[-1] for row in rows}


def measure(index, dataset, model, layer, method="cosine"):
    query = "SELECT sim FROM measure_of(?, ?, ?, of_method := ?) ORDER BY item, slot"
    return np.array(index.sql(query, [dataset, model, layer, method]).fetchall())[:, 0]


def files_of(folder):
    """The content of every file but the lock."""
    found = (path for path in Path(folder).rglob("*") if path.is_file() and ".ctxsim-lock" not in path.name)
    return {path: path.read_bytes() for path in found}


def recipe_file(name, model, layer=2, more=""):
    Path(name).write_text(f"[default]\nterms = [{{ model = '{model}', layer = {layer}{more} }}]\n")
    return name


def occurrences(dataset):
    """Each slot's left use, and then its right one."""
    return [use for pair in dataset.pairs() for use in (pair.left, pair.right)]


def cosine(one, other):
    return float(np.dot(one, other) / np.linalg.norm(one) / np.linalg.norm(other))


def reference_metrics(sims, gold, changes=None):
    """By scipy, from (items, slots) arrays."""
    r, rho = stats.pearsonr(sims.ravel(), gold.ravel())[0], stats.spearmanr(sims.ravel(), gold.ravel())[0]
    found = {"pearson": r, "spearman": rho, "subtask2": 2 * r * rho / (r + rho) if r * rho >= 0 else None}
    if sims.shape[1] == 2:
        found["subtask1"] = cosine(sims[:, 1] - sims[:, 0] if changes is None else changes, gold[:, 1] - gold[:, 0])
    return found


def word_vectors(index, dataset):
    """The stored WordVectors of each lemma."""
    with open_snapshot(Layout.at(index.path), warn=False) as snapshot:
        embeddings = Embeddings(snapshot.contents, dataset)
    return {lemma: embeddings.word(lemma) for lemma in embeddings.lemmas}
