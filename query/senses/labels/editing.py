"""Changes to a data set's labels. Each is checked whole, before anything is stored."""

import json
import logging
from collections.abc import Callable

from msgspec.structs import replace

from ctxsim.query.arguments import NO_LABEL, tidied
from ctxsim.query.errors import InputError, bad_rows, some_of, unknown
from ctxsim.query.records.labels import (
    CLUSTER,
    ENTRIES,
    SENSE,
    SETTLED,
    USE,
    Label,
    Labels,
    Replaced,
    agreed,
    given_names,
)
from ctxsim.query.senses.labels.merging import FilledRow, Merger
from ctxsim.query.senses.labels.spelling import check_spellings, labels_in
from ctxsim.query.senses.labels.words import Lemmas, WordUses
from ctxsim.query.senses.words import header_like, headers_of
from ctxsim.query.store.contents import Contents
from ctxsim.query.store.database import Connection
from ctxsim.query.store.files import digest

log = logging.getLogger(__name__)

TYPICAL_USES_KEPT = 10
CORRECT_OR_KEEP = "correct it, or if its sentence is gone, add --keep-unknown"
SENTENCES = """
    SELECT key, lemma, "left", form, "right" FROM ctxsim_keyed_uses
    WHERE dataset = ? AND is_among(lemma, ?) AND use_id IN (SELECT unnest(?::JSON::INTEGER[]))
"""
# A key begins with its word's key, so only the sentences of those words need be read.
WITH_KEYS = "SELECT lemma FROM unnest($lemmas::JSON::VARCHAR[]) AS words(lemma) WHERE word_key(lemma) IN $beginnings"
IN_COLUMN = """
    SELECT key, lemma, "left", form, "right", extra[$2] FROM ctxsim_keyed_uses WHERE dataset = $1 AND extra[$2] <> ''
    ORDER BY use_id
"""
TYPICAL = """
    SELECT key, "left", form, "right" FROM ctxsim_keyed_uses
    JOIN (SELECT * EXCLUDE (key) FROM ctxsim_clustered_uses) USING (dataset, use_id, lemma)
    WHERE dataset = ? AND lemma = ? AND cluster = ? QUALIFY row_number() OVER (PARTITION BY key ORDER BY use_id) = 1
    ORDER BY typicality DESC, key LIMIT ?
"""


def _check_alignment(rows: list[FilledRow], known: dict[str | None, Label]) -> None:
    """A spreadsheet may garble a sentence. So only one that belongs to another key shows that rows have slipped."""
    sentences = {given.sentence for given in known.values() if given.key and given.form}
    for where, label, *_ in rows:
        if label.key and label.sentence in sentences and label.sentence != known.get(label.key, label).sentence:
            raise InputError(
                f"{where}: its sentence has another key, as if some columns were sorted without the others. Undo "
                "that or, if each label stands beside the right key, delete the columns left, form and right."
            )


