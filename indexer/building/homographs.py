"""Settling a corpus's homographs and parts of speech, by the senses that its uses most probably have.

A form such as "saw" is first stored under each word that it may be. Once it is encoded, the rows of the other words go.
Where no model tags senses, they are judged by their frequencies and by the word before the use.
"""

import logging
import re
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from ctxsim.indexer.wordnet.english import words_of_senses
from ctxsim.query.errors import InputError, some_of
from ctxsim.query.records.arrays import groups, numbered, slices
from ctxsim.query.records.datasets import Dataset
from ctxsim.query.records.uses import Headword, Uses, Word
from ctxsim.query.store.origins import WordSearch
from ctxsim.query.store.vectors import StoredVectors
from ctxsim.query.vectors.tagger import Tagger
from ctxsim.query.wordnet.senses import Query

if TYPE_CHECKING:
    from ctxsim.indexer.wordnet.lexicon import Lexicon

log = logging.getLogger(__name__)

USES_PER_STEP = 16_384
NO_WORD = Word("")
WORD_BEFORE = re.compile(r"(\w+)\s+$")
# How much the word before it favours the senses of a verb.
FOR_A_VERB = {
    **dict.fromkeys(("a", "an", "the", "no", "every", "my", "your", "his", "its", "our", "their"), 1e-5),
    **dict.fromkeys(("of", "in", "on", "at", "for", "with", "from", "this", "these", "her", "some", "any"), 0.2),
    **dict.fromkeys(("to", "not", "be", "is", "are", "was", "were", "been", "have", "has", "had", "it", "you"), 5),
    **dict.fromkeys("i we he she they who can could may might must shall should will would".split(), 100),  # noqa: SIM905
}
UNSEEN_SENSE = 0.2
# WordNet's rules take "sites" for sit and "hoping" for hop.
FALSE_STEM = re.compile(r"(.*[^sxzho])es \1|([^aeiou]*[aeiou][^aeiouwxy])(ed|ing) \2")

# Some uses of one headword, and the word whose senses are the most probable for them.
Verdict = tuple[np.ndarray, Word]


def has_doubts(dataset: Dataset) -> bool:
    return any(headword.form for headword in dataset.uses.headwords)


def settled(name: str, dataset: Dataset, judge: "StoredVectors | Lexicon", search: WordSearch) -> Dataset:
    uses = dataset.uses
    in_doubt = np.flatnonzero(np.array([bool(headword.form) for headword in uses.headwords])[uses.rows["headword"]])
    headwords, rows = list(uses.headwords), uses.rows.copy()
    verdicts = _by_senses(judge, in_doubt) if isinstance(judge, StoredVectors) else _by_frequency(judge, uses, in_doubt)
    for positions, word in verdicts:
        headword = uses.headwords[rows["headword"][positions[0]]]
        is_right = word.lemma == headword.lemma.lower() and (not search.pos or word.pos in search.pos)
        headwords.append(Headword(Word(headword.lemma, word.pos if search.pos else headword.word.pos)))
        rows["headword"][positions] = len(headwords) - 1 if is_right else -1

    headwords, numbers = numbered(headwords)
    is_kept, rows["headword"] = rows["headword"] >= 0, numbers[rows["headword"]]
    weights = np.ones(len(rows))
    weights[dataset.sampled["use"]] = dataset.sampled["weight"]
    sizes = np.bincount(rows["headword"][is_kept], weights[is_kept], len(headwords)).round().astype(int)
    is_wanted = np.array([headword.lemma in search.words for headword in headwords]) | (sizes >= search.least_count)
    is_kept &= is_wanted[rows["headword"]]
    if not is_kept.any():
        raise InputError(
            f"No use is left in {name} once each form has its likeliest word. Check --word, --pos and --min-count."
        )

    found = Counter({lemma: 0 for lemma in dataset.found if lemma in search.words})
    for headword, size in zip(headwords, np.where(is_wanted, sizes, 0).tolist(), strict=True):
        if size:
            found[headword.lemma] += size
    if gone := [lemma for lemma, count in found.items() if dataset.found[lemma] and not count]:
        log.warning("%s has no use of %s, once each form has its likeliest word.", name, some_of(gone, 10))
    log.info("%s: settled %s doubtful uses.", name, f"{len(in_doubt):,}")
    kept = Uses.from_rows(rows[is_kept], uses.texts, headwords, uses.metadata)
    return dataset.only(is_kept, kept, dict(found))


def _by_senses(vectors: StoredVectors, uses: np.ndarray) -> Iterator[Verdict]:
    assert vectors.candidates
    tagger, senses = Tagger(vectors), vectors.candidates.rows
    for part in slices(len(uses), USES_PER_STEP):
        tags = tagger.tag(uses[part])
        for of_headword in groups(vectors.dataset.uses.rows["headword"][uses[part]]):
            candidates = [senses[row] for row in tags.rows[of_headword[0]] if row >= 0]
            form = vectors.dataset.uses[int(uses[part][of_headword[0]])].word.lemma
            probabilities = tags.probabilities[of_headword, : len(candidates)]
            yield from _verdicts(uses[part][of_headword], words_of_senses(form, candidates), probabilities)


def _by_frequency(wordnet: "Lexicon", uses: Uses, in_doubt: np.ndarray) -> Iterator[Verdict]:
    rows, for_a_verb = uses.rows[in_doubt], np.ones(len(in_doubt))
    order = np.argsort(rows["text"])
    for position, (text, start) in zip(order.tolist(), rows[["text", "start"]][order].tolist(), strict=True):
        if before := WORD_BEFORE.search(uses.texts[text], max(start - 12, 0), start):
            for_a_verb[position] = FOR_A_VERB.get(before[1].lower(), 1)
    for same in groups(rows["headword"]):
        headword = uses.headwords[rows["headword"][same[0]]]
        listed = wordnet.candidates(Query.of(headword))
        senses = [sense for sense in listed if not FALSE_STEM.fullmatch(f"{headword.form} {sense.lemma}")] or listed
        weights = np.where([sense.pos == "v" for sense in senses], for_a_verb[same, None], 1)
        weights *= [(sense.frequency or 0) + UNSEEN_SENSE for sense in senses]
        yield from _verdicts(in_doubt[same], words_of_senses(headword.word.lemma, senses), weights)


def _verdicts(uses: np.ndarray, of_senses: list[Word], probabilities: np.ndarray) -> list[Verdict]:
    """First the lemma, and then its part of speech."""
    if not of_senses:
        return [(uses, NO_WORD)]
    words, numbers = numbered(of_senses)
    _, lemmas = numbered(word.lemma for word in words)
    of_words = probabilities @ np.eye(len(words))[numbers]
    lemma = (of_words @ np.eye(lemmas.max() + 1)[lemmas]).argmax(axis=1)
    winners = np.where(lemmas == lemma[:, None], of_words, -1).argmax(axis=1)
    return [(uses[same], words[winners[same[0]]]) for same in groups(winners)]
