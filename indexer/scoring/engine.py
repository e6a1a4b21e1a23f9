"""A recipe over loaded models. A model is loaded, and a word looked up, only when an answer needs it."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace as with_fields
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from ctxsim.indexer.encoders.jobs import ModelRequest
from ctxsim.indexer.lemmas import lemma_of
from ctxsim.indexer.scoring.models import Layers, LoadedModels
from ctxsim.indexer.scoring.options import USUAL_LAYER, ScoringOptions
from ctxsim.indexer.scoring.vectors import EncodedVectors, Texts
from ctxsim.indexer.spaces.library import find_space
from ctxsim.query.errors import InputError
from ctxsim.query.records.caching import cached_property
from ctxsim.query.records.datasets import Dataset, Pair, PairRow
from ctxsim.query.records.uses import Word
from ctxsim.query.similarity.method_names import DEFAULT_K, SPACE_SENSES, Method, k_of, uses_space
from ctxsim.query.similarity.scorer import Available, Scorer, without_space_message
from ctxsim.query.similarity.systems.predictions import vote_by_depth
from ctxsim.query.similarity.systems.recipes import Mix, System, Term, Vote, largest_k, methods_of, terms_of
from ctxsim.query.similarity.systems.resolution import keeping_scale, mixed, resolve
from ctxsim.query.vectors.space import SenseSpace
from ctxsim.query.wordnet.languages import LANGUAGES, TAGGED, languages_of_sides
from ctxsim.query.wordnet.senses import Query, SenseList, candidate_list

log = logging.getLogger(__name__)

PAIRS_PER_PART = 1024


class ScoredPairs(NamedTuple):
    """The scores of the pairs at `positions`, which all got the same `terms`, and each model's scorer of them."""

    positions: list[int]
    sims: np.ndarray
    terms: list[Term]
    scorers: dict[str, Scorer]


