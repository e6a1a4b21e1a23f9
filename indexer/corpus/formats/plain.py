"""Running text: its paragraphs, without a Project Gutenberg licence."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice, takewhile

from ctxsim.indexer.corpus.stream import Passage
from ctxsim.indexer.lemmas import dictionary_of, is_known
from ctxsim.query.records.targets import normalised

WIDEST_WRAPPED_LINE = 120
MOST_LINES_JOINED = 2000
PUNCTUATION = re.compile(r"[.,;:!?…。，！？।؟،]")
# Lines are sentences if fewer than this share of them have any.
LEAST_PUNCTUATED = 0.1
BROKEN_WORD = re.compile(r"([^\W\d_]+)([-¬⸗\u00ad])$")
FIRST_WORD = re.compile(r"[^\W\d_]+")
BOOK_START = re.compile(r"\W*(\*{3} ?START OF TH(IS|E) PROJECT GUTENBERG|\*END\*? ?THE SMALL PRINT)", re.IGNORECASE)
BOOK_END = re.compile(r"\W*End of (this |the )?Project Gutenberg", re.IGNORECASE)
LONGEST_LICENCE_LINES = 600


def without_licence(lines: Iterator[str]) -> Iterator[str]:
    """What comes before the book is made blank, so that lines keep their numbers."""
    top = list(islice(lines, LONGEST_LICENCE_LINES))
    start = max((number for number, line in enumerate(top, 1) if BOOK_START.match(line)), default=0)
    book = chain([""] * start, top[start:], lines)
    return takewhile(lambda line: not BOOK_END.match(line), book) if start else book


def paragraphs(lines: Iterable[str], lang: str, are_sentences: bool) -> Iterator[Passage]:
    """Short lines between blank ones are taken for wrapped text, and joined, unless they `are_sentences`."""
    if are_sentences:
        yield from (Passage(number, line.strip(), True) for number, line in enumerate(lines, 1) if line.strip())
        return
    block: list[str] = []
    first = 1
    for number, line in enumerate(lines, 1):
        if line := line.strip():
            block.append(line)
        if not line or len(block) == MOST_LINES_JOINED or len(line) > WIDEST_WRAPPED_LINE * MOST_LINES_JOINED:
            yield from _of_block(block, first, lang)
            block, first = [], number + 1
    yield from _of_block(block, first, lang)


def _of_block(block: list[str], first: int, lang: str) -> Iterator[Passage]:
    is_wrapped = max(map(len, block), default=0) <= WIDEST_WRAPPED_LINE
    is_wrapped &= sum(bool(PUNCTUATION.search(line)) for line in block) >= LEAST_PUNCTUATED * len(block)
    pieces: list[str] = []
    for position, (line, following) in enumerate(zip(block, [*block[1:], ""], strict=False), 1):
        gap = _gap(line, following, lang)
        pieces.append(line)
        if following and (is_wrapped or gap != " "):
            pieces.append(gap)
        else:
            yield Passage(first + position - (len(pieces) + 1) // 2, "".join(pieces))
            pieces = []


def _gap(line: str, following: str, lang: str) -> str:
    """A line end stays inside a word that it breaks, where normalising knows it. A true hyphen stays a hyphen."""
    broken, rest = BROKEN_WORD.search(line[-40:]) if line[-1] in "-¬⸗\u00ad" else None, FIRST_WORD.match(following)
    if not (broken and rest):
        return " "
    dictionary, halves = dictionary_of(lang), [normalised(broken[1]), normalised(rest[0])]
    if broken[2] != "-" or (dictionary and is_known("".join(halves), dictionary)):
        return "\n"
    is_compound = (dictionary and all(is_known(half, dictionary) for half in halves)) or rest[0].istitle()
    return "" if is_compound else "\n"
