"""A run's predictions: by a mix, by weights that are fitted to gold, or by a vote."""

from dataclasses import dataclass, field

import numpy as np
from msgspec.structs import replace

from ctxsim.query.errors import InputError
from ctxsim.query.similarity.measures import stored_scorer
from ctxsim.query.similarity.metrics import FOLDS, NO_GOLD
from ctxsim.query.similarity.scorer import Scorer
from ctxsim.query.similarity.short_pairs import short_pairs
from ctxsim.query.similarity.systems.recipes import Learned, Mix, Term, Vote
from ctxsim.query.similarity.systems.resolution import mixed, mixed_for_one_word
from ctxsim.query.similarity.systems.runs import Run
from ctxsim.query.store.contents import Contents
from ctxsim.query.store.database import Connection, run_query

STORED = "SELECT sim FROM predictions WHERE dataset = ? AND model = ? AND layer = ? AND method = ? ORDER BY item, slot"


@dataclass(frozen=True)
class Prediction:
    """`sims` is (items, slots). `changes` is subtask 1 for each item, and None for one-slot items."""

    dataset: str
    sims: np.ndarray
    changes: np.ndarray | None
    protocol: str = NO_GOLD
    dev_overlap: int = 0
    missing_models: list[str] = field(default_factory=list)
    note: str = ""


def changes_of(sims: np.ndarray) -> np.ndarray | None:
    return sims[:, 1] - sims[:, 0] if sims.shape[1] == 2 else None


def predict(connection: Connection, contents: Contents, run: Run) -> Prediction:
    """The stored predictions where they are current, else new ones. Nothing is written."""
    recipe, names = run.recipe, [run.dataset, run.system]
    if connection.execute(
        "FROM system_runs WHERE dataset = ? AND system = ? AND made_from = ?", [*names, run.made_from]
    ).fetchall():
        stored = stored_prediction(connection, contents, *names)
        sims, changes = stored.sims, stored.changes
    elif isinstance(recipe, Vote):
        sims, changes = _vote(connection, contents, run, recipe)
    else:
        if isinstance(recipe, Mix):
            sims = _mix(connection, contents, run.dataset, recipe)
        else:
            sims = _learn(connection, contents, run, recipe)
        changes = changes_of(sims)
    return Prediction(run.dataset, sims, changes, run.protocol, run.dev_overlap, run.missing_models, run.note)


def stored_prediction(connection: Connection, contents: Contents, dataset: str, system: str) -> Prediction:
    query = "SELECT protocol, dev_overlap, missing_models, note FROM system_runs WHERE dataset = ? AND system = ?"
    [about] = connection.execute(query, [dataset, system]).fetchall()
    values = _fetch(connection, "system_of(?, ?)", [dataset, system])
    return Prediction(dataset, *_sims_and_changes(values, contents.manifest.datasets[dataset].slots), *about)


def _fetch(connection: Connection, source: str, parameters: list) -> np.ndarray:
    """(all slots, 2): the similarity and the change."""
    rows = run_query(connection, f"SELECT sim, change FROM {source} ORDER BY item, slot", parameters).fetchall()
    return np.array(rows, float).reshape(-1, 2)


def _sims_and_changes(values: np.ndarray, slots: int) -> tuple[np.ndarray, np.ndarray | None]:
    return values[:, 0].reshape(-1, slots), values[1::2, 1] if slots == 2 else None


def term_scores(connection: Connection, contents: Contents, dataset: str, terms: list[Term]) -> np.ndarray:
    """(items, slots, terms), from the database where it has the measure, else from the vectors."""
    scorers: dict[str, Scorer] = {}
    columns = []
    for term in terms:
        sims = connection.execute(STORED, [dataset, term.model, term.layer, term.method]).fetchnumpy()["sim"]
        if not len(sims):
            if term.model not in scorers:
                scorers[term.model] = stored_scorer(contents, dataset, term.model)
            sims = scorers[term.model].score(term.layer, term.method).sims
        columns.append(np.asarray(sims))
    return np.stack(columns, axis=1).reshape(contents.manifest.datasets[dataset].items, -1, len(terms))