class Engine:
    """Callers hold `models.lock`."""

    def __init__(
        self, options: ScoringOptions, models: LoadedModels, requests: dict[str, ModelRequest] | None = None
    ) -> None:
        self.options, self.models = options, models
        self.requests = requests or options.requests()
        self._terms: dict[bool, list[Term]] = {}
        self._spaces: dict[str, SenseSpace | None] = {}

    @cached_property
    def wordnet(self) -> Any:
        from ctxsim.indexer.wordnet.downloads import open_or_download

        return open_or_download(self.options.lang, self.options.wordnet)

    @cached_property
    def _extended(self) -> Any:
        from ctxsim.indexer.wordnet.extended import ExtendedWordNet

        return ExtendedWordNet(self.options.lang, self.options.wordnet)

    def lexicon(self) -> Any:
        """That which a space tags from."""
        return self.wordnet if self.options.lang == "en" else self._extended

    @property
    def label(self) -> str:
        if self.options.system:
            return self.options.system.name
        [term] = self.terms()
        return f"{term.model}, layer {term.layer}, {term.method}"

    def usual_layer(self, model: str) -> int:
        """That of its first term, or in a vote its last."""
        layers = [term.layer for kind in self._kinds for term in self.terms(kind) if term.model == model]
        is_named = layers and isinstance(self.options.recipe, Mix)
        return layers[0] if is_named else self.models.about(self.requests[model]).depth

    def space(self, model: str) -> SenseSpace | None:
        if model not in self._spaces:
            self._spaces[model] = find_space(self.models.about(self.requests[model]))
        return self._spaces[model]

    def load_all(self) -> None:
        """With the dictionaries and the statistics, so that every fault shows now and no call waits for them."""
        self.models.start()
        for lang in languages_of_sides(self.options.lang):
            lemma_of("word", lang)  # Its first call reads its dictionary.
        if any(map(k_of, methods_of(self.options.recipe))) and self._may_look_up:
            self.wordnet.senses(Word("word"), 1)
        if SPACE_SENSES in methods_of(self.options.recipe) and self.may_tag:
            self.lexicon().candidates(Query("word", "", is_lemma=False))  # Its first look-up indexes its spellings.
        terms = [term for is_one_word in self._kinds for term in self.terms(is_one_word)]
        for model in {one.model for one in terms if Method.named(one.method).standardised or uses_space(one.method)}:
            self.models.statistics(self.requests[model], self.layers(model), self.options.lang)

    @property
    def _may_look_up(self) -> bool:
        """A system goes without senses in a language that has no wordnet. A method that was named does not."""
        return self.options.lang in LANGUAGES or not self.options.system

    @cached_property
    def may_tag(self) -> bool:
        """As _may_look_up. In a language that Wiktionary alone has, a system runs without it too."""
        from ctxsim.indexer.wordnet.lexicon import NoWordNet

        if self._may_look_up or self.options.lang not in TAGGED:
            return self._may_look_up
        try:
            return bool(self._extended)
        except NoWordNet as error:
            log.warning("%s", error)
            return False

    @property
    def _kinds(self) -> tuple[bool, ...]:
        """Whether the pairs that are scored together are of one word."""
        return (False, True) if isinstance(self.options.recipe, Mix) and self.options.recipe.same_word else (False,)

    def _wanted(self, is_one_word: bool) -> list[Term]:
        recipe = self.options.recipe
        if isinstance(recipe, Mix):
            return recipe.same_word.terms if is_one_word and recipe.same_word else recipe.terms
        return [
            Term(model, layer, method)
            for model, method in product(recipe.models, recipe.methods)
            for layer in self._layers_that_vote(model, method)
        ]

    def _layers_that_vote(self, model: str, method: str) -> Iterable[int]:
        if uses_space(method):
            return [USUAL_LAYER]
        return range(Method.named(method).mixed_layers - 1, self.models.about(self.requests[model]).depth + 1)

    def terms(self, is_one_word: bool = False) -> list[Term]:
        """As they can be scored here. It loads their models."""
        if is_one_word not in self._terms:
            system, wanted = self.options.system, list(map(self._at_its_layer, self._wanted(is_one_word)))
            terms, missing = resolve(system or System("The measure", {}), self.options.lang, wanted, self._available)
            if system and missing:
                log.warning("%s ran without %s.", system.name, ", ".join(missing))
            self._terms[is_one_word] = keeping_scale(terms, wanted)
        return self._terms[is_one_word]

    def _at_its_layer(self, term: Term) -> Term:
        if term.layer != USUAL_LAYER:
            return term
        return replace(term, layer=self._available(term)[0].usual_layer(term.method))

    def _available(self, term: Term) -> list[Available]:
        """Every layer, and as many senses as are wanted wherever they can be looked up."""
        layers = range(self.models.about(self.requests[term.model]).depth + 1)
        k = max(DEFAULT_K, largest_k(self.options.recipe)) if self._may_look_up else 0
        space = self.space(term.model) if uses_space(term.method) else None
        about, has_candidates = space.about if space else None, term.method == SPACE_SENSES and self.may_tag
        return [Available("these texts", term.model, layers, k, about, has_candidates, is_spaceless=not space)]

    def required_space(self, model: str) -> SenseSpace:
        if not (space := self.space(model)):
            raise InputError(without_space_message(model))
        return space

    def layers(self, model: str, terms: Sequence[Term] = (), with_space: bool = False) -> Layers:
        """Those of all the recipe's terms, so that pairs of either kind share the model's gloss vectors."""
        recipe = self.options.recipe
        named = [term for term in terms_of(recipe) if term.layer != USUAL_LAYER] if isinstance(recipe, Mix) else []
        own = [term for term in (*named, *terms, *self._terms.get(False, ())) if term.model == model]
        depth = self.models.about(self.requests[model]).depth
        layers = {layer for term in own for layer in Method.named(term.method).layers(term.layer)}
        if (with_space or any(uses_space(term.method) for term in own)) and (space := self.space(model)):
            layers.update(space.about.layers)
        return tuple(sorted(layer for layer in layers if 0 <= layer <= depth))

    def look_up(self, dataset: Dataset, origin: object, methods: Iterable[str], tags: bool = False) -> Texts:
        methods = set(methods)
        texts = Texts(dataset, origin, is_tagged=(tags or SPACE_SENSES in methods) and self.may_tag)
        if self._may_look_up and (k := max(map(k_of, methods), default=0)):
            texts = texts._replace(first_senses=self.wordnet.inventory(dataset, k).first_senses(dataset, k))
        return texts

    def _candidates(self, texts: Texts) -> SenseList | None:
        if not texts.is_tagged:
            return None
        return candidate_list(texts.dataset.uses, self.lexicon().copula, self.lexicon().candidates)

    def scorer(self, model: str, layers: Layers, texts: Texts) -> Scorer:
        space = self.space(model)
        candidates = self._candidates(texts) if space else None
        source = EncodedVectors(self.models, self.requests[model], layers, texts, space, candidates)
        return Scorer(texts.dataset, texts.first_senses, source, str(texts.origin), model)

    def score(self, dataset: Dataset, origin: object, tags: bool = False) -> Iterator[ScoredPairs]:
        """Its slots, a bounded number at a time. With `tags`, a scorer whose model has a space can tag."""
        rows = [PairRow((dataset.pair(slot),), item.line) for item in dataset.items for slot in item.slots]
        for is_one_word in self._kinds:
            positions = [position for position, row in enumerate(rows) if self._kind_of(row.pairs[0]) == is_one_word]
            for start in range(0, len(positions), PAIRS_PER_PART):
                own = positions[start : start + PAIRS_PER_PART]
                part = Dataset.of_pairs(dataset.lang, (rows[position] for position in own))
                yield ScoredPairs(own, *self._score(part, origin, is_one_word, tags))

    def _kind_of(self, pair: Pair) -> bool:
        return True in self._kinds and pair.is_of_one_word

    def _score(
        self, dataset: Dataset, origin: object, is_one_word: bool, tags: bool
    ) -> tuple[np.ndarray, list[Term], dict[str, Scorer]]:
        recipe = self.options.recipe
        if is_one_word not in self._terms and isinstance(recipe, Mix):
            # WordNet keeps what it finds, so this is done while the process is still importing torch.
            wanted = (term.method for term in self._wanted(is_one_word))
            self._candidates(self.look_up(dataset, origin, wanted, tags))
        terms = self.terms(is_one_word)
        texts = self.look_up(dataset, origin, (term.method for term in terms), tags)
        models = dict.fromkeys(term.model for term in terms)
        scorers = {model: self.scorer(model, self.layers(model, terms, tags), texts) for model in models}
        features = np.stack([scorers[term.model].score(term.layer, term.method).sims for term in terms], axis=1)
        if isinstance(recipe, Vote):
            return vote_by_depth(recipe, terms, features), terms, scorers
        return mixed(recipe, terms, features, is_one_word), terms, scorers

    def uses_in_parts(self, dataset: Dataset) -> Iterator[Dataset]:
        size = 2 * PAIRS_PER_PART
        return (with_fields(dataset, uses=dataset.uses[n : n + size]) for n in range(0, len(dataset.uses), size))
