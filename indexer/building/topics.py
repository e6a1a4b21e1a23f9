"""The step that has a sentence encoder read a data set's short texts, and the senses of their targets."""

import logging
from contextlib import closing

from msgspec.structs import replace

from ctxsim.indexer.building.encoding import Encoding, characters, load_model
from ctxsim.indexer.building.options import BuildOptions
from ctxsim.indexer.building.steps import EncodeTopics
from ctxsim.query.errors import ModelError
from ctxsim.query.records.targets import Targets
from ctxsim.query.senses.tag_tables import tagging_model
from ctxsim.query.store.contents import Contents
from ctxsim.query.store.manifest import Manifest, TopicState
from ctxsim.query.store.shards import ShardSet

log = logging.getLogger(__name__)


def encode_topics(contents: Contents, step: EncodeTopics, options: BuildOptions) -> Manifest:
    """The model is loaded only if a text lacks its vector."""
    dataset, name, manifest = step.dataset, step.request.name, contents.manifest
    tagger = tagging_model(manifest, dataset) if dataset in manifest.datasets else None
    if not (tagger and (short_uses := contents.short_uses(dataset, tagger))):
        return manifest
    targets, made_from = Targets.of(dict.fromkeys(short_uses.texts())), manifest.topics_made_from(dataset, tagger)
    known = manifest.topics.get(dataset, {}).get(name)
    is_as_known = known and (known.revision, known.precision) == (step.request.revision, step.request.precision)
    if known and is_as_known and not ShardSet(contents.layout.topic_shards(known, dataset)).lacking(targets):
        return manifest.with_topics(dataset, name, replace(known, made_from=made_from))
    with closing(load_model(step.request, options.ray)) as runner:
        state = TopicState(runner.facts.revision, runner.facts.precision, runner.facts.width, made_from)
        folder = contents.layout.topic_shards(state, dataset)
        missing = ShardSet(folder).lacking(targets)
        encoding = Encoding(name, options, characters(missing), layers=[runner.facts.depth])
        encoding.store(runner, folder, missing, None)
    for target, cause in encoding.failures.items():
        raise ModelError(f"{name} cannot read '{target.text[:60]}' in {dataset}: {cause}.")
    log.info("%s: read the topics of %d short texts.", name, (short_uses.weights > 0).sum())
    return manifest.with_topics(dataset, name, state)
