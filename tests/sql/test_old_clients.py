"""Every view, macro and worked query of docs/sql.md gives the same rows in older DuckDB clients as in ours."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from ctxsim.indexer import build, fit_space, label
from ctxsim.indexer.building import encoding
from ctxsim.indexer.downloads import cache_folder
from ctxsim.indexer.spaces import library
from tests.in_process import InProcess
from tests.indexer.test_spaces import MONEY, RIVER, write_semcor
from tests.labels.conftest import SENTENCES, filled
from tests.support import EXAMPLE, ROOT, example_rows, recipe_file, write_table
from tests.tiny_models import save_model

pytestmark = pytest.mark.slow

VERSIONS = ("1.2", "1.3", "1.4", "1.5")
PAGE = (ROOT / "docs" / "sql.md").read_text()
FIRST_CELLS = " ".join(re.findall(r"^\| (`.*?) \|", PAGE[PAGE.index("## Macros") :], re.MULTILINE))
DOCUMENTED_MACROS = set(re.findall(r"`(\w+)\(", FIRST_CELLS)) | {"sense_f1"}
VIEWS_SECTION = PAGE[PAGE.index("## Views") : PAGE.index("## Metrics")]
DOCUMENTED_VIEWS = [
    *re.findall(r"`(\w+)`", " ".join(re.findall(r"^\| (`.*?) \|", VIEWS_SECTION, re.MULTILINE))),
    *("occurrences", "senses", "sense_relations"),
]
BERT = "google-bert/bert-base-uncased"
WORDS = ("bank", "star", "car", "dog", "light", "road")
SOURCES = f"WITH a AS (FROM measure_of('{{0}}', '{BERT}', 11)), b AS (FROM measure_of('{{0}}', '{BERT}', 12))"
# Each with the options that store it.
RANKINGS = {
    "FROM word_changes('speeches', 'year')": {"by": "year"},
    "FROM word_changes('speeches', 'year', splits := [1900], of_words := ['bank'], labels := true, min_uses := 3)": {
        "by": "year",
        "splits": 1900,
        "labels": True,
        "min_uses": 3,
    },
    "FROM word_changes('speeches', 'party', within := 'year', within_period := 100, of_groups := ['Tory', 'Whig'])": {
        "by": "party",
        "within": "year",
        "period": 100,
        "groups": ["Whig", "Tory"],
    },
    "FROM word_changes('speeches', 'date', period := 50, documents := 'text', each_pair := true)": {
        "by": "date",
        "period": 50,
        "documents": "text",
        "each_pair": True,
    },
    "FROM word_changes('speeches', 'party', within := 'none', of_where := 'year=..1950', without_phrases := 'star')": {
        "by": "party",
        "within": "none",
        "where": {"year": "..1950"},
        "without": "star",
    },
}
NOT_STORED = (
    "FROM word_changes('speeches', 'party', splits := [1850, 1900], within := ['year', 'date'], labels := true)"
)
CALLS = [
    f"FROM measure_of('cosimlex_en', '{BERT}', 12, of_method := 'sense-mean-k3')",
    "FROM system_of('cosimlex_en', 'auxbert')",
    "FROM select_best('data_en', 'cosimlex_en')",
    "FROM vote('data_en', 'cosimlex_en', r := 3, f := 'log', methods := ['cosine'])",
    "FROM cv_select_best('cosimlex_en', methods := ['cosine'])",
    f"FROM cv_vote('cosimlex_en', k := 5, seed := 1, models := ['{BERT}'], by_metric := 'pearson')",
    *(
        f"{SOURCES.format(dataset)} FROM {call}"
        for dataset in ("cosimlex_en", "binary", "comedi")
        for call in ("metrics('a')", "misses('a')", "bootstrap('a')", "paired('a', 'b')")
    ),
    f"{SOURCES.format('comedi')} FROM paired('a', 'b', ordinal := true)",
    f"{SOURCES.format('comedi')} FROM alpha_of('a')",
    "WITH mine AS (SELECT 1 + item % 4 AS label, gold FROM slots WHERE dataset = 'comedi') FROM ordinal_alpha('mine')",
    "FROM vote_sweep('cosimlex_en', rs := [0, 3], methods := ['cosine'])",
    "FROM dev_ranking('data_en', 'cosimlex_en', methods := ['cosine'])",
    "FROM fold_ranking('cosimlex_en', methods := ['cosine'])",
    "FROM item_folds('cosimlex_en')",
    "FROM accuracy_from('binary', 'binary')",
    "FROM alpha_from('comedi', 'comedi')",
    "FROM scores_by('binary', 'genre')",
    "FROM system_scores_by('binary', 'genre')",
    *RANKINGS,
    "FROM sense_shares('speeches', 'year', period := 100)",
    "FROM sense_shares('speeches', 'party', labels := true)",
    "FROM sense_shares('speeches', 'year', splits := [1900], of_words := ['bank'], clusters := true)",
    "FROM use_groups('speeches', 'year', period := 50)",
    "FROM change_scores('dwug_en')",
    "FROM cluster_agreement('dwug_en')",
    "WITH some_answers AS (FROM sense_answers WHERE use_id > 2) FROM sense_f1('some_answers')",
]
QUERIES = [
    *(f"FROM {view}" for view in DOCUMENTED_VIEWS),
    *CALLS,
    *re.findall(r"^```sql\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL),
]


def write_speeches():
    """With a sample of bank, and two columns besides the year."""
    Path("speeches").mkdir()
    columns = [("file", "party", "date")]
    for year in range(1800, 2000, 5):
        senses = ["river", "river", "money"] if year < 1900 else ["money", "money", "river"]
        sentences = [SENTENCES[sense].format(f"{year}{n}") for n, sense in enumerate(senses)]
        Path(f"speeches/{year}.txt").write_text(" ".join([*sentences, f"A star rose {year} times."]))
        columns.append((f"{year}.txt", ["Whig", "Tory"][year % 2], f"4 March {year}"))
    return write_table(Path("speakers.tsv"), columns)


def write_one_slot_pairs(random):
    """Gold of 0 and 1, and CoMeDi's ordinal gold. The items share word pairs, so they get the jackknife."""
    items = [(word, n) for word in WORDS for n in range(8)]
    rows = [
        (f"A <b>{word}</b> rose {n}.", f"No <b>{word}</b> is {n}.", random.integers(2), "ab"[n % 2])
        for word, n in items
    ]
    write_table(Path("binary.tsv"), [("context1", "context2", "sim", "genre"), *rows])
    uses = [(f"{w}{n}", f"{w}_nn", f"The {w} rose {n} times.", f"4:{4 + len(w)}") for w in WORDS for n in range(9)]
    write_table(Path("comedi/uses.tsv"), [("identifier", "lemma", "context", "indices_target_token"), *uses])
    rows = [(f"{word}{n}", f"{word}{n + 1}", f"{word}_nn", random.integers(1, 5)) for word, n in items]
    write_table(Path("comedi/labels.tsv"), [("identifier1", "identifier2", "lemma", "median_cleaned"), *rows])


