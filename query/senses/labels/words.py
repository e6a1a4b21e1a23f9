"""What labels need to know of one word's uses."""

import unicodedata

import numpy as np

from ctxsim.query.records.arrays import numbered
from ctxsim.query.records.caching import cached_property
from ctxsim.query.senses.embeddings import Embeddings
from ctxsim.query.store.contents import Contents
from ctxsim.query.store.database import Connection

USES = """
    SELECT use_id, key, cluster, coalesce(weight, 1) AS weight
    FROM ctxsim_clustered_uses LEFT JOIN ctxsim_sampled_uses USING (dataset, use_id)
    WHERE dataset = ? AND lemma = ? ORDER BY use_id
"""
SENSES = """
    SELECT use_id, synset, sum(if_listed) AS probability FROM ctxsim_tags
    WHERE dataset = $1 AND use_id IN (SELECT use_id FROM ctxsim_clustered_uses WHERE dataset = $1 AND lemma = $2)
    GROUP BY ALL
"""


class WordUses:
    """A word's uses, in the order of their ids. A sentence that is repeated has the same key each time.

    What is read on demand comes through `connection`, which may be replaced.
    """

    def __init__(self, connection: Connection, contents: Contents, dataset: str, lemma: str) -> None:
        self.connection, self._contents, self._dataset, self.lemma = connection, contents, dataset, lemma
        found = connection.execute(USES, [dataset, lemma]).fetchnumpy()
        self.use_ids, self.clusters, self.weights = (
            np.asarray(found[name]) for name in ("use_id", "cluster", "weight")
        )
        self.keys: list[str] = found["key"].tolist()
        self.row_of_key = {key: position for position, key in reversed(list(enumerate(self.keys)))}

    @cached_property
    def random_order(self) -> list[str]:
        """The keys of the sentences that count. One that is kept for its label alone stands for no other."""
        return sorted(key for key, row in self.row_of_key.items() if self.weights[row])

    @cached_property
    def embeddings(self) -> np.ndarray:
        """Unit vectors, without the sense embeddings that `change` adds, so that labels owe nothing to WordNet."""
        return Embeddings(self._contents, self._dataset).word(self.lemma).embeddings.astype(float)

    @cached_property
    def mean_embedding(self) -> np.ndarray:
        return self.embeddings.mean(axis=0)

    @cached_property
    def senses(self) -> dict[str, np.ndarray]:
        """Each of its WordNet senses, with the tagger's probability of it for each use."""
        found = self.connection.execute(SENSES, [self._dataset, self.lemma]).fetchnumpy()
        synsets, numbers = numbered(found["synset"].tolist())
        probabilities = np.zeros((len(synsets), len(self.keys)))
        probabilities[numbers, self.use_ids.searchsorted(found["use_id"])] = found["probability"]
        return {synset: probabilities[synsets.index(synset)] for synset in sorted(synsets)}


class Lemmas:
    """A data set's lemmas. A rebuild or a dictionary may spell them in another case.

    It keeps the words that an edit has read, so that storing the edit, on another connection, need not read them again.
    """

    def __init__(self, connection: Connection, contents: Contents, dataset: str) -> None:
        query = "SELECT DISTINCT lemma FROM ctxsim_clustered_uses WHERE dataset = ? ORDER BY lemma"
        self.all = {lemma: None for (lemma,) in connection.execute(query, [dataset]).fetchall()}
        self._by_folded = {_folded(lemma): lemma for lemma in self.all}
        self._contents, self._dataset, self._read = contents, dataset, dict[str, WordUses]()

    def uses_of(self, connection: Connection, lemma: str) -> WordUses:
        self._read[lemma] = self.take_uses(connection, lemma)
        return self._read[lemma]

    def take_uses(self, connection: Connection, lemma: str) -> WordUses:
        """As uses_of(), but the word is not kept."""
        word = self._read.pop(lemma, None) or WordUses(connection, self._contents, self._dataset, lemma)
        word.connection = connection
        return word

    def as_stored(self, lemma: str) -> str:
        """Itself, if the data set has no such word."""
        return lemma if lemma in self.all else self._by_folded.get(_folded(lemma), lemma)


def _folded(lemma: str) -> str:
    return unicodedata.normalize("NFC", lemma).lower()
