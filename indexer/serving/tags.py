"""The senses of uses, from a loaded model that has a sense space."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ctxsim.indexer.serving.engine import Engine
from ctxsim.query.api.arguments import Row
from ctxsim.query.inspection.tags import naming_tagger, tell
from ctxsim.query.lexicon.senses import Sense
from ctxsim.query.records.datasets import Dataset
from ctxsim.query.scoring.accuracy import accuracy_note
from ctxsim.query.scoring.scorer import Scorer


class Tag(NamedTuple):
    """`none_of_these` is the probability that the use's sense is not among its candidates."""

    sense: Sense
    probability: float
    none_of_these: float


def ranked_tags(scorer: Scorer) -> Iterator[list[Tag]]:
    """For each use, the likeliest first."""
    assert scorer.source.candidates
    senses, tags = scorer.source.candidates.rows, scorer.tagger.tag(np.arange(len(scorer.dataset.uses)))
    for rows, probabilities, listed in zip(tags.rows, tags.probabilities, tags.listed.tolist(), strict=True):
        order = [column for column in np.argsort(-probabilities, kind="stable") if rows[column] >= 0]
        yield [Tag(senses[rows[column]], listed * float(probabilities[column]), 1 - listed) for column in order]


def tag_rows(tags: list[Tag]) -> list[Row]:
    """As `ctxsim senses --dataset` has them."""
    return [
        {"rank": rank, "synset": sense.synset, "sense_key": sense.key}
        | {"probability": probability, "definition": sense.definition, "none_of_these": none_of_these}
        | ({"words": sense.words} if sense.words else {})
        for rank, (sense, probability, none_of_these) in enumerate(tags, 1)
    ]


def tagging_model(engine: Engine) -> str:
    """The first of the recipe's models that has a space."""
    models = list(engine.requests)
    model = next(filter(engine.space, models), models[0])
    engine.required_space(model)
    return model


def tell_accuracy(engine: Engine, model: str) -> None:
    lang, space = engine.choice.lang, engine.required_space(model)
    tell(naming_tagger(model, accuracy_note(space, lang, engine.lexicon().source)), lang)


def tags_of(engine: Engine, dataset: Dataset, origin: object) -> Iterator[list[Tag]]:
    engine.lexicon()  # It refuses a language that has none, before a model loads.
    for part in engine.uses_in_parts(dataset):
        texts = engine.look_up(part, origin, (), tags=True)
        model = tagging_model(engine)
        yield from ranked_tags(engine.scorer(model, engine.layers(model, with_space=True), texts))
