"""A word's figures, with all that a reader of a paper must be told about them."""

from typing import NamedTuple

from ctxsim.query.arguments import Row
from ctxsim.query.change.grouping import Grouping
from ctxsim.query.change.profile import is_sampled
from ctxsim.query.change.samples import WordUse, principal_components
from ctxsim.query.change.shares import CLUSTERS, COLUMN_OF, LABELS, SENSES, shares
from ctxsim.query.change.timeline import Timeline
from ctxsim.query.errors import some_of
from ctxsim.query.figures import word_charts
from ctxsim.query.figures.drawing import COLOURS, GREY, Figure
from ctxsim.query.figures.word_charts import RATE, SHARE, Cut
from ctxsim.query.output.formatting import UNCHECKED, around_target, unit_of_evidence, when
from ctxsim.query.records.labels import LIKE_NONE
from ctxsim.query.senses.labels.scores import corrects_senses, label_counts, label_scores
from ctxsim.query.senses.tags import definitions_of
from ctxsim.query.senses.words import clustered_datasets
from ctxsim.query.store.reading import Snapshot

MOST_POINTS = 600
MOST_DRAWN, MOST_LABELS_DRAWN = 6, 12
LEAST_SHARE_DRAWN = 0.03
MOST_GROUPS_NAMED = 48
CONTEXT_IN_A_HINT = 60
OTHERS = "others"
MEANINGS = {LIKE_NONE: "far from all that you have labelled"}
WHOSE = {SENSES: "WordNet's senses", LABELS: "labelled senses", CLUSTERS: "clusters of uses"}
COLUMNS = {SHARE: ("share", "ci_low", "ci_high"), RATE: ("per_million", "per_million_low", "per_million_high")}
TAGGER = "SELECT model FROM ctxsim_sense_taggers WHERE dataset = ?"


class UseFilter(NamedTuple):
    """Some of a word's uses: those of one sense, label or cluster, or in one group, or those with a key.

    A repeated sentence has one key, so `use_id` says which of its copies was meant.
    """

    category: str | None = None
    group: str | None = None
    key: str | None = None
    use_id: int | None = None

    def includes(self, other: "UseFilter") -> bool:
        return any(self) and all(own in (None, its) for own, its in zip(self, other, strict=True))


