"""A user's program, written against the third release: all of a corpus's words, labels, `tag` and the explorer.

It imports public names alone, and gets no edits but the changelog's steps. It runs in the unpacked `release-3.zip`,
which has its model, its sense space, its files, the index `old` that the release built, and the release's answers.
"""

import csv
import io
from http.client import HTTPConnection
from urllib.parse import urlsplit

from ctxsim.explorer import explore
from ctxsim.indexer import build, label, load, tag
from ctxsim.query import Index
from tests.release.program import printed_rows, table

OPTIONS = {"models": "letters", "senses": 2, "device": "cpu"}
# These follow from the files and the labels alone, and so are the same on every processor.
RECORDS = [f"FROM {view}" for view in ("uses", "corpus_words", "use_weights", "gold_senses", "given_labels")]
QUERIES = [
    *RECORDS,
    *(f"FROM {view}" for view in ("concordance", "use_labels", "label_scores")),
    "SELECT dataset, use_id, none_of_these AS probability FROM use_senses WHERE rank = 1",
    "SELECT DISTINCT dataset, lemma, synset, words FROM use_senses WHERE words IS NOT NULL",
    *(f"FROM {view}" for view in ("use_clusters", "sense_calibration", "headlines", "predictions")),
    "FROM use_senses WHERE rank <= 2",
    "FROM word_changes('speeches', 'party', within := 'year', within_period := 100)",
    "FROM word_changes('speeches', 'year', splits := [1900], labels := true, documents := 'file')",
    "FROM sense_shares('speeches', 'year', period := 100, of_words := ['bank'], documents := 'file')",
    "FROM sense_shares('speeches', 'party', of_words := ['star'], clusters := true, documents := 'file')",
    "WITH m AS (FROM measure_of('pairs', 'letters', 2)) FROM misses('m')",
]
QUESTIONS = [
    "change --dataset speeches --by year --split 1900 --top 2 --documents file",
    "change --dataset speeches --by party --within year --documents speaker --word bank",
    "change --dataset speeches --by party --labels --shares --documents file",
    "change --dataset speeches --word bank --shares --clusters --documents file",
    "concordance --dataset speeches --word bank --sense shore --where year=1800..1850 --sort left --limit 5",
    "concordance --dataset speeches --word bank --to-label 3",
    "label --dataset speeches",
    "label --dataset speeches --export",
]
BOOKMARKS = [
    "/?dataset=speeches&by=year&split=1900&documents=file&download=ranking.csv",
    "/word?dataset=speeches&word=bank&by=year&period=100&show=labels&documents=file&download=shares.csv",
    "/word?dataset=speeches&word=bank&by=party&show=labels&kind=lender&in=Tory&download=sentences.csv",
    "/word/differences?dataset=speeches&word=star&by=party&documents=file&within=none&show=labels&download=change.csv",
    "/pairs?dataset=pairs&model=letters&layer=1&download=pairs.csv",
]


def make(path):
    words = {"all_words": True, "min_count": 12, "max_uses": 30, "metadata": "speakers.csv"}
    build("speeches", keep="embeddings", index=path, **words, **OPTIONS)
    build("lines.txt", words="star", pos="n", sentence_per_line=True, keep="layers", index=path, **OPTIONS)
    build(["uses.tsv", "pairs.tsv"], index=path, **OPTIONS)


def give_labels(path):
    """To uses, from a dictionary, to a sense, from a column, and to a sentence that the index lacks."""
    rows = Index(path).concordance("speeches", words="bank", sort="random", limit=14)
    given = [{"key": row["key"], "label": "lender" if row["year"] >= "1900" else "shore"} for row in rows]
    label(given, dataset="speeches", index=path)
    label(inventory="dictionary.csv", dataset="speeches", device="cpu", index=path)
    label(word="star", senses=["star.n.01", "star.n.03"], name="светило", dataset="lines", index=path)
    label(from_column="genre", dataset="uses", index=path)
    label(Index(path).labels("uses")[-1:], keep_unknown=True, dataset="lines", index=path)


def rank(index):
    """Stores what the queries read."""
    index.change("speeches", by="party", within="year", period=100)
    index.change("speeches", by="year", splits=1900, labels=True, documents="file")
    return index


def ask(path):
    index = rank(Index(path))
    found = {query: table(index, query) for query in QUERIES}
    found |= {line: printed_rows(line, "--index", path) for line in QUESTIONS}
    found["labels"] = [index.labels(dataset) for dataset in ("lines", "uses")]
    found["explain"] = index.explain("speeches", index.concordance("speeches", words="bank")[0]["key"])
    found["shares"] = index.change("uses", by="genre", labels=True, shares=True)
    array, rows = index.vectors("speeches")
    found["embeddings"] = [array[::9].tolist(), rows.columns, rows.fetchall()[::9]]
    saved = index.report("words.html", assets="words", by="party", labels=True)
    found["report"] = dict.fromkeys((file.name for file in saved), True)
    found["sound"] = index.verify()
    return found


def browse(path):
    """What each bookmark downloads."""
    found = {}
    with explore(path, port=0, browser=False) as explorer:
        for address in BOOKMARKS:
            connection = HTTPConnection(urlsplit(explorer.url).netloc)
            connection.request("GET", f"{address}&token={explorer.token}")
            response = connection.getresponse()
            assert response.status == 200, address
            rows = csv.DictReader(io.StringIO(response.read().decode("utf-8-sig")))
            found[address] = [{name: number_or_text(cell) for name, cell in row.items()} for row in rows]
    return found


def number_or_text(cell):
    return float(cell) if cell.lstrip("-").partition(".")[0].isdigit() and "." in cell else cell


def relabel(path):
    """Each step's accuracies, and the labels that are left."""
    options = {"dataset": "speeches", "index": path}
    first = Index(path).labels("speeches")[0]["key"]
    found = {
        "taken back": label([{"key": first, "label": "-"}], **options),
        "renamed": printed_rows("label --dataset speeches --word bank --sense lender --as firm --index", path),
        "cleared": printed_rows("label --dataset uses --word bank --clear --yes --index", path),
    }
    Index(path).remove(dataset="lines", delete_labels=True)
    return found | {view: table(Index(path), f"FROM {view}") for view in ("given_labels", "use_labels")}


def serve():
    text = "The banks of New York took off."
    with load(model="letters", method="space-senses", device="cpu") as scorer:
        found = {"loaded": scorer.tag([{"line": text, "page": 7}], columns={"context": "line"})}
    found["function"] = tag(text, lang="en", model="letters", device="cpu")
    found["command"] = printed_rows("tag --model letters --device cpu", text)
    return found
