"""From all that the user has labelled, a label for each of a word's uses. docs/methods.md describes the method."""

from collections import Counter
from itertools import compress
from typing import NamedTuple

import numpy as np

from ctxsim.query.arguments import SYNSET
from ctxsim.query.records.arrays import slices
from ctxsim.query.records.labels import CLUSTER, DEFINITION, EXAMPLE, LIKE_NONE, SENSE, Label, agreed
from ctxsim.query.senses.labels import classifier
from ctxsim.query.senses.labels.checks import FEWEST_CHECKS, checks_among
from ctxsim.query.senses.labels.classifier import Remoteness, TrainingRows
from ctxsim.query.senses.labels.words import WordUses
from ctxsim.query.vectors.projection import unit

# Raise this when a constant or the method changes, so that every word is labelled again.
VERSION = 3
# The prior of the weights, and the scale of the feature that moves all uses alike.
VARIANCE, INTERCEPT = 40, 0.3
# Added to each use's starting probability of every label that a sentence has, so that a correction can spread.
LEAST_PROBABILITY = 0.01
DEFINITION_TEMPERATURE = 0.1
# The scale of the logistic curve by which a probability falls, around a remoteness of 1.
REMOTENESS_IN_DOUBT = 0.08
# With so many of its sentences labelled by synsets, a word's labels correct WordNet's senses.
LEAST_SYNSET_SHARE = 0.25
FOLDS = 10
USES_PER_STEP = 8192


class Predicted(NamedTuple):
    """A value for each use."""

    labels: list[str]
    probabilities: np.ndarray
    is_like_none: np.ndarray


class WordLabeller:
    """`labels` all apply to the word: their keys are among its uses, and their embeddings are by its model.

    `given` has the label of each sentence that is not disputed, and `checks` the keys of the random ones.
    """

    def __init__(self, word: WordUses, labels: list[Label]) -> None:
        self.word, self._labels = word, sorted(labels, key=lambda given: str(given.subject))
        sentences = agreed(self._labels)
        self.given = {key: label for key, label in sentences.items() if label}
        self.disputed = sentences.keys() - self.given.keys()
        self.entries = self._of_kind(DEFINITION, EXAMPLE)
        self.vectors = np.array([entry.embedding for entry in self.entries]).reshape(-1, word.embeddings.shape[1])
        # A sentence that is also an example in the dictionary cannot be held out.
        examples = {entry.sentence for entry in self._of_kind(EXAMPLE)}
        shown = {given.key or "" for given in self._labels if given.sentence in examples}
        self.checks = checks_among(word.random_order, self.given.keys(), self.disputed | shown)
        self.name_count, self.named, self.unnamed = self._parts()
        definitions = self.vectors[[entry.given_to == DEFINITION for entry in self.entries]]
        self.remoteness = Remoteness(word.embeddings, [row for _, row in sorted(word.row_of_key.items())], definitions)

    def _of_kind(self, *kinds: str) -> list[Label]:
        return [given for given in self._labels if given.given_to in kinds]

    def _parts(self) -> tuple[int, dict[str, np.ndarray], dict[str, np.ndarray]]:
        """How many senses and clusters have a name, and each use's probability of each name and of each that has none.

        A named cluster goes before the senses of its uses.
        """
        word, named, unnamed = self.word, dict[str, np.ndarray](), dict[str, np.ndarray]()
        typical = [(word.clusters[word.row_of_key[given.key or ""]], given.label) for given in self._of_kind(CLUSTER)]
        sizes = Counter(cluster for cluster, _ in typical)
        for cluster, label in typical:
            named[label] = named.get(label, 0) + (word.clusters == cluster) / sizes[cluster]
        rest = ~np.isin(word.clusters, list(sizes))
        names = {given.synset: given.label for given in self._of_kind(SENSE)}
        if names or any(label in word.senses for label in self.given.values() if SYNSET.fullmatch(label)):
            for synset, part in word.senses.items():
                parts, name = (named, names[synset]) if synset in names else (unnamed, synset)
                parts[name] = parts.get(name, 0) + rest * part
        elif sizes:
            unnamed = {f"cluster {cluster}": word.clusters == cluster for cluster in np.unique(word.clusters[rest])}
        return len(sizes) + len(names), named, unnamed

    @property
    def corrects_senses(self) -> bool:
        synsets = sum(label in self.unnamed for label in self.given.values())
        return not (self.named or self.entries) and synsets >= max(1, LEAST_SYNSET_SHARE * len(self.given))

    @property
    def rests_on_dictionary(self) -> bool:
        return bool(self.entries) and len(self.given) < FEWEST_CHECKS

    @property
    def has_evidence(self) -> bool:
        """It has none if all its labels are disputed."""
        return bool(self.given or self.named or self.entries)

    def predicted(self) -> Predicted:
        """A given label goes before a prediction."""
        given = list(map(self.given.get, self.word.keys))
        free = np.flatnonzero([label is None for label in given])
        labels, probabilities, is_like_none = np.array(given, object), np.ones(len(given)), np.zeros(len(given), bool)
        if len(free):
            model = _Model(self, self.given) if self.has_evidence else None
            for rows in (free[part] for part in slices(len(free), USES_PER_STEP)):
                labels[rows], probabilities[rows], is_like_none[rows] = (
                    model.predict(rows) if model else (LIKE_NONE, 0, 1)
                )
        return Predicted(labels.tolist(), probabilities, is_like_none)

    def held_out(self) -> dict[str, str]:
        """What each check counts as when its fold is left out."""
        # Each label is spread over the folds, so that leaving one out leaves the others in their proportions.
        checks, counted = sorted(self.checks, key=self.given.__getitem__), dict.fromkeys(self.checks, LIKE_NONE)
        for fold in range(FOLDS if len(checks) >= FEWEST_CHECKS else 0):
            keys = dict.fromkeys(checks[fold::FOLDS])
            model = _Model(self, {key: label for key, label in self.given.items() if key not in keys})
            labels, _, is_like_none = model.predict(np.array([self.word.row_of_key[key] for key in keys]))
            counted |= {key: label for key, label, is_far in zip(keys, labels, is_like_none, strict=True) if not is_far}
        return counted


