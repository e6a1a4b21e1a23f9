"""All the senses that a data set's uses may have. The papers' methods see only the first few: see inventory.py."""

from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from ctxsim.query.lexicon.glosses import Sense, gloss_targets
from ctxsim.query.records.datasets import Target, Use


class Query(NamedTuple):
    """A look-up: of a lemma that the user gave, or of whatever a form in a text may be a form of."""

    spelling: str
    pos: str
    is_lemma: bool

    @classmethod
    def of(cls, use: Use) -> "Query":
        # Format 1 does not say whether a word was given, but one that differs from its form was.
        if use.has_given_word or use.word.lemma != use.form.lower():
            return cls(use.word.lemma, use.word.pos, True)
        return cls(use.form if use.form.isupper() else use.word.lemma, use.word.pos, False)


@dataclass(frozen=True)
class CandidateList:
    """`queries` has each use's look-up. A query's senses are adjacent rows, the most frequent first."""

    copula: str
    queries: list[Query]
    senses: dict[Query, list[Sense]]

    def rows(self) -> list[Sense]:
        return [sense for senses in self.senses.values() for sense in senses]

    def ranges(self) -> np.ndarray:
        """(uses, 2): the first row of each use's senses, and their number."""
        counts = [len(senses) for senses in self.senses.values()]
        of_query = dict(zip(self.senses, zip(accumulate([0, *counts]), counts, strict=False), strict=True))
        return np.array([of_query[query] for query in self.queries], int).reshape(-1, 2)

    def gloss_targets(self, left_to_right: bool) -> tuple[list[Target], list[Target]]:
        glosses = ((sense.lemma or "", sense.definition) for sense in self.rows())
        return gloss_targets(glosses, self.copula, left_to_right)
