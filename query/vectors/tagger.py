"""A data set's uses in a model's sense space, and the probabilities of their senses."""

from typing import NamedTuple

import numpy as np

from ctxsim.query.records.arrays import groups, numbered
from ctxsim.query.records.caching import cached_property
from ctxsim.query.vectors.peers import with_peers
from ctxsim.query.vectors.projection import pooled, unit
from ctxsim.query.vectors.search import SenseIndex
from ctxsim.query.vectors.sources import VectorSource, statistics_of
from ctxsim.query.vectors.space import SenseSpace, listed_probabilities, log_priors, probabilities
from ctxsim.query.vectors.topics import Topics

SENSES_PER_READ = 4096
SENSE_WEIGHT = 0.5
# What a short text's topic adds to a sense's log probability, for a cosine of 1.
TOPIC_WEIGHT = 10
# The spaces were fitted in English, and elsewhere are too sure of a short text. This much of their cosines is left.
SHORT_TRUST_ELSEWHERE = 0.55


class Tags(NamedTuple):
    """The first three are (uses, most senses). `rows` are those of the SenseList, and -1 beyond a use's last sense.

    A use's `probabilities` sum to 1. They hold if one of its senses is right, and `listed` is the probability of that.
    """

    rows: np.ndarray
    cosines: np.ndarray
    probabilities: np.ndarray
    listed: np.ndarray


class Tagger:
    """It reads nothing until it is asked."""

    def __init__(self, source: VectorSource) -> None:
        self._source = source

    @property
    def _space(self) -> SenseSpace:
        assert self._source.space
        return self._source.space

    def embeddings(self, uses: np.ndarray) -> np.ndarray:
        """Unit vectors."""
        return self._source.embeddings(uses)

    def points(self, uses: np.ndarray) -> np.ndarray:
        """The embeddings with their lengths. Only stored layers can give these."""
        source, layers = self._source, self._space.about.layers
        return self._space.located(
            pooled((source.uses(layer, uses) for layer in layers), statistics_of(source, layers))
        )

    @cached_property
    def sense_embeddings(self) -> np.ndarray:
        """Unit vectors, one for each row of the candidates."""
        assert self._source.candidates
        senses, embeddings = self._source.candidates.rows, []
        for rows in np.array_split(np.arange(len(senses)), len(senses) // SENSES_PER_READ + 1):
            glosses = self._source.pooled_glosses(rows)
            embeddings.append(self._space.embed_senses(glosses, [senses[row] for row in rows]))
        return np.concatenate(embeddings)

    @cached_property
    def _sense_index(self) -> SenseIndex:
        return SenseIndex.of(self.sense_embeddings)

    @cached_property
    def _priors(self) -> np.ndarray:
        """The extra last entry is what row -1 reads."""
        assert self._source.candidates
        return np.append(log_priors(self._source.candidates.rows, self._space.about), 0)

    @cached_property
    def _synsets(self) -> np.ndarray:
        """A number for each row's. A word's forms may be looked up apart, and so have a synset in several rows."""
        assert self._source.candidates
        return numbered(sense.synset for sense in self._source.candidates.rows)[1]

    def tag(self, uses: np.ndarray, embeddings: np.ndarray | None = None, topics: Topics | None = None) -> Tags:
        """`embeddings` are the uses' own, if they have been read already."""
        assert self._source.candidates
        embeddings = self.embeddings(uses) if embeddings is None else embeddings
        rows, (firsts, counts) = self._source.candidates.grid(uses), self._source.candidates.ranges(uses)
        cosines = self._sense_index.similarities(embeddings, firsts, counts, rows.shape[1])
        trusted, priors = cosines, self._priors[rows]
        if topics:
            priors += TOPIC_WEIGHT * topics.evidence(uses, rows.shape[1])
            doubt = 0 if self._source.lang == "en" else 1 - SHORT_TRUST_ELSEWHERE
            trusted = cosines * (1 - doubt * topics.weights[uses, None])
        found = probabilities(trusted, priors, self._space.about.temperature)
        return Tags(rows, cosines, found, listed_probabilities(cosines, self._space.about, self._source.lang))

    def tag_together(self, uses: np.ndarray, lemmas: np.ndarray, sentences: np.ndarray, topics: Topics | None) -> Tags:
        """Each use draws on the others of its lemma. `sentences` numbers the different ones, in a random order."""
        tags = self.tag(uses, embeddings := self.embeddings(uses), topics)
        for rows in groups(lemmas):
            distinct, is_sense = np.unique(sentences[rows], return_index=True)[1], tags.rows[rows] >= 0
            positions, senses = is_sense.nonzero()[0], tags.rows[rows][is_sense]
            synsets, columns = np.unique(self._synsets[senses], return_inverse=True)
            if len(distinct) < 2 or len(synsets) < 2:
                continue
            first, priors = np.zeros((2, len(rows), len(synsets)))
            probabilities = tags.probabilities[rows]
            np.add.at(first, (positions, columns), probabilities[is_sense])
            np.add.at(priors, (positions, columns), np.exp(self._priors[senses]))
            priors /= np.maximum(priors.sum(axis=1, keepdims=True), 1e-300)
            gains = with_peers(unit(embeddings[rows]), first, priors, distinct) / np.maximum(first, 1e-300)
            probabilities[is_sense] *= gains[positions, columns]
            tags.probabilities[rows] = probabilities
        return tags

    def with_senses(self, embeddings: np.ndarray, tags: Tags) -> np.ndarray:
        """Each use's embedding, plus half the mean of its senses' under their probabilities. They are not unit."""
        blended = embeddings.copy()
        for rows, weights in zip(tags.rows.T, tags.probabilities.T, strict=True):
            having = np.flatnonzero(rows >= 0)
            blended[having] += SENSE_WEIGHT * weights[having, None] * self.sense_embeddings[rows[having]]
        return blended

    def embeddings_with_senses(self, uses: np.ndarray) -> np.ndarray:
        embeddings = self.embeddings(uses)
        return unit(self.with_senses(embeddings, self.tag(uses, embeddings)))
