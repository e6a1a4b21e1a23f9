"""Finding the forms of some words in many sentences at once."""

import functools
import re
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from ctxsim.indexer.readers.finding import spans_of_word
from ctxsim.indexer.readers.lemmas import TOKEN, folded, has_spaces, possible_lemmas
from ctxsim.query.records.arrays import Ragged, bounds_of
from ctxsim.query.records.uses import USE

NEGATION = re.compile(r"['’]t\b")
FORMS_KEPT = 2**18


def tokens_of(text: str) -> tuple[list[str], np.ndarray]:
    """What TOKEN finds, and the (tokens, 2) spans. In arrays it is several times faster than a search."""
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
    is_letter = np.zeros(codes.max(initial=0) + 1, bool)
    present = np.flatnonzero(np.bincount(codes))
    is_letter[present] = [bool(TOKEN.match(chr(code))) for code in present.tolist()]
    in_token = is_letter[codes]
    spaced = np.where(in_token, codes, ord(" ")).tobytes().decode("utf-32-le")
    return spaced.split(), np.flatnonzero(np.diff(in_token, prepend=False, append=False)).reshape(-1, 2)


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
        self._is_one_token = np.array([bool(TOKEN.fullmatch(word)) for word in words])
        self._begun_by = functools.lru_cache(FORMS_KEPT)(self._words_begun_by)

    def _words_begun_by(self, token: str) -> list[int]:
        return sorted(n for lemma in possible_lemmas(token, self._lang) for n in self._by_first_token.get(lemma, ()))

    def matches(self, sentences: list[str]) -> np.ndarray:
        """A USE for each, whose `headword` is the word's position. One word's are in the order of the text."""
        text = "\n".join(sentences)
        tokens, spans = tokens_of(text)
        forms = {form: number for number, form in enumerate(dict.fromkeys(tokens))}
        form_numbers = np.fromiter(map(forms.__getitem__, tokens), int, len(tokens))
        begun = Ragged.of(list(map(self._begun_by, forms))).take(form_numbers)
        words, spans = begun.values, spans[begun.owners]
        sentence_starts = bounds_of(np.array([len(sentence) + 1 for sentence in sentences]))
        owners = np.searchsorted(sentence_starts, spans[:, 0], side="right") - 1

        is_match = self._is_one_token[words]
        phrases = zip(owners[~is_match].tolist(), words[~is_match].tolist(), strict=True)
        if self._lang == "en":  # "won't" is no form of win.
            is_match &= ~np.isin(spans[:, 1], [negation.start() for negation in NEGATION.finditer(text)])
        single = np.column_stack([owners, words, spans - sentence_starts[owners, None]])[is_match]
        searched = np.array(list(self._searched(sentences, list(dict.fromkeys(phrases)))), int).reshape(-1, 4)
        matches = np.zeros(len(single) + len(searched), USE)
        matches["text"], matches["headword"], matches["start"], matches["end"] = np.concatenate([single, searched]).T
        return matches

    def _searched(self, sentences: list[str], phrases: list[tuple[int, int]]) -> Iterator[tuple[int, ...]]:
        """Phrases, in the sentences where they may begin, and the words of scripts that have no spaces."""
        unspaced = ((sentence, word) for word in self._unspaced for sentence in range(len(sentences)))
        for sentence, word in chain(phrases, unspaced):
            for span in spans_of_word(sentences[sentence], self._words[word], self._lang):
                yield sentence, word, *span
