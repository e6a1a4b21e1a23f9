"""The build's policy, as a table of cases. Nothing here touches a disk or a model."""

import copy
from dataclasses import replace as with_fields

import pytest
from msgspec.structs import replace

from ctxsim.indexer.building.options import BuildOptions
from ctxsim.indexer.building.plan import plan_build
from ctxsim.indexer.building.steps import EncodeModel, LookUp, Outline, Role, StoreDataset, Survey
from ctxsim.indexer.encoders.jobs import ModelRequest
from ctxsim.query import InputError
from ctxsim.query.records.datasets import PairKinds
from ctxsim.query.similarity.systems.recipes import Mix, System, Term, built_in_system
from ctxsim.query.store.manifest import BuildState, DatasetEntry, Manifest, ModelEntry, SystemEntry
from ctxsim.query.store.origins import Reading

BERT, MBERT = "google-bert/bert-base-uncased", "google-bert/bert-base-multilingual-uncased"
XLM_R, MPNET = "FacebookAI/xlm-roberta-large", "sentence-transformers/all-mpnet-base-v2"
MINI_LM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
REQUIRED, OPTIONAL, NEVER = LookUp.REQUIRED, LookUp.OPTIONAL, LookUp.NEVER
ALL = (0, 1, 2)
SINGLE_USES, ONE_WORD, TWO_WORDS = PairKinds(), PairKinds(of_one_word=True), PairKinds(of_two_words=True)


def dataset(lang, k):
    return DatasetEntry("id", "records", "inputs", lang, 2, 1, 1, 0, "file", Reading("file"), k)


def model(layers=ALL, precision="float32", **datasets):
    return ModelEntry("r1", precision, list(layers), 2, 8, False, "cpu", {}, datasets)


def system(name, method):
    return System("mine", {"default": Mix([Term(name, 1, method)])})


def ask(languages=None, models=(), systems=(), kinds=SINGLE_USES, **options):
    brought = {name: Outline(lang, kinds) for name, lang in (languages or {}).items()}
    return BuildOptions(models=models, **options), Survey(brought, systems)


def plan(manifest, asked, **found):
    options, survey = asked
    return plan_build(manifest, options, with_fields(survey, **found))


def with_senses_alone(step):
    senses = {name: needs.senses for name, needs in step.datasets.items()}
    return EncodeModel(with_fields(step.request, is_inherited=False), senses, step.role)


def load(name, glosses, precision="auto", layers=None, role=Role.ASKED):
    return EncodeModel(ModelRequest(name, None, precision, layers, marks=""), glosses, role)


def keep(name, glosses, precision="float32", layers=ALL, role=Role.ASKED):
    return EncodeModel(ModelRequest(name, "r1", precision, layers, marks=""), glosses, role)


EMPTY = Manifest()
# `a` has three senses a word under m, and none under n, which keeps one layer in int8.
BUILT = Manifest(
    datasets={"a": dataset("en", 3)},
    models={"m": model(a=BuildState("id", True)), "n": model((2,), "int8", a=BuildState("id", False))},
)
WITHOUT_SENSES = Manifest(datasets={"a": dataset("hr", 0)}, models={"m": model(a=BuildState("id", False))})
KILLED = Manifest(datasets={"a": dataset("en", 5)}, models={"m": model(a=BuildState(None, True))})
M, N = keep("m", {"a": True}), keep("n", {"a": False}, "int8", (2,))
UPKEEP_M, UPKEEP_N = M._replace(role=Role.UPKEEP), N._replace(role=Role.UPKEEP)
EN, HR, NEW = {"a": "en"}, {"a": "hr"}, {"b": "en"}

