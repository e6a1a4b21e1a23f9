"""Running text: its paragraphs, without what Project Gutenberg and Aozora Bunko put around a book."""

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
# Chinese and Japanese lines are broken anywhere, also inside a word.
WIDE = re.compile("[\u3000-\u9fff\uff00-\uff65]+")
FIRST_WORD = re.compile(r"[^\W\d_]+")
BOOK_START = re.compile(r"\W*(\*{3} ?START OF TH(IS|E) PROJECT GUTENBERG|\*END\*? ?THE SMALL PRINT)", re.IGNORECASE)
BOOK_END = re.compile(r"\W*End of (this |the )?Project Gutenberg|底本：", re.IGNORECASE)
AOZORA_LEGEND, END_OF_LEGEND = "【テキスト中に現れる記号について】\n", "-" * 20
LONGEST_LICENCE_LINES = 600


def without_licence(lines: Iterator[str]) -> Iterator[str]:
    """What comes before the book is made blank, so that lines keep their numbers."""
    top = list(islice(lines, LONGEST_LICENCE_LINES))
    start = max((number for number, line in enumerate(top, 1) if BOOK_START.match(line)), default=0)
    if AOZORA_LEGEND in top:
        below = enumerate(top[top.index(AOZORA_LEGEND) :], top.index(AOZORA_LEGEND) + 1)
        start = next((number for number, line in below if line.startswith(END_OF_LEGEND)), 0)
    book = chain([""] * start, top[start:], lines)
    return takewhile(lambda line: not BOOK_END.match(line), book) if start else book


def paragraphs(lines: Iterable[str], lang: str, are_sentences: bool) -> Iterator[Passage]:
    return paragraphs_of(enumerate(map(str.strip, lines), 1), lang, are_sentences)


def paragraphs_of(lines: Iterable[tuple[int, str]], lang: str, are_sentences: bool) -> Iterator[Passage]:
    """Short lines between blank ones are taken for wrapped text, and joined, unless they `are_sentences`."""
    if are_sentences:
        yield from (Passage(number, line, True) for number, line in lines if line)
        return
    block: list[str] = []
    numbers: list[int] = []
    for number, line in lines:
        if line:
            block.append(line)
            numbers.append(number)
        if not line or len(block) == MOST_LINES_JOINED or len(line) > WIDEST_WRAPPED_LINE * MOST_LINES_JOINED:
            yield from _of_block(block, numbers, lang)
            block, numbers = [], []
    yield from _of_block(block, numbers, lang)


def _of_block(block: list[str], numbers: list[int], lang: str) -> Iterator[Passage]:
    """Where the `numbers` of the lines leap, a page break was taken out of a sentence."""
    is_wrapped = max(map(len, block), default=0) <= WIDEST_WRAPPED_LINE
    is_wrapped &= sum(bool(PUNCTUATION.search(line)) for line in block) >= LEAST_PUNCTUATED * len(block)
    pieces: list[str] = []
    for position, (line, following) in enumerate(zip(block, [*block[1:], ""], strict=False)):
        gap = _gap(line, following, lang)
        pieces.append(line)
        if following and (is_wrapped or gap != " " or numbers[position + 1] > numbers[position] + 1):
            pieces.append("" if WIDE.fullmatch(line[-1] + following[0]) else gap)
        else:
            yield Passage(numbers[position - len(pieces) // 2], "".join(pieces))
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
