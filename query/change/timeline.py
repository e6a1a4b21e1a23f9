"""Where the groups of a series lie on a real axis, and how a word's senses run along it."""

import re
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from ctxsim.query.arguments import Row
from ctxsim.query.change.grouping import CELLS, Grouping
from ctxsim.query.change.order import word_of
from ctxsim.query.change.shares import CLUSTERS, COLUMN_OF, LABELS, SENSES, shares
from ctxsim.query.records.labels import LIKE_NONE
from ctxsim.query.wordnet.languages import ONLY_IN_WIKTIONARY

CELLS_IN_ORDER = f'SELECT "group", moment, moment_name, opens, closes FROM {CELLS} ORDER BY moment'
NAMED_PERIOD = re.compile(r"([0-9]{4})(?:['’]?s| ?[-–] ?([0-9]{4}))")
YEARS_IN_A_DECADE = 10
# Years are below it. Days and months count in seconds, and are above.
HIGHEST_YEAR = 2200


class Timeline:
    """`spans` has the first and last moment of each group. They are years if it `has_years`."""

    def __init__(self, grouping: Grouping) -> None:
        cells = grouping.snapshot.connection.execute(CELLS_IN_ORDER).fetchall()
        self.has_years = grouping.is_time and all(1000 <= moment < HIGHEST_YEAR for _, moment, *_ in cells)
        spans, self._moments = dict[str, tuple[float, float]](), dict[str, float]()
        for group, moment, name, opens, closes in cells:
            spans[group] = spans.get(group, (moment,))[0], moment
            if self.has_years and opens is not None:
                spans[group] = opens, closes
            elif self.has_years and (period := NAMED_PERIOD.fullmatch(group)):
                spans[group] = int(period[1]), int(period[2] or int(period[1]) + YEARS_IN_A_DECADE - 1)
            for known_as in (name, str(opens), group):
                self._moments.setdefault(known_as, moment)
        self.spans = {group: spans[group] for group in grouping.spanned}
        self.ends = self.spans[grouping.spanned[0]][0], self.spans[grouping.spanned[-1]][1]

    def middle(self, group: str) -> float:
        return sum(self.spans[group]) / 2

    def place(self, date: str) -> float | None:
        """Of a ranking's `changed_at`, or an end of its interval, which may be a year that has no text."""
        return int(date) if self.has_years and date.isdecimal() else self._moments.get(date)


class Trend(NamedTuple):
    """A sparkline: the shares of the sense that `rose` and the one that `fell`, and its change point.

    A point is a place on the axis and a share, both from 0 to 1.
    """

    names: tuple[str, str]
    rose: list[tuple[float, float]]
    fell: list[tuple[float, float]]
    cut: float | None


def trends(grouping: Grouping, rows: list[Row], dates: list[str | None]) -> list[Trend | None]:
    """For some explained rows of a series' ranking. They are the shares that each word's own figure has."""
    if not rows:
        return []
    grouping.keep_uses(list({row["lemma"] for row in rows}))
    lacks_senses = grouping.snapshot.manifest.datasets[grouping.dataset].lang in ONLY_IN_WIKTIONARY
    kinds = [LABELS] if grouping.comparison.by_labels else [CLUSTERS] if lacks_senses else [SENSES, CLUSTERS]
    timeline, words = Timeline(grouping), dict[tuple[str, str], dict[str, list[Row]]]()
    for kind in kinds:
        lacking = {word_of(row) for row in rows} - words.keys()
        for share in shares(grouping, kind) if lacking else ():
            if word_of(share) in lacking and share[COLUMN_OF[kind]] != LIKE_NONE:
                words.setdefault(word_of(share), defaultdict(list))[share[COLUMN_OF[kind]]].append(share)
    return [_trend(timeline, words.get(word_of(row), {}), row, date) for row, date in zip(rows, dates, strict=True)]


def _trend(timeline: Timeline, categories: dict[str, list[Row]], row: Row, date: str | None) -> Trend | None:
    (first, last), slopes = timeline.ends, {}
    if not categories or first == last:
        return None

    def across(moment: float) -> float:
        return (moment - first) / (last - first)

    lines = {
        name: [(across(timeline.middle(share["group"])), share["share"]) for share in shares_of]
        for name, shares_of in categories.items()
    }
    for name, shares_of in categories.items():
        places, sizes = np.array([place for place, _ in lines[name]]), np.array([share["n"] for share in shares_of])
        slopes[name] = (places - np.average(places, weights=sizes)) * sizes @ [share["share"] for share in shares_of]
    named = [(row.get(key) or "").partition(": ")[0] for key in ("gained_sense", "lost_sense")]
    rose, fell = (
        name if name in lines else end(slopes, key=slopes.__getitem__)
        for name, end in zip(named, (max, min), strict=True)
    )
    cut = timeline.place(date) if date else None
    return Trend((rose, fell), lines[rose], lines[fell] if fell != rose else [], None if cut is None else across(cut))
