"""Which of the words that a token may be are wanted: those that the user named, and perhaps all content words."""

import functools
from collections import Counter

import numpy as np

from ctxsim.indexer.corpus.forms import Forms
from ctxsim.indexer.corpus.names import NAME_LOOKS, NO_HEADWORD, Capitals, Look, look_of
from ctxsim.indexer.corpus.stream import ADJ, CONTENT_TAGS, NOUN, PROPN, VERB, WORDNET_POS
from ctxsim.indexer.corpus.tokens import UNCLEAR, TokenType, is_spelt_as_a_word
from ctxsim.query.records.uses import Headword, Word
from ctxsim.query.store.origins import WordSearch

TYPES_KEPT = 2**18


class Headwords:
    """A headword with a `form` is ambiguous, until its senses settle it.

    `numbers` has those found so far, each with its tokens' look and whether they have a tag. What becomes of names is
    `decided` at the end, which fills `left_out`.
    """

    def __init__(self, search: WordSearch, forms: Forms) -> None:
        self._search, self._forms, self.capitals = search, forms, Capitals(forms)
        self.named = {forms.spelling(word): word for word in search.words}
        self.numbers: dict[tuple[Headword, Look, bool], int] = {}
        self.left_out = Counter[str]()
        self._by_spelling = dict(self.named)
        # Case parts two words only where both are lemmas, as das Essen and essen are.
        for word in (word for word in search.words if forms.keeps_case and not forms.is_lemma(word)):
            self._by_spelling = dict.fromkeys((word.lower(), word.capitalize(), word.upper()), word) | self._by_spelling
        self.numbers_of = functools.lru_cache(TYPES_KEPT)(self._numbers_of)

    def number(self, headword: Headword, look: Look = Look.NOTHING, has_tag: bool = False) -> int:
        return self.numbers.setdefault((headword, look, has_tag), len(self.numbers))

    def _numbers_of(self, token: TokenType) -> list[int]:
        if not (wanted := self._wanted(token)):
            return []
        look = look_of(token, self._forms)
        if look in NAME_LOOKS:  # A name is a noun, and its senses would settle nothing.
            pos = "n" if token.tag or self._search.pos else ""
            headwords = [Headword(Word(wanted[0], pos))] if pos in (self._search.pos or [pos]) else []
        else:
            headwords = [headword for lemma in wanted if (headword := self._headword_of(lemma, token))]
        return [self.number(headword, look, bool(token.tag)) for headword in headwords]

    def _wanted(self, token: TokenType) -> list[str]:
        lemmas, named = self._forms.lemmas(token), self._by_spelling
        # A named word may be what the dictionary takes for a form, as "arms" is.
        if named and not token.lemma and named.keys().isdisjoint(lemmas):
            form = self._forms.spelling(token.form)
            spellings = (form, form.capitalize(), form.lower()) if token.case == UNCLEAR else (form,)
            if word := next(filter(None, map(named.get, spellings)), None):
                return [word]
        takes_all = self._search.all_words and token.tag in ("", PROPN, *CONTENT_TAGS)
        return [
            named.get(lemma, lemma)
            for lemma in lemmas
            if lemma in named or (takes_all and self._is_content(lemma, token))
        ]

    def _is_content(self, lemma: str, token: TokenType) -> bool:
        """Tags call `not` an adverb, and `be` a verb. But a stop list is too long to judge more than adverbs by."""
        is_trusted = token.tag == NOUN or (token.tag in (VERB, ADJ) and self._forms.lang != "en")
        return is_spelt_as_a_word(lemma) and (is_trusted or not self._forms.is_function_word(lemma))

    def _headword_of(self, lemma: str, token: TokenType) -> Headword | None:
        """None where the token cannot have a part of speech that is wanted."""
        wanted, pos, entries = self._search.pos, WORDNET_POS.get(token.tag, ""), self._forms.wordnet_entries(token)
        listed_pos = {word.pos for word in entries if word.lemma == lemma.lower()}
        if wanted and not pos:
            if not (fitting := listed_pos.intersection(wanted)):
                return None
            pos = fitting.pop() if len(listed_pos) == 1 else ""
        elif wanted and pos not in wanted:
            return None
        is_homograph = bool(listed_pos) and any(word.lemma != lemma.lower() for word in entries)
        if is_homograph or (wanted and not pos):
            form = (token.lemma or token.form).lower()
            return Headword(Word(form, pos if token.tag else ""), lemma, form)
        return Headword(Word(lemma, pos))

    def decided(self, counts: np.ndarray) -> list[Headword]:
        """One for each of `numbers`, given the `counts` of their uses. Uses in names get NO_HEADWORD.

        A word that is itself a name keeps them. So does one that the user wrote with a capital.
        """
        found = list(zip(self.numbers, counts.tolist(), strict=False))
        tagged = Counter[Word]()
        for (headword, look, has_tag), count in found:
            self.capitals.looks[look][headword.lemma] += count
            tagged[Word(headword.lemma, headword.word.pos)] += count * (has_tag and look is Look.COMMON)
        # A token that lacks a tag joins its lemma's commonest part of speech.
        usual = {word.lemma: word for word, _ in reversed((+tagged).most_common()) if word.pos}
        headwords = []
        for (headword, look, has_tag), count in found:
            if look in NAME_LOOKS and not self._keeps_names(headword.lemma):
                self.left_out[headword.lemma] += count
                headword = NO_HEADWORD
            elif not (has_tag or headword.form or headword.word.pos) and headword.lemma in usual:
                headword = Headword(usual[headword.lemma])
            headwords.append(headword)
        return headwords

    def _keeps_names(self, lemma: str) -> bool:
        return (lemma != lemma.lower() and not self._forms.keeps_case) or self.capitals.is_only_a_name(lemma)
