"""Many tokenised texts as arrays, and the tokens that a span of characters covers."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ctxsim.query.records.arrays import Ragged, bounds_of, ranges

# Added to the offsets of each further text, so that those of all texts can be searched at once.
TEXT_STRIDE = 2**32


class TokenizedTexts(NamedTuple):
    """`ids` has a list for each text. The other arrays have a row for each of its values.

    `is_special` marks the tokens that the tokenizer adds around a text.
    """

    ids: Ragged
    offsets: np.ndarray
    is_special: np.ndarray
    types: np.ndarray | None = None

    def followed_by(self, other: "TokenizedTexts") -> "TokenizedTexts":
        sizes = np.concatenate([self.ids.sizes, other.ids.sizes])
        return TokenizedTexts(
            Ragged(np.concatenate([self.ids.values, other.ids.values]), bounds_of(sizes)),
            np.concatenate([self.offsets, other.offsets]),
            np.concatenate([self.is_special, other.is_special]),
            None if self.types is None or other.types is None else np.concatenate([self.types, other.types]),
        )

    def real(self) -> Ragged:
        """For each text, the rows of its own tokens."""
        return Ragged(np.arange(len(self.is_special)), self.ids.bounds).where(~self.is_special)

    def overlapping(self, texts: np.ndarray, spans: np.ndarray) -> Ragged:
        """For each span, the rows of the real tokens that overlap it in its text."""
        real = self.real()
        starts, ends = (self.offsets[real.values] + TEXT_STRIDE * real.owners[:, None]).T
        span_starts, span_ends = (spans + TEXT_STRIDE * texts.astype(np.int64)[:, None]).T
        # A normaliser can put offsets out of order. Their running extremes never are.
        firsts = np.maximum.accumulate(ends).searchsorted(span_starts, side="right")
        stops = np.minimum.accumulate(starts[::-1])[::-1].searchsorted(span_ends)
        sizes = np.maximum(stops - firsts, 0)
        near = Ragged(ranges(firsts, sizes), bounds_of(sizes))
        owners = near.owners
        found = near.where((starts[near.values] < span_ends[owners]) & (ends[near.values] > span_starts[owners]))
        return Ragged(real.values[found.values], found.bounds)

    def are_unknown(self, rows: Ragged, unknown_id: int | None) -> np.ndarray:
        """For each list of rows, whether it has only the unknown token."""
        # SentencePiece's lone word-start mark shares the offset of the token after it, and says nothing of the word.
        starts, owners = self.offsets[rows.values, 0], rows.owners
        is_mark = np.zeros(len(starts), bool)
        is_mark[:-1] = (starts[:-1] == starts[1:]) & (owners[:-1] == owners[1:])
        return rows.where(~is_mark & (self.ids.values[rows.values] != unknown_id)).sizes == 0


class Tokenizer(NamedTuple):
    """It `adds_lower_case` where the model's sentence-transformers files ask for what its tokenizer does not do."""

    split: Callable[[list[str]], TokenizedTexts]
    unknown_id: int | None
    pad_id: int
    limit: int
    adds_lower_case: bool = False


def with_prefix(tokenizer: Tokenizer, prefix: str) -> Tokenizer:
    """The prefix's tokens count as special ones, so a text that is cut keeps them."""

    def split(texts: list[str]) -> TokenizedTexts:
        tokens = tokenizer.split([prefix + text for text in texts])
        offsets = tokens.offsets - len(prefix)
        return tokens._replace(offsets=offsets.clip(min=0), is_special=tokens.is_special | (offsets[:, 1] <= 0))

    return tokenizer._replace(split=split) if prefix else tokenizer
