"""The figures of one word, which the report and the explorer share."""

from collections.abc import Callable
from typing import NamedTuple

from ctxsim.query.arguments import Row
from ctxsim.query.change.grouping import CELLS, Grouping
from ctxsim.query.change.samples import SampledUse, principal_components
from ctxsim.query.change.shares import CLUSTERS, COLUMN_OF, LABELS, SENSES, shares
from ctxsim.query.figures import word_charts
from ctxsim.query.figures.parts import Figure
from ctxsim.query.figures.word_charts import COLOURS, GREY, Category, Cut
from ctxsim.query.output.formatting import UNCHECKED, around_target, how_compared, when
from ctxsim.query.records.labels import LIKE_NONE
from ctxsim.query.senses.labels.scores import corrects_senses, label_counts, label_scores
from ctxsim.query.senses.words import clustered_datasets
from ctxsim.query.store.reading import Snapshot

MOST_POINTS = 600
MOST_LABELS_DRAWN = 12
LEAST_SHARE_DRAWN = 0.03
CONTEXT_IN_A_HINT = 60
MEANINGS = {LIKE_NONE: "far from all that you have labelled"}
WHOSE = {SENSES: "WordNet's senses", LABELS: "your labels", CLUSTERS: "its clusters"}
IS_WEIGHTED = "FROM compared WHERE lemma = ? AND weight <> 1 LIMIT 1"
PLACE_OF_CUT = f"""
    SELECT "group", (dense_rank() OVER (its_group ORDER BY moment) - 1) / count(DISTINCT moment) OVER its_group
    FROM {CELLS} WINDOW its_group AS (PARTITION BY "group")
    QUALIFY ? IN (moment_name, opens::VARCHAR, "group") ORDER BY moment LIMIT 1
"""
TAGGER = "SELECT model FROM ctxsim_sense_taggers WHERE dataset = ?"


class UseFilter(NamedTuple):
    """Some of a word's uses: those of one sense, label or cluster, or in one group, or those with a key.

    A repeated sentence has one key, so `use_id` says which of its copies was meant.
    """

    category: str | None = None
    group: str | None = None
    key: str | None = None
    use_id: int | None = None


ALL_USES = UseFilter()
Link = Callable[[UseFilter], str | None]


def _no_link(uses: UseFilter) -> None:
    return None


