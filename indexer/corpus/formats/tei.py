"""TEI: each text and each speech in it, with the title, author and year from its header."""

import posixpath
import re
from collections.abc import Callable, Iterator
from html.entities import html5
from itertools import count
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from ctxsim.indexer.corpus.formats.tei_text import blocks, passage_of
from ctxsim.indexer.corpus.stream import Document, Passage
from ctxsim.indexer.corpus.years import YEAR
from ctxsim.indexer.tables.input_files import InputFile, check_size
from ctxsim.query.errors import InputError

ROOT = re.compile(rb"[^\w<]*(<[?!].*)?<(\w+:)?(TEI|teiCorpus)[\s>.]", re.DOTALL)
XML_ID = "{http://www.w3.org/XML/1998/namespace}id"
ENTITIES = {name.rstrip(";"): character for name, character in html5.items()}
# Where a header may say when the text was written. The first place that has a year holds.
WRITTEN = (
    *("profileDesc/creation", ".//origDate", ".//correspAction[@type='sent']", ".//setting"),
    *(f"fileDesc/sourceDesc//*[@type='{kind}']" for kind in ("written", "firstEdition")),
)
DATE_ATTRIBUTES = ("when", "from", "notBefore", "to", "notAfter")


def is_tei(file: InputFile) -> bool:
    with file.open() as content:
        return bool(ROOT.match(content.read(8192).replace(b"\0", b"")))


def read(file: InputFile, year_of_path: str | None, is_in_corpus: Callable[[str], bool]) -> Iterator[Document]:
    """What is in no speech is one document, which comes first. A passage's line is its number in the text."""
    root = _parsed(file)
    _check_includes(file, root, is_in_corpus)
    texts = [element for element in root.iter() if element.tag in ("TEI", "TEI.2")]
    for number, text in enumerate(texts, 1):
        text_id = text.get(XML_ID) or (str(number) if len(texts) > 1 else "")
        columns = {"id": text_id} | _of_header(text.find("teiHeader"), year_of_path)
        passages, lines = dict[Element | None, list[Passage]]({None: []}), count(1)
        for speech, block in blocks(text.findall("text")):
            if passage := passage_of(block):
                passages.setdefault(speech, []).append(passage._replace(line=next(lines)))
        for position, (speech, own) in enumerate(passages.items()):
            named = columns if speech is None else columns | _of_speech(speech, text_id, position)
            if own:
                yield Document({name: value for name, value in named.items() if value}, own)


def _parsed(file: InputFile) -> Element:
    check_size(file.path, file.size)
    parser = ElementTree.XMLParser()
    parser.entity.update(ENTITIES)  # A DTD is never fetched, and mostly has just these.
    try:
        with file.open() as content:
            root = ElementTree.parse(content, parser).getroot()
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        if "entity" in str(error):
            fix = "Write the entities out, as `xmllint --loaddtd --noent` does"
            raise InputError(f"{file.path} has an entity that ctxsim cannot look up ({error}). {fix}.") from error
        raise InputError(f"{file.path} is not well-formed XML ({error}). Mend it there.") from error
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root


def _check_includes(file: InputFile, root: Element, is_in_corpus: Callable[[str], bool]) -> None:
    """A whole text that is included is read as a file of the corpus. What a header includes is no text."""
    in_headers = {element for header in root.iter("teiHeader") for element in header.iter("include")}
    for included in (element.get("href", "") for element in root.iter("include") if element not in in_headers):
        if not is_in_corpus(posixpath.normpath(posixpath.join(posixpath.dirname(file.name), included))):
            raise InputError(
                f"{file.path} takes in {included} by xi:include, which ctxsim does not follow. If that is a whole "
                "TEI file, give the folder that has it. Otherwise join the parts, as `xmllint --xinclude` does."
            )


def _words_of(element: Element | None) -> str:
    return "" if element is None else " ".join("".join(element.itertext()).split())


def _of_speech(speech: Element, text_id: str, position: int) -> dict[str, str]:
    speaker = speech.get("who", "").replace("#", "") or _words_of(speech.find("speaker")).rstrip(".:")
    return {"id": speech.get(XML_ID) or f"{text_id or 'speech'}.{position}", "text_id": text_id, "speaker": speaker}


def _of_header(header: Element | None, year_of_path: str | None) -> dict[str, str]:
    if header is None:
        return {}
    columns = {name: _words_of(header.find(f"fileDesc/titleStmt/{name}")) for name in ("title", "author")}
    for place in WRITTEN:
        if years := {year for element in header.findall(place) for year in _years(element)}:
            return columns | {"year": min(years)}
    if len(years := {year for date in header.findall("fileDesc/sourceDesc//date") for year in _years(date)}) == 1:
        # The source may be a reprint.
        return columns | {"year": min(*years, year_of_path or "9999")}
    return columns


def _years(element: Element) -> Iterator[str]:
    """Of a date, or of those in it. A date that is a range counts as its start."""
    for date in element.findall(".//date") or [element] * (element.tag in ("date", "origDate", "creation")):
        yield from YEAR.findall(next(filter(None, map(date.get, DATE_ATTRIBUTES)), _words_of(date)))[:1]
