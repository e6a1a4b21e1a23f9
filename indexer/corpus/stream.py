"""What every corpus format becomes: documents, their passages, and perhaps the tokens of those."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from ctxsim.indexer.lemmas import has_spaces

# The parts of speech that matter here, by their names in Universal Dependencies. OTHER is any of the rest.
NOUN, VERB, ADJ, ADV, PROPN, AUX, OTHER = "NOUN", "VERB", "ADJ", "ADV", "PROPN", "AUX", "X"
CONTENT_TAGS = (NOUN, VERB, ADJ, ADV)
WORDNET_POS = {NOUN: "n", PROPN: "n", VERB: "v", AUX: "v", ADJ: "a", ADV: "r"}
CLITICS = tuple(mark + end for mark in "'’" for end in ("s", "re", "ve", "ll", "d", "m"))
CLOSING = (*".,;:!?%)]}”»…", "...", "n't", "n’t", *CLITICS)
OPENING = (*"([{“«$£¿¡",)
# It stands for an address, a redaction or lost words.
OMITTED = "[…]"


class Token(NamedTuple):
    """`lemma` and `tag` are empty where the file gives none that ctxsim knows."""

    start: int
    end: int
    lemma: str = ""
    tag: str = ""


class Passage(NamedTuple):
    """A paragraph, or one sentence. `line` is its first in the file. Only a sentence has `tokens`."""

    line: int
    text: str
    is_sentence: bool = False
    tokens: list[Token] | None = None


class Document(NamedTuple):
    columns: dict[str, str]
    passages: Iterable[Passage]


class ListedToken(NamedTuple):
    """A token of a file that has no running text. `has_space` is about what follows it, and None if unknown."""

    form: str
    lemma: str = ""
    tag: str = ""
    has_space: bool | None = None


def sentence_of(line: int, listed: list[ListedToken]) -> Passage:
    """The tokens as the running text that a model expects."""
    pieces, tokens, end = [], [], 0
    for before, token in zip([None, *listed], listed, strict=False):
        gap = " " if before and _has_space(before, token) else ""
        start, end = end + len(gap), end + len(gap) + len(token.form)
        pieces.append(gap + token.form)
        tokens.append(Token(start, end, token.lemma, token.tag))
    return Passage(line, "".join(pieces), True, tokens)


def _has_space(before: ListedToken, after: ListedToken) -> bool:
    if before.has_space is not None:
        return before.has_space
    return after.form not in CLOSING and before.form not in OPENING and has_spaces(before.form[-1:] + after.form[:1])


def documents_from(sentences: Iterable[tuple[dict[str, str], Passage]]) -> Iterator[Document]:
    """Each run of sentences that have the same columns."""
    for columns, run in groupby(sentences, key=lambda sentence: sentence[0]):
        yield Document(columns, (passage for _, passage in run))
