"""The rules for GPUs and for Windows, by simulation."""

import errno
import os
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from unittest.mock import Mock

import faiss
import numpy as np
import pytest
import torch

from ctxsim.indexer import build
from ctxsim.indexer.encoders.alignment import Passes
from ctxsim.indexer.encoders.batches import Batch, count_under_budget
from ctxsim.indexer.encoders.encoder import LARGEST_CUDA_TOKEN_BUDGET, Encoder
from ctxsim.indexer.encoders.jobs import Job, ModelRequest, split_into_jobs
from ctxsim.indexer.encoders.loading import choose_device, usual_precision
from ctxsim.indexer.encoders.networks import int8
from ctxsim.indexer.encoders.reference import reference_targets
from ctxsim.indexer.encoders.runners.process import EncodingProcess, ProcessDied
from ctxsim.query import StorageError
from ctxsim.query.records.targets import Target, Targets
from ctxsim.query.store import database, use_index
from ctxsim.query.vectors.projection import Projection
from tests.support import EXAMPLE, ONE_SLOT, all_scores, write_table
from tests.tiny_models import WIDTH, WORDS


@pytest.mark.parametrize("precision", ["float16", "bfloat16", "int8"])
def test_an_index_is_extended_in_what_suits_the_device(runner, models, monkeypatch, precision):
    if precision == "int8" and not int8.is_available():
        pytest.skip("int8 needs an x86 CPU")
    options = {"models": models["bert"], "senses": 0, "device": "cpu"}
    before = all_scores(build(write_table(Path("a.tsv"), ONE_SLOT), precision=precision, **options))
    monkeypatch.setattr(int8, "is_available", lambda: False)
    runner.reset()
    index = build(write_table(Path("a.tsv"), [*ONE_SLOT, ("A <b>star</b>.", "A <b>light</b>.", 5)]), **options)
    assert (runner.facts.computed_in, {target.text for target in runner.encoded}) == (
        ["float32"],
        {"A star.", "A light."},
    )
    assert before.items() < all_scores(index).items()
    assert (index.info()[0]["precision"], index.info()[0]["also_computed_in"]) == (precision, "float32")


@pytest.mark.parametrize(
    ("device", "has_bfloat16", "config", "expected"),
    [
        ("cuda", True, {"model_type": "bert", "dtype": "float32"}, "float16"),
        ("cuda", True, {"model_type": "llama", "torch_dtype": "bfloat16"}, "bfloat16"),
        ("cuda", True, {"model_type": "qwen3_5", "text_config": {"dtype": "bfloat16"}}, "bfloat16"),
        ("cuda", True, {"model_type": "gemma3_text", "dtype": "float32"}, "bfloat16"),
        ("cuda", False, {"model_type": "gemma3_text"}, "float32"),
        ("cuda", True, {"model_type": "fnet"}, "float32"),
        ("mps", True, {"model_type": "gemma3_text"}, "float32"),
        ("cpu", True, {"model_type": "llama", "dtype": "bfloat16"}, "float32"),
    ],
)
def test_the_usual_precision(monkeypatch, device, has_bfloat16, config, expected):
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation: has_bfloat16)
    assert usual_precision(torch.device(device), config) == expected


@pytest.mark.parametrize(("name", "number"), [("cuda:1", 1), ("cuda", 0), ("auto", 0)])
def test_the_chosen_gpu_becomes_the_current_one(monkeypatch, name, number):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "set_device", set_device := Mock())
    assert choose_device(name).type == "cuda"
    set_device.assert_called_once_with(number)


def test_copies_to_an_apple_gpu_block_and_pooling_is_on_the_cpu(monkeypatch):
    copies = []

    def recorded(tensor, device, non_blocking=False):
        copies.append((device.type, non_blocking))
        return tensor

    monkeypatch.setattr(torch.Tensor, "to", recorded)
    batch = Batch(Passes.of_lists([[5, 6, 7]], [[1, 2]]), 0, torch.device("mps"))
    assert batch.pool(torch.tensor([[1.0], [2.0]])).tolist() == [[1.5]]
    assert (set(copies), copies[-1]) == ({("mps", False), ("cpu", False)}, ("cpu", False))


def open_files():
    """Those that this process has open or mapped."""
    paths = {line.split(maxsplit=5)[-1] for line in Path("/proc/self/maps").read_text().splitlines()}
    for handle in Path("/proc/self/fd").iterdir():
        with suppress(FileNotFoundError):
            paths.add(str(handle.readlink()))
    return [Path(path) for path in paths if not Path(path).is_dir()]


