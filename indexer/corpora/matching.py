"""Finding uses among the tokens of many sentences at once."""

import functools
import re
from collections.abc import Iterator

import numpy as np

from ctxsim.indexer.corpora.forms import Forms
from ctxsim.indexer.corpora.sentences import Sentences
from ctxsim.indexer.corpora.separable import with_particles
from ctxsim.indexer.corpora.stream import ADJ, CONTENT_TAGS, NOUN, VERB, WORDNET_POS
from ctxsim.indexer.corpora.tokens import Tokens, TokenType, tokens_of
from ctxsim.indexer.corpora.vocabulary import Capitals, is_spelt_as_a_word
from ctxsim.indexer.readers.finding import is_between_parts, with_signs
from ctxsim.indexer.readers.lemmas import TOKEN, folded, has_spaces
from ctxsim.query.api.errors import InputError
from ctxsim.query.lexicon.function_words import function_words
from ctxsim.query.records.arrays import Ragged
from ctxsim.query.records.uses import USE, Headword, Word
from ctxsim.query.store.origins import WordSearch

TYPES_KEPT = 2**18

# A sentence's number, a headword's, a start and an end.
Match = tuple[int, int, int, int]


class WordFinder:
    """`headwords` grows as it meets more. One that has a `form` is in doubt, until a sense tagger settles it."""

    def __init__(self, search: WordSearch, lang: str, forms: Forms) -> None:
        self._search, self._lang, self._forms = search, lang, forms
        self.words = list({forms.spelling(word): word for word in search.words}.values())
        self.headwords: list[Headword] = []
        self.capitals = Capitals(forms)
        self.untagged_tokens = self.tagged_tokens = self.guessed_tokens = 0
        self._numbers: dict[Headword, int] = {}
        self._named: dict[str, list[str]] = {}
        self._phrases: dict[str, list[str]] = {}
        for word in self.words:
            self._named.setdefault(folded(word, lang), []).append(word)
            if has_spaces(word) and not TOKEN.fullmatch(word):
                self._phrases.setdefault(folded(TOKEN.findall(word)[0], lang), []).append(word)
        self._keys = functools.lru_cache(TYPES_KEPT)(forms.keys)
        self._headwords_of = functools.lru_cache(TYPES_KEPT)(self._find_headwords)

    def matches(self, sentences: Sentences) -> np.ndarray:
        """A USE for each. One headword's are in the order of the text."""
        tokens = tokens_of(sentences.texts, sentences.tokens, self._lang)
        if self._lang == "de":
            tokens = with_particles(tokens, sentences.texts)
        self._count(tokens, sentences)
        found = Ragged.of(list(map(self._headwords_of, tokens.types))).take(tokens.rows["type"])
        rows = tokens.rows[found.owners]
        single = np.column_stack([rows["sentence"], found.values, rows["start"], rows["end"]])
        others = np.array([*self._phrase_matches(tokens, sentences.texts), *self._unspaced_matches(sentences)], int)
        columns = np.concatenate([single, others.reshape(-1, 4)])
        matches = np.zeros(len(columns), USE)
        matches["text"], matches["headword"], matches["start"], matches["end"] = columns.T
        return matches[np.lexsort((matches["start"], matches["text"]))]

    def _count(self, tokens: Tokens, sentences: Sentences) -> None:
        counts = np.bincount(tokens.rows["type"], minlength=len(tokens.types))
        is_bare = np.array([own is None for own in sentences.tokens], bool)[tokens.rows["sentence"]]
        has_tags = np.bincount(
            tokens.rows["sentence"], np.array([bool(one.tag) for one in tokens.types])[tokens.rows["type"]]
        )
        tagged = int((has_tags > 0)[tokens.rows["sentence"]].sum())
        self.tagged_tokens += tagged
        self.untagged_tokens += len(tokens.rows) - tagged
        self.guessed_tokens += int(is_bare.sum())
        if self._search.pos and tagged < len(tokens.rows) and self._lang != "en":
            raise InputError("Beyond English, --pos needs a corpus with tags that ctxsim knows, or --tagger PIPELINE.")
        if self._search.all_words:
            bare_counts = np.bincount(tokens.rows["type"][is_bare], minlength=len(counts))
            unspaced = sum(
                count for one, count in zip(tokens.types, bare_counts, strict=True) if not has_spaces(one.form)
            )
            if 2 * unspaced > len(tokens.rows):
                raise InputError("This script has no spaces between its words, so --all-words needs --tagger PIPELINE.")
            self.capitals.add(tokens.types, counts)

    def _find_headwords(self, token: TokenType) -> list[int]:
        keys = sorted(self._keys(token)) if self._named else []
        named = [word for key in keys for word in self._named.get(key, ()) if self._forms.fits_case(token, word)]
        lemmas = [word for word in named if has_spaces(word)]
        if self._search.all_words and self._may_be_content(token):
            lemmas += [
                lemma
                for lemma in self._forms.lemmas(token)
                if self._is_content(lemma, token)
                and not any(
                    self._forms.spelling(one) == lemma for one in self._named.get(folded(lemma, self._lang), ())
                )
            ]
        return [self._number(headword) for lemma in lemmas if (headword := self._headword(lemma, token))]

    def _may_be_content(self, token: TokenType) -> bool:
        if token.tag:
            return token.tag in CONTENT_TAGS
        return not self.capitals.is_in_name(token) and self._is_content(token.form, token)

    def _is_content(self, spelling: str, token: TokenType) -> bool:
        """Tags call `not` an adverb, and `be` a verb. But a stop list is too long to judge more than adverbs by."""
        is_listed = folded(spelling, self._lang) in function_words(self._lang)
        is_trusted = token.tag == NOUN or (token.tag in (VERB, ADJ) and self._lang != "en")
        return is_spelt_as_a_word(spelling) and (is_trusted or not is_listed)

    def _headword(self, lemma: str, token: TokenType) -> Headword | None:
        """None where it cannot have a part of speech that is wanted."""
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

    def _number(self, headword: Headword) -> int:
        if headword not in self._numbers:
            self._numbers[headword] = len(self.headwords)
            self.headwords.append(headword)
        return self._numbers[headword]

    def _phrase_matches(self, tokens: Tokens, texts: list[str]) -> Iterator[Match]:
        """A phrase has no part of speech. Its parts are adjacent, and any may be inflected."""
        if not self._phrases:
            return
        begun = [[word for key in self._part_keys(one) for word in self._phrases.get(key, ())] for one in tokens.types]
        for first in np.flatnonzero(np.array(list(map(bool, begun)), bool)[tokens.rows["type"]]).tolist():
            for word in begun[tokens.rows["type"][first]]:
                parts = [folded(part, self._lang) for part in TOKEN.findall(word)]
                run = tokens.rows[first : first + len(parts)].tolist()
                sentence, text = run[0][0], texts[run[0][0]]
                has_parts = len(run) == len(parts) and all(
                    own == sentence and part in self._part_keys(tokens.types[kind])
                    for (own, _, _, kind), part in zip(run, parts, strict=True)
                )
                gaps = (text[one[2] : other[1]] for one, other in zip(run, run[1:], strict=False))
                is_phrase = has_parts and all(is_between_parts(gap, word) for gap in gaps)
                if is_phrase and (span := with_signs(text, (run[0][1], run[-1][2]), word)):
                    yield sentence, self._number(Headword(Word(word))), *span

    def _part_keys(self, token: TokenType) -> frozenset[str]:
        return self._keys(token) | {folded(token.form, self._lang)}

    def _unspaced_matches(self, sentences: Sentences) -> Iterator[Match]:
        """The words of a script that has no spaces. Where tokens are known, a use is one of them."""
        for word in (word for word in self.words if not has_spaces(word)):
            for number, (text, tokens) in enumerate(zip(sentences.texts, sentences.tokens, strict=True)):
                if tokens is None:
                    spans = (found.span() for found in re.finditer(re.escape(word), text, re.IGNORECASE))
                    yield from ((number, self._number(Headword(Word(word))), *span) for span in spans)
                    continue
                for start, end, lemma, tag in tokens:
                    if (lemma or text[start:end]) == word and (
                        headword := self._headword(word, TokenType(word, word, tag))
                    ):
                        yield number, self._number(headword), start, end
