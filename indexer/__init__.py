"""Everything that reads users' files, WordNet or models. Only the names in `__all__` are public."""

from typing import TYPE_CHECKING

from ctxsim.query.api.imports import on_first_use

if TYPE_CHECKING:
    from ctxsim.indexer.building.api import build
    from ctxsim.indexer.labelling.api import label
    from ctxsim.indexer.questions.compare import compare
    from ctxsim.indexer.questions.evaluate import evaluate
    from ctxsim.indexer.questions.neighbours import neighbours
    from ctxsim.indexer.questions.tag import senses, tag
    from ctxsim.indexer.serving.loaded import LoadedScorer, load
    from ctxsim.indexer.spaces.fitting import fit_space

__all__ = ["LoadedScorer", "build", "compare", "evaluate", "fit_space", "label", "load", "neighbours", "senses", "tag"]
__getattr__ = on_first_use(
    __name__,
    LoadedScorer="serving.loaded",
    build="building.api",
    compare="questions.compare",
    evaluate="questions.evaluate",
    fit_space="spaces.fitting",
    label="labelling.api",
    load="serving.loaded",
    neighbours="questions.neighbours",
    senses="questions.tag",
    tag="questions.tag",
)
