"""The senses and relations of one language that an index stores."""

from dataclasses import dataclass, field, replace

from ctxsim.query.records.arrays import numbered
from ctxsim.query.records.datasets import Dataset
from ctxsim.query.records.uses import Word
from ctxsim.query.wordnet.senses import Query, Sense, SenseList, candidate_list

# The two sources that an extended wordnet can have.
WITH_WIKTIONARY, WITHOUT_WIKTIONARY = "WordNet 3.0, all of OMW 1.4, Extended OMW", "WordNet 3.0, all of OMW 1.4"

WordPair = tuple[Word, Word]
# For two synsets, the strength of each relation that holds between them.
Relations = dict[tuple[str, str], dict[str, float]]


@dataclass(frozen=True)
class FirstSenses(SenseList):
    """The first `k` senses of each of a data set's words, as the papers look them up. It is keyed by Word."""

    k: int
    relations: Relations


@dataclass(frozen=True)
class Inventory:
    """The senses of one language in one wordnet, shared by its data sets. It only ever grows.

    `word_depths` and `pair_depths` say to which K each word was looked up, and each pair of words related.
    `senses` are as the papers look them up. `candidates` are all of a word's, for the data sets that get tagged.
    """

    lang: str
    source: str
    copula: str
    senses: dict[Word, list[Sense]] = field(default_factory=dict)
    relations: Relations = field(default_factory=dict)
    word_depths: dict[Word, int] = field(default_factory=dict)
    pair_depths: dict[WordPair, int] = field(default_factory=dict)
    candidates: dict[Query, list[Sense]] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return f"{self.lang}: {self.source}"

    def words_of(self, dataset: Dataset) -> list[Word]:
        """For each headword, the word whose senses it has: its own, or its dictionary form where only that has any."""
        words = []
        for word, dictionary_form, _ in dataset.uses.headwords:
            fallback = dictionary_form and not self.senses.get(word) and Word(dictionary_form, word.pos)
            words.append(fallback if fallback and self.senses.get(fallback) else word)
        return words

    def words_to_look_up(self, dataset: Dataset) -> list[Word]:
        """Each use's own word, and its dictionary form unless the word is known to have senses."""
        headwords = dataset.uses.headwords
        fallbacks = (Word(lemma, word.pos) for word, lemma, _ in headwords if lemma and not self.senses.get(word))
        return list(dict.fromkeys([*(headword.word for headword in headwords), *fallbacks]))

    def pairs_of(self, dataset: Dataset) -> list[WordPair]:
        words, compared = self.words_of(dataset), dataset.uses.rows["headword"][dataset.sides()]
        return list(dict.fromkeys((words[left], words[right]) for left, right in compared.tolist()))

    def covers(self, dataset: Dataset, k: int) -> bool:
        has_words = all(self.word_depths.get(word, 0) >= k for word in self.words_to_look_up(dataset))
        return has_words and all(self.pair_depths.get(pair, 0) >= k for pair in self.pairs_of(dataset))

    def senses_of(self, word: Word, k: int) -> list[Sense]:
        return [sense for sense in self.senses[word] if sense.is_among_first(k)]

    def first_senses(self, dataset: Dataset, k: int) -> FirstSenses:
        words, look_ups = numbered(self.words_of(dataset))
        senses = {word: [sense._replace(lemma=word.lemma) for sense in self.senses_of(word, k)] for word in words}
        return FirstSenses(self.copula, senses, look_ups[dataset.uses.rows["headword"]], k, self.relations)

    def candidate_list(self, dataset: Dataset) -> SenseList | None:
        if not self.candidates.keys() >= set(map(Query.of, dataset.uses.headwords)):
            return None
        return candidate_list(dataset.uses, self.copula, self.candidates.__getitem__)

    def extended(self, more: "Inventory") -> "Inventory":
        """What it has stays as it is, so that no other data set's scores change."""
        senses = dict(self.senses)
        for word, found in more.senses.items():
            kept = senses.get(word, [])
            depth, known = self.word_depths.get(word, 0), {sense.synset for sense in kept}
            deeper = [sense for sense in found if not sense.is_among_first(depth) and sense.synset not in known]
            senses[word] = sorted(kept + deeper, key=lambda sense: sense.rank)
        word_depths = {word: max(k, self.word_depths.get(word, 0)) for word, k in more.word_depths.items()}
        pair_depths = {pair: max(k, self.pair_depths.get(pair, 0)) for pair, k in more.pair_depths.items()}
        relations = self.relations | {
            pair: found for pair, found in more.relations.items() if pair not in self.relations
        }
        return replace(
            self,
            senses=senses,
            relations=relations,
            word_depths=self.word_depths | word_depths,
            pair_depths=self.pair_depths | pair_depths,
        )