class WordShares:
    """A word's uses, among those that the grouping last kept, divided among senses, labels or clusters."""

    def __init__(self, grouping: Grouping, lemma: str, pos: str, classification: str) -> None:
        self.classification, self.title = classification, f"{lemma} ({pos})" if pos else lemma
        self._grouping, self._lemma, self.rows = grouping, lemma, shares(grouping, classification, (lemma, pos))
        self._name, self._column = f"{grouping.dataset}-{self.title}", COLUMN_OF[classification]
        sizes = {row["group"]: row["n"] for row in self.rows}
        self.groups = {group: sizes[group] for group in grouping.spanned if group in sizes}
        self.definitions = {
            row[self._column]: row.get("definition") or MEANINGS.get(row[self._column], "") for row in self.rows
        }
        are_labels = classification == LABELS
        if are_labels:  # A sense that has no name stands among the labels as itself.
            self.definitions |= definitions_of(grouping.snapshot, grouping.dataset, list(self.definitions))
        common = dict.fromkeys(
            row[self._column] for row in self.rows if are_labels or row["share"] >= LEAST_SHARE_DRAWN
        )
        names = [name for name in common if name not in MEANINGS][: MOST_LABELS_DRAWN if are_labels else MOST_DRAWN]
        # Of those that are drawn, the commonest first.
        self.colours = dict(zip(names or list(self.definitions)[:MOST_DRAWN], COLOURS * 2, strict=False))
        self.colours |= {name: GREY for name in common if name in MEANINGS}

    @property
    def is_unchecked(self) -> bool:
        return any(row["checked"] == UNCHECKED for row in self.rows)

    def _caption(self, what: str) -> str:
        grouping, comparison = self._grouping, self._grouping.comparison
        by = f", by {comparison.column}" if comparison.column else ""
        return f"“{self.title}” in {grouping.dataset}{by}: {what}"

    def _narrowing(self) -> str:
        narrowed_to = self._grouping.comparison.narrowed_to
        return f"Only some uses count: {narrowed_to}." if narrowed_to else ""

    def figure(self, change: Row | None) -> Figure:
        """`change` is the word's row of the ranking, if that is at hand."""
        grouping, is_weighted = self._grouping, is_sampled(self._grouping, self._lemma)
        timeline = Timeline(grouping) if grouping.is_series and grouping.spanned[1:] else None
        filters = [UseFilter(row[self._column], row["group"]) for row in self.rows]
        measures = {SHARE: self._points(SHARE, filters, bool(timeline), [])}
        absent = [group for group in grouping.spanned if group not in self.groups]
        if any(row["per_million"] is not None for row in self.rows):
            measures[RATE] = self._points(RATE, filters, bool(timeline), [] if is_weighted else absent)
        notes = []
        if timeline:
            cut, date = self._cut(timeline, change)
            of_what = " of the labels" if grouping.comparison.by_labels else " of the word's uses"
            chart = word_charts.along_a_series(measures, timeline, grouping.comparison.column, cut)
            notes += ["Each point is for one whole group, and the bands and bars are 95% intervals."]
            notes += [f"The dashed line in its grey 95% interval is the change point{of_what}: {date}."] if cut else []
        else:
            chart = word_charts.across_groups(
                measures, {name: f"{name} (n = {self.groups.get(name, 0):,})" for name in grouping.spanned}
            )
            notes += ["The lines are 95% intervals."]
        notes += [f"Each {unit_of_evidence(grouping.documents)} counts as one piece of evidence."]
        notes += ["A hollow point has too few of them for an interval."] * any(
            point["low"] is None for points in measures.values() for point in points
        )
        top = word_charts.highest_drawn(RATE, measures[RATE]) if RATE in measures else 0
        notes += ["Some rates' intervals go on past the axis."] * any(
            (point["high"] or 0) > top for point in measures.get(RATE, ())
        )
        left_out = len(self.definitions) - len(self.colours)
        notes += [f"Rarer ones are not drawn ({left_out})."] * bool(left_out)
        sizes = [f"{name} ({self.groups.get(name, 0):,})" for name in grouping.spanned]
        method = [
            " ".join(notes),
            f"Groups, with their uses: {some_of(sizes, MOST_GROUPS_NAMED)}." if timeline else "",
            f"{_method(grouping.snapshot, grouping.dataset, self._lemma, self.classification)}. "
            f"{'The uses are a weighted sample. ' * is_weighted}{self._narrowing()}",
            _about_checks(self.rows[0]["checked"]),
        ]
        caption = self._caption(WHOSE[self.classification])
        return Figure(f"{self.classification}-{self._name}", caption, chart, "\n".join(method), filters)

    def _points(self, measure: str, filters: list[UseFilter], is_series: bool, absent: list[str]) -> list[Row]:
        """In the `absent` groups the word does not occur, so its rate is 0."""
        about = {
            name: {
                "heading": word_charts.heading(name, self.definitions[name], is_series),
                "position": position,
                "colour": colour,
            }
            for position, (name, colour) in enumerate(self.colours.items())
        }
        points = []
        for mark, (row, (name, group, *_)) in enumerate(zip(self.rows, filters, strict=True)):
            value, low, high = (row[column] for column in COLUMNS[measure])
            if name in about and value is not None:
                shown = (
                    f"{number:.0%}" if measure == SHARE else f"{number:,.1f}" for number in (value, low or 0, high or 0)
                )
                hint = ("{} (no interval)" if low is None else "{} ({} to {})").format(*shown)
                numbers = {"group": group, "value": value, "low": low, "high": high}
                points.append(about[name] | numbers | {"mark": mark, "about": f"{name} in {group}: {hint}"})
        none = {"value": 0, "low": None, "high": None, "mark": None, "about": "no use"}
        return points + [of_name | none | {"group": group} for of_name in about.values() for group in absent]

    def _cut(self, timeline: Timeline, change: Row | None) -> tuple[Cut | None, str]:
        date = when(change, self._grouping.comparison.by_labels) if change else ""
        if not (change and date) or (at := timeline.place(change["changed_at"])) is None:
            return None, ""
        low, high = (timeline.place(change[key]) for key in ("changed_at_low", "changed_at_high"))
        return Cut(at, at if low is None else low, at if high is None else high), date

    def map(self, uses: list[WordUse]) -> Figure:
        """`uses` are in a random order."""
        mapped, points = uses[:MOST_POINTS], []
        for mark, (use, (x, y)) in enumerate(zip(mapped, principal_components(mapped).round(3).tolist(), strict=True)):
            name, about = (
                use.category(self.classification),
                around_target(use.left, use.form, use.right, CONTEXT_IN_A_HINT),
            )
            name = name if name in self.colours else OTHERS
            points.append({"x": x, "y": y, "group": use.group, "category": name, "mark": mark, "about": "".join(about)})
        drawn = {point["category"] for point in points}
        colours = {name: colour for name, colour in (self.colours | {OTHERS: GREY}).items() if name in drawn}
        method = (
            f"Each dot is one of {len(mapped):,} random uses, on their first two principal components. Those that lie "
            f"close are alike. The colours are {WHOSE[self.classification]}. {self._narrowing()}"
        )
        filters = [UseFilter(key=use.key, use_id=use.use_id) for use in mapped]
        chart = word_charts.use_map(points, colours, list(self.groups))
        return Figure(f"map-{self._name}", self._caption("a map of its uses"), chart, method, filters)


def _about_checks(checked: str | None) -> str:
    if checked == UNCHECKED:
        return "Unchecked: the intervals leave out mistakes in the senses."
    return f"Corrected by {checked}, and the intervals allow for mistakes." if checked and checked[0].isdigit() else ""


def _method(snapshot: Snapshot, dataset: str, lemma: str, classification: str) -> str:
    if classification == LABELS or (classification == SENSES and corrects_senses(snapshot.connection, dataset, lemma)):
        return f"Senses: {label_counts(label_scores(snapshot.connection, dataset, [lemma])[0])}"
    if classification == SENSES:
        [(tagger,)] = snapshot.connection.execute(TAGGER, [dataset]).fetchall()
        return f"Each use counts under its likeliest sense, by {tagger}"
    about = clustered_datasets(snapshot)[dataset]
    return f"The clusters are by average linkage of the vectors of {about['model']}"
