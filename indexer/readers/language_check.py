"""Noticing a text that is plainly not in the language that it is taken for."""

import logging
from itertools import islice

from ctxsim.indexer.readers.lemmas import TOKEN, dictionary_of, is_known
from ctxsim.query.lexicon.languages import languages_of_sides
from ctxsim.query.records.datasets import Dataset

log = logging.getLogger(__name__)

TEXTS_SAMPLED = 200
FEWEST_WORDS = 6
SHORTEST_WORD = 3
# Tweets, OCR and old spellings stay well above this, and unrelated languages below.
LEAST_KNOWN_SHARE = 0.5


def warn_of_another_language(name: str, dataset: Dataset) -> None:
    left_lang, right_lang = languages_of_sides(dataset.lang)
    if left_lang == right_lang:
        _check(name, dataset.uses.texts, left_lang)
    else:
        _check(name, [pair.left.text for pair in dataset.pairs()], left_lang)
        _check(name, [pair.right.text for pair in dataset.pairs()], right_lang)


def _check(name: str, texts: list[str], lang: str) -> None:
    sample = islice(texts, 0, None, len(texts) // TEXTS_SAMPLED + 1)
    words = [word for text in sample for word in TOKEN.findall(text) if word.isalpha() and len(word) >= SHORTEST_WORD]
    if len(set(words)) < FEWEST_WORDS or not (dictionary := dictionary_of(lang)):
        return
    share = sum(is_known(word, dictionary) for word in words) / len(words)
    if share < LEAST_KNOWN_SHARE:
        message = "%s is read as '%s', but only %.0f%% of its words are in that language. Name its own with --lang."
        log.warning(message, name, lang, 100 * share)
