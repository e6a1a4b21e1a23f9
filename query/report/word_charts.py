"""The charts of a word's page."""

from typing import Any

import altair as alt

from ctxsim.query.api.arguments import Row
from ctxsim.query.exporting.formatting import readable
from ctxsim.query.report.charts import chart_of, styled

OTHERS = "others"
# Okabe and Ito's, which colour-blind readers can tell apart.
COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"]
GREY = "#c4c9d0"
MAPS_ACROSS = 6


def _colour(kinds: list[str]) -> Any:
    scale = alt.Scale(domain=[*map(readable, kinds), OTHERS], range=[*COLOURS[: len(kinds)], GREY])
    return alt.Color("kind:N", title=None, scale=scale, legend=alt.Legend(symbolOpacity=1))


def _bars(rows: list[Row], kinds: list[str]) -> Any:
    share = alt.X("share:Q", title=None, axis=alt.Axis(format="%", tickCount=5), scale=alt.Scale(domain=[0, 1]))
    bars = chart_of(rows, 440, alt.Step(22)).mark_bar()
    return bars.encode(share, alt.Y("group:N", title=None, sort=None), _colour(kinds), alt.Order("order:Q"))


def shares(rows: list[Row], kinds: list[str]) -> Any:
    """rows(group, kind, order, share)"""
    return styled(_bars(rows, kinds))


def clusters(rows: list[Row], kinds: list[str], points: list[Row]) -> Any:
    """The same, above points(x, y, group, kind)."""
    positions = {group: position for position, group in enumerate(dict.fromkeys(row["group"] for row in rows))}
    side = 150 if len(positions) > 3 else 240
    dots = chart_of([point | {"position": positions[point["group"]]} for point in points], side, side)
    dots = dots.mark_circle(size=26, opacity=0.7).encode(
        alt.X("x:Q", axis=None), alt.Y("y:Q", axis=None), _colour(kinds)
    )
    in_order = alt.EncodingSortField("position", op="min")
    maps = dots.facet(alt.Facet("group:N", title=None, sort=in_order), columns=MAPS_ACROSS, spacing=8)
    return styled(alt.vconcat(_bars(rows, kinds), maps))
