"""The tokens of many sentences, as columns. Each points to its type, so that a form is looked up once."""

import re
from typing import NamedTuple

import numpy as np

from ctxsim.indexer.corpora.stream import Token
from ctxsim.indexer.readers.lemmas import TOKEN
from ctxsim.query.records.arrays import bounds_of, numbered
from ctxsim.query.records.normalising import JOINER, MAY_BE_OLD, normalised

TOKEN_ROW = np.dtype([(name, "<i4") for name in ("sentence", "start", "end", "type")])
# What a token's case tells. Nothing does at the start of a sentence, in capitals, or in a sentence that has none.
UNTOLD, LOWER, CAPITALISED, IN_NAME = range(4)
BEFORE_A_CAPITAL = np.array([ord(character) for character in "\r.!?:\"“„«»‘'([—–-"])
NEGATION = re.compile(r"['’]t\b")
SOFT_HYPHEN = 0xAD


class TokenType(NamedTuple):
    """`form` is normalised. `lemma` and `tag` are empty where neither the file nor a pipeline gave one."""

    form: str
    lemma: str = ""
    tag: str = ""
    case: int = UNTOLD


class Tokens(NamedTuple):
    """`rows` has a TOKEN_ROW for each, in the order of the text. Punctuation is none."""

    rows: np.ndarray
    types: list[TokenType]


def tokens_of(texts: list[str], given: list[list[Token] | None], lang: str) -> Tokens:
    """A sentence that has no `given` tokens is split here."""
    bare = np.array([number for number, own in enumerate(given) if own is None], int)
    rows, types = _split([texts[number] for number in bare.tolist()], lang)
    rows["sentence"] = bare[rows["sentence"]]
    if len(bare) == len(texts):
        return Tokens(rows, types)
    listed = [
        (number, token.start, token.end, TokenType(normalised(form), normalised(token.lemma), token.tag))
        for number, own in enumerate(given)
        for token in own or ()
        if TOKEN.search(form := texts[number][token.start : token.end]) or TOKEN.search(token.lemma)
    ]
    more_types, numbers = numbered(kind for *_, kind in listed)
    more = np.array([(*token[:3], 0) for token in listed], TOKEN_ROW)
    more["type"] = numbers + len(types)
    rows = np.concatenate([rows, more])
    return Tokens(rows[np.argsort(rows["sentence"], kind="stable")], types + more_types)


def words_in(text: str) -> tuple[list[str], np.ndarray]:
    """What TOKEN finds, with a broken word as one, and the (words, 2) spans. In arrays it is several times faster."""
    codes = _codes(text).copy()
    is_letter = np.zeros(codes.max(initial=0) + 1, bool)
    present = np.flatnonzero(np.bincount(codes))
    is_letter[present] = [bool(TOKEN.match(chr(code))) for code in present.tolist()]
    in_token = is_letter[codes]
    for start, end in (found.span() for found in JOINER.finditer(text)) if MAY_BE_OLD.search(text) else ():
        if start > 0 and end < len(codes) and in_token[start - 1] and in_token[end]:
            in_token[start:end], codes[start:end] = True, SOFT_HYPHEN
    spaced = np.where(in_token, codes, ord(" ")).tobytes().decode("utf-32-le")
    return spaced.split(), np.flatnonzero(np.diff(in_token, prepend=False, append=False)).reshape(-1, 2)


def _codes(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def _split(sentences: list[str], lang: str) -> Tokens:
    text = "\r".join(["", *sentences])
    words, spans = words_in(text)
    forms = {form: number for number, form in enumerate(dict.fromkeys(words))}
    form_numbers = np.fromiter(map(forms.__getitem__, words), int, len(words))
    sentence_starts = 1 + bounds_of(np.array([len(sentence) + 1 for sentence in sentences], int))
    owners = np.searchsorted(sentence_starts, spans[:, 0], side="right") - 1
    written = list(map(normalised, forms))
    cases = _cases(written, form_numbers, spans, owners, _codes(text))

    kinds, numbers = np.unique(form_numbers * 4 + cases, return_inverse=True)
    rows = np.empty(len(words), TOKEN_ROW)
    rows["sentence"], rows["type"] = owners, numbers
    rows["start"], rows["end"] = (spans - sentence_starts[owners, None]).T
    if lang == "en":  # "won't" has no form of win.
        rows = rows[~np.isin(spans[:, 1], [negation.start() for negation in NEGATION.finditer(text)])]
    return Tokens(rows, [TokenType(written[kind // 4], case=kind % 4) for kind in kinds.tolist()])


def _cases(
    forms: list[str], numbers: np.ndarray, spans: np.ndarray, owners: np.ndarray, codes: np.ndarray
) -> np.ndarray:
    """A capitalised word next to another, as in Great Britain, is IN_NAME."""
    has_capital = np.array([form[:1].isupper() for form in forms], bool)[numbers]
    is_title = has_capital & np.array([not form.isupper() for form in forms], bool)[numbers]
    before = codes[spans[:, 0] - 1]
    is_spaced = before == ord(" ")
    may_start = np.isin(np.where(is_spaced, codes[spans[:, 0] - 2], before), BEFORE_A_CAPITAL)
    may_start[1:] &= (before[1:] != ord("-")) | (spans[1:, 0] - spans[:-1, 1] > 1)  # As in Major-General.
    cases = np.where(is_title & ~may_start, CAPITALISED, np.where(has_capital, UNTOLD, LOWER))
    cases[(np.bincount(owners, has_capital) == 0)[owners]] = UNTOLD
    follows = np.flatnonzero((cases[1:] == CAPITALISED) & is_title[:-1] & (spans[1:, 0] - spans[:-1, 1] == 1)) + 1
    cases[follows[cases[follows - 1] == CAPITALISED]] = IN_NAME
    cases[follows - 1] = IN_NAME
    return cases
