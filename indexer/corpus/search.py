"""A raw corpus as a data set: the uses of some words, or of all, found while its documents stream by."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from ctxsim.indexer.corpus.documents import Corpus, with_year_warning
from ctxsim.indexer.corpus.found_uses import FoundUses, choose_vocabulary
from ctxsim.indexer.corpus.matching import Entries, Forms, WordFinder
from ctxsim.indexer.corpus.metadata import Sheet
from ctxsim.indexer.corpus.sampling import sample, with_labelled
from ctxsim.indexer.corpus.sentences import SpacyTagger, sentences_of
from ctxsim.indexer.lemmas import dictionary_of, has_spaces
from ctxsim.indexer.tables.source import Source
from ctxsim.query.errors import NOTICE, InputError, some_of
from ctxsim.query.records.datasets import SAMPLED_USE, Dataset
from ctxsim.query.records.labels import Label
from ctxsim.query.records.targets import needs_normalising
from ctxsim.query.records.uses import Uses, Word
from ctxsim.query.store.origins import WordSearch
from ctxsim.query.wordnet.function_words import function_words

log = logging.getLogger(__name__)

NO_SAMPLE = np.empty(0, SAMPLED_USE)
WORDS_SHOWN = 10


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
    with FoundUses() as found:
        for sentences in sentences_of(with_year_warning(documents, source.name), lang, tagger):
            found.add(sentences, finder.matches(sentences))
        headwords = list(finder.headwords.numbers)
        if finder.lacks_tags and finder.untagged_tokens < finder.tokens and not search.pos:
            log.warning("%s: only some of it has tags, so its words are not parted by part of speech.", source.name)
            headwords = [headword._replace(word=Word(headword.word.lemma)) for headword in headwords]
        vocabulary = choose_vocabulary(headwords, found.counts, finder.words, search, finder.capitals, lang)
        sizes, counts = found.word_counts(vocabulary), Counter(dict.fromkeys(finder.words, 0))
        for word, size in zip(vocabulary.words, sizes.tolist(), strict=True):
            counts[word.lemma] += size
        _check_found(source, lang, counts, search)
        is_common = sizes > search.cap
        sampled = sample(found.of_words(vocabulary, is_common), search) if is_common.any() else NO_SAMPLE
        sampled = with_labelled(sampled, found, vocabulary, is_common, labels)
        uses, sampled = found.kept_uses(vocabulary, is_common, sampled)
    _warn_of_guesses(source.name, lang, search, finder)
    _tell_size(source.name, search, dict(zip(vocabulary.words, sizes.tolist(), strict=True)), uses, finder)
    is_old = needs_normalising(uses.texts)
    return Dataset(
        lang, uses, [], found=dict(counts), sampled=sampled, is_normalised=is_old, documents=finder.documents
    )


def _check_found(source: Source, lang: str, found: dict[str, int], search: WordSearch) -> None:
    absent = [word for word, count in found.items() if not count]
    message = f"{source.path} has no use of {some_of(absent, WORDS_SHOWN)}, read as '{lang}'."
    if len(absent) < len(found):
        if absent:
            log.warning("%s", message)
    elif search.all_words:
        raise InputError(f"{source.path} has no content word with {search.least_count} uses. Lower --min-count.")
    else:
        raise InputError(
            f"{message} Give dictionary forms to --word, and check --lang{' and --pos' * bool(search.pos)}."
        )


def _warn_of_guesses(name: str, lang: str, search: WordSearch, finder: WordFinder) -> None:
    """What may be wrong where nothing gave tokens, lemmas and tags."""
    if not finder.split_tokens:
        return
    faults = []
    if unspaced := [word for word in finder.words if not has_spaces(word)]:
        faults.append(
            f"nothing marks where words end, so yours are also found inside longer ones, as {unspaced[0]} may be"
        )
    elif not dictionary_of(lang):
        faults.append(f"ctxsim knows no inflections in '{lang}', so each spelling is a word of its own")
    elif lang != "en":
        faults.append("lemmas come from a dictionary, so a form that two words share may be missed or miscounted")
    if search.all_words and lang != "en":
        listed = "a stop list leaves out some content words" if function_words(lang) else "function words are kept"
        faults.append(f"{listed}, and some names may be kept")
    if faults:
        log.warning("%s: %s. --tagger, or a tagged corpus, does better.", name, "; ".join(faults))


def _tell_size(name: str, search: WordSearch, found: dict[Word, int], uses: Uses, finder: WordFinder) -> None:
    over = [f"{word.lemma} (of {count:,})" for word, count in found.items() if count > search.cap]
    if over and not search.all_words:
        log.warning(
            "%s: sampled %s uses, with seed %d, of %s. --max-uses changes that, and `corpus_words` lists all.",
            *(name, f"{search.cap:,}", search.seed or 0, some_of(over, WORDS_SHOWN)),
        )
    message = (
        f"{name} has {finder.tokens:,} tokens, with {sum(found.values()):,} uses of "
        f"{len(found):,} words. The model reads {len(uses):,} of those, in {len(uses.texts):,} sentences."
    )
    if over and search.all_words:
        message += f" {len(over):,} words are sampled down to {search.cap:,} uses (--max-uses)."
    log.log(NOTICE if search.all_words else logging.INFO, "%s", message)
