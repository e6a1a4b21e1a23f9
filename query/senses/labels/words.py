"""What the database has on one word's uses."""

import unicodedata

import numpy as np

from ctxsim.query.records.caching import cached_property
from ctxsim.query.store.database import Connection
from ctxsim.query.vectors.projection import unit

USES = """
    SELECT use_id, key, cluster FROM ctxsim_keyed_uses JOIN ctxsim_use_embeddings USING (dataset, use_id, lemma)
    WHERE dataset = ? AND lemma = ? ORDER BY use_id
"""
EMBEDDINGS = "SELECT use_id, embedding FROM ctxsim_use_embeddings WHERE dataset = ? AND lemma = ?"
TAGS = """
    SELECT use_id, synset, if_listed AS probability FROM ctxsim_tags
    WHERE dataset = $1 AND use_id IN (SELECT use_id FROM ctxsim_use_embeddings WHERE dataset = $1 AND lemma = $2)
"""


class WordUses:
    """A word's uses, in the order of their ids. A sentence that is repeated has the same key each time."""

    def __init__(self, connection: Connection, dataset: str, lemma: str) -> None:
        self.connection, self._word, self.lemma = connection, [dataset, lemma], lemma
        found = connection.execute(USES, self._word).fetchnumpy()
        self.use_ids, self.clusters = np.asarray(found["use_id"]), np.asarray(found["cluster"])
        self.keys: list[str] = found["key"].tolist()
        self.row_of_key = {key: position for position, key in reversed(list(enumerate(self.keys)))}

    @cached_property
    def embeddings(self) -> np.ndarray:
        """Unit vectors, without the sense embeddings that `change` adds, so that labels owe nothing to WordNet."""
        found = self.connection.execute(EMBEDDINGS, self._word).fetchnumpy()
        return unit(np.stack(list(found["embedding"][np.argsort(found["use_id"])])).astype(float))

    @cached_property
    def senses(self) -> dict[str, np.ndarray]:
        """Each of its WordNet senses, with its probability for each use."""
        found = self.connection.execute(TAGS, self._word).fetchnumpy()
        synsets, rows = np.unique(np.asarray(found["synset"], str), return_inverse=True)
        probabilities = np.zeros((len(synsets), len(self.keys)))
        probabilities[rows, np.searchsorted(self.use_ids, found["use_id"])] = found["probability"]
        return dict(zip(synsets.tolist(), probabilities, strict=True))


class Lemmas:
    """A data set's lemmas. A rebuild or a dictionary may spell them in another case.

    It keeps the words that an edit has read, so that storing the edit, on another connection, need not read them again.
    """

    def __init__(self, connection: Connection, dataset: str) -> None:
        query = "SELECT DISTINCT lemma FROM ctxsim_use_embeddings WHERE dataset = ? ORDER BY lemma"
        self.all = {lemma: None for (lemma,) in connection.execute(query, [dataset]).fetchall()}
        self._by_folded = {_folded(lemma): lemma for lemma in self.all}
        self._dataset, self._read = dataset, dict[str, WordUses]()

    def uses_of(self, connection: Connection, lemma: str) -> WordUses:
        self._read[lemma] = self.take_uses(connection, lemma)
        return self._read[lemma]

    def take_uses(self, connection: Connection, lemma: str) -> WordUses:
        """As uses_of(), but the word is not kept."""
        if word := self._read.pop(lemma, None):
            word.connection = connection
        return word or WordUses(connection, self._dataset, lemma)

    def as_stored(self, lemma: str) -> str:
        """Itself, if the data set has no such word."""
        return lemma if lemma in self.all else self._by_folded.get(_folded(lemma), lemma)


def _folded(lemma: str) -> str:
    return unicodedata.normalize("NFC", lemma).lower()
