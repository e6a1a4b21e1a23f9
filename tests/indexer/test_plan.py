"""The build's policy, as a table of cases. Nothing here touches a disk or a model."""

import copy

import pytest
from msgspec.structs import replace

from ctxsim.indexer.building.plan import EncodeModel, LookUp, Role, StoreDataset, Survey, plan_build
from ctxsim.indexer.building.request import Request
from ctxsim.query import InputError
from ctxsim.query.store.manifest import Coverage, DatasetEntry, Manifest, ModelEntry
from ctxsim.query.store.origins import Reading
from ctxsim.query.systems.recipes import Mix, System, Term, built_in_system

BERT, MBERT = "google-bert/bert-base-uncased", "google-bert/bert-base-multilingual-uncased"
REQUIRED, OPTIONAL, NEVER = LookUp.REQUIRED, LookUp.OPTIONAL, LookUp.NEVER
ALL = (0, 1, 2)


def dataset(lang, k):
    return DatasetEntry("id", "records", "inputs", lang, 2, 1, 1, 0, "file", Reading("file"), k)


def model(layers=ALL, precision="float32", **datasets):
    return ModelEntry("r1", precision, list(layers), 2, 8, False, "cpu", {}, datasets)


def system(name, method):
    return System("mine", {"default": Mix([Term(name, 1, method)])})


def load(name, glosses, precision="auto", layers=None, role=Role.ASKED):
    return EncodeModel(name, glosses, None, precision, layers, role)


def keep(name, glosses, precision="float32", layers=ALL, role=Role.ASKED):
    return EncodeModel(name, glosses, "r1", precision, layers, role)


EMPTY = Manifest()
# `a` has three senses a word under m, and none under n, which keeps one layer in int8.
BUILT = Manifest(
    datasets={"a": dataset("en", 3)},
    models={"m": model(a=Coverage("id", True)), "n": model((2,), "int8", a=Coverage("id", False))},
)
WITHOUT_SENSES = Manifest(datasets={"a": dataset("hr", 0)}, models={"m": model(a=Coverage("id", False))})
KILLED = Manifest(datasets={"a": dataset("en", 5)}, models={"m": model(a=Coverage(None, True))})
M, N = keep("m", {"a": True}), keep("n", {"a": False}, "int8", (2,))
UPKEEP_M, UPKEEP_N = M._replace(role=Role.UPKEEP), N._replace(role=Role.UPKEEP)
EN, HR, NEW = {"a": "en"}, {"a": "hr"}, {"b": "en"}

CASES = {
    "English gets BERT by default": (EMPTY, Request(EN), [("a", 5, OPTIONAL)], [load(BERT, {"a": True})]),
    "other languages get multilingual BERT": (EMPTY, Request(HR), [("a", 5, OPTIONAL)], [load(MBERT, {"a": True})]),
    "no senses": (EMPTY, Request(EN, ["m"], k=0), [("a", 0, NEVER)], [load("m", {"a": False})]),
    "senses that are asked for are required": (
        EMPTY, Request(HR, ["m"], k=2), [("a", 2, REQUIRED)], [load("m", {"a": True})],
    ),
    "a system without senses needs no wordnet": (
        EMPTY, Request(EN, systems=[system("m", "cosine")]), [("a", 0, OPTIONAL)], [load("m", {"a": False})],
    ),
    "a system gets as many senses as it needs": (
        EMPTY, Request(HR, systems=[system("m", "path-k9")]), [("a", 9, REQUIRED)], [load("m", {"a": True})],
    ),
    "allow-missing spares a system's models, and not those named": (
        EMPTY,
        Request(HR, ["n"], [system("m", "path-k2")], allow_missing=True),
        [("a", 5, OPTIONAL)],
        [load("n", {"a": True}), load("m", {"a": True}, role=Role.OPTIONAL)],
    ),
    "a copy stands in for a system's model": (
        EMPTY,
        Request(EN, ["models/bert-base-uncased"], [built_in_system("auxbert")]),
        [("a", 5, REQUIRED)],
        [load("models/bert-base-uncased", {"a": True})],
    ),
    "another owner's model does not": (
        EMPTY,
        Request(EN, ["someone/bert-base-uncased"], [built_in_system("auxbert")]),
        [("a", 5, REQUIRED)],
        [load("someone/bert-base-uncased", {"a": True}), load(BERT, {"a": True})],
    ),
    "no arguments change nothing": (BUILT, Request(), [("a", 3, OPTIONAL)], [M, N]),
    "no arguments resume a killed build": (KILLED, Request(), [("a", 5, OPTIONAL)], [M]),
    "a file built without senses stays so": (
        WITHOUT_SENSES, Request(HR), [("a", 0, OPTIONAL)], [keep("m", {"a": False})],
    ),
    "senses are never lowered": (BUILT, Request(EN, ["m"], k=1), [("a", 3, REQUIRED)], [M, UPKEEP_N]),
    "nor taken from a model": (BUILT, Request(EN, ["m"], k=0), [("a", 3, NEVER)], [M, UPKEEP_N]),
    "more senses reach every model": (
        BUILT, Request(k=7), [("a", 7, REQUIRED)], [M, N._replace(glosses={"a": True})],
    ),
    "a new file goes under every model, as that model is": (
        BUILT,
        Request(NEW),
        [("b", 5, OPTIONAL)],
        [M._replace(glosses={"a": True, "b": True}), N._replace(glosses={"a": False, "b": True})],
    ),
    "a new model comes before upkeep": (
        BUILT,
        Request(NEW, ["o"], precision="float16", layers=[2, 1, 2]),
        [("b", 5, OPTIONAL)],
        [load("o", {"b": True}, "float16", (1, 2)), UPKEEP_M, UPKEEP_N],
    ),
    "a named model keeps its precision and gains layers": (
        BUILT, Request(models=["n"], k=0, layers=[0]), [("a", 3, NEVER)], [N._replace(layers=(0, 2)), UPKEEP_M],
    ),
    "a precision reaches only the models named": (
        BUILT,
        Request(models=["m"], k=0, precision="float16"),
        [("a", 3, NEVER)],
        [M._replace(precision="float16"), UPKEEP_N],
    ),
}  # fmt: skip


