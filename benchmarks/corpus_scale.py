"""The State of the Union addresses under a model that costs next to nothing."""

import argparse
import re
import shutil
import statistics
import tempfile
import time
from collections import Counter
from pathlib import Path

import simplemma
import transformers

from benchmarks.common import command, data_file, seconds, write_timings
from benchmarks.scale import run, save_tiny_model
from ctxsim.indexer.encoders.loading import silence_libraries
from ctxsim.query import Index
from ctxsim.query.arguments import Row

WORDS = 2000
USES_PER_WORD = 1000
WIDTH = 32
ASKED = "power"
PAIRS = "context1\tcontext2\nA <b>bank</b> loan.\tThe river <b>bank</b>.\n"


def speeches(scratch: Path) -> dict[str, str]:
    archive = data_file("sotu.zip")
    assert archive, "Set CTXSIM_DATA to a folder that has sotu.zip."
    shutil.unpack_archive(archive, scratch / "unpacked")
    return {path.name: path.read_text("utf-8") for path in sorted(scratch.glob("unpacked/**/*.txt"))}


def commonest_words(texts: dict[str, str], count: int) -> list[str]:
    lemmas = Counter[str]()
    for form, uses in Counter(re.findall(r"[a-z]+", " ".join(texts.values()).lower())).items():
        lemmas[simplemma.lemmatize(form, "en").lower()] += uses
    return [lemma for lemma, _ in lemmas.most_common() if lemma.isalpha()][:count]


def write_corpus(folder: Path, texts: dict[str, str], copies: int) -> Path:
    """In each further copy every sentence starts with the copy's number, so that each is a new one to encode."""
    folder.mkdir()
    for name, text in texts.items():
        (folder / name).write_text(text, "utf-8")
        sentences = simplemma.split_sentences(" ".join(text.split()), "en") if copies > 1 else []
        for copy in range(1, copies):
            (folder / f"copy{copy}-{name}").write_text("\n\n".join(f"{copy}: {one}" for one in sentences), "utf-8")
    return folder


def tokenizer_seconds(model: Path, index: Index) -> float:
    """The CPU time that transformers takes to give the ids and offsets of the sentences that the build encoded."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(model)
    texts = [text for (text,) in index.sql("SELECT DISTINCT text FROM uses").fetchall()]
    start = time.process_time()
    for first in range(0, len(texts), 1000):
        tokenizer(texts[first : first + 1000], return_offsets_mapping=True)
    return time.process_time() - start


def megabytes(folder: Path) -> float:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()) / 1e6


def measured(scratch: Path, copies: int, keep: str) -> Row:
    texts, model = speeches(scratch), save_tiny_model(scratch / "model", WIDTH)
    corpus, where = write_corpus(scratch / "sotu", texts, copies), ("--index", scratch / "index")
    (scratch / "words.txt").write_text("\n".join(commonest_words(texts, WORDS)))
    (scratch / "pairs.tsv").write_text(PAIRS)
    options = "--words", scratch / "words.txt", "--max-uses", copies * USES_PER_WORD, "--model", model, "--keep", keep
    usage, index = run("index", "build", corpus, *options, *where), Index(where[1])
    [(uses, asked)] = index.sql("SELECT count(*), min(use_id) FILTER (lemma = ?) FROM uses", [ASKED]).fetchall()
    row = {
        "--keep": keep,
        "Uses": f"{uses:,}",
        "Build, s": f"{usage.seconds:.0f}",
        "CPU time, s": f"{usage.cpu_seconds:.0f}",
        "Times the tokenizer's alone": f"{usage.cpu_seconds / tokenizer_seconds(model, index):.1f}",
        "Memory, MB": f"{usage.with_children:,.0f}",
        "Bytes a use": f"{1e6 * megabytes(index.path) / uses:.0f}",
    }
    questions = {
        "change --word, s": ("change", "--by", "year", "--word", ASKED),
        "neighbours, s": ("neighbours", "sotu", asked),
        "sql, s": ("sql", f"SELECT extra['year'], form, text FROM uses WHERE lemma = '{ASKED}'", "--format", "csv"),
    }
    for name, arguments in questions.items():
        row[name] = f"{statistics.median(seconds(command, *arguments, *where) for _ in range(5)):.1f}"
    command("index", "build", scratch / "pairs.tsv", "--model", model, *where)
    return row | {"add_measure, s": f"{seconds(lambda: index.add_measure('pairs', [1], model='a', method='b')):.1f}"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("copies", type=int, nargs="*", default=[1], help="10 gives ten times as many uses")
    parser.add_argument("--keep", nargs="+", default=["embeddings"])
    options, rows = parser.parse_args(), []
    silence_libraries()
    for keep in options.keep:
        for copies in options.copies:
            with tempfile.TemporaryDirectory() as scratch:
                rows.append(measured(Path(scratch), copies, keep))
    write_timings({"corpus": rows})


if __name__ == "__main__":
    main()
