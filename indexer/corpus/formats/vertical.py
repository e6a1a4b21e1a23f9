"""A token on each line, between tags such as <text year="1900"> and <s>."""

import html
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from ctxsim.indexer.corpus.formats.tagsets import known_share, part_of_speech
from ctxsim.indexer.corpus.stream import Document, ListedToken, Passage, documents_from, sentence_of
from ctxsim.indexer.tables.columns import ColumnMap
from ctxsim.query.errors import InputError

ELEMENT = re.compile(r"<(/?)([A-Za-z_?!][^\s/>]*)(\s.*?)?(/?)>")
ATTRIBUTE = re.compile(r"""([\w:.-]+)\s*=\s*(?:"([^"]*)"|'([^']*)')""")
# Their attributes are about too little of the text to be columns.
SMALL_ELEMENTS = ("s", "sentence", "p", "paragraph", "seg", "name", "ne", "hi")
INLINE_ELEMENTS = ("name", "ne", "hi", "phr", "mwe", "q", "foreign", "pb", "lb")
WHOLE_CORPUS = ("corpus", "root", "file")
STOPS = (*".!?。！？",)
RUNNING_TEXT = re.compile(".[ ，。！？]")
# Sketch Engine writes a lemma as bank-n.
LEMMA_WITH_POS = re.compile(r"(.+)-[a-z]")
LONGEST_SENTENCE_TOKENS = 5000


class Fields(NamedTuple):
    """Positions in a token's line."""

    form: int
    lemma: int | None
    tag: int | None
    has_pos_in_lemma: bool = False


def _token_lines(lines: Iterable[str]) -> list[list[str]]:
    return [line.strip().split("\t") for line in lines if line.strip() and not ELEMENT.fullmatch(line.strip())]


def is_vertical(top: list[str]) -> bool:
    rows = _token_lines(top)
    token_rows = [row for row in rows if not any(map(RUNNING_TEXT.search, row[:2]))]
    has_structure = any(line.strip() in ("<s>", "</s>") for line in top)
    has_fields = sum(len(row) > 1 for row in rows) > 0.8 * len(rows)
    return len(token_rows) > 0.8 * len(rows) and (has_structure or has_fields)


def fields_of(top: list[str], named: ColumnMap, path: Path) -> Fields:
    """Tools order their fields differently, so each is told by what it holds, unless the user has numbered it."""
    rows = _token_lines(top)
    width = Counter(map(len, rows)).most_common(1)[0][0] if rows else 1
    columns = [[row[position] for row in rows if len(row) == width] for position in range(width)]
    form = next((position for position, cells in enumerate(columns) if not all(map(str.isdigit, cells))), 0)
    others = range(form + 1, width)
    # A normalised spelling looks like a lemma, but changes fewer forms.
    lemmas = [position for position in others if _share_alike(columns[form], columns[position]) > 0.6]
    changes = {
        position: sum(a.lower() != b.lower() for a, b in zip(columns[form], columns[position], strict=True))
        for position in lemmas
    }
    lemma = max(lemmas, key=lambda position: (changes[position], position), default=None)
    tags = {position: known_share(columns[position]) for position in others if position not in lemmas}
    tag = max((position for position in tags if tags[position] > 0.3), key=tags.__getitem__, default=None)
    lemma, tag = _numbered(named, "word", width, path, lemma), _numbered(named, "pos", width, path, tag)
    has_pos = lemma is not None and all(map(LEMMA_WITH_POS.fullmatch, columns[lemma]))
    return Fields(form, lemma, tag, has_pos)


def _share_alike(forms: list[str], cells: list[str]) -> float:
    pairs = [(form, cell) for form, cell in zip(forms, cells, strict=True) if form.isalpha() and cell != "<unknown>"]
    return sum(form[0].lower() == cell.lstrip("|")[:1].lower() for form, cell in pairs) / max(len(pairs), 1)


def _numbered(named: ColumnMap, name: str, width: int, path: Path, usual: int | None) -> int | None:
    if name not in named:
        return usual
    if named[name][0] not in map(str, range(1, width + 1)):
        raise InputError(f"{path} is a vertical file with {width} fields. Number one from 1, as in --column {name}=2.")
    return int(named[name][0]) - 1


def described(fields: Fields) -> str:
    lemma, tag = ("no field" if position is None else f"field {position + 1}" for position in fields[1:3])
    return f"a vertical file, with lemmas in {lemma} and known tags in {tag} (--column word=3 --column pos=2 sets them)"


def read(lines: Iterable[str], fields: Fields, top: list[str]) -> Iterator[Document]:
    elements = {found[2] for line in top if (found := ELEMENT.fullmatch(line.strip()))}
    return documents_from(_sentences(lines, fields, not elements.isdisjoint(("s", "sentence")), "g" in elements))


def _sentences(
    lines: Iterable[str], fields: Fields, has_sentences: bool, has_glue: bool
) -> Iterator[tuple[dict[str, str], Passage]]:
    open_elements: dict[str, dict[str, str]] = {}
    columns: dict[str, str] = {}
    tokens: list[ListedToken] = []
    first = opened = 0
    for number, line in enumerate(map(str.strip, lines), 1):
        element = ELEMENT.fullmatch(line) if line.startswith("<") and "\t" not in line else None
        if element and (element[4] or element[2] in INLINE_ELEMENTS or element[2][0] in "?!"):
            if element[2] == "g" and tokens:
                tokens[-1] = tokens[-1]._replace(has_space=False)
            continue
        if line and not element:
            first = first if tokens else number
            tokens.append(_token(line.split("\t"), fields, has_glue))
            if len(tokens) < LONGEST_SENTENCE_TOKENS and (has_sentences or tokens[-1].form not in STOPS):
                continue
        if tokens:
            yield columns, sentence_of(first, tokens)
            tokens = []
        if element and element[2] not in SMALL_ELEMENTS + WHOLE_CORPUS:
            open_elements.pop(element[2], None)
            if not element[1]:
                opened += 1
                found = ATTRIBUTE.findall(element[3] or "")
                attributes = {name: html.unescape("".join(quoted)) for name, *quoted in found}
                if not open_elements:
                    attributes = {"id": attributes.pop("xml:id", str(opened))} | attributes
                open_elements[element[2]] = attributes
            columns = _columns(open_elements)
    if tokens:
        yield columns, sentence_of(first, tokens)


def _columns(open_elements: dict[str, dict[str, str]]) -> dict[str, str]:
    """The outermost element is the document. An inner one's attribute of the same name is named after both."""
    columns: dict[str, str] = {}
    for element, attributes in open_elements.items():
        columns |= {f"{element}_{name}" if name in columns else name: value for name, value in attributes.items()}
    return columns


def _token(cells: list[str], fields: Fields, has_glue: bool) -> ListedToken:
    form, lemma, tag = (cells[field] if field is not None and field < len(cells) else "" for field in fields[:3])
    form, lemma = _unescaped(form or cells[0]), _unescaped(lemma[:-2] if fields.has_pos_in_lemma else lemma)
    return ListedToken(form, first_lemma(lemma), part_of_speech(tag), has_glue or None)


def _unescaped(cell: str) -> str:
    return html.unescape(cell) if ";" in cell else cell


def first_lemma(cell: str) -> str:
    """Taggers write see|seeing where they cannot choose, and a placeholder where they do not know."""
    return "" if cell in ("<unknown>", "_", "@card@", "@ord@", "--") else cell.strip("|").partition("|")[0]
