"""All of a data set's words, ranked as `ctxsim change` ranks them."""

from collections.abc import Callable
from dataclasses import replace

from ctxsim.query.arguments import Row
from ctxsim.query.change.design import Design
from ctxsim.query.change.order import UNTAGGED, is_significant, measure_and_p, ranks_of, rows_by_word, word_of
from ctxsim.query.change.timeline import trends
from ctxsim.query.figures.overview import overview
from ctxsim.query.output.formatting import when
from ctxsim.query.pages import Comparison, Figure, Grouping, Layout, Ranking, Snapshot, open_snapshot
from ctxsim.query.results.rankings import WORDS_EXPLAINED, key_of, ranking, stored_question
from ctxsim.query.senses.labels.scores import labelled_words
from ctxsim.query.senses.words import word_sizes
from ctxsim.query.store.files import digest


class RankedWords:
    """`listed` has the rows of the words that contain what is `sought`, in the order that was asked for."""

    def __init__(self, found: Ranking, sort: str = "rank", reverse: bool = False, sought: str = "") -> None:
        self.found, self._by_labels = found, found.grouping.comparison.by_labels
        self.measure, self.p = measure_and_p(self._by_labels)
        words = rows_by_word(found.rows, self._by_labels)
        self._ranks, self._homographs = ranks_of(words, self._by_labels), {lemma for lemma, pos in words if pos}
        self.is_any_significant = any(is_significant(row, self._by_labels) for row in words.values())
        self.has_scores = any(row[self.measure] is not None for row in words.values())
        self.listed = replace(found, rows=matching(found.rows, sought)).sorted_by(sort, reverse)
        self.words = list(rows_by_word(self.listed.rows, self._by_labels).values())

    def named_pos(self, row: Row) -> str | None:
        return (row["pos"] or UNTAGGED) if row["lemma"] in self._homographs else None

    def top(self) -> list[Row]:
        return self.listed.top(WORDS_EXPLAINED)

    def shown(self, start: int, count: int) -> list[Row]:
        """Some of the `words`, each with its `rank`, what it gained and lost and, in a series, `when` and a `trend`."""
        rows: list[Row] = [
            row | {"rank": self._ranks.get(word_of(row)), "is_significant": is_significant(row, self._by_labels)}
            for row in self.listed.explained(self.words[start : start + count])
        ]
        dates = [row["changed_at"] if when(row, self._by_labels) else None for row in rows]
        lines = trends(self.found.grouping, rows, dates) if self.found.grouping.is_series else [None] * len(rows)
        return [
            row | {"when": when(row, self._by_labels), "trend": line} for row, line in zip(rows, lines, strict=True)
        ]

    def figure(self) -> Figure:
        """Only if it `has_scores`."""
        return overview(self.found)


def matching(rows: list[Row], sought: str) -> list[Row]:
    return [row for row in rows if sought.casefold() in row["lemma"].casefold()]


def state_of(grouping: Grouping) -> str:
    """Equal for as long as the ranking is."""
    return digest(*key_of(grouping.snapshot, grouping.dataset, grouping.comparison))


def made(layout: Layout, dataset: str, comparison: Comparison, advance: Callable[[float], None]) -> Ranking:
    """In a snapshot of its own. It is stored if the index can be written to."""
    with open_snapshot(layout, warn=False) as snapshot:
        return ranking(Grouping(snapshot, dataset, comparison), [], lambda _, done, total: advance(done / total))


def stored(grouping: Grouping, lemmas: list[str]) -> Ranking | None:
    return (
        ranking(grouping, lemmas) if stored_question(grouping.snapshot, grouping.dataset, grouping.comparison) else None
    )


def reopened(found: Ranking, grouping: Grouping, lemmas: list[str]) -> Ranking:
    """One that was `made`, in the snapshot of a page."""
    rows = [row for row in found.rows if not lemmas or row["lemma"] in lemmas]
    return replace(found, design=Design(grouping), rows=rows)


def word_list(snapshot: Snapshot, dataset: str) -> list[Row]:
    """The commonest first."""
    sizes = word_sizes(snapshot, dataset)
    return [{"lemma": lemma, "uses": sizes[lemma]} for lemma in sorted(sizes, key=lambda lemma: -sizes[lemma])]


def labelled(snapshot: Snapshot, dataset: str) -> list[str]:
    return labelled_words(snapshot.connection, dataset)
