"""Every use that was found, kept in a temporary file until it is known which words are kept, and which sampled."""

import pickle
import tempfile
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from ctxsim.indexer.corpus.names import Capitals
from ctxsim.indexer.corpus.running_text import RunningText
from ctxsim.indexer.corpus.sentences import Sentences, in_context
from ctxsim.query.records.arrays import numbered, renumbered, slices
from ctxsim.query.records.datasets import PLACE
from ctxsim.query.records.uses import USE, USES_PER_PART, Headword, Uses, Word
from ctxsim.query.store.origins import WordSearch


class Vocabulary(NamedTuple):
    """The words that are kept. `word_of` has each headword's position among them, or -1."""

    words: list[Word]
    headwords: list[Headword]
    word_of: np.ndarray


def choose_vocabulary(
    headwords: list[Headword], counts: np.ndarray, named: list[str], search: WordSearch, capitals: Capitals
) -> Vocabulary:
    """The named words in the order given, and then the others that are frequent enough, in alphabetical order."""
    distinct, word_of = numbered(Word(headword.lemma, headword.word.pos) for headword in headwords)
    found = dict(zip(distinct, np.bincount(word_of, counts, len(distinct)), strict=True))
    order = {lemma: position for position, lemma in enumerate(named)}
    # With --pos, the ambiguous uses may yet join either part of speech.
    ambiguous = {word.lemma for word in distinct if search.pos and not word.pos}
    lemma_counts = Counter[str]()
    for word, count in found.items():
        lemma_counts[word.lemma] += count
    frequent = [
        word
        for word in distinct
        if (lemma_counts[word.lemma] if word.lemma in ambiguous else found[word]) >= search.least_count
    ]
    others = {word for word in frequent if word.lemma not in order}
    names = capitals.names_among({word.lemma for word in others})
    words = sorted((word for word in distinct if word.lemma in order), key=lambda word: (order[word.lemma], word.pos))
    words += sorted(word for word in others if word.lemma not in names)
    positions = {word: position for position, word in enumerate(words)}
    return Vocabulary(words, headwords, np.array([positions.get(word, -1) for word in distinct], np.int32)[word_of])


class FoundUses:
    """Uses are numbered as they are added. `counts` has each headword's."""

    def __init__(self, text: RunningText) -> None:
        self._text = text
        self.counts = np.zeros(0, np.int64)
        self._part_count = 0

    def __enter__(self) -> Self:
        self._file = tempfile.TemporaryFile()
        return self

    def __exit__(self, *error: object) -> None:
        self._file.close()

    def add(self, sentences: Sentences, rows: np.ndarray, tokens: np.ndarray) -> None:
        """With a WordFinder's matches in them."""
        places, rows["metadata"] = (column[rows["text"]] for column in self._text.add(sentences, tokens))
        rows["line"] = np.array(sentences.lines)[rows["text"]]
        texts, rows["text"] = renumbered(rows["text"], sentences.texts)
        pickle.dump((rows, places, texts), self._file)
        counts = np.bincount(rows["headword"], minlength=len(self.counts))
        counts[: len(self.counts)] += self.counts
        self.counts = counts
        self._part_count += 1

    def _parts(self, vocabulary: Vocabulary) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray, Uses]]:
        """For each part: its uses' numbers, their words' positions in the vocabulary, their places, and the uses."""
        self._file.seek(0)
        first = 0
        for _ in range(self._part_count):
            rows, places, texts = pickle.load(self._file)
            for part in slices(len(rows), USES_PER_PART):
                uses = Uses(rows[part], texts, vocabulary.headwords, self._text.metadata)
                numbers = first + np.arange(part.start, part.stop)
                yield numbers, vocabulary.word_of[uses.rows["headword"]], places[part], uses
            first += len(rows)

    def word_counts(self, vocabulary: Vocabulary) -> np.ndarray:
        return np.bincount(vocabulary.word_of + 1, self.counts, len(vocabulary.words) + 1)[1:].astype(np.int64)

    def of_words(self, vocabulary: Vocabulary, is_wanted: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray, Uses]]:
        """As _parts, with only the uses of the wanted words, and without places."""
        for numbers, words, _, uses in self._parts(vocabulary):
            chosen = (words >= 0) & is_wanted[words]
            yield numbers[chosen], words[chosen], in_context(uses, chosen)

    def kept_uses(
        self, vocabulary: Vocabulary, is_sampled: np.ndarray, sampled: np.ndarray
    ) -> tuple[Uses, np.ndarray, np.ndarray]:
        """By word, and then in the order of the corpus. Of a sampled word, only the uses in `sampled`.

        Their places are returned too, and then `sampled`, with each use's new position in place of its number.
        """
        sample = np.ascontiguousarray(sampled["use"])
        texts: dict[str, int] = {}
        rows, filled = np.empty(self.word_counts(vocabulary)[~is_sampled].sum() + len(sample), USE), 0
        places = np.empty(len(rows), PLACE)
        for numbers, words, found_places, found in self._parts(vocabulary):
            chosen = (words >= 0) & ~is_sampled[words]
            first, stop = np.searchsorted(sample, [numbers[0], numbers[-1] + 1])
            chosen[sample[first:stop] - numbers[0]] = True
            uses = in_context(found, chosen)
            places[filled : filled + len(uses)] = found_places[chosen]
            part = rows[filled : (filled := filled + len(uses))]
            part[:] = uses.rows
            part["headword"] = found.rows["headword"][chosen]
            part["text"] = np.array([texts.setdefault(text, len(texts)) for text in uses.texts], int)[part["text"]]
            part["metadata"] = found.rows["metadata"][chosen]
        words = vocabulary.word_of[rows["headword"]]
        sampled = sampled[np.argsort(words[is_sampled[words]], kind="stable")]
        by_word = np.argsort(words, kind="stable")
        rows, places = rows[by_word], places[by_word]
        sampled["use"] = np.flatnonzero(is_sampled[vocabulary.word_of[rows["headword"]]])
        headwords, numbers = numbered(vocabulary.headwords)
        rows["headword"] = numbers[rows["headword"]]
        return Uses.from_rows(rows, list(texts), headwords, self._text.metadata), places, sampled
