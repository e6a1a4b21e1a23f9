"""`ctxsim explain`, for a use that is in no pair."""

import numpy as np

from ctxsim.query.api.arguments import Row
from ctxsim.query.api.errors import InputError
from ctxsim.query.inspection.changes import checked_dataset
from ctxsim.query.inspection.tags import tell_accuracy
from ctxsim.query.labels.words import WordUses
from ctxsim.query.scoring.nearest import nearest
from ctxsim.query.store.database import fetch_rows
from ctxsim.query.store.reading import Snapshot

NEIGHBOURS_SHOWN = 5
BY_KEY = """
    SELECT use_id, lemma FROM ctxsim_keyed_uses WHERE dataset = $1 AND word_key(lemma) = $2[:4] AND key = $2 ORDER BY 1
"""
BY_ID = "SELECT use_id, lemma FROM ctxsim_use_columns WHERE dataset = ? AND use_id = ?"
USES = """
    SELECT use_id, key, lemma, cluster, sense, label, with_marks("left", form, "right") AS context
    FROM ctxsim_concordance WHERE dataset = $1 AND lemma = $2 AND use_id IN $3
"""
SENSES = """
    SELECT synset, probability, similarity, rank = 1 AS chosen, with_words(words, definition) AS definition
    FROM ctxsim_tags WHERE dataset = ? AND use_id = ? ORDER BY rank
"""
LABELS = "SELECT label, probability, is_given, is_like_none FROM ctxsim_label_rows WHERE dataset = ? AND use_id = ?"
GIVEN = "SELECT use_id FROM ctxsim_label_rows WHERE dataset = ? AND lemma = ? AND is_given"


def explain_use(snapshot: Snapshot, dataset: str, item: int | str) -> dict[str, list[Row]]:
    """Its `neighbours` are the nearest uses of its word: the labelled ones, if there are any."""
    dataset, connection = checked_dataset(snapshot, dataset), snapshot.connection
    query, asked = (BY_KEY, item.strip().lower()) if isinstance(item, str) else (BY_ID, int(item))
    if not (found := connection.execute(query, [dataset, asked]).fetchall()):
        raise InputError(f"{dataset} has no use {item}. Give its row, from 1, or a key of `ctxsim concordance`.")
    use_id, lemma = found[0]
    word = WordUses(connection, dataset, lemma)
    cosines = word.embeddings @ word.embeddings[np.searchsorted(word.use_ids, use_id)]
    given = [other for (other,) in connection.execute(GIVEN, [dataset, lemma]).fetchall() if other != use_id]
    others = np.flatnonzero(np.isin(word.use_ids, given) if given else word.use_ids != use_id)
    similarities = dict(nearest([(word.use_ids[others], cosines[others])], NEIGHBOURS_SHOWN))
    rows = {row["use_id"]: row for row in fetch_rows(connection, USES, [dataset, lemma, [use_id, *similarities]])}
    tell_accuracy(snapshot, dataset)
    return {
        "contexts": [rows[use_id]],
        "senses": fetch_rows(connection, SENSES, [dataset, use_id]),
        "labels": fetch_rows(connection, LABELS, [dataset, use_id]),
        "neighbours": [{"similarity": similarity} | rows[other] for other, similarity in similarities.items()],
    }
