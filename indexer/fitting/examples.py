"""SemCor's sense-tagged uses and WordNet's examples, as the arrays that a space is fitted to."""

import random
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np

from ctxsim.indexer.wordnet.english import all_senses, first_word
from ctxsim.indexer.wordnet.lexicon import WordNet
from ctxsim.indexer.wordnet.spelling import english_stems, irregular_stems
from ctxsim.query.errors import InputError
from ctxsim.query.records.uses import Use, Word
from ctxsim.query.wordnet.senses import Query, Sense

MOST_USES_OF_A_SENSE = 30
DOCUMENTS_FOR_ONE_HELD_OUT = 25
# A sentence costs its length to encode, so one with few wanted uses is left out.
MOST_TOKENS_FOR_A_USE = 7
JOINS_THE_TOKEN_BEFORE = re.compile(r"[.,;:!?)]|''|'(s|d|m|re|ve|ll)?|n't")
QUOTES = {"``": '"', "''": '"'}


class TaggedUses(NamedTuple):
    """The held-out uses are all those of some documents, so their senses are as frequent as in running text."""

    training: list[Use]
    held_out: list[Use]


def tagged_uses(semcor: Path, reader: Any, words: int) -> TaggedUses:
    """Of SemCor's most frequent ambiguous words. No use has a lemma or a part of speech, as most users' have none."""
    paths = sorted(semcor.glob("brown[12]/tagfiles/*.xml"))
    sentences = [sentence for path in paths for sentence in _sentences(path)]
    counts = Counter(_lemma(use) for sentence in sentences for use in sentence)
    vocabulary: dict[str, list[Sense]] = {}
    for lemma, _ in counts.most_common():
        if len(vocabulary) < words and len(senses := all_senses(reader, Query(lemma, "", True))) > 1:
            vocabulary[lemma] = senses
    random.Random(0).shuffle(sentences)
    uses: list[Use] = []
    taken: Counter[str] = Counter()
    for sentence in sentences:
        wanted = [use for use in sentence if _lemma(use) in vocabulary and taken[_key(use)] < MOST_USES_OF_A_SENSE]
        if len(wanted) * MOST_TOKENS_FOR_A_USE >= len(sentence[0].text.split()):
            uses += wanted
            taken.update(map(_key, wanted))
    uses += [use for senses in vocabulary.values() for sense in senses for use in _examples(reader, sense)]
    documents = {path.stem for path in paths[::DOCUMENTS_FOR_ONE_HELD_OUT]}
    held_out = [
        use for sentence in sentences for use in sentence if _document(use) in documents and _lemma(use) in vocabulary
    ]
    return TaggedUses([use for use in uses if _document(use) not in documents], held_out)


def _document(use: Use) -> str:
    return (use.extra or {})["document"]


def _key(use: Use) -> str:
    assert use.gold_senses
    return use.gold_senses[0]


def _lemma(use: Use) -> str:
    return _key(use).partition("%")[0].replace("_", " ")


def _use(text: str, start: int, end: int, keys: list[str], document: str) -> Use:
    return Use(text, start, end, Word(text[start:end].lower()), extra={"document": document}, gold_senses=keys)


def _sentences(path: Path) -> Iterator[list[Use]]:
    """The uses of each sentence that has any. SemCor tags a name as `person`, `group` or `location`; those are not."""
    for sentence in ElementTree.parse(path).iter("s"):
        text, found, after_opening = "", [], True
        for token in sentence:
            form = (token.text or "").strip().replace("_", " ")
            text += "" if after_opening or JOINS_THE_TOKEN_BEFORE.fullmatch(form) else " "
            after_opening, start = form in ("``", "("), len(text)
            text += QUOTES.get(form, form)
            if form and (senses := token.get("lexsn")) and not token.get("pn"):
                found.append((start, len(text), [f"{token.get('lemma')}%{sense}" for sense in senses.split(";")]))
        if found:
            yield [_use(text, start, end, keys, path.stem) for start, end, keys in found]


