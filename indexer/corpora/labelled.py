"""The uses that the user has labelled stay in the index, whatever the sample."""

import unicodedata
from collections.abc import Sequence

import numpy as np

from ctxsim.indexer.corpora.found import FoundUses
from ctxsim.indexer.corpora.vocabulary import Vocabulary
from ctxsim.query.records.datasets import SAMPLED_USE
from ctxsim.query.records.labels import Label
from ctxsim.query.records.uses import cut_at_targets

# As in the macro use_key.
CHARACTERS_IN_A_KEY = 200


def with_labelled(
    sampled: np.ndarray, found: FoundUses, kept: Vocabulary, is_sampled: np.ndarray, labels: Sequence[Label]
) -> np.ndarray:
    """Those outside the sample get no weight. They teach the labels, and leave the statistics as they would be."""
    labelled = {_content(one.lemma, one.left or "", one.form or "", one.right or "") for one in labels if one.key}
    lemmas = {lemma for lemma, *_ in labelled}
    is_wanted = is_sampled & np.array([word.lemma.lower() in lemmas for word in kept.words], bool)
    if not is_wanted.any():
        return sampled
    numbers: dict[tuple[str, ...], list[int]] = {}
    for of_uses, _, uses in found.of_words(kept, is_wanted):
        for number, use in zip(of_uses.tolist(), uses, strict=True):
            if (content := _content(use.lemma, *cut_at_targets(use))) in labelled:
                numbers.setdefault(content, []).append(number)
    in_sample = set(sampled["use"].tolist())
    added = np.array([(own[0], 0, 0) for own in numbers.values() if in_sample.isdisjoint(own)], SAMPLED_USE)
    return np.sort(np.concatenate([sampled, added]), order="use")


def _content(lemma: str, *sentence: str) -> tuple[str, ...]:
    left, form, right = ("".join(unicodedata.normalize("NFC", part).split()) for part in sentence)
    return lemma.lower(), left[-CHARACTERS_IN_A_KEY:], form, right[:CHARACTERS_IN_A_KEY]
