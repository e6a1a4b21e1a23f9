"""What a word is set against: the other words' frequencies and vectors in each group, and the texts' dates.

They take a pass over the whole data set, and serve every word.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from ctxsim.query.change.collocates import word_frequencies
from ctxsim.query.change.grouping import CELLS, ONE_GROUP, Grouping
from ctxsim.query.records.arrays import groups
from ctxsim.query.senses.concordance import keep_fitting
from ctxsim.query.senses.embeddings import Embeddings
from ctxsim.query.store.files import digest
from ctxsim.query.vectors.search import SenseIndex

NEAREST_GIVEN = 5
# Among a few words, the nearest may not be near at all.
LEAST_COSINE = 0.3
# A mean of fewer uses is mostly their sentences' noise.
FEWEST_USES = 3
# A word has a vector for each of its clusters, and only its nearest counts.
VECTORS_SEARCHED = 20 * NEAREST_GIVEN
TEXTS_PER_FETCH = 10_000
IN_GROUPS = f"""(
    SELECT fitting.*, coalesce("group", '{ONE_GROUP}') AS "group"
    FROM fitting JOIN {CELLS} ON coalesce(cell, '') = coalesce(extra[$1::VARCHAR], '')
)"""
OF_CORPUS = f'SELECT DISTINCT "group", text FROM ctxsim_running_text JOIN {IN_GROUPS} USING (dataset, document_id)'
OF_TABLE = f"""
    SELECT DISTINCT "group", text
    FROM ctxsim_use_columns JOIN {IN_GROUPS} USING (dataset, metadata_id) JOIN ctxsim_sentences USING (dataset, text_id)
"""
USES = f"""
    SELECT use_id, list_position($2, "group") AS place
    FROM ctxsim_use_columns JOIN {IN_GROUPS} USING (dataset, metadata_id)
"""


class NearWord(NamedTuple):
    word: str
    cosine: float


class Background:
    """Of the documents that --where leaves. A corpus whose text is not stored has no `frequencies`."""

    def __init__(self, grouping: Grouping, advance: Callable[[float], None] = lambda share: None) -> None:
        self.frequencies: dict[str, Counter[str]] = word_frequencies(_texts(grouping, advance))
        self.dates = grouping.dates()
        lemmas, means = defaultdict(list), defaultdict(list)
        for group, lemma, mean in _cluster_means(grouping, advance):
            lemmas[group].append(lemma)
            means[group].append(mean)
        self._words = {group: (lemmas[group], SenseIndex.of(np.array(means.pop(group)))) for group in lemmas}

    def nearest(self, vectors: np.ndarray, group: str, but: str) -> list[NearWord]:
        """The words that some uses are most like, in their group. `but` is their own."""
        if group not in self._words or len(vectors) < FEWEST_USES:
            return []
        (lemmas, index), found = self._words[group], dict[str, float]()
        for row, cosine in index.nearest(vectors.mean(axis=0, keepdims=True), VECTORS_SEARCHED + lemmas.count(but)):
            if cosine >= LEAST_COSINE and lemmas[row].lower() != but.lower():
                found.setdefault(lemmas[row], cosine)
        return list(map(NearWord._make, found.items()))[:NEAREST_GIVEN]


def background_key(grouping: Grouping) -> str:
    """Equal for as long as a grouping's Background is."""
    snapshot, dataset, comparison = grouping.snapshot, grouping.dataset, grouping.comparison
    stored = snapshot.manifest.datasets[dataset].id, Embeddings(snapshot.contents, dataset).folder.name
    return digest(*stored, comparison.column, grouping.cells, comparison.where)


def _keep_fitting(grouping: Grouping, source: str) -> None:
    keep_fitting(grouping.snapshot.connection, grouping.dataset, grouping.comparison.where, source, "fitting")


def _texts(grouping: Grouping, advance: Callable[[float], None]) -> Iterator[list[tuple[str, str]]]:
    is_corpus = grouping.snapshot.manifest.datasets[grouping.dataset].reading.search
    _keep_fitting(grouping, "ctxsim_documents" if is_corpus else "ctxsim_metadata")
    query = OF_CORPUS if is_corpus else OF_TABLE
    found = grouping.snapshot.connection.execute(query, [grouping.comparison.column or None])
    for batch in iter(partial(found.fetchmany, TEXTS_PER_FETCH), []):
        advance(0)
        yield batch


def _cluster_means(grouping: Grouping, advance: Callable[[float], None]) -> Iterator[tuple[str, str, np.ndarray]]:
    """Each with its group and lemma. One mean of all a word's senses would be like none of them."""
    snapshot, names = grouping.snapshot, list(grouping.cells) or [ONE_GROUP]
    _keep_fitting(grouping, "ctxsim_metadata")
    uses = snapshot.connection.execute(USES, [grouping.comparison.column or None, names]).fetchnumpy()
    places = np.zeros(snapshot.manifest.datasets[grouping.dataset].uses + 1, int)
    places[uses["use_id"]] = uses["place"]
    embeddings = Embeddings(snapshot.contents, grouping.dataset)
    for done, lemma in enumerate(embeddings.lemmas):
        advance(done / len(embeddings.lemmas))
        word = embeddings.word(lemma)
        of_word = places[word.use_ids]
        for rows in groups(word.clusters * (len(names) + 1) + of_word):
            if len(rows) >= FEWEST_USES and (place := of_word[rows[0]]):
                yield names[place - 1], lemma, word.embeddings[rows].sum(axis=0)
