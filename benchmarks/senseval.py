"""Indexes of Senseval's four words, or of samples of them. It needs NLTK's package senseval in $CTXSIM_DATA."""

import contextlib
import csv
import io
import logging
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from benchmarks.common import BERT, data_file
from benchmarks.sense_tagged import senseval_uses, write_rows
from ctxsim.cli.main import app
from ctxsim.query import Index
from ctxsim.query.arguments import Row

# WordNet's senses that fit each of Senseval's by their definitions, the nearest first. It is model-labelled.
SYNSETS = {
    "HARD1": ["difficult.a.01", "arduous.s.01"],
    "HARD2": ["hard.a.02", "hard.s.01", "hard.s.05"],
    "HARD3": ["hard.a.03", "hard.s.06"],
    "interest_1": ["interest.n.01"],
    "interest_2": ["interest.n.03"],
    "interest_3": ["pastime.n.01"],
    "interest_4": ["sake.n.01"],
    "interest_5": ["interest.n.05"],
    "interest_6": ["interest.n.04"],
    "cord": ["line.n.18"],
    "division": ["line.n.29"],
    "formation": ["line.n.01", "line.n.03"],
    "phone": ["telephone_line.n.02"],
    "product": ["line.n.22"],
    "text": ["line.n.05", "line.n.27", "note.n.02"],
    "SERVE10": ["serve.v.06", "serve.v.05"],
    "SERVE12": ["serve.v.02", "serve.v.07", "serve.v.13"],
    "SERVE2": ["serve.v.01", "serve.v.03", "suffice.v.01"],
    "SERVE6": ["service.v.01", "serve.v.08", "serve.v.10"],
}
GOLD_OF = {synset: gold for gold, synsets in SYNSETS.items() for synset in synsets}


def ctxsim(*arguments: object) -> list[Row]:
    """A command's rows. It runs in this process, to spare hundreds of starts."""
    with contextlib.redirect_stdout(out := io.StringIO()):
        app([*map(str, arguments), *(["--format", "csv"] * (arguments[0] != "index"))], standalone_mode=False)
    return list(csv.DictReader(io.StringIO(out.getvalue().removeprefix("\ufeff"))))


def built(folder: Path, name: str, uses: list[Row], *options: object) -> Path:
    table = write_rows(folder / f"{name}.csv", uses)
    ctxsim("index", "build", table, "--keep", "embeddings", "--precision", "int8", "--index", folder / name, *options)
    return folder / name


@contextlib.contextmanager
def copied(index: Path) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as scratch:
        yield shutil.copytree(index, Path(scratch, index.name))


def by_word(rows: list[Row]) -> dict[str, list[Row]]:
    words = defaultdict(list)
    for row in rows:
        words[row["lemma"]].append(row)
    return words


def whole(folder: Path) -> tuple[Path, dict[str, list[Row]]]:
    """The index, and each word's different sentences in the order in which checks are drawn."""
    assert (files := data_file("senseval")), "CTXSIM_DATA has no senseval"
    index = built(folder, "senseval", senseval_uses(files), "--model", BERT)
    logging.disable(logging.WARNING)  # Hundreds of commands follow.
    rows = Index(index).concordance(sort="random")
    return index, by_word(list({row["key"]: row for row in rows}.values()))


@contextlib.contextmanager
def sample(index: Path, rows: list[Row], *columns: str) -> Iterator[Path]:
    """An index of some rows of the concordance alone. Under the same name, they need no encoding."""
    uses = [
        {"word": row["lemma"], "context": row["left"] + row["form"] + row["right"], "start": len(row["left"])}
        | {"end": len(row["left"] + row["form"])}
        | {column: row[column] for column in columns}
        for row in rows
    ]
    with copied(index) as copy:
        yield built(copy.parent, index.name, uses, "--model", BERT, "--replace")