class Editor:
    """`labels` starts as those that are stored, and ends as those to store."""

    def __init__(self, connection: Connection, contents: Contents, dataset: str, stored: Labels) -> None:
        self._connection, self._dataset, self.lemmas = connection, dataset, Lemmas(connection, contents, dataset)
        self._stored = {given.subject: given for given in map(self._respelt, stored.given)}
        self._labels, self._revision, self._replaced = dict(self._stored), stored.revision, stored.replaced
        self._cleared: list[str] = []

    @property
    def labels(self) -> list[Label]:
        return list(self._labels.values())

    @property
    def revised(self) -> Labels:
        had = {(earlier.key, earlier.annotator) for earlier in self._replaced}
        were_taken_back = [
            replace(given, label=NO_LABEL, sheet=None)
            for given in self.added
            if given.subject not in self._stored and (given.key, given.annotator) in had
        ]
        replaced = [
            Replaced(given.lemma, given.key, given.label, given.annotator, given.sheet)
            for given in self.removed + were_taken_back
            if given.key and given.given_to == USE and given.lemma not in self._cleared
        ]
        return Labels(self._revision + 1, self.labels, list(dict.fromkeys(self._replaced + replaced)))

    @property
    def added(self) -> list[Label]:
        return [given for subject, given in self._labels.items() if self._stored.get(subject) != given]

    @property
    def removed(self) -> list[Label]:
        return [given for subject, given in self._stored.items() if self._labels.get(subject) != given]

    @property
    def changed_words(self) -> list[str]:
        return sorted({given.lemma for given in self.added + self.removed})

    def summary(self) -> str:
        kept = self._stored.keys() & self._labels.keys()
        changed = sum(self._stored[subject].label != self._labels[subject].label for subject in kept)
        added, removed = len(self._labels) - len(kept), len(self._stored) - len(kept)
        return f"{added:,} added, {changed:,} changed, {removed:,} taken back"

    def _respelt(self, label: Label) -> Label:
        return replace(label, lemma=self.lemmas.as_stored(label.lemma))

    def _put(self, label: Label) -> None:
        earlier = self._labels.get(label.subject)
        if label.label == NO_LABEL:
            self._labels.pop(label.subject, None)
        elif not earlier or earlier.label != label.label or label.embedder not in (None, earlier.embedder):
            self._labels[label.subject] = label

    def _take_out(self, is_unwanted: Callable[[Label], bool]) -> list[Label]:
        return [self._labels.pop(given.subject) for given in self.labels if is_unwanted(given)]

    def _word(self, word: str) -> str:
        if (lemma := self.lemmas.as_stored(word)) not in self.lemmas.all:
            raise unknown("word", word, self.lemmas.all, "Correct --word.")
        return lemma

    def add_rows(self, rows: list[FilledRow], keep_unknown: bool = False, overwrite: bool = False) -> None:
        known = {given.key: given for given in self._stored.values()} | self._uses_with([row.label for row in rows])
        _check_alignment(rows, known)
        problems, placed = [], []
        for row in rows:
            label = row.label
            if label.key and (use := known.get(label.key)):
                label = replace(label, lemma=use.lemma, left=use.left, form=use.form, right=use.right)
            elif label.key and not (keep_unknown and label.lemma):
                fix = "give its lemma too" if keep_unknown else CORRECT_OR_KEEP
                problems.append(f"{row.where}: no use in {self._dataset} has the key '{label.key[:40]}'; {fix}")
            placed.append(row._replace(label=self._respelt(label)))
        if problems:
            raise bad_rows(problems)
        self._merge(placed, overwrite)

    def _merge(self, rows: list[FilledRow], overwrite: bool) -> None:
        """A synset that has a name stands for that name, so that it is all one which was given first."""
        names = {(given.lemma, given.synset): given.label for given in self.labels if given.given_to == SENSE}
        for position, row in enumerate(rows):
            if row.label.given_to == USE and (name := names.get((row.label.lemma, row.label.label))):
                rows[position] = row._replace(label=replace(row.label, label=name))
        problems, firsts = [], dict[object, FilledRow]()
        for row in Merger(self.labels, self._replaced).changes(rows, overwrite):
            first = firsts.setdefault(row.label.subject, row)
            if first.label.label != row.label.label:
                problems.append(
                    f"{row.where}: it has '{row.label.label}', and the same sentence has '{first.label.label}' at "
                    f"{first.where}; give both one label, or each its annotator"
                )
        if problems:
            raise bad_rows(problems)
        for row in firsts.values():
            self._put(row.label)

    def decide(self, label: Label, seen: str | None = None) -> None:
        """The last word on one sentence. Where others have labelled it, theirs are kept, and this settles it.

        `seen` is the label that the user saw it have, or empty. One that she has not seen is never replaced.
        """
        if (now := agreed(self.labels).get(label.key or "")) and seen is not None and now not in (seen, label.label):
            raise InputError(
                f"This sentence has been labelled “{now}” meanwhile, perhaps in another tab, so nothing was stored. "
                "To replace that, choose again."
            )
        has_others = any(given.annotator for given in self.labels if given.key == label.key)
        self.add_rows([FilledRow("This sentence", replace(label, annotator=SETTLED if has_others else None))])

    def _uses_with(self, labels: list[Label]) -> dict[str | None, Label]:
        keys, named = {given.key for given in labels if given.key}, {given.lemma for given in labels}
        asked = {"lemmas": json.dumps(list(self.lemmas.all)), "beginnings": list({key[:4] for key in keys} | {""})}
        lemmas, use_ids = [lemma for (lemma,) in self._connection.execute(WITH_KEYS, asked).fetchall()], []
        for lemma in sorted(lemmas, key=lambda lemma: lemma not in named):
            if keys:
                word = self.lemmas.uses_of(self._connection, lemma)
                of_word = keys.intersection(word.keys)
                use_ids += [int(word.use_ids[word.row_of_key[key]]) for key in of_word]
                keys -= of_word
        if not use_ids:
            return {}
        found = self._connection.execute(SENTENCES, [self._dataset, lemmas, json.dumps(use_ids)]).fetchall()
        return {key: Label(lemma, "", USE, key, *sentence) for key, lemma, *sentence in found}

    def add_column(self, column: str, annotator: str | None, overwrite: bool) -> None:
        headers = headers_of(self._connection, self._dataset)
        if not (header := header_like(column, headers)):
            raise unknown("column", column, headers, "Correct --from-column.")
        by_key: dict[str, dict[str, Label]] = {}
        sheet = digest(header)
        for key, lemma, *sentence, cell in self._connection.execute(IN_COLUMN, [self._dataset, header]).fetchall():
            for label in (label for label in labels_in(cell) if label != NO_LABEL):
                given = replace(Label(lemma, label, USE, key, *sentence), annotator=annotator, sheet=sheet)
                by_key.setdefault(key, {}).setdefault(label, given)
        if not by_key:
            raise InputError(f"The column {header} of {self._dataset} has no labels. Fill it in, and build it again.")
        if several := [key for key, labels in by_key.items() if len(labels) > 1]:
            message = "%d sentences have several labels in %s, and get none from it: %s."
            log.warning(message, len(several), header, some_of(several, 5))
        rows = [
            FilledRow(key, given) for key, labels in by_key.items() if len(labels) == 1 for given in labels.values()
        ]
        self._merge(rows, overwrite)

    def add_dictionary(self, entries: list[Label]) -> None:
        """In place of the earlier entries of its words."""
        new = {given.subject: given for given in map(self._respelt, entries)}
        words = {given.lemma for given in new.values()}
        self._take_out(lambda given: given.given_to in ENTRIES and given.lemma in words and given.subject not in new)
        for entry in new.values():
            self._put(entry)

    def add_embeddings(self, entries: list[Label]) -> None:
        for entry in (given for given in map(self._respelt, entries) if given.subject in self._labels):
            self._put(entry)

    def name(self, word: str, clusters: list[int], senses: list[str], label: str) -> None:
        """A sense may be one of WordNet's, or one of the user's labels."""
        uses = self.lemmas.uses_of(self._connection, self._word(word))
        names = {given.label for given in self.labels if given.lemma == uses.lemma}
        for sense in map(tidied, senses):
            if sense not in names and sense not in uses.senses:
                raise unknown(f"sense or label of {uses.lemma}", sense, names | uses.senses.keys(), "Correct --sense.")
            self._name_sense(uses, sense, label)
        for cluster in clusters:
            self._name_cluster(uses, cluster, label)

    def names_of(self, word: str) -> dict[str, str]:
        uses = self.lemmas.uses_of(self._connection, self._word(word))
        labels = [given for given in self.labels if given.lemma == uses.lemma]
        return given_names(labels, dict(zip(uses.keys, uses.clusters.tolist(), strict=True)))

    def senses_of(self, word: str) -> list[str]:
        return list(self.lemmas.uses_of(self._connection, self._word(word)).senses)

    def rename(self, word: str, labels: dict[str, str]) -> None:
        """All at once, so that two can swap."""
        lemma = self._word(word)
        for renamed in self._take_out(lambda given: given.lemma == lemma and given.label in labels):
            self._put(replace(renamed, label=labels[renamed.label]))

    def unname(self, word: str, synset: str) -> None:
        """The sentences that were labelled keep their labels."""
        self._put(Label(self._word(word), NO_LABEL, SENSE, synset=synset))

    def _name_sense(self, uses: WordUses, sense: str, label: str) -> None:
        for renamed in self._take_out(lambda given: (given.lemma, given.label) == (uses.lemma, sense)):
            self._put(replace(renamed, label=label))
        if sense in uses.senses:
            self._put(Label(uses.lemma, label, SENSE, synset=sense))

    def _name_cluster(self, uses: WordUses, cluster: int, label: str) -> None:
        members = {key for key, number in zip(uses.keys, uses.clusters, strict=True) if number == cluster}
        if not members:
            raise InputError(
                f"{uses.lemma} has clusters 1 to {uses.clusters.max()}, and no {cluster}. Correct --cluster."
            )
        self._take_out(lambda given: given.given_to == CLUSTER and given.key in members)
        typical = self._connection.execute(TYPICAL, [self._dataset, uses.lemma, cluster, TYPICAL_USES_KEPT])
        for key, *sentence in typical.fetchall():
            self._put(Label(uses.lemma, label, CLUSTER, key, *sentence))

    def clear(self, word: str) -> None:
        lemma, labelled = self.lemmas.as_stored(word), {given.lemma for given in self.labels}
        if lemma not in labelled:
            raise unknown("labelled word", word, labelled, "Correct --word.")
        self._take_out(lambda given: given.lemma == lemma)
        self._replaced = [earlier for earlier in self._replaced if self.lemmas.as_stored(earlier.lemma) != lemma]
        self._cleared.append(lemma)

    def undo(self, added: list[Label], removed: list[Label]) -> None:
        """Reverse an earlier edit, if what it touched is as it left it."""
        left = dict.fromkeys(given.subject for given in removed) | {given.subject: given.label for given in added}
        now = {subject: given.label if (given := self._labels.get(subject)) else None for subject in left}
        if now != left:
            raise InputError("That label has been changed since, so it cannot be undone. Give it again as you want it.")
        self._labels |= {given.subject: given for given in removed}
        for subject in left.keys() - {given.subject for given in removed}:
            del self._labels[subject]

    def check_spellings(self) -> None:
        labels: dict[str, set[str]] = {lemma: set() for lemma in self.changed_words}
        for given in (given for given in self.labels if given.lemma in labels):
            labels[given.lemma].add(given.label)
        check_spellings(labels, {(given.lemma, given.label) for given in self._stored.values()})