@pytest.fixture
def windows(monkeypatch):
    """An open file cannot be replaced, renamed or deleted, and its folder cannot be renamed."""

    def refusing(original):
        def call(*paths, **options):
            if any(held.is_relative_to(Path(path).absolute()) for held in open_files() for path in paths):
                raise PermissionError(13, "Access is denied", str(paths[0]), None, str(paths[-1]))
            return original(*paths, **options)

        return call

    for name in ("replace", "rename", "unlink"):
        monkeypatch.setattr(os, name, refusing(getattr(os, name)))
    monkeypatch.setattr(database, "CAN_REPLACE_OPEN_FILE", False)


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_no_file_is_replaced_while_it_is_open(runner, models, windows):
    data = write_table(Path("a.tsv"), ONE_SLOT)
    build([data, EXAMPLE], models=models["bert"], layers=[1], senses=1)
    index = build(write_table(data, ONE_SLOT[:-1]), models=models["bert"], layers=[2], senses=1)
    index.remove(dataset="example_en")
    held = index.sql("FROM uses")
    with pytest.raises(StorageError, match="Windows cannot replace it"):
        index.score("mix2-cosine")
    del held
    index.score("mix2-cosine")
    assert (index.verify(), ("a", models["bert"], 2, "mix2-cosine", 1, 1) in all_scores(index)) == ([], True)


def test_a_sense_index_opens_where_faiss_cannot_open_the_path(runner, models, monkeypatch):
    def read_index(path, flags=0, original=faiss.read_index):
        assert not isinstance(path, str) or path.isascii(), "as on Windows"
        return original(path, flags)

    options = {"models": models["bert"], "layers": [1], "senses": 2}
    expected = all_scores(build(write_table(Path("a.tsv"), ONE_SLOT), **options))
    monkeypatch.setattr(faiss, "read_index", read_index)
    monkeypatch.setattr(use_index, "NEEDS_ASCII_PATHS", True)
    assert all_scores(build("a.tsv", index="Müller", **options)) == pytest.approx(expected)


def test_a_write_to_a_dead_child_says_why_it_died(models):
    process = EncodingProcess()
    process._child.kill()
    process._child.stdin.close()
    invalid = OSError(errno.EINVAL, "Invalid argument")
    process._child.stdin = Mock(**{f"{name}.side_effect": invalid for name in ("write", "flush", "close")})
    with pytest.raises(ProcessDied, match="it was killed"):
        process.load(ModelRequest(models["bert"]))
    process.close()


@pytest.mark.parametrize("kind", ["bert", "xlm-roberta", "mpnet"])
@pytest.mark.parametrize("keeps_embeddings", [False, True])
def test_starting_a_job_never_asks_the_device_for_a_value(models, kind, keeps_embeddings):
    """A GPU would stand still while the host waited. Tensors on the meta device have no values, and raise if asked."""
    encoder, targets = Encoder(ModelRequest(models[kind], device="cpu", token_budget=500)), reference_targets("en")
    network = encoder.network
    of_blocks = [
        part for block in network.blocks for part in (*block.projections.values(), block.first_norm, block.second_norm)
    ]
    for module in filter(None, [network.embeddings, network._encoder, *of_blocks]):
        module.to("meta")
    encoder.device = torch.device("meta")
    projection = Projection((2, 3), np.ones((2, 2, WIDTH), np.float32)) if keeps_embeddings else None
    shares = []
    wait = encoder.start(Job(targets, (2, 3), projection), encoder.plan(targets), shares.append)
    assert (len(shares) > 2, sum(shares)) == (True, pytest.approx(1))
    with pytest.raises(NotImplementedError, match="meta tensor"):
        wait()


def test_a_gpus_batches_have_little_padding(models):
    encoder, random = Encoder(ModelRequest(models["gpt2"], device="cpu")), np.random.default_rng(0)
    texts = [" ".join(random.choice(WORDS, length)) + " star" for length in random.integers(5, 60, 30_000)]
    targets, tokens, cells = Targets.of(Target(text, (len(text) - 4, len(text))) for text in texts), 0, 0
    jobs = list(split_into_jobs(targets, replace(encoder.facts, device="cuda")))
    for job in jobs:
        lengths = -np.sort(-encoder.plan(job.targets).passes.ids.sizes)
        while len(lengths):
            batch, lengths = np.split(lengths, [count_under_budget(lengths, LARGEST_CUDA_TOKEN_BUDGET, padded=True)])
            tokens, cells = tokens + batch.sum(), cells + batch.max() * len(batch)
    assert (len(jobs) > 2, cells / tokens < 1.1) == (True, True)
