"""A raw corpus as a data set: the uses of some words, or of all, found while its documents stream by."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from ctxsim.indexer.corpora import notes
from ctxsim.indexer.corpora.documents import Corpus, warning_of_years
from ctxsim.indexer.corpora.forms import Entries, Forms
from ctxsim.indexer.corpora.found import FoundUses
from ctxsim.indexer.corpora.matching import WordFinder
from ctxsim.indexer.corpora.metadata import Sheet
from ctxsim.indexer.corpora.pipelines import Pipeline
from ctxsim.indexer.corpora.sampling import sample, with_labelled
from ctxsim.indexer.corpora.sentences import sentences_of
from ctxsim.indexer.corpora.vocabulary import vocabulary, without_parts_of_speech
from ctxsim.indexer.readers.source import Source
from ctxsim.query.api.errors import InputError
from ctxsim.query.records.datasets import SAMPLED_USE, Dataset
from ctxsim.query.records.labels import Label
from ctxsim.query.records.normalising import needs_normalising
from ctxsim.query.store.origins import WordSearch

log = logging.getLogger(__name__)

NO_SAMPLE = np.empty(0, SAMPLED_USE)


def read_corpus(
    source: Source,
    search: WordSearch,
    advance: Callable[[float, float], None],
    english: Callable[[], Entries | None],
    labels: Sequence[Label] = (),
) -> Dataset:
    """Its uses are in the order of the words. `advance` hears the bytes that are read, and those in all."""
    if not (search.words or search.all_words):
        raise InputError("Say what to take from the corpus: --all-words, or some words with --word or --words.")
    if search.min_count and not search.all_words:
        raise InputError("--min-count is for --all-words. Add that, or leave it out.")
    lang = source.language()
    if source.gold or "-" in lang:
        raise InputError(f"{source.path} is read as a corpus, which has one language and no --gold.")
    documents = Corpus(source, search, lang, advance).documents()
    if search.metadata:
        documents = Sheet(Path(search.metadata), source).joined(documents)
    pipeline = Pipeline(search.tagger, lang) if search.tagger else None
    finder = WordFinder(search, lang, Forms(lang, english() if lang == "en" else None))
    with FoundUses() as found:
        for sentences in sentences_of(warning_of_years(documents, source.name), lang, pipeline):
            found.add(sentences, finder.matches(sentences))
        headwords = list(finder.headwords.met)
        if finder.lacks_tags and finder.untagged_tokens < finder.tokens and not search.pos:
            log.warning("%s: only some of it has tags, so its words are not parted by part of speech.", source.name)
            headwords = without_parts_of_speech(headwords)
        kept = vocabulary(headwords, found.counts, finder.words, search, finder.capitals, lang)
        sizes, counts = found.word_counts(kept), Counter(dict.fromkeys(finder.words, 0))
        for word, size in zip(kept.words, sizes.tolist(), strict=True):
            counts[word.lemma] += size
        notes.check_found(source, lang, counts, search)
        is_common = sizes > search.cap
        sampled = sample(found.of_words(kept, is_common), search) if is_common.any() else NO_SAMPLE
        sampled = with_labelled(sampled, found, kept, is_common, labels)
        uses, sampled = found.kept(kept, is_common, sampled)
    notes.warn_of_guesses(source.name, lang, search, finder)
    notes.tell_size(source.name, search, dict(zip(kept.words, sizes.tolist(), strict=True)), uses, finder)
    return Dataset(lang, uses, [], found=dict(counts), sampled=sampled, is_normalised=needs_normalising(uses.texts))
