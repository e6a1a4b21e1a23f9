"""A figure as SVG, PNG or PDF."""

import functools
import json

import vl_convert

from ctxsim.query.figures.parts import Drawing, Figure
from ctxsim.query.figures.templates import macros
from ctxsim.query.figures.word_charts import LETTER_WIDTH
from ctxsim.query.output.formatting import readable

FIGURE_FORMATS = ("svg", "png", "pdf")
PNG_SCALE = 2
METHOD_STYLE = {"anchor": "start", "fontSize": 11, "fontWeight": "normal", "color": "#56616f", "offset": 10}
FIGURES_KEPT = 16


def drawn(figure: Figure, kind: str = "svg", with_method: bool = True) -> bytes:
    method = readable(figure.method) if with_method else ""
    if not isinstance(figure.chart, Drawing):
        title = {"title": {"text": method, **METHOD_STYLE}} if method else {}
        return _converted(json.dumps(figure.chart.to_dict(validate=False) | title), kind)
    width = max(figure.chart.width, LETTER_WIDTH * len(method))
    svg = str(macros("word_charts.html").image(figure.chart, width, method))
    if kind == "svg":
        return svg.encode()
    return vl_convert.svg_to_pdf(svg) if kind == "pdf" else vl_convert.svg_to_png(svg, scale=PNG_SCALE)


@functools.lru_cache(FIGURES_KEPT)
def _converted(spec: str, kind: str) -> bytes:
    if kind == "pdf":
        return vl_convert.vegalite_to_pdf(spec, allowed_base_urls=[])
    if kind == "png":
        return vl_convert.vegalite_to_png(spec, scale=PNG_SCALE, allowed_base_urls=[])
    return vl_convert.vegalite_to_svg(spec, allowed_base_urls=[]).encode()
