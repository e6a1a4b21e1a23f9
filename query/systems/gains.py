"""Whether fitting a system to some gold beats the system that it starts from."""

from typing import NamedTuple

import numpy as np

from ctxsim.query.api.errors import InputError
from ctxsim.query.store.database import fetch_rows
from ctxsim.query.store.reading import Snapshot
from ctxsim.query.systems.intervals import resampling_of
from ctxsim.query.systems.predictions import predict
from ctxsim.query.systems.protocols import FOLDS
from ctxsim.query.systems.recipes import Learned, Mix, System, built_in_system
from ctxsim.query.systems.runs import prepare_run

# Those that need no thresholds, and are blind to the scale, which a fit always improves.
METRICS = ("auc", "spearman")


class Gain(NamedTuple):
    is_clear: bool
    verdict: str


def gain_of_learning(snapshot: Snapshot, system: System, table: str, dataset: str, allow_missing: bool) -> Gain:
    """`table` is the language under which the system has its recipe."""
    connection, contents, recipe = snapshot.connection, snapshot.contents, system.recipes[table]
    assert isinstance(recipe, Learned)
    lender = system.lenders.get(table)
    start = built_in_system(lender) if lender else None
    start = start or System("its starting weights", {table: Mix(recipe.terms)})
    unknown = f"It is not known whether it does better than {start.name}: {dataset} has"
    if snapshot.manifest.datasets[dataset].rated < FOLDS:
        return Gain(False, f"{unknown} too few rated items to cross-validate.")
    gold = contents.dataset(dataset).gold()
    items, slots = np.indices(gold.shape).reshape(2, -1) + 1
    try:
        for name, one in (("fitted", system), ("unfitted", start)):
            run = prepare_run(connection, contents, one, dataset, [], allow_missing)
            sims = predict(connection, contents, run).sims
            connection.register(name, {"item": items, "slot": slots, "sim": sims.ravel(), "gold": gold.ravel()})
    except InputError as error:
        return Gain(False, f"It could not be compared with {start.name} in folds by word pair. {error}")

    scores = {row["metric"]: row for row in fetch_rows(connection, "FROM paired('fitted', 'unfitted')")}
    score = next(scores[metric] for metric in METRICS if metric in scores)
    caveat = resampling_of(connection, "fitted").caveat
    if score["difference"] is None:
        return Gain(False, f"{unknown} gold or scores that do not vary.")
    figures = f"cross-validated {score['metric']} is {score['value_a']:.3f} against {score['value_b']:.3f}"
    if caveat or score["ci_low"] is None:
        figures += f", and {dataset} has {caveat or 'no interval'}"
    else:
        figures += f", and the gain's 95% interval is {score['ci_low']:+.3f} to {score['ci_high']:+.3f}"
    if not caveat and (score["ci_low"] or 0) > 0:
        return Gain(True, f"It does better than {start.name}: {figures}.")
    return Gain(False, f"It does no better than {start.name}, as far as can be told: {figures}.")
