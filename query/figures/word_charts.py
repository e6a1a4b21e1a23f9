"""The charts of one word: its senses along a series or across groups, and a map of its uses."""

import math
import textwrap
from typing import NamedTuple

from ctxsim.query.arguments import Row
from ctxsim.query.change.timeline import Timeline
from ctxsim.query.figures.drawing import FAINT, GREY, Chart, data, marks, on
from ctxsim.query.output.formatting import readable

SHARE, RATE = "Share of the word's uses", "Uses per million words"
LINE_PANEL = {"width": 350, "height": 64}
DOTS_WIDTH, NARROWEST_DOTS, WIDEST_DOTS = 720, 125, 240
LETTERS_BESIDE, LETTERS_ABOVE, MOST_LINES = 34, 24, 4
MOST_GROUPS_LEVEL = 3
MAPS_WIDTH, MOST_MAPS, MOST_MAPS_ACROSS = 760, 12, 4
CLICKABLE = {"href": {"field": "mark"}, "description": {"field": "about"}}
ONCE = {"transform": [{"sample": 1}]}
INK = {"field": "colour", "type": "nominal", "scale": None}


class Cut(NamedTuple):
    """A change point and its interval, on a Timeline."""

    at: float
    low: float
    high: float


def heading(name: str, definition: str, is_beside: bool) -> str:
    """Of a sense's panels. Its lines are parted by a bar, as a chart's text cannot hold a line break."""
    width = LETTERS_BESIDE if is_beside else LETTERS_ABOVE
    lines = [line for text in (name, definition) for line in textwrap.wrap(readable(text).replace("|", "¦"), width)]
    return "|".join(lines[:MOST_LINES]) + " …" * (len(lines) > MOST_LINES)


def highest_drawn(measure: str, points: list[Row]) -> float:
    """A wide interval is cut off, so that it does not flatten all the others."""
    highest = max(point["value"] for point in points)
    return 1 if measure == SHARE else min(max(point["high"] or 0 for point in points), 1.6 * highest) or highest or 1


def _scale(measure: str, points: list[Row]) -> Chart:
    top = max(highest_drawn(measure, points), *(point["value"] for point in points))
    axis = {"format": ".0%" if measure == SHARE else ",.3~r", "tickCount": 2, "title": None, "labelFlush": True}
    return {"scale": {"domain": [0, round(top, 6)], "clamp": True, "nice": True}, "axis": axis}


def _dots(where: Chart) -> Chart:
    """One that has no interval is hollow."""
    fill = {"condition": {"test": "!isValid(datum.low)", "value": "white"}, **INK}
    return marks("point", where | CLICKABLE | {"stroke": INK, "fill": fill}, size=36, opacity=1, strokeWidth=1.3)


def _heading(x: int, y: int, align: str) -> Chart:
    """Placed from a panel's top left corner."""
    return marks("text", {"text": {"field": "heading"}}, x=x, y=y, align=align, baseline="top", lineBreak="|") | ONCE


def _panels(points: list[Row], facet: str, title: str, panel: Chart) -> Chart:
    """One for each sense."""
    about = {"text": title, "fontSize": 12, "anchor": "end" if facet == "row" else "start"}
    by_sense = {facet: on("position:O", header=None)}
    return data(points) | {"facet": by_sense, "spec": panel, "spacing": 18, "bounds": "flush", "title": about}


def along_a_series(measures: dict[str, list[Row]], timeline: Timeline, column: str, cut: Cut | None) -> Chart:
    """A row of panels for each sense, from points(heading, position, colour, group, value, low, high, mark, about)."""
    axis: Chart = {"format": "d", "tickCount": 6, "tickMinStep": 1}
    names = {timeline.middle(group): readable(group) for group in timeline.spans}
    if not timeline.has_years:
        axis = {"values": list(names), "labelExpr": "names[indexof(ticks, datum.value)]", "labelOverlap": "greedy"}
    across = on(
        "x:Q",
        title=readable(column),
        axis=axis | {"grid": False},
        scale={"domain": timeline.ends, "nice": False, "zero": False, "padding": 6},
    )
    charts: list[Chart] = []
    for measure, points in measures.items():
        up = _scale(measure, points)
        band = {"x": across, "y": on("low:Q", **up), "y2": {"field": "high"}, "color": INK}
        line = {"x": across, "y": on("value:Q", **up)}
        layers = [
            *(_change_point(cut) if cut else ()),
            *_course(line, band, timeline, points),
            _dots(line),
            *(() if charts else [_heading(-44, 0, "right")]),
        ]
        placed = [
            point
            | {"x": timeline.middle(point["group"])}
            | dict(zip(("start", "end"), timeline.spans[point["group"]], strict=True))
            for point in points
        ]
        charts.append(_panels(placed, "row", measure, {"layer": layers} | LINE_PANEL))
    parameters = [{"name": "ticks", "value": list(names)}, {"name": "names", "value": list(names.values())}]
    return {"hconcat": charts, "spacing": 26, "params": parameters}


