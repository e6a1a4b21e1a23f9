"""Finding uses among the tokens of many sentences."""

import functools
from collections.abc import Iterator

import numpy as np

from ctxsim.indexer.corpus.forms import Forms
from ctxsim.indexer.corpus.headwords import TYPES_KEPT, Headwords
from ctxsim.indexer.corpus.names import LongerNames
from ctxsim.indexer.corpus.notation import key_of
from ctxsim.indexer.corpus.segmenting import SEGMENTED, segmented
from ctxsim.indexer.corpus.sentences import Sentences
from ctxsim.indexer.corpus.tokens import TokenColumns, TokenType, tokens_of, with_particles
from ctxsim.indexer.lemmas import has_spaces
from ctxsim.indexer.tables.spans import is_between_parts, with_symbols
from ctxsim.query.errors import InputError
from ctxsim.query.records.arrays import Ragged
from ctxsim.query.records.targets import TOKEN
from ctxsim.query.records.uses import USE, Headword, Word
from ctxsim.query.store.origins import WordSearch

# A tagged corpus may have this share of its tokens in untagged sentences, such as headings.
MOST_UNTAGGED = 0.02

# A sentence's number, a headword's, a start and an end.
FoundSpan = tuple[int, int, int, int]


class WordFinder:
    """Of all `tokens`, it counts those in sentences that have no tags, and those that ctxsim split itself."""

    def __init__(self, search: WordSearch, lang: str, forms: Forms) -> None:
        self._search, self._lang, self._forms, self._names = search, lang, forms, LongerNames(forms)
        self.headwords = Headwords(search, forms)
        self.capitals, self.words = self.headwords.capitals, list(self.headwords.named.values())
        self.tokens = self.untagged_tokens = self.split_tokens = self._unspaced_tokens = 0
        # The words that may be several tokens, with their parts between spaces, by what their first token may be.
        self._phrases: dict[str, list[tuple[str, str]]] = {}
        for word in self.words:
            parts = [key_of(part, lang) for part in TOKEN.findall(word)]
            firsts = [] if TOKEN.fullmatch(word) else parts[:1]
            if not (has_spaces(word) or search.pos):
                firsts += [parts[0][:end] for end in range(1, len(parts[0]))]
            for first in firsts:
                self._phrases.setdefault(first, []).append((word, " ".join(parts)))
        self._keys = functools.lru_cache(TYPES_KEPT)(self._part_keys)

    @property
    def lacks_tags(self) -> bool:
        return self.untagged_tokens > MOST_UNTAGGED * self.tokens

    @property
    def can_count_words(self) -> bool:
        """False where nothing marks the ends of most."""
        return 2 * self._unspaced_tokens <= self.tokens

    def matches(self, sentences: Sentences) -> tuple[np.ndarray, np.ndarray]:
        """A USE for each, with one headword's in the order of the text. Then each sentence's number of tokens."""
        texts, given = sentences.texts, sentences.tokens
        if self._lang in SEGMENTED:
            given = [tokens or segmented(text, self._lang) for text, tokens in zip(texts, given, strict=True)]
        tokens = tokens_of(texts, given, self._lang)
        if self._lang == "de":
            tokens = with_particles(tokens, texts)
        elif len(tokens.rows):
            tokens = self._names.marked(tokens, texts)
        self._count(tokens, sentences)
        found = Ragged.of(list(map(self.headwords.numbers_of, tokens.types))).take(tokens.rows["type"])
        rows = tokens.rows.take(found.owners)
        columns = np.column_stack([rows["sentence"], found.values, rows["start"], rows["end"]])
        if phrases := list(self._phrase_matches(tokens, texts)):
            columns = np.concatenate([columns, phrases])
            columns = columns[np.lexsort((columns[:, 2], columns[:, 0]))]
        matches = np.zeros(len(columns), USE)
        matches["text"], matches["headword"], matches["start"], matches["end"] = columns.T
        return matches, np.bincount(tokens.rows["sentence"], minlength=len(texts))

    def _count(self, tokens: TokenColumns, sentences: Sentences) -> None:
        owners, types = tokens.rows["sentence"], tokens.rows["type"]
        is_split = np.array([given is None for given in sentences.tokens], bool)[owners]
        is_tagged = np.zeros(len(sentences.texts), bool)
        if self._lang == "ja" or not is_split.all():  # jieba's tags are only for function words.
            is_tagged[owners[np.array([bool(token.tag) for token in tokens.types], bool)[types]]] = True
        self.tokens += len(owners)
        self.untagged_tokens += int((~is_tagged[owners]).sum())
        self.split_tokens += int(is_split.sum())
        if self._search.pos and self.lacks_tags and self._lang != "en":
            raise InputError(
                "For this language, --pos needs a corpus with tags that ctxsim knows, or --tagger PIPELINE."
            )
        if self._lang not in SEGMENTED and not all(map(str.isascii, sentences.texts)):
            is_unspaced = np.array([not (one.form.isascii() or has_spaces(one.form)) for one in tokens.types], bool)
            self._refuse_unspaced(int((is_unspaced[types] & is_split).sum()), len(types))

    def _refuse_unspaced(self, count: int, total: int) -> None:
        self._unspaced_tokens += count
        if count and ((self._search.all_words and 2 * count > total) or not all(map(has_spaces, self.words))):
            raise InputError(
                f"This script has no spaces between its words, and ctxsim cannot find their ends in '{self._lang}'. "
                "Check --lang: it can in zh, ja and th. Otherwise give a corpus that lists its tokens, "
                "such as CoNLL-U, or --tagger PIPELINE."
            )

    def _phrase_matches(self, tokens: TokenColumns, texts: list[str]) -> Iterator[FoundSpan]:
        """A phrase has no part of speech. Its parts are adjacent, and any may be inflected."""
        if not self._phrases:
            return
        begun = [
            dict.fromkeys(phrase for key in self._keys(token) for phrase in self._phrases.get(key, ()))
            for token in tokens.types
        ]
        for first in np.flatnonzero(np.array(list(map(bool, begun)), bool)[tokens.rows["type"]]).tolist():
            sentence, start, _, number = tokens.rows.item(first)
            for word, parts in begun[number]:
                end = self._end_of(word, parts, tokens, first, texts[sentence])
                if end and (span := with_symbols(texts[sentence], (start, end), word)):
                    yield sentence, self.headwords.number(Headword(Word(word))), *span

    def _end_of(self, word: str, rest: str, tokens: TokenColumns, position: int, text: str) -> int | None:
        """Where the `rest` of a word's parts ends, if it starts with the token at this position."""
        sentence, _, end, number = tokens.rows.item(position)
        keys = self._keys(tokens.types[number])
        if rest in keys:
            return end
        if position + 1 == len(tokens.rows) or (following := tokens.rows.item(position + 1))[0] != sentence:
            return None
        gap = text[end : following[1]]
        for after in (rest.removeprefix(key) for key in keys if rest.startswith(key)):
            is_adjacent = is_between_parts(gap, word) if after.startswith(" ") else not gap
            if is_adjacent and (found := self._end_of(word, after.lstrip(), tokens, position + 1, text)):
                return found
        return None

    def _part_keys(self, token: TokenType) -> list[str]:
        spellings = token.form, *self._forms.lemmas(token)
        return list(dict.fromkeys(key_of(spelling, self._lang) for spelling in spellings))
