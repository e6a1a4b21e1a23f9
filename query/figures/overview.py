"""Every word's change against its number of uses."""

import math
from collections.abc import Callable
from typing import Any

import altair as alt

from ctxsim.query.arguments import Row
from ctxsim.query.change.order import is_significant, leading_rows, measure_and_p
from ctxsim.query.figures.charts import chart_of, styled
from ctxsim.query.figures.parts import Figure
from ctxsim.query.figures.word_charts import COLOURS, GREY
from ctxsim.query.output.formatting import how_compared
from ctxsim.query.results.rankings import Ranking

SIZE = 900, 340
MOST_NAMED = 40
LETTER_SIZE = 6, 12


def overview(found: Ranking, link: Callable[[Row], str | None] = lambda row: None) -> Figure:
    """Some word must have a score. A `link` gives an address with its host."""
    grouping, first = found.grouping, found.rows[0]
    by_labels, column = grouping.comparison.by_labels, grouping.comparison.column
    measure, _ = measure_and_p(by_labels)
    points = [
        {"word": row["lemma"], "uses": row["found1"] + row["found2"], "change": round(row[measure], 3)}
        | {"is_significant": is_significant(row, by_labels), "href": link(row)}
        for row in leading_rows(found.rows, by_labels)
    ]
    what = "change" if grouping.is_time else "difference"
    source = "your labels" if by_labels else f"the vectors of {first['model']}"
    caption = f"All {len(points):,} words that have a score, each by its largest {what}"
    method = f"{what.capitalize()} by {column}, in {source}\n{how_compared(first)}"
    return Figure(f"overview-{grouping.dataset}-{column}", caption, _chart(points, what), method)


def _chart(points: list[Row], measure: str) -> Any:
    uses = [0.9 * min(point["uses"] for point in points), 1.6 * max(point["uses"] for point in points)]
    highest = 1.05 * max(point["change"] for point in points) or 1
    across = alt.X("uses:Q", title="uses in the two groups", scale=alt.Scale(type="log", domain=uses, nice=False))
    up = alt.Y("change:Q", title=measure, scale=alt.Scale(domain=[-highest / 40, highest], nice=False))
    kinds = {True: "adjusted p < .05", False: "may be chance"}
    scale = alt.Scale(domain=list(kinds.values()), range=[COLOURS[0], GREY])
    colour = alt.Color("kind:N", title=None, scale=scale, legend=alt.Legend(orient="top"))
    dots = chart_of([point | {"kind": kinds[point["is_significant"]]} for point in reversed(points)], *SIZE)
    dots = dots.mark_circle(size=18 if len(points) > MOST_NAMED else 60, opacity=0.7)
    names = chart_of(_named(points, uses, highest), *SIZE).mark_text(align="left", dx=6, fontSize=11)
    shared = [across, up, alt.Description("word:N"), *([alt.Href("href:N")] if points[0]["href"] else [])]
    return styled(dots.encode(*shared, colour) + names.encode(*shared, alt.Text("word:N")))


def _named(points: list[Row], uses: list[float], highest: float) -> list[Row]:
    """The first words, but for those whose label would cover an earlier one. Among many, only significant ones."""
    boxes: list[tuple[float, float, float]] = []
    named = []
    for point in [point for point in points if point["is_significant"] or len(points) <= MOST_NAMED][:MOST_NAMED]:
        left = SIZE[0] * math.log(point["uses"] / uses[0], uses[1] / uses[0])
        right, height = left + LETTER_SIZE[0] * (len(point["word"]) + 1), SIZE[1] * point["change"] / highest
        if all(right < start or end < left or abs(height - other) > LETTER_SIZE[1] for start, end, other in boxes):
            boxes.append((left, right, height))
            named.append(point)
    return named
