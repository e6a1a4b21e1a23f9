"""Finding uses among the tokens of many sentences at once."""

import functools
import re
from collections.abc import Iterator

import numpy as np

from ctxsim.indexer.corpora.forms import Forms
from ctxsim.indexer.corpora.headwords import TYPES_KEPT, Headwords
from ctxsim.indexer.corpora.sentences import Sentences
from ctxsim.indexer.corpora.separable import with_particles
from ctxsim.indexer.corpora.tokens import Tokens, TokenType, tokens_of
from ctxsim.indexer.corpora.vocabulary import Capitals
from ctxsim.indexer.readers.finding import is_between_parts, with_signs
from ctxsim.indexer.readers.lemmas import TOKEN, folded, has_spaces
from ctxsim.query.api.errors import InputError
from ctxsim.query.records.arrays import Ragged
from ctxsim.query.records.uses import USE, Headword, Word
from ctxsim.query.store.origins import WordSearch

# A tagged corpus may have this share of its tokens in untagged sentences, such as headings.
MOST_UNTAGGED = 0.02

# A sentence's number, a headword's, a start and an end.
Match = tuple[int, int, int, int]


class WordFinder:
    """Of all `tokens`, it counts those in sentences that have no tags, and those that ctxsim split itself."""

    def __init__(self, search: WordSearch, lang: str, forms: Forms) -> None:
        self._search, self._lang = search, lang
        self.headwords, self.capitals = Headwords(search, lang, forms), Capitals(forms)
        self.words = list(self.headwords.named.values())
        self.tokens = self.untagged_tokens = self.split_tokens = 0
        self._phrases: dict[str, list[str]] = {}
        for word in (word for word in self.words if has_spaces(word) and not TOKEN.fullmatch(word)):
            self._phrases.setdefault(folded(TOKEN.findall(word)[0], lang), []).append(word)
        self._keys = functools.lru_cache(TYPES_KEPT)(forms.keys)

    @property
    def lacks_tags(self) -> bool:
        return self.untagged_tokens > MOST_UNTAGGED * self.tokens

    def matches(self, sentences: Sentences) -> np.ndarray:
        """A USE for each. One headword's are in the order of the text."""
        tokens = tokens_of(sentences.texts, sentences.tokens, self._lang)
        if self._lang == "de":
            tokens = with_particles(tokens, sentences.texts)
        self._count(tokens, sentences)
        found = Ragged.of(list(map(self.headwords.of, tokens.types))).take(tokens.rows["type"])
        rows = tokens.rows[found.owners]
        single = np.column_stack([rows["sentence"], found.values, rows["start"], rows["end"]])
        others = np.array([*self._phrase_matches(tokens, sentences.texts), *self._unspaced_matches(sentences)], int)
        columns = np.concatenate([single, others.reshape(-1, 4)])
        matches = np.zeros(len(columns), USE)
        matches["text"], matches["headword"], matches["start"], matches["end"] = columns.T
        return matches[np.lexsort((matches["start"], matches["text"]))]

    def _count(self, tokens: Tokens, sentences: Sentences) -> None:
        owners, types = tokens.rows["sentence"], tokens.rows["type"]
        is_split = np.array([own is None for own in sentences.tokens], bool)[owners]
        is_untagged = np.array([not any(token.tag for token in own or ()) for own in sentences.tokens], bool)[owners]
        self.tokens += len(owners)
        self.untagged_tokens += int(is_untagged.sum())
        self.split_tokens += int(is_split.sum())
        if self._search.pos and self.lacks_tags and self._lang != "en":
            raise InputError("Beyond English, --pos needs a corpus with tags that ctxsim knows, or --tagger PIPELINE.")
        if self._search.all_words:
            is_unspaced = np.array([not has_spaces(one.form) for one in tokens.types], bool)[types]
            if 2 * (is_unspaced & is_split).sum() > len(types):
                raise InputError("This script has no spaces between its words, so --all-words needs --tagger PIPELINE.")
            self.capitals.add(tokens.types, np.bincount(types, minlength=len(tokens.types)))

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
                    yield sentence, self.headwords.number(Headword(Word(word))), *span

    def _part_keys(self, token: TokenType) -> frozenset[str]:
        return self._keys(token) | {folded(token.form, self._lang)}

    def _unspaced_matches(self, sentences: Sentences) -> Iterator[Match]:
        """The words of a script that has no spaces. Where tokens are known, a use is one of them."""
        for word in (word for word in self.words if not has_spaces(word)):
            for number, (text, tokens) in enumerate(zip(sentences.texts, sentences.tokens, strict=True)):
                if tokens is None:
                    spans = (found.span() for found in re.finditer(re.escape(word), text, re.IGNORECASE))
                    yield from ((number, self.headwords.number(Headword(Word(word))), *span) for span in spans)
                    continue
                for start, end, lemma, tag in tokens:
                    if (lemma or text[start:end]) == word and (
                        headword := self.headwords.under(word, TokenType(word, word, tag))
                    ):
                        yield number, self.headwords.number(headword), start, end
