"""A recipe over loaded models. A model is loaded, and a word looked up, only when an answer needs it."""

import dataclasses
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from msgspec.structs import replace

from ctxsim.indexer.encoders.jobs import ModelFacts
from ctxsim.indexer.lemmas import lemma_of
from ctxsim.indexer.scoring.models import Layers, LoadedModels, kept_models
from ctxsim.indexer.scoring.options import USUAL_LAYER, ScoringOptions
from ctxsim.indexer.scoring.vectors import EncodedVectors, Texts
from ctxsim.indexer.spaces.library import find_space
from ctxsim.query.records.arrays import slices
from ctxsim.query.records.caching import cached_property
from ctxsim.query.records.datasets import Dataset, PairRow
from ctxsim.query.records.targets import Target
from ctxsim.query.records.uses import Word
from ctxsim.query.similarity.method_names import DEFAULT_K, SPACE_SENSES, Method, k_of, uses_space
from ctxsim.query.similarity.scorer import Available, Scorer
from ctxsim.query.similarity.short_pairs import ShortPairs, short_pairs
from ctxsim.query.similarity.systems.recipes import System, Term, largest_k, methods_of, short_of, terms_of
from ctxsim.query.similarity.systems.resolution import keeping_scale, mixed, mixed_for_one_word, resolve
from ctxsim.query.vectors.space import SenseSpace
from ctxsim.query.vectors.topics import ShortUses, Topics, shortness
from ctxsim.query.wordnet.languages import LANGUAGES, TAGGED, languages_of_sides
from ctxsim.query.wordnet.senses import Query, SenseList, candidate_list

if TYPE_CHECKING:
    from ctxsim.indexer.wordnet.lexicon import Lexicon, WordNet

log = logging.getLogger(__name__)

PAIRS_PER_PART = 1024


class ScoredPairs(NamedTuple):
    """The scores of the pairs at `positions`, which all got the same `terms`, and each model's scorer of them.

    `tagger` is the scorer that can tag them, if that was asked for. `topics` are those of their short texts.
    """

    positions: list[int]
    sims: np.ndarray
    terms: list[Term]
    scorers: dict[str, Scorer]
    tagger: Scorer | None
    topics: Topics | None
    short: ShortPairs | None


