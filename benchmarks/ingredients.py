"""`best` on the rows that played no part in choosing it, and what each of its ingredients adds."""

import tempfile
from pathlib import Path

import msgspec
import numpy as np
from msgspec.structs import replace

from benchmarks.common import LANGUAGES, SUBTASKS, figure, interval
from ctxsim.query import Index
from ctxsim.query.arguments import Row
from ctxsim.query.similarity.method_names import Method
from ctxsim.query.similarity.systems.recipes import Mix, Term
from ctxsim.query.similarity.systems.registry import load_system
from ctxsim.query.store.database import fetch_rows
from ctxsim.query.store.schema import scratch_database

RELATIONS = ("antonym", "synonym", "hypernym", "path")
EVEN = "item % 2 = 0"
SIGNIFICANCE = 0.05


def paired(index: Index, dataset: str, one: np.ndarray, other: np.ndarray, rows: str) -> dict[str, Row]:
    slots = index.sql("SELECT item, slot, gold FROM slots WHERE dataset = ? ORDER BY ALL", [dataset]).fetchnumpy()
    slots["gold"] = np.ma.filled(slots["gold"], np.nan)
    with scratch_database() as connection:
        connection.register("given", slots | {"one": one.ravel(), "other": other.ravel()})
        a, b = (f"(SELECT item, slot, gold, {name} AS sim FROM given WHERE {rows})" for name in ("one", "other"))
        return {row["metric"]: row for row in fetch_rows(connection, f"WITH a AS {a}, b AS {b} FROM paired('a', 'b')")}


def even_rows(index: Index) -> list[Row]:
    rows = []
    for lang, language in LANGUAGES.items():
        query = f"WITH even AS (FROM system_of(?, 'best') WHERE {EVEN}) FROM bootstrap('even')"
        scores = {row["metric"]: row for row in index.sql(query, [f"cosimlex_{lang}"]).to_dicts()}
        rows.append({"": language, "best": " / ".join(interval(scores[metric]) for metric in SUBTASKS)})
    return rows


def _without(terms: list[Term]) -> dict[str, list[Term]]:
    """For each ingredient, the recipe without it. Models' weights keep their sum."""
    relations = [term for term in terms if Method.named(term.method).base in RELATIONS]
    vectors = [term for term in terms if term not in relations]

    def only(kept: list[Term]) -> list[Term]:
        scale = sum(term.weight for term in vectors) / sum(term.weight for term in kept)
        return [replace(term, weight=term.weight * scale) for term in kept] + relations

    variants = {f"{Path(one.model).name}, {one.method}": only([t for t in vectors if t != one]) for one in vectors}
    return variants | {"WordNet's relations": vectors}


def _predicted(index: Index, dataset: str, terms: list[Term], recipe: Mix) -> np.ndarray:
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "variant.toml")
        path.write_bytes(msgspec.toml.encode({"default": replace(recipe, terms=terms)}))
        return index.predict(path, dataset).sims


def ablation(index: Index) -> list[Row]:
    rows: dict[str, Row] = {}
    for lang, language in LANGUAGES.items():
        recipe, dataset = load_system("best").recipe(lang), f"cosimlex_{lang}"
        assert isinstance(recipe, Mix)
        whole = index.predict("best", dataset).sims
        for name, terms in _without(recipe.terms).items():
            found = paired(index, dataset, whole, _predicted(index, dataset, terms, recipe), EVEN)
            gains = (
                figure(found[metric]["difference"], signed=True) + "†" * (found[metric]["p_value"] < SIGNIFICANCE)
                for metric in SUBTASKS
            )
            row = rows.setdefault(name, {"ingredient": name} | dict.fromkeys(LANGUAGES.values(), ""))
            row[language] = " / ".join(gains)
    return list(rows.values())
