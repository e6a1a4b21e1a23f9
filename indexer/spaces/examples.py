"""Tagged uses with their candidate senses, as the arrays that fitting takes."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from ctxsim.indexer.lexicon.candidates import first_word
from ctxsim.indexer.lexicon.wordnet import WordNet
from ctxsim.indexer.spaces.tagged_uses import TaggedUses
from ctxsim.query.api.errors import InputError
from ctxsim.query.lexicon.candidates import Query
from ctxsim.query.lexicon.senses import Sense
from ctxsim.query.records.uses import Use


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
    """The training uses come first. `candidates` has each use's own, and `senses` one for each gloss context.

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
            query: [sense._replace(english=first_word(wordnet.reader.synset(sense.synset))) for sense in own]
            for query, own in found.items()
        }
        candidates = [of_synsets[Query.of_use(use)] for use in training] + [
            found[Query.of_use(use)] for use in held_out
        ]
        senses = {_identity(sense): sense for own in candidates for sense in own}
        return cls(training + held_out, len(training), list(senses.values()), candidates)

    def examples(self, use_vectors: np.ndarray, gloss_vectors: np.ndarray) -> tuple[Examples, Examples]:
        """The training ones, and the held-out ones."""
        shape = len(self.uses), max(map(len, self.candidates))
        candidates, is_right, is_same_entry = np.full(shape, -1), np.zeros(shape, bool), np.zeros(shape, bool)
        positions = {_identity(sense): position for position, sense in enumerate(self.senses)}
        for row, (use, own) in enumerate(zip(self.uses, self.candidates, strict=True)):
            right = [sense for sense in own if sense.key in (use.gold_senses or ())]
            candidates[row, : len(own)] = [positions[_identity(sense)] for sense in own]
            is_right[row, : len(own)] = [sense in right for sense in own]
            is_same_entry[row, : len(own)] = [
                sense in right or (sense.lemma, sense.pos) == (right[0].lemma, right[0].pos) for sense in own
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
