"""What a user asks to score with: a system, or one model's layer and method."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ctxsim.indexer.encoders.jobs import PRECISIONS, ModelRequest
from ctxsim.indexer.encoders.models import check_framing
from ctxsim.indexer.scoring.models import anchored
from ctxsim.indexer.tables.language_check import check_language, sides_of
from ctxsim.query.arguments import PathName, is_path, whole_number
from ctxsim.query.errors import InputError, unknown
from ctxsim.query.records.datasets import Dataset
from ctxsim.query.similarity.method_names import Method
from ctxsim.query.similarity.systems.recipes import Learned, Mix, System, Term, Vote, models_with_encoder, terms_of
from ctxsim.query.similarity.systems.registry import load_system
from ctxsim.query.wordnet.languages import language_code

# Stands for a layer that only loading the model can tell: the last, or the one that its space counts as.
USUAL_LAYER = -1


@dataclass(frozen=True)
class ScoringOptions:
    """`system` is None for one measure, whose recipe has it as its only term. `requests` are by the recipe's names."""

    recipe: Mix
    system: System | None
    requests: dict[str, ModelRequest]
    lang: str
    is_language_stated: bool
    wordnet: Path | None

    def check_language(self, origin: object, given: Dataset | Sequence[str]) -> None:
        """As a build does, refuse texts that are plainly not in the English that was assumed."""
        if not self.is_language_stated:
            for texts, lang in sides_of(given) if isinstance(given, Dataset) else [(given, self.lang)]:
                check_language(origin, texts, lang)


def scoring_options(
    *,
    system: PathName | None = None,
    model: PathName | None,
    layer: int | None = None,
    method: str | None = None,
    lang: str | None,
    wordnet: PathName | None,
    device: str,
    precision: str = "auto",
    trust_remote_code: bool = False,
    marks: str | None = None,
    prefix: str | None = None,
) -> ScoringOptions:
    """With neither a system nor a model it is `best`, and a model without a method gets the cosine."""
    given = {"system": system, "model": model, "method": method, "wordnet": wordnet, "device": device}
    for name, value in given.items():
        if value is not None and not (is_path(value) and os.fspath(value).strip()):
            raise InputError(f"{name} is {value!r:.60}. Give its name, as text.")
    if (system and model) or (not model and (layer is not None or method)):
        raise InputError("Give either --system, or --model with an optional --layer and --method.")
    if precision not in ("auto", *PRECISIONS):
        raise unknown("precision", str(precision), ("auto", *PRECISIONS))
    check_framing(marks, prefix, bool(model))
    code, chosen = language_or_english(lang), None
    if model:
        Method.named(method := method or "cosine")
        recipe = Mix([Term(os.fspath(model), USUAL_LAYER if layer is None else whole_number("layer", layer), method)])
    else:
        chosen = load_system(os.fspath(system or "best"))
        recipe = _recipe(chosen, code)
    request = ModelRequest(
        "", precision=precision, device=device, trust_remote_code=trust_remote_code, marks=marks, prefix=prefix or ""
    )
    requests = {name: anchored(replace(request, name=name)) for name in models_with_encoder(recipe)}
    return ScoringOptions(recipe, chosen, requests, code, lang is not None, Path(wordnet) if wordnet else None)


def language_or_english(lang: str | None) -> str:
    return "en" if lang is None else language_code(lang)


def _recipe(system: System, lang: str) -> Mix:
    recipe = system.recipe(lang)
    if recipe is None:
        raise InputError(f"{system.name} is for {', '.join(system.recipes)} only. Check --lang, or choose another.")
    if isinstance(recipe, Learned):
        raise InputError(
            f"{system.name} needs gold. Fit it with `ctxsim learn` and give the file that it writes, or use best."
        )
    if isinstance(recipe, Vote):
        raise InputError(
            f"{system.name} ranks its layers by gold. Build your pairs and some rated ones with `ctxsim index build "
            f"--system {system.name}`, and name the rated set with `ctxsim export --dev`. Or use best."
        )
    for term in terms_of(recipe):
        Method.named(term.method)
        whole_number(f"A layer in {system.name}", term.layer)
    return recipe
