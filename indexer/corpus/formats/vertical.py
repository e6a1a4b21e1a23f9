"""A token on each line, between tags such as <text year="1900"> and <s>."""

import html
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from ctxsim.indexer.corpus.formats.tagsets import known_share, one_lemma, part_of_speech
from ctxsim.indexer.corpus.formats.with_ids import COCA_ID
from ctxsim.indexer.corpus.stream import OMITTED, Document, ListedToken, Passage, documents_from, sentence_of
from ctxsim.indexer.tables.columns import ColumnMap
from ctxsim.query.errors import InputError

ELEMENT = re.compile(r"<(/?)([A-Za-z_?!][^\s/>]*)(\s.*?)?(/?)>")
ATTRIBUTE = re.compile(r"""([\w:.-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"']+))""")
FIELD_NAMES = re.compile(r"<!-- #vrt positional-attributes: (.*) -->")
SENTENCES = ("s", "sentence")
# Their attributes are about too little of the text to be columns, or about too much.
PARAGRAPHS = ("p", "paragraph", "seg", "h", "head", "title", "heading", "item")
WHOLE_CORPUS = ("corpus", "root", "file", "vrt")
# The document is a speech, else a text, else the outermost element that has attributes.
SPEECHES, TEXTS = ("speech", "u", "sp"), ("text", "doc", "document", "article")
INLINE_ELEMENTS = ("name", "ne", "hi", "phr", "mwe", "q", "foreign", "pb", "lb")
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
    has_structure = not {"<s>", "</s>", "</sentence>"}.isdisjoint(map(str.strip, top))
    rows = _token_lines(top) if has_structure or "\t" in "".join(top) else []
    has_fields = sum(len(row) > 1 for row in rows) > 0.8 * len(rows)
    are_tokens = (not any(map(RUNNING_TEXT.search, row[:2])) for row in rows)
    return (has_structure or has_fields) and sum(are_tokens) > 0.8 * len(rows)


def fields_of(top: list[str], named: ColumnMap, path: Path) -> Fields:
    """Tools order their fields differently, so each is told by what it holds, unless a header or the user says."""
    rows = _token_lines(top)
    width = Counter(map(len, rows)).most_common(1)[0][0] if rows else 1
    columns = [[row[position] for row in rows if len(row) == width] for position in range(width)]
    names = next((found[1].replace("/", "").split() for found in map(FIELD_NAMES.match, top) if found), [])
    stated = {name: position for position, name in enumerate(names[:width])}
    form = next((position for position, cells in enumerate(columns) if not all(map(str.isdigit, cells))), 0)
    form = stated.get("word", form)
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
    lemma, tag = stated.get("lemma", lemma), stated.get("upos", stated.get("pos", tag))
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
    return documents_from(_sentences(lines, fields, not elements.isdisjoint(SENTENCES), "g" in elements))


def _sentences(
    lines: Iterable[str], fields: Fields, has_sentences: bool, has_glue: bool
) -> Iterator[tuple[dict[str, str], Passage]]:
    structure, first = _Structure(), 0
    tokens: list[ListedToken] = []
    for number, line in enumerate(map(str.strip, lines), 1):
        element = ELEMENT.fullmatch(line) if line.startswith("<") and "\t" not in line else None
        if line and not element:
            token = _token(line.split("\t"), fields, has_glue)
            if not (element := _marker(token.form)):
                first = first if tokens else number
                if token.form == "@" and tokens and tokens[-1].form in ("@", OMITTED):  # COCA's redactions.
                    tokens[-1] = ListedToken(OMITTED)
                else:
                    tokens.append(token)
                if len(tokens) < LONGEST_SENTENCE_TOKENS and (has_sentences or token.form not in STOPS):
                    continue
        if element and structure.is_inline(element, bool(tokens)):
            if element[2] == "g" and tokens:
                tokens[-1] = tokens[-1]._replace(has_space=False)
            continue
        if tokens:
            yield structure.columns, sentence_of(first, tokens)
            tokens = []
        if element:
            structure.pass_over(element)
    if tokens:
        yield structure.columns, sentence_of(first, tokens)


def _marker(form: str) -> re.Match[str] | None:
    """COCA has its texts' ids and its paragraphs among the tokens."""
    if form.startswith(("@@", "##")) and (found := COCA_ID.fullmatch(form)):
        return ELEMENT.fullmatch(f"<text id={found[1]}>")
    return ELEMENT.fullmatch(form) if form in ("<p>", "<h>") else None


class _Structure:
    """The elements that are open, and the columns that their attributes make."""

    def __init__(self) -> None:
        self.columns: dict[str, str] = {}
        self._open: dict[str, dict[str, str]] = {}
        self._opened, self._is_in_sentence = Counter[str](), False

    def is_inline(self, element: re.Match[str], follows_tokens: bool) -> bool:
        """An unknown element is, if it opens inside a sentence."""
        closes, name, _, is_empty = element.groups()
        if is_empty or name in INLINE_ELEMENTS or name[0] in "?!":
            return True
        if name in SENTENCES + PARAGRAPHS + WHOLE_CORPUS + SPEECHES + TEXTS:
            return False
        return name not in self._open and bool(closes or self._is_in_sentence or follows_tokens)

    def pass_over(self, element: re.Match[str]) -> None:
        closes, name, attributes, _ = element.groups("")
        self._is_in_sentence = name in SENTENCES and not closes
        if name in SENTENCES + PARAGRAPHS + WHOLE_CORPUS:
            return
        self._open.pop(name, None)
        if not closes:
            self._opened[name] += 1
            self._open[name] = {key: html.unescape("".join(value)) for key, *value in ATTRIBUTE.findall(attributes)}
        self.columns = self._columns()

    def _columns(self) -> dict[str, str]:
        """Where another element has an attribute of the same name as the document, it is named after both."""
        known = (name for kind in (SPEECHES, TEXTS) for name in self._open if name in kind)
        likeliest = [*known, *filter(self._open.get, self._open), *self._open]
        columns: dict[str, str] = {}
        for element in dict.fromkeys(likeliest):
            attributes = dict(self._open[element])
            if not columns:
                attributes = {"id": attributes.pop("xml:id", str(self._opened[element]))} | attributes
            columns |= {f"{element}_{name}" if name in columns else name: value for name, value in attributes.items()}
        return columns


def _token(cells: list[str], fields: Fields, has_glue: bool) -> ListedToken:
    form, lemma, tag = (cells[field] if field is not None and field < len(cells) else "" for field in fields[:3])
    form, lemma = _unescaped(form or cells[0]), _unescaped(lemma[:-2] if fields.has_pos_in_lemma else lemma)
    return ListedToken(form, one_lemma(lemma, form, tag), part_of_speech(tag), has_glue or None)


def _unescaped(cell: str) -> str:
    return html.unescape(cell) if ";" in cell else cell