class Engine:
    """Callers hold `models.lock`. `is_same_word` chooses a mix's `same_word` terms in place of its usual ones."""

    def __init__(self, options: ScoringOptions, models: LoadedModels) -> None:
        self.options, self.models = options, models
        self._has_same_word = bool(options.recipe.same_word)
        # A system goes without senses in a language that has no wordnet. A method that was named does not.
        self._may_look_up = options.lang in LANGUAGES or not options.system
        self._short = short_of(options.recipe)
        self._terms: dict[bool, list[Term]] = {}
        self._spaces: dict[str, SenseSpace | None] = {}

    @property
    def label(self) -> str:
        if self.options.system:
            return self.options.system.name
        [term] = self.terms(is_same_word=False)
        return f"{term.model}, layer {term.layer}, {term.method}"

    def load_all(self) -> None:
        """With the dictionaries and the statistics, so that every fault shows now and no call waits for them."""
        lang, methods = self.options.lang, methods_of(self.options.recipe)
        self.models.start()
        for side in languages_of_sides(lang):
            lemma_of("word", side)  # Its first call reads its dictionary.
        if any(map(k_of, methods)) and self._may_look_up:
            self._wordnet.senses(Word("word"), 1)
        if (SPACE_SENSES in methods or self._short) and self.may_tag:
            self.lexicon.candidates(Query("word", "", is_lemma=False))  # Its first look-up indexes its spellings.
        for term in self._all_terms():
            if Method.named(term.method).standardised or uses_space(term.method):
                self.models.statistics(self.options.requests[term.model], self.layers(term.model), lang)
        if self._short:
            self.facts(self._short.model)

    # Models

    def facts(self, model: str) -> ModelFacts:
        return self.models.facts_of(self.options.requests[model])

    def space(self, model: str) -> SenseSpace | None:
        if model not in self._spaces:
            self._spaces[model] = find_space(self.facts(model))
        return self._spaces[model]

    def usual_layer(self, model: str) -> int:
        """That of its first term."""
        return next((term.layer for term in self._all_terms() if term.model == model), self.facts(model).depth)

    def layers(self, model: str, with_space: bool = False) -> Layers:
        """Those of all its terms, as written and as resolved, so that all pairs share the model's gloss vectors."""
        written = [term for term in terms_of(self.options.recipe) if term.layer != USUAL_LAYER]
        terms = [term for terms in (written, *self._terms.values()) for term in terms if term.model == model]
        layers = {layer for term in terms for layer in Method.named(term.method).layers(term.layer)}
        if (with_space or any(uses_space(term.method) for term in terms)) and (space := self.space(model)):
            layers.update(space.about.layers)
        return tuple(sorted(layers.intersection(range(self.facts(model).depth + 1))))

    # Senses

    @cached_property
    def _wordnet(self) -> "WordNet":
        """The papers' methods take their first senses from it."""
        from ctxsim.indexer.wordnet.downloads import open_or_download

        return open_or_download(self.options.lang, self.options.wordnet)

    @cached_property
    def lexicon(self) -> "Lexicon":
        """A sense space takes its candidates from it."""
        from ctxsim.indexer.wordnet.extended import ExtendedWordNet

        return self._wordnet if self.options.lang == "en" else ExtendedWordNet(self.options.lang, self.options.wordnet)

    @cached_property
    def may_tag(self) -> bool:
        """In a language that only Wiktionary has, a system goes without senses unless those are installed."""
        from ctxsim.indexer.wordnet.lexicon import NoWordNet

        if self._may_look_up or self.options.lang not in TAGGED:
            return self._may_look_up
        try:
            return bool(self.lexicon)
        except NoWordNet as error:
            log.warning("%s", error)
            return False

    def candidates(self, dataset: Dataset) -> SenseList:
        return candidate_list(dataset.uses, self.lexicon.copula, self.lexicon.candidates)

    def _with_senses(self, dataset: Dataset, origin: object, terms: list[Term], tags: bool) -> Texts:
        methods = {term.method for term in terms}
        k = max(map(k_of, methods)) if self._may_look_up else 0
        reads_topics = self._short and shortness(dataset).any()
        is_tagged = (tags or SPACE_SENSES in methods or reads_topics) and self.may_tag
        first_senses = self._wordnet.inventory(dataset, k).first_senses(dataset, k) if k else None
        return Texts(dataset, origin, first_senses, self.candidates(dataset) if is_tagged else None)

    def topics(self, texts: Texts) -> Topics | None:
        """The sentence encoder is loaded only once a short text is read."""
        if not (self._short and texts.candidates):
            return None
        model = self._short.model

        def encoded(targets: Sequence[Target]) -> np.ndarray:
            last = (self.facts(model).depth,)
            return self.models.glosses(self.options.requests[model], last, targets)[0].astype(np.float32)

        return Topics(ShortUses(texts.dataset, texts.candidates), encoded)

    # Terms

    def terms(self, is_same_word: bool) -> list[Term]:
        """As they can be scored here. It loads their models."""
        if is_same_word not in self._terms:
            system, wanted = self.options.system, list(map(self._at_its_layer, self._written_terms(is_same_word)))
            terms, missing = resolve(system or System("The measure", {}), self.options.lang, wanted, self._available)
            if system and missing:
                log.warning("%s ran without %s.", system.name, ", ".join(missing))
            self._terms[is_same_word] = keeping_scale(terms, wanted)
        return self._terms[is_same_word]

    def _all_terms(self) -> list[Term]:
        return self.terms(False) + (self.terms(True) if self._has_same_word else [])

    def _written_terms(self, is_same_word: bool) -> list[Term]:
        recipe = self.options.recipe
        return recipe.same_word.terms if is_same_word and recipe.same_word else recipe.terms

    def _at_its_layer(self, term: Term) -> Term:
        if term.layer != USUAL_LAYER:
            return term
        return replace(term, layer=self._available(term)[0].usual_layer(term.method))

    def _available(self, term: Term) -> list[Available]:
        """Every layer, and as many senses as are wanted wherever they can be looked up."""
        layers = range(self.facts(term.model).depth + 1)
        k = max(DEFAULT_K, largest_k(self.options.recipe)) if self._may_look_up else 0
        space = self.space(term.model) if uses_space(term.method) else None
        about, has_candidates = space.about if space else None, term.method == SPACE_SENSES and self.may_tag
        return [Available("these texts", term.model, layers, k, about, has_candidates, is_spaceless=not space)]

    # Scores

    def scorer(self, model: str, layers: Layers, texts: Texts) -> Scorer:
        source = EncodedVectors(self.models, self.options.requests[model], layers, texts, self.space(model))
        return Scorer(texts.dataset, texts.first_senses, source, str(texts.origin), model)

    def score(self, dataset: Dataset, origin: object, tags: bool = False) -> Iterator[ScoredPairs]:
        """Its slots, a bounded number at a time. With `tags`, a scorer whose model has a space can tag."""
        rows = [PairRow((dataset.pair(slot),), item.line) for item in dataset.items for slot in item.slots]
        by_terms: dict[bool, list[int]] = {False: [], True: []}
        for position, row in enumerate(rows):
            by_terms[self._has_same_word and row.pairs[0].is_of_one_word].append(position)
        for is_same_word, positions in by_terms.items():
            for part in slices(len(positions), PAIRS_PER_PART):
                pairs = Dataset.of_pairs(dataset.lang, (rows[position] for position in positions[part]))
                yield self._score(positions[part], pairs, origin, is_same_word, tags)

    def _score(self, slots: list[int], dataset: Dataset, origin: object, is_same_word: bool, tags: bool) -> ScoredPairs:
        if is_same_word not in self._terms:
            # WordNet keeps what it finds, so this is done while the process is still importing torch.
            self._with_senses(dataset, origin, self._written_terms(is_same_word), tags)
        terms = self.terms(is_same_word)
        texts = self._with_senses(dataset, origin, terms, tags)
        models = dict.fromkeys(term.model for term in terms)
        scorers = {model: self.scorer(model, self.layers(model, tags), texts) for model in models}
        scores = np.stack([scorers[term.model].score(term.layer, term.method).sims for term in terms], axis=1)
        tagger = next((scorer for scorer in scorers.values() if scorer.source.candidates), None)
        recipe, topics = self.options.recipe, self.topics(texts)
        short = short_pairs(tagger, topics) if is_same_word and tagger and topics else None
        if is_same_word:
            sims = mixed_for_one_word(recipe, terms, scores, dataset, short)
        else:
            sims = mixed(recipe, terms, scores)
        return ScoredPairs(slots, sims, terms, scorers, tagger if tags else None, topics, short)


@contextmanager
def kept_engine(options: ScoringOptions) -> Iterator[Engine]:
    """For one call, with the models that stay loaded between calls."""
    with kept_models(options.requests.values()) as models:
        yield Engine(options, models)


def in_parts(dataset: Dataset) -> Iterator[Dataset]:
    """Single uses, a bounded number at a time."""
    for part in slices(len(dataset.uses), 2 * PAIRS_PER_PART):
        yield dataclasses.replace(dataset, uses=dataset.uses[part])
