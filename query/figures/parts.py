"""What a report or a page is made of."""

import functools
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import jinja2
from markupsafe import Markup

from ctxsim.query.arguments import Row


class Drawing(NamedTuple):
    """Some SVG elements, and their size in pixels."""

    width: int
    height: int
    markup: Markup


class Figure(NamedTuple):
    """`chart` is Altair's, or a Drawing.

    `name` is the stem of its file. `method` is drawn into it, line by line, so that the file says what it shows.
    """

    name: str
    caption: str
    chart: Any
    method: str


class ReportTable(NamedTuple):
    name: str
    caption: str
    rows: list[Row]


class Example(NamedTuple):
    """Each context is a list of pieces, and the pieces at odd positions are its targets."""

    heading: str
    contexts: list[list[str]]
    glosses: list[Row]


class ExampleList(NamedTuple):
    """`note` says how far their senses can be trusted."""

    caption: str
    note: str
    examples: list[Example]


@dataclass
class Section:
    title: str
    text: str
    figures: list[Figure] = field(default_factory=list)
    tables: list[ReportTable] = field(default_factory=list)
    examples: list[ExampleList] = field(default_factory=list)
    summary: ReportTable | None = None  # It stands above the figures.


def without_empty_columns(rows: list[Row]) -> list[Row]:
    filled = [key for key in rows[0] if any(row[key] not in (None, "") for row in rows)]
    return [{key: row[key] for key in filled} for row in rows]


@functools.cache
def templates_of(package: str) -> jinja2.Environment:
    """A package's templates, which escape all that is put into them."""
    loader = jinja2.PackageLoader(package, "")
    return jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
