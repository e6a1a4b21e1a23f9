"""Keeping at most so many uses of each word, by stratified sampling, so that every small group is represented.

Which groups will be compared is not yet known. So the documents and every column get an equal quota of the cap, and
every document or value, a stratum, an equal share of that. Within a stratum, uses are taken in the order of a seeded
hash of their sentence. So names and order play no part, words choose the same sentences, and a corpus that grows keeps
most of its sample. Each kept use gets a weight that undoes the stratifying.
"""

import array
import hashlib
import tempfile
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from typing import IO, NamedTuple

import numpy as np

from ctxsim.indexer.corpus.found_uses import FoundUses, Vocabulary
from ctxsim.indexer.corpus.running_text import document_name
from ctxsim.query.records.arrays import Ragged, batches, groups, runs
from ctxsim.query.records.datasets import SAMPLED_USE
from ctxsim.query.records.labels import Label
from ctxsim.query.records.uses import Metadata, Uses, cut_at_targets
from ctxsim.query.store.origins import WordSearch

# `metadata` is a position in the arrays of _Metadata, and `sentence` a digest.
CANDIDATE = np.dtype(
    [("number", np.int64), ("word", np.int32), ("metadata", np.int32), ("start", np.int32), ("sentence", np.uint64)]
)
# The others wait in a temporary file.
CANDIDATES_HELD = 3_000_000
NO_VALUE = 0
# These say where a text is filed, which may mean nothing. They are strata only where one is underrepresented:
# it has enough documents to be compared, and would get less than this share of an even split.
PATH_COLUMNS = ("file", "folder")
FEWEST_DOCUMENTS, UNDERREPRESENTED_SHARE = 5, 0.1
RAKING_ROUNDS = 5
# As in the macro use_key.
CHARACTERS_IN_A_KEY = 200


def sample(parts: Iterable[tuple[np.ndarray, np.ndarray, Uses]], search: WordSearch) -> np.ndarray:
    """A SAMPLED_USE for each use to keep, by number. `parts` are as FoundUses.of_words gives them."""
    collector, counts, kept = _MetadataCollector(), Counter[int](), []
    with tempfile.TemporaryFile() as file:
        for numbers, words, uses in parts:
            candidates = np.empty(len(uses), CANDIDATE)
            candidates["number"], candidates["word"], candidates["start"] = numbers, words, uses.rows["start"]
            candidates["metadata"] = uses.rows["metadata"] + collector.add(uses.metadata)
            candidates["sentence"] = np.fromiter(map(_digest, uses.texts), np.uint64)[uses.rows["text"]]
            file.write(candidates.data)
            counts.update(dict(zip(*(column.tolist() for column in np.unique(words, return_counts=True)), strict=True)))
        metadata = collector.arrays()
        for words_held in batches(counts, counts.__getitem__, CANDIDATES_HELD):
            candidates = _read_back(file, words_held)
            kept += [_sample_of_word(candidates[rows], metadata, search) for rows in groups(candidates["word"])]
    sampled = np.concatenate(kept)
    return sampled[np.argsort(sampled["use"])]


class _Metadata(NamedTuple):
    """For each document, or row of a table: its document's rank by name, and the digests of its cells by column."""

    documents: np.ndarray
    columns: list[np.ndarray]
    path_columns: list[np.ndarray]


class _MetadataCollector:
    def __init__(self) -> None:
        self._names: list[np.ndarray] = []
        self._digests: dict[str, array.array[int]] = {}
        self._count = 0

    def add(self, metadata: list[Metadata]) -> int:
        """Returns the position of the first."""
        first, names = self._count, []
        for position, cells in enumerate((entry.extra or {} for entry in metadata), first):
            names.append(document_name(cells))
            for header, cell in cells.items():
                if header.lower() != "document":
                    column = self._digests.setdefault(header, array.array("Q"))
                    column.extend([*[NO_VALUE] * (position - len(column)), _digest(f"{header}={cell}")])
        self._names.append(np.array(names, np.dtypes.StringDType()))
        self._count += len(metadata)
        return first

    def arrays(self) -> _Metadata:
        metadata = _Metadata(np.unique(np.concatenate(self._names), return_inverse=True)[1], [], [])
        for header, digests in sorted(self._digests.items()):
            column = np.pad(digests, (0, self._count - len(digests)), constant_values=NO_VALUE)
            (metadata.path_columns if header.lower() in PATH_COLUMNS else metadata.columns).append(column)
        return metadata


