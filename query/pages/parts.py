"""What the report and the explorer's pages are made of. parts.html writes each part, and parts.css styles it."""

from dataclasses import dataclass, field
from typing import NamedTuple

import jinja2

from ctxsim.query.arguments import Row
from ctxsim.query.change.profile import LONGEST, Profile
from ctxsim.query.change.samples import WordUse
from ctxsim.query.change.timeline import Trend
from ctxsim.query.figures.drawing import Figure
from ctxsim.query.figures.word_figures import UseFilter
from ctxsim.query.output.formatting import Bold, PValue, around_target, how_compared, readable, when

# On each side of a target. An example of a profile is no longer than this, and so is never cut.
CONTEXT_SHOWN = LONGEST


class ReportTable(NamedTuple):
    name: str
    caption: str
    rows: list[Row]


class Quote(NamedTuple):
    """The `pieces` at odd positions are its targets. One of a word's uses has a `source`, and can be opened."""

    pieces: list[str]
    source: str = ""
    use: UseFilter | None = None

    @classmethod
    def of(cls, use: WordUse) -> "Quote":
        pieces = around_target(use.left, use.form, use.right, CONTEXT_SHOWN)
        return cls(pieces, use.source, UseFilter(key=use.key, use_id=use.use_id))


class Example(NamedTuple):
    heading: str
    quotes: list[Quote]
    glosses: list[Row]


class ExampleList(NamedTuple):
    """`note` says how far their senses can be trusted."""

    caption: str
    note: str
    examples: list[Example]


class Story(NamedTuple):
    """A word's profile, with the `definitions` and `colours` of its figure. `notes` say what it lacks."""

    profile: Profile
    definitions: dict[str, str]
    colours: dict[str, str]
    notes: list[str]


@dataclass
class Section:
    title: str
    text: str
    figures: list[Figure] = field(default_factory=list)
    tables: list[ReportTable] = field(default_factory=list)
    examples: list[ExampleList] = field(default_factory=list)
    summary: ReportTable | None = None  # It stands above the figures.
    stories: list[Story] = field(default_factory=list)


def without_empty_columns(rows: list[Row]) -> list[Row]:
    filled = [key for key in rows[0] if any(row[key] not in (None, "") for row in rows)]
    return [{key: row[key] for key in filled} for row in rows]


def add_parts(environment: jinja2.Environment) -> None:
    """Lets its templates import parts.html."""
    assert environment.loader
    environment.loader = jinja2.ChoiceLoader([environment.loader, jinja2.PackageLoader(__package__, "")])
    environment.trim_blocks = environment.lstrip_blocks = True
    environment.tests |= {"bold": lambda cell: isinstance(cell, Bold), "trend": lambda cell: isinstance(cell, Trend)}
    environment.filters |= {
        "readable": readable,
        "how_compared": how_compared,
        "when": when,
        "quote": Quote.of,
        "decimal": lambda number, digits=2: readable(number, digits),
        "p": lambda number: "" if number is None else readable(PValue(number)),
        "percent": lambda share: "" if share is None else f"{share:.0%}",
        "thousands": lambda count: f"{count:,.0f}",
    }
