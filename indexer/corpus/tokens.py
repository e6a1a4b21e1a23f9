"""The tokens of many sentences, as columns. Each points to its type, so that a form is looked up once."""

import re
from collections import defaultdict
from itertools import count
from typing import NamedTuple

import numpy as np
import regex

from ctxsim.indexer.corpus.notation import plain_lemma
from ctxsim.indexer.corpus.stream import Token
from ctxsim.indexer.lemmas import has_spaces, is_known, listed_lemma
from ctxsim.query.records.arrays import bounds_of, numbered
from ctxsim.query.records.targets import JOINER, MAY_BE_OLD, TOKEN, normalised

TOKEN_ROW = np.dtype([(name, "<i4") for name in ("sentence", "start", "end", "type")])
# A token's case. It is UNCLEAR at the start of a sentence, in all capitals, and in a sentence with no capital.
UNCLEAR, LOWER, CAPITALISED, IN_NAME = range(4)
CASES = 4
BEFORE_A_CAPITAL = np.array([ord(character) for character in "\r.!?:\"“„«»‘'([—–-"])
NEGATION = re.compile(r"['’]t\b")
WITH_ELISIONS, ELISION = ("fr", "it", "ca"), re.compile(r"['’](?=\w)")
SOFT_HYPHEN = 0xAD
LETTERS = regex.compile(r"[\p{L}\p{M}]+([-'’ ][\p{L}\p{M}]+)*")
GERMAN_PARTICLES = frozenset(
    """ab an auf aus bei bereit dar durch ein entgegen fest fort frei her heran heraus herein herum hervor hin hinaus
    hinein hinzu los mit nach nieder statt teil um unter vor voran voraus vorbei weg weiter wieder zu zurecht zurück
    zusammen""".split()  # noqa: SIM905
)
CLAUSE_END = re.compile(r"\s*($|[.,;:!?)“”»«–—\"]|(und|oder|aber|sondern|als|wie)\b)")
CLAUSE_START = re.compile(r"[.;:!?]")
# These also stand before a particle that is none of theirs.
NO_MAIN_VERBS = ("haben", "werden", "können", "müssen", "sollen", "wollen", "dürfen", "mögen")
FARTHEST_VERB = 25


class TokenType(NamedTuple):
    """`form` is normalised. `lemma` and `tag` are empty where neither the file nor a pipeline gave one."""

    form: str
    lemma: str = ""
    tag: str = ""
    case: int = UNCLEAR


class TokenColumns(NamedTuple):
    """`rows` has a TOKEN_ROW for each, in the order of the text. Punctuation is left out."""

    rows: np.ndarray
    types: list[TokenType]


def tokens_of(texts: list[str], given: list[list[Token] | None], lang: str) -> TokenColumns:
    """A sentence that has no `given` tokens is split here."""
    unsplit = np.array([number for number, tokens in enumerate(given) if tokens is None], int)
    rows, types = _split([texts[number] for number in unsplit.tolist()], lang)
    if len(unsplit) == len(texts):
        return TokenColumns(rows, types)
    rows["sentence"] = unsplit[rows["sentence"]]
    more, more_types = _given(texts, given, lang)
    more["type"] += len(types)
    rows = np.concatenate([rows, more])
    return TokenColumns(rows[np.argsort(rows["sentence"], kind="stable")], types + more_types)


def words_in(text: str) -> tuple[list[str], np.ndarray]:
    """What TOKEN finds, with a broken word as one, and the (words, 2) spans. In arrays it is several times faster."""
    codes = _codes(text).copy()
    is_letter = np.zeros(codes.max(initial=0) + 1, bool)
    present = np.flatnonzero(np.bincount(codes))
    is_letter[present] = [bool(TOKEN.match(chr(code))) for code in present.tolist()]
    in_token = is_letter[codes]
    may_be_old = MAY_BE_OLD.search("".join(map(chr, present.tolist())))
    for start, end in (found.span() for found in JOINER.finditer(text)) if may_be_old else ():
        if start > 0 and end < len(codes) and in_token[start - 1] and in_token[end]:
            in_token[start:end], codes[start:end] = True, SOFT_HYPHEN
    spaced = np.where(in_token, codes, ord(" ")).tobytes().decode("utf-32-le")
    return spaced.split(), np.flatnonzero(np.diff(in_token, prepend=False, append=False)).reshape(-1, 2)


def is_spelt_as_a_word(spelling: str) -> bool:
    return bool(LETTERS.fullmatch(spelling)) and (len(spelling) > 1 or not has_spaces(spelling))


