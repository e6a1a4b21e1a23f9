"""A figure as SVG, PNG or PDF. Every chart is a Vega-Lite specification, and vl-convert draws it with no network."""

import functools
import json
import re
import textwrap
from collections.abc import Callable
from typing import Any, NamedTuple

import vl_convert

from ctxsim.query.arguments import Row
from ctxsim.query.output.formatting import readable

Chart = dict[str, Any]

FIGURE_FORMATS = ("svg", "png", "pdf")
PNG_SCALE = 2
FIGURES_KEPT = 32
LETTERS_IN_A_NOTE = 150
# Okabe and Ito's, which colour-blind readers can tell apart, with a darker yellow and a lighter black.
COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8a7d00", "#4b3f72"]
GREY, FAINT = "#a9b0b9", "#56616f"
STYLE = {
    "font": "Helvetica, Arial, Liberation Sans, sans-serif",
    # Cutting labels to a limit would take a sixth of a chart's time.
    "axis": {"labelLimit": 0, "gridColor": "#eee", "titleFontWeight": "normal"},
    "legend": {"labelLimit": 400},
    "header": {"labelFontSize": 12, "labelFontWeight": "bold", "labelLimit": 0, "title": None},
    "range": {"category": COLOURS},
}
NOTE_STYLE = {
    "orient": "bottom",
    "anchor": "start",
    "fontSize": 11,
    "fontWeight": "normal",
    "color": FAINT,
    "offset": 12,
}
# It stands for an address, so that one drawing serves every page and file.
MARK = "https://mark.invalid/"
LINK = re.compile(rf'<a xlink:href="{re.escape(MARK)}(\d+)"[^>]*>(.*?)</a>', re.DOTALL)
TYPES = {"Q": "quantitative", "O": "ordinal", "N": "nominal"}


class Figure(NamedTuple):
    """`name` is the stem of its file. `method` is drawn below it, so that a copy still says what it shows.

    `marks` says what each mark that can be clicked stands for. Its row has its position there as `mark`.
    """

    name: str
    caption: str
    chart: Chart
    method: str
    marks: list[Any] = []


def data(rows: list[Row]) -> Chart:
    """Users' text enters a chart as data only, never in a field's name or an expression."""

    def cell(key: str, value: Any) -> Any:
        if isinstance(value, float):
            return round(value, 6)  # The order of summing changes the last digits, and must not change the file.
        if key == "mark" and value is not None:
            return f"{MARK}{value}"
        return readable(value) if isinstance(value, str) else value

    return {"data": {"values": [{key: cell(key, value) for key, value in row.items()} for row in rows]}}


def on(field: str, **properties: Any) -> Chart:
    """An encoding, from such as "share:Q"."""
    name, _, kind = field.partition(":")
    return {"field": name, "type": TYPES[kind], **properties}


def marks(kind: str, encoding: Chart, only: str | None = None, **properties: Any) -> Chart:
    """`only` is an expression that its rows must fit."""
    return {"mark": {"type": kind, **properties}, "encoding": encoding, "transform": [{"filter": only}] if only else []}


def svg_of(figure: Figure, is_bare: bool = False, link: Callable[[Any, str], str] | None = None) -> str:
    """One that `is_bare` has no caption or method. `link` puts a mark's SVG in a link, given what it stands for."""
    chart = dict(figure.chart)
    outermost = {"config": STYLE, "params": chart.pop("params", [])}
    if not is_bare:
        notes = [
            line for note in figure.method.splitlines() for line in textwrap.wrap(readable(note), LETTERS_IN_A_NOTE)
        ]
        caption = textwrap.wrap(readable(figure.caption), LETTERS_IN_A_NOTE * 2 // 3)
        chart = {"vconcat": [chart], "title": {"text": notes, **NOTE_STYLE}}
        chart = {"vconcat": [chart], "title": {"text": caption, "anchor": "start", "offset": 12}}
    svg = _converted(json.dumps(chart | outermost))
    return LINK.sub(lambda found: link(figure.marks[int(found[1])], found[2]) if link else found[2], svg)


def drawn(figure: Figure, file_type: str) -> bytes:
    """For a paper."""
    svg = svg_of(figure)
    if file_type == "svg":
        return svg.encode()
    return vl_convert.svg_to_pdf(svg) if file_type == "pdf" else vl_convert.svg_to_png(svg, scale=PNG_SCALE)


def prepare_drawing() -> None:
    """The first chart takes half a second more than the others."""
    svg_of(Figure("", "", data([{"x": 1}]) | marks("point", {"x": on("x:Q")}), "x"))


@functools.lru_cache(FIGURES_KEPT)
def _converted(specification: str) -> str:
    return vl_convert.vegalite_to_svg(specification, allowed_base_urls=[])
