"""What the explorer remembers of the labelling since it started. Each tab has only its own edits, by its address."""

import secrets
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from cachetools import LRUCache

from ctxsim.query.pages.labelling import Edit

NOTICES_KEPT = 100
NUMBER_KEYS = 9

# A data set and a lemma.
Word = tuple[str, str]


class Step(NamedTuple):
    """An edit, and the name of the one that the same tab made `before` it. `renamed` has the labels' new names."""

    word: Word
    what: str
    edit: Edit
    before: str | None
    renamed: dict[str, str]


class Notice(NamedTuple):
    """For the page that follows a form. Where that was refused, it has what was `typed`."""

    done: str = ""
    problem: str = ""
    notes: list[str] = []
    typed: dict[str, str] = {}
    asks_to_delete: bool = False


class History:
    def __init__(self) -> None:
        self._steps, self._undone = dict[str, Step](), set[str]()
        self._notices = LRUCache[str, Notice](NOTICES_KEPT)
        self._keys = defaultdict[Word, list[str]](list)

    def add(self, step: Step) -> str:
        self._steps[name := secrets.token_hex(4)] = step._replace(renamed=self._move_keys(step.word, step.renamed))
        return name

    def undoable(self, name: str | None, word: Word) -> tuple[str, Step] | None:
        """The step of that name or, if it has been undone, the last before it that has not."""
        while name in self._undone:
            name = self._steps[name].before
        step = self._steps.get(name or "")
        return (name, step) if name and step and step.word == word else None

    def drop(self, name: str, was_undone: bool) -> None:
        self._undone.add(name)
        if was_undone:
            step = self._steps[name]
            self._move_keys(step.word, {new: old for old, new in step.renamed.items()})

    def leave(self, notice: Notice) -> str:
        self._notices[name := secrets.token_hex(4)] = notice
        return name

    def take(self, name: str | None) -> Notice:
        """It is told once."""
        return self._notices.pop(name or "", Notice())

    def keys(self, word: Word, labels: Iterable[str]) -> dict[str, int]:
        """A label keeps its number key, and one that is gone leaves its key unused."""
        keys = self._keys[word]
        keys += [label for label in labels if label not in keys]
        return {label: number for number, label in enumerate(keys[:NUMBER_KEYS], 1)}

    def free_unused_keys(self, word: Word) -> None:
        """A look at WordNet's senses takes no keys from the labels of one who then teaches her own."""
        if not any(step.word == word for step in self._steps.values()):
            self._keys[word].clear()

    def _move_keys(self, word: Word, renamed: dict[str, str]) -> dict[str, str]:
        """A key follows its label, unless that joins one which has a key already. Returns those that moved."""
        keys, moved = self._keys[word], {}
        staying = [label for label in keys if label not in renamed]
        for position, label in enumerate(keys):
            if label in renamed and renamed[label] not in staying:
                staying.append(renamed[label])
                keys[position] = moved[label] = renamed[label]
        return moved
