"""The word that a token is a use of, or in English the few words between which only its context can choose."""

import functools
from collections.abc import Callable

from ctxsim.indexer.corpus.notation import key_of, unmarked
from ctxsim.indexer.corpus.segmenting import CHINESE, simplified
from ctxsim.indexer.corpus.stream import WORDNET_POS
from ctxsim.indexer.corpus.tokens import UNCLEAR, TokenType
from ctxsim.indexer.lemmas import ALSO_FORMS_OF, CAPITALISING, dictionary_of, folded, is_known, listed_lemma
from ctxsim.query.records.uses import Word
from ctxsim.query.wordnet.function_words import function_words

# Gives WordNet's entries for an English form in lower case.
Entries = Callable[[str], list[Word]]
FORMS_KEPT = 2**17


class Forms:
    """Without `entries`, English too has just the dictionary."""

    def __init__(self, lang: str, entries: Entries | None) -> None:
        self.lang, self._dictionary = lang, dictionary_of(lang)
        self.entries = functools.lru_cache(FORMS_KEPT)(entries or (lambda form: []))
        self.is_function_word = functools.lru_cache(FORMS_KEPT)(self._is_function_word)
        self.keeps_case = self._dictionary in CAPITALISING

    def spelling(self, lemma: str) -> str:
        return lemma if self.keeps_case else key_of(lemma, self.lang)

    def _is_function_word(self, spelling: str) -> bool:
        if self.lang in CHINESE:
            return simplified(spelling) in function_words("zh")
        return not function_words(self.lang).isdisjoint((folded(spelling, self.lang), key_of(spelling, self.lang)))

    def is_known(self, spelling: str) -> bool:
        return bool(spelling and self._dictionary and is_known(spelling, self._dictionary))

    def is_lemma(self, word: str) -> bool:
        """In just this case: Haus is, and haus is not."""
        return bool(self._dictionary and self.is_known(word) and listed_lemma(word, self._dictionary) == word)

    def is_common_word(self, form: str) -> bool:
        """The dictionary has it in lower case, as it has china and not britain."""
        return bool(self._dictionary and self.is_known(form) and listed_lemma(form, self._dictionary).islower())

    def wordnet_entries(self, token: TokenType) -> list[Word]:
        """WordNet's words for an English token, where its file leaves some doubt."""
        if token.lemma:
            lemma = token.lemma.lower()
            return [] if token.tag else [word for word in self.entries(lemma) if word.lemma == lemma]
        words = self.entries(token.form.lower())
        return [word for word in words if word.pos == WORDNET_POS.get(token.tag)] if token.tag else words

    def lemmas(self, token: TokenType) -> list[str]:
        """The file's, else WordNet's, else the dictionary's. Each is a `spelling`."""
        if token.lemma:
            return [self.spelling(token.lemma)]
        lemmas = list(dict.fromkeys(word.lemma for word in self.wordnet_entries(token))) or [self._listed(token)]
        if self.lang == "en" and not token.tag and self.is_function_word(token.form):  # "Does" is no plural of doe.
            return list(filter(self.is_function_word, lemmas)) or [token.form.lower()]
        return lemmas

    def _listed(self, token: TokenType) -> str:
        form = unmarked(token.form if self.keeps_case else folded(token.form, self.lang), self.lang)
        if self.keeps_case and token.case == UNCLEAR:
            with_sharp_s = form.capitalize().replace("ss", "ß")
            form = with_sharp_s if form.isupper() and not self.is_known(form.capitalize()) else form.capitalize()
        lemma = ALSO_FORMS_OF.get(self.lang, {}).get(form)
        return self.spelling(lemma or (listed_lemma(form, self._dictionary) if self._dictionary else form))
