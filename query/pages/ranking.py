"""All of a data set's words, ranked as `ctxsim change` ranks them."""

from collections.abc import Callable
from typing import NamedTuple

import msgspec

from ctxsim.query.arguments import Row
from ctxsim.query.change.evidence import is_significant, leading_rows, measure_and_p
from ctxsim.query.change.ranking import Changes, changes, top_words
from ctxsim.query.figures.overview import overview
from ctxsim.query.pages import Comparison, Figure, Layout, Snapshot
from ctxsim.query.results.snapshots import open_snapshot
from ctxsim.query.senses.labels.scores import labelled_words
from ctxsim.query.senses.words import clustered_datasets, word_sizes
from ctxsim.query.store.files import digest
from ctxsim.query.store.label_files import revision_in

WORDS_EXPLAINED = 50


class Ranking(NamedTuple):
    """`words` has one row for each: first those with a `rank`. `top` are the rows of `change --top`."""

    found: Changes
    words: list[Row]
    top: list[Row]

    @property
    def measure_and_p(self) -> tuple[str, str]:
        return measure_and_p(self.found.comparison.by_labels)

    def figure(self, snapshot: Snapshot, link: Callable[[Row], str | None]) -> Figure | None:
        return overview(snapshot, self.found, link) if self.top else None


def state_of(snapshot: Snapshot, dataset: str, comparison: Comparison) -> str:
    """Equal for as long as the ranking is. A label changes only a ranking by labels."""
    revision = revision_in(snapshot.connection, dataset) if comparison.by_labels else None
    vectors = clustered_datasets(snapshot)[dataset]
    return digest(dataset, repr(comparison), msgspec.to_builtins(snapshot.manifest), vectors, revision)


def ranking(
    layout: Layout, dataset: str, comparison: Comparison, progress: Callable[[str, float, float], None]
) -> Ranking:
    with open_snapshot(layout, warn=False) as snapshot:
        found = changes(snapshot, dataset, comparison, [], progress)
        top = top_words(snapshot, found, WORDS_EXPLAINED)
    leading = top + leading_rows(found.rows, comparison.by_labels)[len(top) :]
    words = {
        (row["lemma"], row["pos"]): row | {"rank": rank, "is_significant": is_significant(row, comparison.by_labels)}
        for rank, row in enumerate(leading, 1)
    }
    for row in found.rows:
        words.setdefault((row["lemma"], row["pos"]), row | {"rank": None, "is_significant": False})
    return Ranking(found, list(words.values()), top)


def word_list(snapshot: Snapshot, dataset: str) -> list[Row]:
    """The commonest first."""
    sizes = word_sizes(snapshot, dataset)
    return [{"lemma": lemma, "uses": sizes[lemma]} for lemma in sorted(sizes, key=lambda lemma: -sizes[lemma])]


def labelled(snapshot: Snapshot, dataset: str) -> list[str]:
    return labelled_words(snapshot.connection, dataset)
