"""A sheet of metadata, joined to a corpus's documents."""

import logging
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path

from ctxsim.indexer.corpus.stream import Document
from ctxsim.indexer.tables.columns import plain_header
from ctxsim.indexer.tables.grids import count_filled
from ctxsim.indexer.tables.source import Source
from ctxsim.indexer.tables.table import Record, Table, read_table
from ctxsim.query.errors import InputError, bad_rows, is_held_name, row_location, some_of

log = logging.getLogger(__name__)

# As plain_header gives them. The first that the sheet has names its rows' documents.
KEY_HEADERS = ("file", "filename", "path", "document", "id", "docid", "documentid", "textid", "fileid")
NAMES_SHOWN = 8


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip().replace("\\", "/").removeprefix("./").lower()


def _names_of(columns: dict[str, str], key_headers: list[str]) -> Iterator[str]:
    """What a sheet may call a document, the most exact first."""
    plain = {plain_header(header): _key(cell) for header, cell in columns.items()}
    yield ", ".join(plain.get(plain_header(header), "") for header in key_headers)
    yield from (plain.get(header, "") for header in ("document", "id", "textid"))
    parts = plain.get("file", "").split("/")
    for first in range(len(parts)):
        name = "/".join(parts[first:])
        unpacked = name.removesuffix(".gz")
        yield from (name, unpacked, unpacked.removesuffix(Path(unpacked).suffix))


class Sheet:
    """Its columns come after the documents' own, and a cell that is filled replaces one of the same name."""

    def __init__(self, path: Path, corpus: Source) -> None:
        if is_held_name(path) and path not in corpus.held:
            raise InputError(f"The metadata of {corpus.name} was passed in Python. Pass it again.")
        source = Source(path, corpus.name, held=corpus.held)
        table, self._path = _table(source), path
        corpus.files += source.files
        plain = list(map(plain_header, table.headers))
        kept = table.kept_positions()
        named = [plain.index(header) for header in map(plain_header, corpus.named_by_files) if header in plain]
        keys = [plain.index(header) for header in KEY_HEADERS if header in plain][:1] or named or kept[:1]
        others = [position for position in kept if position not in keys and plain[position] != "file"]
        self._key_headers = [table.headers[key] for key in keys]
        self._rows: dict[str, dict[str, str]] = {}
        problems = []
        for record in table.parse_records({"id": keys}, Record.checked):
            name, cells = ", ".join(_key(record.cells[key]) for key in keys), record.others(others) or {}
            if name.strip(", ") and self._rows.setdefault(name, cells) != cells:
                problems.append(f"{row_location(path, record.line)}: '{name}' has an earlier row too; keep one")
        if problems:
            raise bad_rows(problems)

    def joined(self, documents: Iterable[Document]) -> Iterator[Document]:
        files_of: dict[str, set[str]] = {}
        unmatched: dict[str, None] = {}
        for columns, passages in documents:
            name = next((name for name in _names_of(columns, self._key_headers) if name in self._rows), None)
            if name is None:
                unmatched[columns.get("document") or columns.get("file") or ""] = None
            else:
                own = (_key(cell) for header, cell in columns.items() if header != "file")
                is_by_file = len(self._key_headers) == 1 and name not in own
                files_of.setdefault(name, set()).update([columns.get("file", "")] if is_by_file else [])
                columns = with_cells(columns, self._rows[name])
            yield Document(columns, passages)
        self._report(files_of, list(unmatched))

    def _report(self, files_of: dict[str, set[str]], unmatched: list[str]) -> None:
        path, unused = self._path, [name for name in self._rows if name not in files_of]
        if not files_of:
            raise InputError(
                f"No row of {path} fits a document. Its column '{', '.join(self._key_headers)}' has "
                f"{some_of(unused, 3)}, and the documents are {some_of(unmatched, 3)}. "
                "Give it a column `file` or `id` with those, or one that --file-names makes of their names."
            )
        if unused:
            log.warning("%s: %d rows fit no document: %s.", path, len(unused), some_of(unused, NAMES_SHOWN))
        if unmatched:
            log.warning("%s has no row for %d documents: %s.", path, len(unmatched), some_of(unmatched, NAMES_SHOWN))
        if shared := [name for name, files in files_of.items() if len(files) > 1]:
            message = "%s: %d rows each fit several files: %s. To tell those apart, write their folders too."
            log.warning(message, path, len(shared), some_of(shared, NAMES_SHOWN))


def _table(source: Source) -> Table:
    """From the first row with a known key, or else with two cells, which a title has not."""

    def has_key(cells: list[str]) -> bool:
        return count_filled(cells) > 1 and any(plain_header(cell) in KEY_HEADERS for cell in cells)

    for starts in (has_key, lambda cells: count_filled(cells) > 1):
        if (table := read_table(source, source.path, starts)).rows:
            return table
    raise InputError(f"{source.path} is no sheet of metadata. Give it a column `file` or `id`, and some others.")


def with_cells(columns: dict[str, str], cells: dict[str, str]) -> dict[str, str]:
    spellings = {header.lower(): header for header in ("year", "folder", *columns)}
    given = {spellings.get(header.lower(), header): cell for header, cell in cells.items()}
    return columns | {header: cell for header, cell in given.items() if cell.strip("- \t") or header not in columns}
