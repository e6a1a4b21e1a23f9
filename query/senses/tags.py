"""`ctxsim senses`: the senses that a data set's uses were tagged with, and how often they are right."""

import json
import logging
from typing import NamedTuple

from ctxsim.query.arguments import Row
from ctxsim.query.errors import InputError
from ctxsim.query.similarity.systems.recipes import usual_tagger
from ctxsim.query.store.database import fetch_rows
from ctxsim.query.store.reading import Snapshot
from ctxsim.query.vectors.space import SenseSpace
from ctxsim.query.wordnet.inventory import WITHOUT_WIKTIONARY

log = logging.getLogger(__name__)

NEAREST_GLOSSES = (
    "These senses are only the nearest of the first few glosses, and are often wrong. "
    "See `ctxsim senses` for better ones, with their probabilities."
)
# A use that has no senses keeps its row.
OF_USES = """
    SELECT use_id, id, form, rank, synset, sense_key, probability, definition, tagger.model,
        with_marks(text[:span_start], form, text[span_end + 1:]) AS context, 1 - listed AS none_of_these, words, key
    FROM ctxsim_uses JOIN ctxsim_sense_taggers AS tagger USING (dataset)
    LEFT JOIN (FROM ctxsim_tags WHERE $top IS NULL OR rank <= $top) USING (dataset, use_id)
    WHERE dataset = $dataset ORDER BY use_id, rank
"""
DEFINITIONS = """
    SELECT synset, min(with_words(words, definition)) FROM ctxsim_candidate_rows
    WHERE dataset = ? AND synset IN (SELECT unnest(?::JSON::VARCHAR[])) GROUP BY synset
"""
OF_ITEM = """
    WITH sides AS (
        SELECT dataset, slot, unnest([1, 2]) AS word, unnest([left_use, right_use]) AS use_id
        FROM ctxsim_slot_sides WHERE dataset = ? AND item = ?
    )
    SELECT slot, word, form, rank, synset, probability, similarity, with_words(words, definition) AS definition
    FROM sides JOIN ctxsim_uses USING (dataset, use_id) JOIN ctxsim_tags USING (dataset, use_id)
    ORDER BY slot, word, rank
"""


def tagger_note(snapshot: Snapshot, dataset: str) -> str | None:
    """What is known of the tagger's accuracy. None where the data set is not tagged."""
    rows = fetch_rows(snapshot.connection, "SELECT model, note FROM ctxsim_sense_taggers WHERE dataset = ?", [dataset])
    return naming_tagger(rows[0]["model"], rows[0]["note"]) if rows else None


def naming_tagger(model: str, note: str) -> str:
    return f"The senses are by {model}. {note}"


def tell(note: str, lang: str) -> None:
    """Outside English, where accuracy is low or not known, it is a warning."""
    log.log(logging.INFO if lang == "en" else logging.WARNING, "%s", note)


def tell_accuracy(snapshot: Snapshot, dataset: str) -> None:
    if note := tagger_note(snapshot, dataset):
        tell(note, snapshot.manifest.datasets[dataset].lang)


def definitions_of(snapshot: Snapshot, dataset: str, synsets: list[str]) -> dict[str, str]:
    return dict(snapshot.connection.execute(DEFINITIONS, [dataset, json.dumps(synsets)]).fetchall())


def senses_of_item(snapshot: Snapshot, dataset: str, item: int) -> list[Row]:
    return fetch_rows(snapshot.connection, OF_ITEM, [dataset, item])


def senses_of_uses(snapshot: Snapshot, dataset: str | None, top: int | None) -> list[Row]:
    dataset = snapshot.manifest.dataset(dataset)
    if top is not None and top < 1:
        raise InputError("--top counts from 1. Give the number of senses to list for each use.")
    require_tags(snapshot, dataset)
    has_words = snapshot.manifest.datasets[dataset].lang != "en"
    query = OF_USES if has_words else f"SELECT * EXCLUDE (words) FROM ({OF_USES})"
    return fetch_rows(snapshot.connection, query, {"dataset": dataset, "top": top})


def require_tags(snapshot: Snapshot, dataset: str) -> None:
    if not tagger_note(snapshot, dataset):
        model = usual_tagger(snapshot.manifest.datasets[dataset].lang)
        raise InputError(
            f"{dataset} is not tagged with senses. That takes a wordnet of its language, and a model with a sense "
            f"space. Run `ctxsim index build --model {model}`, or `ctxsim space fit` for another model."
        )
    tell_accuracy(snapshot, dataset)


class Measured(NamedTuple):
    """`right` and `first_sense` are percentages of the uses."""

    uses: int
    right: float
    first_sense: float


# By a shipped space's digest, and then the language. It is XLM-R's, and docs/results.md has the method.
MEASURED = {
    "577e8e5f39f16ea8b02b": {
        "it": Measured(767, 67.0, 53.6),
        "nl": Measured(913, 65.5, 54.8),
        "de": Measured(1000, 60.9, 57.6),
    },
}


def accuracy_note(space: SenseSpace, lang: str, wordnet: str | None) -> str:
    about, measured = space.about, MEASURED.get(space.name, {}).get(lang)
    if lang == "en":
        return (
            f"On {about.held_out_uses:,} held-out uses of ambiguous words in SemCor, with no part of speech given, "
            f"this tagger is right {about.accuracy:.0%} of the time, and the most frequent sense {about.baseline:.0%}."
        )
    if measured and wordnet != WITHOUT_WIKTIONARY:
        return (
            f"On {measured.uses:,} uses in short sentences in '{lang}', with a part of speech given, this tagger is "
            f"right {measured.right:.0f}% of the time, and the most frequent sense {measured.first_sense:.0f}%."
        )
    lacking = " without Wiktionary's senses" if measured else ""
    return (
        f"Accuracy in '{lang}' has not been measured{lacking}. The sense space was fitted in English, so these "
        "probabilities may be too high."
    )
