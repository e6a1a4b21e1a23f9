"""What each view of the explorer shows, from one snapshot, by the code behind the commands and the report."""

from ctxsim.query.change.grouping import Grouping
from ctxsim.query.change.groups import Comparison
from ctxsim.query.figures.drawing import drawn
from ctxsim.query.figures.parts import Figure
from ctxsim.query.figures.word_figures import ALL_USES, UseFilter
from ctxsim.query.results.rankings import Ranking
from ctxsim.query.results.snapshots import open_snapshot
from ctxsim.query.senses.concordance import Selection
from ctxsim.query.store.database import prepare_connections, small_queries
from ctxsim.query.store.layout import Layout
from ctxsim.query.store.reading import Snapshot

__all__ = [
    "ALL_USES",
    "Comparison",
    "Figure",
    "Grouping",
    "Layout",
    "Ranking",
    "Selection",
    "Snapshot",
    "UseFilter",
    "drawn",
    "open_snapshot",
    "prepare_connections",
    "small_queries",
]
