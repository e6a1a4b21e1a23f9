"""Models that need more than AutoModel and a target's tokens, and models that cannot be had."""

import json
import shutil
import threading
from contextlib import nullcontext
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import huggingface_hub
import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file
from scipy.spatial import distance

from ctxsim.indexer import build, load, neighbours
from ctxsim.indexer.encoders import alignment, handling
from ctxsim.indexer.encoders.encoder import Encoder
from ctxsim.indexer.encoders.jobs import ModelRequest
from ctxsim.indexer.encoders.networks.padded import PaddedNetwork
from ctxsim.indexer.spaces.library import is_space_of
from ctxsim.query import InputError, ModelError
from ctxsim.query.records.targets import Target
from tests.indexer.test_encoders import assert_close, encode
from tests.support import ONE_SLOT, all_scores, write_table
from tests.tiny_models import UNUSUAL, PlainLoop, byte_level, save_model

TARGETS = [Target("The star rose.", (4, 8)), Target("Light came from a far star", (0, 5))]
TEXT = {"vocab_size": 1024, "hidden_size": 32, "num_hidden_layers": 2, "intermediate_size": 48}
TEXT |= {"num_attention_heads": 2, "num_key_value_heads": 2, "head_dim": 16}
VISION = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
BOTH = {"text_config": TEXT, "vision_config": VISION | {"image_size": 28, "patch_size": 14}, "mm_tokens_per_image": 4}
LINEAR = {"layer_types": ["linear_attention", "full_attention"], "linear_num_key_heads": 2, "linear_num_value_heads": 2}
WRAPPED = {
    "T5EncoderModel": {"vocab_size": 1024, "d_model": 32, "d_kv": 16, "d_ff": 48, "num_layers": 2, "num_heads": 2},
    "Gemma3ForConditionalGeneration": BOTH,
    "T5Gemma2ForConditionalGeneration": {"encoder": BOTH, "decoder": TEXT},
    "Qwen3_5ForConditionalGeneration": {
        "text_config": TEXT | LINEAR,
        "vision_config": {"depth": 1, "hidden_size": 16, "intermediate_size": 16, "num_heads": 2},
    },
}


@pytest.mark.parametrize("kind", WRAPPED)
@torch.no_grad()
def test_a_text_encoder_inside_another_model_gives_its_own_vectors(kind):
    torch.manual_seed(0)
    architecture = getattr(transformers, kind)
    model = architecture(architecture.config_class(**WRAPPED[kind])).eval()
    model.save_pretrained("model")
    byte_level().save_pretrained("model")
    tokenizer = transformers.AutoTokenizer.from_pretrained("model")
    network = model.get_encoder() if kind.startswith("T5") else model
    for target, found in zip(TARGETS, encode(Encoder(ModelRequest("model", device="cpu")), TARGETS), strict=True):
        lead = ". " if target.span[0] == 0 and not kind.startswith("T5") else ""
        tokens = tokenizer(lead + target.text, return_tensors="pt")
        own = sorted({tokens.char_to_token(len(lead) + position) for position in range(*target.span)})
        states = network(input_ids=tokens["input_ids"], output_hidden_states=True).hidden_states
        assert_close(found, torch.cat(states)[:, own].mean(dim=1))


def as_sentence_transformer(model, folder, subfolder="", pooling="mean_tokens", more=()):
    shutil.copytree(model, Path(folder, subfolder))
    modules = [(subfolder, "Transformer"), ("1_Pooling", "Pooling"), *more]
    files = {
        "modules.json": [{"path": path, "type": f"sentence_transformers.models.{kind}"} for path, kind in modules],
        Path(subfolder, "sentence_bert_config.json"): {"max_seq_length": 40},
        "1_Pooling/config.json": {"pooling_mode_max_tokens": False, f"pooling_mode_{pooling}": True},
    }
    Path(folder, "1_Pooling").mkdir()
    for name, content in files.items():
        Path(folder, name).write_text(json.dumps(content))
    return folder


def test_a_model_in_a_sub_folder_is_found_and_known_by_its_weights(models):
    one, other = (
        Encoder(ModelRequest(as_sentence_transformer(models[kind], kind, "0_Transformer"), device="cpu"))
        for kind in ("xlm-roberta", "mpnet")
    )
    assert_close(encode(one, TARGETS)[0], PlainLoop(models["xlm-roberta"])(TARGETS[0].text, *TARGETS[0].span))
    assert one.facts.revision != other.facts.revision


