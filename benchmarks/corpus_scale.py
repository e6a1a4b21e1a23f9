"""All words of the State of the Union addresses, varied and repeated, under a model that costs next to nothing."""

import argparse
import itertools
import os
import re
import shutil
import statistics
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import simplemma
import torch
import transformers

from benchmarks.common import command, data_file, seconds, write_timings
from benchmarks.scale import run, save_tiny_model
from ctxsim.indexer.encoders.batches import Batch
from ctxsim.indexer.encoders.encoder import Encoder
from ctxsim.indexer.encoders.jobs import ModelRequest, split_into_jobs
from ctxsim.indexer.encoders.loading import silence_libraries
from ctxsim.query import Index
from ctxsim.query.arguments import Row
from ctxsim.query.records.targets import Targets
from ctxsim.query.results.snapshots import open_snapshot
from ctxsim.query.store.layout import Layout

WIDTH = 64
WORDS_FITTED = 30
ADDED = 0.13
JOBS_PER_TIMED = 5
ASKED = "power"
SENTENCE_END = re.compile(r"(?<=[a-z]{3})(?=[.!?](\s|$))")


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


def varied(texts: dict[str, str]) -> Iterator[tuple[str, str]]:
    """Without end. In each further copy a sentence ends with the copy's number, so that it is a new one to encode."""
    yield from texts.items()
    for copy in itertools.count(1):
        yield from ((f"copy{copy}-{name}", SENTENCE_END.sub(f" ({copy})", text)) for name, text in texts.items())


def write_corpus(folder: Path, texts: dict[str, str], copies: int) -> Path:
    folder.mkdir()
    for name, text in itertools.islice(varied(texts), copies * len(texts)):
        (folder / name).write_text(text, "utf-8")
    return folder


def add_words(folder: Path, texts: Iterator[tuple[str, str]], words: float) -> None:
    folder.mkdir(exist_ok=True)
    while words > 0:
        name, text = next(texts)
        (folder / name).write_text(text, "utf-8")
        words -= len(text.split())


def tokenizer_seconds(model: Path, index: Index) -> float:
    """The CPU time that transformers takes to give the ids and offsets of the sentences that the build encoded."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(model)
    texts = [text for (text,) in index.sql("SELECT DISTINCT text FROM uses").fetchall()]
    start = time.process_time()
    for first in range(0, len(texts), 1000):
        tokenizer(texts[first : first + 1000], return_offsets_mapping=True)
    return time.process_time() - start


def forward_passes(request: ModelRequest, index: Index) -> dict[str, tuple[int, float]]:
    """The tokens that the model reads, and the seconds of its network alone, from a share of the jobs."""
    encoder, spent = Encoder(request), {}
    with open_snapshot(Layout.at(index.path)) as snapshot:
        wanted = {"sentences": snapshot.contents.dataset("sotu").targets()}
        if senses := snapshot.contents.candidates("sotu"):
            wanted["gloss contexts"] = Targets.joined(list(map(Targets.of, senses.gloss_targets(left_to_right=False))))
    states, batches = encoder.network.states, []

    def timed(batch: Batch, top: int) -> list[torch.Tensor]:
        start = time.thread_time()
        found = states(batch, top)
        batches.append((int(batch.lengths.sum()), time.thread_time() - start))
        return found

    encoder.network.states = timed
    for name, targets in wanted.items():
        jobs = list(split_into_jobs(targets, encoder.facts, layers=[encoder.facts.depth]))
        for job in jobs[min(JOBS_PER_TIMED // 2, len(jobs) - 1) :: JOBS_PER_TIMED]:
            encoder.encode(job)
        tokens = sum(len(encoder.plan(job.targets).passes.ids.values) for job in jobs)
        timed_tokens, timed_seconds = map(sum, zip(*batches, strict=True))
        spent[name] = tokens, timed_seconds * tokens / timed_tokens
        batches.clear()
    return spent


def megabytes(folder: Path) -> float:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()) / 1e6


def questions(index: Index) -> Row:
    [(use,)] = index.sql("SELECT min(use_id) FROM uses WHERE lemma = ?", [ASKED]).fetchall()
    asked: dict[str, Sequence[object]] = {
        "change --word, s": ("change", "--by", "year", "--word", ASKED),
        "concordance --word --context 2, s": ("concordance", "--word", ASKED, "--context", 2, "--format", "csv"),
        "neighbours, s": ("neighbours", "sotu", use),
    }
    return {
        name: f"{statistics.median(seconds(command, *arguments, '--index', index.path) for _ in range(3)):.1f}"
        for name, arguments in asked.items()
    }


def measured(scratch: Path, millions: float, model: Path, then_adds: bool) -> tuple[Row, Row]:
    corpus, texts = scratch / "sotu", varied(speeches(scratch))
    building = "index", "build", corpus, "--all-words", "--model", model, "--index", scratch / "index"
    add_words(corpus, texts, millions * 1e6)
    whole, index = run(*building), Index(scratch / "index")
    of_model = sum(spent for _, spent in forward_passes(ModelRequest(str(model), device="cpu"), index).values())
    of_tokenizer, [about] = tokenizer_seconds(model, index), index.info()
    size = {"Million words": f"{millions:g}", "Senses tagged": "yes" if about["sense_space"] else "no"}
    cost = size | {
        "Uses": f"{about['uses']:,}",
        "CPU time, s": f"{whole.cpu_seconds:.0f}",
        "The model's, s": f"{of_model:.0f}",
        "The rest, in times the tokenizer's": f"{(whole.cpu_seconds - of_model) / of_tokenizer:.1f}",
        "Memory, GB": f"{whole.with_children * 2**20 / 1e9:.2f}",
    }
    answers = size | {"Index, MB": f"{megabytes(index.path):,.0f}"} | questions(index)
    if then_adds:
        add_words(corpus, texts, ADDED * millions * 1e6)
    share = f"{run(*building).cpu_seconds / whole.cpu_seconds:.0%}" if then_adds else None
    return cost | {"Adding 13% more text, of that time": share}, answers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("millions", type=float, nargs="*", default=[3.1, 30], help="of words in the corpus")
    sizes, rows = parser.parse_args().millions, []
    silence_libraries()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["CTXSIM_CACHE"] = str(Path(folder, "cache"))  # So that the space is not left among yours.
        model = save_tiny_model(Path(folder, "model"), WIDTH)
        for position, millions in enumerate([sizes[0], *sizes]):
            if position == 1:
                command("space", "fit", "--model", model, "--words", WORDS_FITTED, "--index", Path(folder, "semcor"))
            with tempfile.TemporaryDirectory() as scratch:
                rows.append(measured(Path(scratch), millions, model, then_adds=millions == sizes[0]))
                print(*rows[-1], flush=True)
    write_timings({"corpus": [cost for cost, _ in rows], "corpus questions": [answers for _, answers in rows]})


if __name__ == "__main__":
    main()
