from unittest.mock import Mock

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

from ctxsim.indexer.encoders.encoder import Encoder
from ctxsim.indexer.encoders.jobs import Job, ModelRequest
from ctxsim.indexer.encoders.networks import int8
from ctxsim.indexer.tables import read_dataset
from ctxsim.indexer.tables.spans import parse_marks
from ctxsim.query import InputError, ModelError
from ctxsim.query.records.targets import Target, Targets
from tests.support import EXAMPLE, cosine
from tests.tiny_models import ARCHITECTURES, DEPTH, FAMILIES, LIMIT, PlainLoop, save_model

AWKWARD = [
    "the bank by the <b>bank</b> near a bank",
    "the <b>bank</b> by the <b>bank</b>",
    "<b>Light</b> came from the <b>star</b>",
    "a well-<b>known</b> <b>river</b>-side road",
    "he ate a <b>hot dog</b> there",
    'she said ("<b>star</b>"), <b>light</b>!',
    "😀👩‍👩‍👧 so… the <b>star</b> rose",
    "a\x00b\x07c\x1b the <b>star</b> rose",
    "no\u00a0break and zero\u200bwidth\u00a0<b>star</b> rose",
    "cafe\u0301 nai\u0308ve İ ﬁ <b>star</b> and <b>cafe\u0301</b>",
    "one [SEP] two <s> three </s> <b>star</b> rose",
]


def encode(encoder, targets):
    """(targets, layers, width)"""
    shard = encoder.encode(Job(Targets.of(targets), encoder.facts.layers)).shard
    rows = {key: row for row, key in enumerate(shard.rows["key"].tolist())}
    return np.stack([shard.vectors[:, rows.get(t.key(), rows.get(t.key(cut=True)))] for t in targets]).astype(float)


def pools_of(plan):
    """For each output, its sequence and the positions that are averaged."""
    passes = plan.passes
    found = {
        row: (passes.ids[number].tolist(), passes.pools[position].tolist())
        for position, (row, number) in enumerate(zip(passes.outputs.values, passes.outputs.owners, strict=True))
    }
    return [found[row] for row in range(len(found))]


def assert_close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=2e-3, atol=2e-3)


@pytest.fixture(scope="module", params=FAMILIES)
def family(request, models):
    return Encoder(ModelRequest(models[request.param], device="cpu")), PlainLoop(models[request.param])


@pytest.mark.parametrize("kind", ARCHITECTURES)
@pytest.mark.parametrize("layers", [None, (0,), (1, 2)])
def test_batched_vectors_equal_a_plain_loop(models, kind, layers):
    targets, plain = read_dataset(EXAMPLE).targets()[:24], PlainLoop(models[kind])
    encoder = Encoder(ModelRequest(models[kind], layers=layers, token_budget=150, device="cpu"))
    expected = np.stack([plain(target.text, *target.span) for target in targets])
    assert_close(encode(encoder, targets), expected[:, layers or slice(None)])
    assert encoder.facts.left_to_right == (kind == "gpt2")


@pytest.mark.parametrize("marked", AWKWARD)
def test_awkward_targets_get_their_own_tokens(family, marked):
    encoder, plain = family
    text, spans = parse_marks(marked)
    for span, found in zip(spans, encode(encoder, [Target(text, span) for span in spans]), strict=True):
        ids, positions = plain.tokens(text, *span)
        # Spelling the tokens out checks the offsets by something other than offsets.
        spelt = "".join(plain.tokenizer.convert_ids_to_tokens([ids[i] for i in positions])).lower()
        if text[slice(*span)].isascii():
            assert "".join(filter(str.isascii, spelt)).replace("##", "") == text[slice(*span)].lower().replace(" ", "")
        assert_close(found, plain.of_ids(ids, positions))


def test_both_targets_of_a_text_share_one_pass(family):
    targets = Targets.of(Target(f"The star gave light {n}", span) for n in range(5) for span in ((4, 8), (14, 19)))
    assert len(family[0].plan(targets).passes) == 5


