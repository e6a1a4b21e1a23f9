"""Finding the forms of some words in a paragraph, each with its sentence."""

import functools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ctxsim.indexer.readers.finding import spans_of_word
from ctxsim.indexer.readers.lemmas import TOKEN, dictionary_of, folded, has_spaces, possible_lemmas
from ctxsim.query.records.datasets import Span

# On each side of the target, in characters. It is met in text that has no full stops.
WIDEST_CONTEXT = 500
# simplemma ends a sentence only before a space.
FULL_WIDTH_STOP = re.compile(r"(?<=[。！？])")
NEGATION = re.compile(r"['’]t\b")
FORMS_KEPT = 2**18


class Match(NamedTuple):
    """`word` is its span among the words that were looked for."""

    word: int
    sentence: str
    start: int
    end: int


class WordFinder:
    def __init__(self, words: Sequence[str], lang: str) -> None:
        self._words, self._lang = words, lang
        self._by_first_token: dict[str, list[int]] = {}
        self._unspaced: list[int] = []
        for number, word in enumerate(words):
            if has_spaces(word) and (first := TOKEN.search(word)):
                self._by_first_token.setdefault(folded(first[0]), []).append(number)
            else:
                self._unspaced.append(number)
        self._begun_by = functools.lru_cache(FORMS_KEPT)(self._words_begun_by)

    def _words_begun_by(self, token: str) -> list[int]:
        return sorted(n for lemma in possible_lemmas(token, self._lang) for n in self._by_first_token.get(lemma, ()))

    def matches(self, paragraph: str) -> Iterator[Match]:
        import simplemma

        if not self._unspaced and not any(map(self._begun_by, TOKEN.findall(paragraph))):
            return
        for part in simplemma.split_sentences(paragraph, dictionary_of(self._lang)):
            for sentence in map(str.strip, FULL_WIDTH_STOP.split(part)):
                yield from (_within_reach(word, sentence, span) for word, span in self._spans(sentence))

    def _spans(self, sentence: str) -> Iterator[tuple[int, Span]]:
        searched = dict.fromkeys(self._unspaced)
        for token in TOKEN.finditer(sentence):
            for number in self._begun_by(token[0]):
                if not TOKEN.fullmatch(self._words[number]):
                    searched[number] = None
                elif not (self._lang == "en" and NEGATION.match(sentence, token.end())):  # "won't" is no form of win.
                    yield number, token.span()
        for number in searched:
            yield from ((number, span) for span in spans_of_word(sentence, self._words[number], self._lang))


def _within_reach(word: int, sentence: str, span: Span) -> Match:
    """A cut falls between words, where the text has spaces."""
    start, end = span
    first, stop = max(start - WIDEST_CONTEXT, 0), end + WIDEST_CONTEXT
    if first:
        first = sentence.find(" ", first, start) + 1 or first
    if stop < len(sentence):
        stop = space if (space := sentence.rfind(" ", end, stop)) >= 0 else stop
    return Match(word, sentence[first:stop], start - first, end - first)
