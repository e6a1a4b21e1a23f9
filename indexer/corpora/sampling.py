"""Keeping at most so many uses of each word, by stratified sampling, so that no small group is starved.

Which groups will be compared is not yet known. So every column gets an equal part of the cap, and every value of a
column, a stratum, an equal part of that. Within a stratum, uses are taken in the order of a seeded hash of their
content, so a corpus that grows keeps most of its sample. Each kept use gets a weight that undoes the stratifying.
"""

import array
import hashlib
import tempfile
from collections import Counter
from collections.abc import Iterable
from functools import partial
from typing import IO

import numpy as np

from ctxsim.indexer.corpora.documents import document_header
from ctxsim.indexer.corpora.weights import weights_of
from ctxsim.query.records.arrays import Ragged, groups, runs
from ctxsim.query.records.datasets import SAMPLED_USE
from ctxsim.query.records.uses import Metadata, Uses
from ctxsim.query.scoring.batching import batches
from ctxsim.query.store.origins import WordSearch

CANDIDATE = np.dtype(
    [("number", np.int64), ("word", np.int32), ("document", np.int32), ("priority", float), ("digest", np.uint64)]
)
# The others wait in a temporary file.
CANDIDATES_HELD = 3_000_000
NO_VALUE = -1


def sample(parts: Iterable[tuple[np.ndarray, np.ndarray, Uses]], search: WordSearch) -> np.ndarray:
    """A SAMPLED_USE for each use to keep, by number. Each part has some uses' numbers, their words', and the uses."""
    strata, counts, kept = _Strata(), Counter[int](), []
    with tempfile.TemporaryFile() as file:
        for numbers, words, uses in parts:
            candidates = np.empty(len(uses), CANDIDATE)
            candidates["number"], candidates["word"], candidates["priority"] = numbers, words, _priorities(uses, search)
            candidates["document"] = uses.rows["metadata"] + strata.add(uses.metadata)
            candidates["digest"] = _digests(uses)
            file.write(candidates.data)
            counts.update(dict(zip(*(column.tolist() for column in np.unique(words, return_counts=True)), strict=True)))
        columns = strata.columns()
        for words_held in batches(counts, counts.__getitem__, CANDIDATES_HELD):
            candidates = _read_back(file, words_held)
            kept += [_stratified(candidates[rows], columns, search.cap) for rows in groups(candidates["word"])]
    sampled = np.concatenate(kept)
    return sampled[np.argsort(sampled["use"])]


class _Strata:
    """For each column, a hash of each document's value."""

    def __init__(self) -> None:
        self._hashes: dict[str, array.array[int]] = {}
        self._count = 0

    def add(self, documents: list[Metadata]) -> int:
        """Returns the number of the first."""
        first = self._count
        for number, document in enumerate(documents, first):
            for header, value in (document.extra or {}).items():
                column = self._hashes.setdefault(header, array.array("q"))
                column.extend([*[NO_VALUE] * (number - len(column)), hash(value)])  # Python's hash is never -1.
        self._count += len(documents)
        return first

    def columns(self) -> dict[str, np.ndarray]:
        return {
            header: np.pad(one, (0, self._count - len(one)), constant_values=NO_VALUE)
            for header, one in self._hashes.items()
        }


def _read_back(file: IO[bytes], words: list[int]) -> np.ndarray:
    file.seek(0)
    parts = (np.frombuffer(content, CANDIDATE) for content in iter(partial(file.read, 2**18 * CANDIDATE.itemsize), b""))
    return np.concatenate([part[np.isin(part["word"], words)] for part in parts])


def _stratified(candidates: np.ndarray, columns: dict[str, np.ndarray], cap: int) -> np.ndarray:
    """One word's sample.

    A stratum's nth use is taken once its column's part of the cap is n times the column's number of strata. The uses
    that need the smallest part, by any column, are kept.
    """
    candidates = candidates[np.argsort(candidates["priority"], kind="stable")]
    needed, of_columns = np.full(len(candidates), np.inf), []
    for column in columns.values():
        values = column[candidates["document"]]
        having = np.flatnonzero(values != NO_VALUE)
        by_stratum = having[np.argsort(values[having], kind="stable")]
        strata = Ragged(by_stratum, runs(values[by_stratum]))
        own = (strata.positions + candidates["priority"][by_stratum]) * len(strata)
        needed[by_stratum] = np.minimum(needed[by_stratum], own)
        of_columns.append(strata)
    kept = np.lexsort((candidates["number"], needed))[:cap]
    sampled = np.empty(cap, SAMPLED_USE)
    sampled["use"] = candidates["number"][kept]
    sampled["weight"] = weights_of(kept, len(candidates), of_columns, needed[kept[-1]])
    sampled["document_digest"] = _document_digests(candidates, columns)[kept]
    return sampled


def _document_digests(candidates: np.ndarray, columns: dict[str, np.ndarray]) -> np.ndarray:
    """For each candidate, the sum of the digests in its document."""
    names = columns[document_header(columns) or ""][candidates["document"]]
    _, documents = np.unique(names, return_inverse=True)
    sums = np.zeros(documents.max() + 1, np.uint64)
    np.add.at(sums, documents, candidates["digest"])
    return sums[documents]


def _digests(uses: Uses) -> np.ndarray:
    """Of each use's sentence."""
    digests = b"".join([hashlib.blake2b(text.encode(), digest_size=8).digest() for text in uses.texts])
    return np.frombuffer(digests, "<u8")[uses.rows["text"]]


def _priorities(uses: Uses, search: WordSearch) -> np.ndarray:
    """From 0 to 1. For all words it is the sentence's, so that words choose the same sentences."""
    texts, files = uses.texts, [(metadata.extra or {}).get("file", "") for metadata in uses.metadata]
    starts = np.zeros(len(uses), int) if search.all_words else uses.rows["start"]
    own = zip(uses.rows["text"].tolist(), starts.tolist(), uses.rows["metadata"].tolist(), strict=True)
    contents = (f"{search.seed or 0} {start} {texts[text]} {files[document]}".encode() for text, start, document in own)
    digests = b"".join([hashlib.blake2b(content, digest_size=6).digest() for content in contents])
    return np.frombuffer(digests, np.uint8).reshape(-1, 6) @ (256.0 ** -np.arange(1, 7))
