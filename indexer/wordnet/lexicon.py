"""A language's senses through NLTK, as the papers look them up, and how WordNet relates them."""

import functools
import io
import unicodedata
import warnings
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

from ctxsim.indexer.wordnet import sources
from ctxsim.indexer.wordnet.english import all_senses, english_words, entries_by_spelling, part_of_speech
from ctxsim.indexer.wordnet.sources import READING, reader_for_omw, readers
from ctxsim.query.errors import ModelError
from ctxsim.query.records.caching import cached_property
from ctxsim.query.records.datasets import Dataset
from ctxsim.query.records.targets import TOKEN
from ctxsim.query.records.uses import Word
from ctxsim.query.wordnet.inventory import Inventory, Relations
from ctxsim.query.wordnet.languages import LANGUAGES, ONLY_IN_WIKTIONARY
from ctxsim.query.wordnet.senses import Query, Sense

LOOK_UPS_KEPT = 20_000
# Animals, groups, places and plants. There a capital marks a name, also of no instance: the House of York.
CATEGORIES_OF_NAMES = (5, 14, 15, 20)

HYPERNYM_STEPS = 2


class NoWordNet(ModelError):
    """WordNet is not installed for a language."""


class Lexicon(ABC):
    """What tagging needs of a language's wordnet. `copula` is that of its gloss contexts."""

    reader: Any
    source: str
    copula: str

    def __init__(self, lang: str, known: Collection[str]) -> None:
        if "-" in lang:
            raise NoWordNet(f"Senses are looked up in one language, and '{lang}' is two.")
        if lang not in known:
            raise NoWordNet(f"The Open Multilingual Wordnet has no language '{lang}'.")
        self.lang, self.candidates = lang, functools.lru_cache(LOOK_UPS_KEPT)(self._candidates)

    @abstractmethod
    def _candidates(self, query: Query) -> list[Sense]: ...

    @abstractmethod
    def _spellings(self) -> Iterable[str]:
        """The plain ones of all its entries."""

    @cached_property
    def phrases(self) -> dict[str, list[list[str]]]:
        """The words of each entry that has several, by the first of them."""
        phrases: dict[str, list[list[str]]] = {}
        for words in (TOKEN.findall(spelling) for spelling in self._spellings() if not spelling.isalpha()):
            if len(words) > 1:
                phrases.setdefault(words[0], []).append(words)
        return phrases

    def words_of(self, form: str) -> list[Word]:
        """The words that an English form in lower case may be."""
        with READING:
            return english_words(self.reader, form)

    def has_capital(self, sense: Sense) -> bool:
        """In English. For another language, whether all its English words have one."""
        with READING:
            lemmas = self.reader.synset(sense.synset).lemmas()
        return all(not lemma.name().islower() for lemma in lemmas if sense.key in (None, lemma.key()))

    def is_name(self, sense: Sense) -> bool:
        with READING:
            is_instance = bool(self.reader.synset(sense.synset).instance_hypernyms())
        return (is_instance or sense.category in CATEGORIES_OF_NAMES) and self.has_capital(sense)


