"""A raw corpus as a data set: the uses of some words, found while its documents stream by."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator

from ctxsim.indexer.corpora.documents import documents_of
from ctxsim.indexer.corpora.matching import Match, WordFinder
from ctxsim.indexer.corpora.sampling import sampled
from ctxsim.indexer.readers.lemmas import dictionary_of
from ctxsim.indexer.readers.source import Source
from ctxsim.query.api.errors import InputError, some_of
from ctxsim.query.records.datasets import Dataset, Use, Word
from ctxsim.query.store.origins import USUAL_MAX_USES, WordSearch

log = logging.getLogger(__name__)

WORDS_SHOWN = 10


def read_corpus(source: Source, search: WordSearch, advance: Callable[[float, float], None]) -> Dataset:
    """Its uses are in the order of the words. `advance` hears the bytes that are read, and those in all."""
    if not search.words:
        raise InputError("--max-uses and --seed are for a corpus. Name its words with --word or --words.")
    lang = source.language()
    if source.gold or "-" in lang:
        raise InputError(f"{source.path} is read as a corpus, which has one language and no --gold.")
    if not dictionary_of(lang):
        log.warning("ctxsim knows no inflections in '%s', so it finds each word only as you spelt it.", lang)
    finder, counts = WordFinder(search.words, lang), Counter[int]()

    def matches() -> Iterator[tuple[Match, int, dict[str, str]]]:
        for document in documents_of(source, advance):
            for line, paragraph in document.paragraphs:
                for match in finder.matches(paragraph):
                    counts[match.word] += 1
                    yield match, line, document.columns

    words = list(map(Word, search.words))
    uses = [
        Use(sentence, start, end, words[word], line, columns.get("id") or None, columns, has_given_word=True)
        for (word, sentence, start, end), line, columns in sampled(
            matches(), search.max_uses or USUAL_MAX_USES, search.seed or 0
        )
    ]
    found = {word: counts[number] for number, word in enumerate(search.words)}
    _tell(source, lang, found, search)
    return Dataset(lang, uses, [], found=found)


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
