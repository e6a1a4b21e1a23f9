"""What each view of the explorer shows, from one snapshot, by the code behind the commands and the report."""

from ctxsim.query.inspection.comparisons import Comparison
from ctxsim.query.inspection.concordances import Selection
from ctxsim.query.report.drawing import drawn
from ctxsim.query.report.parts import Figure
from ctxsim.query.report.word_figures import Choice
from ctxsim.query.store.database import prepare_connections, small_queries
from ctxsim.query.store.layout import Layout
from ctxsim.query.store.reading import Snapshot

__all__ = [
    "Choice",
    "Comparison",
    "Figure",
    "Layout",
    "Selection",
    "Snapshot",
    "drawn",
    "prepare_connections",
    "small_queries",
]
