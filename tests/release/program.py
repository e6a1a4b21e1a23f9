"""A user's program, written against the first release: every public function, flag, view and macro.

It imports public names alone, and gets no edits but the changelog's steps. `expected.json` is what commit b6b0c83
gave for it: python tests/release/program.py tests/release/expected.json
"""

import contextlib
import io
import json
import os
import shutil
import string
import sys
import tempfile
from importlib.metadata import entry_points
from pathlib import Path

import numpy as np

from ctxsim.indexer import build, compare, evaluate
from ctxsim.query import CtxsimError, Index, InputError, ModelError, Prediction, StorageError

FIXTURE = Path(__file__).resolve().parents[1] / "fixtures" / "format-1.zip"
BANKS = "We sat on the <b>bank</b> of the river.", "The <b>bank</b> raised its rates."
GOLD = {"one.tsv": "sim\n1.5\n5\n2\n9.5\n", "two.tsv": "sim1\tsim2\n1\t2\n4\t3\n5\t9\n7\t2\n"}
LEARNED = '[default]\nkind = "learned"\npenalty = 3\nterms = [{ model = "tiny", layer = 1, method = "std-cosine" }]'
VOTE = '[default]\nkind = "vote"\nmodels = ["tiny"]\nmethods = ["cosine", "std-cosine"]\nr = 2\ntransform = "exp"'
MIX = """
description = "Two models."
[en]
offset = 1
bounds = [0, 2.5]
note = "made up"
terms = [{ model = "letters", layer = 2, method = "mix2-sense-soft-pos-k2", weight = 2 }, { model = "gone", layer = 1 }]
"""
TABLES_AND_VIEWS = """
    predictions leaderboard system_scores layer_profiles layer_averages k_sweep chosen_senses shared_items items slots
    occurrences senses sense_relations scores sense_choices system_predictions notes
"""
POOL = "by_metric := 'pearson', models := ['tiny'], methods := ['cosine', 'std-cosine']"
SOURCES = "WITH a AS (FROM system_of('two', 'mine')), b AS (FROM measure_of('two', 'tiny', 1))"
QUERIES = [
    *(f"FROM {name}" for name in TABLES_AND_VIEWS.split()),
    "SELECT * EXCLUDE (content_id, inputs_id) FROM datasets",
    "SELECT * EXCLUDE (made_from) FROM measures",
    "FROM measure_of('one', 'tiny', 1, of_method := 'sense-mean-k2')",
    "FROM system_of('two', 'mine')",
    f"FROM select_best('one', 'two', {POOL})",
    f"FROM vote('one', 'two', r := 2, f := 'sqrt', {POOL})",
    f"FROM cv_select_best('two', k := 2, seed := 1, {POOL})",
    f"FROM cv_vote('two', r := 2, f := 'square', k := 2, seed := 1, {POOL})",
    f"{SOURCES} FROM metrics('a')",
    f"{SOURCES} FROM bootstrap('a', resamples := 50, seed := 1)",
    f"{SOURCES} FROM paired('a', 'b', resamples := 50, seed := 1)",
    f"FROM vote_sweep('two', rs := [0, 2], fs := ['identity', 'log'], k := 2, {POOL})",
    "SELECT * EXCLUDE (rank) FROM dev_ranking('one', 'two')",
    "SELECT * EXCLUDE (rank) FROM fold_ranking('two', k := 2)",
    "FROM item_folds('two', k := 3, seed := 2)",
    "FROM accuracy_from('one', 'one')",
]
QUESTIONS = [
    "index info",
    "sql --file query.sql",
    "layers --dataset two --model tiny --method cosine --metric pearson --top 1",
    "layers --average",
    "vote --dataset two --model tiny --method cosine --r 2 --transform log --metric pearson --folds 2 --seed 1",
    "vote --dataset two --dev one --method cosine --predictions",
    "vote --dataset two --dev two --method cosine",
    "vote --dataset two --method cosine --folds 2 --sweep",
    "explain two 2 --model tiny --layer 0 --method sense-concat-k2",
    "neighbours two 1 --slot 2 --word 2 --model tiny --layer 1 --top 3",
    "neighbours one 1 --glosses",
    "export --out by-system --system vote.toml --dataset two --dev one --allow-missing",
    "export --out by-measure --model tiny --layer 1 --method definition-k2",
]


