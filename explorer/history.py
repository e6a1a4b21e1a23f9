"""The changes to each word's labels since the explorer started, for undoing them."""

import threading
from collections import defaultdict
from dataclasses import dataclass, field

from ctxsim.query.browsing.labelling import Edit


@dataclass
class WordHistory:
    """`done`, `problem` and `notes` are about the last request, for the page that follows it."""

    edits: list[tuple[str, Edit]] = field(default_factory=list)
    done: str = ""
    problem: str = ""
    notes: list[str] = field(default_factory=list)


class History:
    """Hold the `lock` from a change until it is recorded, so that two tabs record theirs in the order stored."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self._words = defaultdict[tuple[str, str], WordHistory](WordHistory)

    def of(self, dataset: str, word: str) -> WordHistory:
        return self._words[dataset, word]