def _codes(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def _split(sentences: list[str], lang: str) -> TokenColumns:
    text, starts = _joined(sentences)
    words, spans = words_in(text)
    forms = defaultdict[str, int](count().__next__)
    numbers = np.fromiter(map(forms.__getitem__, words), int, len(words))
    kinds = [(form if form.isascii() else normalised(form), "", "") for form in forms]
    if lang in WITH_ELISIONS:  # The dictionary knows s' as se, but takes s for a form of avoir.
        ends = [apostrophe.start() for apostrophe in ELISION.finditer(text)]
        is_elided = np.isin(spans[:, 1], ends)
        elided, positions = np.unique(numbers[is_elided], return_inverse=True)
        numbers[is_elided] = len(kinds) + positions
        for form, _, _ in [kinds[number] for number in elided.tolist()]:
            kinds.append((form, listed_lemma(f"{form.lower()}'", lang).rstrip("'"), ""))
    rows, types = _columns(text, starts, spans, numbers, kinds)
    if lang == "en":  # "won't" has no form of win.
        rows = rows[~np.isin(spans[:, 1], [apostrophe.start() for apostrophe in NEGATION.finditer(text)])]
    return TokenColumns(rows, types)


def _given(texts: list[str], given: list[list[Token] | None], lang: str) -> TokenColumns:
    text, starts = _joined(texts)
    sentences = [tokens or [] for tokens in given]
    spans = np.fromiter((edge for tokens in sentences for token in tokens for edge in token[:2]), int).reshape(-1, 2)
    spans += starts[:-1].repeat(list(map(len, sentences)))[:, None]
    written, numbers = numbered(
        (sentence[start:end], lemma, tag)
        for sentence, tokens in zip(texts, sentences, strict=True)
        for start, end, lemma, tag in tokens
    )
    is_word = np.array([bool(TOKEN.search(form + lemma)) for form, lemma, _ in written], bool)[numbers]
    kinds = [(normalised(form), plain_lemma(normalised(lemma), form, tag, lang), tag) for form, lemma, tag in written]
    return _columns(text, starts, spans[is_word], numbers[is_word], kinds)


def _joined(sentences: list[str]) -> tuple[str, np.ndarray]:
    """As one text, and where each starts in it."""
    return "\r".join(["", *sentences]), 1 + bounds_of(np.array([len(sentence) + 1 for sentence in sentences], int))


def _columns(
    text: str, starts: np.ndarray, spans: np.ndarray, numbers: np.ndarray, kinds: list[tuple[str, str, str]]
) -> TokenColumns:
    """`numbers` has each token's position in `kinds`, which are forms, lemmas and tags."""
    owners = np.searchsorted(starts, spans[:, 0], side="right") - 1
    keys = numbers * CASES + _cases([form for form, _, _ in kinds], numbers, spans, owners, _codes(text))
    is_present = np.bincount(keys) > 0
    rows = np.empty(len(spans), TOKEN_ROW)
    rows["sentence"], rows["type"] = owners, (is_present.cumsum() - 1)[keys]
    rows["start"], rows["end"] = (spans - starts[owners, None]).T
    present = zip(*(column.tolist() for column in np.divmod(np.flatnonzero(is_present), CASES)), strict=True)
    return TokenColumns(rows, [TokenType._make(kinds[kind] + (case,)) for kind, case in present])


def _cases(
    forms: list[str], numbers: np.ndarray, spans: np.ndarray, owners: np.ndarray, codes: np.ndarray
) -> np.ndarray:
    """A capitalised word next to another, as in Great Britain, is IN_NAME."""
    capitals = np.array([form[:1].isupper() and 1 + form.isupper() for form in forms], np.int8)[numbers]
    has_capital, is_title = capitals > 0, capitals == 1
    before = codes[spans[:, 0] - 1]
    is_spaced = before == ord(" ")
    may_start = np.isin(np.where(is_spaced, codes[spans[:, 0] - 2], before), BEFORE_A_CAPITAL)
    may_start[1:] &= (before[1:] != ord("-")) | (spans[1:, 0] - spans[:-1, 1] > 1)  # As in Major-General.
    cases = np.where(is_title & ~may_start, CAPITALISED, np.where(has_capital, UNCLEAR, LOWER))
    cases[(np.bincount(owners, has_capital) == 0)[owners]] = UNCLEAR
    follows = np.flatnonzero((cases[1:] == CAPITALISED) & is_title[:-1] & (spans[1:, 0] - spans[:-1, 1] == 1)) + 1
    cases[follows[cases[follows - 1] == CAPITALISED]] = IN_NAME
    cases[follows - 1] = IN_NAME
    return cases


def with_particles(tokens: TokenColumns, texts: list[str]) -> TokenColumns:
    """Joins German verbs whose particle stands apart, as in "Der Kurs fängt morgen an".

    A particle that ends a clause belongs to the nearest verb before it that makes a known word with it.
    """
    rows, types = tokens.rows.copy(), list(tokens.types)
    is_particle = np.array([form in GERMAN_PARTICLES and not (lemma or tag) for form, lemma, tag, _ in types], bool)
    for position in np.flatnonzero(is_particle[rows["type"]]).tolist():
        sentence, start, end, particle = rows[position].tolist()
        if not CLAUSE_END.match(texts[sentence], end):
            continue
        for earlier in range(position - 1, max(position - FARTHEST_VERB, 0) - 1, -1):
            verb_sentence, _, verb_end, verb_type = rows[earlier].tolist()
            if verb_sentence != sentence or CLAUSE_START.search(texts[sentence], verb_end, start):
                break
            is_first = not earlier or rows["sentence"][earlier - 1] != sentence
            may_be_verb = is_first or types[verb_type].form.islower()
            if may_be_verb and (verb := _verb_with_particle(types[particle].form, types[verb_type])):
                rows["type"][earlier] = len(types)
                types.append(types[verb_type]._replace(lemma=verb))
                break
    return TokenColumns(rows, types)


def _verb_with_particle(particle: str, token: TokenType) -> str | None:
    """The dictionary lists forms such as anfängt."""
    joined = particle + token.form.lower()
    if token.lemma or not is_known(joined, "de"):
        return None
    verb = listed_lemma(joined, "de")
    is_verb = verb.startswith(particle) and verb.endswith(("en", "ern", "eln", "tun"))
    return verb if is_verb and verb.removeprefix(particle) not in NO_MAIN_VERBS else None
