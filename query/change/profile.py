"""`ctxsim profile`: each of a word's senses in each group, with its first use, examples, collocates and neighbours."""

import logging
import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np
import regex

from ctxsim.query.arguments import Row
from ctxsim.query.change.background import Background, NearWord
from ctxsim.query.change.collocates import Collocate, collocates
from ctxsim.query.change.grouping import Grouping
from ctxsim.query.change.order import of_part_of_speech
from ctxsim.query.change.samples import WordUse, grouped_uses, stored_uses
from ctxsim.query.change.shares import CLUSTERS, COLUMN_OF, LABELS, SENSES, shares, shares_of_words
from ctxsim.query.errors import NOTICE
from ctxsim.query.records.labels import LIKE_NONE
from ctxsim.query.senses.contexts import why_uncounted
from ctxsim.query.senses.labels.scores import corrects_senses, labelled_words
from ctxsim.query.senses.tags import tagger_note
from ctxsim.query.store.reading import Snapshot
from ctxsim.query.wordnet.function_words import function_words

log = logging.getLogger(__name__)

FEW_WORDS = "The index has only some of the corpus's words, so nearer ones may be missing."
SURE = 0.8
EXAMPLES_GIVEN = 3
# In characters. A sentence of up to LONGEST is an example only where there is no better one.
READABLE, LONGEST = range(40, 181), 400
STARTS_WHOLE = regex.compile(r"\W*[^\p{Ll}\W]")
ENDS_WHOLE = regex.compile(r"(?<!\.\.)[\p{STerm}]\W{0,3}$")
IS_SAMPLED = "FROM compared WHERE lemma = ? AND weight <> 1 LIMIT 1"


class Entry(NamedTuple):
    """One sense in one group. `share` is its row of the shares."""

    share: Row
    first: WordUse | None
    examples: list[WordUse]
    collocates: list[Collocate]
    nearest: list[NearWord]


def classifications_of(snapshot: Snapshot, dataset: str, lemma: str) -> list[str]:
    """The ways in which its uses are sorted, with the user's own first."""
    connection = snapshot.connection
    has_own = lemma in labelled_words(connection, dataset) and not corrects_senses(connection, dataset, lemma)
    return [*([LABELS] if has_own else []), *([SENSES] if tagger_note(snapshot, dataset) else []), CLUSTERS]


def is_sampled(grouping: Grouping, lemma: str) -> bool:
    return bool(grouping.snapshot.connection.execute(IS_SAMPLED, [lemma]).fetchall())


def is_sure(use: WordUse, classification: str) -> bool:
    if classification == CLUSTERS:
        return use.is_typical_of_cluster
    probability = use.probability if classification == SENSES else use.predicted_probability
    category = use.category(classification)
    return category != LIKE_NONE and (use.label == category or (probability or 0) >= SURE)


def typical_examples(uses: list[WordUse], classification: str, count: int = EXAMPLES_GIVEN) -> list[WordUse]:
    """Of one sense's uses: whole sentences first, then sure and readable ones, and each from a document of its own."""
    vectors = np.array([use.compared for use in uses])
    cosines = vectors @ vectors.mean(axis=0)
    usual = np.median(cosines)

    def faults(position: int) -> tuple[bool | float, ...]:
        use = uses[position]
        text = f"{use.left}{use.form}{use.right}".strip()
        is_whole = STARTS_WHOLE.match(text) and ENDS_WHOLE.search(text[-8:])
        doubt = 0 if is_sure(use, classification) else 1 if cosines[position] >= usual else 2
        return not is_whole, doubt, len(text) not in READABLE, -cosines[position]

    short = [n for n, use in enumerate(uses) if len(use.left) + len(use.form) + len(use.right) <= LONGEST]
    best = [uses[position] for position in sorted(short, key=faults)[: 2 * count]]
    documents = [use.metadata_id for use in best]
    return [best[n] for n in sorted(range(len(best)), key=lambda n: documents[:n].count(documents[n]))][:count]


