"""One word, as the explorer and the report show it: its figures, its story, its sentences and its differences."""

from concurrent.futures import Future
from dataclasses import replace
from typing import NamedTuple

from ctxsim.query.arguments import Row
from ctxsim.query.change.background import Background
from ctxsim.query.change.grouping import METADATA
from ctxsim.query.change.order import UNTAGGED, is_significant, leading_rows, word_of
from ctxsim.query.change.profile import FEW_WORDS, Profile, classifications_of, without_collocates
from ctxsim.query.change.samples import WordUse, grouped_uses, most_unlike, stored_uses
from ctxsim.query.change.shares import CLUSTERS, LABELS, SENSES
from ctxsim.query.errors import InputError, unknown
from ctxsim.query.figures.word_figures import WordShares
from ctxsim.query.output.formatting import PValue, readable, when
from ctxsim.query.pages import Comparison, Grouping, Ranking, Snapshot, UseFilter
from ctxsim.query.pages.parts import Example, ExampleList, Quote, Story
from ctxsim.query.records.caching import cached_property
from ctxsim.query.results.rankings import stored_rows
from ctxsim.query.senses import concordance
from ctxsim.query.senses.concordance import OURS, USE_ID, Selection
from ctxsim.query.senses.contexts import citation, has_text
from ctxsim.query.senses.labels.scores import about_labels, labelled_words
from ctxsim.query.senses.tags import tagger_note
from ctxsim.query.senses.words import header_like, headers_in_order, word_sizes
from ctxsim.query.store.database import Connection

