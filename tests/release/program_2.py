"""A user's program, written against the second release: a corpus, its senses, clusters and change, and `load`.

It imports public names alone, and gets no edits but the changelog's steps. It runs in the unpacked `release-2.zip`,
which has its model, its sense space, its files, the index `old` that commit 56c3f40 built, and that commit's answers.
"""

import os
import shutil
from pathlib import Path

from ctxsim.indexer import build, load, neighbours, senses
from ctxsim.query import Index
from tests.release.program import BANKS, printed_rows, table

QUERIES = [
    *(f"FROM {view}" for view in ("uses", "corpus_words", "gold_senses", "sense_taggers", "cluster_models")),
    *(f"FROM {view}" for view in ("use_senses", "sense_answers", "sense_scores", "use_clusters", "senses")),
    "SELECT * EXCLUDE (typical), len(typical) FROM clusters",
    "FROM use_groups('speeches', 'year', period := 50)",
    "FROM use_groups('uses', 'genre')",
    "FROM word_changes('speeches', 'year', splits := [1900])",
    "FROM word_changes('speeches', 'folder', of_words := ['bank'], documents := 'text')",
    "FROM word_changes('uses', 'genre', min_uses := 2)",
]
QUESTIONS = [
    "change --dataset speeches --by year --period 100 --word star --min-uses 3",
    "change --dataset speeches --by folder --group north --group south --documents file",
    "senses --dataset uses --top 2",
    "neighbours speeches 3 --top 4",
    "neighbours speeches 3 --top 2 --lemma star --layer 1",
]


def install_space():
    """Where `ctxsim space fit` leaves it."""
    folder = Path(os.environ["CTXSIM_CACHE"], "spaces")
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy("space.npz", folder)


def make(path):
    options = {"index": path, "models": "letters", "senses": 2, "device": "cpu"}
    build("speeches", words=["bank", "star", "take off"], max_uses=30, seed=2, **options)
    build("uses.tsv", **options)
    build("tagged.data.xml", gold="tagged.gold.key.txt", name="tagged", **options)


def rank(index):
    """Stores what the queries read."""
    index.change("speeches", by="year", splits=1900)
    index.change("speeches", by="folder", documents="text")
    index.change("uses", by="genre", min_uses=2)
    return index


def ask(path):
    index = rank(Index(path))
    found = {query: table(index, query) for query in QUERIES}
    found |= {line: printed_rows(line, "--index", path) for line in QUESTIONS}
    found["change"] = index.change("speeches", by="year", splits=1900, words="bank", min_uses=5)
    found["senses"] = index.senses("speeches", top=None)
    array, rows = index.vectors("speeches", "letters", 1)
    found["vectors"] = [array[::7].tolist(), rows.columns, rows.fetchall()[::7]]
    found["info"] = [{key: row[key] for key in row if key not in ("libraries", "revision")} for row in index.info()]
    saved = index.report("words.html", assets="words", by="year", words="bank")
    found["report"] = dict.fromkeys((file.name for file in saved), True)
    found["sound"] = index.verify()
    return found


def serve(path):
    """What runs the model without a build."""
    texts = [BANKS[0], "Two <b>stars</b> fell."]
    with load(model="letters", method="space-senses", device="cpu") as scorer:
        found = {
            "compare": scorer.compare([BANKS, texts]),
            "senses": scorer.senses(texts, top=3),
            "vectors": scorer.vectors(texts, layer=1).tolist(),
        }
    found["one text"] = senses(BANKS[1], model="letters", top=2, device="cpu")
    found["neighbours"] = neighbours(BANKS[1], index=path, dataset="speeches", top=3, device="cpu")
    return found
