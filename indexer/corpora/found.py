"""Every use that was found, kept in a temporary file until it is known which words must be sampled."""

import pickle
import tempfile
from collections.abc import Iterator
from typing import Self

import numpy as np

from ctxsim.indexer.corpora.sentences import Sentences, in_context
from ctxsim.query.records.arrays import renumbered, slices
from ctxsim.query.records.uses import USE, USES_PER_PART, Headword, Metadata, Uses


class FoundUses:
    """Uses are numbered as they are added. `counts` has each headword's."""

    def __init__(self, headwords: list[Headword]) -> None:
        self._headwords, self.counts = headwords, np.zeros(len(headwords), np.int64)
        self._part_count = 0

    def __enter__(self) -> Self:
        self._file = tempfile.TemporaryFile()
        return self

    def __exit__(self, *error: object) -> None:
        self._file.close()

    def add(self, sentences: Sentences, rows: np.ndarray) -> None:
        """`rows` are a WordFinder's matches in the sentences."""
        rows["line"] = np.array(sentences.lines)[rows["text"]]
        metadata, rows["metadata"] = renumbered(np.array(sentences.documents)[rows["text"]], sentences.metadata)
        texts, rows["text"] = renumbered(rows["text"], sentences.texts)
        pickle.dump((rows, texts, metadata), self._file)
        self.counts += np.bincount(rows["headword"], minlength=len(self.counts))
        self._part_count += 1

    def _parts(self) -> Iterator[tuple[np.ndarray, Uses]]:
        """Each with its uses' numbers."""
        self._file.seek(0)
        first = 0
        for _ in range(self._part_count):
            rows, texts, metadata = pickle.load(self._file)
            for part in slices(len(rows), USES_PER_PART):
                yield first + np.arange(part.start, part.stop), Uses(rows[part], texts, self._headwords, metadata)
            first += len(rows)

    def of_words(self, is_wanted: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray, Uses]]:
        """The uses of some headwords, in parts, after their own numbers and their headwords'."""
        for numbers, uses in self._parts():
            chosen = is_wanted[uses.rows["headword"]]
            yield numbers[chosen], uses.rows["headword"][chosen], in_context(uses, chosen)

    def kept(self, is_sampled: np.ndarray, sampled: np.ndarray) -> tuple[Uses, np.ndarray]:
        """By headword, and then in the order of the corpus. Of a sampled headword, only the uses in `sampled`.

        That is returned too, with each use's new position in place of its number.
        """
        sample = np.ascontiguousarray(sampled["use"])
        texts: dict[str, int] = {}
        metadata: dict[Metadata, int] = {}
        rows, filled = np.empty(self.counts[~is_sampled].sum() + len(sample), USE), 0
        for numbers, found in self._parts():
            chosen = ~is_sampled[found.rows["headword"]]
            first, stop = np.searchsorted(sample, [numbers[0], numbers[-1] + 1])
            chosen[sample[first:stop] - numbers[0]] = True
            uses = in_context(found, chosen)
            own = rows[filled : (filled := filled + len(uses))]
            own[:] = uses.rows
            own["headword"] = found.rows["headword"][chosen]
            own["text"] = _numbers_in(texts, uses.texts)[own["text"]]
            own["metadata"] = _numbers_in(metadata, uses.metadata)[own["metadata"]]
        sampled = sampled[np.argsort(rows["headword"][is_sampled[rows["headword"]]], kind="stable")]
        rows = rows[np.argsort(rows["headword"], kind="stable")]
        sampled["use"] = np.flatnonzero(is_sampled[rows["headword"]])
        return Uses.from_rows(rows, list(texts), self._headwords, list(metadata)), sampled


def _numbers_in(numbers: dict, values: list) -> np.ndarray:
    """New values get the next numbers."""
    return np.array([numbers.setdefault(value, len(numbers)) for value in values], np.int32)
