"""Every sense that an English use may have, and which word each belongs to."""

import functools
from collections import Counter
from collections.abc import Iterator
from itertools import product
from typing import Any

from ctxsim.indexer.lemmas import lemma_of
from ctxsim.indexer.wordnet.spelling import (
    ENDINGS,
    FUNCTION_WORDS,
    english_stems,
    irregular_stems,
    listed_spellings,
    plain,
)
from ctxsim.query.records.uses import Word
from ctxsim.query.wordnet.senses import Query, Sense

PARTS_OF_SPEECH = tuple(ENDINGS)


def part_of_speech(synset: Any) -> str:
    return "a" if synset.pos() == "s" else synset.pos()


def first_word(synset: Any) -> str:
    return synset.lemma_names()[0].replace("_", " ")


@functools.cache
def entries_by_spelling(reader: Any) -> dict[str, list[str]]:
    """The spelling is the plain one."""
    entries: dict[str, list[str]] = {}
    for entry in sorted(reader.all_lemma_names()):
        for spelling in listed_spellings(entry, "en"):
            entries.setdefault(spelling, []).append(entry)
    return entries


def all_senses(reader: Any, query: Query) -> list[Sense]:
    """The likeliest first. A part of speech that the word does not have is ignored."""
    senses = (query.pos and _senses(reader, query, (query.pos,))) or _senses(reader, query, PARTS_OF_SPEECH)
    # Within one entry, WordNet's own order is by frequency, and also settles ties.
    if len({(sense.lemma, sense.pos) for sense in senses}) > 1:
        senses.sort(key=lambda sense: -(sense.frequency or 0))
    return ranked(senses)


def ranked(senses: list[Sense]) -> list[Sense]:
    """The first of each synset, with its position."""
    distinct: dict[str, Sense] = {}
    for sense in senses:
        distinct.setdefault(sense.synset, sense)
    return [sense._replace(rank=rank, pos_rank=rank) for rank, sense in enumerate(distinct.values(), 1)]


def sense_of(synset: Any, lemma: str, key: str | None, frequency: int) -> Sense:
    category = int(synset.lemmas()[0].key().partition("%")[2].split(":")[1])
    return Sense(synset.name(), synset.definition(), 0, 0, key, frequency, lemma, category)


def _senses(reader: Any, query: Query, parts: tuple[str, ...]) -> list[Sense]:
    written, form = query.spelling, plain(query.spelling, "en")
    is_acronym = len(written) > 1 and written.isupper()
    if form in FUNCTION_WORDS and not (query.pos or is_acronym):
        return []
    entries = entries_by_spelling(reader)
    as_written = [entry for entry in entries.get(form, ()) if entry == "_".join(written.lower().split())]
    uninflected = [*_listed(reader, as_written, parts)] or [*_listed(reader, entries.get(form, []), parts)]
    # The verb "found" is not "find". But a given word may be a form after all: "banks" is only a botanist's name.
    is_common_word = any(not lemma.name()[0].isupper() for lemma in uninflected)
    if query.is_lemma and is_common_word and query.pos:
        return list(map(_english_sense, uninflected))
    inflected = []
    for pos in parts:
        irregular = (lambda _: []) if query.is_lemma and is_common_word else irregular_stems(reader, pos)
        stems = [entry for stem in english_stems(form, pos, irregular) for entry in entries.get(stem, ())]
        # "was" is no plural of WA.
        inflected += [lemma for lemma in _listed(reader, stems, (pos,)) if not _is_short_name(lemma)]
    found = uninflected + inflected or _listed(reader, entries.get(plain(lemma_of(written, "en"), "en"), []), parts)
    return list(map(_english_sense, found))


def english_words(reader: Any, form: str) -> list[Word]:
    """The words that a form in lower case may be. Senses are read only where it has several lemmas.

    A phrase is looked up only as a name, such as "secretary of state".
    """
    listed = reader._lemma_pos_offset_map
    if " " in form:
        entry = form.replace(" ", "_")
        lemmas = _listed(reader, [entry], ("n",)) if entry in listed else ()
        return [Word(form, "n") for lemma in lemmas if not lemma.name().islower()]
    words = [
        Word(lemma, pos)
        for pos in PARTS_OF_SPEECH
        for lemma in (form, *english_stems(form, pos, irregular_stems(reader, pos)))
        if pos in listed.get(lemma, ())
    ]
    if len({word.lemma for word in words}) > 1:
        return list(dict.fromkeys(words_of_senses(form, all_senses(reader, Query(form, "", False)))))
    return words


def _is_short_name(lemma: Any) -> bool:
    return len(lemma.name()) <= 2 and not lemma.name().islower()


def _listed(reader: Any, entries: list[str], parts: tuple[str, ...]) -> Iterator[Any]:
    """NLTK's lemmas of exactly these entries, one for each sense. Its `synsets` would add those of their stems."""
    for entry, pos in product(entries, parts):
        for offset in reader._lemma_pos_offset_map[entry].get(pos, ()):
            synset = reader.synset_from_pos_and_offset(pos, offset)
            yield next(lemma for lemma in synset.lemmas() if lemma.name().lower() == entry)


def _english_sense(lemma: Any) -> Sense:
    return sense_of(lemma.synset(), lemma.name().lower().replace("_", " "), lemma.key(), lemma.count())


def words_of_senses(form: str, senses: list[Sense]) -> list[Word]:
    """One for each of the form's candidate senses. "Years" is of year, "later" of late, and "working" of work."""
    listed, frequencies = [Word(sense.lemma or "", sense.pos) for sense in senses], Counter[Word]()
    for word, sense in zip(listed, senses, strict=True):
        frequencies[word] += sense.frequency or 0
    as_written = [word for word, _ in frequencies.most_common() if word.lemma == form]
    stems = [word for word, _ in frequencies.most_common() if word.lemma != form]
    counted_as = {
        word: next((stem for stem in stems if _is_form_of(word, stem, frequencies)), word) for word in as_written
    }
    if as_written and form.endswith(("er", "est")):
        # The ending is no comparative's in "number" or "modest".
        is_compared = (
            any(word.pos in "ar" and counted_as[word] != word for word in as_written) or lemma_of(form, "en") != form
        )
        counted_as |= {stem: as_written[0] for stem in stems if stem.pos in "ar" and not is_compared}
    return [counted_as.get(word, word) for word in listed]


def _is_form_of(word: Word, stem: Word, frequencies: Counter[Word]) -> bool:
    if word.pos == stem.pos == "n":  # The dictionary knows that "species" is no plural.
        return stem.lemma == lemma_of(word.lemma, "en")
    if word.pos in "ar" and word.pos == stem.pos:
        return frequencies[stem] > 0
    # A participle is a word of its own once it is commoner than its verb, as "interesting" is.
    is_participle = word.lemma.endswith(("ing", "ed", "en", "wn"))
    return is_participle and (word.pos, stem.pos) == ("a", "v") and frequencies[word] <= frequencies[stem]
