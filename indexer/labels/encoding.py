"""A dictionary's definitions and examples, as embeddings that can be compared with a data set's uses."""

import numpy as np
from msgspec.structs import replace

from ctxsim.indexer.scoring.models import kept_models, request_as_built
from ctxsim.query.records.arrays import slices
from ctxsim.query.records.labels import DEFINITION, ENTRIES, Label
from ctxsim.query.records.targets import Target, normalised
from ctxsim.query.senses.cluster_tables import embedding_model
from ctxsim.query.senses.labels.tables import embedder_of
from ctxsim.query.senses.labels.words import Lemmas
from ctxsim.query.store.label_files import newest_labels
from ctxsim.query.store.reading import Snapshot
from ctxsim.query.vectors.projection import pooled, unit
from ctxsim.query.vectors.sources import projection_of
from ctxsim.query.wordnet.languages import LANGUAGES
from ctxsim.query.wordnet.senses import Sense, gloss_targets

ENTRIES_PER_STEP = 1024
DIGITS_KEPT = 5


def embedded_entries(
    snapshot: Snapshot, dataset: str, new: list[Label], device: str, trust_remote_code: bool
) -> list[Label]:
    """Of the `new` entries and the stored ones, those that the data set has the word of, and lacks an embedding for."""
    embedder, lemmas = embedder_of(snapshot.manifest, dataset), Lemmas(snapshot.connection, dataset)
    stored = newest_labels(snapshot.connection, snapshot.contents.layout, dataset).given
    entries = [replace(one, lemma=lemmas.as_stored(one.lemma)) for one in (*new, *stored) if one.given_to in ENTRIES]
    done = {one.subject for one in entries if one.embedder == embedder}
    lacking = list(
        {one.subject: one for one in entries if one.lemma in lemmas.all and one.subject not in done}.values()
    )
    if not (lacking and (model := embedding_model(snapshot.manifest, dataset))):
        return []
    source, built = snapshot.contents.vectors(dataset, model), snapshot.manifest.models[model]
    projection, request = projection_of(source), request_as_built(model, built, device, trust_remote_code)
    lang, embedded = snapshot.manifest.datasets[dataset].lang, []
    with kept_models([request]) as models:
        for own in (lacking[part] for part in slices(len(lacking), ENTRIES_PER_STEP)):
            targets = [target for one in own for target in _targets(one, lang, built.left_to_right)]
            layers = models.glosses(request, projection.layers, targets).astype(np.float32)
            words, definitions = layers[:, ::2], layers[:, 1::2]
            embeddings, is_definition = projection.embed(words), [one.given_to == DEFINITION for one in own]
            if source.space and projection.use_map:
                glosses = np.stack([pooled(part, projection.statistics) for part in (words, definitions)])
                senses = source.space.embed_senses(glosses, [Sense("", one.definition or "", 0, 0) for one in own])
            else:
                senses = unit(embeddings + projection.embed(definitions))
            embeddings[is_definition] = senses[is_definition]
            rows = embeddings.astype(float).round(DIGITS_KEPT).tolist()
            embedded += [replace(one, embedder=embedder, embedding=row) for one, row in zip(own, rows, strict=True)]
    return embedded


def _targets(entry: Label, lang: str, left_to_right: bool) -> list[Target]:
    """The word and the definition in their gloss context. An example has its target for both."""
    if entry.definition:
        copula = LANGUAGES[lang].copula if lang in LANGUAGES else ":"
        words, definitions = gloss_targets([(entry.lemma, normalised(entry.definition))], copula, left_to_right)
        return words + definitions
    left, form, right = (normalised(part or "") for part in (entry.left, entry.form, entry.right))
    return [Target(left + form + right, (len(left), len(left + form)))] * 2
