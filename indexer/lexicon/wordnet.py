"""Candidate senses from WordNet, through NLTK."""

import functools
import io
import os
import threading
import unicodedata
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import nltk
from nltk.corpus.reader.wordnet import WordNetCorpusReader, WordNetError

from ctxsim.indexer.lexicon import sources
from ctxsim.indexer.lexicon.candidates import all_senses, english_words, part_of_speech, phrases_by_first_word
from ctxsim.indexer.lexicon.relations import relations_between
from ctxsim.query.api.errors import ModelError, first_line
from ctxsim.query.lexicon.candidates import Query
from ctxsim.query.lexicon.inventory import Inventory, Relations
from ctxsim.query.lexicon.languages import LANGUAGES
from ctxsim.query.lexicon.senses import Sense
from ctxsim.query.records.caching import cached_property
from ctxsim.query.records.datasets import Dataset
from ctxsim.query.records.uses import Word

# OMW points into Princeton's WordNet 3.0 by byte offset. Debian's copy and WordNet 3.1 have other offsets.
PRINCETON_OFFSETS = {"zymosis.n.01": 13575433, "unsaponified.a.01": 3155306}
LOOK_UPS_KEPT = 20_000
# Animals, groups, places and plants. There a capital marks a name, also of no instance: the House of York.
CATEGORIES_OF_NAMES = (5, 14, 15, 20)
# NLTK's reader seeks in files that it keeps open, and all threads share it.
_READING = threading.RLock()
if hasattr(os, "register_at_fork"):
    # A fork waits for the look-up under way. Otherwise the child would inherit a lock that no thread of its own holds.
    os.register_at_fork(before=_READING.acquire, after_in_parent=_READING.release, after_in_child=_READING.release)


class NoWordNet(ModelError):
    """WordNet is not installed for a language."""


class _Reader(WordNetCorpusReader):
    def map_wn(self, version: str = "wordnet") -> None:
        """NLTK would look for its own corpus here, to map offsets that ctxsim never uses."""

    @cached_property
    def _counts(self) -> dict[str, int]:
        with self.open("cntlist.rev") as file:
            return {key: int(count) for key, _, count in map(str.split, file.read().splitlines())}

    def lemma_count(self, lemma: Any) -> int:
        """NLTK searches the file for each lemma, which takes milliseconds."""
        return self._counts.get(lemma.key(), 0)

    def forget_open_files(self) -> None:
        """A forked process would share their positions with its parent."""
        self._data_file_map: dict[str, Any] = {}
        self._key_synset_file = None


@functools.cache
def _read(folder: Path) -> Any:
    nltk.data.path.append(str(folder))  # NLTK reads only below the folders on this list.
    try:
        with warnings.catch_warnings(action="ignore"):
            reader = _Reader(str(folder), None)
    except (OSError, ValueError, WordNetError) as error:
        raise ModelError(f"WordNet cannot be read: {first_line(error)}. Name a whole copy with --wordnet.") from error
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=reader.forget_open_files)
    return reader


def _has_princeton_offsets(reader: Any) -> bool:
    try:
        return all(reader.synset(name).offset() == offset for name, offset in PRINCETON_OFFSETS.items())
    except WordNetError:
        return False


