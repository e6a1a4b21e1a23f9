"""What a model holds of a data set: as planned, with its sense space, and as found once its vectors are stored."""

import logging
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from ctxsim.indexer.building.look_up import with_candidates, with_extended_candidates
from ctxsim.indexer.building.plan import EncodeModel, Needs, Role
from ctxsim.indexer.spaces import library
from ctxsim.query.arguments import layer_ranges
from ctxsim.query.errors import some_of
from ctxsim.query.store import use_index
from ctxsim.query.store.contents import Contents
from ctxsim.query.store.manifest import LAYERS, BuildState, ModelEntry
from ctxsim.query.store.vectors import StoredVectors, load_space, sense_index_name
from ctxsim.query.vectors.space import SenseSpace
from ctxsim.query.wordnet.senses import gloss_template

log = logging.getLogger(__name__)


class Spaces(NamedTuple):
    """The sense space that a new data set gets under a model, and that of each data set in a step."""

    usual: SenseSpace | None
    of_datasets: dict[str, SenseSpace]


def needs_signature(step: EncodeModel, known: ModelEntry) -> bool:
    """Whether a model from format 1, which stored none, must be loaded to tell if a space is its own."""
    wants_space = any(needs.space for needs in step.datasets.values())
    if known.signature or not wants_space or step.role is Role.UPKEEP or library.find_space(known):
        return False
    return any(space.width == known.width for space in library.known_spaces())


def choose_spaces(contents: Contents, step: EncodeModel, model: ModelEntry) -> Spaces:
    """A data set keeps the index's copy of its space.

    It takes a newer one that comes with ctxsim only for a built-in system, and one that the user has fitted since
    whenever the model is asked for.
    """
    if not (wanting := [name for name, needs in step.datasets.items() if needs.space]):
        return Spaces(None, {})
    known = contents.manifest.models.get(step.name)
    if not known or known.revision != model.revision or model.marks or model.prefix:
        known = replace(model, space=None, datasets={})

    def kept(name: str | None) -> SenseSpace | None:
        return load_space(contents.layout.spaces / name) if name and (contents.layout.spaces / name).exists() else None

    found = library.find_space(model)
    is_shipped = found in library.shipped_spaces()
    is_fitted = bool(found) and not is_shipped and step.role is not Role.UPKEEP
    if not (usual := found if is_shipped or is_fitted else kept(known.space) or found):
        return Spaces(None, {})
    before = {name: known.datasets.get(name, BuildState()).space for name in wanting}
    spaces = {
        name: usual if is_fitted or step.datasets[name].newest_space else kept(before[name]) or usual
        for name in wanting
    }
    if changed := [name for name in wanting if before[name] not in (None, spaces[name].name)]:
        message = "%s has a %s sense space. The senses and scores that its earlier one gave to %s go."
        log.warning(message, step.name, "newly fitted" if is_fitted else "newer", ", ".join(changed))
    if step.role is not Role.UPKEEP and not set(usual.about.layers) <= set(model.layers):
        log.warning(
            "%s goes without its sense space, which needs --layers %s.", step.name, layer_ranges(usual.about.layers)
        )
    return Spaces(
        usual, {name: space for name, space in spaces.items() if set(space.about.layers) <= set(model.layers)}
    )


def space_state(
    contents: Contents, name: str, needs: Needs, before: BuildState, space: SenseSpace | None, wordnet: Path | None
) -> tuple[Contents, BuildState]:
    """The contents with the senses that a data set's space needs, and the fields of its state about them."""
    build_state = BuildState(wants_space=needs.space, space=space.name if space else None)
    if not (space and needs.senses):
        return contents, build_state
    if contents.manifest.datasets[name].lang == "en":
        contents = with_candidates(contents, name, wordnet)
        return contents, replace(build_state, has_candidates=contents.candidates(name) is not None)
    # Before format 4 a data set could be tagged from its own inventory, and those tags stay while its space does.
    if before.has_candidates and not before.inventory and before.space == space.name and contents.candidates(name):
        return contents, replace(build_state, has_candidates=True)
    contents, inventory = with_extended_candidates(contents, name, before.inventory, wordnet)
    return contents, replace(build_state, has_candidates=inventory is not None, inventory=inventory)


def planned_state(contents: Contents, name: str, needs: Needs, model: ModelEntry, begun: BuildState) -> BuildState:
    """It adds to `begun`, from space_state, and lacks the counts that only encoding can tell."""
    entry, earlier = contents.manifest.datasets[name], model.datasets.get(name, BuildState())
    # A model with no space stands in for it with the papers' methods.
    is_only_tagged = needs.only_tagged and begun.has_candidates
    first_senses = contents.first_senses(name) if needs.senses and not is_only_tagged else None
    is_current, sense_index, keep = earlier.dataset_id == entry.id, None, needs.keep
    if first_senses and keep == LAYERS:
        sense_index = (is_current and earlier.sense_index) or sense_index_name(first_senses)
    is_large = not entry.items and len(contents.dataset(name).uses) >= use_index.LEAST_USES
    return replace(
        begun,
        dataset_id=entry.id,
        has_glosses=first_senses is not None,
        sense_index=sense_index,
        gloss_template=gloss_template(first_senses.copula, model.left_to_right) if first_senses else None,
        use_index=((is_current and earlier.use_index) or entry.records) if is_large and keep == LAYERS else None,
        keep=keep,
    )


def finished_state(vectors: StoredVectors, planned: BuildState) -> tuple[BuildState, list[int]]:
    """Makes its search indexes. Also returns the lines of the targets that have only unknown tokens."""
    if vectors.first_senses:
        vectors.ensure_sense_index()
    vectors.ensure_use_index()
    dataset, flags = vectors.dataset, vectors.use_flags()
    build_state = replace(
        planned,
        cut_texts=len(np.unique(dataset.uses.rows["text"][flags["cut"]])),
        unknown_targets=int(flags["unknown"][dataset.sides().ravel() if dataset.items else slice(None)].sum()),
    )
    return build_state, np.unique(dataset.uses.rows["line"][flags["unknown"]]).tolist()


def warn_of_poor_vectors(name: str, source: str, model: str, build_state: BuildState, unknown_lines: list[int]) -> None:
    if build_state.cut_texts:
        message = "%s: %d texts are longer than %s allows, and were cut to a window around their targets."
        log.warning(message, name, build_state.cut_texts, model)
    if unknown_lines:
        message = "%s: %s reads some targets as unknown tokens only, so their vectors say little. See line %s."
        log.warning(message, source, model, some_of(unknown_lines, 10))