@pytest.mark.parametrize("case", CASES)
def test_the_plan(case):
    manifest, request, datasets, models = CASES[case]
    before = copy.deepcopy(manifest)
    plan = plan_build(manifest, request, Survey())
    assert plan.datasets == [StoreDataset(*step) for step in datasets]
    assert [step._replace(spaces={}, settled=frozenset()) for step in plan.models] == models
    assert manifest == before


XLM_R = "FacebookAI/xlm-roberta-large"
IN_SPACE = replace(BUILT, models={"m": model(a=Coverage("id", True, wants_space=True))})


@pytest.mark.parametrize(
    ("manifest", "asked", "spaces"),
    [
        (EMPTY, Request(EN), {BERT: {"a": [2]}}),
        (EMPTY, Request(EN, paired=["a"]), {BERT: {"a": [1, 2]}}),
        (replace(EMPTY, versions={"best": "best-2"}), Request(EN, paired=["a"]), {BERT: {"a": [1]}}),
        (EMPTY, Request(EN, systems=[built_in_system("auxbert")]), {}),
        (EMPTY, Request(EN, systems=[built_in_system("best-1")]), {}),
        (EMPTY, Request(EN, systems=[built_in_system("best-2")]), {BERT: {"a": [1]}}),
        (EMPTY, Request(EN, systems=[built_in_system("best-3")], paired=["a"]), {BERT: {"a": [1, 2]}}),
        (EMPTY, Request({"a": "hr"}, systems=[built_in_system("best-3")], paired=["a"]), {XLM_R: {"a": [2]}}),
        (BUILT, Request(), {}),
        (BUILT, Request(NEW), {}),
        (BUILT, Request(NEW, ["m"]), {"m": {"b": [2]}}),
        (IN_SPACE, Request(models=["m"]), {"m": {"a": [1]}}),
        (IN_SPACE, Request(NEW), {"m": {"a": [1], "b": [2]}}),
        (IN_SPACE, Request(NEW, ["o"]), {"m": {"a": [1]}, "o": {"b": [2]}}),
    ],
)
def test_who_gets_a_sense_space(manifest, asked, spaces):
    assert {step.name: step.spaces for step in plan_build(manifest, asked, Survey()).models if step.spaces} == spaces


def test_a_damaged_data_set_is_stored_again_in_any_build():
    plan = plan_build(BUILT, Request(NEW, ["m"]), Survey(damaged_datasets=["a"]))
    assert plan.datasets == [("b", 5, OPTIONAL), ("a", 3, OPTIONAL)]


def test_a_folder_with_other_weights_is_loaded_again():
    assert plan_build(BUILT, Request(), Survey(reweighted_models=["n"])).models == [M, load("n", {"a": False}, "int8")]


def test_a_model_that_was_never_finished_is_left_out_of_upkeep():
    manifest = replace(KILLED, datasets=KILLED.datasets | {"b": dataset("en", 0)})
    assert [step.name for step in plan_build(manifest, Request(NEW, ["o"]), Survey()).models] == ["o"]


@pytest.mark.parametrize(
    ("request_", "said"),
    [
        (Request(HR, systems=[built_in_system("auxbert")]), "auxbert is for en only"),
        (Request(EN, systems=[built_in_system("auxbert")], k=2), "needs 3 senses"),
        (Request(models=["m"], layers=[3]), "layers 0 to 2"),
        (Request(models=["own"]), "You added a measure of your own as own, cosine"),
    ],
)
def test_a_request_that_cannot_be_met(request_, said):
    with pytest.raises(InputError, match=said):
        plan_build(BUILT, request_, Survey(added_measures=[("own", "cosine"), ("m", "euclidean")]))


@pytest.mark.parametrize(
    ("request_", "survey", "settled"),
    [(Request(NEW), Survey(), {"a"}), (Request(), Survey(), set()), (Request(NEW), Survey(has_mended=True), set())],
)
def test_other_data_sets_are_left_alone_unless_something_is_mended(request_, survey, settled):
    assert [step.settled for step in plan_build(BUILT, request_, survey).models] == [settled, settled]


def test_best_3_encodes_the_papers_glosses_for_one_model_alone():
    plan = plan_build(EMPTY, Request({"a": "hr"}, systems=[built_in_system("best-3")], paired=["a"]), Survey())
    assert [(step.glosses["a"], step.only_tagged) for step in plan.models] == [
        (True, {"a"}),
        (False, set()),
        (True, set()),
    ]
