"""The headwords that a token is a use of, among the user's words or among all."""

import functools

from ctxsim.indexer.corpora.forms import Forms
from ctxsim.indexer.corpora.stream import ADJ, CONTENT_TAGS, NOUN, VERB, WORDNET_POS
from ctxsim.indexer.corpora.tokens import TokenType
from ctxsim.indexer.corpora.vocabulary import is_spelt_as_a_word
from ctxsim.indexer.readers.lemmas import folded, has_spaces
from ctxsim.query.lexicon.function_words import function_words
from ctxsim.query.records.uses import Headword, Word
from ctxsim.query.store.origins import WordSearch

TYPES_KEPT = 2**18


class Headwords:
    """`met` has each once, and gives it its number. One that has a `form` is in doubt, until its senses settle it."""

    def __init__(self, search: WordSearch, lang: str, forms: Forms) -> None:
        self._search, self._lang, self._forms = search, lang, forms
        self.named = {forms.spelling(word): word for word in search.words}
        self.met: dict[Headword, int] = {}
        self._by_key: dict[str, list[str]] = {}
        for word in filter(has_spaces, self.named.values()):
            self._by_key.setdefault(folded(word, lang), []).append(word)
        self.of = functools.lru_cache(TYPES_KEPT)(self._of)

    def number(self, headword: Headword) -> int:
        return self.met.setdefault(headword, len(self.met))

    def _of(self, token: TokenType) -> list[int]:
        keys = sorted(self._forms.keys(token)) if self._by_key else []
        lemmas = [word for key in keys for word in self._by_key.get(key, ()) if self._forms.fits_case(token, word)]
        if self._search.all_words and self._may_be_content(token):
            others = (lemma for lemma in self._forms.lemmas(token) if lemma not in self.named)
            lemmas += [lemma for lemma in others if self._is_content(lemma, token)]
        return [self.number(headword) for lemma in lemmas if (headword := self.under(lemma, token))]

    def _may_be_content(self, token: TokenType) -> bool:
        if token.tag:
            return token.tag in CONTENT_TAGS
        return not self._forms.is_in_name(token) and self._is_content(token.form, token)

    def _is_content(self, spelling: str, token: TokenType) -> bool:
        """Tags call `not` an adverb, and `be` a verb. But a stop list is too long to judge more than adverbs by."""
        is_listed = folded(spelling, self._lang) in function_words(self._lang)
        is_trusted = token.tag == NOUN or (token.tag in (VERB, ADJ) and self._lang != "en")
        return is_spelt_as_a_word(spelling) and (is_trusted or not is_listed)

    def under(self, lemma: str, token: TokenType) -> Headword | None:
        """None where the token cannot have a part of speech that is wanted."""
        wanted, pos, rivals = self._search.pos, WORDNET_POS.get(token.tag, ""), self._forms.rivals(token)
        own = {word.pos for word in rivals if word.lemma == lemma.lower()}
        if wanted and not pos:
            if not (fitting := own.intersection(wanted)):
                return None
            pos = fitting.pop() if len(own) == 1 else ""
        elif wanted and pos not in wanted:
            return None
        is_homograph = bool(own) and any(word.lemma != lemma.lower() for word in rivals)
        if is_homograph or (wanted and not pos):
            form = token.form.lower()
            return Headword(Word(form, pos if token.tag else ""), lemma, form)
        return Headword(Word(lemma, pos))
