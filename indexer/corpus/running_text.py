"""A corpus's documents, and their sentences in order. Those wait in a temporary file until the index stores them."""

import os
import pickle
import tempfile
import weakref
import zlib
from array import array
from collections.abc import Iterator
from itertools import pairwise

import msgspec
import numpy as np

from ctxsim.indexer.corpus.sentences import Sentences
from ctxsim.query.records.arrays import ranges, runs
from ctxsim.query.records.datasets import PLACE, DocumentSize, SentenceRun
from ctxsim.query.records.uses import Metadata


def document_name(cells: dict[str, str]) -> str:
    """As `usual_document` in the macro grouped_metadata, and empty where that is NULL."""
    by_lower_header = {header.lower(): cell for header, cell in cells.items()}
    return by_lower_header.get("document", "").strip() or by_lower_header.get("file", "")


class RunningText:
    """The rows of a table that name one document are that document's text, wherever they stand.

    `metadata` has each distinct set of columns. A corpus of posts has millions, so nothing else copies them.
    """

    def __init__(self) -> None:
        self.metadata: list[Metadata] = []
        self._file = tempfile.TemporaryFile()  # noqa: SIM115  (closed with this)
        weakref.finalize(self, self._file.close)
        self._starts: list[int] = []
        self._metadata_numbers: dict[Metadata, int] = {}
        self._tokens, self._digests, self._lengths = array("q"), array("q"), array("q")
        self._document_numbers: dict[object, int] = {}
        self._nameless: tuple[object, int] = None, 0

    def add(self, sentences: Sentences, tokens: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Returns each sentence's PLACE, and the position of its `metadata`."""
        stored, numbers, bounds = [], [], runs(np.array(sentences.documents))
        sizes = np.add.reduceat(tokens, bounds[:-1]).tolist()
        for (start, stop), size in zip(pairwise(bounds.tolist()), sizes, strict=True):
            metadata, texts = sentences.metadata[sentences.documents[start]], sentences.texts[start:stop]
            numbers.append(number := self._metadata_number(metadata))
            self._tokens[number] += size
            self._digests[number] += sum(zlib.crc32(text.encode(errors="replace")) for text in texts)
            stored.append(self._run_of(number, metadata, texts))
        self._starts.append(self._file.seek(0, os.SEEK_END))
        pickle.dump(msgspec.json.encode(stored), self._file)
        places, lengths = np.empty(len(tokens), PLACE), np.diff(bounds)
        places["document"] = np.repeat([run.document_number for run in stored], lengths)
        places["sentence"] = ranges(np.array([run.first for run in stored]), lengths)
        return places, np.repeat(numbers, lengths)

    def _metadata_number(self, metadata: Metadata) -> int:
        if (number := self._metadata_numbers.setdefault(metadata, len(self.metadata))) == len(self.metadata):
            self.metadata.append(metadata)
            self._tokens.append(0)
            self._digests.append(0)
        return number

    def _run_of(self, metadata_number: int, metadata: Metadata, texts: list[str]) -> SentenceRun:
        columns, new = metadata.extra or {}, len(self._lengths)
        if name := document_name(columns):
            number = self._document_numbers.setdefault((columns.get("file"), name), new)
        else:  # It is a document by itself, which may have begun in the part before.
            number = self._nameless[1] if self._nameless[0] is metadata else new
            self._nameless = metadata, number
        if number == new:
            self._lengths.append(0)
        self._lengths[number] += len(texts)
        return SentenceRun(number + 1, name, self._lengths[number] - len(texts) + 1, texts, metadata_number + 1)

    def finish(self) -> list[DocumentSize]:
        self._metadata_numbers, self._document_numbers = {}, {}
        return list(map(DocumentSize, (one.extra or {} for one in self.metadata), self._tokens, self._digests))

    def parts(self) -> Iterator[bytes]:
        for start in self._starts:
            self._file.seek(start)
            yield pickle.load(self._file)
