"""TEI: the text of each document, with the title, author and year from its header."""

import re
from collections.abc import Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from ctxsim.indexer.corpus.formats.tagsets import part_of_speech
from ctxsim.indexer.corpus.formats.vertical import first_lemma
from ctxsim.indexer.corpus.stream import OTHER, Document, ListedToken, Passage, sentence_of
from ctxsim.indexer.corpus.years import YEAR
from ctxsim.indexer.tables.input_files import InputFile, check_size
from ctxsim.query.errors import InputError

ROOT = re.compile(rb"[^\w<]*(<[?!].*)?<(\w+:)?(TEI|teiCorpus)[\s>.]", re.DOTALL)
XML_ID = "{http://www.w3.org/XML/1998/namespace}id"
# What an editor or a printer added, or the author struck out.
NOT_THE_TEXT = ("teiHeader", "note", "fw", "del", "figDesc", "desc", "speaker", "rdg", "gap", "linkGrp", "facsimile")
PREFERRED_CHOICES = ("corr", "reg", "expan")
BLOCKS = (
    "p",
    "s",
    "ab",
    "u",
    "head",
    "lg",
    "div",
    "item",
    "cell",
    "sp",
    "stage",
    "trailer",
    "opener",
    "closer",
    "text",
)
# Where a header may say when the text was written. The first place that has just one year holds.
DATES = ("profileDesc/creation", "fileDesc/sourceDesc//*[@type='firstEdition']", "fileDesc/sourceDesc")
JOINED, BREAK = "\0", None

Piece = str | ListedToken | None


def is_tei(file: InputFile) -> bool:
    with file.open() as content:
        return bool(ROOT.match(content.read(8192).replace(b"\0", b"")))


def read(file: InputFile) -> Iterator[Document]:
    check_size(file.path, file.size)
    try:
        with file.open() as content:
            root = ElementTree.parse(content).getroot()
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(f"{file.path} is not well-formed XML ({error}). Mend it there.") from error
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    documents = [element for element in root.iter() if element.tag in ("TEI", "TEI.2")]
    for number, document in enumerate(documents, 1):
        document_id = document.get(XML_ID) or (str(number) if len(documents) > 1 else "")
        columns = {"id": document_id} | _of_header(document.find("teiHeader"))
        pieces = (piece for text in document.findall("text") for piece in _pieces(text))
        yield Document({name: value for name, value in columns.items() if value}, _passages(pieces))


def _of_header(header: Element | None) -> dict[str, str]:
    if header is None:
        return {}
    named = {name: header.find(f"fileDesc/titleStmt/{name}") for name in ("title", "author")}
    columns = {name: " ".join("".join(node.itertext()).split()) for name, node in named.items() if node is not None}
    for place in DATES:
        dates = (date.get("when") or "".join(date.itertext()) for date in header.findall(f"{place}//date"))
        if len(years := {year for date in dates for year in YEAR.findall(date)}) == 1:
            return columns | {"year": years.pop()}
    return columns


def _pieces(element: Element) -> Iterator[Piece]:
    """Its text, its tokens, and a BREAK between blocks."""
    if element.tag in NOT_THE_TEXT:
        return
    if element.tag in ("w", "pc"):
        yield from _token(element)
    elif element.tag == "choice" and len(element):
        yield from _pieces(next((child for child in element if child.tag in PREFERRED_CHOICES), element[0]))
    elif element.tag in ("lb", "pb", "cb"):
        yield JOINED if element.get("break") == "no" else "\r"
    else:
        is_block = element.tag in BLOCKS or element.tag.startswith("div")
        edge = BREAK if is_block else " " if element.tag == "l" else ""
        yield from (edge, element.text or "")
        for child in element:
            yield from _pieces(child)
            yield child.tail or ""
        yield edge


def _token(element: Element) -> Iterator[Piece]:
    inner = Element("", {})
    inner.text, inner[:] = element.text, [child for child in element if child.tag != "w" or child.text]
    form = _text([piece.form if isinstance(piece, ListedToken) else piece or "" for piece in _pieces(inner)])
    universal = re.search(r"UPosTag=(\w+)", element.get("msd", ""))
    tag = OTHER if element.tag == "pc" else part_of_speech(universal[1] if universal else element.get("pos", ""))
    if form:
        has_space = False if element.get("join") in ("right", "both") else None
        yield from [JOINED] * (element.get("join") in ("left", "both"))
        yield ListedToken(form, first_lemma(element.get("lemma", "")), tag, has_space)


def _text(pieces: list[str]) -> str:
    """A hyphen before a line break keeps that break, by which normalising knows to join the word."""
    text = re.sub(rf"-?\s*{JOINED}\s*", "", "".join(pieces))
    lines = re.split(r"(?<=[^\W\d][-¬⸗])\s*\r\s*(?=[^\W\d])", text)
    return "\n".join(" ".join(line.split()) for line in lines)


def _passages(pieces: Iterator[Piece]) -> Iterator[Passage]:
    """XML has no lines that mean anything, so a passage's line is its number."""
    block: list[str | ListedToken] = []
    number = 1
    for piece in pieces:
        if piece is not BREAK:
            block.append(piece)
        elif block:
            if (passage := _passage(number, block)).text:
                yield passage
                number += 1
            block = []


def _passage(number: int, block: list[str | ListedToken]) -> Passage:
    if not any(isinstance(piece, ListedToken) and (piece.lemma or piece.tag not in ("", OTHER)) for piece in block):
        return Passage(number, _text([piece if isinstance(piece, str) else piece.form for piece in block]))
    tokens: list[ListedToken] = []
    for piece in block:
        if isinstance(piece, ListedToken):
            tokens.append(piece)
        elif piece == JOINED and tokens:
            tokens[-1] = tokens[-1]._replace(has_space=False)
        else:
            tokens += map(ListedToken, piece.strip(JOINED).split())
    return sentence_of(number, tokens)
