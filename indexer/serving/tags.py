"""The senses of uses, from a loaded model that has a sense space."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ctxsim.indexer.serving.engine import Engine
from ctxsim.query.api.arguments import Row
from ctxsim.query.inspection.tags import naming_tagger, tell
from ctxsim.query.lexicon.senses import Sense
from ctxsim.query.records.datasets import Dataset
from ctxsim.query.scoring.scorer import Scorer
from ctxsim.query.scoring.space import accuracy_note


class Tag(NamedTuple):
    sense: Sense
    probability: float


def ranked_tags(scorer: Scorer) -> Iterator[list[Tag]]:
    """For each use, the likeliest first."""
    assert scorer.source.candidates
    senses, tags = scorer.source.candidates.rows, scorer.tagger.tag(np.arange(len(scorer.dataset.uses)))
    for rows, probabilities in zip(tags.rows, tags.probabilities, strict=True):
        order = [column for column in np.argsort(-probabilities, kind="stable") if rows[column] >= 0]
        yield [Tag(senses[rows[column]], float(probabilities[column])) for column in order]


def tag_rows(tags: list[Tag]) -> list[Row]:
    """As `use_senses` has them."""
    return [
        {"rank": rank, "synset": sense.synset, "sense_key": sense.key}
        | {"probability": probability, "definition": sense.definition}
        for rank, (sense, probability) in enumerate(tags, 1)
    ]


def tagging_model(engine: Engine) -> str:
    """The first of the recipe's models that has a space."""
    models = list(engine.requests)
    model = next(filter(engine.space, models), models[0])
    engine.required_space(model)
    return model


def tell_accuracy(engine: Engine, model: str) -> None:
    lang = engine.choice.lang
    tell(naming_tagger(model, accuracy_note(engine.required_space(model).about, lang)), lang)


def tags_of(engine: Engine, dataset: Dataset, origin: object) -> Iterator[list[Tag]]:
    engine.wordnet  # noqa: B018  (refuses a language that has none)
    for part in engine.uses_in_parts(dataset):
        texts = engine.look_up(part, origin, (), tags=True)
        model = tagging_model(engine)
        yield from ranked_tags(engine.scorer(model, engine.layers(model, with_space=True), texts))
