"""`ctxsim learn`: a fitted combiner, written as a system that needs no gold."""

from pathlib import Path

import msgspec
from msgspec.structs import replace

from ctxsim.query.api.errors import InputError
from ctxsim.query.store.files import write_output
from ctxsim.query.store.reading import Snapshot
from ctxsim.query.systems.predictions import fit_on
from ctxsim.query.systems.protocols import rated_item_keys
from ctxsim.query.systems.recipes import ANY_LANGUAGE, Learned
from ctxsim.query.systems.registry import load_system
from ctxsim.query.systems.runs import prepare_run
from ctxsim.query.systems.versions import plain_names


def learn(snapshot: Snapshot, out: Path, dataset: str | None, name: str, allow_missing: bool) -> None:
    if out.suffix != ".toml" or out.stem in plain_names():
        raise InputError(
            f"{out} cannot name a system. Use a .toml file named unlike the built-in ones, such as mine.toml."
        )
    connection, contents, dataset = snapshot.connection, snapshot.contents, snapshot.manifest.paired_dataset(dataset)
    system = load_system(name, snapshot.manifest)
    recipe = prepare_run(connection, contents, system, dataset, [dataset], allow_missing).recipe
    if not isinstance(recipe, Learned):
        raise InputError(f'{system.name} has nothing to fit. Use --system learned, or a recipe with kind = "learned".')
    fitted = replace(fit_on(connection, contents, recipe, dataset), trained_on=rated_item_keys(connection, dataset))
    lang = snapshot.manifest.datasets[dataset].lang
    content = {
        "description": f"{system.name}, fitted on {dataset}, and on the scale of its gold.",
        lang if lang in system.recipes else ANY_LANGUAGE: fitted,
    }
    write_output(out, msgspec.toml.encode(content))
