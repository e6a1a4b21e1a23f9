"""All of a data set's words, ranked as `ctxsim change` ranks them."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from ctxsim.query.arguments import Progress, Row
from ctxsim.query.change.design import Design
from ctxsim.query.change.order import is_significant, leading_rows, measure_and_p, word_of
from ctxsim.query.figures.overview import overview
from ctxsim.query.output.formatting import when
from ctxsim.query.pages import Comparison, Figure, Grouping, Layout, Ranking, Snapshot, open_snapshot
from ctxsim.query.results.rankings import WORDS_EXPLAINED, key_of, ranking
from ctxsim.query.senses.labels.scores import labelled_words
from ctxsim.query.senses.words import word_sizes
from ctxsim.query.store.files import digest

IS_STORED = "SELECT 1 FROM ctxsim_current_rankings WHERE dataset = ? AND question = ?"


class RankedWords(NamedTuple):
    """`words` has one row for each, and a `rank` if it has a score or a p. `top` are the rows of `change --top`."""

    found: Ranking
    words: list[Row]
    top: list[Row]

    @property
    def measure_and_p(self) -> tuple[str, str]:
        return measure_and_p(self.found.grouping.comparison.by_labels)

    def figure(self, link: Callable[[Row], str | None]) -> Figure | None:
        return overview(self.found, link) if any(row[self.measure_and_p[0]] is not None for row in self.top) else None


def state_of(grouping: Grouping) -> str:
    """Equal for as long as the ranking is."""
    return digest(*key_of(grouping.snapshot, grouping.dataset, grouping.comparison))


def made(layout: Layout, dataset: str, comparison: Comparison, progress: Progress) -> Ranking:
    """In a snapshot of its own. It is stored if the index can be written to."""
    with open_snapshot(layout, warn=False) as snapshot:
        return ranking(Grouping(snapshot, dataset, comparison), [], progress)


def stored(grouping: Grouping, lemmas: list[str]) -> Ranking | None:
    key = key_of(grouping.snapshot, grouping.dataset, grouping.comparison)
    return ranking(grouping, lemmas) if grouping.snapshot.connection.execute(IS_STORED, key[:2]).fetchall() else None


def reopened(found: Ranking, grouping: Grouping, lemmas: list[str]) -> Ranking:
    """One that was `made`, in the snapshot of a page."""
    rows = [row for row in found.rows if not lemmas or row["lemma"] in lemmas]
    return replace(found, design=Design(grouping), rows=rows)


def ranked_words(found: Ranking) -> RankedWords:
    """A word that is dated has `when`, and its `step` in the series."""
    by_labels, top = found.grouping.comparison.by_labels, found.top(WORDS_EXPLAINED)
    steps = {step.opens: number for number, step in enumerate(found.design.steps)}
    # A word keeps the place of its first row.
    rows = {word_of(row): row for row in [*found.rows, *leading_rows(found.rows, by_labels), *top]}
    words, rank = [], 0
    for row in rows.values():
        is_ranked, date = any(row[column] is not None for column in measure_and_p(by_labels)), when(row, by_labels)
        rank += is_ranked
        shown = {"rank": rank if is_ranked else None, "is_significant": is_significant(row, by_labels)}
        words.append(row | shown | {"when": date, "step": steps[row["changed_at"]] if date else None})
    return RankedWords(found, words, top)


def word_list(snapshot: Snapshot, dataset: str) -> list[Row]:
    """The commonest first."""
    sizes = word_sizes(snapshot, dataset)
    return [{"lemma": lemma, "uses": sizes[lemma]} for lemma in sorted(sizes, key=lambda lemma: -sizes[lemma])]


def labelled(snapshot: Snapshot, dataset: str) -> list[str]:
    return labelled_words(snapshot.connection, dataset)
