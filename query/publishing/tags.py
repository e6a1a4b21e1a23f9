"""The tables behind use_senses."""

import numpy as np

from ctxsim.query.publishing.datasets import delete_rows
from ctxsim.query.scoring.space import accuracy_note
from ctxsim.query.store.contents import Contents
from ctxsim.query.store.database import Connection, insert_arrays, insert_rows
from ctxsim.query.store.manifest import Manifest
from ctxsim.query.systems.model_names import matching_model
from ctxsim.query.systems.recipes import usual_tagger

TABLES = ("ctxsim_taggers", "ctxsim_candidate_rows", "ctxsim_tag_rows")
USES_PER_CHUNK = 4096


def tagging_model(manifest: Manifest, dataset: str) -> str | None:
    """The usual one if the index has it, and otherwise the first built that can tag."""
    able = [name for name in manifest.ready_models(dataset) if manifest.models[name].datasets[dataset].has_candidates]
    return (matching_model(usual_tagger(manifest.datasets[dataset].lang), able) or able[0]) if able else None


def sync_tags(connection: Connection, contents: Contents) -> None:
    manifest = contents.manifest
    models = {name: tagging_model(manifest, name) for name in manifest.datasets}
    wanted = [(name, model, manifest.made_from(name, model)) for name, model in models.items() if model]
    stored = connection.sql("SELECT dataset, model, made_from FROM ctxsim_taggers").fetchall()
    delete_rows(connection, TABLES, "dataset", [tagger[0] for tagger in stored if tagger not in wanted])
    for tagger in wanted:
        if tagger not in stored:
            _store(connection, contents, *tagger)


def _store(connection: Connection, contents: Contents, dataset: str, model: str, made_from: str) -> None:
    scorer = contents.scorer(dataset, model)
    space, candidates, count = scorer.source.space, scorer.source.candidates, len(scorer.dataset.uses)
    if not (space and candidates):  # A lost inventory, which the build that is under way has yet to fill.
        return
    note = accuracy_note(space.about, scorer.dataset.lang)
    insert_rows(connection, "ctxsim_taggers", [(dataset, model, space.name, note, made_from)])
    senses = (
        (dataset, row, sense.lemma, sense.pos, sense.synset, sense.key, sense.definition, sense.frequency, sense.rank)
        for row, sense in enumerate(candidates.rows)
    )
    insert_rows(connection, "ctxsim_candidate_rows", senses)
    for uses in np.array_split(np.arange(count), count // USES_PER_CHUNK + 1):
        tags = scorer.tagger.tag(uses)
        ranks = np.argsort(-tags.probabilities, axis=1, kind="stable").argsort(axis=1) + 1
        filled = tags.rows >= 0
        columns = {
            "use_id": uses[np.nonzero(filled)[0]] + 1,
            "sense_row": tags.rows[filled],
            "similarity": tags.cosines[filled],
            "probability": tags.probabilities[filled],
            "rank": ranks[filled],
        }
        insert_arrays(connection, "ctxsim_tag_rows", columns, {"dataset": dataset})
