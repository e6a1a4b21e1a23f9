"""A sense of a word, the text in which a model reads it, and the senses that a data set's uses may have."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ctxsim.query.records.arrays import numbered
from ctxsim.query.records.caching import cached_property
from ctxsim.query.records.targets import Target
from ctxsim.query.records.uses import Headword, Use, Uses

CATEGORIES = 45


class Sense(NamedTuple):
    """A candidate sense of a word.

    `rank` is its position in WordNet's order, from 1. `pos_rank` is its rank by `frequency` among the senses of the
    word's part of speech, and 0 for one of another part of speech. `key` is WordNet's sense key, for English. An index
    migrated from format 1 has no keys or frequencies for the senses that it had then.

    In a SenseList it has the `lemma` that it was found under. Among a use's candidates both ranks are its position
    there, and `category` is the number of WordNet's lexicographer file, such as that of animals.

    From the extended wordnet it also has its synset's `words` in the use's language, and the first `english` one,
    which stands in its gloss context. `listings` counts the tables that give the word this sense.
    """

    synset: str
    definition: str
    rank: int
    pos_rank: int
    key: str | None = None
    frequency: int | None = None
    lemma: str | None = None
    category: int | None = None
    words: str | None = None
    english: str | None = None
    listings: int | None = None

    @property
    def pos(self) -> str:
        tag = self.synset.rsplit(".", 2)[1]
        return "a" if tag == "s" else tag

    @property
    def gloss(self) -> tuple[str, str]:
        """The word and the definition of its gloss context."""
        return self.english or self.lemma or "", self.definition

    def is_among_first(self, k: int) -> bool:
        return self.rank <= k or 0 < self.pos_rank <= k


def gloss_template(copula: str, left_to_right: bool) -> str:
    # A left-to-right model must read the definition before it reaches the word.
    return "{definition}: {word}" if left_to_right else f"{{word}} {copula} {{definition}}"


def gloss_targets(
    glosses: Iterable[tuple[str, str]], copula: str, left_to_right: bool
) -> tuple[list[Target], list[Target]]:
    """For each word and definition, their spans in the gloss context: the word's, and the whole definition's."""
    words, definitions = [], []
    for word, definition in glosses:
        text = gloss_template(copula, left_to_right).format(word=word, definition=definition)
        first, last = (definition, word) if left_to_right else (word, definition)
        head, tail = (0, len(first)), (len(text) - len(last), len(text))
        words.append(Target(text, tail if left_to_right else head))
        definitions.append(Target(text, head if left_to_right else tail, may_be_trimmed=True))
    return words, definitions


@dataclass(frozen=True)
class SenseList:
    """The senses of a data set's uses. `senses` has each look-up's, and `look_ups` each use's position in it."""

    copula: str
    senses: dict[Any, list[Sense]]
    look_ups: np.ndarray

    @cached_property
    def rows(self) -> list[Sense]:
        """In the order of the rows of the gloss vectors. A look-up's senses are adjacent."""
        return [sense for senses in self.senses.values() for sense in senses]

    @cached_property
    def _ranges(self) -> np.ndarray:
        counts = np.array([len(senses) for senses in self.senses.values()], int)
        return np.stack([counts.cumsum() - counts, counts])

    def ranges(self, uses: np.ndarray | slice) -> np.ndarray:
        """(2, uses): the first row of each use's senses, and their number."""
        return self._ranges[:, self.look_ups[uses]]

    def grid(self, uses: np.ndarray | slice, least_columns: int = 0) -> np.ndarray:
        """(uses, most senses): the rows of each use's senses, and then -1."""
        firsts, counts = self.ranges(uses)
        columns = np.arange(counts.max(initial=least_columns))
        return np.where(columns < counts[:, None], firsts[:, None] + columns, -1)

    def gloss_targets(self, left_to_right: bool) -> tuple[list[Target], list[Target]]:
        return gloss_targets((sense.gloss for sense in self.rows), self.copula, left_to_right)


class Query(NamedTuple):
    """A look-up: of a lemma that the user gave, or of whatever a form in a text may be a form of."""

    spelling: str
    pos: str
    is_lemma: bool

    @classmethod
    def of(cls, headword: Headword) -> "Query":
        word, _, form = headword
        # Format 1 does not say whether a word was given, but one that differs from its form was.
        if not form or word.lemma != form.lower():
            return cls(word.lemma, word.pos, True)
        return cls(form if form.isupper() else word.lemma, word.pos, False)

    @classmethod
    def of_use(cls, use: Use) -> "Query":
        return cls.of(Headword.of(use))


def candidate_list(uses: Uses, copula: str, senses_of: Callable[[Query], list[Sense]]) -> SenseList:
    queries, look_ups = numbered(map(Query.of, uses.headwords))
    return SenseList(copula, {query: senses_of(query) for query in queries}, look_ups[uses.rows["headword"]])
