"""The content words and phrases of running text, as uses. Names, numbers and function words are left out."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ctxsim.indexer.corpora.formats.plain import paragraphs
from ctxsim.indexer.corpora.sentences import in_context, split_into_sentences
from ctxsim.indexer.corpora.tokens import tokens_of
from ctxsim.indexer.corpora.vocabulary import is_spelt_as_a_word
from ctxsim.indexer.lexicon.spelling import LONGEST_INFLECTED_PHRASE
from ctxsim.indexer.lexicon.wordnet import Lexicon
from ctxsim.indexer.tagging.names import capitalised, names_in
from ctxsim.indexer.tagging.phrases import is_one_unit, phrase_lengths
from ctxsim.query.lexicon.function_words import ENGLISH_DETERMINERS, function_words, words_without_senses
from ctxsim.query.records.arrays import groups
from ctxsim.query.records.datasets import Dataset
from ctxsim.query.records.normalising import needs_normalising, normalised
from ctxsim.query.records.uses import Span, Use, Uses, Word

INSIDE_A_PHRASE = re.compile(r"\s+|[-‐‑'’]")
AUXILIARIES_AND_VERBS = ("have", "has", "had", "having", "do", "does", "did", "doing")
NOT_A_SPACE = re.compile(r"\S")


class Placed(NamedTuple):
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
        with_capitals = capitalised(types, wordnet)
        for own in (rows[same] for same in groups(rows["sentence"])):
            sentence, offset = sentences[own["sentence"][0]], bounds[own["sentence"][0]][0]
            places, kinds = own[["start", "end"]].tolist(), [types[number] for number in own["type"]]
            names = names_in(sentence, places, kinds, with_capitals, wordnet)
            tokens = [
                Placed(start, end, kind.form, is_name)
                for (start, end), kind, is_name in zip(places, kinds, names, strict=True)
            ]
            for start, end in _units(sentence, tokens, wordnet):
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


def _units(sentence: str, tokens: list[Placed], wordnet: Lexicon) -> Iterator[Span]:
    position, forms = 0, [token.form for token in tokens]
    while position < len(tokens):
        run = _adjacent(sentence, tokens[position : position + LONGEST_INFLECTED_PHRASE])
        length = _phrase_length(sentence, run, wordnet)
        if length or (run and _is_content(forms, position, wordnet)):
            yield run[0].start, run[max(length, 1) - 1].end
        position += max(length, 1)


def _phrase_length(sentence: str, run: list[Placed], wordnet: Lexicon) -> int:
    """Of the longest that the run begins with, or 0."""
    forms = [token.form for token in run]
    for length in phrase_lengths(wordnet, forms) if len(run) > 1 else ():
        if is_one_unit(wordnet, normalised(sentence[run[0].start : run[length - 1].end]), forms[:length]):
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


def _adjacent(sentence: str, tokens: list[Placed]) -> list[Placed]:
    """Those before the first name or punctuation mark."""
    run: list[Placed] = []
    for token in tokens:
        if token.is_name or (run and not INSIDE_A_PHRASE.fullmatch(sentence, run[-1].end, token.start)):
            break
        run.append(token)
    return run