@pytest.mark.parametrize(
    ("folder", "marks", "pooling"),
    [("xl-lexeme", None, "mean_tokens"), ("XL-DURel", None, "mean_tokens"), ("mine", "[ ]", "cls_token")],
)
def test_marked_vectors_equal_a_plain_loop(runner, models, folder, marks, pooling):
    uses = [
        ("The ", "star", " rose."),
        ("", "Light", " came"),
        ("the " * 50, "star", " of old"),
        ("a " * 9, "b", " of" * 70),
    ]
    name, plain = as_sentence_transformer(models["xlm-roberta"], folder, pooling=pooling), PlainLoop(folder)
    rows = [{"context": f"{left}<b>{word}</b>{right}"} for left, word, right in uses]
    index = build(rows, models=name, marks=marks, senses=0)
    opening, closing = (marks or "<t> </t>").split()
    for (left, word, right), found in zip(uses, index.vectors()[0], strict=True):
        before, after = plain.tokenizer.tokenize(left), plain.tokenizer.tokenize(right)
        middle = [token for piece in (opening, word, closing) for token in plain.tokenizer.tokenize(piece)]
        if len(before + middle + after) > 38:
            half = (38 - len(middle)) // 2
            before, after = before[-half:], after[:half]
        ids = plain.tokenizer.convert_tokens_to_ids(["<s>", *before, *middle, *after, "</s>"])
        assert_close(found, plain.of_ids(ids, [0] if pooling == "cls_token" else slice(None))[-1])
    with load(model=name, marks=marks) as scorer:
        assert_close(scorer.vectors(rows), index.vectors()[0])
    assert neighbours(rows[0]["context"])[0]["similarity"] == pytest.approx(1, abs=1e-4)
    assert build().info()[0]["marks"] == f"{opening} {closing}"


