"""Every word's change against its number of uses."""

import math

from ctxsim.query.arguments import Row
from ctxsim.query.change.order import is_significant, leading_rows, measure_and_p
from ctxsim.query.errors import some_of
from ctxsim.query.figures.drawing import COLOURS, GREY, Chart, Figure, data, marks, on
from ctxsim.query.output.formatting import how_compared
from ctxsim.query.results.rankings import Ranking

SIZE = 900, 340
MOST_NAMED = 40
LETTER_SIZE = 6, 12


def overview(found: Ranking) -> Figure:
    """Some word must have a score. Its marks are their rows."""
    grouping, first = found.grouping, found.rows[0]
    by_labels, column = grouping.comparison.by_labels, grouping.comparison.column
    (measure, _), rows = measure_and_p(by_labels), leading_rows(found.rows, by_labels)
    points = [
        {"word": row["lemma"], "uses": row["found1"] + row["found2"], "change": round(row[measure], 3)}
        | {"is_significant": is_significant(row, by_labels), "mark": mark}
        for mark, row in enumerate(rows)
    ]
    what = "change" if grouping.is_time else "difference"
    source = "your labels" if by_labels else f"the vectors of {first['model']}"
    caption = f"The {len(points):,} words of {grouping.dataset} that have a score, each by its largest {what}"
    groups = (
        "before and after its own change point"
        if found.design.is_fine and not found.design.pairs
        else some_of(grouping.groups, MOST_NAMED)
    )
    method = f"Each dot is a word. Its {what} is by {column} ({groups}), in {source}.\n{how_compared(first)}"
    return Figure(f"overview-{grouping.dataset}-{column}", caption, _chart(points, what), method, rows)


def _chart(points: list[Row], measure: str) -> Chart:
    uses = [0.9 * min(point["uses"] for point in points), 1.6 * max(point["uses"] for point in points)]
    highest = 1.05 * max(point["change"] for point in points) or 1
    across = on("uses:Q", title="uses in the two groups", scale={"type": "log", "domain": uses, "nice": False})
    up = on("change:Q", title=measure, scale={"domain": [-highest / 40, highest], "nice": False})
    kinds = {True: "adjusted p < .05", False: "may be chance"}
    scale = {"domain": list(kinds.values()), "range": [COLOURS[0], GREY]}
    colour = on("kind:N", title=None, scale=scale, legend={"orient": "top"})
    shared = {"x": across, "y": up, "description": {"field": "word"}, "href": {"field": "mark"}}
    dots = data([point | {"kind": kinds[point["is_significant"]]} for point in reversed(points)])
    dots |= marks("circle", shared | {"color": colour}, size=18 if len(points) > MOST_NAMED else 60, opacity=0.7)
    names = data(_named(points, uses, highest))
    names |= marks("text", shared | {"text": on("word:N")}, align="left", dx=6, fontSize=11)
    return {"layer": [dots, names], "width": SIZE[0], "height": SIZE[1]}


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
