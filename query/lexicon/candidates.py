"""All the senses that a data set's uses may have. The papers' methods see only the first few: see inventory.py."""

from collections.abc import Callable
from typing import NamedTuple

from ctxsim.query.lexicon.senses import Sense, SenseList
from ctxsim.query.records.arrays import numbered
from ctxsim.query.records.uses import Headword, Use, Uses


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