def command(line, *more):
    [entry] = entry_points(group="console_scripts", name="ctxsim")
    printed = io.StringIO()
    with contextlib.redirect_stdout(printed):
        try:
            entry.load()([*line.split(), *more])
        except SystemExit as ended:
            assert not ended.code, line
    return printed.getvalue()


def printed_rows(line, *more):
    return json.loads(command(line, *more, "--format", "json"))


def table(index, query):
    result = index.sql(f"FROM ({query}) ORDER BY ALL")
    return [result.columns, *map(list, result.fetchall())]


def numbers(folder):
    return {path.name: np.loadtxt(path, skiprows=1).tolist() for path in sorted(Path(folder).glob("*.tsv"))}


def fields(prediction):
    assert isinstance(prediction, Prediction)
    about = ("dataset", "protocol", "dev_overlap", "missing_models", "note")
    arrays = {"sims": prediction.sims.tolist(), "changes": prediction.changes.tolist()}
    return arrays | {name: getattr(prediction, name) for name in about}


def error_of(work, *arguments, **keywords):
    try:
        work(*arguments, **keywords)
    except CtxsimError as error:
        return next(kind.__name__ for kind in (InputError, StorageError, ModelError) if isinstance(error, kind))


def ask(path):
    """Everything that only reads an index."""
    for name, text in (GOLD | {"learned1.toml": LEARNED, "vote.toml": VOTE, "query.sql": "FROM notes"}).items():
        Path(name).write_text(text)
    index = Index(path)
    found = {query: table(index, query) for query in QUERIES}
    found |= {line: printed_rows(line, "--index", path) for line in QUESTIONS}
    found |= {folder: numbers(folder) for folder in ("by-system", "by-measure")}
    for output in ("table", "csv", "markdown", "latex"):
        query = "SELECT dataset, items / 3 AS third, 'a_b & <c>' AS text FROM datasets ORDER BY 1"
        found[output] = command("sql", query, "--index", path, "--format", output)
    found["verify"] = [index.verify(), command("index verify --index", path), index.path.name]
    found["info"] = index.info()
    found["parameters"] = index.sql("SELECT count(*) FROM items WHERE dataset = ?", parameters=["one"]).fetchall()
    for glosses in (False, True):
        array, rows = index.vectors(dataset="two", model="tiny", layer=1, glosses=glosses)
        found[f"vectors {glosses}"] = [array.tolist(), rows.columns, rows.fetchall()]
    found["predict"] = fields(index.predict("mine", "two"))
    found["tuned"] = fields(index.predict(system="learned1.toml", dataset="two", dev="one", allow_missing=True))
    written = index.export("out", system="mine", datasets=["one", "two"], dev=(), allow_missing=False)
    found["export"] = [{key: row[key] for key in row if key != "ctxsim"} for row in written]
    found["exported text"] = {file.name: file.read_text() for file in sorted(Path("out").glob("*.tsv"))}
    index.export(out="measure", model="tiny", layer=0, method="std-cosine")
    found["exported measure"] = numbers("measure")
    found["evaluate"] = evaluate(predictions="out", gold=list(GOLD), lang="en", encoding="utf-8")
    found["evaluate command"] = printed_rows("evaluate out/subtask1.zip --gold two.tsv --lang en --encoding utf-8")
    found["explain"] = index.explain(dataset="one", item=3, model="tiny", layer=1, method="sense-mean-k2")
    found["neighbours"] = index.neighbours("one", 2, slot=1, word=2, model="tiny", layer=1, glosses=False, top=4)
    index.learn(out="fitted.toml", dataset="two", system="learned1.toml", allow_missing=False)
    command("learn --out fitted1.toml --dataset one --system learned1.toml --allow-missing --index", path)
    found["learn"] = [fields(index.predict(recipe, "two")) for recipe in ("fitted.toml", "fitted1.toml")]
    saved = index.report(out="a.html", assets="a", figures="svg", tables="markdown")
    found["report"] = dict.fromkeys((file.name for file in saved), True)
    saved = command("report --out b.html --assets b --figures png --tables latex --index", path).split()
    found["report command"] = dict.fromkeys(saved, True)
    found["errors"] = [error_of(Index, "nowhere"), error_of(index.predict, "absent", "one")]
    return found


