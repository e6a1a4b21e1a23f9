"""`ctxsim report`: one HTML file with no scripts and no links out, and its figures and tables as files."""

import base64
import re
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

import jinja2
import vl_convert

from ctxsim.query.api.errors import unknown
from ctxsim.query.exporting import formatting
from ctxsim.query.report import analyses, groups, items, systems, words
from ctxsim.query.report.parts import Figure, Section
from ctxsim.query.store.files import write_output
from ctxsim.query.store.reading import Snapshot

FIGURE_FORMATS = ("svg", "png", "pdf")
TABLE_FORMATS = {"markdown": (".md", formatting.markdown), "latex": (".tex", formatting.latex)}
PNG_SCALE = 2
METHOD_STYLE = {"anchor": "start", "fontSize": 11, "fontWeight": "normal", "color": "#56616f"}


def write_report(
    snapshot: Snapshot, out: Path, assets: Path | None, figures: str, tables: str, pages: words.WordPages
) -> list[Path]:
    if figures not in FIGURE_FORMATS:
        raise unknown("figure format", figures, FIGURE_FORMATS)
    if tables not in TABLE_FORMATS:
        raise unknown("table format", tables, TABLE_FORMATS)
    groups.check_columns(snapshot, pages.columns)
    sections = [
        *words.sections(snapshot, pages),
        systems.systems(snapshot),
        analyses.senses(snapshot),
        groups.by_columns(snapshot, pages.columns),
        analyses.layers(snapshot),
        analyses.sweeps(snapshot),
        items.predictions(snapshot),
        analyses.provenance(snapshot),
    ]
    sections = [section for section in sections if section.figures or section.tables]
    outputs = {out: _page(sections).encode()} | (_assets(sections, assets, figures, tables) if assets else {})
    for path, content in outputs.items():
        write_output(path, content)
    return list(outputs)


def _drawn(figure: Figure, kind: str = "svg") -> bytes:
    spec = figure.chart.to_dict(validate=False) | {
        "title": {"text": formatting.readable(figure.method), **METHOD_STYLE}
    }
    if kind == "pdf":
        return vl_convert.vegalite_to_pdf(spec, allowed_base_urls=[])
    if kind == "png":
        return vl_convert.vegalite_to_png(spec, scale=PNG_SCALE, allowed_base_urls=[])
    return vl_convert.vegalite_to_svg(spec, allowed_base_urls=[]).encode()


def _page(sections: list[Section]) -> str:
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters |= {"readable": formatting.readable, "svg": lambda one: base64.b64encode(_drawn(one)).decode()}
    environment.tests["bold"] = lambda cell: isinstance(cell, formatting.Bold)
    template = environment.from_string((files(__name__) / "page.html").read_text(encoding="utf-8"))
    return template.render(sections=sections, version=version("ctxsim"))


def _assets(sections: list[Section], folder: Path, figures: str, tables: str) -> dict[Path, bytes]:
    suffix, write_table = TABLE_FORMATS[tables]
    made = [(one.name, f".{figures}", _drawn(one, figures)) for section in sections for one in section.figures]
    for table in (table for section in sections for table in (section.summary, *section.tables) if table):
        made.append((table.name, suffix, write_table(*formatting.columns_of(table.rows)).encode()))
    assets: dict[Path, bytes] = {}
    for name, ending, content in made:
        stem = re.sub(r"[^a-z0-9_]+", "-", name.lower())[:100].strip("-")
        if folder / f"{stem}{ending}" in assets:
            stem += f"-{len(assets)}"
        assets[folder / f"{stem}{ending}"] = content
    return assets
