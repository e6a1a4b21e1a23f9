"""From what the user has labelled, a label for each of a word's uses. docs/labels.md describes the method."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from ctxsim.query.records.labels import CLUSTER, DEFINITION, EXAMPLE, SENSE, USE, Label
from ctxsim.query.senses.labels import classifier
from ctxsim.query.senses.labels.classifier import TrainingRows, remoteness
from ctxsim.query.senses.labels.words import WordUses
from ctxsim.query.vectors.projection import unit

# Raise this when a constant or the method changes, so that every word is labelled again.
VERSION = 1
# The priors of the weights: where labels define the senses, and where they correct WordNet's or the clusters.
VARIANCE, VARIANCE_OF_CORRECTIONS = 40, 20
# Added to each use's starting probability of every given label, so that a correction can spread.
LEAST_PROBABILITY = 0.01
DEFINITION_TEMPERATURE = 0.1
# The scale of the logistic curve by which a probability falls, around a remoteness of 1.
REMOTENESS_IN_DOUBT = 0.08
FEWEST_SCORED = 10


class Predicted(NamedTuple):
    """A value for each use."""

    labels: list[str]
    probabilities: np.ndarray
    is_given: np.ndarray
    is_like_none: np.ndarray


class Score(NamedTuple):
    """As ctxsim_labelled_words has it."""

    n: int
    commonest: int
    hits: int | None
    reason: str | None


class WordLabeller:
    """`labels` all apply to the word: their keys are among its uses, and their embeddings are by its model."""

    def __init__(self, word: WordUses, labels: list[Label]) -> None:
        self._word, self._labels = word, sorted(labels, key=lambda given: str(given.subject))
        self._given = {given.key or "": given.label for given in self._of_kind(USE)}
        self._entries = self._of_kind(DEFINITION, EXAMPLE)
        self._vectors = np.array([given.embedding for given in self._entries]).reshape(-1, word.embeddings.shape[1])
        named = self._named_senses_and_clusters()
        self._names = sorted({given.label for given in labels} | named.keys())
        self._is_correcting = bool(named)
        if self._is_correcting:
            # Centred, or a few corrections that agree would move all the word's uses their way.
            self._features, self._variance = word.embeddings - word.embeddings.mean(axis=0), VARIANCE_OF_CORRECTIONS
            self._starts = self._starts_from(named)
            typical = {given.key or "": given.label for given in self._of_kind(CLUSTER) if given.key not in self._given}
            self._others = self._examples_of(typical)
        else:
            self._features, self._variance = word.embeddings, VARIANCE
            self._starts, self._others = self._definition_logits(word.embeddings), self._dictionary_examples()

    def _of_kind(self, *kinds: str) -> list[Label]:
        return [given for given in self._labels if given.given_to in kinds]

    def _named_senses_and_clusters(self) -> dict[str, np.ndarray]:
        """Each use's probability of each name. With no dictionary, what is unnamed counts as its sense or cluster."""
        word, named = self._word, dict[str, np.ndarray]()

        def add(parts: list[tuple[str, np.ndarray]]) -> None:
            rest = 1 - sum(named.values(), np.zeros(len(word.keys)))
            for name, part in parts:
                named[name] = named.get(name, 0) + rest * part

        typical = [(word.clusters[word.row_of_key[given.key or ""]], given.label) for given in self._of_kind(CLUSTER)]
        sizes = Counter(cluster for cluster, _ in typical)
        add([(label, (word.clusters == cluster) / sizes[cluster]) for cluster, label in typical])
        names = {given.synset: given.label for given in self._of_kind(SENSE)}
        if self._entries:
            add([(names[synset], part) for synset, part in word.senses.items() if synset in names] if names else [])
        elif names or any(given.label in word.senses for given in self._labels):
            add([(names.get(synset, synset), part) for synset, part in word.senses.items()])
        elif typical:
            unnamed = [cluster for cluster in np.unique(word.clusters) if cluster not in sizes]
            add([(f"cluster {cluster}", word.clusters == cluster) for cluster in unnamed])
        return named

    def _starts_from(self, named: dict[str, np.ndarray]) -> np.ndarray:
        starts = np.stack([named.get(name, np.zeros(len(self._word.keys))) for name in self._names], axis=1)
        if self._entries:
            by_dictionary = WordLabeller(self._word, self._entries)
            columns = [self._names.index(name) for name in by_dictionary._names]
            starts[:, columns] += (1 - starts.sum(axis=1, keepdims=True)).clip(min=0) * by_dictionary._probabilities()
        return np.log(starts + 1e-12 + LEAST_PROBABILITY * np.isin(self._names, list(self._given.values())))

    def _definition_logits(self, embeddings: np.ndarray) -> np.ndarray:
        """A label that has no definition gets the mean of the others'."""
        logits = np.zeros((len(embeddings), len(self._names)))
        defined = sorted({given.label for given in self._of_kind(DEFINITION)})
        for name in defined:
            is_its_definition = [given.given_to == DEFINITION and given.label == name for given in self._entries]
            logits[:, self._names.index(name)] = embeddings @ unit(self._vectors[is_its_definition].mean(axis=0))
        if (is_defined := np.isin(self._names, defined)).any():
            logits[:, ~is_defined] = logits[:, is_defined].mean(axis=1, keepdims=True)
        return logits / DEFINITION_TEMPERATURE

    def _answers(self, labels: list[str]) -> np.ndarray:
        return np.array(list(map(self._names.index, labels)), int)

    def _dictionary_examples(self) -> TrainingRows:
        vectors = self._vectors[[given.given_to == EXAMPLE for given in self._entries]]
        answers = self._answers([given.label for given in self._of_kind(EXAMPLE)])
        return TrainingRows(vectors, self._definition_logits(vectors), answers)

    def _examples_of(self, by_key: dict[str, str]) -> TrainingRows:
        rows = [self._word.row_of_key[key] for key in by_key]
        return TrainingRows(self._features[rows], self._starts[rows], self._answers(list(by_key.values())))

    def _probabilities(self) -> np.ndarray:
        weights = classifier.fit(self._examples_of(self._given).plus(self._others), self._variance)
        return np.exp(classifier.log_probabilities(self._starts + self._features @ weights))

    def _remoteness(self) -> np.ndarray:
        if self._is_correcting:  # Every use then has a sense or a cluster to start from.
            return np.zeros(len(self._features))
        examples = self._examples_of(self._given).plus(self._others).features
        distinct = [row for _, row in sorted(self._word.row_of_key.items())]
        definitions = self._vectors[[given.given_to == DEFINITION for given in self._entries]]
        return remoteness(self._word.embeddings, distinct, examples, definitions)

    def predicted(self) -> Predicted:
        """A probability leaves room for a sense that has no label."""
        given = list(map(self._given.get, self._word.keys))
        is_given = np.array([label is not None for label in given])
        if is_given.all():
            return Predicted(list(filter(None, given)), np.ones(len(given)), is_given, ~is_given)
        probabilities, remote = self._probabilities(), self._remoteness()
        is_covered = 1 / (1 + np.exp((remote - 1) / REMOTENESS_IN_DOUBT))
        return Predicted(
            [label or self._names[column] for label, column in zip(given, probabilities.argmax(axis=1), strict=True)],
            np.where(is_given, 1, probabilities.max(axis=1) * is_covered),
            is_given,
            (remote > 1) & ~is_given,
        )

    def score(self) -> Score:
        """A labelled sentence that is also an example in the dictionary cannot be held out, and is not scored."""
        examples = {given.sentence for given in self._of_kind(EXAMPLE)}
        tested = {given.key or "": given.label for given in self._of_kind(USE) if given.sentence not in examples}
        counts = Counter(tested.values())
        n, commonest = len(tested), max(counts.values(), default=0)
        if n < FEWEST_SCORED:
            return Score(n, commonest, None, f"{n} labelled use{'s' * (n != 1)}, and an accuracy takes {FEWEST_SCORED}")
        if len(counts) == 1:
            return Score(n, commonest, None, "every labelled use has the same label")
        hits = classifier.held_out_hits(self._examples_of(tested), self._others, self._variance)
        return Score(n, commonest, hits, None)