def write_dwug(random):
    header = ("lemma", "pos", "grouping", "identifier", "context", "indexes_target_token")
    for word in WORDS:
        uses = [(f"{word}_nn", "nn", 1 + n % 2, n, f"My {word} fell {n}.", f"3:{3 + len(word)}") for n in range(12)]
        write_table(Path(f"dwug_en/data/{word}_nn/uses.csv"), [header, *uses])
        clusters = [(n, random.integers(2)) for n in range(12)]
        write_table(Path(f"dwug_en/clusters/opt/{word}_nn.csv"), [("identifier", "cluster"), *clusters])
    rows = [(f"{word}_nn", "1_2", 0, random.random()) for word in WORDS]
    header = ("lemma", "grouping", "change_binary", "change_graded")
    write_table(Path("dwug_en/stats/opt/stats_groupings.csv"), [header, *rows])


def build_every_kind_of_data():
    random = np.random.default_rng(0)
    save_model("bert", Path(BERT), num_hidden_layers=12)
    fit_space(BERT, semcor=write_semcor(Path("semcor")), index="work", out="space.npz")
    practice = write_table(Path("data_en.tsv"), example_rows()[:11])
    write_one_slot_pairs(random)
    write_dwug(random)
    senses = [(f"The <b>bank</b> rose {n} times.", [RIVER, MONEY][n % 2]) for n in range(9)]
    tagged = write_table(Path("tagged.tsv"), [("context", "sense key"), *senses])
    files = [shutil.copy(EXAMPLE, "cosimlex_en.csv"), practice, "binary.tsv", "comedi", "dwug_en", tagged]
    build(files, models=BERT, systems=["auxbert", recipe_file("mine.toml", BERT)])
    index = build("speeches", metadata=write_speeches(), words=["bank", "star"], max_uses=100, models=BERT)
    label(filled(index.concordance("speeches", words="bank", to_check=14)), dataset="speeches")
    second = filled(index.concordance("speeches", words="bank", sort="random", limit=12, blind=True))
    second = [row | {"label": "odd"} if row["key"] == second[0]["key"] else row for row in second]
    label(second, dataset="speeches", annotator="second")
    for options in RANKINGS.values():
        index.change("speeches", **options)
    return index


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    folder = tmp_path_factory.mktemp("every_kind")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setattr(library, "cache_folder", lambda: folder)
        patch.setattr(encoding, "start_runner", InProcess())
        return build_every_kind_of_data().path.absolute() / "results.duckdb"


