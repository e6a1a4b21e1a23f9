"""A corpus's documents, one at a time: text files, or the rows of tables."""

import logging
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from ctxsim.indexer.readers import streams
from ctxsim.indexer.readers.source import Source
from ctxsim.query.api.errors import InputError, row_location, some_of
from ctxsim.query.store.origins import FileStamp

log = logging.getLogger(__name__)

TEXT_SUFFIXES = (".txt", ".text", ".md")
# Alone, or as the start of a date such as 19990102.
YEAR = re.compile(r"(?<![0-9])(1[0-9]{3}|20[0-9]{2})(?:[01][0-9][0-3][0-9])?(?![0-9])")
WIDEST_WRAPPED_LINE = 120
MOST_LINES_JOINED = 2000


class Document(NamedTuple):
    """Each paragraph comes with its first line in the file."""

    columns: dict[str, str]
    paragraphs: Iterable[tuple[int, str]]


def documents_of(source: Source, advance: Callable[[float, float], None]) -> Iterator[Document]:
    if source.path in source.held:
        header, *rows = source.held[source.path]
        yield from _of_rows(
            source, source.path, ((n, dict(zip(header.cells, row, strict=True))) for n, row in rows), {}
        )
        return
    try:
        paths, others = corpus_files(source.path)
        if not paths:
            raise InputError(
                f"{source.path} holds no corpus. Name its files .txt, or give a table with a column `text`."
            )
        if others:
            log.warning("%s: %d files of other kinds are left out: %s.", source.path, len(others), some_of(others, 5))
        sizes = [path.stat().st_size for path in paths]
        done, total = 0, sum(sizes)
        for path, size in zip(paths, sizes, strict=True):
            source.files.append(FileStamp.at(path))

            def advance_in_file(share: float, before: int = done, size: int = size) -> None:
                advance(before + share * size, total)

            if path.suffix.lower() in streams.TABLE_SUFFIXES:
                rows_of_file = streams.rows(source, path, advance_in_file)
                yield from _of_rows(source, path, rows_of_file, _of_name(source, path) if path != source.path else {})
            else:
                yield Document(_of_name(source, path), paragraphs(streams.lines(source, path, advance_in_file)))
            advance(done := done + size, total)
    except OSError as error:
        raise InputError(f"Cannot read {error.filename or source.path}: {error.strerror}. Check the path.") from error


def corpus_files(path: Path) -> tuple[list[Path], list[str]]:
    """Of a folder, the text files at any depth or, if it has none, the tables. Then the names of the others."""
    if not path.is_dir():
        return [path], []
    indexes = {database.parent for database in path.rglob(".ctxsim-lock")}
    visible = sorted(
        file
        for file in path.rglob("*")
        if file.is_file()
        and not any(part.startswith((".", "~$", "__MACOSX")) for part in file.relative_to(path).parts)
        and indexes.isdisjoint(file.parents)
    )
    for suffixes in (TEXT_SUFFIXES, streams.TABLE_SUFFIXES):
        if chosen := [file for file in visible if file.suffix.lower() in suffixes]:
            others = (file for file in visible if file.suffix.lower() not in suffixes and file.stem != "README")
            return chosen, [file.name for file in others]
    return [], []


def _of_name(source: Source, path: Path) -> dict[str, str]:
    relative = path.relative_to(source.path) if path != source.path else Path(path.name)
    # macOS gives names decomposed, and a name may not be text at all.
    name = unicodedata.normalize("NFC", relative.as_posix().encode(errors="replace").decode())
    folder, _, own = name.rpartition("/")
    year = YEAR.search(own) or YEAR.search(folder)
    return {"file": name} | ({"year": year[1]} if year else {}) | ({"folder": folder} if folder else {})


def document_header(headers: Collection[str]) -> str | None:
    """The column that names each use's document, as the macro grouped_uses finds it."""
    return next((one for name in ("document", "file") for one in sorted(headers) if one.lower() == name), None)


def _of_rows(
    source: Source, path: Path, rows: Iterable[tuple[int, dict[str, str]]], of_file: dict[str, str]
) -> Iterator[Document]:
    """A row is a document, unless a column `document` or `file` says which it belongs to."""
    headers: tuple[str, ...] = ()
    text_header, is_named = "", False
    for number, (line, cells) in enumerate(rows, 1):
        if tuple(cells) != headers:
            headers = tuple(cells)
            text_header = streams.text_header(source, headers) or ""
            is_named = document_header(set(headers) - {text_header}) is not None
        if not text_header:
            raise InputError(
                f"{row_location(path, line)}: there is no column `text` among {some_of(headers, 12)}. "
                "Name the one that holds the text, as in --column text=HEADER."
            )
        text = cells.pop(text_header)
        if not is_named:
            cells["document"] = f"{of_file['file']}:{number}" if of_file else str(number)
        yield Document(of_file | cells, [(line, paragraph) for _, paragraph in paragraphs(text.splitlines())])


def paragraphs(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Short lines between blank ones are taken for wrapped text, and joined. Where any is long, each stands alone."""
    block: list[str] = []
    first = 1

    def finished() -> Iterable[tuple[int, str]]:
        if max(map(len, block), default=0) > WIDEST_WRAPPED_LINE:
            return list(enumerate(block, first))
        return [(first, " ".join(block))] if block else []

    for number, line in enumerate(lines, 1):
        if line := line.strip():
            block.append(line)
        if not line or len(block) == MOST_LINES_JOINED or len(line) > WIDEST_WRAPPED_LINE * MOST_LINES_JOINED:
            yield from finished()
            block, first = [], number + 1
    yield from finished()
