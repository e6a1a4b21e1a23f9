"""What a short text is about, apart from its target, and which of the target's senses fit that.

A target's own vector follows the frame of a short text, and misses its topic. So a sentence encoder reads the rest of
the text, and the gloss context of each sense. With the target left in, it would read the word's usual sense into all.
"""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ctxsim.query.records.arrays import slices
from ctxsim.query.records.datasets import Dataset
from ctxsim.query.records.targets import Target
from ctxsim.query.vectors.projection import unit
from ctxsim.query.vectors.space import probabilities
from ctxsim.query.wordnet.senses import SenseList

# The topic counts in full up to the first number of words, and not at all from the second.
SHORT, LONG = 8, 14
# Where no spaces part them, a word is taken to be two Chinese or Japanese characters, or four Thai ones.
WORD = re.compile(r"[\u3040-\u9fff]{1,2}|[\u0e00-\u0e7f]{1,4}|\w[^\s\u3040-\u9fff\u0e00-\u0e7f]*")
TEMPERATURE = 0.1
# A lean of about this length is noise, and brings the agreement towards 0.
SLIGHT_LEAN = 0.08
USES_PER_READ = 4096

# Gives the sentence encoder's vector of each target.
Encoded = Callable[[Sequence[Target]], np.ndarray]


def shortness(dataset: Dataset) -> np.ndarray:
    """That of each use's text. It falls gradually from 1 to 0, so that one more word moves no score far."""
    targets = dataset.targets()
    words = np.array([len(WORD.findall(text)) for text in targets.texts])
    return ((LONG - words[targets.text_rows]) / (LONG - SHORT)).clip(0, 1)


def _whole(text: str) -> Target:
    return Target(text, (0, len(text)), may_be_trimmed=True)


class ShortUses:
    """`weights` has how far each use's topic counts. It is 0 with no other word to read, or no choice of sense."""

    def __init__(self, dataset: Dataset, candidates: SenseList) -> None:
        self._targets, self.candidates = dataset.targets(), candidates
        has_choice = candidates.ranges(slice(None))[1] > 1
        self.weights = shortness(dataset) * has_choice
        for use in np.flatnonzero(self.weights).tolist():
            self.weights[use] *= bool(WORD.search(self._rest(use)))

    def _rest(self, use: int) -> str:
        text, (start, end), *_ = self._targets[use]
        return (text[:start] + text[end:].lstrip()).strip()

    def texts(self, uses: np.ndarray | None = None) -> list[Target]:
        """The rest of each of these short uses, or of all, and then the gloss contexts of their senses, by row."""
        uses = np.flatnonzero(self.weights) if uses is None else uses
        rows = np.unique(self.candidates.grid(uses))
        glosses = (self.candidates.rows[row].gloss for row in rows[rows >= 0].tolist())
        contexts = (f"{word} {self.candidates.copula} {definition}" for word, definition in glosses)
        return list(map(_whole, [*map(self._rest, uses.tolist()), *contexts]))


class Fits(NamedTuple):
    """For some short uses, (uses, most senses): each sense's cosine to the topic, or -inf, and its row in `glosses`."""

    cosines: np.ndarray
    positions: np.ndarray
    glosses: np.ndarray

    def blend(self, weights: np.ndarray) -> np.ndarray:
        """Each use's weighted sum of its senses' vectors."""
        blended = np.zeros((len(weights), self.glosses.shape[1]))
        for column, positions in zip(weights.T, self.positions.T, strict=True):
            blended += column[:, None] * self.glosses[positions]
        return blended

    def leans(self) -> np.ndarray:
        """How each topic draws its word from the mean of its senses. One of unit length would be free of doubt."""
        is_sense = np.isfinite(self.cosines)
        found = probabilities(self.cosines, np.zeros(1), TEMPERATURE)
        leans = self.blend(found - is_sense / is_sense.sum(axis=1, keepdims=True))
        return leans / np.sqrt(np.vecdot(leans, leans) + SLIGHT_LEAN**2)[:, None]


class Topics:
    def __init__(self, short_uses: ShortUses, encoded: Encoded) -> None:
        self.weights, self._short_uses, self._encoded = short_uses.weights, short_uses, encoded

    def fits(self, uses: np.ndarray) -> Fits:
        """All of these `uses` must have a weight."""
        vectors, rows = unit(self._encoded(self._short_uses.texts(uses))), self._short_uses.candidates.grid(uses)
        topics, glosses = vectors[: len(uses)], vectors[len(uses) :]
        positions = np.searchsorted(np.unique(rows[rows >= 0]), rows)
        cosines = np.stack([np.vecdot(topics, glosses[column]) for column in positions.T], axis=1)
        return Fits(np.where(rows >= 0, cosines, -np.inf), positions, glosses)

    def evidence(self, uses: np.ndarray, columns: int) -> np.ndarray:
        """(uses, columns): the cosine of any use's topic to each of its senses, times its weight."""
        evidence, short = np.zeros((len(uses), columns)), np.flatnonzero(self.weights[uses])
        for rows in (short[part] for part in slices(len(short), USES_PER_READ)):
            cosines = np.nan_to_num(self.fits(uses[rows]).cosines, neginf=0)
            evidence[rows, : cosines.shape[1]] = self.weights[uses[rows], None] * cosines
        return evidence
