"""The report's charts, in Altair. Users' text enters them as data only, never in a field name or an expression."""

from typing import Any

import altair as alt

from ctxsim.query.arguments import Row
from ctxsim.query.output.formatting import readable

LONGEST_LABEL = 400


def chart_of(rows: list[Row], width: Any = 330, height: Any = 200) -> Any:
    values = [{key: readable(cell) if isinstance(cell, str) else cell for key, cell in row.items()} for row in rows]
    return alt.Chart({"values": values}, width=width, height=height)


def styled(chart: Any) -> Any:
    return (
        chart.configure_axis(labelLimit=LONGEST_LABEL, gridColor="#eee")
        .configure_legend(labelLimit=LONGEST_LABEL)
        .configure_header(labelFontSize=12, labelFontWeight="bold")
    )


def _free(field: str, title: str | None = None) -> dict[str, Any]:
    return {"shorthand": f"{field}:Q", "title": title or field, "scale": alt.Scale(zero=False)}


def heatmap(rows: list[Row]) -> Any:
    """rows(dataset, layer, metric, value)"""
    cells = chart_of(rows, alt.Step(34), alt.Step(22)).encode(
        alt.X("layer:O", axis=alt.Axis(labelAngle=0)), alt.Y("dataset:N", title=None, sort=None)
    )
    low, high = (extreme(row["value"] for row in rows) for extreme in (min, max))
    colours = cells.mark_rect().encode(
        alt.Color("value:Q", title=None, scale=alt.Scale(scheme="blues", domain=[low, high]))
    )
    ink = alt.when(alt.datum.value > 0.4 * low + 0.6 * high).then(alt.value("white")).otherwise(alt.value("black"))
    numbers = cells.mark_text(fontSize=9).encode(alt.Text("value:Q", format=".2f"), color=ink)
    level = alt.Header(labelAngle=0, labelAlign="left")
    return styled(alt.layer(colours, numbers).facet(row=alt.Row("metric:N", title=None, header=level)))


def curves(rows: list[Row], x: str, series: str, y_title: str = "score", shapes: str | None = None) -> Any:
    """rows(metric, value, `x`, `series`)"""
    lines = chart_of(rows).mark_line(point=alt.OverlayMarkDef(size=45 if shapes else 14))
    lines = lines.encode(
        alt.X(f"{x}:O", axis=alt.Axis(labelAngle=0, labelOverlap=True)),
        alt.Y(**_free("value", y_title)),
        alt.Color(f"{series}:N", title=None),
    )
    if shapes:
        marks = alt.Shape(f"{shapes}:N", title=None, scale=alt.Scale(range=["cross", "circle"]))
        lines = lines.encode(marks, alt.Detail(f"{shapes}:N"))
    return styled(lines.facet(column=alt.Column("metric:N", title=None)))


def groups_by_layer(rows: list[Row], column: str) -> Any:
    """rows(value, layer, mean, ci_low, ci_high, spearman, spearman_low, spearman_high)"""
    panels = {"mean score": ("mean", "ci_low", "ci_high"), "Spearman": ("spearman", "spearman_low", "spearman_high")}
    points = [
        {"panel": panel, "group": row["value"] or "(empty)", "layer": row["layer"]}
        | {"middle": row[middle], "low": row[low], "high": row[high]}
        for panel, (middle, low, high) in panels.items()
        for row in rows
        if row[middle] is not None
    ]
    groups = chart_of(points).encode(
        alt.X("layer:O", axis=alt.Axis(labelAngle=0, labelOverlap=True)),
        alt.Color("group:N", title=readable(column), legend=alt.Legend(symbolOpacity=1)),
    )
    bands = groups.mark_area(opacity=0.15).encode(alt.Y(**_free("low", "score"), stack=None), alt.Y2("high:Q"))
    lines = groups.mark_line(point=alt.OverlayMarkDef(size=14)).encode(alt.Y(**_free("middle", "score")))
    side_by_side = alt.layer(bands, lines).facet(column=alt.Column("panel:N", title=None, sort="descending"))
    return styled(side_by_side.resolve_scale(y="independent"))


def intervals(rows: list[Row]) -> Any:
    """rows(system, metric, value, ci_low, ci_high, published, winner)"""
    across = chart_of(rows, 330, alt.Step(20)).encode(alt.Y("system:N", title=None))
    kinds = alt.Scale(domain=["measured", "published", "best official"], range=["#1f5fa8", "#e08214", "#777"])
    shown = {"measured": "value", "published": "published", "best official": "winner"}
    legend = alt.Legend(title=None, values=[kind for kind, key in shown.items() if any(row[key] for row in rows)])

    def coloured(kind: str) -> Any:
        return alt.ColorDatum(kind, scale=kinds, legend=legend)

    layers = alt.layer(
        across.mark_tick(thickness=1.5, size=20, opacity=1).encode(
            alt.X(**_free("winner", "score")), coloured("best official")
        ),
        across.mark_rule(size=2).encode(alt.X(**_free("ci_low", "score")), alt.X2("ci_high:Q"), coloured("measured")),
        across.mark_circle(size=70, opacity=1).encode(alt.X(**_free("value", "score")), coloured("measured")),
        across.mark_tick(thickness=3, opacity=1).encode(alt.X(**_free("published", "score")), coloured("published")),
    )
    return styled(layers.facet(column=alt.Column("metric:N", title=None)))


def scatter(rows: list[Row]) -> Any:
    """rows(kind, gold, predicted)"""
    points = chart_of(rows, 300, 260).mark_circle(size=22, opacity=0.5, color="#1f5fa8")
    grid = points.encode(alt.X(**_free("gold")), alt.Y(**_free("predicted")))
    return styled(
        grid.facet(column=alt.Column("kind:N", title=None, sort="descending")).resolve_scale(
            x="independent", y="independent"
        )
    )


def histogram(rows: list[Row]) -> Any:
    """rows(predicted)"""
    bars = chart_of(rows).mark_bar(color="#1f5fa8")
    return styled(
        bars.encode(alt.X("predicted:Q", bin=alt.Bin(maxbins=20), title="predicted"), alt.Y("count()", title="pairs"))
    )