def installed_client(version):
    """In the user's cache, apart from the DuckDB that ctxsim runs on."""
    folder = cache_folder() / "duckdb-clients" / version
    if not (folder / "duckdb").exists():
        options = ["--quiet", "--no-deps", "--only-binary", ":all:", "--target", folder, f"duckdb=={version}.*"]
        pip = subprocess.run([sys.executable, "-m", "pip", "install", *options], capture_output=True, text=True)
        if pip.returncode:
            pytest.skip(f"pip could not install DuckDB {version}: {pip.stderr.strip()[-200:]}")
    return folder


def ask(database, client=""):
    finished = subprocess.run(
        [sys.executable, Path(__file__).with_name("old_client.py"), database],
        input=json.dumps([*QUERIES, NOT_STORED]),
        env=os.environ | {"PYTHONPATH": str(client)},
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert finished.returncode == 0, finished.stderr
    return json.loads(finished.stdout)


@pytest.fixture(scope="module")
def our_answers(database):
    return ask(database)["answers"]


def in_order(rows):
    """By their other cells first, since clients may round a number differently."""
    return sorted(
        rows, key=lambda row: json.dumps([cell for cell in row if not isinstance(cell, float)]) + rounded(row)
    )


def rounded(row):
    return str([round(cell, 6) for cell in row if isinstance(cell, float)])


def difference(found, expected):
    if "error" in found:
        return found["error"][:200]
    if (found["columns"], len(found["rows"])) != (expected["columns"], len(expected["rows"])):
        return f"{len(found['rows'])} rows of {found['columns']}"
    for row, expected_row in zip(in_order(found["rows"]), in_order(expected["rows"]), strict=True):
        if row != [pytest.approx(cell, abs=1e-7) if isinstance(cell, float) else cell for cell in expected_row]:
            return f"{row} in place of {expected_row}"
    return None


def test_every_documented_macro_is_called():
    assert len(DOCUMENTED_MACROS) > 20 and len(DOCUMENTED_VIEWS) > 20
    assert DOCUMENTED_MACROS - set(re.findall(r"FROM (\w+)\(", " ".join(CALLS))) == set()


def test_every_query_has_rows_to_compare(our_answers):
    assert {query: our_answers[query] for query in QUERIES if not our_answers[query].get("rows")} == {}


@pytest.mark.parametrize("version", VERSIONS)
def test_an_older_client_gives_the_same_rows(version, database, our_answers):
    found = ask(database, installed_client(version))
    assert found["version"].startswith(f"{version}.")
    differences = {query: difference(found["answers"][query], our_answers[query]) for query in QUERIES}
    assert {query: text for query, text in differences.items() if text} == {}
    options = "--by 'party' --split '1850' --split '1900' --within 'year' --within 'date' --labels"
    assert f"Run: ctxsim change --dataset 'speeches' {options}" in found["answers"][NOT_STORED]["error"]
