"""From 100,000 uses of a corpus to a million, under a tiny model."""

import argparse
import random
import statistics
import tempfile
from pathlib import Path

import transformers

from benchmarks.common import BERT, command, machine, seconds, table
from benchmarks.scale import run, save_tiny_model
from ctxsim.indexer.encoders.loading import silence_libraries
from ctxsim.query import Index
from ctxsim.query.api.arguments import Row

USES_PER_WORD = 1000
FILES = 200
WIDTH = 64


def write_corpus(folder: Path, count: int) -> list[str]:
    """Each sentence is one use among twelve random words. Returns the words that are used."""
    vocabulary = transformers.AutoTokenizer.from_pretrained(BERT).convert_ids_to_tokens(range(2000, 12_000))
    plain = [word for word in vocabulary if word.isascii() and word.isalpha() and len(word) > 3]
    # Without these endings no word is a form of another, but for a few irregular ones.
    plain = [word for word in plain if not word.endswith(("s", "ed", "ing", "er", "est", "en"))]
    words, others, chance = plain[: count // USES_PER_WORD], plain[1000:], random.Random(0)
    folder.mkdir()
    for number in range(FILES):
        sentences = (
            " ".join(["The", *chance.choices(others, k=6), word, *chance.choices(others, k=5)]) + "."
            for word in words * (USES_PER_WORD // FILES)
        )
        (folder / f"{1800 + number}.txt").write_text("\n\n".join(sentences))
    return words


def measured(scratch: Path, count: int, model: Path) -> Row:
    corpus, listed, where = scratch / "corpus", scratch / "words.txt", ("--index", scratch / "index")
    words = write_corpus(corpus, count)
    listed.write_text("\n".join(words))
    usage = run("index", "build", corpus, "--words", listed, "--model", model, *where)
    [(uses,)] = Index(where[1]).sql("SELECT count(*) FROM uses").fetchall()
    queries = {
        "neighbours, s": ("neighbours", "corpus", 7),
        "change --word, s": ("change", "--by", "year", "--word", words[7]),
    }
    return {
        "uses": f"{uses:,}",
        "build, s": f"{usage.seconds:.0f}",
        "ms a use": f"{1000 * usage.seconds / uses:.2f}",
        "MB": f"{usage.own:.0f}",
        "MB with the model's process": f"{usage.with_children:.0f}",
    } | {
        name: f"{statistics.median(seconds(command, *arguments, *where) for _ in range(5)):.1f}"
        for name, arguments in queries.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("uses", type=int, nargs="*", default=[100_000, 1_000_000])
    silence_libraries()
    rows = []
    for count in parser.parse_args().uses:
        with tempfile.TemporaryDirectory() as scratch:
            rows.append(measured(Path(scratch), count, save_tiny_model(Path(scratch, "model"), WIDTH)))
    print(f"{machine()}\n\n{table(rows)}")


if __name__ == "__main__":
    main()
