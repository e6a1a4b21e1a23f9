"""Finding uses among the tokens of many sentences: the words that a form may be, and which of those are wanted."""

import functools
import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np

from ctxsim.indexer.corpus.sentences import Sentences
from ctxsim.indexer.corpus.stream import ADJ, CONTENT_TAGS, NOUN, VERB, WORDNET_POS
from ctxsim.indexer.corpus.tokens import (
    IN_NAME,
    LOWER,
    UNCLEAR,
    TokenColumns,
    TokenType,
    is_spelt_as_a_word,
    tokens_of,
    with_particles,
)
from ctxsim.indexer.lemmas import (
    CAPITALISING,
    TOKEN,
    dictionary_of,
    folded,
    has_spaces,
    is_known,
    lemma_of,
    listed_lemma,
    possible_lemmas,
)
from ctxsim.indexer.tables.spans import is_between_parts, with_symbols
from ctxsim.query.errors import InputError
from ctxsim.query.records.arrays import Ragged
from ctxsim.query.records.datasets import DocumentSize
from ctxsim.query.records.uses import USE, Headword, Metadata, Word
from ctxsim.query.store.origins import WordSearch
from ctxsim.query.wordnet.function_words import function_words

# Gives WordNet's entries for an English form in lower case.
Entries = Callable[[str], list[Word]]
# WordNet lists these as words of their own, and links them to no other.
SUPPLETIVE = {"people": "person"}
FORMS_KEPT = 2**17
TYPES_KEPT = 2**18
# A tagged corpus may have this share of its tokens in untagged sentences, such as headings.
MOST_UNTAGGED = 0.02
# A word is a name if no more than this share of its tokens are in lower case.
MOST_LOWER_IN_A_NAME = 0.2
# If more of the dictionary's words seem to be names than this share, and a few besides, the print capitalises nouns.
MOST_NAMES, SPARE_NAMES = 0.3, 10

# A sentence's number, a headword's, a start and an end.
FoundSpan = tuple[int, int, int, int]


class Forms:
    """The words that a token may be a use of. Without `entries`, English too has just the dictionary."""

    def __init__(self, lang: str, entries: Entries | None) -> None:
        self._lang, self._dictionary = lang, dictionary_of(lang)
        self._look_up = entries and functools.lru_cache(FORMS_KEPT)(entries)
        self.keeps_case = self._dictionary in CAPITALISING

    def spelling(self, lemma: str) -> str:
        return lemma if self.keeps_case else folded(lemma, self._lang)

    def is_in_name(self, token: TokenType) -> bool:
        return token.case == IN_NAME and not self.keeps_case

    def wordnet_entries(self, token: TokenType) -> list[Word]:
        """WordNet's words for an English form. Only its context can tell which it is."""
        if token.lemma or not self._look_up:
            return []
        words = self._look_up(token.form.lower())
        return [word for word in words if word.pos == WORDNET_POS.get(token.tag)] if token.tag else words

    def lemmas(self, token: TokenType) -> list[str]:
        """For finding all words: the file's lemma, else WordNet's, else the dictionary's."""
        if token.lemma:
            return [self.spelling(token.lemma)]
        if entries := self.wordnet_entries(token):
            return list(dict.fromkeys(word.lemma for word in entries))
        if self.keeps_case and self._dictionary:
            return [listed_lemma(token.form.capitalize() if token.case == UNCLEAR else token.form, self._dictionary)]
        return [self.spelling(lemma_of(folded(token.form, self._lang), self._lang))]

    def keys(self, token: TokenType) -> frozenset[str]:
        """For finding a word that the user named: each folded spelling under which the token counts."""
        lang, form = self._lang, folded(token.form, self._lang)
        if token.lemma:
            return frozenset([folded(token.lemma, lang)])
        in_wordnet = frozenset(word.lemma for word in self.wordnet_entries(token))
        if in_wordnet and form not in function_words(lang):
            return in_wordnet | {form, SUPPLETIVE.get(form, form)}
        return in_wordnet | possible_lemmas(token.form, lang, is_as_written=self.keeps_case and token.case != UNCLEAR)

    def fits_case(self, token: TokenType, word: str) -> bool:
        """False where case parts two words, as it does das Essen and essen, and the token is the other one."""
        if not (self.keeps_case and self._dictionary) or (token.case == UNCLEAR and not token.lemma):
            return True
        lemma = token.lemma or listed_lemma(token.form, self._dictionary)
        is_lemma = is_known(word, self._dictionary) and listed_lemma(word, self._dictionary) == word
        is_inflected = folded(word) not in (folded(lemma), folded(token.form))
        return is_inflected or lemma[:1].isupper() == word[:1].isupper() or not is_lemma


