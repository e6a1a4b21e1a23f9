"""The content words and phrases of running text, as uses. Names, numbers and function words are left out."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ctxsim.indexer.corpus.formats.plain import paragraphs
from ctxsim.indexer.corpus.sentences import in_context, split_into_sentences
from ctxsim.indexer.corpus.tokens import CAPITALISED, IN_NAME, TokenType, is_spelt_as_a_word, tokens_of
from ctxsim.indexer.lemmas import CAPITALISING, possible_lemmas
from ctxsim.indexer.wordnet.lexicon import Lexicon
from ctxsim.indexer.wordnet.spelling import LONGEST_INFLECTED_PHRASE
from ctxsim.query.records.arrays import groups
from ctxsim.query.records.datasets import Dataset
from ctxsim.query.records.targets import needs_normalising, normalised
from ctxsim.query.records.uses import Span, Use, Uses, Word
from ctxsim.query.wordnet.function_words import ENGLISH_DETERMINERS, function_words, words_without_senses
from ctxsim.query.wordnet.senses import Query

INSIDE_A_PHRASE = re.compile(r"\s+|[-‐‑'’]")
AUXILIARIES_AND_VERBS = ("have", "has", "had", "having", "do", "does", "did", "doing")
NOT_A_SPACE = re.compile(r"\S")
PARTICLES = ("up", "down", "out", "off", "over", "away", "back", "aside", "apart", "forth", "along", "around")
# A word and a preposition are a phrase if that is this frequent beside the word alone: "depend on", and not "go to".
LEAST_SHARE_OF_ITS_WORD = 0.1
# WordNet's categories.
PERSON, TIME = 18, 28


class PlacedToken(NamedTuple):
    """A token, with its span in its sentence."""

    start: int
    end: int
    form: str
    is_name: bool


def content_words(texts: list[str], wordnet: Lexicon) -> tuple[Dataset, list[Span]]:
    """Each use has its sentence for a context, and its text's number for a line. The spans are in the whole texts."""
    uses, spans = [], []
    for line, text in enumerate(texts, 1):
        bounds = list(_sentence_spans(text, wordnet.lang))
        sentences = [text[start:end] for start, end in bounds]
        rows, types = tokens_of(sentences, [None] * len(sentences), wordnet.lang)
        with_capitals = _capitalised(types, wordnet)
        for of_sentence in (rows[same] for same in groups(rows["sentence"])):
            sentence, offset = sentences[of_sentence["sentence"][0]], bounds[of_sentence["sentence"][0]][0]
            places, kinds = of_sentence[["start", "end"]].tolist(), [types[number] for number in of_sentence["type"]]
            names = _names_in(sentence, places, kinds, with_capitals, wordnet)
            tokens = [
                PlacedToken(start, end, kind.form, is_name)
                for (start, end), kind, is_name in zip(places, kinds, names, strict=True)
            ]
            for start, end in _words_and_phrases(sentence, tokens, wordnet):
                form = " ".join(normalised(sentence[start:end]).split())
                uses.append(Use(sentence, start, end, Word(form.lower()), line))
                spans.append((offset + start, offset + end))
    found = in_context(Uses.of(uses), np.arange(len(uses)))
    return Dataset(wordnet.lang, found, [], is_normalised=needs_normalising(found.texts)), spans


def _sentence_spans(text: str, lang: str) -> Iterator[Span]:
    """Splitting changes only spaces, so a sentence is found again by counting its other characters."""
    positions, done = [found.start() for found in NOT_A_SPACE.finditer(text)], 0
    for paragraph in paragraphs(text.splitlines(), lang, are_sentences=False):
        for sentence in split_into_sentences(paragraph, lang):
            first, done = done, done + len(NOT_A_SPACE.findall(sentence.text))
            yield positions[first], positions[done - 1] + 1


def _words_and_phrases(sentence: str, tokens: list[PlacedToken], wordnet: Lexicon) -> Iterator[Span]:
    position, forms = 0, [token.form for token in tokens]
    while position < len(tokens):
        run = _adjacent(sentence, tokens[position : position + LONGEST_INFLECTED_PHRASE])
        length = _phrase_length(sentence, run, wordnet)
        if length or (run and _is_content(forms, position, wordnet)):
            yield run[0].start, run[max(length, 1) - 1].end
        position += max(length, 1)


def _phrase_length(sentence: str, run: list[PlacedToken], wordnet: Lexicon) -> int:
    """Of the longest that the run begins with, or 0."""
    forms = [token.form for token in run]
    for length in _listed_lengths(wordnet, forms) if len(run) > 1 else ():
        if _is_phrase(wordnet, normalised(sentence[run[0].start : run[length - 1].end]), forms[:length]):
            return length
    return 0


def _is_content(forms: list[str], position: int, wordnet: Lexicon) -> bool:
    form, following = forms[position].lower(), forms[position + 1 : position + 2]
    if wordnet.lang == "en" and form in AUXILIARIES_AND_VERBS and position and following:
        return _starts_an_object(following[0], wordnet)
    return is_spelt_as_a_word(form) and form not in words_without_senses(wordnet.lang)


