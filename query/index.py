"""The Python API of a built index. The command line calls it too.

What writes, verifies or draws is imported on use, so that a query starts quickly.
"""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

import duckdb
import numpy as np
from numpy.typing import ArrayLike

from ctxsim.query import explanations
from ctxsim.query.arguments import Names, PathName, Progress, Row, names, whole_number
from ctxsim.query.change import shares as sense_shares
from ctxsim.query.change.grouping import Grouping
from ctxsim.query.change.groups import Comparison
from ctxsim.query.change.order import of_part_of_speech
from ctxsim.query.errors import InputError
from ctxsim.query.explanations import explain_use
from ctxsim.query.export import entries
from ctxsim.query.export.submission import write_submission
from ctxsim.query.info import gathered, summary
from ctxsim.query.output.sheets import write_sheet
from ctxsim.query.results.rankings import ranking
from ctxsim.query.results.snapshots import open_snapshot
from ctxsim.query.results.user_sql import read_only_query
from ctxsim.query.senses import concordance, neighbours, tags
from ctxsim.query.senses.labels.scores import given_labels
from ctxsim.query.senses.words import likeliest_dataset
from ctxsim.query.similarity import layers, versus
from ctxsim.query.similarity.systems import learning
from ctxsim.query.similarity.systems.archive import system_of_index
from ctxsim.query.similarity.systems.predictions import Prediction
from ctxsim.query.similarity.systems.recipes import System, Term
from ctxsim.query.store.layout import Layout
from ctxsim.query.store.manifest import SystemEntry
from ctxsim.query.store.manifest_file import DamagedManifest, read_manifest
from ctxsim.query.store.reading import Snapshot

log = logging.getLogger(__name__)

NO_COLUMN = "Name the column that groups the uses, as in --by year."


