"""A span of text to encode, as a model should read it, and many of them as columns."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, overload

import numpy as np
import regex

from ctxsim.query.records.arrays import numbered, slices
from ctxsim.query.records.uses import USES_PER_PART, Span

# `regex` counts combining marks as letters, which `re` does not.
TOKEN = regex.compile(r"[^\W_]+")
WITHOUT_SPACES = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]")
KEY = np.dtype("V16")
NO_PARTNER = (-1, -1)

# Inside a word, and no part of it: a soft hyphen, a character of no width, or a hyphen at a line's end.
JOINER = re.compile(r"[-¬⸗\u00ad](?<=[^\s\d-].)\n(?=[^\W\d])|[\u00ad\u200b\u2060\ufeff]|¬(?<=\w¬) ?(?=\w)")
# Not all of NFKC, which would also rewrite ordinary punctuation and turn m² into m2.
OLD_LETTERS = re.compile(f"{JOINER.pattern}|[ſẛꝛﬀ-ﬆĳĲ]|.[\u0300-\u036f]+")
MAY_BE_OLD = re.compile("[\n¬\u00ad\u200b\u2060\ufeffſẛꝛﬀ-ﬆĳĲ\u0300-\u036f]")
# A round r, and the small e above a vowel that became the umlaut.
MODERN = str.maketrans({"ꝛ": "r", "\u0364": "\u0308"})


class Target(NamedTuple):
    """A span of text to encode. `partner` is the span it is compared with, when that is in the same text.

    A span that is longer than the model's limit is an error, unless it `may_be_trimmed`.
    """

    text: str
    span: Span
    partner: Span | None = None
    may_be_trimmed: bool = False

    def key(self, cut: bool = False) -> bytes:
        """The content key of its vector. The window of a text that had to be cut depends on the partner too."""
        return _key(f"cut {self.partner}" if cut else "whole", *self.span, self.text)


def _key(window: str, start: int, end: int, text: str) -> bytes:
    return hashlib.blake2b(f"{window} ({start}, {end}) {text}".encode(), digest_size=KEY.itemsize).digest()


@dataclass(frozen=True, eq=False)
class Targets(Sequence[Target]):
    """`text_rows` gives each one's position among the distinct `texts`. `keys` are those under which none is cut."""

    texts: list[str]
    text_rows: np.ndarray
    spans: np.ndarray
    partners: np.ndarray
    may_be_trimmed: np.ndarray
    keys: np.ndarray

    @classmethod
    def of(cls, targets: Iterable[Target]) -> "Targets":
        targets = list(targets)
        return cls(
            *numbered(target.text for target in targets),
            np.array([target.span for target in targets], np.int32).reshape(-1, 2),
            np.array([target.partner or NO_PARTNER for target in targets], np.int32).reshape(-1, 2),
            np.array([target.may_be_trimmed for target in targets], bool),
            np.frombuffer(b"".join(target.key() for target in targets), KEY),
        )

    @classmethod
    def in_texts(cls, texts: list[str], text_rows: np.ndarray, spans: np.ndarray, partners: np.ndarray) -> "Targets":
        keys = np.empty(len(spans), KEY)
        for part in slices(len(spans), USES_PER_PART):
            places = zip(text_rows[part].tolist(), *spans[part].T.tolist(), strict=True)
            keys[part] = np.frombuffer(b"".join([_key("whole", start, end, texts[n]) for n, start, end in places]), KEY)
        return cls(texts, text_rows, spans, partners, np.zeros(len(spans), bool), keys)

    @classmethod
    def joined(cls, parts: Sequence["Targets"]) -> "Targets":
        if len(parts) == 1:
            return parts[0]
        texts, numbers = numbered(text for part in parts for text in part.texts)
        of_parts = np.split(numbers, np.cumsum([len(part.texts) for part in parts[:-1]]))
        columns = [
            (text_numbers[part.text_rows], part.spans, part.partners, part.may_be_trimmed, part.keys)
            for part, text_numbers in zip(parts, of_parts, strict=True)
        ]
        return cls(texts, *map(np.concatenate, zip(*columns, strict=True)))

    def take(self, rows: np.ndarray | slice) -> "Targets":
        used, text_rows = np.unique(self.text_rows[rows], return_inverse=True)
        texts = [self.texts[number] for number in used.tolist()]
        return Targets(
            texts, text_rows, self.spans[rows], self.partners[rows], self.may_be_trimmed[rows], self.keys[rows]
        )

    def where(self, is_kept: np.ndarray) -> "Targets":
        return self if is_kept.all() else self.take(is_kept)

    def cut_keys(self, rows: np.ndarray) -> np.ndarray:
        return np.frombuffer(b"".join(self[row].key(cut=True) for row in rows.tolist()), KEY)

    def __len__(self) -> int:
        return len(self.keys)

    @overload
    def __getitem__(self, chosen: int) -> Target: ...
    @overload
    def __getitem__(self, chosen: slice) -> "Targets": ...
    def __getitem__(self, chosen: int | slice) -> "Target | Targets":
        if isinstance(chosen, slice):
            return self.take(chosen)
        span, partner = tuple(self.spans[chosen].tolist()), tuple(self.partners[chosen].tolist())
        text, may_be_trimmed = self.texts[self.text_rows[chosen]], bool(self.may_be_trimmed[chosen])
        return Target(text, span, None if partner == NO_PARTNER else partner, may_be_trimmed)

    def __iter__(self) -> Iterator[Target]:
        return map(self.__getitem__, range(len(self)))


def _modern(found: re.Match[str]) -> str:
    return (
        "" if JOINER.match(found.string, found.start()) else unicodedata.normalize("NFKC", found[0].translate(MODERN))
    )


def normalised(text: str) -> str:
    return OLD_LETTERS.sub(_modern, text) if MAY_BE_OLD.search(text) else text


def normalised_offsets(text: str) -> np.ndarray:
    """For each offset in the text, and for its end, the offset in the normalised text."""
    lengths = np.ones(len(text) + 1, np.int64)
    for found in OLD_LETTERS.finditer(text):
        lengths[found.start() : found.end()] = 0
        lengths[found.start()] = len(_modern(found))
    return lengths.cumsum() - lengths


def needs_normalising(texts: list[str]) -> bool:
    return any(normalised(text) != text for text in texts)
