"""A dictionary's definitions and examples, as embeddings that can be compared with a data set's uses."""

import numpy as np
from msgspec.structs import replace

from ctxsim.indexer.scoring.models import kept_models, request_as_built
from ctxsim.query.records.arrays import slices
from ctxsim.query.records.labels import DEFINITION, ENTRIES, Label
from ctxsim.query.records.targets import Target, normalised
from ctxsim.query.senses.embeddings import embedding_model
from ctxsim.query.senses.labels.tables import embedder_of
from ctxsim.query.senses.labels.words import Lemmas
from ctxsim.query.store.label_files import newest_labels
from ctxsim.query.store.reading import Snapshot
from ctxsim.query.vectors.projection import Projection, pooled, unit
from ctxsim.query.vectors.sources import projection_of
from ctxsim.query.vectors.space import SenseSpace
from ctxsim.query.wordnet.languages import LANGUAGES
from ctxsim.query.wordnet.senses import Sense, gloss_targets

ENTRIES_PER_STEP = 1024
DIGITS_KEPT = 5


def embedded_entries(
    snapshot: Snapshot, dataset: str, new: list[Label], device: str, trust_remote_code: bool
) -> list[Label]:
    """Of the `new` entries and the stored ones, those that the data set has the word of, and lacks an embedding for."""
    embedder, lemmas = embedder_of(snapshot.manifest, dataset), Lemmas(snapshot.connection, snapshot.contents, dataset)
    stored = newest_labels(snapshot.connection, snapshot.contents.layout, dataset).given
    entries = [
        replace(label, lemma=lemmas.as_stored(label.lemma)) for label in (*new, *stored) if label.given_to in ENTRIES
    ]
    done = {entry.subject for entry in entries if entry.embedder == embedder}
    by_subject = {entry.subject: entry for entry in entries if entry.lemma in lemmas.all and entry.subject not in done}
    lacking = list(by_subject.values())
    if not (lacking and (model := embedding_model(snapshot.manifest, dataset))):
        return []
    source, built = snapshot.contents.vectors(dataset, model), snapshot.manifest.models[model]
    projection, request = projection_of(source), request_as_built(model, built, device, trust_remote_code)
    lang, embedded = snapshot.manifest.datasets[dataset].lang, []
    with kept_models([request]) as models:
        for part in slices(len(lacking), ENTRIES_PER_STEP):
            batch = lacking[part]
            targets = [target for entry in batch for target in _targets(entry, lang, built.left_to_right)]
            layers = models.glosses(request, projection.layers, targets).astype(np.float32)
            rows = _embeddings(batch, layers, projection, source.space).astype(float).round(DIGITS_KEPT).tolist()
            for entry, row in zip(batch, rows, strict=True):
                embedded.append(replace(entry, embedder=embedder, embedding=row))
    return embedded


def _embeddings(
    entries: list[Label], layers: np.ndarray, projection: Projection, space: SenseSpace | None
) -> np.ndarray:
    """An example is embedded as a use, and a definition as a sense. `layers` has both targets of each entry."""
    words, definitions = layers[:, ::2], layers[:, 1::2]
    embeddings, is_definition = projection.embed(words), [entry.given_to == DEFINITION for entry in entries]
    if space and projection.use_map:
        glosses = np.stack([pooled(part, projection.statistics) for part in (words, definitions)])
        senses = space.embed_senses(glosses, [Sense("", entry.definition or "", 0, 0) for entry in entries])
    else:
        senses = unit(embeddings + projection.embed(definitions))
    embeddings[is_definition] = senses[is_definition]
    return embeddings


def _targets(entry: Label, lang: str, left_to_right: bool) -> list[Target]:
    """The word and the definition in their gloss context. An example has its target for both."""
    if entry.definition:
        copula = LANGUAGES[lang].copula if lang in LANGUAGES else ":"
        words, definitions = gloss_targets([(entry.lemma, normalised(entry.definition))], copula, left_to_right)
        return words + definitions
    left, form, right = (normalised(part or "") for part in (entry.left, entry.form, entry.right))
    return [Target(left + form + right, (len(left), len(left + form)))] * 2