def _starts_an_object(form: str, wordnet: Lexicon) -> bool:
    """What follows "have" or "do" as a verb of its own. An auxiliary has a verb or an adverb after it, or a subject."""
    if form in function_words("en") or not form.islower():
        return form in ENGLISH_DETERMINERS or form.isdigit()
    return {word.pos for word in wordnet.words_of(form)} in ({"n"}, {"a"}, {"n", "a"})


def _adjacent(sentence: str, tokens: list[PlacedToken]) -> list[PlacedToken]:
    """Those before the first name or punctuation mark."""
    run: list[PlacedToken] = []
    for token in tokens:
        if token.is_name or (run and not INSIDE_A_PHRASE.fullmatch(sentence, run[-1].end, token.start)):
            break
        run.append(token)
    return run


def _listed_lengths(wordnet: Lexicon, forms: list[str]) -> Iterator[int]:
    """Of the listed phrases that the forms begin with, the longest first. Any of their words may be inflected."""
    lang = wordnet.lang
    listed = (phrase for lemma in possible_lemmas(forms[0], lang) for phrase in wordnet.phrases.get(lemma, ()))
    lengths = {
        len(phrase)
        for phrase in listed
        if len(phrase) <= len(forms)
        and all(word in possible_lemmas(form, lang) for word, form in zip(phrase, forms, strict=False))
    }
    yield from sorted(lengths, reverse=True)


def _is_phrase(wordnet: Lexicon, written: str, forms: list[str]) -> bool:
    """A wordnet also lists "would be", "the street" and "live in", which in a text are seldom its phrase."""
    senses = wordnet.candidates(Query(written.lower(), "", is_lemma=False))
    is_grammar = [form.lower() in function_words(wordnet.lang) for form in forms]
    if not senses or all(is_grammar):
        return False
    frequency = sum(sense.frequency or 0 for sense in senses if sense.pos != "n")
    if len(written.split()) == 1:
        return True
    if not (is_grammar[0] or is_grammar[-1]):
        return frequency > 0 or any(sense.pos == "n" for sense in senses)
    if is_grammar[0]:
        return frequency > 0 and senses[0].pos in "ar"
    if forms[-1].lower() in PARTICLES or len(forms) > 2:
        return any(sense.pos == "v" for sense in senses)
    alone = wordnet.candidates(Query(forms[0].lower(), "", is_lemma=False))
    is_frequent = frequency > LEAST_SHARE_OF_ITS_WORD * sum(sense.frequency or 0 for sense in alone)
    return is_frequent and senses[0].pos == "v"


def _names_in(
    sentence: str, spans: list[Span], types: list[TokenType], elsewhere: set[str], wordnet: Lexicon
) -> list[bool]:
    """For each of a sentence's tokens. `elsewhere` has the text's forms that look like names."""
    if wordnet.lang in CAPITALISING:  # Every noun has a capital, so only its senses can tell.
        return [False] * len(types)
    are_names = [
        token.case == IN_NAME or (token.form in elsewhere and not _is_common_noun(types, position, wordnet))
        for position, token in enumerate(types)
    ]
    # Inside a sentence, a full stop between two capitalised words is that of a title or an initial: Mr. Baker.
    for position, (before, after) in enumerate(pairwise(spans)):
        if (
            sentence[before[1] : after[0]].rstrip() == "."
            and sentence[before[0]].isupper()
            and sentence[after[0]].isupper()
        ):
            are_names[position : position + 2] = True, True
    return are_names


def _capitalised(types: list[TokenType], wordnet: Lexicon) -> set[str]:
    """The forms that look like names: they have a capital inside some sentence, or only with one in the wordnet."""
    inside = {token.form for token in types if token.case == CAPITALISED}
    return {form for form in {token.form for token in types} if _looks_like_a_name(form, form in inside, wordnet)}


def _looks_like_a_name(form: str, is_inside: bool, wordnet: Lexicon) -> bool:
    """French, Monday and Democrats are none. Sam is, though WordNet has a missile."""
    if not (is_inside or form.istitle()):
        return False
    senses = wordnet.candidates(Query(form.lower(), "", is_lemma=False))
    with_capitals = [sense for sense in senses if wordnet.has_capital(sense)]
    for sense in (sense for sense in with_capitals if not wordnet.is_name(sense)):
        if sense.pos == "a" or sense.category == TIME or (sense.category == PERSON and sense.lemma != form.lower()):
            return False
    return is_inside or (bool(senses) and with_capitals == senses)


def _is_common_noun(types: list[TokenType], position: int, wordnet: Lexicon) -> bool:
    """As in "the Committee met", and not in "the Apple store" or "the Church of England"."""
    if wordnet.lang != "en" or not position or types[position - 1].form.lower() not in ENGLISH_DETERMINERS:
        return False
    following, after = [*(token.form for token in types[position + 1 : position + 3]), "", ""][:2]
    if following == "of" and after[:1].isupper():
        return False
    senses = [] if following in function_words("en") else wordnet.candidates(Query(following, "", is_lemma=False))
    return not senses or senses[0].pos in "vr"
