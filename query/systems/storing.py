"""`ctxsim learn`: a fitted combiner, written as a system that needs no gold."""

import json
from pathlib import Path

from ctxsim.query.errors import InputError
from ctxsim.query.store.files import write_output
from ctxsim.query.store.reading import Snapshot
from ctxsim.query.systems.plans import plan_system, rated_item_keys
from ctxsim.query.systems.predictions import fit_on
from ctxsim.query.systems.recipes import ANY_LANGUAGE, Learned, built_in, load_system


def learn(snapshot: Snapshot, out: Path, dataset: str | None, name: str, allow_missing: bool) -> None:
    if out.suffix != ".toml" or out.stem in built_in():
        raise InputError(
            f"{out} cannot name a system. Use a .toml file named unlike the built-in ones, such as mine.toml."
        )
    connection, contents, dataset = snapshot.connection, snapshot.contents, snapshot.manifest.dataset(dataset)
    snapshot.require_current([dataset])
    system = load_system(name, snapshot.manifest.recipes())
    recipe = plan_system(connection, contents, system, dataset, [dataset], allow_missing).recipe
    if not isinstance(recipe, Learned):
        raise InputError(f'{system.name} has nothing to fit. Use --system learned, or a recipe with kind = "learned".')
    fitted, lang = fit_on(connection, contents, recipe, dataset), snapshot.manifest.datasets[dataset].lang
    terms = (
        f"    {{ model = {_text(t.model)}, layer = {t.layer}, method = {_text(t.method)}, weight = {t.weight!r} }},"
        for t in fitted.terms
    )
    lines = [
        f"description = {_text(f'{system.name}, fitted on {dataset}, and on the scale of its gold.')}",
        f"\n[{lang if lang in system.recipes else ANY_LANGUAGE}]",
        f"offset = {fitted.offset!r}",
        *("terms = [", *terms, "]"),
        "# The items that it was fitted on. Scores on them are labelled in-sample.",
        f"trained_on = {json.dumps(rated_item_keys(connection, dataset))}\n",
    ]
    write_output(out, "\n".join(lines).encode())


def _text(value: str) -> str:
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
