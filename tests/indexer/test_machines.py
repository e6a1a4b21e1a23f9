"""The rules for GPUs and for Windows, by simulation."""

import os
import sys
from contextlib import suppress
from pathlib import Path

import pytest
import torch

from ctxsim.indexer import build
from ctxsim.indexer.encoders import int8
from ctxsim.indexer.encoders.alignment import Pass
from ctxsim.indexer.encoders.batches import Batch
from ctxsim.indexer.encoders.precision import usual_precision
from ctxsim.query import StorageError
from ctxsim.query.store import database
from tests.support import EXAMPLE, ONE_SLOT, all_scores, write_table


@pytest.mark.parametrize("precision", ["float16", "bfloat16", "int8"])
def test_an_index_is_extended_in_what_suits_the_device(runner, models, monkeypatch, precision):
    if precision == "int8" and not int8.is_available():
        pytest.skip("int8 needs an x86 CPU")
    options = {"models": models["bert"], "senses": 0, "device": "cpu"}
    before = all_scores(build(write_table(Path("a.tsv"), ONE_SLOT), precision=precision, **options))
    monkeypatch.setattr(int8, "is_available", lambda: False)
    runner.reset()
    index = build(write_table(Path("a.tsv"), [*ONE_SLOT, ("A <b>star</b>.", "A <b>light</b>.", 5)]), **options)
    assert (runner.facts.computed_in, [target.text for target in runner.encoded]) == (
        ["float32"],
        ["A star.", "A light."],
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
        ("mps", True, {"model_type": "gemma3_text"}, "float32"),
        ("cpu", True, {"model_type": "llama", "dtype": "bfloat16"}, "float32"),
    ],
)
def test_the_usual_precision(monkeypatch, device, has_bfloat16, config, expected):
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation: has_bfloat16)
    assert usual_precision(torch.device(device), config) == expected


def test_copies_to_an_apple_gpu_block_and_pooling_is_on_the_cpu(monkeypatch):
    copies = []

    def recorded(tensor, device, non_blocking=False):
        copies.append((device.type, non_blocking))
        return tensor

    monkeypatch.setattr(torch.Tensor, "to", recorded)
    batch = Batch([Pass([5, 6, 7], None, {0: [1, 2]})], 0, torch.device("mps"))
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
