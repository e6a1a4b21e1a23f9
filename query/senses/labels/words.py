"""What labels need to know of one word's uses."""

import unicodedata

import numpy as np

from ctxsim.query.records.caching import cached_property
from ctxsim.query.senses.embeddings import Embeddings
from ctxsim.query.store.contents import Contents
from ctxsim.query.store.database import Connection
from ctxsim.query.store.embeddings import WordVectors

USES = "SELECT use_id, key, cluster FROM ctxsim_clustered_uses WHERE dataset = ? AND lemma = ? ORDER BY use_id"


class WordUses:
    """A word's uses, in the order of their ids. A sentence that is repeated has the same key each time."""

    def __init__(self, connection: Connection, contents: Contents, dataset: str, lemma: str) -> None:
        self._contents, self._dataset, self.lemma = contents, dataset, lemma
        found = connection.execute(USES, [dataset, lemma]).fetchnumpy()
        self.use_ids, self.clusters = np.asarray(found["use_id"]), np.asarray(found["cluster"])
        self.keys: list[str] = found["key"].tolist()
        self.row_of_key = {key: position for position, key in reversed(list(enumerate(self.keys)))}

    @cached_property
    def _vectors(self) -> WordVectors:
        return Embeddings(self._contents, self._dataset).word(self.lemma)

    @cached_property
    def embeddings(self) -> np.ndarray:
        """Unit vectors, without the sense embeddings that `change` adds, so that labels owe nothing to WordNet."""
        return self._vectors.embeddings.astype(float)

    @cached_property
    def senses(self) -> dict[str, np.ndarray]:
        """Each of its WordNet senses, with its probability for each use."""
        return dict(zip(self._vectors.synsets, self._vectors.probabilities.T.astype(float), strict=True))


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
        return self._read.pop(lemma, None) or WordUses(connection, self._contents, self._dataset, lemma)

    def as_stored(self, lemma: str) -> str:
        """Itself, if the data set has no such word."""
        return lemma if lemma in self.all else self._by_folded.get(_folded(lemma), lemma)


def _folded(lemma: str) -> str:
    return unicodedata.normalize("NFC", lemma).lower()
