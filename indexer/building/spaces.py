"""Which sense space a model gets in a build."""

import logging

from ctxsim.indexer.building.plan import EncodeModel, Role
from ctxsim.indexer.spaces.library import find_space, known_spaces
from ctxsim.query.inspection.summary import layer_ranges
from ctxsim.query.scoring.space import SenseSpace
from ctxsim.query.store.contents import Contents
from ctxsim.query.store.manifest import ModelEntry
from ctxsim.query.store.vectors import load_space

log = logging.getLogger(__name__)


def needs_signature(step: EncodeModel, known: ModelEntry) -> bool:
    """Whether a model from format 1 must be loaded to tell if a space is its own."""
    if known.signature or not step.spaces or step.role is Role.UPKEEP or find_space(known):
        return False
    return any(space.width == known.width for space in known_spaces())


def space_for_build(contents: Contents, step: EncodeModel, model: ModelEntry) -> SenseSpace | None:
    """An index keeps a copy of its space. Only a build that asks for the model takes one that was fitted since."""
    if not step.spaces:
        return None
    known, kept = contents.manifest.models.get(step.name), None
    is_same = known and known.revision == model.revision and not (model.marks or model.prefix)
    if known and is_same and known.space and (contents.layout.spaces / known.space).exists():
        kept = load_space(contents.layout.spaces / known.space)
    space = kept if kept and step.role is Role.UPKEEP else find_space(model) or kept
    if space and kept and space.name != kept.name:
        log.warning("%s has a newly fitted sense space. The senses and scores from its earlier one go.", step.name)
    if space and step.role is not Role.UPKEEP and not set(space.about.layers) <= set(model.layers):
        message = "%s goes without its sense space, which needs --layers %s."
        log.warning(message, step.name, layer_ranges(space.about.layers))
    return space
