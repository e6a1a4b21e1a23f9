"""What a search of a corpus tells the user."""

import logging

from ctxsim.indexer.corpus.matching import WordFinder
from ctxsim.indexer.lemmas import dictionary_of, has_spaces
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


def warn_of_guesses(name: str, lang: str, search: WordSearch, finder: WordFinder) -> None:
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
