"""The encoder's speed on any device, beside a plain transformers loop.

It needs only torch, transformers and numpy, and by default uses random weights of BERT-base's size, so it runs from a
bare checkout on a machine with no network: python benchmarks/encoder.py --device cuda
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path
from types import ModuleType

import numpy as np
import tokenizers
import torch
import transformers

sys.modules["ctxsim"] = ModuleType("ctxsim")
sys.modules["ctxsim"].__path__ = [str(Path(__file__).parents[1])]

from ctxsim.indexer.encoders.encoder import Encoder  # noqa: E402
from ctxsim.indexer.encoders.loading import silence_libraries  # noqa: E402
from ctxsim.indexer.models.jobs import ModelRequest, split_into_jobs  # noqa: E402
from ctxsim.query.records.datasets import Target  # noqa: E402

WORDS = [f"w{number:04}" for number in range(5000)]
TEXTS_IN_PLAIN_LOOP = 100


def save_random_model(folder: str, layers: int) -> None:
    vocabulary = {word: number for number, word in enumerate(["[PAD]", "[UNK]", *WORDS])}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel(vocabulary, "[UNK]"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, unk_token="[UNK]").save_pretrained(folder)
    config = transformers.BertConfig(vocab_size=len(vocabulary), num_hidden_layers=layers)
    transformers.BertModel(config).save_pretrained(folder)


def random_targets(texts: int) -> list[Target]:
    """Two in each text, whose lengths are about CoSimLex's."""
    random = np.random.default_rng(0)
    made = (" ".join(random.choice(WORDS, random.integers(40, 115))) for _ in range(texts))
    return [Target(text, span) for text in made for span in ((60, 65), (180, 185))]


@torch.inference_mode()
def plain_loop(name: str, device: torch.device, targets: list[Target]) -> tuple[float, np.ndarray]:
    """Texts a second, and each target's last-layer vector, in float32."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = transformers.AutoModel.from_pretrained(name, dtype=torch.float32).to(device).eval()
    model(**tokenizer(targets[0].text, return_tensors="pt").to(device))
    start, vectors = time.perf_counter(), []
    for target in targets:
        inputs = tokenizer(target.text, return_tensors="pt", return_offsets_mapping=True).to(device)
        starts, ends = inputs.pop("offset_mapping")[0].T
        states = torch.cat(model(**inputs, output_hidden_states=True).hidden_states)
        vectors.append(states[:, (starts < target.span[1]) & (ends > target.span[0])].mean(dim=1).cpu().numpy()[-1])
    return len(targets) / (time.perf_counter() - start), np.stack(vectors)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="a name or folder, in place of random weights")
    parser.add_argument("--depth", type=int, default=12, help="layers of the random model")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--precision", default="auto")
    parser.add_argument("--texts", type=int, help="default: 20000 on a GPU, else 200")
    options = parser.parse_args()
    silence_libraries()
    with tempfile.TemporaryDirectory() as folder:
        if not options.model:
            save_random_model(folder, options.depth)
        encoder = Encoder(ModelRequest(options.model or folder, device=options.device, precision=options.precision))
        targets = random_targets(options.texts or (20_000 if encoder.device.type == "cuda" else 200))
        sample = targets[::2][:TEXTS_IN_PLAIN_LOOP]
        found = encoder.run(encoder.plan(sample)).shard.vectors[-1].astype(float)  # Also warms the device up.
        start = time.perf_counter()
        for job in split_into_jobs(targets, encoder.facts.device):
            encoder.run(encoder.plan(job))
        rate = len(targets) / 2 / (time.perf_counter() - start)
        plain_rate, expected = plain_loop(options.model or folder, encoder.device, sample)
    cosines = (found * expected).sum(axis=1) / np.linalg.norm(found, axis=1) / np.linalg.norm(expected, axis=1)
    device = torch.cuda.get_device_name(encoder.device) if encoder.device.type == "cuda" else encoder.device
    print(f"{device}, {encoder.facts.precision}, {encoder.token_budget} tokens a batch, torch {torch.__version__}")
    print(f"ctxsim: {rate:.1f} texts a second. Plain float32 loop: {plain_rate:.1f}.")
    print(f"Lowest cosine between their vectors: {cosines.min():.5f}")


if __name__ == "__main__":
    main()