class _Model:
    """Named senses and clusters, and definitions, say where a use starts. Sentences and examples move it from there."""

    def __init__(self, evidence: WordLabeller, given: dict[str, str]) -> None:
        self._evidence, word, entries = evidence, evidence.word, evidence.entries
        rows, labels = np.array([word.row_of_key[key] for key in given], int), list(given.values())
        self._own = sorted({entry.label for entry in entries} | set(labels) - evidence.unnamed.keys())
        is_named = sum(evidence.named.values(), np.zeros(len(word.keys)))
        self._kept = self._share_kept(labels, is_named[rows])
        self._names = sorted({*self._own, *labels, *evidence.named, *(evidence.unnamed if self._kept else ())})
        # How much of each use's start comes from its senses or its cluster.
        self._placed = is_named + self._kept * sum(evidence.unnamed.values(), np.zeros(len(word.keys)))
        self._mean_placed = float(self._placed.mean())
        # As far as uses have a start, they are centred. Or a few corrections would move them all their way.
        self._centre = self._mean_placed * word.mean_embedding

        answers, starts = np.searchsorted(self._names, labels), self._starts(rows)
        is_check = np.isin(list(given), evidence.checks)
        trust = self._placed[rows] * is_check
        contradicted = trust @ (starts.argmax(axis=1) != answers) / (trust.sum() + 2)
        self._least = (LEAST_PROBABILITY + contradicted**2) * np.isin(self._names, labels) + 1e-12

        is_example = [entry.given_to == EXAMPLE for entry in entries]
        examples = evidence.vectors[is_example]
        self._labelled = np.concatenate([word.embeddings[rows], examples])
        training = TrainingRows(
            self._features(self._labelled, np.append(is_check, np.zeros(len(examples)))),
            np.log(np.concatenate([starts, self._by_definitions(examples)]) + self._least),
            np.searchsorted(self._names, labels + [entry.label for entry in compress(entries, is_example)]),
        )
        self._weights = classifier.fit(training, VARIANCE)

    def _share_kept(self, labels: list[str], is_named: np.ndarray) -> float:
        """How far the senses or clusters that have no name stay themselves, and do not take the user's own labels.

        Each name, and each sentence labelled with one of them, speaks for that. Each of their uses that has a label of
        her own speaks against it, and a dictionary rules it out.
        """
        # While she corrects WordNet's senses, a few sentences cannot show that a label of her own is common throughout.
        if self._evidence.corrects_senses and len(self._evidence.given) < FEWEST_CHECKS:
            return 1
        is_own = np.isin(labels, self._own)
        in_favour, against = self._evidence.name_count + (~is_own).sum(), (is_own & (is_named < 0.5)).sum()
        return 0 if self._evidence.entries or not in_favour else in_favour / (in_favour + against)

    def _by_definitions(self, embeddings: np.ndarray) -> np.ndarray:
        """Each one's probability of each own label. One that has no definition gets the others' mean logit."""
        entries, logits = self._evidence.entries, np.zeros((len(embeddings), len(self._own)))
        defined = sorted({entry.label for entry in entries if entry.given_to == DEFINITION})
        for name in defined:
            is_its_definition = [entry.given_to == DEFINITION and entry.label == name for entry in entries]
            logits[:, self._own.index(name)] = embeddings @ unit(self._evidence.vectors[is_its_definition].mean(axis=0))
        if (is_defined := np.isin(self._own, defined)).any():
            logits[:, ~is_defined] = logits[:, is_defined].mean(axis=1, keepdims=True)
        probabilities = np.zeros((len(embeddings), len(self._names)))
        if self._own:
            columns = np.searchsorted(self._names, self._own)
            probabilities[:, columns] = np.exp(classifier.log_probabilities(logits / DEFINITION_TEMPERATURE))
        return probabilities

    def _starts(self, rows: np.ndarray) -> np.ndarray:
        evidence = self._evidence
        starts = (1 - self._placed[rows, None]).clip(min=0) * self._by_definitions(evidence.word.embeddings[rows])
        for parts, share in ((evidence.named, 1.0), (evidence.unnamed if self._kept else {}, self._kept)):
            for name, part in parts.items():
                starts[:, self._names.index(name)] += share * part[rows]
        return starts

    def _features(self, embeddings: np.ndarray, is_random: np.ndarray) -> np.ndarray:
        """Only a random check can show that a label is commoner throughout than its start says."""
        return np.column_stack([embeddings - self._centre, INTERCEPT * self._mean_placed * is_random])

    def predict(self, rows: np.ndarray) -> Predicted:
        """A probability leaves room for a sense that has no label."""
        features = self._features(self._evidence.word.embeddings[rows], np.ones(len(rows)))
        logits = np.log(self._starts(rows) + self._least) + features @ self._weights
        remote, placed = self._evidence.remoteness(rows, self._labelled), self._placed[rows].clip(max=1)
        is_near = 1 / (1 + np.exp((remote - 1) / REMOTENESS_IN_DOUBT))
        return Predicted(
            [self._names[column] for column in logits.argmax(axis=1)],
            np.exp(classifier.log_probabilities(logits).max(axis=1)) * (placed + (1 - placed) * is_near),
            (remote > 1) & (placed < 0.5),
        )
