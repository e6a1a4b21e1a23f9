"""`ctxsim report`: one HTML file with no scripts and no links out, and its figures and tables as files."""

import base64
import re
from pathlib import Path

import jinja2

from ctxsim.query.errors import unknown
from ctxsim.query.figures.drawing import FIGURE_FORMATS, drawn
from ctxsim.query.output import formatting
from ctxsim.query.output.overwriting import write_outputs
from ctxsim.query.pages import analyses, items, systems
from ctxsim.query.pages.parts import Section, add_parts
from ctxsim.query.report import words
from ctxsim.query.report.methods import Analysis, methods
from ctxsim.query.store.reading import Snapshot

TABLE_FORMATS = {"markdown": (".md", formatting.markdown), "latex": (".tex", formatting.latex)}

environment = jinja2.Environment(loader=jinja2.PackageLoader(__package__, ""), autoescape=True)
environment.filters["svg"] = lambda figure: base64.b64encode(drawn(figure, "svg")).decode()
add_parts(environment)


def write_report(
    snapshot: Snapshot, out: Path, assets: Path | None, figures: str, tables: str, pages: words.WordPages
) -> list[Path]:
    if figures not in FIGURE_FORMATS:
        raise unknown("figure format", figures, FIGURE_FORMATS)
    if tables not in TABLE_FORMATS:
        raise unknown("table format", tables, TABLE_FORMATS)
    analyses.check_columns(snapshot, pages.columns)
    datasets = [snapshot.manifest.dataset(pages.dataset)] if pages.dataset else list(snapshot.manifest.datasets)
    shown: list[Analysis] = []
    sections = [
        *words.sections(snapshot, pages, shown),
        systems.systems(snapshot, datasets),
        analyses.senses(snapshot, datasets),
        analyses.by_columns(snapshot, datasets, pages.columns),
        analyses.layers(snapshot, datasets),
        analyses.sweeps(snapshot, datasets),
        items.predictions(snapshot, datasets),
        analyses.provenance(snapshot, datasets),
    ]
    sections = [section for section in sections if section.figures or section.tables]
    page = environment.get_template("page.html").render(sections=sections, methods=methods(snapshot, datasets, shown))
    outputs = {out: page.encode()} | (_assets(sections, assets, figures, tables) if assets else {})
    write_outputs(outputs)
    return list(outputs)


def _assets(sections: list[Section], folder: Path, figures: str, tables: str) -> dict[Path, bytes]:
    suffix, write_table = TABLE_FORMATS[tables]
    made = [(figure.name, f".{figures}", drawn(figure, figures)) for section in sections for figure in section.figures]
    for table in (table for section in sections for table in (section.summary, *section.tables) if table):
        rows = [{column: cell for column, cell in row.items() if column != words.TREND} for row in table.rows]
        made.append((table.name, suffix, write_table(*formatting.columns_of(rows)).encode()))
    assets: dict[Path, bytes] = {}
    for name, ending, content in made:
        stem = re.sub(r"[^a-z0-9_]+", "-", name.lower())[:100].strip("-")
        if folder / f"{stem}{ending}" in assets:
            stem += f"-{len(assets)}"
        assets[folder / f"{stem}{ending}"] = content
    return assets
