"""`ctxsim index info`."""

from ctxsim.query.api.arguments import Row, layer_ranges
from ctxsim.query.store.manifest import Coverage, Manifest, ModelEntry


def summary(manifest: Manifest) -> list[Row]:
    """A row for each data set and model."""
    rows = []
    for name, entry in manifest.datasets.items():
        about = {"dataset": name, "lang": entry.lang, "items": entry.items, "slots": entry.slots, "rated": entry.rated}
        about |= {} if entry.items else {"uses": entry.uses}
        if search := entry.reading.search:
            about |= {"words": "all" if search.all_words else len(search.words), "max_uses": search.cap}
            about |= {"seed": search.seed or 0} | ({"min_count": search.least_count} if search.all_words else {})
            about |= {name: value for name in ("pos", "tagger", "metadata") if (value := getattr(search, name))}
        models = {model: found for model, found in manifest.models.items() if name in found.datasets}
        for model, found in models.items():
            state = "ready" if model in manifest.ready_models(name) else "unfinished"
            own = {"model": model, "state": state, "senses": manifest.largest_k(model, name)}
            rows.append(about | own | _provenance(found, found.datasets[name]) | {"wordnet": entry.wordnet})
        if not models:
            rows.append(about | {"model": None, "state": "unfinished"})
    return rows


def _provenance(model: ModelEntry, coverage: Coverage) -> Row:
    return {
        "layers": layer_ranges(model.layers),
        "keep": coverage.keep,
        "precision": model.precision,
        "cut_texts": coverage.cut_texts,
        "unknown_targets": coverage.unknown_targets,
        "width": model.width,
        "revision": model.revision,
        "device": model.device,
        "libraries": ", ".join(f"{library} {version}" for library, version in model.libraries.items()),
        "gloss_template": coverage.gloss_template,
        "sense_space": coverage.space,
    } | unusual_settings(model)


def unusual_settings(model: ModelEntry) -> Row:
    """Those that bear on its vectors, where it has any."""
    others = ", ".join(one for one in model.computed_in if one != model.precision)
    settings = {"also_computed_in": others, "marks": model.marks, "prefix": model.prefix}
    return {name: value for name, value in settings.items() if value}
