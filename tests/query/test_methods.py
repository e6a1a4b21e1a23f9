"""Each method against a plain transformers loop and numpy."""

import functools
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.special import softmax

from ctxsim.indexer.encoders.reference import reference_targets
from ctxsim.indexer.tables import read_dataset
from ctxsim.query import InputError
from ctxsim.query.records.datasets import Dataset, Item, Slot
from ctxsim.query.records.uses import Use, Uses, Word
from ctxsim.query.similarity import scorer
from ctxsim.query.vectors.search import SenseIndex
from ctxsim.query.wordnet.inventory import FirstSenses, Sense
from tests.support import EXAMPLE, all_scores, cosine, measure, occurrences
from tests.tiny_models import PlainLoop

LAYER = 2
OCCURRENCES = occurrences(read_dataset(EXAMPLE))[:24]


def unit(vector):
    return vector / np.linalg.norm(vector)


class Reference:
    def __init__(self, index, model, left_to_right):
        self.index, self.model, self.left_to_right = index, model, left_to_right
        self.plain = functools.cache(PlainLoop(model))
        vectors = np.array([self.plain(target.text, *target.span)[LAYER] for target in reference_targets("en")])
        self.mean, self.deviation = vectors.mean(axis=0), vectors.std(axis=0)

    def vector(self, text, part, standardised, last=False):
        start = len(text) - len(part) if last else 0
        return self.prepared(self.plain(text, start, start + len(part))[LAYER], standardised)

    def prepared(self, vector, standardised):
        return (vector - self.mean) / self.deviation if standardised else vector

    def senses(self, one, k, rank="rank", standardised=False):
        """The target's vector, and its senses' names, gloss vectors and definition vectors."""
        query = f"""
            SELECT synset, definition FROM senses WHERE dataset = 'example_en' AND lemma = ? AND {rank} BETWEEN 1 AND ?
        """
        found, word, backwards = [], one.word.lemma, self.left_to_right
        for synset, definition in self.index.sql(query, [word, k]).fetchall():
            text = f"{definition}: {word}" if backwards else f"{word} is {definition}"
            found.append(
                (
                    synset,
                    self.vector(text, word, standardised, backwards),
                    self.vector(text, definition, standardised, not backwards),
                )
            )
        return self.prepared(self.plain(one.text, *one.span)[LAYER], standardised), *zip(*found, strict=True)


@pytest.fixture(scope="module", params=["bert", "gpt2"])
def reference(request, built, models):
    return Reference(built, models[request.param], request.param == "gpt2")


def assert_scores(index, model, method, vectors):
    index.score(method)
    expected = list(map(cosine, vectors[::2], vectors[1::2]))
    assert measure(index, "example_en", model, LAYER, method)[: len(expected)] == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize(("method", "k"), [("sense-mean", 1), ("sense-mean", 2), ("sense-concat", 2)])
def test_the_nearest_of_the_first_k_senses_is_fused_and_stored(index, reference, method, k):
    fused, chosen = [], []
    for one in OCCURRENCES[:12]:
        own, synsets, glosses, _ = reference.senses(one, k)
        nearest = int(np.argmax([cosine(own, gloss) for gloss in glosses]))
        fused.append(
            (own + glosses[nearest]) / 2 if method == "sense-mean" else np.concatenate([own, glosses[nearest]])
        )
        chosen.append((synsets[nearest],))
    assert_scores(index, reference.model, f"{method}-k{k}", fused)
    query = """
        SELECT synset FROM chosen_senses
        WHERE dataset = 'example_en' AND model = ? AND layer = ? AND method = ? ORDER BY item, slot, word
    """
    assert index.sql(query, [reference.model, LAYER, f"{method}-k{k}"]).fetchall()[:12] == chosen


def test_standardised_soft_senses_and_definitions(index, reference):
    plain, soft, defined = [], [], []
    for one in OCCURRENCES[:8]:
        own, _, glosses, definitions = reference.senses(one, 2, "pos_rank", standardised=True)
        weights = softmax([cosine(own, gloss) / 0.05 for gloss in glosses])
        plain.append(own)
        soft.append(unit(own) + 0.5 * weights @ list(map(unit, glosses)))
        defined.append(weights @ list(map(unit, definitions)))
    for method, vectors in {
        "std-cosine": plain,
        "std-sense-soft-pos-k2": soft,
        "std-definition-pos-k2": defined,
    }.items():
        assert_scores(index, reference.model, method, vectors)


def test_a_mix_is_the_mean_of_its_layers(index, models):
    index.score("mix3-std-cosine")
    layers = [measure(index, "pairs", models["bert"], layer, "std-cosine") for layer in (1, 2, 3)]
    assert measure(index, "pairs", models["bert"], 3, "mix3-std-cosine") == pytest.approx(np.mean(layers, axis=0))
    assert {key[2] for key in all_scores(index) if key[3].startswith("mix3")} == {2, 3}


def test_relations(index, models):
    """The pairs are bank and bank, dog and cat, hot and cold, car and automobile."""
    index.score(["antonym-k5", "synonym-k5", "path-k1"])
    assert measure(index, "pairs", models["bert"], 0, "antonym-k5").tolist() == [0, 0, 1, 0]
    assert measure(index, "pairs", models["bert"], 0, "synonym-k5").tolist() == [1, 0, 0, 1]
    assert measure(index, "pairs", models["bert"], 0, "path-k1")[1] == pytest.approx(0.2)


def test_scores_do_not_depend_on_the_chunk_size(index, monkeypatch):
    before = all_scores(index)
    monkeypatch.setattr(scorer, "SLOTS_PER_CHUNK", 7)
    index.score()
    assert all_scores(index) == pytest.approx(before, abs=1e-5)


@pytest.mark.parametrize(
    ("method", "said"),
    [("cosin", "Did you mean 'cosine'"), ("sense-mean-k6", "--senses 6"), ("sense-mean-k0", "K is any")],
)
def test_a_method_that_cannot_be_scored_is_refused(index, method, said):
    with pytest.raises(InputError, match=said):
        index.score(method)
    assert method not in {key[3] for key in all_scores(index)}


def test_a_method_needs_arrays_and_no_index():
    uses = [Use(f"text {n}", 0, 4, Word(word)) for n, word in enumerate(["a", "a", "b"])]
    dataset = Dataset("en", Uses.of(uses), [Item((Slot(2, 0),), 1), Item((Slot(0, 1),), 2)])
    senses = {Word("a"): [Sense("a1", "one", 1, 1), Sense("a2", "two", 2, 2)], Word("b"): []}
    own, glosses = np.array([[1, 0.1], [0.1, 1], [1, 1]], np.float32), np.eye(2, dtype=np.float32)
    source = SimpleNamespace(
        layers=[0],
        space=None,
        candidates=None,
        uses=lambda layer, rows: own[rows],
        glosses=lambda layer, rows: glosses[rows],
        sense_index=lambda layer: SenseIndex.of(glosses),
    )
    first_senses = FirstSenses("is", senses, np.array([list(senses).index(use.word) for use in uses]), 2, {})
    found = scorer.Scorer(dataset, first_senses, source, "data", "model").score(0, "sense-mean-k2")
    assert found.sims == pytest.approx([cosine([1, 1], [2, 0.1]), cosine([2, 0.1], [0.1, 2])])
    assert found.chosen.tolist() == [[-1, 0], [0, 1]]