def _read_back(file: IO[bytes], words: list[int]) -> np.ndarray:
    file.seek(0)
    parts = (np.frombuffer(content, CANDIDATE) for content in iter(partial(file.read, 2**18 * CANDIDATE.itemsize), b""))
    return np.concatenate([part[np.isin(part["word"], words)] for part in parts])


def _sample_of_word(candidates: np.ndarray, metadata: _Metadata, search: WordSearch) -> np.ndarray:
    priorities = _priorities(candidates, metadata, search.seed or 0)
    order = np.argsort(priorities)
    candidates, priorities = candidates[order], priorities[order]
    rows = candidates["metadata"]
    documents = metadata.documents[rows]

    strata = [_strata(documents + 1), *(_strata(column[rows]) for column in metadata.columns)]
    kept, quota = _draw(strata, priorities, search.cap)
    probabilities = _inclusion_probabilities(strata, len(candidates), quota)
    by_path = [_strata(column[rows]) for column in metadata.path_columns]
    if skewed := [column for column in by_path if _has_underrepresented(column, documents, probabilities, search.cap)]:
        strata += skewed
        kept, quota = _draw(strata, priorities, search.cap)
        probabilities = _inclusion_probabilities(strata, len(candidates), quota)

    sampled = np.empty(search.cap, SAMPLED_USE)
    sampled["use"], sampled["weight"] = candidates["number"][kept], _weights(kept, probabilities, strata, quota)
    sampled["document_digest"] = _sums_by_document(candidates["sentence"], documents)[kept]
    return sampled


def _priorities(candidates: np.ndarray, metadata: _Metadata, seed: int) -> np.ndarray:
    """From 0 to 1, by a use's sentence and its position among the word's uses in that sentence and its copies.

    With one priority for all copies, they would be kept or dropped together, and the weights would be wrong. The copies
    are put in order by what their documents hold. Names order only documents that are otherwise the same.
    """
    rows, sentences = candidates["metadata"], candidates["sentence"]
    cells = sum((column[rows] for column in metadata.columns), np.zeros(len(rows), np.uint64))
    documents = metadata.documents[rows]
    contents = _sums_by_document(_splitmix64(sentences + cells), documents)
    order = np.lexsort((candidates["start"], cells, documents, contents, sentences))
    positions = np.empty(len(rows), np.uint64)
    positions[order] = Ragged(order, runs(sentences[order])).positions
    return (_splitmix64(_splitmix64(sentences + _digest(str(seed))) + positions) >> 11) / 2.0**53


def _digest(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), "little")


def _splitmix64(numbers: np.ndarray) -> np.ndarray:
    """numpy has no hash for arrays."""
    numbers = (numbers ^ (numbers >> 30)) * 0xBF58476D1CE4E5B9
    numbers = (numbers ^ (numbers >> 27)) * 0x94D049BB133111EB
    return numbers ^ (numbers >> 31)


def _sums_by_document(digests: np.ndarray, documents: np.ndarray) -> np.ndarray:
    """For each use, the sum of the digests in its document."""
    distinct, positions = np.unique(documents, return_inverse=True)
    sums = np.zeros(len(distinct), np.uint64)
    np.add.at(sums, positions, digests)
    return sums[positions]


def _strata(values: np.ndarray) -> Ragged:
    """For each value of a column, the positions that have it."""
    having = np.flatnonzero(values != NO_VALUE)
    by_stratum = having[np.argsort(values[having], kind="stable")]
    return Ragged(by_stratum, runs(values[by_stratum]))


