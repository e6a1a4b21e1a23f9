"""All the senses that a data set's uses may have. The papers' methods see only the first few: see inventory.py."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ctxsim.query.lexicon.senses import Sense, SenseList
from ctxsim.query.records.arrays import numbered
from ctxsim.query.records.datasets import Use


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


def candidate_list(uses: Sequence[Use], copula: str, senses_of: Callable[[Query], list[Sense]]) -> SenseList:
    queries, look_ups = numbered(map(Query.of, uses))
    return SenseList(copula, {query: senses_of(query) for query in queries}, look_ups)