class WordNet:
    """One language's senses. Other languages than English find English synsets through OMW."""

    def __init__(self, lang: str, folder: Path | None = None) -> None:
        if "-" in lang:
            raise NoWordNet(f"Senses are looked up in one language, and '{lang}' is two.")
        if lang not in LANGUAGES:
            raise NoWordNet(f"The Open Multilingual Wordnet has no language '{lang}'.")
        self.lang, self.language = lang, LANGUAGES[lang]
        kept = functools.lru_cache(LOOK_UPS_KEPT)
        self.senses, self.candidates, self._related = kept(self._senses), kept(self._candidates), kept(self._relate)
        with _READING:
            self._open(lang, folder)

    def _open(self, lang: str, folder: Path | None) -> None:
        readers = (_read(sources.private_copy(copy)) for copy in sources.wordnet_copies(folder))
        if lang == "en":
            self.reader: Any = next(readers, None)
            if self.reader is None:
                raise NoWordNet(
                    "WordNet is not installed. Run `ctxsim data fetch wordnet`, `python -m nltk.downloader wordnet` "
                    "or `apt-get install wordnet-base`, or name a copy with --wordnet."
                )
            self.source = f"WordNet {self.reader.get_version()}"
            return
        table = sources.omw_table(folder, self.language.omw)
        self.reader = table and next(filter(_has_princeton_offsets, readers), None)
        if not table or self.reader is None:
            raise NoWordNet(
                f"Senses for '{lang}' need the Open Multilingual Wordnet 1.4 and NLTK's own WordNet 3.0. "
                "Run `ctxsim data fetch omw` or `python -m nltk.downloader wordnet omw-1.4`."
            )
        self.source = "WordNet 3.0, OMW 1.4"
        if self.language.omw not in self.reader.provenances:
            with warnings.catch_warnings(action="ignore"):
                self.reader.custom_lemmas(io.StringIO(table.read_text(encoding="utf-8")), self.language.omw)
            self.reader.provenances[self.language.omw] = "omw"

    def _synsets(self, word: Word) -> list[Any]:
        spelling = unicodedata.normalize("NFC", "_".join(word.lemma.split()))
        # NLTK warns about, and gives None for, an OMW entry that points at no synset.
        with warnings.catch_warnings(action="ignore"):
            return [synset for synset in self.reader.synsets(spelling, lang=self.language.omw) if synset]

    def _lemmas(self, word: Word, synset: Any) -> list[Any]:
        """The synset's entries for the word. For other languages, those of any English word."""
        if self.language.omw != "eng":
            return list(synset.lemmas())
        spelling = word.lemma.lower().replace(" ", "_")
        forms = {spelling, *self.reader._morphy(spelling, part_of_speech(synset))}
        return [lemma for lemma in synset.lemmas() if lemma.name().lower() in forms]

    def _senses(self, word: Word, k: int) -> list[Sense]:
        """As the papers look them up: WordNet's first k, and the k most frequent of the word's part of speech."""
        with _READING:
            synsets = self._synsets(word)
            lemmas = {synset: self._lemmas(word, synset) for synset in synsets}
            counts = {synset: sum(lemma.count() for lemma in own) for synset, own in lemmas.items()}
        fitting = [synset for synset in lemmas if part_of_speech(synset) == word.pos] or list(lemmas)
        by_count = sorted(fitting, key=lambda synset: -counts[synset])
        senses = (
            Sense(
                synset=synset.name(),
                definition=synset.definition(),
                rank=synsets.index(synset) + 1,
                pos_rank=by_count.index(synset) + 1 if synset in by_count else 0,
                key=own[0].key() if own and self.language.omw == "eng" else None,
                frequency=counts[synset],
            )
            for synset, own in lemmas.items()
        )
        return [sense for sense in senses if sense.is_among_first(k)]

    def _candidates(self, query: Query) -> list[Sense]:
        with _READING:
            return all_senses(self.reader, self.lang, query)

    def words_of(self, form: str) -> list[Word]:
        """The words that an English form in lower case may be."""
        with _READING:
            return english_words(self.reader, form)

    @cached_property
    def phrases(self) -> dict[str, list[list[str]]]:
        """The words of each entry that has several, by the first of them."""
        with _READING:
            return phrases_by_first_word(self.reader, self.lang)

    def has_capital(self, sense: Sense) -> bool:
        """In English. For another language, whether all its English words have one."""
        with _READING:
            lemmas = self.reader.synset(sense.synset).lemmas()
        return all(not lemma.name().islower() for lemma in lemmas if sense.key in (None, lemma.key()))

    def is_name(self, sense: Sense) -> bool:
        with _READING:
            is_instance = bool(self.reader.synset(sense.synset).instance_hypernyms())
        return (is_instance or sense.category in CATEGORIES_OF_NAMES) and self.has_capital(sense)

    def _relate(self, left: Word, right: Word, k: int) -> Relations:
        with _READING:
            ones, others = (
                [self.reader.synset(sense.synset) for sense in self.senses(word, k)] for word in (left, right)
            )
            found = {(one.name(), other.name()): relations_between(one, other) for one in ones for other in others}
        return {pair: related for pair, related in found.items() if related}

    def inventory(self, dataset: Dataset, k: int) -> Inventory:
        """Just what one data set needs."""
        senses = {word: self.senses(word, k) for word in dict.fromkeys(one.word for one in dataset.uses.headwords)}
        found = Inventory(self.lang, self.source, self.language.copula, senses)
        senses |= {word: self.senses(word, k) for word in found.words_to_look_up(dataset) if word not in senses}
        found = replace(found, senses=senses, word_depths=dict.fromkeys(senses, k))
        pairs = found.pairs_of(dataset)
        relations = {synsets: related for pair in pairs for synsets, related in self._related(*pair, k).items()}
        return replace(found, relations=relations, pair_depths=dict.fromkeys(pairs, k))
