"""A raw corpus as a data set: the uses of some words, found while its documents stream by."""

import logging
from collections.abc import Callable

import numpy as np

from ctxsim.indexer.corpora.documents import documents_of
from ctxsim.indexer.corpora.found import FoundUses
from ctxsim.indexer.corpora.matching import WordFinder
from ctxsim.indexer.corpora.sampling import sample
from ctxsim.indexer.corpora.sentences import sentences_of
from ctxsim.indexer.readers.lemmas import dictionary_of
from ctxsim.indexer.readers.source import Source
from ctxsim.query.api.errors import InputError, some_of
from ctxsim.query.records.datasets import SAMPLED_USE, Dataset
from ctxsim.query.records.uses import Headword, Word
from ctxsim.query.store.origins import USUAL_MAX_USES, WordSearch

log = logging.getLogger(__name__)

WORDS_SHOWN = 10
NO_SAMPLE = np.empty(0, SAMPLED_USE)


def read_corpus(source: Source, search: WordSearch, advance: Callable[[float, float], None]) -> Dataset:
    """Its uses are in the order of the words. `advance` hears the bytes that are read, and those in all."""
    if not search.words:
        raise InputError("--max-uses and --seed are for a corpus. Name its words with --word or --words.")
    lang = source.language()
    if source.gold or "-" in lang:
        raise InputError(f"{source.path} is read as a corpus, which has one language and no --gold.")
    if not dictionary_of(lang):
        log.warning("ctxsim knows no inflections in '%s', so it finds each word only as you spelt it.", lang)
    headwords, cap = [Headword(Word(word)) for word in search.words], search.max_uses or USUAL_MAX_USES
    with FoundUses(headwords) as found:
        finder = WordFinder(search.words, lang)
        for sentences in sentences_of(documents_of(source, advance), lang):
            found.add(sentences, finder.matches(sentences.texts))
        counts = dict(zip(search.words, found.counts.tolist(), strict=True))
        _tell(source, lang, counts, search)
        is_common = found.counts > cap
        sampled = sample(found.of_words(is_common), cap, search.seed or 0) if is_common.any() else NO_SAMPLE
        uses, sampled = found.kept(is_common, sampled)
        return Dataset(lang, uses, [], found=counts, sampled=sampled)


def _tell(source: Source, lang: str, found: dict[str, int], search: WordSearch) -> None:
    if absent := [word for word, count in found.items() if not count]:
        message = f"{source.path} has no use of {some_of(absent, WORDS_SHOWN)}, read as '{lang}'."
        if len(absent) == len(found):
            raise InputError(f"{message} Give dictionary forms to --word, and check --lang.")
        log.warning("%s", message)
    cap = search.max_uses or USUAL_MAX_USES
    if over := [f"{word} (of {count:,})" for word, count in found.items() if count > cap]:
        log.warning(
            "%s: sampled %s uses, with seed %d, of %s. --max-uses changes that, and `corpus_words` lists all.",
            *(source.name, f"{cap:,}", search.seed or 0, some_of(over, WORDS_SHOWN)),
        )
    log.info("%s: found %s uses of %d words.", source.name, f"{sum(found.values()):,}", len(found) - len(absent))
