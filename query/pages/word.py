"""One word: its shares, its map, its sentences, and what sets its groups apart."""

from concurrent.futures import Future
from dataclasses import replace
from typing import NamedTuple

from ctxsim.query.arguments import Row
from ctxsim.query.change.grouping import METADATA
from ctxsim.query.change.order import leading_rows, word_of
from ctxsim.query.change.samples import SampledUse, narrowed_use_ids, sampled_uses, with_groups
from ctxsim.query.change.shares import CLUSTERS, LABELS, SENSES
from ctxsim.query.errors import InputError, unknown
from ctxsim.query.figures.parts import ExampleList
from ctxsim.query.figures.word_figures import MOST_POINTS, WordShares
from ctxsim.query.pages import Comparison, Grouping, Ranking, Snapshot, UseFilter
from ctxsim.query.records.caching import cached_property
from ctxsim.query.report import word_page
from ctxsim.query.senses import concordance
from ctxsim.query.senses.concordance import OURS, Selection
from ctxsim.query.senses.labels.scores import about_labels, corrects_senses, labelled_words
from ctxsim.query.senses.tags import tagger_note
from ctxsim.query.senses.words import header_like, headers_in_order, word_sizes

# The concordance's column for each classification of a word's uses.
CONCORDANCE_COLUMNS = {SENSES: "sense", LABELS: "predicted", CLUSTERS: "cluster"}
SENTENCES_CONTRASTED = 5
MOST_GROUPS = 300
CELLS_LEFT = f'SELECT DISTINCT trim(extra[?]) FROM {METADATA} WHERE "group" = ? ORDER BY 1'


class ShownUses(NamedTuple):
    """The uses to map, and some `sentences` of the `total` that the selection has."""

    mapped: list[SampledUse]
    selection: Selection
    sentences: list[Row]
    total: int


class Differences(NamedTuple):
    """The word's `rows` of a ranking. The `leading` one has what it gained and lost, which the `examples` show."""

    rows: list[Row]
    leading: Row | None
    examples: ExampleList | None