def save_model(folder):
    """A BERT that reads letters. Its weights come from numpy's frozen generator, so they are the same everywhere."""
    import tokenizers
    import torch
    import transformers

    letters = string.ascii_lowercase + string.digits + string.punctuation
    pieces = ["[PAD]", "[UNK]", *letters, *(f"##{letter}" for letter in letters)]
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordPiece({piece: n for n, piece in enumerate(pieces)}))
    tokenizer.normalizer = tokenizers.normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.BertPreTokenizer()
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, unk_token="[UNK]").save_pretrained(folder)
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 16}
    config = transformers.BertConfig(vocab_size=len(pieces), **sizes)
    model, random = transformers.BertModel(config), np.random.RandomState(0)
    with torch.no_grad():
        for _, parameter in sorted(model.named_parameters()):
            parameter.copy_(torch.tensor(random.normal(0, 0.4, parameter.shape)))
    model.save_pretrained(folder)


def change(path):
    """Everything that writes to an index, or runs a model."""
    save_model("letters")
    Path("gone").mkdir()
    Path("mix.toml").write_text(MIX)
    Path("gold.tsv").write_text("sim\n1\n8\n3\n")
    rows = [
        ("context1", "context2"),
        BANKS,
        ("A café or <b>pub</b>.", "A <b>bar</b>."),
        ("<b>Cats</b>.", "I <b>saw</b> it."),
    ]
    Path("new.tsv").write_text("".join("\t".join(row) + "\n" for row in rows), encoding="cp1252")
    index, found = Index(path), {}
    scores = "SELECT dataset, model, layer, method, item, slot, sim, gold FROM predictions WHERE dataset = '{}'"

    index.add_measure(dataset="one", sims=[0.5, 2, 1, 3], model="own", method="count", layer=4)
    index.score(methods=["mix2-cosine"], systems="vote.toml", dev="one", allow_missing=False)
    command("score --method hypernym-pos-k2 --system learned1.toml --dev one --allow-missing --index", path)
    index.score()
    found["scored"] = table(index, scores.format("one"))
    found["systems"] = table(index, "SELECT * EXCLUDE (ci_low, ci_high) FROM system_scores WHERE metric = 'pearson'")

    options = "--model letters --gold gold.tsv --name new --lang en --encoding cp1252 --senses 2 --layers 1-2"
    command(f"index build new.tsv {options} --precision float32 --device cpu --token-budget 64 --index", path)
    found["built"] = table(index, scores.format("new"))
    heard = []
    again = build(
        files="new.tsv", index=path, models=["letters"], systems="mix.toml", gold="gold.tsv", name="copy", lang="en",
        encoding="cp1252", senses=2, wordnet=None, layers=[1, 2], precision="auto", device="cpu", token_budget=64,
        ray=None, trust_remote_code=False, allow_missing=True, progress=lambda *report: heard.append(report),
    )  # fmt: skip
    found["missing"] = table(again, "SELECT dataset, system, missing_models, note FROM system_scores WHERE n = 3")
    found["shared"] = table(index, "FROM shared_items")

    index.remove(model="own")
    index.remove(dataset="copy")
    command("index remove --model letters --index", path)
    command("index remove --dataset two --index", path)
    found["left"] = [table(index, "SELECT DISTINCT dataset, model FROM measures"), table(index, "FROM notes")]
    found["sound"] = index.verify()

    found["compare"] = compare(
        text1=BANKS[0], text2=BANKS[1], system=None, model="letters", layer=1, method="sense-concat-k2",
        lemmas=["bank"], lang="en", senses=2, wordnet=None, device="cpu",
    )  # fmt: skip
    options = "--model letters --layer 2 --method cosine --lemma dog --lemma cat --lang en --senses 0 --device cpu"
    found["compare command"] = printed_rows(f"compare {options}", "<b>Dogs</b> chase <b>cats</b>.")
    return found


def main(out):
    out = Path(out).resolve()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        shutil.unpack_archive(FIXTURE, "old")
        found = {"ask": ask("old"), "change": change("old")}
    lines = (
        f'"{part}": {{\n'
        + ",\n".join(f"{json.dumps(key)}: {json.dumps(value)}" for key, value in results.items())
        + "}"
        for part, results in found.items()
    )
    out.write_text("{" + ",\n".join(lines) + "}\n")


if __name__ == "__main__":
    main(sys.argv[1])
