"""A corpus's sentences in their order. They wait in a temporary file until the index stores them."""

import pickle
import tempfile
import weakref
from collections.abc import Iterator
from itertools import pairwise

import msgspec
import numpy as np

from ctxsim.indexer.corpus.sentences import Sentences
from ctxsim.query.records.arrays import runs
from ctxsim.query.records.datasets import PLACE, SentenceRun


def document_name(cells: dict[str, str]) -> str:
    """As `usual_document` in the macro grouped_metadata, and empty where that is NULL."""
    by_lower_header = {header.lower(): cell for header, cell in cells.items()}
    return by_lower_header.get("document", "").strip() or by_lower_header.get("file", "")


class RunningText:
    """The rows of a table that name one document are that document's text, wherever they stand."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115  (closed with this)
        weakref.finalize(self, self._file.close)
        self._starts: list[int] = []
        self._numbers: dict[object, int] = {}
        self._lengths: list[int] = []
        self._nameless: tuple[object, int] = None, 0

    def add(self, sentences: Sentences) -> np.ndarray:
        """Returns a PLACE for each."""
        places, stored = np.empty(len(sentences.texts), PLACE), []
        for start, stop in pairwise(runs(np.array(sentences.documents)).tolist()):
            columns = sentences.metadata[sentences.documents[start]].extra or {}
            name = document_name(columns)
            number = self._number(columns, name)
            before = self._lengths[number - 1]
            self._lengths[number - 1] += stop - start
            places["document"][start:stop], places["sentence"][start:stop] = (
                number,
                before + 1 + np.arange(stop - start),
            )
            stored.append(SentenceRun(number, name, before + 1, sentences.texts[start:stop]))
        self._starts.append(self._file.seek(0, 2))
        pickle.dump(msgspec.json.encode(stored), self._file)
        return places

    def _number(self, columns: dict[str, str], name: str) -> int:
        new = len(self._lengths) + 1
        if name:
            number = self._numbers.setdefault((columns.get("file"), name), new)
        else:  # It is a document by itself, which may have begun in the part before.
            number = self._nameless[1] if self._nameless[0] is columns else new
            self._nameless = columns, number
        if number == new:
            self._lengths.append(0)
        return number

    def finish(self) -> None:
        self._numbers, self._lengths = {}, []

    def parts(self) -> Iterator[bytes]:
        for start in self._starts:
            self._file.seek(start)
            yield pickle.load(self._file)
