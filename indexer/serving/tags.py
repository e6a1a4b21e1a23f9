"""The senses of uses, from a loaded model that has a sense space."""

from collections.abc import Iterator

import numpy as np

from ctxsim.indexer.serving.engine import Engine
from ctxsim.query.api.arguments import Row
from ctxsim.query.inspection.tags import naming_tagger, tell
from ctxsim.query.records.datasets import Dataset
from ctxsim.query.scoring.scorer import Scorer
from ctxsim.query.scoring.space import accuracy_note


def ranked_senses(scorer: Scorer, top: int | None) -> Iterator[list[Row]]:
    """For each use, its `top` likeliest senses, as `use_senses` has them."""
    assert scorer.source.candidates
    senses, tags = scorer.source.candidates.rows, scorer.tagger.tag(np.arange(len(scorer.dataset.uses)))
    for rows, probabilities in zip(tags.rows, tags.probabilities, strict=True):
        order = [column for column in np.argsort(-probabilities, kind="stable") if rows[column] >= 0][:top]
        yield [
            {
                "rank": rank,
                "synset": senses[rows[column]].synset,
                "sense_key": senses[rows[column]].key,
                "probability": float(probabilities[column]),
                "definition": senses[rows[column]].definition,
            }
            for rank, column in enumerate(order, 1)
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


def senses_of(engine: Engine, dataset: Dataset, origin: object, top: int | None) -> Iterator[list[Row]]:
    engine.wordnet  # noqa: B018  (refuses a language that has none)
    for part in engine.uses_in_parts(dataset):
        texts = engine.look_up(part, origin, (), tags=True)
        model = tagging_model(engine)
        yield from ranked_senses(engine.scorer(model, engine.layers(model, with_space=True), texts), top)