class WordNet(Lexicon):
    """One language's senses, as the papers look them up. Other languages than English find synsets through OMW.

    Only English is tagged from it. The others are tagged from the ExtendedWordNet.
    """

    def __init__(self, lang: str, folder: Path | None = None) -> None:
        if lang in ONLY_IN_WIKTIONARY:
            raise NoWordNet(
                f"The Open Multilingual Wordnet has no language '{lang}'. Wiktionary has, but only the tagger and the "
                "method space-senses read that."
            )
        super().__init__(lang, LANGUAGES)
        self.language, kept = LANGUAGES[lang], functools.lru_cache(LOOK_UPS_KEPT)
        self.copula, self.senses, self._related = self.language.copula, kept(self._senses), kept(self._relate)
        with READING:
            self._open(lang, folder)

    def _open(self, lang: str, folder: Path | None) -> None:
        if lang == "en":
            self.reader = next(readers(folder), None)
            if self.reader is None:
                raise NoWordNet(
                    "WordNet is not installed. Run `ctxsim data fetch wordnet`, `python -m nltk.downloader wordnet` "
                    "or `apt-get install wordnet-base`, or name a copy with --wordnet."
                )
            self.source = f"WordNet {self.reader.get_version()}"
            return
        table = sources.omw_table(folder, self.language.omw)
        self.reader = table and reader_for_omw(folder)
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
        with READING:
            synsets = self._synsets(word)
            lemmas = {synset: self._lemmas(word, synset) for synset in synsets}
            counts = {synset: sum(lemma.count() for lemma in entries) for synset, entries in lemmas.items()}
        fitting = [synset for synset in lemmas if part_of_speech(synset) == word.pos] or list(lemmas)
        by_count = sorted(fitting, key=lambda synset: -counts[synset])
        senses = (
            Sense(
                synset=synset.name(),
                definition=synset.definition(),
                rank=synsets.index(synset) + 1,
                pos_rank=by_count.index(synset) + 1 if synset in by_count else 0,
                key=entries[0].key() if entries and self.language.omw == "eng" else None,
                frequency=counts[synset],
            )
            for synset, entries in lemmas.items()
        )
        return [sense for sense in senses if sense.is_among_first(k)]

    def _candidates(self, query: Query) -> list[Sense]:
        with READING:
            return all_senses(self.reader, query)

    def _spellings(self) -> Iterable[str]:
        with READING:
            return entries_by_spelling(self.reader)

    def _relate(self, left: Word, right: Word, k: int) -> Relations:
        with READING:
            lefts, rights = (
                [self.reader.synset(sense.synset) for sense in self.senses(word, k)] for word in (left, right)
            )
            found = {(a.name(), b.name()): relations_between(a, b) for a, b in product(lefts, rights)}
        return {pair: related for pair, related in found.items() if related}

    def inventory(self, dataset: Dataset, k: int) -> Inventory:
        """Just what one data set needs."""
        words = dict.fromkeys(headword.word for headword in dataset.uses.headwords)
        senses = {word: self.senses(word, k) for word in words}
        found = Inventory(self.lang, self.source, self.copula, senses)
        senses |= {word: self.senses(word, k) for word in found.words_to_look_up(dataset) if word not in senses}
        found = replace(found, senses=senses, word_depths=dict.fromkeys(senses, k))
        pairs = found.pairs_of(dataset)
        relations = {synsets: related for pair in pairs for synsets, related in self._related(*pair, k).items()}
        return replace(found, relations=relations, pair_depths=dict.fromkeys(pairs, k))


@functools.cache
def _ancestors(synset: Any) -> dict[Any, int]:
    """Each hypernym's distance, the synset's own included."""
    distances = {synset: 0}
    queue = [synset]
    for current in queue:
        for parent in current.hypernyms() + current.instance_hypernyms():
            if parent not in distances:
                distances[parent] = distances[current] + 1
                queue.append(parent)
    return distances


def _with_head(synset: Any) -> list[Any]:
    """An adjective satellite has its antonyms through the head of its cluster."""
    return [synset, *synset.similar_tos()] if synset.pos() == "s" else [synset]


@functools.cache
def _antonyms(synset: Any) -> set[Any]:
    return {other.synset() for near in _with_head(synset) for lemma in near.lemmas() for other in lemma.antonyms()}


def relations_between(left: Any, right: Any) -> dict[str, float]:
    """The relations that hold, in either direction. `path` is graded: 1 / (1 + steps between the two)."""
    above_left, above_right = _ancestors(left), _ancestors(right)
    steps = [above_left[shared] + above_right[shared] for shared in above_left.keys() & above_right.keys()]
    if right in left.similar_tos() + left.verb_groups():
        steps.append(1)
    values = {
        "synonym": left == right,
        "antonym": bool(_antonyms(left) & set(_with_head(right)) or _antonyms(right) & set(_with_head(left))),
        "hypernym": 0 < above_left.get(right, above_right.get(left, 0)) <= HYPERNYM_STEPS,
        "path": round(1 / (1 + min(steps)), 6) if steps else 0,
    }
    return {name: float(value) for name, value in values.items() if value}
