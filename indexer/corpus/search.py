"""A raw corpus as a data set: the uses of some words, or of all, found while its documents stream by."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from ctxsim.indexer.corpus import notices
from ctxsim.indexer.corpus.documents import Corpus, with_year_warning
from ctxsim.indexer.corpus.forms import Entries, Forms
from ctxsim.indexer.corpus.found_uses import FoundUses, choose_vocabulary
from ctxsim.indexer.corpus.matching import WordFinder
from ctxsim.indexer.corpus.metadata import Sheet
from ctxsim.indexer.corpus.pipelines import SpacyTagger
from ctxsim.indexer.corpus.running_text import RunningText
from ctxsim.indexer.corpus.sampling import sample, with_labelled
from ctxsim.indexer.corpus.sentences import sentences_of
from ctxsim.indexer.tables.source import Source
from ctxsim.query.errors import InputError
from ctxsim.query.records.datasets import SAMPLED_USE, Dataset
from ctxsim.query.records.labels import Label
from ctxsim.query.records.targets import needs_normalising
from ctxsim.query.records.uses import Word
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
    """Its uses are in the order of the words. `advance` is called with the bytes read so far, and the total."""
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
    tagger = SpacyTagger(search.tagger, lang) if search.tagger else None
    finder = WordFinder(search, lang, Forms(lang, english() if lang == "en" else None))
    text = RunningText()
    with FoundUses(text) as found:
        for sentences in sentences_of(with_year_warning(documents, source.name), lang, tagger):
            found.add(sentences, *finder.matches(sentences))
        sizes_of_documents = text.finish()
        headwords = finder.headwords.decided(found.counts)
        if finder.lacks_tags and finder.untagged_tokens < finder.tokens and not search.pos:
            log.warning("%s: only some of it has tags, so its words are not parted by part of speech.", source.name)
            headwords = [headword._replace(word=Word(headword.word.lemma)) for headword in headwords]
        vocabulary = choose_vocabulary(headwords, found.counts, finder.words, search, finder.capitals)
        sizes, counts = found.word_counts(vocabulary), Counter(dict.fromkeys(finder.words, 0))
        for word, size in zip(vocabulary.words, sizes.tolist(), strict=True):
            counts[word.lemma] += size
        notices.tell_of_names(source.name, search, finder)
        notices.check_found(source, lang, counts, search)
        is_common = sizes > search.cap
        sampled = sample(found.of_words(vocabulary, is_common), search) if is_common.any() else NO_SAMPLE
        sampled = with_labelled(sampled, found, vocabulary, is_common, labels)
        uses, places, sampled = found.kept_uses(vocabulary, is_common, sampled)
    notices.warn_of_guesses(source.name, lang, search, finder)
    notices.tell_size(source.name, search, dict(zip(vocabulary.words, sizes.tolist(), strict=True)), uses, finder)
    return Dataset(
        lang,
        uses,
        [],
        found=dict(counts),
        sampled=sampled,
        is_normalised=needs_normalising(uses.texts),
        documents=sizes_of_documents if finder.can_count_words else [],
        places=places,
        running_text=text.parts,
    )
