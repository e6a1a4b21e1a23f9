"""What a search of a corpus tells the user."""

import logging

from ctxsim.indexer.corpus.matching import WordFinder
from ctxsim.indexer.corpus.segmenting import SEGMENTED
from ctxsim.indexer.lemmas import dictionary_of
from ctxsim.indexer.tables.source import Source
from ctxsim.query.errors import NOTICE, InputError, some_of
from ctxsim.query.records.uses import Uses, Word
from ctxsim.query.store.origins import WordSearch
from ctxsim.query.wordnet.function_words import function_words

log = logging.getLogger(__name__)

WORDS_SHOWN = 10


def check_found(source: Source, lang: str, found: dict[str, int], search: WordSearch) -> None:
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


def tell_of_names(name: str, search: WordSearch, finder: WordFinder) -> None:
    left_out, names = finder.headwords.left_out, finder.capitals.names
    if named := [f"{left_out[word]:,} of {word}" for word in finder.words if left_out[word]]:
        message = "%s: left out uses as names: %s. To keep them, give the name whole, or with its capital."
        log.log(NOTICE, message, name, ", ".join(named))
    if search.all_words and (total := left_out.total() + names.total()):
        commonest = some_of([lemma for lemma, _ in (left_out + names).most_common()], WORDS_SHOWN)
        log.log(NOTICE, "%s: left out %s uses as names (of %s).", name, f"{total:,}", commonest)


def warn_of_guesses(name: str, lang: str, search: WordSearch, finder: WordFinder) -> None:
    """What may be wrong where nothing gave tokens, lemmas and tags."""
    if not finder.split_tokens:
        return
    faults = []
    if not dictionary_of(lang) and lang not in SEGMENTED:
        faults.append(f"ctxsim knows no inflections in '{lang}', so each spelling is a word of its own")
    elif dictionary_of(lang) and lang != "en":
        faults.append("lemmas come from a dictionary, so a form that two words share may be missed or miscounted")
    if search.all_words and lang not in ("en", "ja"):
        listed = "a stop list leaves out some content words" if function_words(lang) else "function words are kept"
        faults.append(f"{listed}, and some names may be kept")
    if faults:
        log.warning("%s: %s. --tagger, or a tagged corpus, does better.", name, "; ".join(faults))


def tell_size(name: str, search: WordSearch, found: dict[Word, int], uses: Uses, finder: WordFinder) -> None:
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