# The concordance's column for each classification of a word's uses.
CONCORDANCE_COLUMNS = {SENSES: "sense", LABELS: "predicted", CLUSTERS: "cluster"}
SENTENCES_CONTRASTED = 5
MOST_GROUPS = 300
USUAL_CONTEXT = 2
CELLS_LEFT = f'SELECT DISTINCT trim(extra[?]) FROM {METADATA} WHERE "group" IN ? ORDER BY 1'
SIZES = """
    SELECT pos, count(*), round(sum(coalesce(weight, 1)))::BIGINT
    FROM word_uses($dataset, [$lemma]) LEFT JOIN ctxsim_sampled_uses USING (dataset, use_id)
    GROUP BY pos ORDER BY count(*) DESC, pos
"""
FOUND = "SELECT found FROM ctxsim_word_counts WHERE dataset = ? AND lemma = ?"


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
        self.lemma, self.size_notes = word, _size_notes(connection, dataset, word)
        if not self.size_notes:
            self.lemma = next(iter(word_sizes(snapshot, dataset, [word])))
            self.size_notes = _size_notes(connection, dataset, self.lemma)
        named = {known or UNTAGGED: known for known in self.size_notes}
        self.pos = named.get(pos, next(iter(self.size_notes)))
        # As an address or --pos gives it. A spelling that is one word needs none.
        self.named_pos = (self.pos or UNTAGGED) if len(named) > 1 else ""
        self.warnings: list[str] = []
        self.tagger_note = tagger_note(snapshot, dataset)
        self.is_labelled = self.lemma in labelled_words(connection, dataset)
        self.classifications = classifications_of(snapshot, dataset, self.lemma)
        self.is_corrected = self.is_labelled and LABELS not in self.classifications
        self.classification = classification if classification in self.classifications else self.classifications[0]
        self._asked = replace(asked, by_labels=asked.by_labels and self.is_labelled)
        self._stored: Future[list[tuple]] | None = None

    def date_by_its_classification(self) -> None:
        """So that a figure of labels has their change point, however it was reached. Call it before `grouping`."""
        self._asked = replace(self._asked, by_labels=self.classification == LABELS)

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
        if self.classification == SENSES and not shares.rows and (clusters := self.shares_of(CLUSTERS)).rows:
            self.classifications.remove(SENSES)
            self.classification, shares = CLUSTERS, clusters
        return shares

    def shares_of(self, classification: str) -> WordShares:
        return WordShares(self.grouping, self.lemma, self.pos, classification)

    def read_sentences(self) -> Future[list[tuple]]:
        """In the background, once."""
        if not self._stored:
            self._stored = self.snapshot.in_background(lambda twin: stored_uses(twin, self.dataset, self.lemma))
        return self._stored

    @cached_property
    def _with_copies(self) -> list[WordUse]:
        stored, connection = self.read_sentences(), self.grouping.snapshot.connection
        return grouped_uses(connection, self.lemma, self.pos, stored.result())

    @cached_property
    def uses(self) -> list[WordUse]:
        """Those that the shares count, in a random order."""
        return [use for use in self._with_copies if not use.is_copy]

    def story(self, background: Background, shares: WordShares) -> Story:
        """`shares` must have rows."""
        profile = Profile(self.grouping, background, shares.classification, shares.rows, self._with_copies)
        search, notes = self.snapshot.manifest.datasets[self.dataset].reading.search, []
        if profile.is_sampled:
            notes.append("The index has a sample of its uses, so the corpus may have earlier ones.")
        if search and not search.all_words and any(profile.nearest.values()):
            notes.append(FEW_WORDS)
        if reason := without_collocates(self.grouping, background):
            notes.append(reason)
        return Story(profile, shares.definitions, shares.colours, notes)

    def note(self) -> str:
        """How far its classification can be trusted."""
        if self.classification == LABELS or (self.classification == SENSES and self.is_corrected):
            return about_labels(self.snapshot.connection, self.dataset, self.lemma)
        if self.classification == SENSES:
            return self.tagger_note or ""
        return "A cluster is a set of uses that the model finds alike. It may be a sense, a topic or a phrase."

    def _column(self, name: str) -> str:
        """A built-in column of the concordance, as `--where` takes it."""
        return name + OURS if header_like(name, [*self.headers, *self._asked.where]) else name

    def selection(self, chosen: UseFilter, sort: str = "") -> Selection:
        """The chosen sentences, among those that the figure has."""
        where = dict(self._asked.where) | ({self._column("pos"): [self.pos]} if self.named_pos else {})
        if chosen.category:
            value = chosen.category.removeprefix("cluster ") if self.classification == CLUSTERS else chosen.category
            where[self._column(self.category_column)] = [value]
        grouping, column = self.grouping, self.grouping.comparison.column
        if column and (chosen.group or self._asked.groups or grouping.leaves_uses_out):
            where.pop(header_like(column, where) or column, None)
            where[column] = self._cells([chosen.group] if chosen.group else grouping.groups)
        return Selection([self.lemma], where=where, sort=[sort] if sort else [], without=self._asked.without)

    def _cells(self, groups: list[str]) -> list[str]:
        """As `--where` takes them. They replace its own values for the column, so they must lie within those."""
        grouping, column = self.grouping, self.grouping.comparison.column
        if groups[0] not in grouping.groups:
            raise unknown("group", groups[0], grouping.groups)
        if not header_like(column, self._asked.where):
            return [cell for group in groups for cell in grouping.cells[group]]
        return [cell for (cell,) in self.snapshot.connection.execute(CELLS_LEFT, [column, groups]).fetchall()]

    def sentences(self, selection: Selection, start: int, count: int) -> Future[tuple[list[Row], int]]:
        """So many rows of the concordance, and how many it has."""
        self.read_sentences()
        return self.snapshot.in_background(
            lambda twin: concordance.page_of(twin, self.dataset, selection, start, count)
        )

    def context_of(self, sentences: int) -> int | None:
        """As a Selection takes it. Only a corpus whose text is stored has any."""
        return sentences if has_text(self.snapshot.connection, self.dataset) else None

    def one_sentence(self, key: str, use_id: int | None, context: int = USUAL_CONTEXT) -> Selection:
        """No option narrows it away."""
        where = {self._column("key"): [key]}
        return Selection([self.lemma], where=where, context=self.context_of(context), leading_use=use_id)

    def source_of(self, row: Row) -> str:
        """Of a row of the concordance."""
        columns = {header: row.get(name) or "" for header, name in self.shown_headers.items()}
        number = None if "sentence_number" in self.headers else row.get("sentence_number")
        return citation(columns, number, row.get("id") or row.get(USE_ID))

    def stored_ranking(self) -> Future[list[Row]]:
        """Its lemma's rows, if a ranking is stored under the options as they were typed."""
        asked = self.dataset, self._asked, [self.lemma]
        return self.snapshot.in_background(lambda twin: stored_rows(twin, *asked))

    def rows_in(self, ranking: list[Row]) -> list[Row]:
        return [row for row in ranking if word_of(row) == (self.lemma, self.pos)]

    def differences(self, found: Ranking, pair: tuple[str, str] | None = None) -> Differences:
        """The leading row is that of the `pair` of groups, or else the one by which the word is ranked."""
        by_labels, rows = found.grouping.comparison.by_labels, self.rows_in(found.rows)
        asked = [row for row in rows if (row["group1"], row["group2"]) == pair]
        if not (leading := leading_rows(asked, by_labels) or leading_rows(rows, by_labels)):
            return Differences(rows, None, None)
        uses, [explained] = self.uses, found.explained(leading)
        return Differences(rows, explained, _contrast(found, explained, uses))


