"""`ctxsim learn`: a fitted combiner, written as a system that needs no gold."""

import logging
from pathlib import Path

import msgspec
from msgspec.structs import replace

from ctxsim.query.api.arguments import Row
from ctxsim.query.api.errors import InputError
from ctxsim.query.exporting.overwriting import write_outputs
from ctxsim.query.store.reading import Snapshot
from ctxsim.query.systems.gains import gain_of_learning
from ctxsim.query.systems.predictions import fit_on
from ctxsim.query.systems.protocols import rated_item_keys
from ctxsim.query.systems.recipes import ANY_LANGUAGE, Learned, built_in_names, models_of
from ctxsim.query.systems.registry import load_system
from ctxsim.query.systems.runs import prepare_run

log = logging.getLogger(__name__)


def learn(snapshot: Snapshot, out: Path, dataset: str | None, name: str, allow_missing: bool) -> Row:
    if out.suffix != ".toml" or out.stem in built_in_names():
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
    table = lang if lang in system.recipes else ANY_LANGUAGE
    gain = gain_of_learning(snapshot, system, table, dataset, allow_missing)
    description = f"{system.name}, fitted on {dataset}, and on the scale of its gold. {gain.verdict}"
    write_outputs({out: msgspec.toml.encode({"description": description, table: fitted})})
    if not gain.is_clear:
        log.warning("%s", gain.verdict)
    return {
        "file": str(out),
        "system": system.name,
        "dataset": dataset,
        "is_better": gain.is_clear,
        "verdict": gain.verdict,
        "models": models_of(fitted),
    }
