"""Transformer-XL's published weights and word-level vocabulary, read without running any pickled code."""

import collections
import pickle
import re
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sacremoses import MosesPunctNormalizer, MosesTokenizer
from safetensors.torch import load_file

from ctxsim.indexer.encoders.loading import LONGEST_SEQUENCE, Checkpoint
from ctxsim.indexer.encoders.tokens import Tokenizer, Tokens
from ctxsim.query.api.errors import ModelError
from ctxsim.query.records.arrays import Ragged
from ctxsim.query.records.uses import Span

JOINERS = {"@-@": "-", "@,@": ",", "@.@": "."}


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
        own = name.replace("crit.out_layers.", "word_emb.emb_layers.").replace("crit.out_projs.", "word_emb.emb_projs.")
        weights[own.removeprefix("transformer.")] = stored[name]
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

    def split(texts: list[str]) -> Tokens:
        words = list(map(words_of, texts))
        spans = [span for text, own in zip(texts, words, strict=True) for span in _offsets(text, own)]
        offsets = np.array(spans, np.int64).reshape(-1, 2)
        return Tokens(Ragged.of([list(map(id_of, own)) for own in words]), offsets, np.zeros(len(offsets), bool))

    return Tokenizer(split, unknown, 0, LONGEST_SEQUENCE)


def _offsets(text: str, words: list[str]) -> list[Span]:
    """Moses gives no offsets, and rewrites or reorders punctuation, so its output is aligned with the text."""
    spellings = [JOINERS.get(word, word) for word in words]
    visible = [i for i, character in enumerate(text) if not character.isspace()]
    original, rewritten = "".join(text[i] for i in visible), "".join(spellings)
    blocks = [(0, 0, len(original))] if original == rewritten else _matching_blocks(original, rewritten)
    origin = {new + i: visible[old + i] for old, new, size in blocks for i in range(size)}
    spans, start = [], 0
    for spelling in spellings:
        found = [origin[i] for i in range(start, start + len(spelling)) if i in origin]
        spans.append((found[0], found[-1] + 1) if found else (0, 0))
        start += len(spelling)
    return spans


def _matching_blocks(original: str, rewritten: str) -> list[tuple[int, int, int]]:
    return list(SequenceMatcher(None, original, rewritten, autojunk=False).get_matching_blocks())
