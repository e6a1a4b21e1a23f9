"""What a model holds of a data set: as planned, and as found once its vectors are stored."""

import logging
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from ctxsim.indexer.building.look_up import with_candidates, with_extended_candidates
from ctxsim.indexer.building.plan import EncodeModel
from ctxsim.indexer.spaces.library import Spaces
from ctxsim.query.api.errors import some_of
from ctxsim.query.lexicon.senses import gloss_template
from ctxsim.query.scoring.space import reads_extended
from ctxsim.query.store import use_index
from ctxsim.query.store.contents import Contents
from ctxsim.query.store.manifest import EMBEDDINGS, LAYERS, Coverage, ModelEntry
from ctxsim.query.store.vectors import StoredVectors, sense_index_name

log = logging.getLogger(__name__)


def space_coverage(
    contents: Contents, step: EncodeModel, model: ModelEntry, name: str, spaces: Spaces | None, wordnet: Path | None
) -> tuple[Contents, Coverage]:
    """The contents with the senses that a data set's spaces need, and the fields of its coverage about them."""
    versions = step.spaces.get(name)
    coverage = Coverage(wants_space=True, space_versions=versions) if versions else Coverage()
    if not (versions and spaces and set(spaces.layers) <= set(model.layers)):
        return contents, coverage
    entry = contents.manifest.datasets[name]
    first, newest = spaces.of_version(versions[0]), spaces.of_version(versions[-1])
    has_two, is_extended = first is not newest and entry.items > 0, reads_extended(newest.about.version, entry.lang)
    has_own, inventory = False, None
    if step.glosses[name] and (has_two or not is_extended):
        contents = with_candidates(contents, name, wordnet)
        has_own = contents.candidates(name) is not None
    if step.glosses[name] and is_extended:
        before = model.datasets.get(name, Coverage()).inventory
        contents, inventory = with_extended_candidates(contents, name, before, wordnet)
    has_candidates = inventory is not None if is_extended else has_own
    coverage = replace(coverage, space=newest.name, has_candidates=has_candidates, inventory=inventory)
    if has_two:
        coverage = replace(coverage, earlier_space=first.name, has_earlier_candidates=has_own)
    return contents, coverage


def planned_coverage(contents: Contents, step: EncodeModel, model: ModelEntry, name: str, begun: Coverage) -> Coverage:
    """It adds to `begun`, from space_coverage, and lacks the counts that only encoding can tell."""
    entry, earlier = contents.manifest.datasets[name], model.datasets.get(name, Coverage())
    # A model with no space stands in for it with the papers' methods.
    is_only_tagged = name in step.only_tagged and begun.has_candidates
    glossary = contents.glossary(name) if step.glosses[name] and not is_only_tagged else None
    is_current, sense_index = earlier.dataset_id == entry.id, None
    keep = EMBEDDINGS if name in step.embedded else LAYERS
    if glossary and keep == LAYERS:
        sense_index = (is_current and earlier.sense_index) or sense_index_name(glossary)
    is_large = not entry.items and len(contents.dataset(name).uses) >= use_index.LEAST_USES
    return replace(
        begun,
        dataset_id=entry.id,
        has_glosses=glossary is not None,
        sense_index=sense_index,
        gloss_template=gloss_template(glossary.copula, model.left_to_right) if glossary else None,
        use_index=((is_current and earlier.use_index) or entry.records) if is_large and keep == LAYERS else None,
        keep=keep,
    )


def finished_coverage(vectors: StoredVectors, planned: Coverage) -> tuple[Coverage, list[int]]:
    """Makes its search indexes. Also returns the lines of the targets that have only unknown tokens."""
    if vectors.glossary:
        vectors.ensure_sense_index()
    vectors.ensure_use_index()
    dataset, flags = vectors.dataset, vectors.use_flags()
    coverage = replace(
        planned,
        cut_texts=len(np.unique(dataset.uses.rows["text"][flags["cut"]])),
        unknown_targets=int(flags["unknown"][dataset.sides().ravel() if dataset.items else slice(None)].sum()),
    )
    return coverage, np.unique(dataset.uses.rows["line"][flags["unknown"]]).tolist()


def warn_of_poor_vectors(name: str, source: str, model: str, coverage: Coverage, unknown_lines: list[int]) -> None:
    if coverage.cut_texts:
        message = "%s: %d texts are longer than %s allows, and were cut to a window around their targets."
        log.warning(message, name, coverage.cut_texts, model)
    if unknown_lines:
        message = "%s: %s reads some targets as unknown tokens only, so their vectors say little. See line %s."
        log.warning(message, source, model, some_of(unknown_lines, 10))
