import json
import os
import pickle
import shutil

import pytest
import torch
from safetensors.torch import load_file

from ctxsim.indexer.encoders.alignment import Passes
from ctxsim.indexer.encoders.batches import Batch
from ctxsim.indexer.encoders.encoder import Encoder
from ctxsim.indexer.encoders.jobs import Job, ModelRequest
from ctxsim.query import ModelError
from ctxsim.query.records.targets import Target, Targets
from tests.support import FIXTURES

INPUTS = json.loads((FIXTURES / "transfo-xl-inputs.json").read_text())
STATES = load_file(FIXTURES / "transfo-xl-states.safetensors")


class MakesFolder:
    def __reduce__(self):
        return os.mkdir, ("ran",)


@pytest.fixture
def published_layout(tmp_path):
    """The hub's files: pickled weights and a pickled vocabulary."""
    folder = shutil.copytree(FIXTURES / "transfo-xl", tmp_path / "model")
    torch.save(load_file(folder / "model.safetensors"), folder / "pytorch_model.bin")
    vocabulary = {"idx2sym": (folder / "vocab.txt").read_text().split(), "moses_tokenizer": MakesFolder()}
    (folder / "vocab.pkl").write_bytes(pickle.dumps(vocabulary))
    (folder / "model.safetensors").unlink()
    (folder / "vocab.txt").unlink()
    return folder


@pytest.mark.parametrize("pickled", [False, True])
def test_tokens_and_hidden_states_equal_transformers_4_35(published_layout, pickled, tmp_path):
    encoder = Encoder(ModelRequest(str(published_layout if pickled else FIXTURES / "transfo-xl"), device="cpu"))
    ids = [case["ids"] for case in INPUTS]
    split = encoder.tokenizer.split([case["text"] for case in INPUTS]).ids
    assert [split[number].tolist() for number in range(len(split))] == ids
    batch = Batch(Passes.of_lists(ids, [range(len(sequence)) for sequence in ids]), 0, torch.device("cpu"))
    expected = torch.cat([STATES[str(n)] for n in range(len(ids))], dim=1)
    torch.testing.assert_close(torch.stack(encoder.network.states(batch, 3)), expected, atol=1e-4, rtol=1e-4)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(("number", "word"), [(0, "known"), (0, "dollars"), (1, "steep"), (1, "dog")])
def test_a_span_gets_its_words_vector(number, word):
    encoder, text = Encoder(ModelRequest(str(FIXTURES / "transfo-xl"), device="cpu")), INPUTS[number]["text"]
    shard = encoder.encode(
        Job(Targets.of([Target(text, (text.index(word), text.index(word) + len(word)))]), encoder.facts.layers)
    ).shard
    expected = STATES[str(number)][:, INPUTS[number]["tokens"].index(word)]
    torch.testing.assert_close(torch.tensor(shard.vectors[:, 0]).float(), expected, atol=5e-3, rtol=2e-3)


def test_pickled_code_in_the_weights_is_refused(published_layout, tmp_path):
    torch.save({"weight": MakesFolder()}, published_layout / "pytorch_model.bin")
    with pytest.raises(ModelError, match="Cannot load"):
        Encoder(ModelRequest(str(published_layout)))
    assert not (tmp_path / "ran").exists()