def _course(line: Chart, band: Chart, timeline: Timeline, points: list[Row]) -> list[Chart]:
    """A slope between a few long periods would pass for a gradual change, so each of those gets a level line."""
    if len(timeline.spans) <= MOST_GROUPS_LEVEL and all(start < end for start, end in timeline.spans.values()):
        span = {"x": line["x"] | {"field": "start"}, "x2": {"field": "end"}, "color": INK}
        return [marks("rect", band | span, opacity=0.18), marks("rule", line | span, size=2)]
    bars = [marks("rule", band, opacity=0.35)] if _has_a_lone_interval(points) else []
    return [marks("area", band, opacity=0.18), *bars, marks("line", line | {"color": INK})]


def _has_a_lone_interval(points: list[Row]) -> bool:
    """A band needs two in a row."""
    pattern = "".join("-" if point["low"] is None else "x" for point in points if point["position"] == 0)
    return "x" in pattern.split("-")


def _change_point(cut: Cut) -> list[Chart]:
    return [
        marks("rect", {"x": {"datum": cut.low}, "x2": {"datum": cut.high}}, color=GREY, opacity=0.3) | ONCE,
        marks("rule", {"x": {"datum": cut.at}}, color=FAINT, strokeDash=[4, 3], description="change point") | ONCE,
    ]


def across_groups(measures: dict[str, list[Row]], groups: dict[str, str]) -> Chart:
    """A column of panels for each sense, with a line for each group. `groups` has their labels."""
    down = on(
        "label:N",
        title=None,
        scale={"domain": list(map(readable, groups.values()))},
        axis={"grid": True, "ticks": False},
    )
    charts = []
    for measure, points in measures.items():
        across, senses = _scale(measure, points), len({point["position"] for point in points})
        size = {"width": min(max(DOTS_WIDTH // senses, NARROWEST_DOTS), WIDEST_DOTS), "height": {"step": 15}}
        interval = marks(
            "rule", {"y": down, "x": on("low:Q", **across), "x2": {"field": "high"}, "color": INK}, size=1.5
        )
        layers = [interval, _dots({"y": down, "x": on("value:Q", **across)}), _heading(0, -13 * MOST_LINES - 4, "left")]
        labelled = [point | {"label": groups[point["group"]]} for point in points]
        charts.append(_panels(labelled, "column", measure, {"layer": layers} | size))
    return {"vconcat": charts, "spacing": 22}


def use_map(points: list[Row], colours: dict[str, str], groups: list[str]) -> Chart:
    """points(x, y, group, category, mark, about), with a panel for each group if there are few."""
    has_panels = 1 < len(groups) <= MOST_MAPS
    across = math.ceil(len(groups) / math.ceil(len(groups) / MOST_MAPS_ACROSS)) if has_panels else 1
    side = MAPS_WIDTH // max(across, 2)
    # One scale for both axes, so that distances can be compared.
    ends = {axis: [end(point[axis] for point in points) for end in (min, max)] for axis in "xy"}
    reach = 0.53 * max(high - low for low, high in ends.values()) or 1
    domains = {axis: [(low + high) / 2 - reach, (low + high) / 2 + reach] for axis, (low, high) in ends.items()}
    axes = {
        axis: on(f"{axis}:Q", axis=None, scale={"domain": domains[axis], "nice": False, "zero": False}) for axis in "xy"
    }
    scale = {"domain": list(map(readable, colours)), "range": list(colours.values())}
    colour = on("category:N", title=None, scale=scale, legend={"orient": "bottom", "columns": 4})
    panel = marks("circle", axes | CLICKABLE | {"color": colour}, size=30, opacity=0.8) | {
        "width": side,
        "height": side,
    }
    if not has_panels:
        return data(points) | panel
    placed = [point | {"position": groups.index(point["group"])} for point in points]
    by_group = on("group:N", sort={"field": "position", "op": "min"}, header={"labelLimit": side})
    return data(placed) | {"facet": by_group, "columns": across, "spec": panel, "spacing": 8}
