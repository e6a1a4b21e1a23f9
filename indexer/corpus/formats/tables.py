"""A table with a column of text."""

from collections.abc import Iterator

from ctxsim.indexer.corpus.formats.plain import paragraphs
from ctxsim.indexer.corpus.stream import Document
from ctxsim.indexer.tables import streams
from ctxsim.indexer.tables.source import Source
from ctxsim.query.errors import InputError, row_location, some_of


def read(source: Source, name: object, rows: streams.Rows, lang: str, are_sentences: bool) -> Iterator[Document]:
    """A document for each row."""
    headers: tuple[str, ...] = ()
    text_header = ""
    for line, cells in rows:
        if tuple(cells) != headers:
            headers = tuple(cells)
            text_header = streams.text_header(source, headers) or ""
        if not text_header:
            raise InputError(
                f"{row_location(name, line)}: there is no column `text` among {some_of(headers, 12)}. "
                "Name the one that holds the text, as in --column text=HEADER."
            )
        passages = paragraphs(cells.pop(text_header).splitlines(), lang, are_sentences)
        yield Document(cells, [passage._replace(line=line) for passage in passages])
