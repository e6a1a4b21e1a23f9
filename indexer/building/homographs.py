"""Settling a corpus's homographs and parts of speech, by the senses that its uses most probably have.

A form such as "saw" is first stored under each word that it may be. Once it is encoded, the rows of the other words go.
"""

import logging
from collections import Counter
from dataclasses import replace

import numpy as np

from ctxsim.indexer.wordnet.english import words_of_senses
from ctxsim.query.errors import InputError, some_of
from ctxsim.query.records.arrays import groups, numbered, slices
from ctxsim.query.records.datasets import Dataset
from ctxsim.query.records.uses import Headword, Uses, Word
from ctxsim.query.store.origins import WordSearch
from ctxsim.query.store.vectors import StoredVectors
from ctxsim.query.vectors.tagger import Tagger

log = logging.getLogger(__name__)

USES_PER_STEP = 16_384
NO_WORD = Word("")


def forms_in_doubt(dataset: Dataset) -> list[str]:
    return list(dict.fromkeys(headword.form for headword in dataset.uses.headwords if headword.form))


def warn_of_doubt(name: str, dataset: Dataset, search: WordSearch) -> None:
    log.warning(
        "%s: no model here tags senses, so forms such as %s count under each word%s that they may be. "
        "To settle them, build with --system best, or with --tagger.",
        *(name, some_of(forms_in_doubt(dataset), 5), " and part of speech" * bool(search.pos)),
    )


def settled(name: str, vectors: StoredVectors, search: WordSearch) -> Dataset:
    dataset, uses = vectors.dataset, vectors.dataset.uses
    in_doubt = np.flatnonzero(np.array([bool(headword.form) for headword in uses.headwords])[uses.rows["headword"]])
    headwords, rows = list(uses.headwords), uses.rows.copy()
    for positions, word in _likeliest_words(vectors, in_doubt):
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
        raise InputError(f"No use is left in {name} once its senses are known. Check --word, --pos and --min-count.")

    found = Counter({lemma: 0 for lemma in dataset.found if lemma in search.words})
    for headword, size in zip(headwords, np.where(is_wanted, sizes, 0).tolist(), strict=True):
        if size:
            found[headword.lemma] += size
    if gone := [lemma for lemma, count in found.items() if dataset.found[lemma] and not count]:
        log.warning("%s has no use of %s, once the senses have settled its forms.", name, some_of(gone, 10))
    sampled = dataset.sampled[is_kept[dataset.sampled["use"]]]
    sampled["use"] = (is_kept.cumsum() - 1)[sampled["use"]]
    log.info("%s: the senses settled %s doubtful uses.", name, f"{len(in_doubt):,}")
    kept = Uses.from_rows(rows[is_kept], uses.texts, headwords, uses.metadata)
    return replace(dataset, uses=kept, found=dict(found), sampled=sampled)


def _likeliest_words(vectors: StoredVectors, uses: np.ndarray) -> list[tuple[np.ndarray, Word]]:
    """Some uses of one headword, and the word whose senses are the most probable for them."""
    assert vectors.candidates
    tagger, senses, likeliest = Tagger(vectors), vectors.candidates.rows, []
    for part in slices(len(uses), USES_PER_STEP):
        tags = tagger.tag(uses[part])
        for of_headword in groups(vectors.dataset.uses.rows["headword"][uses[part]]):
            candidates = [senses[row] for row in tags.rows[of_headword[0]] if row >= 0]
            form = vectors.dataset.uses[int(uses[part][of_headword[0]])].word.lemma
            probabilities = tags.probabilities[of_headword, : len(candidates)]
            words, winners = _winners(words_of_senses(form, candidates), probabilities)
            likeliest += [(uses[part][of_headword[same]], words[winners[same[0]]]) for same in groups(winners)]
    return likeliest


def _winners(of_senses: list[Word], probabilities: np.ndarray) -> tuple[list[Word], np.ndarray]:
    """First the lemma, and then its part of speech."""
    if not of_senses:
        return [NO_WORD], np.zeros(len(probabilities), int)
    words, numbers = numbered(of_senses)
    _, lemmas = numbered(word.lemma for word in words)
    of_words = probabilities @ np.eye(len(words))[numbers]
    lemma = (of_words @ np.eye(lemmas.max() + 1)[lemmas]).argmax(axis=1)
    return words, np.where(lemmas == lemma[:, None], of_words, -1).argmax(axis=1)