class Index:
    """A built index: `path`, else $CTXSIM_INDEX, else ./ctxsim-index.

    It holds nothing open, and each call sees the index as it then stands. A data set or model may be left out where
    the index has only one.
    """

    def __init__(self, path: PathName | None = None) -> None:
        self._layout = Layout.at(path)
        try:
            read_manifest(self._layout)
        except DamagedManifest:
            if not self._layout.database.exists():
                raise

    def __repr__(self) -> str:
        return f"Index({str(self.path)!r})"

    @property
    def path(self) -> Path:
        return self._layout.root

    def info(self) -> list[Row]:
        """A row for each data set and model, with its provenance."""
        return summary(read_manifest(self._layout))

    def verify(self) -> list[str]:
        """Read every file. Returns what is damaged, which is nothing for a sound index."""
        from ctxsim.query.store import integrity

        return integrity.problems(self._layout)

    def sql(self, query: str, parameters: list[object] | dict[str, object] | None = None) -> duckdb.DuckDBPyRelation:
        """Run read-only SQL. The result has .fetchall(), .df(), .pl() and .fetchnumpy()."""
        return read_only_query(open_snapshot(self._layout).connection, query, parameters)

    def vectors(
        self, dataset: str | None = None, model: str | None = None, layer: int | None = None, *, glosses: bool = False
    ) -> tuple[np.memmap, duckdb.DuckDBPyRelation]:
        """One layer (the last by default) as a read-only float32 array, and a table that says what each row is.

        Rows go by item, slot and word, or by use_id. A data set that keeps only embeddings gives those.
        """
        return gathered(open_snapshot(self._layout), dataset, model, layer, glosses)

    def predict(
        self, system: PathName, dataset: str | None = None, *, dev: Names = (), allow_missing: bool = False
    ) -> Prediction:
        """Run a system, given by name or as a .toml file."""
        with open_snapshot(self._layout) as snapshot:
            loaded, dev, allow_missing = _system(snapshot, system, dev, allow_missing)
            dataset = snapshot.manifest.paired_dataset(dataset)
            return entries.predict_system(snapshot, loaded, dataset, dev, allow_missing)[0]

    def export(
        self,
        out: PathName,
        *,
        system: PathName | None = None,
        model: str | None = None,
        layer: int | None = None,
        method: str | None = None,
        datasets: Names = (),
        dev: Names = (),
        allow_missing: bool = False,
        with_columns: bool = False,
    ) -> list[Row]:
        """Write the predictions of a system, or of one measure, in the task's format. Returns a row for each file.

        `with_columns` also writes each data set's own rows, with the predictions beside them. Single uses get their
        senses, clusters and labels there, and need no system. If a file would be lost that you wrote or edited, none is
        written.
        """
        with open_snapshot(self._layout) as snapshot:
            named = names(datasets)
            single = entries.of_single_uses(snapshot.manifest, named) if with_columns else []
            paired = [name for name in named if name not in single]
            if single and not paired:
                chosen = []
            elif system and (model, layer, method) == (None, None, None):
                loaded, dev, allow_missing = _system(snapshot, system, dev, allow_missing)
                chosen = entries.system_entries(snapshot, loaded, paired, dev, allow_missing)
            elif model and layer is not None and not (system or dev):
                chosen = entries.measure_entries(snapshot, Term(model, int(layer), method or "cosine"), paired)
            else:
                raise InputError(
                    "Say what to export: either --system S, or --model M with --layer N. "
                    "For single uses, give --dataset D --with-columns."
                )
            if with_columns:
                chosen = [entries.with_sheet(snapshot, entry) for entry in chosen]
            chosen += [entries.entry_of_uses(snapshot, name) for name in single]
        return write_submission(Path(out).expanduser(), chosen, snapshot.manifest.input_files())

    def score(
        self, methods: Names = (), *, systems: Names = (), dev: Names = (), allow_missing: bool = False
    ) -> list[Row]:
        """Store more methods or systems, which later builds keep current. With neither, score all again.

        Returns a row for each that was stored, whose `protocol` says how it used gold.
        """
        from ctxsim.query.results import scoring

        scoring.score(self._layout, names(methods), names(systems), names(dev), allow_missing)
        # A recipe's system is named after its file.
        stored = [Path(name).stem if name.lower().endswith(".toml") else name for name in names(systems)]
        with open_snapshot(self._layout, warn=False) as snapshot:
            return layers.scored(snapshot, names(methods), stored)

    def add_measure(self, dataset: str, sims: ArrayLike, *, model: str, method: str, layer: int = 0) -> None:
        """Store your own similarities, shaped (items, slots) or flat, for `leaderboard`, voting and systems."""
        from ctxsim.query.results import scoring

        scoring.add_measure(self._layout, dataset, model, layer, method, sims)

    def learn(
        self, out: PathName, dataset: str | None = None, *, system: PathName = "learned", allow_missing: bool = False
    ) -> Row:
        """Fit `learned` on a data set's gold, and write it as a .toml system that needs none.

        The row says whether it beat the system that it started from. A recipe of yours is never replaced.
        """
        with open_snapshot(self._layout) as snapshot:
            return learning.learn(snapshot, Path(out).expanduser(), dataset, str(system), allow_missing)

    def layers(
        self,
        datasets: Names = (),
        *,
        models: Names = (),
        methods: Names = (),
        metrics: Names = (),
        top: int | None = None,
        average: bool = False,
    ) -> list[Row]:
        """Each model's layers, ranked against gold. The scores are in-sample."""
        with open_snapshot(self._layout) as snapshot:
            return layers.layers(snapshot, names(datasets), names(models), names(methods), names(metrics), top, average)

    def vote(
        self,
        dataset: str | None = None,
        *,
        dev: str | None = None,
        models: Names = (),
        methods: Names = (),
        r: float = 30,
        transform: str = "identity",
        metric: str = "subtask2",
        folds: int = 10,
        seed: int = 0,
        sweep: bool = False,
        predictions: bool = False,
    ) -> list[Row]:
        """The scores of a rank-weighted vote, cross-validated or tuned on `dev`. Without gold, its predictions."""
        asked = layers.VoteOptions(dataset, dev, names(models), names(methods), r, transform, metric, folds, seed)
        with open_snapshot(self._layout) as snapshot:
            return layers.sweep(snapshot, asked) if sweep else layers.vote(snapshot, asked, predictions)

    def versus(
        self,
        a: PathName,
        b: PathName,
        *,
        datasets: Names = (),
        methods: Names = (),
        metrics: Names = (),
        seed: int = 0,
        progress: Progress | None = None,
    ) -> list[Row]:
        """Two models or systems, layer by layer, with the paired interval and p-value of `a` minus `b`."""
        with open_snapshot(self._layout) as snapshot:
            choices = names(datasets), names(methods), names(metrics)
            return versus.versus(snapshot, (str(a), str(b)), *choices, seed, progress)

    def senses(self, dataset: str | None = None, *, top: int | None = 1) -> list[Row]:
        """The `top` likeliest senses of each use, or with None all of them. The view `use_senses` has the same."""
        with open_snapshot(self._layout) as snapshot:
            return tags.senses_of_uses(snapshot, dataset, top)

    def concordance(
        self,
        dataset: str | None = None,
        *,
        words: Names = (),
        senses: Names = (),
        where: Mapping[str, object] | None = None,
        without: Names = (),
        sort: Names = (),
        limit: int | None = None,
        to_label: int | None = None,
        to_check: int | None = None,
        disputed: bool = False,
        blind: bool = False,
        context: int | None = None,
        out: PathName | None = None,
    ) -> list[Row]:
        """A row for each use, as a keyword in context. `out` also saves them, as a new .xlsx or .csv file.

        `where` gives a column's value, a list of values, or a range such as "1900..1950". `without` leaves out the uses
        inside a phrase. `sort` takes "left", "right", "random" and columns. `limit` keeps so many uses of each word,
        `to_label` so many to teach ctxsim with, and `to_check` so many random ones. `disputed` keeps those on which
        annotators disagree, and `blind` hides every guess and label. `context` adds so many of a corpus's sentences
        `before` and `after`.
        """
        limit = None if limit is None else whole_number("--limit", limit, least=1)
        to_label = None if to_label is None else whole_number("--to-label", to_label, least=1)
        to_check = None if to_check is None else whole_number("--to-check", to_check, least=1)
        context = None if context is None else whole_number("--context", context)
        chosen = names(words), names(senses), concordance.conditions(where), names(sort), limit, to_label
        asked = concordance.Selection(*chosen, names(without), to_check, bool(disputed), bool(blind), context)
        with open_snapshot(self._layout) as snapshot:
            rows = concordance.concordance(snapshot, dataset, asked)
        if out is not None:
            write_sheet(Path(out).expanduser(), rows)
        return rows

    def labels(self, dataset: str | None = None, *, out: PathName | None = None) -> list[Row]:
        """Every label that you gave, also of sentences that are gone. `ctxsim.indexer.label` restores them.

        `out` also saves them, as a new .xlsx or .csv file.
        """
        with open_snapshot(self._layout) as snapshot:
            rows = given_labels(snapshot.connection, likeliest_dataset(snapshot, dataset))
        if out is not None:
            write_sheet(Path(out).expanduser(), rows)
        return rows

    def change(
        self,
        dataset: str | None = None,
        *,
        by: str | None,
        period: int | None = None,
        splits: int | Iterable[int] = (),
        groups: str | Iterable[str | int] = (),
        words: Names = (),
        documents: str | None = None,
        within: Names | None = None,
        where: Mapping[str, object] | None = None,
        without: Names = (),
        min_uses: int = 5,
        each_pair: bool = False,
        top: int | None = None,
        labels: bool = False,
        shares: bool = False,
        clusters: bool = False,
        pos: str | None = None,
        sort: str | None = None,
        reverse: bool = False,
        progress: Progress | None = None,
    ) -> list[Row]:
        """How much each word differs between groups of its uses, with p-values and, in a series, when it changed.

        `by` is one of the uses' columns. Years fall into periods of `period` years, or those that begin at `splits`.
        `documents` is the unit of evidence, and `within` the columns held fixed, or "none". Each has a default.
        `where` and `without` are as in `concordance`. The ranking is stored, and the macro `word_changes` reads it.
        `top` gives just so many words, each with its largest change, what it gained and lost, and perhaps a flag.
        With `labels`, the senses are your own. `shares` gives each sense's share, count and rate in each group instead:
        of `clusters` if you like, and with `by=None` in all the data. `pos` picks one of two words with one spelling.
        `sort` is "rank", "word", "change", "p", "when" or "uses".
        """
        options = period, splits, groups, documents, within, where, without, min_uses, labels, each_pair
        comparison = Comparison.of(by or "", *options)
        count = None if top is None else whole_number("--top", top, least=1)
        if shares and (count or within or each_pair or sort or reverse):
            raise InputError(
                "--shares gives whole groups, for every word. Leave out --top, --within and --each-pair, and any order."
            )
        if clusters and (labels or not shares):
            raise InputError("--clusters goes with --shares, in place of --labels.")
        if not by and (not shares or comparison.period or comparison.splits or comparison.groups):
            raise InputError(NO_COLUMN)
        with open_snapshot(self._layout) as snapshot:
            grouping = Grouping(snapshot, dataset, comparison)
            if shares:
                kind = sense_shares.CLUSTERS if clusters else sense_shares.LABELS if labels else sense_shares.SENSES
                return sense_shares.shares_of_words(grouping, kind, names(words), pos)
            found = ranking(grouping, names(words), progress)
            for warning in found.warnings:
                log.warning("%s", warning)
            found = replace(found, rows=of_part_of_speech(found.rows, pos)).sorted_by(sort or "rank", reverse)
            return found.rows if count is None else found.top(count)

    def profile(
        self,
        dataset: str | None = None,
        *,
        word: str,
        by: str | None = None,
        period: int | None = None,
        splits: int | Iterable[int] = (),
        groups: str | Iterable[str | int] = (),
        documents: str | None = None,
        where: Mapping[str, object] | None = None,
        without: Names = (),
        pos: str | None = None,
        senses: bool = False,
        labels: bool = False,
        clusters: bool = False,
    ) -> list[Row]:
        """For each sense of a word in each group: its share, rate, first use, examples, collocates and neighbours.

        It goes by your `labels` if the word has some, else by WordNet's `senses`, else by `clusters`, unless you
        choose. The other arguments are those of `change`.
        """
        from ctxsim.query.change.profile import profile

        comparison = Comparison.of(by or "", period, splits, groups, documents, None, where, without, 5, labels, False)
        asked = [
            kind for kind, is_asked in zip(sense_shares.COLUMN_OF, (senses, labels, clusters), strict=True) if is_asked
        ]
        if asked[1:]:
            raise InputError("Give just one of --senses, --labels and --clusters.")
        if not by and (comparison.has_periods or comparison.groups):
            raise InputError(NO_COLUMN)
        with open_snapshot(self._layout) as snapshot:
            return profile(Grouping(snapshot, dataset, comparison), str(word), pos, next(iter(asked), None))

    def explain(
        self,
        dataset: str,
        item: int | str,
        *,
        model: str | None = None,
        layer: int | None = None,
        method: str | None = None,
    ) -> dict[str, list[Row]]:
        """An item's `contexts` with gold, its targets' `senses`, and its scores by `layers` and by `systems`.

        A single use, given by its use_id or its key, has `contexts`, `senses`, `labels` and `neighbours`.
        """
        with open_snapshot(self._layout) as snapshot:
            if isinstance(item, str) or not snapshot.manifest.datasets[snapshot.manifest.dataset(dataset)].items:
                if (model, layer, method) != (None, None, None):
                    raise InputError("--model, --layer and --method are for pairs. Leave them out.")
                return explain_use(snapshot, dataset, item)
            return explanations.explain(snapshot, dataset, item, model, layer, method)

    def neighbours(
        self,
        dataset: str,
        item: int,
        *,
        slot: int = 1,
        word: int = 1,
        model: str | None = None,
        layer: int | None = None,
        glosses: bool = False,
        lemma: str | None = None,
        top: int = 10,
    ) -> list[Row]:
        """The uses, or glosses, with the highest cosine to one use. Among single uses, `item` is the use_id.

        `lemma` keeps only that word's. `ctxsim.indexer.neighbours` starts from a text that is not in the index.
        """
        with open_snapshot(self._layout) as snapshot:
            return neighbours.neighbours(snapshot, dataset, (item, slot, word), model, layer, glosses, lemma, top)

    def report(
        self,
        out: PathName,
        *,
        assets: PathName | None = None,
        figures: str = "svg",
        tables: str = "markdown",
        by: Names = (),
        words: Names = (),
        period: int | None = None,
        splits: int | Iterable[int] = (),
        dataset: str | None = None,
        groups: str | Iterable[str | int] = (),
        documents: str | None = None,
        within: Names | None = None,
        where: Mapping[str, object] | None = None,
        without: Names = (),
        min_uses: int = 5,
        each_pair: bool = False,
        labels: bool = False,
    ) -> list[Path]:
        """Write one offline HTML file and, into `assets`, each figure and table. Returns the files written.

        `by` names your own columns to show scores and change by, and `words` those that get a page.
        `dataset` keeps to one. The other arguments are those of `change`, and apply to the words alone.
        """
        from ctxsim.query.report import write_report
        from ctxsim.query.report.words import WordPages

        options = period, splits, groups, documents, within, where, without, min_uses, labels, each_pair
        comparison = Comparison.of("", *options)
        pages = WordPages(dataset, names(by), names(words), comparison)
        with open_snapshot(self._layout) as snapshot:
            folder = Path(assets) if assets else None
            return write_report(snapshot, Path(out).expanduser(), folder, figures, tables, pages)

    def remove(
        self,
        *,
        model: str | None = None,
        dataset: str | None = None,
        delete_labels: bool = False,
        delete_measures: bool = False,
    ) -> None:
        """Delete one model or one data set, with its scores and the vectors that nothing else uses.

        A data set that has labels of yours is refused, unless you `delete_labels`.
        """
        from ctxsim.query.results import removal

        if model is not None and dataset is None:
            removal.remove_model(self._layout, model, delete_measures)
        elif dataset is not None and model is None:
            removal.remove_dataset(self._layout, dataset, delete_labels, delete_measures)
        else:
            raise InputError("Name one thing to remove: either --model or --dataset.")


def _system(snapshot: Snapshot, given: PathName, dev: Names, allow_missing: bool) -> tuple[System, list[str], bool]:
    """A system keeps the development sets that it was scored with, so that an export matches system_scores."""
    system = system_of_index(snapshot, str(given))
    stored = snapshot.manifest.systems.get(system.name, SystemEntry())
    return system, names(dev) or stored.dev, allow_missing or stored.allow_missing
