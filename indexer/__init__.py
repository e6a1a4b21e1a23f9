"""Everything that reads users' files, WordNet or models. Only the names in `__all__` are public."""

from typing import TYPE_CHECKING

from ctxsim.query.plugins import on_first_use

if TYPE_CHECKING:
    from ctxsim.indexer.building.api import build
    from ctxsim.indexer.comparing import compare
    from ctxsim.indexer.evaluation import evaluate
    from ctxsim.indexer.searching import neighbours
    from ctxsim.indexer.serving.loaded import LoadedScorer, load
    from ctxsim.indexer.spaces.fitting import fit_space
    from ctxsim.indexer.tagging import senses

__all__ = ["LoadedScorer", "build", "compare", "evaluate", "fit_space", "load", "neighbours", "senses"]
__getattr__ = on_first_use(
    __name__,
    LoadedScorer="serving.loaded",
    build="building.api",
    compare="comparing",
    evaluate="evaluation",
    fit_space="spaces.fitting",
    load="serving.loaded",
    neighbours="searching",
    senses="tagging",
)