@pytest.mark.parametrize(("gap", "passes"), [(3, 1), (200, 2)])
def test_a_target_past_the_limit_gets_a_window(family, gap, passes):
    encoder, plain = family
    text, (star, light) = parse_marks("the " * 200 + "<b>star</b> " + "and " * gap + "<b>light</b>" + " of" * 200)
    targets = [Target(text, star, light), Target(text, light, star)]
    plan = encoder.plan(Targets.of(targets))
    assert (len(plan.passes), plan.rows["cut"].tolist()) == (passes, [True, True])
    for (ids, pool), word, found in zip(pools_of(plan), ["star", "light"], encode(encoder, targets), strict=True):
        assert LIMIT - 10 < len(ids) <= LIMIT
        assert (
            plain.tokenizer.decode([ids[i] for i in pool])
            .replace(" ", "")
            .replace("▁", "")
            .replace("Ġ", "")
            .replace("##", "")
            == word
        )
        assert_close(found, plain.of_ids(ids, pool))


def test_a_target_with_no_token_fails_alone(models):
    encoder, bad = Encoder(ModelRequest(models["bert"])), Target("a \x07 b", (2, 3))
    encoded = encoder.encode(Job(Targets.of([bad, Target("a \x07 b", (4, 5))]), (1,)))
    assert "no token" in encoded.failures[bad]
    assert encoded.shard.vectors.shape[1] == 1
    assert np.isfinite(encoded.shard.vectors).all()


@pytest.mark.parametrize(("kind", "unknown"), [("bert", True), ("xlm-roberta", True), ("gpt2", False)])
def test_unknown_tokens_are_flagged(models, kind, unknown):
    plan = Encoder(ModelRequest(models[kind])).plan(Targets.of([Target("a 猫 b", (2, 3)), Target("a 猫 b", (4, 5))]))
    assert [flag for _, _, flag in plan.rows] == [unknown, False]


NOISE = st.text(st.sampled_from("ab \u00a0\u200b\u0301😀…\x00\t-.İﬁ猫"), max_size=150)


@given(before=NOISE, after=NOISE)
def test_alignment_finds_the_word_in_any_noise(family, before, after):
    encoder, plain = family
    target = Target(f"{before} star {after}", (len(before) + 1, len(before) + 5))
    [(ids, pool)] = pools_of(encoder.plan(Targets.of([target])))
    tokens = plain.tokenizer.convert_ids_to_tokens([ids[i] for i in pool])
    assert "".join(filter(str.isascii, "".join(tokens))).replace("##", "") == "star"
    assert len(ids) <= LIMIT


def limit_memory(encoder, tokens):
    """Returns a list that gains the tokens of each batch that runs."""
    network, sizes = encoder.network, []

    def limited(batch, top):
        if sum(batch.lengths) > tokens:
            raise torch.OutOfMemoryError("CUDA out of memory")
        sizes.append(sum(batch.lengths))
        return type(network).states(network, batch, top)

    network.states = limited
    return sizes


def test_the_token_budget_backs_off_when_memory_runs_out_and_recovers(models):
    encoder, targets = Encoder(ModelRequest(models["bert"], token_budget=1000)), read_dataset(EXAMPLE).targets()
    at_first, expected = limit_memory(encoder, 10**6), encode(encoder, targets)
    limit_memory(encoder, 100)
    assert_close(encode(encoder, targets), expected)
    sizes = limit_memory(encoder, 10**6)
    for _ in range(25):
        encode(encoder, targets)
    assert sizes[-len(at_first) :] == at_first
    limit_memory(encoder, 3)
    with pytest.raises(ModelError, match="out of memory .* one text"):
        encode(encoder, targets)


@pytest.mark.parametrize("step", ["new_empty", "index_copy_", "aminmax", "half"])
def test_a_job_survives_memory_that_runs_out_between_its_batches(models, monkeypatch, step):
    def failing(*arguments, **keywords):
        patch.undo()
        raise torch.OutOfMemoryError("CUDA out of memory")

    encoder, targets = Encoder(ModelRequest(models["bert"], device="cpu")), read_dataset(EXAMPLE).targets()[:4]
    with monkeypatch.context() as patch:
        patch.setattr(torch.Tensor, step, failing)
        found = encode(encoder, targets)
        assert getattr(torch.Tensor, step) is not failing
    plain = PlainLoop(models["bert"])
    assert_close(found, [plain(target.text, *target.span) for target in targets])


