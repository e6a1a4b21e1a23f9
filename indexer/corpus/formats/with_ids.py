"""Running text after ids: ParlaMint's speeches, each after an id and a tab, and the texts of COCA and its kin."""

import re
from collections.abc import Iterable, Iterator

from ctxsim.indexer.corpus.formats.markup import without_markup
from ctxsim.indexer.corpus.stream import CLOSING, OPENING, Document, Passage, documents_from

COCA_ID = re.compile(r"\s*(?:@@|##(?=\d{5}))(\d+)\b")
# With a full stop or a bracket after it, a number is a paragraph's own.
ID_AND_TAB = re.compile(r"((?=\S*\d)\S*\w)\t")
LINES_OF_A_TITLE = 2
TRANSCRIBERS_NOTE = re.compile(r" ?\[\[[^][]*\]\]")
SPACE_OF_TOKENS = re.compile(rf" (?=(?:{'|'.join(map(re.escape, CLOSING))})(?:\s|$))|(?<=[{''.join(OPENING)}]) ")


def has_ids(top: list[str]) -> bool:
    lines = [line.strip(" \n") for line in top if line.strip()]
    ids = {found[1] for line in lines if line.count("\t") == 1 and (found := ID_AND_TAB.match(line))}
    return any(map(COCA_ID.match, lines)) or len(ids) > max(0.9 * len(lines) - LINES_OF_A_TITLE, len(lines) / 2)


def read(lines: Iterable[str], are_sentences: bool) -> Iterator[Document]:
    return documents_from(_passages(lines, are_sentences))


def _passages(lines: Iterable[str], are_sentences: bool) -> Iterator[tuple[dict[str, str], Passage]]:
    """Bare numbers count the lines or verses of one document."""
    columns: dict[str, str] = {}
    is_coca = False
    for number, line in enumerate(lines, 1):
        if found := COCA_ID.match(line):
            columns, is_coca = {"id": found[1]}, True
        elif (found := ID_AND_TAB.match(line)) and not found[1].isdigit():
            columns = {"id": found[1]}
        text = line[found.end() if found else 0 :]
        text = SPACE_OF_TOKENS.sub("", text.replace(" # ", " <p> ")) if is_coca else TRANSCRIBERS_NOTE.sub("", text)
        if text := text.strip():
            yield from ((columns, passage) for passage in without_markup([Passage(number, text, are_sentences)]))