class WordView:
    """`classification` is senses, labels or clusters. Where the word lacks that, it is the first that it has."""

    def __init__(
        self, snapshot: Snapshot, dataset: str, word: str, pos: str, asked: Comparison, classification: str
    ) -> None:
        self.snapshot, self.dataset, connection = snapshot, dataset, snapshot.connection
        self.lemma, self.size_notes = word, word_page.size_notes(connection, dataset, word)
        if not self.size_notes:
            self.lemma = next(iter(word_sizes(snapshot, dataset, [word])))
            self.size_notes = word_page.size_notes(connection, dataset, self.lemma)
        self.pos = pos if pos in self.size_notes else next(iter(self.size_notes))
        self.warnings: list[str] = []
        self._is_homograph = len(self.size_notes) > 1
        self.tagger_note = tagger_note(snapshot, dataset)
        self.is_labelled = self.lemma in labelled_words(connection, dataset)
        self.is_corrected = self.is_labelled and corrects_senses(connection, dataset, self.lemma)
        having = {LABELS: self.is_labelled and not self.is_corrected, SENSES: self.tagger_note, CLUSTERS: True}
        self.classifications = [name for name in having if having[name]]
        self.classification = classification if classification in self.classifications else self.classifications[0]
        self._asked = replace(asked, by_labels=asked.by_labels and self.is_labelled)

    @cached_property
    def headers(self) -> list[str]:
        return headers_in_order(self.snapshot.connection, self.dataset)

    @property
    def category_column(self) -> str:
        return CONCORDANCE_COLUMNS[self.classification]

    @property
    def shown_headers(self) -> dict[str, str]:
        """What each of the user's headers is called in a row of the concordance."""
        return {header: concordance.shown_header(header) for header in self.headers}

    @cached_property
    def grouping(self) -> Grouping:
        """It has kept the word's uses, and the `warnings` are on those."""
        grouping = Grouping(self.snapshot, self.dataset, self._asked)
        self.warnings = grouping.keep_uses([self.lemma])
        return grouping

    @property
    def of_shares(self) -> Comparison:
        """Shares are of whole groups, and hold nothing fixed."""
        comparison = replace(self.grouping.comparison, within=[], each_pair=False, by_labels=False)
        has_own_periods = self.grouping.periods_column == comparison.column
        return comparison if has_own_periods else replace(comparison, period=None, splits=[])

    @cached_property
    def shares(self) -> WordShares:
        """Of clusters, if WordNet has no sense for the word."""
        if (count := len(self.grouping.groups)) > MOST_GROUPS:
            raise InputError(f"{count:,} groups are too many to draw. Choose a column with up to {MOST_GROUPS}.")
        shares = WordShares(self.grouping, self.lemma, self.pos, self.classification)
        if self.classification == SENSES and not shares.rows:
            self.classifications.remove(SENSES)
            self.classification = CLUSTERS
            return WordShares(self.grouping, self.lemma, self.pos, CLUSTERS)
        return shares

    def sample(self, most: int) -> Future[list[SampledUse]]:
        word = self.dataset, self.lemma, self.pos if self._is_homograph else None
        among = narrowed_use_ids(self.grouping, self.lemma) if self._asked.narrowed_to else None
        return self.snapshot.in_background(lambda twin: sampled_uses(twin, *word, among, most))

    def shown_uses(self, chosen: UseFilter, sort: str, start: int, count: int) -> ShownUses:
        """With `count` of the chosen sentences, from `start`."""
        sample, selection = self.sample(MOST_POINTS), self.selection(chosen, sort)
        selection = selection._replace(where=self._asked.where | selection.where, without=self._asked.without)
        page = self.snapshot.in_background(
            lambda twin: concordance.page_of(twin, self.dataset, selection, start, count)
        )
        groups, uses = self.shares.groups, with_groups(self.snapshot.connection, self.lemma, sample.result())
        return ShownUses([use for use in uses if use.group in groups], selection, *page.result())

    def note(self) -> str:
        """How far its classification can be trusted."""
        if self.classification == LABELS or (self.classification == SENSES and self.is_corrected):
            return about_labels(self.snapshot.connection, self.dataset, self.lemma)
        if self.classification == SENSES:
            return self.tagger_note or ""
        return "A cluster is a set of uses that the model finds alike. It may be a sense, a topic or a phrase."

    def column(self, name: str) -> str:
        """A built-in column of the concordance, as `--where` takes it."""
        return name + OURS if header_like(name, [*self.headers, *self._asked.where]) else name

    def selection(self, chosen: UseFilter, sort: str = "") -> Selection:
        where: dict[str, list[str]] = {self.column("pos"): [self.pos]} if self._is_homograph else {}
        if chosen.category:
            value = chosen.category.removeprefix("cluster ") if self.classification == CLUSTERS else chosen.category
            where[self.column(self.category_column)] = [value]
        if chosen.group and self._asked.column:
            where[self.grouping.comparison.column] = self._cells(chosen.group)
        if chosen.key:
            where[self.column("key")] = [chosen.key]
        return Selection([self.lemma], where=where, sort=[sort] if sort else [], leading_use=chosen.use_id)

    def _cells(self, group: str) -> list[str]:
        """As `--where` takes them. They replace its own values for the column, so they must lie within those."""
        grouping, column = self.grouping, self.grouping.comparison.column
        if group not in grouping.groups:
            raise unknown("group", group, grouping.groups)
        if column not in self._asked.where:
            return grouping.cells[group]
        return [cell for (cell,) in self.snapshot.connection.execute(CELLS_LEFT, [column, group]).fetchall()]

    def rows_in(self, found: Ranking) -> list[Row]:
        return [row for row in found.rows if word_of(row) == (self.lemma, self.pos)]

    def differences(self, found: Ranking, pair: tuple[str, str]) -> Differences:
        """The leading row is that of the `pair` of groups, or else the one by which the word is ranked."""
        by_labels, rows = found.grouping.comparison.by_labels, self.rows_in(found)
        asked = [row for row in rows if (row["group1"], row["group2"]) == pair]
        if not (leading := leading_rows(asked, by_labels) or leading_rows(rows, by_labels)):
            return Differences(rows, None, None)
        sample, [explained] = self.sample(word_page.MOST_USES_READ), found.explained(leading)
        examples = word_page.contrast(found.design, explained, sample.result(), SENTENCES_CONTRASTED)
        return Differences(rows, explained, examples)