def _examples(reader: Any, sense: Sense) -> Iterator[Use]:
    """A synset's examples may be of any of its words. These are the ones that hold this word once."""
    irregular = irregular_stems(reader, sense.pos)
    for text in reader.synset(sense.synset).examples():
        found = [
            token
            for token in re.finditer(r"[\w-]+", text)
            if sense.lemma in (token[0].lower(), *english_stems(token[0].lower(), sense.pos, irregular))
        ]
        if len(found) == 1 and sense.key:
            yield _use(text, *found[0].span(), [sense.key], "WordNet")


class Examples(NamedTuple):
    """`glosses` is (2, senses, width). The two masks and `candidates` are (uses, most candidates).

    `candidates` are rows of the senses, and -1 beyond a use's last. `is_same_entry` marks those that would be left if
    the lemma and the part of speech were given. `answers` has the row of each use's first right sense.
    """

    uses: np.ndarray
    glosses: np.ndarray
    categories: np.ndarray
    frequencies: np.ndarray
    candidates: np.ndarray
    is_right: np.ndarray
    is_same_entry: np.ndarray
    answers: np.ndarray


class TrainingSet(NamedTuple):
    """The training uses come first. `candidates` has a list for each use, and `senses` one for each gloss context.

    In training a synset is read with its first word, as other languages will have it. A held-out use's senses are read
    with their own words, as they are when English is tagged.
    """

    uses: list[Use]
    training_count: int
    senses: list[Sense]
    candidates: list[list[Sense]]

    @classmethod
    def of(cls, tagged: TaggedUses, wordnet: WordNet) -> "TrainingSet":
        """Without the uses whose right sense is no candidate, which are mostly phrases that SemCor tags by a part."""
        queries = dict.fromkeys(map(Query.of_use, [*tagged.training, *tagged.held_out]))
        found = {query: wordnet.candidates(query) for query in queries}

        def is_answerable(use: Use) -> bool:
            return any(sense.key in (use.gold_senses or ()) for sense in found[Query.of_use(use)])

        training, held_out = (list(filter(is_answerable, part)) for part in tagged)
        if not (training and held_out):
            raise InputError("SemCor has too few uses of these words to fit to. Raise --words, or check --semcor.")
        of_synsets = {
            query: [sense._replace(english=first_word(wordnet.reader.synset(sense.synset))) for sense in senses]
            for query, senses in found.items()
        }
        candidates = [of_synsets[Query.of_use(use)] for use in training]
        candidates += [found[Query.of_use(use)] for use in held_out]
        senses = {_identity(sense): sense for of_use in candidates for sense in of_use}
        return cls(training + held_out, len(training), list(senses.values()), candidates)

    def examples(self, use_vectors: np.ndarray, gloss_vectors: np.ndarray) -> tuple[Examples, Examples]:
        """The training ones, and the held-out ones."""
        shape = len(self.uses), max(map(len, self.candidates))
        candidates, is_right, is_same_entry = np.full(shape, -1), np.zeros(shape, bool), np.zeros(shape, bool)
        positions = {_identity(sense): position for position, sense in enumerate(self.senses)}
        for row, (use, senses) in enumerate(zip(self.uses, self.candidates, strict=True)):
            right = [sense for sense in senses if sense.key in (use.gold_senses or ())]
            candidates[row, : len(senses)] = [positions[_identity(sense)] for sense in senses]
            is_right[row, : len(senses)] = [sense in right for sense in senses]
            is_same_entry[row, : len(senses)] = [
                sense in right or (sense.lemma, sense.pos) == (right[0].lemma, right[0].pos) for sense in senses
            ]
        answers = candidates[np.arange(len(candidates)), is_right.argmax(axis=1)]
        categories, frequencies = np.array([sense.category for sense in self.senses]), self._frequencies()

        def part(rows: slice) -> Examples:
            of_uses = candidates[rows], is_right[rows], is_same_entry[rows], answers[rows]
            return Examples(use_vectors[rows], gloss_vectors, categories, frequencies, *of_uses)

        return part(slice(self.training_count)), part(slice(self.training_count, None))

    def _frequencies(self) -> np.ndarray:
        """WordNet counted its senses in SemCor, so the held-out uses are taken out of the counts."""
        held_out = Counter(key for use in self.uses[self.training_count :] for key in use.gold_senses or ())
        return np.array([max(0, (sense.frequency or 0) - held_out[sense.key or ""]) for sense in self.senses])


def _identity(sense: Sense) -> str | None:
    return sense.synset if sense.english else sense.key