class Headwords:
    """The headwords that a token is a use of, among the user's words or among all.

    `numbers` has those found so far. A headword with a `form` is ambiguous, until its senses settle it.
    """

    def __init__(self, search: WordSearch, lang: str, forms: Forms) -> None:
        self._search, self._lang, self._forms = search, lang, forms
        self.named = {forms.spelling(word): word for word in search.words}
        self.numbers: dict[Headword, int] = {}
        self._by_key: dict[str, list[str]] = {}
        for word in filter(has_spaces, self.named.values()):
            self._by_key.setdefault(folded(word, lang), []).append(word)
        self.numbers_of = functools.lru_cache(TYPES_KEPT)(self._numbers_of)

    def number(self, headword: Headword) -> int:
        return self.numbers.setdefault(headword, len(self.numbers))

    def _numbers_of(self, token: TokenType) -> list[int]:
        keys = sorted(self._forms.keys(token)) if self._by_key else []
        lemmas = [word for key in keys for word in self._by_key.get(key, ()) if self._forms.fits_case(token, word)]
        if self._search.all_words and self._may_be_content(token):
            others = (lemma for lemma in self._forms.lemmas(token) if lemma not in self.named)
            lemmas += [lemma for lemma in others if self._is_content(lemma, token)]
        return [self.number(headword) for lemma in lemmas if (headword := self.headword_of(lemma, token))]

    def _may_be_content(self, token: TokenType) -> bool:
        if token.tag:
            return token.tag in CONTENT_TAGS
        return not self._forms.is_in_name(token) and self._is_content(token.form, token)

    def _is_content(self, spelling: str, token: TokenType) -> bool:
        """Tags call `not` an adverb, and `be` a verb. But a stop list is too long to judge more than adverbs by."""
        is_listed = folded(spelling, self._lang) in function_words(self._lang)
        is_trusted = token.tag == NOUN or (token.tag in (VERB, ADJ) and self._lang != "en")
        return is_spelt_as_a_word(spelling) and (is_trusted or not is_listed)

    def headword_of(self, lemma: str, token: TokenType) -> Headword | None:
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
            form = token.form.lower()
            return Headword(Word(form, pos if token.tag else ""), lemma, form)
        return Headword(Word(lemma, pos))


class Capitals:
    """How often each lemma of untagged text has a capital, which is all that tells a name there."""

    def __init__(self, forms: Forms) -> None:
        self._forms, self._lower, self._counted = forms, Counter[str](), Counter[str]()

    def add(self, types: list[TokenType], counts: np.ndarray) -> None:
        for token, count in zip(types, counts.tolist(), strict=True):
            is_lower = token.case == LOWER or (token.case == UNCLEAR and not token.form[:1].isupper())
            # A capital that may start a sentence says nothing, but one of NATO does.
            is_telling = is_lower or token.case != UNCLEAR or token.form.isupper()
            if is_telling and not token.tag and not self._forms.is_in_name(token):
                for lemma in self._forms.lemmas(token):
                    self._counted[lemma] += count
                    self._lower[lemma] += count * is_lower

    def names_among(self, lemmas: set[str], lang: str) -> set[str]:
        dictionary = dictionary_of(lang)
        names = {
            lemma
            for lemma in lemmas
            if self._counted[lemma] and self._lower[lemma] <= MOST_LOWER_IN_A_NAME * self._counted[lemma]
        }
        known = {lemma for lemma in lemmas if dictionary and is_known(lemma, dictionary)}
        capitalises_nouns = self._forms.keeps_case or len(names & known) > MOST_NAMES * len(known) + SPARE_NAMES
        return names - known if capitalises_nouns else names


