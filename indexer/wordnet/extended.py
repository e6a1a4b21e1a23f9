"""All that is known of a language's senses: each of its wordnets in OMW, and Wiktionary's words in the Extended OMW."""

import functools
import logging
import re
import warnings
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import takewhile
from os.path import commonprefix
from pathlib import Path

from ctxsim.indexer.lemmas import dictionary_lemma, dictionary_of, lemma_of, possible_lemmas
from ctxsim.indexer.wordnet.english import PARTS_OF_SPEECH, first_word, ranked, sense_of
from ctxsim.indexer.wordnet.lexicon import Lexicon, NoWordNet
from ctxsim.indexer.wordnet.sources import EXTENDED_OMW, OMW, READING, omw_tables, reader_for_omw
from ctxsim.indexer.wordnet.spelling import listed_spellings, plain
from ctxsim.query.records.caching import cached_property
from ctxsim.query.wordnet.inventory import WITH_WIKTIONARY, WITHOUT_WIKTIONARY
from ctxsim.query.wordnet.languages import LANGUAGES, ONLY_IN_WIKTIONARY, TAGGED
from ctxsim.query.wordnet.senses import Query, Sense

log = logging.getLogger(__name__)

ROW = re.compile(r"^(\d{8})-([nvasr])\t(?:(\w+):)?lemma(?::broken[Pp]lural)?\t([^\t\r\n]+)", re.MULTILINE)
# These mark a synset that a language has no word for.
GAPS = ("GAP!", "PSEUDOGAP!")
# Wiktionary has Croatian under Serbo-Croatian. Its `als` is Alemannic, and it has no Albanian.
WIKTIONARY_CODES = {"hr": "hbs", "sq": "sqi"}
# A reflexive verb's pronoun stands apart in a text, so the verb is listed without it too.
REFLEXIVES = {
    **{"de": ("^sich ", ""), "nl": ("^zich ", ""), "fr": ("^(se |s')", ""), "es": ("rse$", "r"), "it": ("rsi$", "re")},
    **dict.fromkeys(("hr", "bs", "sr", "sl", "cs", "pt"), (" se$", "")),
    **dict.fromkeys(("sv", "da"), (" sig$", "")),
}
WORDS_SHOWN = 4
LANGUAGES_KEPT = 4
FETCH = "Run `ctxsim data fetch omw` or `python -m nltk.downloader wordnet omw-1.4 extended_omw`."

# A part of speech, and an offset in WordNet 3.0.
SynsetId = tuple[str, int]

LONGEST_ENDING = 6
# An entry is compared with this many others that end like it. It may have any inflection that half of them have.
RHYMES = 4


def _rows(table: str) -> list[tuple[str, ...]]:
    """Those with its commonest language code. Wiktionary's Spanish has Albanian rows, and its Arabic a wrong code."""
    rows = dict.fromkeys(ROW.findall(table))
    return [row for code, _ in Counter(row[2] for row in rows).most_common(1) for row in rows if row[2] == code]


class Analogies:
    """The other lemmas of a form, over a wordnet's one-word entries of one part of speech, in lower case.

    simplemma gives each form one lemma, so to it the Spanish "vino" is only wine. But it knows that "convino" is of
    convenir and "previno" of prevenir, and so "vino" may be of venir.
    """

    def __init__(self, entries: Iterable[str], lang: str) -> None:
        self._entries, self._lang = sorted(entries), lang
        self._backwards = sorted(entry[::-1] for entry in self._entries)
        self._rhymes: dict[str, list[str]] = {}

    def lemmas(self, form: str) -> Iterator[str]:
        start = form[: max(1, len(form) - LONGEST_ENDING)]
        following = (self._entries[n] for n in range(bisect_left(self._entries, start), len(self._entries)))
        for entry in takewhile(lambda entry: entry.startswith(start), following):
            stem = commonprefix([form, entry])
            if entry != form and len(entry) - len(stem) <= LONGEST_ENDING and self._inflects(entry, stem, form):
                yield entry

    def _inflects(self, entry: str, stem: str, form: str) -> bool:
        ending, inflected = entry.removeprefix(stem), form.removeprefix(stem)
        alike = [rhyme for rhyme in self._rhymes_of(entry) if rhyme.endswith(ending) and rhyme != ending]
        agreeing = sum(dictionary_lemma(word.removesuffix(ending) + inflected, self._lang) == word for word in alike)
        return 2 * agreeing >= RHYMES

    def _rhymes_of(self, entry: str) -> list[str]:
        if entry not in self._rhymes:
            backwards = entry[::-1]
            position = bisect_left(self._backwards, backwards)
            around = self._backwards[max(0, position - RHYMES) : position + RHYMES + 1]
            near = [other for other in around if other != backwards]
            near.sort(key=lambda other: -len(commonprefix([other, backwards])))
            self._rhymes[entry] = [other[::-1] for other in near[:RHYMES]]
        return self._rhymes[entry]


