"""The charts of pairs' scores."""

from typing import Any

from ctxsim.query.arguments import Row
from ctxsim.query.figures.drawing import COLOURS, Chart, data, marks, on
from ctxsim.query.output.formatting import readable

SIZE = {"width": 330, "height": 200}
LEVEL = {"labelAngle": 0, "labelOverlap": True}
# Left to itself, Vega rounds the label of a scale that has just one value to a whole number.
NUMBERS = ".3~f"


def _score(field: str, title: str = "score", **properties: Any) -> Chart:
    return on(f"{field}:Q", title=title, scale={"zero": False}, axis={"format": NUMBERS}, **properties)


def _side_by_side(rows: list[Row], field: str, panel: Chart, sort: str = "ascending", free: str = "") -> Chart:
    """`free` names the axes on which each panel has its own scale."""
    scales = {"resolve": {"scale": dict.fromkeys(free, "independent")}}
    return data(rows) | {"facet": {"column": on(f"{field}:N", sort=sort)}, "spec": panel} | scales


def heatmap(rows: list[Row]) -> Chart:
    """rows(dataset, layer, metric, value)"""
    low, high = (extreme(row["value"] for row in rows) for extreme in (min, max))
    cells = {"x": on("layer:O", axis=LEVEL), "y": on("dataset:N", title=None, sort=None)}
    colour = on("value:Q", title=None, scale={"scheme": "blues", "domain": [low, high]}, legend={"format": NUMBERS})
    ink = {"condition": {"test": f"datum.value > {0.4 * low + 0.6 * high}", "value": "white"}, "value": "black"}
    layers = [
        marks("rect", cells | {"color": colour}),
        marks("text", cells | {"text": on("value:Q", format=".2f"), "color": ink}, fontSize=9),
    ]
    return data(rows) | {
        "facet": {"row": on("metric:N", header={"labelAngle": 0, "labelAlign": "left"})},
        "spec": {"layer": layers, "width": {"step": 34}, "height": {"step": 22}},
    }


def curves(rows: list[Row], x: str, series: str, y_title: str = "score", shapes: str | None = None) -> Chart:
    """rows(metric, value, `x`, `series`)"""
    lines = {"x": on(f"{x}:O", axis=LEVEL), "y": _score("value", y_title), "color": on(f"{series}:N", title=None)}
    if shapes:
        lines |= {"shape": on(f"{shapes}:N", title=None, scale={"range": ["cross", "circle"]})}
        lines |= {"detail": on(f"{shapes}:N")}
    return _side_by_side(rows, "metric", marks("line", lines, point={"size": 45 if shapes else 14}) | SIZE)


def groups_by_layer(rows: list[Row], column: str) -> Chart:
    """rows(value, layer, mean, ci_low, ci_high, spearman, spearman_low, spearman_high)"""
    panels = {"mean score": ("mean", "ci_low", "ci_high"), "Spearman": ("spearman", "spearman_low", "spearman_high")}
    points = [
        {"panel": panel, "group": row["value"] or "(empty)", "layer": row["layer"]}
        | {"middle": row[middle], "low": row[low], "high": row[high]}
        for panel, (middle, low, high) in panels.items()
        for row in rows
        if row[middle] is not None
    ]
    groups = {
        "x": on("layer:O", axis=LEVEL),
        "color": on("group:N", title=readable(column), legend={"symbolOpacity": 1}),
    }
    bands = marks("area", groups | {"y": _score("low", stack=None), "y2": {"field": "high"}}, opacity=0.15)
    lines = marks("line", groups | {"y": _score("middle")}, point={"size": 14})
    return _side_by_side(points, "panel", {"layer": [bands, lines]} | SIZE, "descending", free="y")


def intervals(rows: list[Row]) -> Chart:
    """rows(system, metric, value, ci_low, ci_high, published, winner)"""
    shown = {"measured": "value", "published": "published", "best official": "winner"}
    scale = {"domain": list(shown), "range": [*COLOURS[:2], "#777"]}
    legend = {"title": None, "values": [kind for kind, key in shown.items() if any(row[key] for row in rows)]}

    def at(field: str, kind: str) -> Chart:
        colour = {"datum": kind, "scale": scale, "legend": legend}
        return {"x": _score(field), "y": on("system:N", title=None), "color": colour}

    layers = [
        marks("tick", at("winner", "best official"), thickness=1.5, size=20, opacity=1),
        marks("rule", at("ci_low", "measured") | {"x2": {"field": "ci_high"}}, size=2),
        marks("circle", at("value", "measured"), size=70, opacity=1),
        marks("tick", at("published", "published"), thickness=3, opacity=1),
    ]
    return _side_by_side(rows, "metric", {"layer": layers, "width": 330, "height": {"step": 20}})


def scatter(rows: list[Row]) -> Chart:
    """rows(kind, gold, predicted)"""
    axes = {"x": _score("gold", "gold"), "y": _score("predicted", "predicted")}
    points = marks("circle", axes, size=22, opacity=0.5, color=COLOURS[0]) | {"width": 300, "height": 260}
    return _side_by_side(rows, "kind", points, "descending", free="xy")


def histogram(rows: list[Row]) -> Chart:
    """rows(predicted)"""
    across = on("predicted:Q", bin={"maxbins": 20}, title="predicted", axis={"format": NUMBERS})
    return (
        data(rows) | marks("bar", {"x": across, "y": {"aggregate": "count", "title": "pairs"}}, color=COLOURS[0]) | SIZE
    )
