"""Which of the words that were met in a corpus are kept."""

from collections import Counter
from typing import NamedTuple

import numpy as np
import regex

from ctxsim.indexer.corpora.forms import Forms
from ctxsim.indexer.corpora.tokens import LOWER, UNTOLD, TokenType
from ctxsim.indexer.readers.lemmas import dictionary_of, has_spaces, is_known
from ctxsim.query.records.arrays import numbered
from ctxsim.query.records.uses import Headword, Word
from ctxsim.query.store.origins import WordSearch

LETTERS = regex.compile(r"[\p{L}\p{M}]+([-'’ ][\p{L}\p{M}]+)*")
# A word is a name if no more than this share of its tokens are in lower case.
MOST_LOWER_IN_A_NAME = 0.2
# If more of the dictionary's words seem to be names than this share, and a few besides, the print capitalises nouns.
MOST_NAMES, SPARE_NAMES = 0.3, 10


class Vocabulary(NamedTuple):
    """`word_of` has each headword's position among the `words`, or -1 where it is not kept."""

    words: list[Word]
    headwords: list[Headword]
    word_of: np.ndarray


def is_spelt_as_a_word(spelling: str) -> bool:
    return bool(LETTERS.fullmatch(spelling)) and (len(spelling) > 1 or not has_spaces(spelling))


class Capitals:
    """How often each lemma of untagged text has a capital, which is all that tells a name there."""

    def __init__(self, forms: Forms) -> None:
        self._forms, self._lower, self._told = forms, Counter[str](), Counter[str]()

    def add(self, types: list[TokenType], counts: np.ndarray) -> None:
        for token, count in zip(types, counts.tolist(), strict=True):
            is_lower = token.case == LOWER or (token.case == UNTOLD and not token.form[:1].isupper())
            # A capital that may start a sentence says nothing, but one of NATO does.
            if (
                not token.tag
                and not self._forms.is_in_name(token)
                and (is_lower or token.case != UNTOLD or token.form.isupper())
            ):
                for lemma in self._forms.lemmas(token):
                    self._told[lemma] += count
                    self._lower[lemma] += count * is_lower

    def names_among(self, lemmas: set[str], lang: str) -> set[str]:
        dictionary = dictionary_of(lang)
        names = {
            one for one in lemmas if self._told[one] and self._lower[one] <= MOST_LOWER_IN_A_NAME * self._told[one]
        }
        known = {lemma for lemma in lemmas if dictionary and is_known(lemma, dictionary)}
        capitalises_nouns = self._forms.keeps_case or len(names & known) > MOST_NAMES * len(known) + SPARE_NAMES
        return names - known if capitalises_nouns else names


def vocabulary(
    headwords: list[Headword], counts: np.ndarray, named: list[str], search: WordSearch, capitals: Capitals, lang: str
) -> Vocabulary:
    """The user's words in her order, and then the others that are frequent enough, in alphabetical order."""
    met, word_of = numbered(Word(headword.lemma, headword.word.pos) for headword in headwords)
    found = dict(zip(met, np.bincount(word_of, counts, len(met)), strict=True))
    order = {lemma: position for position, lemma in enumerate(named)}
    # With --pos, the uses in doubt may yet join either part of speech.
    in_doubt = {word.lemma: count for word, count in found.items() if search.pos and not word.pos}
    of_lemmas = Counter[str]()
    for word, count in found.items():
        of_lemmas[word.lemma] += count
    frequent = [
        word for word in met if (of_lemmas[word.lemma] if word.lemma in in_doubt else found[word]) >= search.least_count
    ]
    others = {word for word in frequent if word.lemma not in order}
    names = capitals.names_among({word.lemma for word in others}, lang)
    words = sorted((word for word in met if word.lemma in order), key=lambda word: (order[word.lemma], word.pos))
    words += sorted(word for word in others if word.lemma not in names)
    positions = {word: position for position, word in enumerate(words)}
    return Vocabulary(words, headwords, np.array([positions.get(word, -1) for word in met], np.int32)[word_of])


def without_parts_of_speech(headwords: list[Headword]) -> list[Headword]:
    return [headword._replace(word=Word(headword.word.lemma)) for headword in headwords]
