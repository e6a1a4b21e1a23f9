"""A figure as SVG, PNG or PDF."""

import functools
import json

import vl_convert

from ctxsim.query.figures.parts import Drawing, Figure
from ctxsim.query.figures.word_charts import as_svg
from ctxsim.query.output.formatting import readable

FIGURE_FORMATS = ("svg", "png", "pdf")
PNG_SCALE = 2
METHOD_STYLE = {"anchor": "start", "fontSize": 11, "fontWeight": "normal", "color": "#56616f", "offset": 10}
FIGURES_KEPT = 16


def drawn(figure: Figure, file_type: str = "svg", with_method: bool = True) -> bytes:
    method = list(map(readable, figure.method.splitlines())) if with_method else []
    if not isinstance(figure.chart, Drawing):
        title = {"title": {"text": method, **METHOD_STYLE}} if method else {}
        return _converted(json.dumps(figure.chart.to_dict(validate=False) | title), file_type)
    svg = as_svg(figure.chart, method)
    if file_type == "svg":
        return svg.encode()
    return vl_convert.svg_to_pdf(svg) if file_type == "pdf" else vl_convert.svg_to_png(svg, scale=PNG_SCALE)


@functools.lru_cache(FIGURES_KEPT)
def _converted(spec: str, file_type: str) -> bytes:
    if file_type == "pdf":
        return vl_convert.vegalite_to_pdf(spec, allowed_base_urls=[])
    if file_type == "png":
        return vl_convert.vegalite_to_png(spec, scale=PNG_SCALE, allowed_base_urls=[])
    return vl_convert.vegalite_to_svg(spec, allowed_base_urls=[]).encode()