class WordFinder:
    """Of all `tokens`, it counts those in sentences that have no tags, and those that ctxsim split itself."""

    def __init__(self, search: WordSearch, lang: str, forms: Forms) -> None:
        self._search, self._lang = search, lang
        self.headwords, self.capitals = Headwords(search, lang, forms), Capitals(forms)
        self.words = list(self.headwords.named.values())
        self.tokens = self.untagged_tokens = self.split_tokens = self._unspaced_tokens = 0
        self._sizes, self._digests = Counter[Metadata](), Counter[Metadata]()
        self._phrases: dict[str, list[str]] = {}
        for word in (word for word in self.words if has_spaces(word) and not TOKEN.fullmatch(word)):
            self._phrases.setdefault(folded(TOKEN.findall(word)[0], lang), []).append(word)
        self._keys = functools.lru_cache(TYPES_KEPT)(forms.keys)

    @property
    def lacks_tags(self) -> bool:
        return self.untagged_tokens > MOST_UNTAGGED * self.tokens

    @property
    def documents(self) -> list[DocumentSize]:
        """Empty where nothing marks the ends of most words, for their number is then unknown."""
        if 2 * self._unspaced_tokens > self.tokens:
            return []
        return [DocumentSize(one.extra or {}, size, self._digests[one]) for one, size in self._sizes.items()]

    def matches(self, sentences: Sentences) -> np.ndarray:
        """A USE for each. One headword's are in the order of the text."""
        tokens = tokens_of(sentences.texts, sentences.tokens, self._lang)
        if self._lang == "de":
            tokens = with_particles(tokens, sentences.texts)
        self._count(tokens, sentences)
        found = Ragged.of(list(map(self.headwords.numbers_of, tokens.types))).take(tokens.rows["type"])
        rows = tokens.rows[found.owners]
        single = np.column_stack([rows["sentence"], found.values, rows["start"], rows["end"]])
        others = np.array([*self._phrase_matches(tokens, sentences.texts), *self._unspaced_matches(sentences)], int)
        columns = np.concatenate([single, others.reshape(-1, 4)])
        matches = np.zeros(len(columns), USE)
        matches["text"], matches["headword"], matches["start"], matches["end"] = columns.T
        return matches[np.lexsort((matches["start"], matches["text"]))]

    def _count(self, tokens: TokenColumns, sentences: Sentences) -> None:
        owners, types = tokens.rows["sentence"], tokens.rows["type"]
        is_split = np.array([given is None for given in sentences.tokens], bool)[owners]
        has_tags = np.array([any(token.tag for token in given or ()) for given in sentences.tokens], bool)[owners]
        self.tokens += len(owners)
        self.untagged_tokens += int((~has_tags).sum())
        self.split_tokens += int(is_split.sum())
        if self._search.pos and self.lacks_tags and self._lang != "en":
            raise InputError("Beyond English, --pos needs a corpus with tags that ctxsim knows, or --tagger PIPELINE.")
        unspaced = int((np.array([not has_spaces(token.form) for token in tokens.types], bool)[types] & is_split).sum())
        self._unspaced_tokens += unspaced
        self._measure_documents(owners, sentences)
        if self._search.all_words:
            if 2 * unspaced > len(types):
                raise InputError("This script has no spaces between its words, so --all-words needs --tagger PIPELINE.")
            self.capitals.add(tokens.types, np.bincount(types, minlength=len(tokens.types)))

    def _measure_documents(self, owners: np.ndarray, sentences: Sentences) -> None:
        documents = np.array(sentences.documents)
        sizes = np.bincount(documents[owners], minlength=len(sentences.metadata))
        digests = np.bincount(documents, [zlib.crc32(text.encode(errors="replace")) for text in sentences.texts])
        for metadata, size, digest in zip(sentences.metadata, sizes.tolist(), digests.tolist(), strict=True):
            self._sizes[metadata] += size
            self._digests[metadata] += int(digest)

    def _phrase_matches(self, tokens: TokenColumns, texts: list[str]) -> Iterator[FoundSpan]:
        """A phrase has no part of speech. Its parts are adjacent, and any may be inflected."""
        if not self._phrases:
            return
        phrases_begun = [
            [word for key in self._part_keys(token) for word in self._phrases.get(key, ())] for token in tokens.types
        ]
        for first in np.flatnonzero(np.array(list(map(bool, phrases_begun)), bool)[tokens.rows["type"]]).tolist():
            for word in phrases_begun[tokens.rows["type"][first]]:
                parts = [folded(part, self._lang) for part in TOKEN.findall(word)]
                run = tokens.rows[first : first + len(parts)].tolist()
                sentence, text = run[0][0], texts[run[0][0]]
                has_parts = len(run) == len(parts) and all(
                    in_sentence == sentence and part in self._part_keys(tokens.types[type_number])
                    for (in_sentence, _, _, type_number), part in zip(run, parts, strict=True)
                )
                gaps = (text[before[2] : after[1]] for before, after in pairwise(run))
                is_phrase = has_parts and all(is_between_parts(gap, word) for gap in gaps)
                if is_phrase and (span := with_symbols(text, (run[0][1], run[-1][2]), word)):
                    yield sentence, self.headwords.number(Headword(Word(word))), *span

    def _part_keys(self, token: TokenType) -> frozenset[str]:
        return self._keys(token) | {folded(token.form, self._lang)}

    def _unspaced_matches(self, sentences: Sentences) -> Iterator[FoundSpan]:
        """The words of a script that has no spaces. Where tokens are known, a use is one of them."""
        for word in (word for word in self.words if not has_spaces(word)):
            for number, (text, tokens) in enumerate(zip(sentences.texts, sentences.tokens, strict=True)):
                if tokens is None:
                    spans = (found.span() for found in re.finditer(re.escape(word), text, re.IGNORECASE))
                    yield from ((number, self.headwords.number(Headword(Word(word))), *span) for span in spans)
                    continue
                for start, end, lemma, tag in tokens:
                    is_word = (lemma or text[start:end]) == word
                    if is_word and (headword := self.headwords.headword_of(word, TokenType(word, word, tag))):
                        yield number, self.headwords.number(headword), start, end
