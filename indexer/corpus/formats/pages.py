"""Text from a PDF or a scan: its running heads and page numbers, and the sentences that they interrupt."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise

LINES_AT_A_TIME = 20_000
FEWEST_PAGES = 3
LONGEST_HEAD = 100
# A shorter line with no stop may be a title.
SHORTEST_RUNNING_LINE = 40
LINES_OF_A_HEAD = 2
NUMBER = re.compile(r"\d{1,4}")
SENTENCE_END = re.compile(r"[.!?:…。！？]\W*$")


def numbered_lines(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Without running heads, and without the blank lines of a page break that falls inside a sentence."""
    lines, first = iter(lines), 1
    while part := list(islice(lines, LINES_AT_A_TIME)):
        texts = list(map(str.strip, part))
        feeds = [position for position, line in enumerate(part) if "\f" in line]
        heads = _heads_of_pages(texts, feeds) if feeds else _interrupting_heads(texts)
        for position in heads:
            texts[position] = ""
        skipped, after = set[int](), -1
        for position in sorted(heads.union(feeds)):
            if position > after:
                before, after = _filled(texts, position - 1, -1), _filled(texts, position, 1)
                if before >= 0 and after < len(texts) and _runs_on(texts[before], texts[after]):
                    skipped.update(range(before + 1, after))
        numbered = enumerate(texts, first)
        yield from (line for line in numbered if line[0] - first not in skipped) if skipped else numbered
        first += len(part)


def _filled(texts: list[str], position: int, step: int) -> int:
    """The position of the nearest line that is not blank, or the first beyond the lines."""
    while 0 <= position < len(texts) and not texts[position]:
        position += step
    return position


def _runs_on(before: str, after: str) -> bool:
    return not SENTENCE_END.search(before[-9:]) and (after[0].islower() or len(before) >= SHORTEST_RUNNING_LINE)


def _wording(text: str) -> str:
    return " ".join(NUMBER.sub("", text).split())


def _stands_apart(texts: list[str], position: int) -> bool:
    return not "".join(texts[max(position - 1, 0) : position] + texts[position + 1 : position + 2])


def _heads_of_pages(texts: list[str], feeds: list[int]) -> set[int]:
    """Lines that recur at the edges of pages: with a number that counts the pages, or else being no sentence."""
    alike = defaultdict[tuple[str, int | None], set[int]](set)
    for page, (start, stop) in enumerate(pairwise([0, *feeds, len(texts)])):
        filled = [position for position in range(start, stop) if texts[position]]
        for position in filled[:LINES_OF_A_HEAD] + filled[-LINES_OF_A_HEAD:]:
            if len(text := texts[position]) <= LONGEST_HEAD:
                for number in NUMBER.findall(text):
                    alike[_wording(text), int(number) - page].add(position)
                is_sentence = SENTENCE_END.search(text) and not text.isupper()
                if not is_sentence and (position == filled[0] or _stands_apart(texts, position)):
                    alike[text, None].add(position)
    return {
        position
        for (text, offset), positions in alike.items()
        # A refrain or a speaker's name stands inside pages too.
        if len(positions) >= FEWEST_PAGES and (offset is not None or texts.count(text) < 1.5 * len(positions))
        for position in positions
    }


def _interrupting_heads(texts: list[str]) -> set[int]:
    """Where nothing marks pages: lines that recur with a rising number and, unlike "Chapter 2", cut into sentences."""
    alike = defaultdict[str, list[int]](list)
    for position, text in enumerate(texts):
        if text and (text[0].isdecimal() or text[-1].isdecimal()) and len(text) <= LONGEST_HEAD:
            alike[_wording(text)] += [position] * _stands_apart(texts, position)
    heads: set[int] = set()
    for positions in (positions for positions in alike.values() if len(positions) >= FEWEST_PAGES):
        numbers = [list(map(int, NUMBER.findall(texts[position]))) for position in positions]
        rises = sum(number < following for number, following in pairwise(numbers))
        around = ((_filled(texts, position - 1, -1), _filled(texts, position + 1, 1)) for position in positions)
        cuts = sum(
            before >= 0 and after < len(texts) and texts[after][0].islower() and _runs_on(texts[before], texts[after])
            for before, after in around
        )
        if 2 * rises >= len(positions) and 5 * cuts >= len(positions):
            heads.update(positions)
    return heads