def _draw(columns: list[Ragged], priorities: np.ndarray, cap: int) -> tuple[np.ndarray, float]:
    """The uses to keep, of some that are in order of priority, and each column's quota.

    A stratum's nth use is taken once its column's quota is n times the column's number of strata. The uses
    that need the smallest quota, by any column, are kept.
    """
    needed = np.full(len(priorities), np.inf)
    for strata in columns:
        by_column = (strata.positions + priorities[strata.values]) * len(strata)
        needed[strata.values] = np.minimum(needed[strata.values], by_column)
    kept = np.argsort(needed, kind="stable")[:cap]
    return kept, needed[kept[-1]]


def _inclusion_probabilities(columns: list[Ragged], found: int, quota: float) -> np.ndarray:
    """Each use's chance of being kept."""
    from scipy.special import betainc

    probabilities = np.zeros(found)
    for strata in filter(len, columns):
        # A stratum gives its first uses for sure, and one more if that use's priority is under the fraction.
        sure, fraction = divmod(quota / len(strata), 1)
        more = betainc(sure + 1, np.maximum(strata.sizes - sure, 1), fraction)
        shares = np.minimum(1, (sure + more) / strata.sizes)
        probabilities[strata.values] = np.maximum(probabilities[strata.values], shares[strata.owners])
    return probabilities


def _has_underrepresented(strata: Ragged, documents: np.ndarray, probabilities: np.ndarray, cap: int) -> bool:
    expected = np.bincount(strata.owners, probabilities[strata.values])
    short = np.flatnonzero(expected < UNDERREPRESENTED_SHARE * np.minimum(strata.sizes, cap / max(len(strata), 1)))
    return any(len(np.unique(documents[strata[stratum]])) >= FEWEST_DOCUMENTS for stratum in short.tolist())


def _weights(kept: np.ndarray, probabilities: np.ndarray, columns: list[Ragged], quota: float) -> np.ndarray:
    """One over each kept use's chance, raked so that the strata's weights add up to their sizes."""
    found, margins = len(probabilities), []
    for strata in sorted((strata for strata in columns if 0 < len(strata) <= quota), key=len):
        stratum_of = np.full(found, len(strata))
        stratum_of[strata.values] = strata.owners
        margins.append((stratum_of[kept], np.append(strata.sizes, found - len(strata.values))))
    weights = 1 / probabilities[kept]
    for stratum_of, sizes in margins * RAKING_ROUNDS:
        weights *= sizes[stratum_of] / np.bincount(stratum_of, weights)[stratum_of]
    return weights * found / weights.sum()


def with_labelled(
    sampled: np.ndarray, found: FoundUses, vocabulary: Vocabulary, is_sampled: np.ndarray, labels: Sequence[Label]
) -> np.ndarray:
    """The uses that the user has labelled stay, whatever the sample.

    Those outside it get no weight. They teach the labels, and leave the statistics as they would be.
    """
    keyed = (label for label in labels if label.key)
    labelled = {_key_content(label.lemma, label.left or "", label.form or "", label.right or "") for label in keyed}
    lemmas = {lemma for lemma, *_ in labelled}
    is_wanted = is_sampled & np.array([word.lemma.lower() in lemmas for word in vocabulary.words], bool)
    if not is_wanted.any():
        return sampled
    copies: dict[tuple[str, ...], list[int]] = {}
    for numbers, _, uses in found.of_words(vocabulary, is_wanted):
        for number, use in zip(numbers.tolist(), uses, strict=True):
            if (content := _key_content(use.lemma, *cut_at_targets(use))) in labelled:
                copies.setdefault(content, []).append(number)
    in_sample = set(sampled["use"].tolist())
    added = np.array([(same[0], 0, 0) for same in copies.values() if in_sample.isdisjoint(same)], SAMPLED_USE)
    return np.sort(np.concatenate([sampled, added]), order="use")


def _key_content(lemma: str, *sentence: str) -> tuple[str, ...]:
    left, form, right = ("".join(unicodedata.normalize("NFC", part).split()) for part in sentence)
    return lemma.lower(), left[-CHARACTERS_IN_A_KEY:], form, right[:CHARACTERS_IN_A_KEY]
