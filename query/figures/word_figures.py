"""The figures of one word, which the report and the explorer share."""

from collections.abc import Callable
from typing import NamedTuple

from ctxsim.query.arguments import Row
from ctxsim.query.change import ranking
from ctxsim.query.change.ranking import CLUSTERS, LABELS, SENSES, Changes
from ctxsim.query.change.samples import SampledUse, principal_components
from ctxsim.query.figures import word_charts
from ctxsim.query.figures.parts import Figure
from ctxsim.query.figures.word_charts import COLOURS, GREY, Kind
from ctxsim.query.output.formatting import around_target
from ctxsim.query.senses.labels.scores import accuracy_in_words, label_scores
from ctxsim.query.senses.words import clustered_datasets
from ctxsim.query.store.reading import Snapshot

MOST_POINTS = 600
MOST_LABELS_DRAWN = 12
LEAST_SHARE_DRAWN = 0.03
CONTEXT_IN_A_HINT = 60
NONE_OF_THESE, LIKE_NONE = "(none of these)", "(like none)"
MEANINGS = {NONE_OF_THESE: "a sense that the wordnet lacks", LIKE_NONE: "far from all that you have labelled"}
WHOSE = {SENSES: "WordNet's senses", LABELS: "your labels", CLUSTERS: "its clusters"}
IS_WEIGHTED = "FROM compared WHERE lemma = ? AND weight <> 1 LIMIT 1"
TAGGER = "SELECT model FROM ctxsim_sense_taggers WHERE dataset = ?"


class UseFilter(NamedTuple):
    """Some of a word's uses: those of one kind, or in one group, or the one with a key."""

    kind: str | None = None
    group: str | None = None
    key: str | None = None


Link = Callable[[UseFilter], str | None]


class WordShares:
    """A word's uses, in the last changes that were made, divided among senses, labels or clusters."""

    def __init__(self, snapshot: Snapshot, found: Changes, lemma: str, pos: str, classification: str) -> None:
        self.classification, self.title = classification, f"{lemma} ({pos})" if pos else lemma
        self.rows = ranking.shares(snapshot, found, classification, (lemma, pos))
        self._name, self._names = f"{found.dataset}-{self.title}", ranking.COLUMN_OF[classification]
        self._method = _method(snapshot, found.dataset, lemma, classification)
        if snapshot.connection.execute(IS_WEIGHTED, [lemma]).fetchall():
            self._method += "; n counts a weighted sample"
        sizes = {row["group"]: row["n"] for row in self.rows}
        self.groups = {group: sizes[group] for group in found.groups if group in sizes}

    def by_kind(self) -> dict[str, list[Row]]:
        """Each one's rows, in the order of the `groups`."""
        kinds: dict[str, list[Row]] = {}
        for row in self.rows:
            kinds.setdefault(row[self._names], []).append(row)
        return kinds

    def definitions(self) -> dict[str, str]:
        return {row[self._names]: row["definition"] for row in self.rows if row.get("definition")}

    def _kinds(self, link: Link) -> list[Kind]:
        """Those that are drawn, the commonest first."""
        least = 0 if self.classification == LABELS else LEAST_SHARE_DRAWN
        firsts = {row[self._names]: row for row in self.rows if row["share"] >= least}
        names = [name for name in firsts if name not in MEANINGS]
        names = names[: MOST_LABELS_DRAWN if self.classification == LABELS else len(COLOURS)]
        colours = dict(zip(names, COLOURS, strict=False))
        return [
            Kind(name, firsts[name].get("definition") or MEANINGS.get(name, ""), colours.get(name, GREY), href)
            for name in [*names, *(name for name in firsts if name in MEANINGS)]
            for href in [None if name == NONE_OF_THESE else link(UseFilter(name))]
        ]

    def figure(self, link: Link = lambda choice: None, chosen: UseFilter | None = None) -> Figure:
        chosen, kinds = chosen or UseFilter(), self._kinds(link)
        cells = [
            row
            | {
                "kind": choice.kind,
                "is_chosen": _is_among(choice, chosen),
                "href": None if choice.kind == NONE_OF_THESE else link(choice),
            }
            for row in self.rows
            for choice in [UseFilter(row[self._names], row["group"])]
        ]
        chart = word_charts.shares(cells, kinds, self.groups)
        caption = f"{self.title}: shares of {WHOSE[self.classification]}, with 95% intervals over documents"
        return Figure(f"{self.classification}-{self._name}", caption, chart, f"{self.title}: {self._method}")

    def map(self, uses: list[SampledUse], link: Link = lambda choice: None, chosen: UseFilter | None = None) -> Figure:
        """`uses` are in a random order, and some are in its `groups`."""
        mapped, chosen = [use for use in uses if use.group in self.groups][:MOST_POINTS], chosen or UseFilter()
        points = [
            {"x": x, "y": y, "group": use.group, "kind": choice.kind}
            | {"about": "".join(around_target(use.left, use.form, use.right, CONTEXT_IN_A_HINT))}
            | {"is_faded": any(chosen) and not _is_among(choice, chosen), "href": link(UseFilter(key=use.key))}
            for use, (x, y) in zip(mapped, principal_components(mapped).tolist(), strict=True)
            for choice in [UseFilter(use.name_among(self.classification), use.group, use.key)]
        ]
        chart = word_charts.use_map(points, self._kinds(lambda choice: None), list(self.groups))
        caption = f"{self.title}: {len(mapped):,} uses, on their first two principal components"
        return Figure(f"map-{self._name}", caption, chart, f"{caption}, in the colours of {WHOSE[self.classification]}")


def _is_among(choice: UseFilter, chosen: UseFilter) -> bool:
    return any(chosen) and all(wanted in (None, value) for value, wanted in zip(choice, chosen, strict=True))


def _method(snapshot: Snapshot, dataset: str, lemma: str, classification: str) -> str:
    if classification == LABELS:
        return label_counts(label_scores(snapshot.connection, dataset, [lemma])[0])
    if classification == SENSES:
        [(tagger,)] = snapshot.connection.execute(TAGGER, [dataset]).fetchall()
        return f"mean probabilities of senses, in the sense space of {tagger}"
    about = clustered_datasets(snapshot)[dataset]
    return f"average linkage of the vectors of {about['model']}, by {about['method']}"


def label_counts(score: Row) -> str:
    if not score["predicted"]:
        return f"all {score['given']:,} uses labelled"
    counts = f"{score['given']:,} uses labelled, {score['predicted']:,} predicted"
    return f"{counts}; cross-validated, {accuracy_in_words(score)}"
