"""The part of a build's plan that says which data sets get a model's sense space, and in which versions."""

from ctxsim.indexer.building.request import Request, name_here
from ctxsim.query.scoring.names import k_of, space_version
from ctxsim.query.store.manifest import Manifest
from ctxsim.query.systems.recipes import built_in_system, methods_of, models_of, space_versions


def wanting_space(manifest: Manifest, request: Request, model: str, asking: dict[str, str]) -> dict[str, list[int]]:
    """A model that is named gets its space, and a system's only if the recipe uses it. `asking` gives languages.

    A data set keeps the versions that it has, and gains another only for a system that uses it.
    """
    coverage = manifest.models[model].datasets if model in manifest.models else {}
    wanting = {name: set(one.space_versions) for name, one in coverage.items() if one.wants_space}
    if model in request.models or not (request.names_models or coverage):
        unasked = asking.keys() - wanting.keys()
    else:
        unasked = asking.keys() - coverage.keys() if wanting and not request.names_models else set()
    for name, lang in asking.items():
        own = wanting.get(name, set()).union(map(space_version, _methods(manifest, request, model, lang))) - {0}
        if is_new := name in unasked and not own:
            own = {_usual_space_version(manifest, lang)}
        # Pairs have scores by `space` and `space-senses` too, unless those would cost a system more gloss contexts.
        if own and name in request.paired and (is_new or lang == "en"):
            own.add(1)
        wanting[name] = own
    return {name: sorted(own) for name, own in wanting.items() if own}


def _usual_space_version(manifest: Manifest, lang: str) -> int:
    """That of the index's `best`."""
    recipe = built_in_system("best", manifest.versions).recipe(lang)
    assert recipe
    return max(space_versions(recipe), default=1)


def _methods(manifest: Manifest, request: Request, model: str, lang: str) -> list[str]:
    """Those that the request's systems have for a model."""
    return [
        method
        for recipe in request.recipes(lang)
        for wanted in models_of(recipe)
        if name_here(manifest, request, wanted) == model
        for method in methods_of(recipe, wanted)
    ]


def is_only_tagged(manifest: Manifest, request: Request, model: str, dataset: str, asking: dict[str, str]) -> bool:
    """Outside English, a space's second version has other gloss contexts than the papers. Both would cost double."""
    before = manifest.models[model].datasets.get(dataset) if model in manifest.models else None
    if before and before.has_glosses:
        return False
    if dataset not in asking or not (request.names_models or request.k):
        return bool(before and before.has_candidates)
    if model in request.models or request.k or dataset in request.corpora or asking[dataset] == "en":
        return False
    methods = _methods(manifest, request, model, asking[dataset])
    return set(map(space_version, methods)) - {0} == {2} and not any(map(k_of, methods))