class Profile:
    """`shares` has each sense's, label's or cluster's rows, and `nearest` the whole word's neighbours in each group."""

    def __init__(
        self, grouping: Grouping, background: Background, classification: str, rows: list[Row], uses: list[WordUse]
    ) -> None:
        """`rows` are the shares of one word, and `uses` those of its groups."""
        self.classification, self._background, self._lemma = classification, background, rows[0]["lemma"]
        self._stop_words = function_words(grouping.snapshot.manifest.datasets[grouping.dataset].lang)
        self._dates, self.is_sampled = background.dates, is_sampled(grouping, self._lemma)
        self.shares, self._uses, of_group = defaultdict(list), defaultdict(list), defaultdict(list)
        for row in rows:
            self.shares[row[COLUMN_OF[classification]]].append(row)
        for use in uses:
            self._uses[use.category(classification)].append(use)
            if not use.is_copy:
                of_group[use.group].append(use)
        self.nearest = {group: self._nearest(of_group[group]) for group in grouping.groups if group in of_group}
        self._times = {
            metadata_id: [times.get(columns.get(name, ""), math.inf) for name, times in self._dates.items()]
            for metadata_id, columns in {use.metadata_id: use.columns for use in uses}.items()
        }

    def entries(self, category: str) -> list[Entry]:
        uses = self._uses[category]
        return [self._entry(row, [use for use in uses if use.group == row["group"]]) for row in self.shares[category]]

    def _entry(self, row: Row, uses: list[WordUse]) -> Entry:
        first = self._earliest([use for use in uses if is_sure(use, self.classification)])
        if not (uses := [use for use in uses if not use.is_copy]):
            return Entry(row, first, [], [], [])
        frequencies = self._background.frequencies.get(row["group"])
        texts = [(use.left, use.right, use.weight) for use in uses]
        return Entry(
            row,
            first,
            typical_examples(uses, self.classification),
            collocates(texts, frequencies, self._stop_words) if frequencies else [],
            self._nearest(uses),
        )

    def _nearest(self, uses: list[WordUse]) -> list[NearWord]:
        return self._background.nearest(np.array([use.embedding for use in uses]), uses[0].group, self._lemma)

    def first_of(self, category: str) -> WordUse | None:
        """In any group."""
        return self._earliest([use for use in self._uses[category] if is_sure(use, self.classification)])

    def first_tagged(self, category: str) -> WordUse | None:
        """Sure or not. A sense that has a near twin is seldom sure, even where it is plainly in use."""
        return self._earliest(self._uses[category])

    def _earliest(self, uses: list[WordUse]) -> WordUse | None:
        dated = [use for use in uses if self._dates and self._times[use.metadata_id][0] < math.inf]
        return min(dated, key=lambda use: (self._times[use.metadata_id], use.use_id), default=None)

    def date_of(self, use: WordUse) -> str:
        """As the user's column has it."""
        return use.columns[next(iter(self._dates))].strip()

    def rows(self) -> list[Row]:
        firsts = {name: (self.first_of(name), self.first_tagged(name)) for name in self.shares}
        return [self._row(entry, *firsts[name]) for name in self.shares for entry in self.entries(name)]

    def _row(self, entry: Entry, earliest: WordUse | None, tagged: WordUse | None) -> Row:
        first = entry.first
        return entry.share | {
            "first_date": first and self.date_of(first),
            "first_use": first and _marked(first),
            "first_source": first and first.source,
            "is_earliest": bool(first) and first is earliest,
            "tagged_from": tagged and self.date_of(tagged),
            "is_sampled": self.is_sampled,
            "examples": list(map(_marked, entry.examples)),
            "example_sources": [use.source for use in entry.examples],
            "collocates": [collocate.word for collocate in entry.collocates],
            "log_dice": [round(collocate.log_dice, 3) for collocate in entry.collocates],
            "together": [round(collocate.together, 1) for collocate in entry.collocates],
            "nearest_words": [near.word for near in entry.nearest],
            "nearest_cosines": [round(near.cosine, 3) for near in entry.nearest],
            "nearest_to_word": [near.word for near in self.nearest[entry.share["group"]]],
        }


def _marked(use: WordUse) -> str:
    return f"{use.left}<b>{use.form}</b>{use.right}".strip()


def without_collocates(grouping: Grouping, background: Background) -> str | None:
    """Why there are none, if the reason is the same for every word."""
    if background.frequencies:
        return None
    snapshot, dataset = grouping.snapshot, grouping.dataset
    return f"{dataset} has no collocates, since {why_uncounted(snapshot.connection, snapshot.manifest, dataset)}"


def profile(grouping: Grouping, word: str, pos: str | None, classification: str | None) -> list[Row]:
    """With no `classification`, it takes the first that the word has."""
    snapshot, dataset, profiled = grouping.snapshot, grouping.dataset, list[Row]()
    lemmas, background = grouping.word_sizes([word]), Background(grouping)
    if reason := without_collocates(grouping, background):
        log.warning("%s", reason)
    for lemma in lemmas:
        kind = classification or classifications_of(snapshot, dataset, lemma)[0]
        if not (rows := shares_of_words(grouping, kind, [lemma], pos)) and not classification:
            kind, rows = CLUSTERS, of_part_of_speech(shares(grouping, CLUSTERS), pos)
        stored = stored_uses(snapshot, dataset, lemma)
        for part in dict.fromkeys(row["pos"] for row in rows):
            uses = grouped_uses(snapshot.connection, lemma, part or "", stored)
            profiled += Profile(grouping, background, kind, [row for row in rows if row["pos"] == part], uses).rows()
    search = snapshot.manifest.datasets[dataset].reading.search
    if search and not search.all_words and any(row["nearest_to_word"] for row in profiled):
        log.log(NOTICE, "%s", FEW_WORDS)
    if not profiled:
        log.warning("No use of %s fits all that was asked.", word)
    return profiled