class WordShares:
    """A word's uses, among those that the grouping last kept, divided among senses, labels or clusters."""

    def __init__(self, grouping: Grouping, lemma: str, pos: str, classification: str) -> None:
        self.classification, self.title = classification, f"{lemma} ({pos})" if pos else lemma
        self._grouping, self.rows = grouping, shares(grouping, classification, (lemma, pos))
        self._name, self._column = f"{grouping.dataset}-{self.title}", COLUMN_OF[classification]
        self._method = _method(grouping.snapshot, grouping.dataset, lemma, classification)
        if grouping.snapshot.connection.execute(IS_WEIGHTED, [lemma]).fetchall():
            self._method += "; n counts a weighted sample"
        sizes = {row["group"]: row["n"] for row in self.rows}
        self.groups = {group: sizes[group] for group in grouping.groups if group in sizes}

    def by_category(self) -> dict[str, list[Row]]:
        """The rows of each sense, label or cluster, in the order of the `groups`."""
        categories: dict[str, list[Row]] = {}
        for row in self.rows:
            categories.setdefault(row[self._column], []).append(row)
        return categories

    def definitions(self) -> dict[str, str]:
        return {row[self._column]: row["definition"] for row in self.rows if row.get("definition")}

    def _categories(self, link: Link) -> list[Category]:
        """Those that are drawn, the commonest first."""
        are_labels = self.classification == LABELS
        common = {row[self._column]: row for row in self.rows if are_labels or row["share"] >= LEAST_SHARE_DRAWN}
        names = [name for name in common if name not in MEANINGS][: MOST_LABELS_DRAWN if are_labels else len(COLOURS)]
        colours, categories = dict(zip(names, COLOURS, strict=False)), []
        for name in [*names, *(name for name in common if name in MEANINGS)]:
            definition = common[name].get("definition") or MEANINGS.get(name, "")
            categories.append(Category(name, definition, colours.get(name, GREY), link(UseFilter(name))))
        return categories

    def _cut(self, change: Row | None) -> Cut | None:
        if not (change and (date := when(change, self._grouping.comparison.by_labels))):
            return None
        [(group, share)] = self._grouping.snapshot.connection.execute(PLACE_OF_CUT, [change["changed_at"]]).fetchall()
        return Cut(f"change point: {date}", group, share) if group in self.groups else None

    def figure(self, change: Row | None, link: Link = _no_link, chosen: UseFilter = ALL_USES) -> Figure:
        """`change` is the word's row of the ranking, if that is at hand."""
        cells = []
        for row in self.rows:
            bar = UseFilter(row[self._column], row["group"])
            drawn = {
                "category": bar.category,
                "is_chosen": _is_among(bar, chosen),
                "href": link(bar) if row["listed_share"] else None,
            }
            cells.append(row | drawn)
        checked = _about_checks(self.rows[0]["checked"])
        chart = word_charts.shares(cells, self._categories(link), self.groups, self._cut(change), checked)
        caption = f"{self.title}: shares of {WHOSE[self.classification]}, with 95% intervals. {checked}".rstrip(". ")
        method = f"{self.title}: {self._method}\n{how_compared(self.rows[0])}"
        return Figure(f"{self.classification}-{self._name}", caption, chart, method)

    def map(self, uses: list[SampledUse], link: Link = _no_link, chosen: UseFilter = ALL_USES) -> Figure:
        """`uses` are in a random order, and some are in its `groups`."""
        mapped, points = [use for use in uses if use.group in self.groups][:MOST_POINTS], []
        for use, (x, y) in zip(mapped, principal_components(mapped).tolist(), strict=True):
            alone = UseFilter(key=use.key, use_id=use.use_id)
            dot = UseFilter(use.category(self.classification), use.group, use.key, use.use_id)
            about = "".join(around_target(use.left, use.form, use.right, CONTEXT_IN_A_HINT))
            points.append(
                {"x": x, "y": y, "group": use.group, "category": dot.category, "about": about}
                | {
                    "is_faded": any(chosen) and not _is_among(dot, chosen),
                    "href": link(alone),
                }
            )
        chart = word_charts.use_map(points, self._categories(_no_link), list(self.groups))
        narrowed_to = self._grouping.comparison.narrowed_to
        which = f" ({narrowed_to})" if narrowed_to else ""
        caption = f"{self.title}: {len(mapped):,} uses{which}, on their first two principal components"
        return Figure(f"map-{self._name}", caption, chart, f"{caption}, in the colours of {WHOSE[self.classification]}")


def _about_checks(checked: str | None) -> str:
    """It is drawn in the figure itself, which may be copied without its caption."""
    if checked == UNCHECKED:
        return "Unchecked: the intervals leave out mistakes in the senses."
    return f"Corrected by {checked}, and the intervals allow for mistakes." if checked and checked[0].isdigit() else ""


def _is_among(mark: UseFilter, chosen: UseFilter) -> bool:
    return any(chosen) and all(wanted in (None, value) for value, wanted in zip(mark, chosen, strict=True))


def _method(snapshot: Snapshot, dataset: str, lemma: str, classification: str) -> str:
    if classification == LABELS or (classification == SENSES and corrects_senses(snapshot.connection, dataset, lemma)):
        return label_counts(label_scores(snapshot.connection, dataset, [lemma])[0])
    if classification == SENSES:
        [(tagger,)] = snapshot.connection.execute(TAGGER, [dataset]).fetchall()
        return f"counts of the likeliest senses, in the sense space of {tagger}"
    about = clustered_datasets(snapshot)[dataset]
    return f"average linkage of the vectors of {about['model']}, by {about['method']}"