@pytest.mark.parametrize("error", [torch.OutOfMemoryError(), RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED")])
def test_a_model_that_does_not_fit_is_said_not_to(models, monkeypatch, error):
    monkeypatch.setattr(transformers.BertModel, "to", Mock(side_effect=error))
    with pytest.raises(ModelError, match="memory ran out. Free some memory"):
        Encoder(ModelRequest(models["bert"], device="cpu"))


def test_one_long_text_does_not_pad_the_embeddings_of_many_short_ones(models):
    encoder, cells = Encoder(ModelRequest(models["bert"], device="cpu", token_budget=1000)), []
    encoder.network.embeddings.register_forward_hook(
        lambda module, inputs, output: cells.append(output[..., 0].numel())
    )
    encode(encoder, [Target("star" + " the" * 180, (0, 4)), *(Target(f"star {n}", (0, 4)) for n in range(200))])
    assert max(cells) <= 2000


@pytest.mark.parametrize(("scale", "fault"), [(1e6, None), (torch.nan, "NaN")])
def test_huge_vectors_are_kept_and_nan_is_refused(models, scale, fault):
    encoder, targets = Encoder(ModelRequest(models["bert"], device="cpu")), [Target("a star", (2, 6))]
    expected, states = encode(encoder, targets), encoder.network.states
    encoder.network.states = lambda batch, top: [layer * scale for layer in states(batch, top)]
    if fault:
        with pytest.raises(ModelError, match=fault):
            encode(encoder, targets)
    else:
        assert_close(encode(encoder, targets) / scale, expected)


def test_a_checkpoint_with_missing_weights_is_refused(tmp_path):
    config = tmp_path / "config.json"
    save_model("bert", tmp_path)
    config.write_text(config.read_text().replace(f'"num_hidden_layers": {DEPTH}', '"num_hidden_layers": 4'))
    with pytest.raises(ModelError, match="lacks 16 weights"):
        Encoder(ModelRequest(str(tmp_path)))


def test_a_models_own_code_is_not_run_unasked(tmp_path):
    (tmp_path / "config.json").write_text(
        '{"model_type": "own", "auto_map": {"AutoConfig": "own.C", "AutoModel": "own.M"}}'
    )
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(ModelError, match="--trust-remote-code"):
        Encoder(ModelRequest(str(tmp_path)))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("options", "said"), [({"device": "tpu"}, "not a device"), ({"layers": (9,)}, "layers 0 to 3")]
)
def test_bad_requests(models, options, said):
    with pytest.raises(InputError, match=said):
        Encoder(ModelRequest(models["bert"], **options))


@pytest.mark.parametrize("device", ["cpu", "cuda"])
@pytest.mark.parametrize("kind", ARCHITECTURES)
def test_half_precision_stays_close(models, kind, device):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("no CUDA device")
    targets, plain = read_dataset(EXAMPLE).targets()[:24], PlainLoop(models[kind])
    encoder = Encoder(ModelRequest(models[kind], device=device, precision="auto" if device == "cuda" else "float16"))
    assert encoder.facts.precision == ("bfloat16" if (device, kind) == ("cuda", "t5") else "float16")
    for target, found in zip(targets, encode(encoder, targets), strict=True):
        assert min(map(cosine, found, plain(target.text, *target.span))) > 0.999


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
def test_cuda_is_chosen_and_equals_the_cpu_in_float32(models):
    targets = read_dataset(EXAMPLE).targets()
    on_gpu, on_cpu = (Encoder(ModelRequest(models["bert"], precision="float32", device=d)) for d in ("auto", "cpu"))
    assert on_gpu.facts.device == "cuda"
    assert_close(encode(on_gpu, targets), encode(on_cpu, targets))


@pytest.mark.skipif(not int8.is_available(), reason="int8 needs an x86 CPU")
@pytest.mark.parametrize("kind", ["bert", "mpnet"])
def test_int8_stays_close_whatever_is_in_the_batch(models, kind):
    targets, plain = read_dataset(EXAMPLE).targets()[:24], PlainLoop(models[kind])
    encoder = Encoder(ModelRequest(models[kind], device="cpu", precision="int8"))
    together = encode(encoder, targets)
    cosines = [cosine(found[-1], plain(t.text, *t.span)[-1]) for t, found in zip(targets, together, strict=True)]
    assert 0.998 < min(cosines) < 0.999999
    assert cosine(encode(encoder, targets[:1])[0, -1], together[0, -1]) > 0.9999
    with pytest.raises(InputError, match="int8 is for BERT"):
        Encoder(ModelRequest(models["gpt2"], device="cpu", precision="int8"))
