"""What the explorer and the report show, from one snapshot, by the code behind the commands."""

from ctxsim.query.change.background import Background, background_key
from ctxsim.query.change.grouping import Grouping
from ctxsim.query.change.groups import Comparison
from ctxsim.query.figures.drawing import Figure, drawn, prepare_drawing, svg_of
from ctxsim.query.figures.word_figures import UseFilter
from ctxsim.query.output.sheets import workbook
from ctxsim.query.results.rankings import Ranking
from ctxsim.query.results.snapshots import open_snapshot
from ctxsim.query.senses.concordance import Selection
from ctxsim.query.store.database import prepare_connections, small_queries
from ctxsim.query.store.layout import Layout
from ctxsim.query.store.reading import Snapshot

__all__ = [
    "Background",
    "Comparison",
    "Figure",
    "Grouping",
    "Layout",
    "Ranking",
    "Selection",
    "Snapshot",
    "UseFilter",
    "background_key",
    "drawn",
    "open_snapshot",
    "prepare_connections",
    "prepare_drawing",
    "small_queries",
    "svg_of",
    "workbook",
]
