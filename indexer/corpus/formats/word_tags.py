"""Running text in which each word has its tag, as in bank/NN, bank_NN or banks_NNS_bank."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from ctxsim.indexer.corpus.formats.tagsets import known_share, one_lemma, part_of_speech
from ctxsim.indexer.corpus.formats.vertical import STOPS
from ctxsim.indexer.corpus.stream import ListedToken, Passage, sentence_of

TAGGED = re.compile(r"(.+)([/_])([^/_]+)")
WORDS_TO_TELL_FORMAT = 1000
# The Penn Treebank's spellings.
PUNCTUATION = {"-LRB-": "(", "-RRB-": ")", "``": "“", "''": "”"}


def _fields(piece: str) -> list[str]:
    """The form, the tag and the lemma."""
    if not (found := ("/" in piece or "_" in piece) and TAGGED.fullmatch(piece)):
        return [piece, "", ""]
    rest, separator, last = found.groups()
    form, _, middle = rest.rpartition(separator)
    if form and middle.isupper() and not (last.isupper() and known_share([last])):
        return [form, middle, last]
    return [form, last, middle] if form and form[0].lower() == middle[:1].lower() != "" else [rest, last, ""]


def _tags(top: list[str]) -> list[str]:
    pieces = (piece for line in top for piece in line[:2000].split())
    return [_fields(piece)[1] for piece in islice(pieces, WORDS_TO_TELL_FORMAT)]


def is_tagged(top: list[str]) -> bool:
    tags = _tags(top)
    return sum(map(bool, tags)) > max(0.8 * len(tags), 1)


def has_known_tags(top: list[str]) -> bool:
    return known_share(_tags(top)) > 0.3


def sentences(lines: Iterable[str], reads_tags: bool) -> Iterator[Passage]:
    """One ends at a full stop, and with its line."""
    tokens: list[ListedToken] = []
    first = 0
    for number, line in enumerate(lines, 1):
        for form, tag, lemma in map(_fields, line.split()):
            if tokens and tokens[-1].form in STOPS and PUNCTUATION.get(form, form) not in (*STOPS, "”", ")"):
                yield sentence_of(first, tokens)
                tokens = []
            first = first if tokens else number
            tag = tag if reads_tags else ""
            tokens.append(ListedToken(PUNCTUATION.get(form, form), one_lemma(lemma, form, tag), part_of_speech(tag)))
        # A line of one token is from a file that has a token on each.
        if tokens and len(line.split(maxsplit=1)) != 1:
            yield sentence_of(first, tokens)
            tokens = []
    if tokens:
        yield sentence_of(first, tokens)
