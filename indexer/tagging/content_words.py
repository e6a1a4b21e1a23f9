"""The content words and phrases of running text, as uses. Names, numbers and function words are left out."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ctxsim.indexer.corpora.formats.plain import paragraphs
from ctxsim.indexer.corpora.sentences import in_context, split_into_sentences
from ctxsim.indexer.corpora.tokens import CAPITALISED, IN_NAME, TokenType, tokens_of
from ctxsim.indexer.corpora.vocabulary import is_spelt_as_a_word
from ctxsim.indexer.lexicon.spelling import LONGEST_INFLECTED_PHRASE
from ctxsim.indexer.lexicon.wordnet import WordNet
from ctxsim.indexer.tagging.phrases import is_one_unit, phrase_lengths
from ctxsim.query.lexicon.candidates import Query
from ctxsim.query.lexicon.function_words import function_words, words_without_senses
from ctxsim.query.records.arrays import groups
from ctxsim.query.records.datasets import Dataset
from ctxsim.query.records.normalising import needs_normalising, normalised
from ctxsim.query.records.uses import Span, Use, Uses, Word

INSIDE_A_PHRASE = re.compile(r"\s+|[-‐‑'’]")
AUXILIARIES_AND_VERBS = ("have", "has", "had", "having", "do", "does", "did", "doing")
DETERMINERS = ("a", "an", "the", "no", "some", "any", "my", "your", "his", "her", "its", "our", "their")
NOT_A_SPACE = re.compile(r"\S")


class Placed(NamedTuple):
    """A token, with its span in its sentence."""

    start: int
    end: int
    type: TokenType


def content_words(texts: list[str], wordnet: WordNet) -> tuple[Dataset, list[Span]]:
    """Each use has its sentence for a context, and its text's number for a line. The spans are in the whole texts."""
    uses, spans = [], []
    for line, text in enumerate(texts, 1):
        bounds = list(_sentence_spans(text, wordnet.lang))
        sentences = [text[start:end] for start, end in bounds]
        rows, types = tokens_of(sentences, [None] * len(sentences), wordnet.lang)
        names = _names(types, wordnet)
        for own in (rows[same] for same in groups(rows["sentence"])):
            sentence, offset = sentences[own["sentence"][0]], bounds[own["sentence"][0]][0]
            tokens = [Placed(start, end, types[number]) for _, start, end, number in own.tolist()]
            for start, end in _units(sentence, _with_titles(sentence, tokens), names, wordnet):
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


def _names(types: list[TokenType], wordnet: WordNet) -> set[str]:
    """The forms that have a capital inside some sentence of the text, but for those such as French and Monday."""
    return {one.form for one in types if one.case == CAPITALISED and not _takes_a_capital(one.form, wordnet)}


def _with_titles(sentence: str, tokens: list[Placed]) -> list[Placed]:
    """Inside a sentence, a full stop between two capitalised words is that of a title or an initial: Mr. Baker."""
    marked = list(tokens)
    for position, pair in enumerate(pairwise(tokens)):
        if sentence[pair[0].end : pair[1].start].rstrip() == "." and all(one.type.form[0].isupper() for one in pair):
            marked[position : position + 2] = (one._replace(type=one.type._replace(case=IN_NAME)) for one in pair)
    return marked


def _takes_a_capital(form: str, wordnet: WordNet) -> bool:
    senses = wordnet.candidates(Query(form.lower(), "", is_lemma=False))
    return any(wordnet.has_capital(sense) and not wordnet.is_name(sense) for sense in senses)


def _units(sentence: str, tokens: list[Placed], names: set[str], wordnet: WordNet) -> Iterator[Span]:
    position = 0
    while position < len(tokens):
        first, run = (
            tokens[position],
            _adjacent(sentence, tokens[position : position + LONGEST_INFLECTED_PHRASE], names),
        )
        forms = [token.type.form for token in run]
        for length in phrase_lengths(wordnet, forms) if len(run) > 1 else ():
            end = run[length - 1].end
            if is_one_unit(wordnet, normalised(sentence[first.start : end]), forms[:length]):
                yield first.start, end
                position += length
                break
        else:
            if run and _is_content([token.type.form for token in tokens], position, wordnet):
                yield first.start, first.end
            position += 1


def _is_content(forms: list[str], position: int, wordnet: WordNet) -> bool:
    form, following = forms[position].lower(), forms[position + 1 : position + 2]
    if wordnet.lang == "en" and form in AUXILIARIES_AND_VERBS and position and following:
        return _starts_an_object(following[0], wordnet)
    return is_spelt_as_a_word(form) and form not in words_without_senses(wordnet.lang)


def _starts_an_object(form: str, wordnet: WordNet) -> bool:
    """What follows "have" or "do" as a verb of its own. An auxiliary has a verb or an adverb after it, or a subject."""
    parts = {word.pos for word in wordnet.words_of(form)} if form.islower() else set()
    return (
        form in DETERMINERS
        or form.isdigit()
        or bool(parts and parts <= {"n", "a"} and form not in function_words("en"))
    )


def _adjacent(sentence: str, tokens: list[Placed], names: set[str]) -> list[Placed]:
    """Those before the first name or punctuation mark."""
    run: list[Placed] = []
    for token in tokens:
        is_name = token.type.case == IN_NAME or token.type.form in names
        if is_name or (run and not INSIDE_A_PHRASE.fullmatch(sentence, run[-1].end, token.start)):
            break
        run.append(token)
    return run
