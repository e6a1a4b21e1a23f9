"""`ctxsim learn`: a system fitted to some gold, and whether it beats the one that it starts from."""

import logging
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from msgspec.structs import replace

from ctxsim.query.arguments import Row
from ctxsim.query.errors import InputError
from ctxsim.query.output.overwriting import write_outputs
from ctxsim.query.similarity.metrics import FOLDS, rated_item_keys, resampling_of
from ctxsim.query.similarity.systems.predictions import fit_on, predict
from ctxsim.query.similarity.systems.recipes import (
    ANY_LANGUAGE,
    Learned,
    Mix,
    System,
    built_in_names,
    built_in_system,
    models_of,
)
from ctxsim.query.similarity.systems.registry import load_system
from ctxsim.query.similarity.systems.runs import prepare_run
from ctxsim.query.store.database import fetch_rows
from ctxsim.query.store.reading import Snapshot

log = logging.getLogger(__name__)

# Those that need no thresholds, and are blind to the scale, which a fit always improves.
METRICS = ("auc", "spearman")


class Gain(NamedTuple):
    is_clear: bool
    verdict: str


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
    gain = _gain_of_learning(snapshot, system, table, dataset, allow_missing)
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


def _gain_of_learning(snapshot: Snapshot, system: System, table: str, dataset: str, allow_missing: bool) -> Gain:
    """`table` is the language under which the system has its recipe."""
    connection, contents, recipe = snapshot.connection, snapshot.contents, system.recipes[table]
    assert isinstance(recipe, Learned)
    lender = system.lenders.get(table)
    start = built_in_system(lender) if lender else None
    start = start or System("its starting weights", {table: Mix(recipe.terms)})
    undecided = f"It is not known whether it does better than {start.name}: {dataset} has"
    if snapshot.manifest.datasets[dataset].rated < FOLDS:
        return Gain(False, f"{undecided} too few rated items to cross-validate.")
    gold = contents.dataset(dataset).gold()
    items, slots = np.indices(gold.shape).reshape(2, -1) + 1
    try:
        for name, compared in (("fitted", system), ("unfitted", start)):
            run = prepare_run(connection, contents, compared, dataset, [], allow_missing)
            sims = predict(connection, contents, run).sims
            connection.register(name, {"item": items, "slot": slots, "sim": sims.ravel(), "gold": gold.ravel()})
    except InputError as error:
        return Gain(False, f"It could not be compared with {start.name} in folds by word pair. {error}")

    scores = {row["metric"]: row for row in fetch_rows(connection, "FROM paired('fitted', 'unfitted')")}
    score = next(scores[metric] for metric in METRICS if metric in scores)
    caveat = resampling_of(connection, "fitted").caveat
    if score["difference"] is None:
        return Gain(False, f"{undecided} gold or scores that do not vary.")
    figures = f"cross-validated {score['metric']} is {score['value_a']:.3f} against {score['value_b']:.3f}"
    if caveat or score["ci_low"] is None:
        figures += f", and {dataset} has {caveat or 'no interval'}"
    else:
        figures += f", and the gain's 95% interval is {score['ci_low']:+.3f} to {score['ci_high']:+.3f}"
    if not caveat and (score["ci_low"] or 0) > 0:
        return Gain(True, f"It does better than {start.name}: {figures}.")
    return Gain(False, f"It does no better than {start.name}, as far as can be told: {figures}.")
