"""A sense of a word, and the text in which a model reads it."""

from collections.abc import Iterable
from typing import NamedTuple

from ctxsim.query.records.datasets import Target

CATEGORIES = 45


class Sense(NamedTuple):
    """A candidate sense of a word.

    `rank` is its position in WordNet's order, from 1. `pos_rank` is its rank by `frequency` among the senses of the
    word's part of speech, and 0 for one of another part of speech. `key` is WordNet's sense key, for English. An index
    migrated from format 1 has no keys or frequencies for the senses that it had then.

    In a CandidateList both ranks are its rank there. It then also has the `lemma` that it was found under, and its
    `category`: the number of WordNet's lexicographer file, such as that of animals or of verbs of motion.
    """

    synset: str
    definition: str
    rank: int
    pos_rank: int
    key: str | None = None
    frequency: int | None = None
    lemma: str | None = None
    category: int | None = None

    @property
    def pos(self) -> str:
        tag = self.synset.rsplit(".", 2)[1]
        return "a" if tag == "s" else tag

    def is_among_first(self, k: int) -> bool:
        return self.rank <= k or 0 < self.pos_rank <= k


def gloss_template(copula: str, left_to_right: bool) -> str:
    # A left-to-right model must read the definition before it reaches the word.
    return "{definition}: {word}" if left_to_right else f"{{word}} {copula} {{definition}}"


def gloss_targets(
    glosses: Iterable[tuple[str, str]], copula: str, left_to_right: bool
) -> tuple[list[Target], list[Target]]:
    """For each word and definition, their spans in the gloss context: the word's, and the whole definition's."""
    words, definitions = [], []
    for word, definition in glosses:
        text = gloss_template(copula, left_to_right).format(word=word, definition=definition)
        first, last = (definition, word) if left_to_right else (word, definition)
        head, tail = (0, len(first)), (len(text) - len(last), len(text))
        words.append(Target(text, tail if left_to_right else head))
        definitions.append(Target(text, head if left_to_right else tail, may_be_trimmed=True))
    return words, definitions
