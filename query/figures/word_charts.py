"""The charts of a word's page, laid out here and drawn by word_charts.html. Vega takes too long for a page.

A row's `href`, if it has one, makes its mark a link. All lengths are in pixels.
"""

import math
import textwrap
from typing import Any, NamedTuple

from ctxsim.query.arguments import Row
from ctxsim.query.figures.parts import Drawing, templates_of
from ctxsim.query.output.formatting import readable

OTHERS = "others"
# Okabe and Ito's, which colour-blind readers can tell apart, with a darker yellow and a lighter black.
COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8a7d00", "#4b3f72"]
GREY = "#a9b0b9"
LETTER_WIDTH, LINE_HEIGHT = 6, 14
NAMES_WIDTH, LETTERS_IN_A_NAME, LETTERS_IN_A_LINE = 250, 30, 40
WIDEST_GROUP, USUAL_BARS_WIDTH, NARROWEST_GROUP = 84, 420, 8
BAR_HEIGHT, ROW_HEIGHT = 38, 62
NARROWEST_NUMBERED, LONGEST_GROUP = 28, 36
MAPS_WIDTH, MOST_MAPS, MAP_GAP, MAP_PADDING = 420, 9, 6, 6
MOST_ROWS_OF_MAPS = 3
LEGEND_COLUMNS, LONGEST_IN_LEGEND = 3, 20


class Category(NamedTuple):
    """A sense, a label or a cluster, as it is drawn."""

    name: str
    definition: str
    colour: str
    href: str | None


class Cut(NamedTuple):
    """A change point, which has this `share` of a group before it."""

    name: str
    group: str
    share: float


def _macros() -> Any:
    return templates_of(__package__).get_template("word_charts.html").module


def _shortened(text: str, most: int) -> str:
    return readable(text) if len(text) <= most else readable(text[: most - 1]) + "…"


def shares(rows: list[Row], categories: list[Category], sizes: dict[str, int], cut: Cut | None, note: str) -> Drawing:
    """rows(category, group, share, ci_low, ci_high, is_chosen), and the `sizes` of the groups in their order.

    Each category has a row of bars, beside its whole definition. The `note` stands below them.
    """
    step = min(max(USUAL_BARS_WIDTH / len(sizes), NARROWEST_GROUP), WIDEST_GROUP)
    columns: dict[str, Row] = {
        group: {"x": NAMES_WIDTH + step * position, "name": _shortened(group, LONGEST_GROUP), "n": size}
        for position, (group, size) in enumerate(sizes.items())
    }
    longest = LETTER_WIDTH * max(max(len(column["name"]), len(f"n = {column['n']:,}")) for column in columns.values())
    # Slanted names, each with its size, rise and reach to the right by about seven tenths of their length.
    slant = round(0.7 * (longest + 10 * LETTER_WIDTH)) if longest > step else 0
    tallest = max(row["ci_high"] or row["share"] for row in rows) or 1
    bands, top = [], slant + 10 if slant else 2 * LINE_HEIGHT + 4
    named = list(columns.values())[:: math.ceil(LINE_HEIGHT / step)]
    header = {"bottom": top, "is_slanted": bool(slant), "columns": named}
    for category in categories:
        title = textwrap.wrap(readable(category.name), LETTERS_IN_A_NAME)
        lines = textwrap.wrap(readable(category.definition), LETTERS_IN_A_LINE)
        height = max(ROW_HEIGHT, 12 + LINE_HEIGHT * len(title + lines))
        cells = [_cell(row, columns[row["group"]]["x"], tallest) for row in rows if row["category"] == category.name]
        texts = {"category": category, "title": title, "lines": lines}
        bands.append(texts | {"top": top, "height": height, "cells": cells})
        top += height
    width = NAMES_WIDTH + step * len(sizes)
    line = cut and {"name": readable(cut.name), "x": columns[cut.group]["x"] + step * cut.share, "y": top + 10}
    bottom = top + LINE_HEIGHT * (bool(cut) + bool(note))
    markup = _macros().shares(header, bands, step, width, step >= NARROWEST_NUMBERED, line, note, bottom)
    return Drawing(math.ceil(max(width + slant, LETTER_WIDTH * len(note))), bottom, markup)


def _cell(row: Row, x: float, tallest: float) -> Row:
    heights = {key: row[key] and round(BAR_HEIGHT * row[key] / tallest, 2) for key in ("share", "ci_low", "ci_high")}
    margin = "no interval" if row["ci_low"] is None else f"{row['ci_low']:.0%} to {row['ci_high']:.0%}"
    about = readable(f"{row['category']} in {row['group']}: {row['share']:.0%} ({margin})")
    return row | {"x": x, "heights": heights, "percent": f"{row['share']:.0%}", "about": about}


def use_map(points: list[Row], categories: list[Category], groups: list[str]) -> Drawing:
    """points(x, y, group, category, about, is_faded), with a panel for each group if there are few."""
    has_panels = 1 < len(groups) <= MOST_MAPS
    across = max(math.ceil(len(groups) / MOST_ROWS_OF_MAPS), 2) if has_panels else 1
    side, title = (MAPS_WIDTH + MAP_GAP) // across - MAP_GAP, LINE_HEIGHT + 2 if has_panels else 0
    panels: dict[str, Row] = {
        group: {"name": _shortened(group, side // LETTER_WIDTH) if has_panels else "", "dots": []}
        | {"x": position % across * (side + MAP_GAP), "y": position // across * (side + title + MAP_GAP) + title}
        for position, group in enumerate(groups if has_panels else [""])
    }
    mapped = {point["category"] for point in points}
    colours = {category.name: category.colour for category in categories if category.name in mapped}
    # One scale for both axes, so that distances can be compared.
    lows, highs = ([end(point[axis] for point in points) for axis in "xy"] for end in (min, max))
    scale = (side - 2 * MAP_PADDING) / (max(high - low for low, high in zip(lows, highs, strict=True)) or 1)
    for point in sorted(points, key=lambda point: not point["is_faded"]):
        x, y = (side / 2 + scale * (point[axis] - (lows[n] + highs[n]) / 2) for n, axis in enumerate("xy"))
        dot = {"x": round(x, 1), "y": round(y, 1), "colour": colours.get(point["category"], GREY)}
        panels[point["group"] if has_panels else ""]["dots"].append(point | dot | {"about": readable(point["about"])})
    names = [*colours.items(), *([(OTHERS, GREY)] if mapped - colours.keys() else [])]
    bottom = max(panel["y"] for panel in panels.values()) + side + 4
    legend: list[Row] = [
        {"name": _shortened(name, LONGEST_IN_LEGEND), "colour": colour, "x": column * MAPS_WIDTH / LEGEND_COLUMNS}
        | {"y": bottom + (line + 1) * LINE_HEIGHT}
        for position, (name, colour) in enumerate(names)
        for line, column in [divmod(position, LEGEND_COLUMNS)]
    ]
    return Drawing(MAPS_WIDTH, legend[-1]["y"] + 4, _macros().use_map(panels.values(), side, legend))


def stacked(above: Drawing, below: Drawing) -> Drawing:
    top = above.height + LINE_HEIGHT
    markup = above.markup + _macros().moved(below.markup, top)
    return Drawing(max(above.width, below.width), top + below.height, markup)


def as_svg(drawing: Drawing, title: list[str]) -> str:
    width = max([drawing.width, *(LETTER_WIDTH * len(line) for line in title)])
    return str(_macros().image(drawing, width, title))