def _mix(connection: Connection, contents: Contents, name: str, recipe: Mix) -> np.ndarray:
    sims = mixed(recipe, recipe.terms, term_scores(connection, contents, name, recipe.terms))
    if not recipe.same_word:
        return sims
    terms, short, pairs = recipe.same_word.terms, recipe.same_word.short, None
    if short and (topics := contents.topics(name, terms[0].model, short.model)):
        pairs = short_pairs(stored_scorer(contents, name, terms[0].model), topics)
    scores = term_scores(connection, contents, name, terms).reshape(sims.size, -1)
    of_one_word = mixed_for_one_word(recipe, terms, scores, dataset := contents.dataset(name), pairs)
    return np.where(dataset.is_of_one_word, of_one_word, sims.ravel()).reshape(sims.shape)


def fit_ridge(features: np.ndarray, gold: np.ndarray, prior: np.ndarray, penalty: float) -> tuple[np.ndarray, float]:
    """Weights and an offset, from (items, slots, terms) features and (items, slots) gold with NaN for no rating.

    The mix that `prior` gives is scaled freely, and only departures from it are penalised, so little gold does
    little harm. The changes between two slots are fitted beside the ratings.
    """
    rated = np.isfinite(gold)
    if rated.sum() < 2 or np.ptp(gold[rated]) == 0:
        raise InputError("There is too little gold to learn from. Rate more word pairs, or use --system best.")
    centre, gold_centre = features[rated].mean(axis=0), gold[rated].mean()
    rows, targets = features[rated] - centre, gold[rated] - gold_centre
    if gold.shape[1] == 2:
        both = rated.all(axis=1)
        rows = np.vstack([rows, features[both, 1] - features[both, 0]])
        targets = np.concatenate([targets, gold[both, 1] - gold[both, 0]])
    spreads = features[rated].std(axis=0)
    spreads[spreads < 1e-9] = 1
    design = np.column_stack([rows @ prior, rows / spreads])
    shrinking = np.sqrt(penalty) * np.eye(len(prior) + 1)[1:]
    solution = np.linalg.lstsq(np.vstack([design, shrinking]), np.concatenate([targets, np.zeros(len(prior))]))[0]
    weights = solution[0] * prior + solution[1:] / spreads
    return weights, float(gold_centre - centre @ weights)


def _fitted(recipe: Learned, features: np.ndarray, gold: np.ndarray) -> Mix:
    weights, offset = fit_ridge(features, gold, np.array([term.weight for term in recipe.terms]), recipe.penalty)
    return Mix([replace(term, weight=float(w)) for term, w in zip(recipe.terms, weights, strict=True)], offset)


def fit_on(connection: Connection, contents: Contents, recipe: Learned, dataset: str) -> Mix:
    return _fitted(recipe, term_scores(connection, contents, dataset, recipe.terms), contents.dataset(dataset).gold())


def _learn(connection: Connection, contents: Contents, run: Run, recipe: Learned) -> np.ndarray:
    assert run.dev
    features = term_scores(connection, contents, run.dataset, recipe.terms)
    if not run.is_in_folds:
        fitted = fit_on(connection, contents, recipe, run.dev)
        return mixed(fitted, fitted.terms, features)
    query = "SELECT fold FROM item_folds(?, k := ?) ORDER BY item"
    folds = np.asarray(connection.execute(query, [run.dataset, FOLDS]).fetchnumpy()["fold"])
    gold = contents.dataset(run.dataset).gold()
    sims = np.empty_like(gold)
    for held_out in (folds == fold for fold in np.unique(folds)):
        fitted = _fitted(recipe, features[~held_out], gold[~held_out])
        sims[held_out] = mixed(fitted, fitted.terms, features[held_out])
    return sims


def _vote(connection: Connection, contents: Contents, run: Run, recipe: Vote) -> tuple[np.ndarray, np.ndarray | None]:
    if run.is_in_folds:
        call, sources = f"cv_vote(?, k := {FOLDS}", [run.dataset]
    else:
        call, sources = "vote(?, ?", [str(run.dev), run.dataset]
    options = [recipe.r, recipe.transform, recipe.models, recipe.methods]
    values = _fetch(connection, call + ", r := ?, f := ?, models := ?, methods := ?)", [*sources, *options])
    entry = contents.manifest.datasets[run.dataset]
    if len(values) == entry.items * entry.slots:
        sims, changes = _sims_and_changes(values, entry.slots)
        if np.isfinite(sims).all() and (changes is None or np.isfinite(changes).all()):
            return sims, changes
    raise InputError(
        f"The gold of {run.dev} is too uniform or sparse to rank measures by. Name another set with --dev."
    )
