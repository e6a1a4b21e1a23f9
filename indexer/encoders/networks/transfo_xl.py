"""Inference-only Transformer-XL (Dai et al., 2019), which transformers no longer has.

Each text starts from an all-zero memory, as it did in transformers 4.35. Zero memory has zero keys and values, yet it
takes a share of the softmax through its positions. So attention is scored by distance, and no memory is ever built.
"""

import collections
import pickle
import re
from difflib import Match, SequenceMatcher
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sacremoses import MosesPunctNormalizer, MosesTokenizer
from safetensors.torch import load_file
from torch.nn.functional import layer_norm, linear, relu

from ctxsim.indexer.encoders.batches import Batch
from ctxsim.indexer.encoders.loading import LONGEST_SEQUENCE, Checkpoint
from ctxsim.indexer.encoders.tokenizer import TokenizedTexts, Tokenizer
from ctxsim.query.errors import ModelError
from ctxsim.query.records.arrays import Ragged
from ctxsim.query.records.uses import Span

JOINERS = {"@-@": "-", "@,@": ",", "@.@": "."}


class TransformerXL:
    padded = True

    def __init__(
        self, config: dict[str, Any], weights: dict[str, torch.Tensor], device: torch.device, dtype: torch.dtype
    ) -> None:
        if config.get("pre_lnorm") or config.get("attn_type") or (config["same_length"] and not config["mem_len"]):
            raise ModelError("only Transformer-XL models laid out like transfo-xl-wt103 are supported")
        self.config = config
        self.weights = {name: weight.to(device, dtype) for name, weight in weights.items()}

    def states(self, batch: Batch, top: int) -> list[torch.Tensor]:
        hidden = self._embed(batch.ids)
        reach = self.config["mem_len"] + (0 if self.config["same_length"] else hidden.shape[1])
        positions = self._sinusoids(reach).to(hidden)
        states = [hidden[batch.read_sequences, batch.read_positions]]
        for number in range(top):
            prefix = f"layers.{number}."
            layer = {name.removeprefix(prefix): w for name, w in self.weights.items() if name.startswith(prefix)}
            hidden = self._normalise(hidden + self._attend(hidden, positions, layer), layer, "dec_attn")
            inner = relu(linear(hidden, layer["pos_ff.CoreNet.0.weight"], layer["pos_ff.CoreNet.0.bias"]))
            outer = linear(inner, layer["pos_ff.CoreNet.3.weight"], layer["pos_ff.CoreNet.3.bias"])
            hidden = self._normalise(hidden + outer, layer, "pos_ff")
            states.append(hidden[batch.read_sequences, batch.read_positions])
        return states

    def _embed(self, ids: torch.Tensor) -> torch.Tensor:
        """Rarer words lie in later, narrower tables, each projected to the model's width."""
        width = self.config["d_model"]
        embedded = self.weights["word_emb.emb_layers.0.weight"].new_zeros((*ids.shape, width))
        first = 0
        for band in range(1 if self.config["div_val"] == 1 else len(self.config["cutoffs"]) + 1):
            table = self.weights[f"word_emb.emb_layers.{band}.weight"]
            inside = (ids >= first) & (ids < first + len(table))
            rows = table[ids[inside] - first]
            projected = self.config["div_val"] > 1 or table.shape[1] != width
            embedded[inside] = linear(rows, self.weights[f"word_emb.emb_projs.{band}"]) if projected else rows
            first += len(table)
        return embedded * width**0.5

    def _sinusoids(self, reach: int) -> torch.Tensor:
        width, clamp = self.config["d_model"], self.config["clamp_len"]
        distances = torch.arange(reach).clamp(max=clamp if clamp > 0 else reach)
        angles = distances[:, None] * (1 / 10000 ** (torch.arange(0, width, 2) / width))
        return torch.cat([angles.sin(), angles.cos()], dim=1)

    def _attend(self, hidden: torch.Tensor, positions: torch.Tensor, layer: dict[str, torch.Tensor]) -> torch.Tensor:
        sequences, length, _ = hidden.shape
        heads, size, reach = self.config["n_head"], self.config["d_head"], len(positions)
        projected = linear(hidden, layer["dec_attn.qkv_net.weight"]).view(sequences, length, 3, heads, size)
        queries, keys, values = projected.permute(2, 0, 3, 1, 4)
        content_bias, position_bias = (
            (layer[f"dec_attn.{name}"] if f"dec_attn.{name}" in layer else self.weights[name])[:, None]
            for name in ("r_w_bias", "r_r_bias")
        )
        position_keys = linear(positions, layer["dec_attn.r_net.weight"]).view(reach, heads, size).permute(1, 2, 0)
        by_distance = ((queries + position_bias) @ position_keys).float() / size**0.5

        index, distance = torch.arange(length, device=hidden.device), torch.arange(reach, device=hidden.device)
        gaps = index[:, None] - index
        on_text = ((queries + content_bias) @ keys.mT).float() / size**0.5
        on_text += by_distance.gather(3, gaps.clamp(0, reach - 1).expand_as(on_text))
        on_text.masked_fill_((gaps < 0) | (gaps >= reach), -torch.inf)
        into_memory = distance - index[:, None]
        on_memory = by_distance.masked_fill_((into_memory < 1) | (into_memory > self.config["mem_len"]), -torch.inf)

        shares = torch.cat([on_text, on_memory.logsumexp(3, keepdim=True)], dim=3).softmax(3)[..., :length]
        mixed = (shares.to(values.dtype) @ values).transpose(1, 2).reshape(sequences, length, heads * size)
        return linear(mixed, layer["dec_attn.o_net.weight"])

    def _normalise(self, hidden: torch.Tensor, layer: dict[str, torch.Tensor], part: str) -> torch.Tensor:
        weight, bias = layer[f"{part}.layer_norm.weight"], layer[f"{part}.layer_norm.bias"]
        return layer_norm(hidden, weight.shape, weight, bias, self.config.get("layer_norm_epsilon", 1e-5))