def _size_notes(connection: Connection, dataset: str, lemma: str) -> dict[str, str]:
    """A sentence on the number of uses, for each part of speech that is a separate word. The commonest is first."""
    notes = {}
    for pos, kept, weight in connection.execute(SIZES, {"dataset": dataset, "lemma": lemma}).fetchall():
        # The stored count is of all its parts of speech.
        [(found,)] = (not pos and connection.execute(FOUND, [dataset, lemma]).fetchall()) or [(weight,)]
        if found <= kept:
            notes[pos] = f"{kept:,} use{'s' * (kept > 1)} in {dataset}."
        else:
            notes[pos] = (
                f"A sample of {kept:,} of the {found:,} uses found in {dataset}. "
                "Shares are weighted to stand for them all."
            )
    return notes


def _quotes(uses: list[WordUse], named: str | None, classification: str) -> list[Quote]:
    """They stand under the sense that is `named`, with its definition, so its own uses come first."""
    of_sense = sorted(uses, key=lambda use: not f"{named}: ".startswith(f"{use.category(classification)}: "))
    return list(map(Quote.of, of_sense[:SENTENCES_CONTRASTED]))


def _contrast(found: Ranking, change: Row, uses: list[WordUse]) -> ExampleList:
    """The sentences behind one row of a ranking. Only periods are said to "gain" and "lose" them."""
    design, group1, group2, is_time = found.design, change["group1"], change["group2"], found.grouping.is_time
    by_labels = found.grouping.comparison.by_labels
    caption = f"From {group1} to {group2}" if is_time else f"{group1} and {group2} compared"
    if date := when(change, by_labels):
        caption += f", with the change point at {date}"
    elif not design.pairs and not is_significant(change, by_labels):
        caption += f": the {'cut' if found.grouping.is_series else 'pair'} that fits best, which may be chance"
    gained = f"Gained in {group2}" if is_time else f"More typical of {group2}"
    lost = f"Lost since {group1}" if is_time else f"More typical of {group1}"
    sides = zip(most_unlike(design, change, uses), (change["lost_sense"], change["gained_sense"]), strict=True)
    first, second = (_quotes(side, sense, LABELS if by_labels else SENSES) for side, sense in sides)
    measure = "change" if is_time else "difference"
    size, p = (
        (f"In your labels, {measure} {change['senses']:.2f}", "senses_p")
        if by_labels
        else (f"{measure.capitalize()} {change['change']:.2f}", "p")
    )
    certainty = "with no p-value"
    if change[p] is not None:
        certainty = "" if by_labels else f"from {change['ci_low']:.2f} to {change['ci_high']:.2f}, "
        certainty += f"p = {readable(PValue(change[p]))}, adjusted {readable(PValue(change[p + '_adjusted']))}"
        certainty += "" if design.pairs else f", for {design.tested}"
    held = f" They are from where both share a {change['within_column']}." if design.held else ""
    note = (
        f"{size}, {certainty}. These uses are the most like their own group and the least like the other.{held} "
        f"Any two groups have such uses, so they show a {measure} only where the adjusted p is small."
    )
    return ExampleList(caption, note, [Example(gained, second, []), Example(lost, first, [])])
