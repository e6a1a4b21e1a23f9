"""Everything that reads users' files, WordNet or models. Only the names in `__all__` are public."""

from typing import TYPE_CHECKING

from ctxsim.query.imports import on_first_use

if TYPE_CHECKING:
    from ctxsim.indexer.building.api import build
    from ctxsim.indexer.evaluation import evaluate
    from ctxsim.indexer.fitting.api import fit_space
    from ctxsim.indexer.labels.api import label
    from ctxsim.indexer.scoring.compare import compare
    from ctxsim.indexer.scoring.loaded import LoadedScorer, load
    from ctxsim.indexer.scoring.neighbours import neighbours
    from ctxsim.indexer.scoring.tags import senses, tag

__all__ = ["LoadedScorer", "build", "compare", "evaluate", "fit_space", "label", "load", "neighbours", "senses", "tag"]
__getattr__ = on_first_use(
    __name__,
    LoadedScorer="scoring.loaded",
    build="building.api",
    compare="scoring.compare",
    evaluate="evaluation",
    fit_space="fitting.api",
    label="labels.api",
    load="scoring.loaded",
    neighbours="scoring.neighbours",
    senses="scoring.tags",
    tag="scoring.tags",
)
