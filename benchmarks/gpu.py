"""The check of a GPU: how fast whole builds encode there, and whether their scores are the CPU's.

The speed is for random weights of BERT-base's size. With a folder as --model, nothing needs a network.
"""

import argparse
import sys
import tempfile
import time
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import torch
import transformers

from benchmarks.common import data_file, table
from ctxsim.indexer import build
from ctxsim.indexer.encoders.loading import choose_device, silence_libraries
from ctxsim.query.arguments import Row

FILLERS = [f"w{number:04}" for number in range(5000)]
WORDS = ["bank", "star"]
TEXTS_PER_FILE = 500
# Half precision moves a cosine by about a tenth of this.
TOLERANCE = 0.01
SIMS = "SELECT sim FROM predictions ORDER BY dataset, layer, method, item, slot"
SCORES = "SELECT value FROM leaderboard WHERE layer > 0 AND metric = 'subtask2' ORDER BY dataset, layer, method"


def save_random_model(folder: Path, depth: int) -> Path:
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ".", *WORDS, *FILLERS]
    transformers.BertTokenizer(vocab={token: number for number, token in enumerate(tokens)}).save_pretrained(folder)
    config = transformers.BertConfig(vocab_size=len(tokens), num_hidden_layers=depth)
    transformers.BertModel(config).save_pretrained(folder)
    return folder


def random_texts(count: int) -> list[str]:
    """Each has both words, and about the length of a CoSimLex context."""
    random, fillers, texts = np.random.default_rng(0), np.array(FILLERS), []
    for length in random.integers(40, 115, count):
        words = fillers[random.integers(len(fillers), size=length)].tolist()
        words[10], words[30] = WORDS
        texts.append(" ".join(words))
    return texts


def write_corpus(folder: Path, texts: list[str]) -> Path:
    folder.mkdir()
    for first in range(0, len(texts), TEXTS_PER_FILE):
        (folder / f"part-{first}.txt").write_text("\n\n".join(texts[first : first + TEXTS_PER_FILE]))
    return folder


def timed_build(corpus: Path, model: Path, keep: str, options: argparse.Namespace) -> tuple[float, float]:
    """Seconds from the loaded model to the last shard on disk, and those of the whole build."""
    reports, start = [], time.perf_counter()
    with tempfile.TemporaryDirectory() as index:
        build(
            corpus,
            index=index,
            words=WORDS,
            max_uses=options.texts,
            models=model,
            senses=0,
            keep=keep,
            device=options.device,
            ray=options.ray,
            progress=lambda label, done, total: reports.append(time.perf_counter()) if label == str(model) else None,
        )
        return reports[-1] - reports[0], time.perf_counter() - start


def sentence_transformers_seconds(model: Path, texts: list[str], device: torch.device) -> float:
    from sentence_transformers import SentenceTransformer

    encoder = SentenceTransformer(str(model), device=str(device))
    encoder = encoder.half() if device.type == "cuda" else encoder
    batch_size = 256 if device.type == "cuda" else 32
    encoder.encode(texts[:batch_size], batch_size=batch_size)
    start = time.perf_counter()
    encoder.encode(texts, batch_size=batch_size)
    return time.perf_counter() - start


def speeds(scratch: Path, device: torch.device, options: argparse.Namespace) -> list[Row]:
    model, texts = save_random_model(scratch / "model", options.depth), random_texts(options.texts)
    corpus, tokens = write_corpus(scratch / "corpus", texts), sum(text.count(" ") + 3 for text in texts)
    rows = []
    for keep in ("layers", "embeddings"):
        encoding, whole = timed_build(corpus, model, keep, options)
        rates = {"tokens a second": f"{tokens / encoding:,.0f}", "over the whole build": f"{tokens / whole:,.0f}"}
        rows.append({"": f"ctxsim, --keep {keep}"} | rates)
    rate = "not installed"
    if find_spec("sentence_transformers"):
        rate = f"{tokens / sentence_transformers_seconds(model, texts, device):,.0f}"
    return [*rows, {"": "sentence-transformers' encode", "tokens a second": rate, "over the whole build": ""}]


def differences(scratch: Path, options: argparse.Namespace) -> dict[str, float]:
    """The largest, between builds with real weights on the device and on the CPU."""
    pairs = options.pairs or data_file("cosimlex/cosimlex_en.csv") or files("ctxsim.examples") / "example_en.tsv"
    found = []
    for number, device in enumerate([options.device, "cpu"]):
        shared = {"models": options.model, "senses": 0, "device": device}
        index = build(str(pairs), index=scratch / f"pairs-{number}", **shared)
        uses = index.sql("SELECT DISTINCT text FROM uses ORDER BY text").to_dicts()
        corpus = build(uses, index=scratch / f"uses-{number}", words="the", keep="embeddings", **shared)
        sims, scores = (np.array(index.sql(query).fetchall(), float) for query in (SIMS, SCORES))
        found.append({"a pair's cosine": sims, "a layer's score": scores, "an embedding's number": corpus.vectors()[0]})
    return {name: float(np.nanmax(np.abs(found[0][name] - found[1][name]))) for name in found[0]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--model", default="sentence-transformers/all-MiniLM-L6-v2", help="the real weights")
    parser.add_argument("--pairs", help="default: English CoSimLex if CTXSIM_DATA has it, else the example")
    parser.add_argument("--texts", type=int, default=100_000)
    parser.add_argument("--depth", type=int, default=12, help="layers of the random model")
    parser.add_argument("--ray", help="time the builds on this running cluster")
    options = parser.parse_args()
    silence_libraries()
    device = choose_device(options.device)
    print(f"{torch.cuda.get_device_name(device) if device.type == 'cuda' else device}, torch {torch.__version__}\n")
    with tempfile.TemporaryDirectory() as scratch:
        print(table(speeds(Path(scratch), device, options)), flush=True)
        largest = differences(Path(scratch), options)
    for name, difference in largest.items():
        print(f"Largest difference from the CPU in {name}: {difference:.5f}")
    if not all(difference <= TOLERANCE for difference in largest.values()):
        sys.exit(f"The scores differ from the CPU's by more than {TOLERANCE}.")


if __name__ == "__main__":
    main()
