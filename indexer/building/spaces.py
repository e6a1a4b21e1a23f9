"""Which sense spaces a model gets in a build."""

import logging

from ctxsim.indexer.building.plan import EncodeModel, Role
from ctxsim.indexer.spaces.library import Spaces, find_spaces, known_spaces
from ctxsim.query.inspection.summary import layer_ranges
from ctxsim.query.store.contents import Contents
from ctxsim.query.store.manifest import ModelEntry
from ctxsim.query.store.vectors import load_space

log = logging.getLogger(__name__)


def needs_signature(step: EncodeModel, known: ModelEntry) -> bool:
    """Whether a model from format 1 must be loaded to tell if a space is its own."""
    if known.signature or not step.spaces or step.role is Role.UPKEEP or find_spaces(known):
        return False
    return any(space.width == known.width for space in known_spaces())


def spaces_for_build(contents: Contents, step: EncodeModel, model: ModelEntry) -> Spaces | None:
    """An index keeps a copy of its space. Only a build that asks for the model takes one that was fitted since."""
    if not step.spaces:
        return None
    spaces = find_spaces(model)
    if not (spaces and spaces.are_shipped) and (kept := _kept(contents, step, model)):
        if not spaces or step.role is Role.UPKEEP:
            spaces = kept
        elif spaces.first.name != kept.first.name:
            message = "%s has a newly fitted sense space. The senses and scores from its earlier one go."
            log.warning(message, step.name)
    if spaces and step.role is not Role.UPKEEP and not set(spaces.layers) <= set(model.layers):
        message = "%s goes without its sense space, which needs --layers %s."
        log.warning(message, step.name, layer_ranges(spaces.layers))
    return spaces


def _kept(contents: Contents, step: EncodeModel, model: ModelEntry) -> Spaces | None:
    known = contents.manifest.models.get(step.name)
    is_same = known and known.revision == model.revision and not (model.marks or model.prefix)
    if known and is_same and known.space and (contents.layout.spaces / known.space).exists():
        space = load_space(contents.layout.spaces / known.space)
        return Spaces(space, space)
    return None