class _Tables:
    """`words` has each synset's, with the number of tables that give each. `synsets` is by plain spelling."""

    def __init__(self, texts: tuple[str, ...], lang: str) -> None:
        self._lang, self.words = lang, defaultdict[SynsetId, Counter[str]](Counter)
        for text in texts:
            for offset, pos, _, entry in _rows(text):
                if (word := entry.replace("_", " ").strip()) and word not in GAPS:
                    self.words[pos.replace("s", "a"), int(offset)][word] += 1
        self.synsets: dict[str, dict[SynsetId, str]] = {}
        for synset, words in self.words.items():
            for word, _ in words.most_common():
                for spelling in self._spellings(word, synset[0]):
                    self.synsets.setdefault(spelling, {}).setdefault(synset, word)

    def _spellings(self, word: str, pos: str) -> set[str]:
        spellings = listed_spellings(word, self._lang)
        if pos == "v" and self._lang in REFLEXIVES:
            spellings |= {re.sub(*REFLEXIVES[self._lang], spelling) for spelling in spellings}
        return {_without_sharp_s(spelling) for spelling in spellings}

    @cached_property
    def analogies(self) -> dict[str, Analogies]:
        entries: dict[str, set[str]] = {pos: set() for pos in PARTS_OF_SPEECH}
        for (pos, _), words in self.words.items() if dictionary_of(self._lang) else ():
            entries[pos].update(word.lower() for word in words if word.isalpha())
        return {pos: Analogies(words, self._lang) for pos, words in entries.items()}


_tables = functools.lru_cache(LANGUAGES_KEPT)(_Tables)


def _without_sharp_s(spelling: str) -> str:
    """Wiktionary has both naß and nass. So Busse gets the senses of Buße too, which is how the Swiss write that."""
    return spelling.replace("ß", "ss")


class ExtendedWordNet(Lexicon):
    """A sense's gloss context is English, as in fitting a space, so one vector serves a synset in every language."""

    copula = LANGUAGES["en"].copula

    def __init__(self, lang: str, folder: Path | None = None) -> None:
        super().__init__(lang, TAGGED)
        code = LANGUAGES[lang].omw if lang in LANGUAGES else ONLY_IN_WIKTIONARY[lang]
        omw = omw_tables(folder, OMW, code)
        extended = omw_tables(folder, EXTENDED_OMW, WIKTIONARY_CODES.get(lang, code))
        with READING:
            self.reader = (omw or (extended and lang not in LANGUAGES)) and reader_for_omw(folder)
        if not self.reader:
            raise NoWordNet(f"Senses for '{lang}' need the Open Multilingual Wordnet and NLTK's WordNet 3.0. {FETCH}")
        # Its German table shows that Wiktionary is installed, even for a language that it has nothing of.
        self.source = WITH_WIKTIONARY if omw_tables(folder, EXTENDED_OMW, "deu") else WITHOUT_WIKTIONARY
        if self.source == WITHOUT_WIKTIONARY:
            log.warning("Wiktionary's senses are not installed, so '%s' has fewer. %s", lang, FETCH)
        self._tables = _tables(tuple(table.read_text(encoding="utf-8") for table in omw + extended), lang)

    def _spellings(self) -> Iterable[str]:
        return self._tables.synsets

    def _candidates(self, query: Query) -> list[Sense]:
        """The most frequent first. A part of speech that the word does not have is ignored."""
        senses = list(self._listed([query.spelling])) if query.is_lemma else []
        if not any(query.pos in ("", sense.pos) for sense in senses):
            senses += self._of_form(query.spelling)
        senses = [sense for sense in senses if sense.pos == query.pos] or senses
        return ranked(sorted(senses, key=lambda sense: -(sense.frequency or 0)))

    def _of_form(self, form: str) -> Iterator[Sense]:
        lemmas = [form, lemma_of(form, self.lang), *sorted(possible_lemmas(form, self.lang))]
        # The dictionary parts some Dutch verbs, as op_richten.
        yield from self._listed(lemma.replace("_", "") if form.isalpha() else lemma for lemma in lemmas)
        for pos, analogies in self._tables.analogies.items() if form.isalpha() else ():
            yield from self._listed(analogies.lemmas(form.lower()), (pos,))

    def _listed(self, lemmas: Iterable[str], parts: tuple[str, ...] = PARTS_OF_SPEECH) -> Iterator[Sense]:
        for spelling in dict.fromkeys(_without_sharp_s(plain(lemma, self.lang)) for lemma in lemmas):
            for synset, word in self._tables.synsets.get(spelling, {}).items():
                if synset[0] in parts and (sense := self._sense(synset, word)):
                    yield sense

    def _sense(self, synset_id: SynsetId, word: str) -> Sense | None:
        """None for an entry that points at no synset. The frequency is that of all its English words together."""
        with READING, warnings.catch_warnings(action="ignore"):
            if not (synset := self.reader.synset_from_pos_and_offset(*synset_id)):
                return None
            sense = sense_of(synset, _as_shown(word), None, sum(lemma.count() for lemma in synset.lemmas()))
        listings = self._tables.words[synset_id]
        words = list(dict.fromkeys(map(_as_shown, [word, *dict(listings.most_common())])))[:WORDS_SHOWN]
        return sense._replace(words=", ".join(words), english=first_word(synset), listings=listings[word])


def _as_shown(word: str) -> str:
    """Without the marks that `listed_spellings` knows."""
    return word.lstrip("!").replace("+", "")