def test_change_reads_a_marked_models_own_output(runner, models):
    rows = [{"context": f"The <b>star</b> {'rose' if n < 6 else 'sang'} {n} times.", "era": n // 6} for n in range(12)]
    index = build(rows, models=as_sentence_transformer(models["xlm-roberta"], "xl-lexeme"), senses=0)
    early, late = np.array(index.vectors()[0], float).reshape(2, 6, -1)
    [row] = index.change(by="era")
    assert row["pairwise"] == pytest.approx(distance.cdist(early, late, "cosine").mean(), rel=0.01)
    assert index.sql("SELECT method FROM cluster_models").fetchall() == [("output",)]


@pytest.mark.parametrize(
    ("options", "cause"), [({"pooling": "max_tokens"}, "max"), ({"more": [("2", "Dense")]}, "Dense")]
)
def test_a_marked_model_that_pools_otherwise_is_refused(models, options, cause):
    with pytest.raises(ModelError, match=cause):
        Encoder(ModelRequest(as_sentence_transformer(models["xlm-roberta"], "xl-lexeme", **options)))


def test_a_model_built_without_its_marks_keeps_its_scores_and_warns(runner, models, caplog):
    data, name = write_table(Path("a.tsv"), ONE_SLOT), shutil.copytree(models["xlm-roberta"], "xl-lexeme")
    before = all_scores(build(data, models=name, marks="", senses=0))
    caplog.clear()
    assert all_scores(build(data, models=name, senses=0)) == before
    assert "--marks '<t> </t>'" in caplog.text
    assert all_scores(build(data, models=name, marks="<t> </t>", senses=0)) != pytest.approx(before, abs=0.01)


@pytest.mark.parametrize("options", [{"marks": "<t>", "models": "a"}, {"prefix": ". ", "systems": "auxbert"}])
def test_bad_framing_is_refused(options):
    with pytest.raises(InputError, match="--marks"):
        build("a.tsv", **options)


@pytest.mark.slow
def test_a_first_word_gets_a_usable_vector(runner):
    pairs = [("<b>Music</b> calms me.", "<b>Water</b> boils fast."), ("<b>Music</b> calms me.", "<b>Songs</b> do.")]
    model = "distilbert/distilgpt2"
    index = build(pairs, models=model, layers=[3], senses=0)
    unrelated, related = index.sql("SELECT sim FROM measure_of('data', ?, 3) ORDER BY item", [model]).fetchall()
    assert unrelated < related < (0.95,)


@pytest.mark.parametrize(("prefix", "first", "later"), [("", ". ", ""), ("so ", "so ", "so ")])
def test_only_a_target_with_nothing_before_it_is_read_after_a_full_stop(models, prefix, first, later):
    text, plain = "Light came from a star", PlainLoop(models["gpt2"])
    targets = [Target(text, (0, 5)), Target(text, (18, 22)), Target(text, (0, 15), may_be_trimmed=True)]
    found = encode(Encoder(ModelRequest(models["gpt2"], device="cpu", prefix=prefix)), targets)
    for vectors, (_, (start, end), *_), before in zip(found, targets, (first, later, first), strict=True):
        assert_close(vectors, plain.of_ids(*plain.positions(before + text, len(before) + start, len(before) + end)))


@pytest.mark.parametrize("kind", UNUSUAL)
def test_experts_and_models_that_read_their_padding_equal_a_plain_loop(kind):
    name, targets = save_model(kind, "model"), [*TARGETS, Target("A far star", (6, 10)), Target("A old star", (6, 10))]
    encoder, plain = Encoder(ModelRequest(name, device="cpu")), PlainLoop(name)
    assert_close(encode(encoder, targets), [plain(target.text, *target.span) for target in targets])
    assert encoder.facts.left_to_right == (kind in ("mixtral", "qwen3_moe"))
    if kind != "fnet":  # It cannot run in half precision.
        halved = Encoder(ModelRequest(name, device="cpu", precision="bfloat16"))
        assert halved.facts.handling == encoder.facts.handling


def test_rounding_is_not_taken_for_reading_ahead(models, monkeypatch):
    """Whether a real mixture of experts rounds otherwise depends on the processor."""

    def rounding(network, batch, top, states=PaddedNetwork.states):
        return [layer + 1e-6 * torch.randn_like(layer) for layer in states(network, batch, top)]

    monkeypatch.setattr(PaddedNetwork, "states", rounding)
    assert Encoder(ModelRequest(models["gpt2"], device="cpu")).facts.left_to_right


def test_a_model_that_reads_little_ahead_is_known_to_in_half_precision():
    torch.manual_seed(0)
    transformers.BertModel(transformers.BertConfig(**TEXT)).save_pretrained("model")
    byte_level().save_pretrained("model")
    assert not Encoder(ModelRequest("model", device="cpu", precision="bfloat16")).facts.left_to_right


@pytest.mark.parametrize("has_base", [False, True])
def test_an_adapter_is_refused(models, has_base):
    shutil.copytree(models["bert"], "tuned", ignore=None if has_base else shutil.ignore_patterns("config.json"))
    Path("tuned/adapter_config.json").write_text('{"peft_type": "LORA"}')
    with pytest.raises(ModelError, match="PEFT adapter.*merge_and_unload"):
        Encoder(ModelRequest("tuned"))


@pytest.mark.parametrize(
    ("weight", "is_refused"),
    [
        ("encoder.layer.0.attention.self.distance_embedding.weight", True),
        ("encoder.layer.2.attention.self.query.lora_A.default.weight", True),
        ("encoder.layer.0.attention.self.masked_bias", False),
        ("classifier.weight", False),
    ],
)
@pytest.mark.parametrize("prefix", ["", "bert."])
def test_weights_that_a_block_would_leave_unused_are_refused(models, prefix, weight, is_refused):
    file = Path(shutil.copytree(models["bert"], "model"), "model.safetensors")
    weights = load_file(Path(models["bert"], file.name)) | {weight: torch.ones(2, 2)}
    save_file({prefix + name: tensor for name, tensor in weights.items()}, file, {"format": "pt"})
    with pytest.raises(ModelError, match=f"another model.*{weight}") if is_refused else nullcontext():
        Encoder(ModelRequest("model", device="cpu"))


@pytest.mark.parametrize(("kind", "steps"), [("xlm-roberta", ["lower case"]), ("bert", [])])
def test_a_sentence_transformer_that_asks_for_lower_case_gets_it(models, kind, steps):
    as_sentence_transformer(models[kind], "model")
    Path("model/sentence_bert_config.json").write_text('{"do_lower_case": true}')
    encoder = Encoder(ModelRequest("model", device="cpu"))
    # İ is two characters in lower case.
    assert_close(encode(encoder, [Target("İ The STAR", (6, 10))])[0], PlainLoop("model")("i\u0307 the star", 7, 11))
    assert encoder.facts.handling == steps


def test_a_folder_with_another_pooling_is_encoded_again(runner, models):
    rows, name = [{"context": "A <b>star</b>"}], as_sentence_transformer(models["xlm-roberta"], "xl-lexeme")
    by_mean = build(rows, models=name, senses=0).vectors()[0]
    runner.reset()
    build()
    assert runner.loaded == []
    Path(name, "1_Pooling/config.json").write_text('{"pooling_mode": "cls"}')
    by_first = build(rows, models=name, senses=0, index="fresh").vectors()[0]
    assert_close(build().vectors()[0], by_first)
    assert not np.allclose(by_first, by_mean, atol=0.01)


def build_as_earlier(monkeypatch, *arguments, **options):
    """With no lead, and no step recorded."""
    with monkeypatch.context() as patch:
        patch.setattr(alignment, "LEAD", "")
        patch.setattr(Encoder, "_handling", lambda encoder, behaviour: [])
        patch.setattr(handling, "of_stored", lambda built: ())
        return build(*arguments, **options)


def test_first_words_of_an_earlier_index_are_kept_and_never_mixed_with_new_ones(runner, models, monkeypatch):
    rows, options = [{"context": "<b>Light</b> came"}], {"models": models["gpt2"], "senses": 0}
    plain = PlainLoop(models["gpt2"])
    build_as_earlier(monkeypatch, rows, **options)
    assert_close(build(rows, **options).vectors()[0][0], plain.of_ids(*plain.positions("Light came", 0, 5))[-1])
    with pytest.raises(ModelError, match="cannot be compared.*index remove"):
        neighbours("<b>Light</b> went")
    index = build([{"context": "A <b>star</b>"}], name="more", **options)
    assert_close(index.vectors(dataset="data")[0][0], plain(". Light came", 2, 7)[-1])
    assert index.verify() == []


@pytest.mark.parametrize("kind", ["marked", "decoder with a start token"])
def test_an_earlier_index_whose_vectors_are_todays_is_only_added_to(runner, models, monkeypatch, kind):
    if kind == "marked":
        name = as_sentence_transformer(models["xlm-roberta"], "xl-lexeme", pooling="cls_token")
    else:
        name = save_model("mixtral", "model")
    build_as_earlier(monkeypatch, [{"context": "<b>Light</b> came"}], models=name, senses=0)
    runner.reset()
    build([{"context": "A <b>star</b>"}], name="more", models=name, senses=0)
    assert [target.text for target in runner.encoded] == ["A star"]


def space_fitted_to(facts):
    about = SimpleNamespace(revision=facts.revision, signature=facts.signature)
    return SimpleNamespace(about=about, width=facts.width)


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_a_copy_has_a_models_space_in_any_precision_and_a_lightly_tuned_one_does_not(models, precision):
    space = space_fitted_to(Encoder(ModelRequest(models["bert"], device="cpu")).facts)
    for name, factor in (("copy", 1), ("tuned", 1.01)):
        Path(shutil.copytree(models["bert"], name), "notes.txt").write_text("This gives it another revision.")
        weights = load_file(Path(models["bert"], "model.safetensors"))
        weights["encoder.layer.2.output.LayerNorm.weight"] *= factor
        save_file(weights, Path(name, "model.safetensors"), {"format": "pt"})
        facts = Encoder(ModelRequest(name, device="cpu", precision=precision)).facts
        assert is_space_of(space, facts) == (name == "copy")


def test_a_space_that_was_fitted_without_the_lead_is_not_taken(models, monkeypatch):
    facts = Encoder(ModelRequest(models["gpt2"], device="cpu")).facts
    monkeypatch.setattr(Encoder, "_handling", lambda encoder, behaviour: [])
    assert is_space_of(space_fitted_to(facts), facts)
    assert not is_space_of(space_fitted_to(Encoder(ModelRequest(models["gpt2"], device="cpu")).facts), facts)


class Refusing(BaseHTTPRequestHandler):
    ANSWERS = {"gated": (401, "GatedRepo"), "absent": (404, "RepoNotFound"), "barred": (403, "")}

    def do_HEAD(self):
        status, code = self.ANSWERS.get(self.path.split("/")[2], (404, ""))
        self.send_response(status)
        self.send_header("X-Error-Code", code)
        self.send_header("Content-Length", "0")
        self.end_headers()

    do_GET = do_HEAD


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("a/gated", "it is gated.*hf auth login"),
        ("a/absent", "no folder has that name, and no model on the hub"),
        ("a/barred", "status 403"),
        ("a/offline", "not in the cache, and HF_HUB_OFFLINE is set"),
        ("a/unplugged", "not in the cache, and the hub cannot be reached"),
        ("./models/mine", "no folder has that name. Check the path"),
        (".", "it has no config.json"),
    ],
)
def test_a_model_that_cannot_be_had_gets_its_true_cause(monkeypatch, tmp_path, name, cause):
    with ThreadingHTTPServer(("127.0.0.1", 0), Refusing) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        settings = {
            "ENDPOINT": address,
            "HUGGINGFACE_CO_URL_TEMPLATE": address + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(tmp_path / "cache"),
            "HF_HUB_OFFLINE": name == "a/offline",
        }
        for setting, value in settings.items():
            monkeypatch.setattr(huggingface_hub.constants, setting, value)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr("time.sleep", lambda seconds: None)
        huggingface_hub.close_session()
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        if name == "a/unplugged":
            server.shutdown()
            server.server_close()
        try:
            with pytest.raises(ModelError, match=cause):
                Encoder(ModelRequest(name))
        finally:
            server.shutdown()
            huggingface_hub.close_session()