class _Inert:
    """Stands in for any class or function that a pickle names, and does nothing."""

    def __init__(self, *arguments: Any, **keywords: Any) -> None: ...
    def __setstate__(self, state: Any) -> None: ...
    def __setitem__(self, key: Any, value: Any) -> None: ...


class _DataUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> type:
        is_container = module == "collections" and name in ("Counter", "OrderedDict")
        return getattr(collections, name) if is_container else _Inert


def load_weights(checkpoint: Checkpoint) -> dict[str, torch.Tensor]:
    if path := checkpoint.file("model.safetensors"):
        stored = load_file(path)
    elif path := checkpoint.file("pytorch_model.bin"):
        stored = torch.load(path, map_location="cpu", weights_only=True)
    else:
        raise ModelError("it has neither model.safetensors nor pytorch_model.bin")
    weights = {}
    # The output layer shares the embeddings, and safetensors keeps a shared tensor under one of its names only.
    for name in sorted(stored, key=lambda name: not name.startswith("crit.")):
        shared_name = name.replace("crit.out_layers.", "word_emb.emb_layers.").replace(
            "crit.out_projs.", "word_emb.emb_projs."
        )
        weights[shared_name.removeprefix("transformer.")] = stored[name]
    return weights


def _read_vocabulary(path: Path) -> dict[str, Any]:
    if path.suffix == ".txt":
        return {"idx2sym": [line.split()[0] for line in path.read_text(encoding="utf-8").splitlines() if line.strip()]}
    if path.suffix == ".pkl":
        with path.open("rb") as file:
            if isinstance(vocabulary := _DataUnpickler(file).load(), dict):
                return vocabulary
    return torch.load(path, weights_only=True)


def load_tokenizer(checkpoint: Checkpoint) -> Tokenizer:
    path = next(filter(None, map(checkpoint.file, ("vocab.pkl", "vocab.bin", "vocab.txt"))), None)
    if path is None:
        raise ModelError("it has no vocab.pkl, vocab.bin or vocab.txt")
    vocabulary = _read_vocabulary(path)
    ids = {symbol: number for number, symbol in enumerate(vocabulary["idx2sym"])}
    unknown = ids["<unk>" if "<unk>" in ids else "<UNK>"]
    normaliser, moses = MosesPunctNormalizer("en"), MosesTokenizer("en")

    def words_of(text: str) -> list[str]:
        spaced = moses.tokenize(normaliser.normalize(text), aggressive_dash_splits=True, escape=False, return_str=True)
        return re.sub(r"(?<=\d)([,.])(?=\d)", r" @\1@ ", spaced).split()

    def id_of(word: str) -> int:
        return ids.get(word.lower() if vocabulary.get("lower_case") else word, unknown)

    def split(texts: list[str]) -> TokenizedTexts:
        words = list(map(words_of, texts))
        spans = [span for text, of_text in zip(texts, words, strict=True) for span in _offsets(text, of_text)]
        offsets = np.array(spans, np.int64).reshape(-1, 2)
        return TokenizedTexts(
            Ragged.of([list(map(id_of, of_text)) for of_text in words]), offsets, np.zeros(len(offsets), bool)
        )

    return Tokenizer(split, unknown, 0, LONGEST_SEQUENCE)


def _offsets(text: str, words: list[str]) -> list[Span]:
    """Moses gives no offsets, and rewrites or reorders punctuation, so its output is aligned with the text."""
    spellings = [JOINERS.get(word, word) for word in words]
    visible = [i for i, character in enumerate(text) if not character.isspace()]
    original, rewritten = "".join(text[i] for i in visible), "".join(spellings)
    blocks = [Match(0, 0, len(original))]
    if original != rewritten:
        blocks = SequenceMatcher(None, original, rewritten, autojunk=False).get_matching_blocks()
    origin = {new + i: visible[old + i] for old, new, size in blocks for i in range(size)}
    spans, start = [], 0
    for spelling in spellings:
        found = [origin[i] for i in range(start, start + len(spelling)) if i in origin]
        spans.append((found[0], found[-1] + 1) if found else (0, 0))
        start += len(spelling)
    return spans
