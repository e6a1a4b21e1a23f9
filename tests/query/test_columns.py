"""Uses and targets as columns, against plain lists."""

import hashlib

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ctxsim.indexer.corpus.tokens import words_in
from ctxsim.indexer.encoders.tokenizer import TokenizedTexts
from ctxsim.query.records.arrays import Ragged
from ctxsim.query.records.datasets import Dataset
from ctxsim.query.records.targets import JOINER, TOKEN
from ctxsim.query.records.uses import Use, Uses, Word
from ctxsim.query.store import record_files
from ctxsim.query.store.shards import find_keys

USES = st.lists(
    st.builds(
        Use,
        text=st.sampled_from(["a dog", "A DOG", "é 猫 😀\0"]),
        start=st.integers(0, 2),
        end=st.integers(3, 5),
        word=st.builds(Word, st.sampled_from(["dog", "a"]), st.sampled_from(["", "n"])),
        line=st.integers(0, 9),
        id=st.sampled_from([None, "x"]),
        extra=st.sampled_from([None, {}, {"a": "1"}, {"a": "2"}]),
        dictionary_form=st.sampled_from([None, "hound"]),
        gold_senses=st.sampled_from([None, ["k"]]),
        gold_cluster=st.sampled_from([None, 0]),
        has_given_word=st.booleans(),
    )
)
SPANS = st.tuples(st.integers(0, 9), st.integers(0, 3)).map(lambda pair: (pair[0], sum(pair)))


@given(uses=USES)
def test_uses_come_back_from_columns_and_files(uses, tmp_path_factory):
    dataset, folder = Dataset("en", Uses.of(uses), []), tmp_path_factory.mktemp("records")
    assert (list(dataset.uses), dataset.uses[1::2]) == (uses, Uses.of(uses[1::2]))
    for name, content in record_files.dataset_files(dataset):
        (folder / name).write_bytes(content)
    assert record_files.read_dataset(folder) == dataset
    documented = (hashlib.blake2b(f"whole {use.span} {use.text}".encode(), digest_size=16).digest() for use in uses)
    assert dataset.targets().keys.tolist() == list(documented)


@given(*[st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)))] * 2)
def test_keys_that_share_a_half_are_told_apart(wanted, stored):
    found = find_keys(*(np.array(keys, np.uint64).reshape(-1, 2).view("V16").ravel() for keys in (wanted, stored)))
    assert [stored[row] if row >= 0 else None for row in found] == [key if key in stored else None for key in wanted]


@given(st.text(st.one_of(st.characters(), st.sampled_from("a_ \n\u0301\u200d\x1c’"))))
def test_tokens_in_arrays_are_those_of_the_pattern(text):
    text = JOINER.sub("-", text)
    tokens, spans = words_in(text)
    assert (tokens, spans.tolist()) == (TOKEN.findall(text), [list(token.span()) for token in TOKEN.finditer(text)])


@given(st.lists(st.tuples(st.lists(st.tuples(SPANS, st.booleans())), SPANS), min_size=1))
def test_a_span_gets_the_tokens_that_overlap_it_in_any_order_of_offsets(texts):
    flat = [(number, *token) for number, (own, _) in enumerate(texts) for token in own]
    offsets, is_special = (
        np.array([one[1] for one in flat], int).reshape(-1, 2),
        np.array([one[2] for one in flat], bool),
    )
    tokens = TokenizedTexts(Ragged.of([[0] * len(own) for own, _ in texts]), offsets, is_special)
    found = tokens.overlapping(np.arange(len(texts)), np.array([span for _, span in texts]))
    for number, (_, (start, end)) in enumerate(texts):
        real = [(row, span) for row, (text, span, special) in enumerate(flat) if text == number and not special]
        assert found[number].tolist() == [row for row, span in real if span[0] < end and span[1] > start]
