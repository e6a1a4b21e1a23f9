"""The charts of a word's page, and the overview of all words."""

import math
from typing import Any

import altair as alt

from ctxsim.query.api.arguments import Row
from ctxsim.query.exporting.formatting import readable
from ctxsim.query.report.charts import chart_of, styled

OTHERS = "others"
# Okabe and Ito's, which colour-blind readers can tell apart.
COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"]
GREY = "#c4c9d0"
MAPS_ACROSS, PANELS_ACROSS = 6, 4
OVERVIEW_SIZE = 760, 420
MOST_NAMED = 40
LETTER_SIZE = 6, 12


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


def shares_with_intervals(rows: list[Row]) -> Any:
    """rows(label, group, share, ci_low, ci_high), in their order. Each label has a panel."""
    labels = {label: position for position, label in enumerate(dict.fromkeys(row["label"] for row in rows))}
    groups = alt.Y("group:N", title=None, sort=None)
    percent = {"title": None, "axis": alt.Axis(format="%", tickCount=5), "scale": alt.Scale(domain=[0, 1])}
    panel = chart_of([row | {"position": labels[row["label"]]} for row in rows], 190, alt.Step(20))
    bars = panel.mark_bar(color=COLOURS[4]).encode(alt.X("share:Q", **percent), groups)
    margins = panel.mark_rule(strokeWidth=1.5).encode(alt.X("ci_low:Q", **percent), alt.X2("ci_high:Q"), groups)
    in_order = alt.EncodingSortField("position", op="min")
    return styled((bars + margins).facet(alt.Facet("label:N", title=None, sort=in_order), columns=PANELS_ACROSS))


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


def overview(points: list[Row]) -> Any:
    """points(word, uses, change, is_significant), in the order of their ranks"""
    uses = [0.9 * min(point["uses"] for point in points), 1.6 * max(point["uses"] for point in points)]
    highest = 1.05 * max(point["change"] for point in points) or 1
    across = alt.X("uses:Q", title="uses in the two groups", scale=alt.Scale(type="log", domain=uses, nice=False))
    up = alt.Y("change:Q", scale=alt.Scale(domain=[0, highest], nice=False))
    kinds = {True: "adjusted p < .05", False: "may be chance"}
    colour = alt.Color("kind:N", title=None, scale=alt.Scale(domain=list(kinds.values()), range=[COLOURS[0], GREY]))
    dots = chart_of([point | {"kind": kinds[point["is_significant"]]} for point in reversed(points)], *OVERVIEW_SIZE)
    names = chart_of(_named(points, uses, highest), *OVERVIEW_SIZE).mark_text(align="left", dx=5, fontSize=11)
    return styled(
        dots.mark_circle(size=18, opacity=0.7).encode(across, up, colour) + names.encode(across, up, alt.Text("word:N"))
    )


def _named(points: list[Row], uses: list[float], highest: float) -> list[Row]:
    """The first significant words, but for those whose label would cover an earlier one."""
    boxes: list[tuple[float, float, float]] = []
    named = []
    for point in [point for point in points if point["is_significant"]][:MOST_NAMED]:
        left = OVERVIEW_SIZE[0] * math.log(point["uses"] / uses[0], uses[1] / uses[0])
        right, height = left + LETTER_SIZE[0] * (len(point["word"]) + 1), OVERVIEW_SIZE[1] * point["change"] / highest
        if all(right < start or end < left or abs(height - other) > LETTER_SIZE[1] for start, end, other in boxes):
            boxes.append((left, right, height))
            named.append(point)
    return named
