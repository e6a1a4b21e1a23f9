"""ctxsim beside minicons, a plain transformers loop and the machine's matrix-product rate.

All run on the same English CoSimLex contexts, with every layer of BERT-base on the CPU, and loading is left out. They
take turns on blocks of contexts, so that a busy spell slows them alike.
"""

import tempfile
from collections.abc import Callable
from contextlib import closing
from itertools import groupby
from pathlib import Path

import numpy as np
import torch
from minicons import cwe
from scipy import stats

from benchmarks.common import BERT, cosimlex, seconds, write_timings
from ctxsim.indexer.encoders.jobs import ModelRequest, split_into_jobs
from ctxsim.indexer.encoders.loading import silence_libraries
from ctxsim.indexer.encoders.runners.process import ProcessRunner
from ctxsim.indexer.tables import read_dataset
from ctxsim.query.records.targets import Target, Targets
from ctxsim.query.similarity.chunks import pair_cosines
from ctxsim.query.store.shards import ShardSet, write_shard

TARGETS_PER_BLOCK = 340
MINICONS_BATCH = 16
ROWS_PER_PRODUCT = 1024
MINICONS = f"minicons, batches of {MINICONS_BATCH}"
PRODUCTS = "the model's matrix products alone, for every token"


def with_minicons(extractor: cwe.CWE, targets: list[Target]) -> None:
    for start in range(0, len(targets), MINICONS_BATCH):
        batch = [[target.text, torch.tensor(target.span)] for target in targets[start : start + MINICONS_BATCH]]
        extractor.extract_representation(batch, layer="all")


def with_plain_loop(extractor: cwe.CWE, targets: list[Target]) -> None:
    for text, group in groupby(targets, lambda target: target.text):
        inputs = extractor.tokenizer(text, return_tensors="pt", return_offsets_mapping=True)
        starts, ends = inputs.pop("offset_mapping")[0].T
        states = torch.cat(extractor.model(**inputs, output_hidden_states=True).hidden_states)
        for target in group:
            states[:, (starts < target.span[1]) & (ends > target.span[0])].mean(dim=1)


def products_alone(extractor: cwe.CWE, targets: list[Target]) -> None:
    """Every linear layer of the encoder, for every token, on ready inputs."""
    tokens = sum(map(len, extractor.tokenizer(list({target.text for target in targets}))["input_ids"]))
    weights = [module.weight for module in extractor.model.encoder.modules() if isinstance(module, torch.nn.Linear)]
    inputs = {width: torch.randn(ROWS_PER_PRODUCT, width) for width in {len(weight) for weight in weights}}
    outputs = {width: torch.empty_like(rows) for width, rows in inputs.items()}
    for start in range(0, tokens, ROWS_PER_PRODUCT):
        rows = min(ROWS_PER_PRODUCT, tokens - start)
        for weight in weights:
            torch.mm(inputs[weight.shape[1]][:rows], weight.T, out=outputs[len(weight)][:rows])


def with_ctxsim(runner: ProcessRunner, folder: Path, targets: list[Target]) -> None:
    """As in a build: tokenising, encoding in the worker process, and writing checksummed shards."""
    for encoded in runner.encode(split_into_jobs(Targets.of(targets), runner.facts), lambda job, share: None):
        write_shard(folder, encoded.shard)


def subtask_scores(folder: Path, targets: list[Target], gold: np.ndarray, runner: ProcessRunner) -> np.ndarray:
    shards, sides, scores = ShardSet(folder), np.arange(len(targets)).reshape(-1, 2), []
    for layer in runner.facts.layers:
        sims = pair_cosines(shards.read(shards.locate(Targets.of(targets)), layer, runner.facts.width), sides)
        changes, gold_changes = sims[1::2] - sims[::2], gold[1::2] - gold[::2]
        subtask1 = changes @ gold_changes / np.linalg.norm(changes) / np.linalg.norm(gold_changes)
        scores.append((subtask1, stats.hmean([stats.pearsonr(sims, gold)[0], stats.spearmanr(sims, gold)[0]])))
    return np.array(scores)


@torch.inference_mode()
def main() -> None:
    silence_libraries()
    dataset, extractor = read_dataset(cosimlex("en")), cwe.CWE(BERT, device="cpu")
    all_targets = dataset.targets()
    targets, gold = [all_targets[row] for row in dataset.sides().ravel()], dataset.gold().ravel()
    with (
        tempfile.TemporaryDirectory() as scratch,
        closing(ProcessRunner(ModelRequest(BERT, device="cpu"))) as exact,
        closing(ProcessRunner(ModelRequest(BERT, device="cpu", precision="int8"))) as fast,
    ):
        contenders: dict[str, Callable[[list[Target]], None]] = {
            MINICONS: lambda block: with_minicons(extractor, block),
            "plain transformers loop": lambda block: with_plain_loop(extractor, block),
            PRODUCTS: lambda block: products_alone(extractor, block),
            "ctxsim": lambda block: with_ctxsim(exact, Path(scratch, "exact"), block),
            "ctxsim, --precision int8": lambda block: with_ctxsim(fast, Path(scratch, "fast"), block),
        }
        times = dict.fromkeys(contenders, 0.0)
        for start in range(0, len(targets), TARGETS_PER_BLOCK):
            for name, work in contenders.items():
                times[name] += seconds(work, targets[start : start + TARGETS_PER_BLOCK])
        scores = [subtask_scores(Path(scratch, name), targets, gold, exact) for name in ("exact", "fast")]
    rows = [
        {
            "": name,
            "Seconds": f"{time:.1f}",
            "Times minicons": f"{times[MINICONS] / time:.2f}",
            "Of the product rate": f"{times[PRODUCTS] / time:.0%}",
        }
        for name, time in times.items()
    ]
    write_timings({"speed": rows})
    print("Largest change from int8 at any layer, subtask 1 and 2:", np.abs(scores[0] - scores[1]).max(axis=0).round(4))


if __name__ == "__main__":
    main()
