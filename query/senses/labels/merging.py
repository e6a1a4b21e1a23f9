"""Which rows of a sheet change a label. The sheet may be older than the stored labels, or another person's."""

import logging
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from msgspec.structs import replace

from ctxsim.query.arguments import NO_LABEL
from ctxsim.query.errors import InputError, bad_rows, some_of
from ctxsim.query.records.labels import SETTLED, USE, Label, Replaced, agreed
from ctxsim.query.senses.labels.spelling import mangling

log = logging.getLogger(__name__)

ROWS_NAMED = 3
OUTDATED = (
    "%s of its labels were changed or taken back after the sheet had them, and stay as they are now (%s). "
    "--overwrite brings the sheet's back."
)
MANGLED = "retype it in a cell that is formatted as text and save as .xlsx, or if it is meant, add --overwrite"


class FilledRow(NamedTuple):
    """A row of the user's file. `where` names it in a message.

    `stored` is what its cell held when the sheet was made: empty for nothing, and None if the sheet does not say.
    Its label `may_be_mangled` unless the file says that the cell is text.
    """

    where: str
    label: Label
    stored: str | None = None
    may_be_mangled: bool = False


class Merger:
    """It sets the rows of a sheet against the labels that uses have, and those that they have had."""

    def __init__(self, labels: Iterable[Label], replaced: Iterable[Replaced]) -> None:
        self._current, self._names = defaultdict[str, dict[str | None, Label]](dict), defaultdict[str, set[str]](set)
        self._earlier = defaultdict[tuple[str, str | None], list[Replaced]](list)
        self._annotators = {SETTLED: SETTLED}
        for given in labels:
            self._names[given.lemma].add(given.label)
            self._spelt_as_before(given.annotator)
            if given.given_to == USE and given.key:
                self._current[given.key][given.annotator] = given
        for earlier in replaced:
            self._earlier[earlier.key, earlier.annotator].append(earlier)

    def changes(self, rows: list[FilledRow], overwrite: bool) -> list[FilledRow]:
        """With `overwrite`, the sheet counts as it stands."""
        intact = {row.label.label for row in rows}
        filled = [self._with_annotator(row) for row in rows]
        if overwrite:
            return filled
        changed = [row for row in filled if self._is_changed(row)]
        if outdated := [row.where for row in changed if self._is_outdated(row)]:
            log.warning(OUTDATED, f"{len(outdated):,}", some_of(outdated, ROWS_NAMED))
        changed = [row for row in changed if not self._is_outdated(row)]
        self._refuse_mangled(changed, intact)
        if of_others := [row.where for row in changed if self._takes_back_anothers(row)]:
            raise InputError(
                f"{of_others[0]}: its label is another annotator's. To take that back, give the - under her name, "
                "with `ctxsim label FILE --annotator NAME`."
            )
        if rivals := [row.where for row in changed if self._is_a_rival(row)]:
            raise InputError(
                f"{len(rivals):,} of these sentences have been given another label since the sheet was made "
                f"({some_of(rivals, ROWS_NAMED)}). Nothing was stored. If the sheet is a second person's, add "
                "--annotator NAME to keep both. If it corrects your own labels, add --overwrite."
            )
        return changed

    def _spelt_as_before(self, annotator: str | None) -> str | None:
        return annotator and self._annotators.setdefault(annotator.casefold(), annotator)

    def _with_annotator(self, row: FilledRow) -> FilledRow:
        """Whoever changes what annotators gave, and names none, settles it."""
        annotator, others = self._spelt_as_before(row.label.annotator), self._current[row.label.key or ""]
        if not annotator and row.stored and row.label.given_to == USE and any(others):
            annotator = SETTLED if row.stored in agreed(others.values()).values() else None
        return row._replace(label=replace(row.label, annotator=annotator))

    def _history(self, label: Label) -> tuple[Label | None, list[Replaced]]:
        """The annotator's label for the sentence, and her earlier ones."""
        key = label.key if label.key and label.given_to == USE else ""
        return self._current[key].get(label.annotator), self._earlier[key, label.annotator]

    def _is_changed(self, row: FilledRow) -> bool:
        """A cell that was left as it was counts only where the sentence is new to labels, as in another index."""
        current, earlier = self._history(row.label)
        if row.label.label == row.stored:
            return not (self._current[row.label.key or ""] or earlier)
        return not current or current.label != row.label.label

    def _is_outdated(self, row: FilledRow) -> bool:
        label, (current, earlier) = row.label, self._history(row.label)
        sheets = {one.sheet for one in earlier if one.label == label.label}
        if not sheets or (not current and label.label == NO_LABEL):
            return False
        if label.sheet and label.sheet in sheets:
            return True
        if row.stored is None:  # Rows that a program has put together are no old sheet.
            return bool(label.sheet and current)
        return row.stored != (current.label if current else NO_LABEL)

    def _is_a_rival(self, row: FilledRow) -> bool:
        """Another sheet has labelled the sentence meanwhile, and nothing says that one person filled in both."""
        current, _ = self._history(row.label)
        if not current or row.label.annotator or row.stored is None:
            return False
        return row.stored != current.label and row.label.sheet != current.sheet

    def _takes_back_anothers(self, row: FilledRow) -> bool:
        has_labels = row.label.given_to == USE and bool(self._current[row.label.key or ""])
        return row.label.label == NO_LABEL and has_labels and not any(self._history(row.label))

    def _refuse_mangled(self, rows: list[FilledRow], intact: set[str]) -> None:
        labels = {(row.label.lemma, row.label.label): row.where for row in reversed(rows) if row.may_be_mangled}
        causes = {where: mangling(label, self._names[lemma], intact) for (lemma, label), where in labels.items()}
        if problems := [f"{where}: {cause}; {MANGLED}" for where, cause in reversed(causes.items()) if cause]:
            raise bad_rows(problems)