CASES = {
    "single uses get the tagger of best": (EMPTY, ask(EN), [("a", 5, OPTIONAL)], [load(BERT, {"a": True})]),
    "in other languages too": (EMPTY, ask(HR), [("a", 5, OPTIONAL)], [load(XLM_R, {"a": True})]),
    "pairs get all its models": (
        EMPTY, ask(EN, kinds=TWO_WORDS), [("a", 5, OPTIONAL)], [load(BERT, {"a": True}), load(MPNET, {"a": True})],
    ),
    "another language does not inherit the English ones": (
        Manifest(datasets={"a": dataset("en", 5)}, models={BERT: model(a=BuildState("id", True))}),
        ask({"b": "hr"}),
        [("b", 5, OPTIONAL)],
        [load(XLM_R, {"b": True}), keep(BERT, {"a": True}, role=Role.UPKEEP)],
    ),
    "no senses": (EMPTY, ask(EN, ["m"], k=0), [("a", 0, NEVER)], [load("m", {"a": False})]),
    "senses that are asked for are required": (
        EMPTY, ask(HR, ["m"], k=2), [("a", 2, REQUIRED)], [load("m", {"a": True})],
    ),
    "a system without senses needs no wordnet": (
        EMPTY, ask(EN, systems=[system("m", "cosine")]), [("a", 0, OPTIONAL)], [load("m", {"a": False})],
    ),
    "a system gets as many senses as it needs": (
        EMPTY, ask(HR, systems=[system("m", "path-k9")]), [("a", 9, REQUIRED)], [load("m", {"a": True})],
    ),
    "allow-missing spares a system's models, and not those named": (
        EMPTY,
        ask(HR, ["n"], [system("m", "path-k2")], allow_missing=True),
        [("a", 5, OPTIONAL)],
        [load("n", {"a": True}), load("m", {"a": True}, role=Role.OPTIONAL)],
    ),
    "a copy stands in for a system's model": (
        EMPTY,
        ask(EN, ["models/bert-base-uncased"], [built_in_system("auxbert")]),
        [("a", 5, REQUIRED)],
        [load("models/bert-base-uncased", {"a": True})],
    ),
    "another owner's model does not": (
        EMPTY,
        ask(EN, ["someone/bert-base-uncased"], [built_in_system("auxbert")]),
        [("a", 5, REQUIRED)],
        [load("someone/bert-base-uncased", {"a": True}), load(BERT, {"a": True})],
    ),
    "no arguments change nothing": (BUILT, ask(), [("a", 3, OPTIONAL)], [M, N]),
    "no arguments resume a killed build": (KILLED, ask(), [("a", 5, OPTIONAL)], [M]),
    "a file built without senses stays so": (
        WITHOUT_SENSES, ask(HR), [("a", 0, OPTIONAL)], [keep("m", {"a": False})],
    ),
    "senses are never lowered": (BUILT, ask(EN, ["m"], k=1), [("a", 3, REQUIRED)], [M, UPKEEP_N]),
    "nor taken from a model": (BUILT, ask(EN, ["m"], k=0), [("a", 3, NEVER)], [M, UPKEEP_N]),
    "more senses reach every model": (
        BUILT, ask(k=7), [("a", 7, REQUIRED)], [M, N._replace(datasets={"a": True})],
    ),
    "a new file goes under every model, as that model is": (
        BUILT,
        ask(NEW),
        [("b", 5, OPTIONAL)],
        [M._replace(datasets={"a": True, "b": True}), N._replace(datasets={"a": False, "b": True})],
    ),
    "a new model comes before upkeep": (
        BUILT,
        ask(NEW, ["o"], precision="float16", layers=[2, 1, 2]),
        [("b", 5, OPTIONAL)],
        [load("o", {"b": True}, "float16", (1, 2)), UPKEEP_M, UPKEEP_N],
    ),
    "a named model keeps its precision and gains layers": (
        BUILT, ask(models=["n"], k=0, layers=[0]),
        [("a", 3, NEVER)],
        [keep("n", {"a": False}, "int8", (0, 2)), UPKEEP_M],
    ),
    "a precision reaches only the models named": (
        BUILT,
        ask(models=["m"], k=0, precision="float16"),
        [("a", 3, NEVER)],
        [keep("m", {"a": True}, "float16"), UPKEEP_N],
    ),
}  # fmt: skip


@pytest.mark.parametrize("case", CASES)
def test_the_plan(case):
    manifest, request, datasets, models = CASES[case]
    before = copy.deepcopy(manifest)
    planned = plan(manifest, request)
    assert planned.datasets == [StoreDataset(*step) for step in datasets]
    assert list(map(with_senses_alone, planned.models)) == models
    assert manifest == before


IN_SPACE = replace(BUILT, models={"m": model(a=BuildState("id", True, wants_space=True))})


@pytest.mark.parametrize(
    ("manifest", "asked", "spaces"),
    [
        (EMPTY, ask(EN), {BERT: {"a": "newest"}}),
        (EMPTY, ask(EN, systems=[built_in_system("auxbert")]), {}),
        (EMPTY, ask(EN, systems=[built_in_system("best")], kinds=TWO_WORDS), {BERT: {"a": "newest"}}),
        (EMPTY, ask(HR, systems=[built_in_system("best")], kinds=TWO_WORDS), {XLM_R: {"a": "newest"}}),
        (BUILT, ask(), {}),
        (BUILT, ask(NEW), {}),
        (BUILT, ask(NEW, ["m"]), {"m": {"b": "any"}}),
        (BUILT, ask(systems=[system("m", "space")]), {"m": {"a": "any"}}),
        (IN_SPACE, ask(models=["m"]), {"m": {"a": "any"}}),
        (IN_SPACE, ask(NEW), {"m": {"a": "any", "b": "any"}}),
        (IN_SPACE, ask(NEW, ["o"]), {"m": {"a": "any"}, "o": {"b": "any"}}),
    ],
)
def test_who_gets_a_sense_space(manifest, asked, spaces):
    found = {
        step.name: {
            name: "newest" if needs.newest_space else "any" for name, needs in step.datasets.items() if needs.space
        }
        for step in plan(manifest, asked).models
    }
    assert {name: wanted for name, wanted in found.items() if wanted} == spaces


