"""Noticing a text that is plainly not in the language that it is taken for."""

import logging
from collections.abc import Sequence
from itertools import islice

import regex

from ctxsim.indexer.lemmas import dictionary_of, is_known
from ctxsim.query.errors import InputError
from ctxsim.query.records.datasets import Dataset
from ctxsim.query.records.targets import TOKEN, normalised
from ctxsim.query.wordnet.function_words import STOP_LISTS, function_words
from ctxsim.query.wordnet.languages import TAGGED, languages_of_sides

log = logging.getLogger(__name__)

LATIN = regex.compile(r"\p{Latin}")
TEXTS_SAMPLED = 200
CHARACTERS_SAMPLED = 1000
FEWEST_WORDS = 6
SHORTEST_WORD = 3
# Tweets, OCR and old spellings stay well above this, and unrelated languages below.
LEAST_KNOWN_SHARE = 0.5
# The shares of English words above which a text is never refused, and below which it needs English grammar.
PLAINLY_KNOWN_SHARE, PLAINLY_UNKNOWN_SHARE = 0.75, 0.2
# A third or more of running English is function words, even where the rest is names or invented words.
LEAST_FUNCTION_SHARE, USUAL_FUNCTION_SHARE = 0.05, 0.25
FEWEST_FUNCTION_WORDS = 3
FEWEST_WORDS_WITHOUT_GRAMMAR = 20


def check_language(name: object, texts: Sequence[str], lang: str) -> None:
    """Refuse texts whose language was only assumed, if it is English and they are not, or the other way round."""
    words = _sampled_words(texts)
    if lang == "en" and (cause := _why_not_english(words)):
        raise InputError(
            f"{name} would be read as English, but {cause}. Name its language with --lang, "
            "or pass --lang en if it is English."
        )
    if lang != "en" and _is_plainly_english(words):
        raise InputError(
            f"{name} would be read as '{lang}', for the end of its name, but it looks like English. "
            f"Pass --lang en, or --lang {lang}."
        )


def sides_of(dataset: Dataset) -> list[tuple[Sequence[str], str]]:
    """Its texts with their language. Those of pairs are in two lists, since each side may have its own."""
    if dataset.slots_per_item != 1:
        return [(dataset.uses.texts, dataset.lang)]
    sides = zip(dataset.uses.rows["text"][dataset.sides().T].tolist(), languages_of_sides(dataset.lang), strict=True)
    return [([dataset.uses.texts[text] for text in dict.fromkeys(texts)], lang) for texts, lang in sides]


def warn_of_another_language(name: str, dataset: Dataset) -> None:
    for texts, lang in sides_of(dataset) if "-" in dataset.lang else [(dataset.uses.texts, dataset.lang)]:
        words = _sampled_words(texts)
        if len(set(words)) >= FEWEST_WORDS and (share := _known_share(words, lang)) < LEAST_KNOWN_SHARE:
            message = "%s is read as '%s', but only %.0f%% of its words are in that language. Name its own with --lang."
            log.warning(message, name, lang, 100 * share)


def _sampled_words(texts: Sequence[str]) -> list[str]:
    sample = islice(texts, 0, None, len(texts) // TEXTS_SAMPLED + 1)
    return [word for text in sample for word in TOKEN.findall(normalised(text[:CHARACTERS_SAMPLED])) if word.isalpha()]


def _known_share(words: list[str], lang: str) -> float:
    """1 where nothing can be told."""
    dictionary, long_words = dictionary_of(lang), [word for word in words if len(word) >= SHORTEST_WORD]
    if not (dictionary and long_words):
        return 1
    return sum(is_known(word, dictionary) for word in long_words) / len(long_words)


def _function_share(words: list[str]) -> float:
    return sum(word.lower() in function_words("en") for word in words) / len(words)


def _is_plainly_english(words: list[str]) -> bool:
    has_english_grammar = (
        len(set(words)) >= FEWEST_WORDS_WITHOUT_GRAMMAR and _function_share(words) >= USUAL_FUNCTION_SHARE
    )
    return has_english_grammar and _known_share(words, "en") >= PLAINLY_KNOWN_SHARE


def _why_not_english(words: list[str]) -> str | None:
    """Unknown words alone show nothing: English stimuli may be full of names and invented words."""
    letters = "".join(words)
    if 2 * len(LATIN.findall(letters)) < len(letters):
        return "most of it is in another script"
    known = _known_share(words, "en")
    if known >= PLAINLY_KNOWN_SHARE:
        return None
    if lang := _likelier_language(words):
        return f"its commonest words are more like those of '{lang}'"
    lacks_grammar = len(set(words)) >= FEWEST_WORDS_WITHOUT_GRAMMAR and _function_share(words) < LEAST_FUNCTION_SHARE
    return f"only {known:.0%} of its words are English" if lacks_grammar and known < PLAINLY_UNKNOWN_SHARE else None


def _likelier_language(words: list[str]) -> str | None:
    """The language with most function words here, if it has twice as many as English. Shared ones count for neither."""
    english, lowered = function_words("en"), [word.lower() for word in words if len(word) > 1]
    counts = {}
    for lang in sorted(TAGGED - {"en", *STOP_LISTS}):
        listed = function_words(lang)
        foreign = [word for word in lowered if word in listed and word not in english]
        only_english = [word for word in lowered if word in english and word not in listed]
        least = max(2 * len(only_english), LEAST_FUNCTION_SHARE * len(words))
        if len(set(foreign)) >= FEWEST_FUNCTION_WORDS and len(foreign) > least:
            counts[lang] = sum(word in listed for word in lowered)
    return max(counts, key=counts.__getitem__, default=None)
