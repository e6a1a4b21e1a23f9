"""`best` on the rows that played no part in choosing it, and what each of its ingredients adds."""

import re
import tempfile
from pathlib import Path

import msgspec
import numpy as np
from msgspec.structs import replace

from benchmarks.common import LANGUAGES, SUBTASKS, figure
from ctxsim.query import Index
from ctxsim.query.arguments import Row
from ctxsim.query.scoring.names import Method
from ctxsim.query.store.database import fetch_rows
from ctxsim.query.store.schema import scratch_database
from ctxsim.query.systems.recipes import Mix, Term
from ctxsim.query.systems.registry import load_system

BERT_LARGE = "google-bert/bert-large-uncased"
RELATIONS = ("antonym", "synonym", "hypernym", "path")
EVEN, ODD, ALL = "item % 2 = 0", "item % 2 = 1", "true"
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
        for rival in ("baseline", "auxbert") if lang == "en" else ("baseline",):
            sims = (index.predict(system, f"cosimlex_{lang}").sims for system in ("best", rival))
            found = paired(index, f"cosimlex_{lang}", *sims, EVEN)
            row = {"": language, "against": rival}
            for column, key in (("best scores", "value_a"), ("it scores", "value_b")):
                row[column] = " / ".join(figure(found[metric][key]) for metric in SUBTASKS)
            for number, metric in enumerate(SUBTASKS, 1):
                gain, low, high = (figure(found[metric][key], True) for key in ("difference", "ci_low", "ci_high"))
                row[f"gain, subtask {number}"] = f"{gain} [{low}, {high}]"
            rows.append(row)
    return rows


def _without(terms: list[Term]) -> dict[str, list[Term]]:
    """For each ingredient, the recipe without it. Models' weights keep their sum."""
    relations = [term for term in terms if Method.named(term.method).base in RELATIONS]
    vectors = [term for term in terms if term not in relations]

    def only(kept: list[Term]) -> list[Term]:
        scale = sum(term.weight for term in vectors) / sum(term.weight for term in kept)
        return [replace(term, weight=term.weight * scale) for term in kept] + relations

    def rewritten(pattern: str, replacement: str = "") -> list[Term]:
        return [replace(term, method=re.sub(pattern, replacement, term.method)) for term in vectors] + relations

    variants = {"standardising": rewritten("std-"), "soft senses": rewritten("sense-soft.*", "cosine")}
    variants |= {f"{Path(one.model).name}, {one.method}": only([t for t in vectors if t != one]) for one in vectors}
    return variants | {one.method: [term for term in terms if term != one] for one in relations}


def _predicted(index: Index, dataset: str, terms: list[Term], recipe: Mix) -> np.ndarray:
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "variant.toml")
        path.write_bytes(msgspec.toml.encode({"default": replace(recipe, terms=terms)}))
        return index.predict(path, dataset).sims


def ablation(index: Index, lang: str) -> list[Row]:
    recipe = load_system("best").recipes[lang]
    assert isinstance(recipe, Mix)
    columns = {f"{LANGUAGES[other]}, even rows": (f"cosimlex_{other}", EVEN, SUBTASKS) for other in ("hr", "sl", "fi")}
    if lang == "en":
        columns = {"odd rows": ("cosimlex_en", ODD, SUBTASKS), "even rows": ("cosimlex_en", EVEN, SUBTASKS)}
        columns |= {"SCWS": ("scws", ALL, ("spearman",)), "WiC": ("wic_dev", ALL, ("auc",))}
    present = {row["dataset"] for row in index.info()}
    pairs = {name: (recipe.terms, terms) for name, terms in _without(recipe.terms).items()}
    if lang == "en":
        extra = Term(BERT_LARGE, 23, "mix4-std-cosine", recipe.terms[0].weight)
        pairs[f"left out: {Path(BERT_LARGE).name}, {extra.method}"] = [*recipe.terms, extra], recipe.terms
    rows = []
    for name, variants in pairs.items():
        row = {"ingredient": name}
        for column, (dataset, items, metrics) in columns.items():
            if dataset in present and (dataset.startswith("cosimlex") or not name.startswith("left out")):
                found = paired(
                    index, dataset, *(_predicted(index, dataset, terms, recipe) for terms in variants), items
                )
                stars = ["†" * (found[metric]["p_value"] < SIGNIFICANCE) for metric in metrics]
                gains = (figure(found[metric]["difference"], signed=True) for metric in metrics)
                row[column] = " / ".join(map(str.__add__, gains, stars))
        rows.append(row)
    return rows
