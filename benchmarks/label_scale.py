"""Labelling one word among a million uses: the State of the Union addresses, twice, under a very small model."""

import argparse
import csv
import statistics
import tempfile
from pathlib import Path

from benchmarks.common import command, machine, seconds, table
from benchmarks.corpus_scale import ASKED, WORDS, commonest_words, megabytes, speeches, write_corpus
from benchmarks.scale import save_tiny_model
from ctxsim.indexer import label
from ctxsim.indexer.encoders.loading import silence_libraries
from ctxsim.query import Index

# As many as a sense space has, so that the database is as large as a real one.
WIDTH = 256
USES_PER_WORD = 1500
LABELS, ROUNDS = 20, 5


def built(folder: Path) -> Index:
    texts, model = speeches(folder), save_tiny_model(folder / "model", WIDTH)
    (folder / "words.txt").write_text("\n".join(commonest_words(texts, WORDS)))
    options = "--words", folder / "words.txt", "--max-uses", USES_PER_WORD, "--model", model, "--keep", "embeddings"
    command("index", "build", write_corpus(folder / "sotu", texts, 2), *options, "--index", folder / "index")
    return Index(folder / "index")


def next_sheet(index: Index, path: Path) -> Path:
    """Only the two columns that are needed, so that the word must be found from the keys."""
    rows = index.concordance(words=ASKED, to_label=LABELS)
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([("key", "label"), *((row["key"], f"sense {n % 4}") for n, row in enumerate(rows))])
    return path


def measured(index: Index, sheet: Path) -> dict[str, object]:
    where = "--index", index.path
    ways = {
        "`concordance --to-label`, s": lambda: command("concordance", "--word", ASKED, "--to-label", LABELS, *where),
        "`label`, s": lambda: command("label", sheet, *where),
        "label() in a running program, s": lambda: label(sheet, index=index.path),
    }
    [(uses, asked)] = index.sql("SELECT count(*), count(*) FILTER (lemma = ?) FROM uses", [ASKED]).fetchall()
    row: dict[str, object] = {"uses": f"{uses:,}", "of the word": f"{asked:,}", "MB": f"{megabytes(index.path):.0f}"}
    for name, work in ways.items():
        times = []
        for _ in range(ROUNDS):
            next_sheet(index, sheet)
            times.append(seconds(work))
        row[name] = f"{statistics.median(times):.2f} (at most {max(times):.2f})"
    label(index=index.path, word=ASKED, clear=True)
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, help="A folder that keeps the index for the next run.")
    kept = parser.parse_args().keep
    silence_libraries()
    with tempfile.TemporaryDirectory() as scratch:
        folder = kept or Path(scratch)
        index = Index(folder / "index") if (folder / "index").exists() else built(folder)
        print(f"{machine()}\n\n{table([measured(index, Path(scratch, 'sheet.csv'))])}")


if __name__ == "__main__":
    main()