def test_a_damaged_data_set_is_stored_again_in_any_build():
    assert plan(BUILT, ask(NEW, ["m"]), damaged_datasets=["a"]).datasets == [("b", 5, OPTIONAL), ("a", 3, OPTIONAL)]


def test_a_folder_with_other_weights_is_loaded_again():
    steps = plan(BUILT, ask(), reweighted_models=["n"]).models
    assert list(map(with_senses_alone, steps)) == [M, load("n", {"a": False}, "int8")]


def test_a_model_that_was_never_finished_is_left_out_of_upkeep():
    manifest = replace(KILLED, datasets=KILLED.datasets | {"b": dataset("en", 0)})
    assert [step.name for step in plan(manifest, ask(NEW, ["o"])).models] == ["o"]


@pytest.mark.parametrize(
    ("request_", "said"),
    [
        (ask(HR, systems=[built_in_system("auxbert")]), "auxbert is for en only"),
        (ask(EN, systems=[built_in_system("auxbert")], k=2), "needs 3 senses"),
        (ask(models=["m"], layers=[3]), "layers 0 to 2"),
        (ask(models=["own"]), "You added a measure of your own as own, cosine"),
    ],
)
def test_a_request_that_cannot_be_met(request_, said):
    with pytest.raises(InputError, match=said):
        plan(BUILT, request_, added_measures=[("own", "cosine"), ("m", "euclidean")])


@pytest.mark.parametrize(
    ("request_", "has_mended", "is_finished"), [(ask(NEW), False, True), (ask(), False, False), (ask(NEW), True, False)]
)
def test_other_data_sets_are_left_alone_unless_something_is_mended(request_, has_mended, is_finished):
    steps = plan(BUILT, request_, has_mended=has_mended).models
    assert [step.datasets["a"].is_finished for step in steps] == [is_finished, is_finished]


@pytest.mark.parametrize("systems", [[built_in_system("best")], []])
def test_outside_english_best_encodes_the_papers_glosses_for_one_model_alone(systems):
    steps = plan(EMPTY, ask(HR, systems=systems, kinds=TWO_WORDS)).models
    assert {step.name: (step.datasets["a"].senses, step.datasets["a"].only_tagged) for step in steps} == {
        XLM_R: (True, True),
        MBERT: (False, False),
        MINI_LM: (True, False),
    }


def keeping(*systems):
    """Croatian pairs of two words, under the models of `best`."""
    models = {name: model(a=BuildState("id", True)) for name in (XLM_R, MBERT, MINI_LM, "m")}
    return Manifest({"a": dataset("hr", 5)}, models=models, systems=dict.fromkeys(systems, SystemEntry()))


ONLY_XLM_R = replace(keeping("best"), models={XLM_R: model(a=BuildState("id", True))})


@pytest.mark.parametrize(
    ("manifest", "asked", "models", "topics"),
    [
        (EMPTY, ask({"b": "hr"}, kinds=ONE_WORD), {XLM_R}, [MINI_LM]),
        (EMPTY, ask(NEW, systems=[built_in_system("best")], kinds=ONE_WORD), {BERT}, [MPNET]),
        (EMPTY, ask(NEW, systems=[built_in_system("best")]), {BERT}, [MPNET]),
        (EMPTY, ask(NEW, systems=[built_in_system("learned")], kinds=ONE_WORD), {BERT, MPNET}, [MPNET]),
        (EMPTY, ask(NEW, [BERT], kinds=ONE_WORD), {BERT}, []),
        (keeping("best"), ask({"b": "hr"}, kinds=ONE_WORD), {XLM_R, "m"}, [MINI_LM]),
        (keeping("best", "baseline"), ask({"b": "hr"}, kinds=ONE_WORD), {XLM_R, MBERT, "m"}, [MINI_LM]),
        (keeping(), ask({"b": "hr"}, kinds=ONE_WORD), {XLM_R, MBERT, MINI_LM, "m"}, []),
        (ONLY_XLM_R, ask({"b": "hr"}, kinds=TWO_WORDS), {XLM_R, MBERT, MINI_LM}, [MINI_LM]),
    ],
)
def test_a_data_set_gets_only_the_models_that_it_needs(manifest, asked, models, topics):
    planned = plan(manifest, asked)
    assert {step.name for step in planned.models if "b" in step.datasets} == models
    assert [step.request.name for step in planned.topics] == topics


def test_a_file_that_gains_pairs_of_two_words_gains_their_models():
    steps = plan(ONLY_XLM_R, ask(HR, kinds=PairKinds(True, True)), stored_kinds={"a": ONE_WORD}).models
    assert [step.name for step in steps] == [XLM_R, MBERT, MINI_LM]
    assert [step.name for step in plan(ONLY_XLM_R, ask(), stored_kinds={"a": TWO_WORDS}).models] == [XLM_R]
