"""Which sense space each data set gets under a model.

A model gets one if it was named with --model, is the default, or has a space's method in a recipe. So auxbert has none.
"""

import logging
from typing import NamedTuple

from msgspec.structs import replace

from ctxsim.indexer.building.steps import EncodeModel, Role
from ctxsim.indexer.spaces import library
from ctxsim.query.arguments import layer_ranges
from ctxsim.query.store.contents import Contents
from ctxsim.query.store.manifest import BuildState, ModelEntry
from ctxsim.query.store.vectors import load_space
from ctxsim.query.vectors.space import SenseSpace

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
    if not known or (known.revision, known.handling) != (model.revision, model.handling) or model.marks or model.prefix:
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
