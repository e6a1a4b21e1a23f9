"""The words that a token may be a use of."""

import functools
from collections.abc import Callable

from ctxsim.indexer.corpora.stream import WORDNET_POS
from ctxsim.indexer.corpora.tokens import IN_NAME, UNTOLD, TokenType
from ctxsim.indexer.readers.lemmas import (
    CAPITALISING,
    dictionary_of,
    folded,
    is_known,
    lemma_of,
    listed_lemma,
    possible_lemmas,
)
from ctxsim.query.lexicon.function_words import function_words
from ctxsim.query.records.uses import Word

# Gives WordNet's entries for an English form in lower case.
Entries = Callable[[str], list[Word]]
# WordNet lists these as words of their own, and links them to no other.
SUPPLETIVE = {"people": "person"}
FORMS_KEPT = 2**17


class Forms:
    """Without `entries`, English has just the dictionary, as other languages do."""

    def __init__(self, lang: str, entries: Entries | None) -> None:
        self._lang, self._dictionary = lang, dictionary_of(lang)
        self._entries = entries and functools.lru_cache(FORMS_KEPT)(entries)
        self.keeps_case = self._dictionary in CAPITALISING

    def spelling(self, lemma: str) -> str:
        return lemma if self.keeps_case else folded(lemma, self._lang)

    def is_in_name(self, token: TokenType) -> bool:
        return token.case == IN_NAME and not self.keeps_case

    def rivals(self, token: TokenType) -> list[Word]:
        """WordNet's words for an English form. Only its context can tell which it is."""
        if token.lemma or not self._entries:
            return []
        words = self._entries(token.form.lower())
        return [word for word in words if word.pos == WORDNET_POS.get(token.tag)] if token.tag else words

    def lemmas(self, token: TokenType) -> list[str]:
        """For finding all words: the file's lemma, else WordNet's, else the dictionary's."""
        if token.lemma:
            return [self.spelling(token.lemma)]
        if rivals := self.rivals(token):
            return list(dict.fromkeys(word.lemma for word in rivals))
        if self.keeps_case and self._dictionary and token.case != UNTOLD:
            return [listed_lemma(token.form, self._dictionary)]
        if self.keeps_case and self._dictionary:
            return [listed_lemma(token.form.capitalize(), self._dictionary)]
        return [self.spelling(lemma_of(folded(token.form, self._lang), self._lang))]

    def keys(self, token: TokenType) -> frozenset[str]:
        """For finding a word that the user named: each folded spelling under which the token counts."""
        lang, form = self._lang, folded(token.form, self._lang)
        if token.lemma:
            return frozenset([folded(token.lemma, lang)])
        in_wordnet = frozenset(word.lemma for word in self.rivals(token))
        if in_wordnet and form not in function_words(lang):
            return in_wordnet | {form, SUPPLETIVE.get(form, form)}
        return in_wordnet | possible_lemmas(token.form, lang, is_as_written=self.keeps_case and token.case != UNTOLD)

    def fits_case(self, token: TokenType, word: str) -> bool:
        """False where case parts two words, as it does das Essen and essen, and the token is the other one."""
        if not (self.keeps_case and self._dictionary) or (token.case == UNTOLD and not token.lemma):
            return True
        lemma = token.lemma or listed_lemma(token.form, self._dictionary)
        is_own_word = is_known(word, self._dictionary) and listed_lemma(word, self._dictionary) == word
        is_inflected = folded(word) not in (folded(lemma), folded(token.form))
        return is_inflected or lemma[:1].isupper() == word[:1].isupper() or not is_own_word
