"""Rows with named columns, numbers as people write them, and errors gathered row by row."""

import logging
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from ctxsim.indexer.readers.decoding import read_bytes
from ctxsim.indexer.readers.grids import GridRow, Recogniser, find_rows
from ctxsim.query.errors import InputError, bad_rows
from ctxsim.query.store.origins import FileStamp

log = logging.getLogger(__name__)

Parsed = TypeVar("Parsed")
Record = dict[str, str]

WIDEST_TITLE = 2
ALIASES = {"simcontext1": "sim1", "simcontext2": "sim2"}
GOLD_COLUMNS = ("sim", "sim1", "sim2", "change", "judgment")
PARTS_OF_SPEECH = {
    **dict.fromkeys(["n", "noun", "propn", "nn", "nns", "nnp"], "n"),
    **dict.fromkeys(["v", "verb", "vb", "vbd", "vbg", "vbn", "vbp", "vbz"], "v"),
    **dict.fromkeys(["a", "s", "j", "adj", "adjective", "jj"], "a"),
    **dict.fromkeys(["r", "adv", "adverb", "rb"], "r"),
}


class BadRow(ValueError):
    """What is wrong with one row, and how to mend it."""


def column_name(cell: str) -> str:
    name = re.sub(r'[\s_\-"\ufeff\u200b]', "", cell.lower())
    return ALIASES.get(name, name)


def has_columns(*names: str) -> Recogniser:
    return lambda cells: set(names) <= set(map(column_name, cells))


def number(cell: str, column: str) -> float | None:
    """A rating with a decimal point or comma. An empty cell, or R's NA, is no rating."""
    text = cell.strip().replace("\u2212", "-")
    if text in ("", "NA"):
        return None
    if re.fullmatch(r"[+-]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][+-]?[0-9]+)?", text):
        value = float(text.replace(",", "."))
        if math.isfinite(value):
            return value
    raise BadRow(f"{column} is '{cell[:40]}', which is no number; write a number or leave it empty")


def part_of_speech(cell: str) -> str:
    tag = cell.strip().lower()
    if tag and tag not in PARTS_OF_SPEECH:
        raise BadRow(f"the part of speech is '{cell[:40]}'; write n, v, a or r, or leave it empty")
    return PARTS_OF_SPEECH.get(tag, "")


@dataclass(frozen=True)
class Table:
    """The rows of one file, from its header, or from its first data row in a format that has none."""

    path: Path
    above: list[GridRow]
    rows: list[GridRow]
    lang: str = "en"
    encoding: str | None = None
    files: list[FileStamp] = field(default_factory=list)

    @classmethod
    def read(
        cls,
        path: Path,
        starts: Recogniser,
        lang: str = "en",
        encoding: str | None = None,
        content: bytes | None = None,
        files: list[FileStamp] | None = None,
    ) -> "Table":
        """A stamp of the file is added to `files`."""
        files = [] if files is None else files
        if content is None:
            content = read_bytes(path)
            files.append(FileStamp.of(path, content))
        return cls(path, *find_rows(content, str(path), starts, lang, encoding), lang, encoding, files)

    @property
    def columns(self) -> list[str]:
        return [column_name(cell) for cell in self.rows[0].cells]

    def parse_rows(self, rows: Iterable[GridRow], parse: Callable[[GridRow], Parsed]) -> list[Parsed]:
        """Parse every row, or report all the bad ones."""
        parsed, problems = [], []
        for row in rows:
            try:
                parsed.append(parse(row))
            except BadRow as problem:
                problems.append(f"{self.path}, line {row.line}: {problem}")
        if problems:
            raise bad_rows(problems)
        if not parsed:
            raise InputError(f"{self.path} has a header and no rows. Add some below it.")
        return parsed

    def usual_width(self) -> int:
        return Counter(len(row.cells) for row in self.rows).most_common(1)[0][0]

    def parse_headless(self, parse: Callable[[GridRow], Parsed]) -> list[Parsed]:
        """As parse_rows, for a format with no header. What stands above the first row may be a broken row."""
        for row in self.above:
            if len([cell for cell in row.cells if cell.strip()]) > WIDEST_TITLE or "<b>" in "".join(row.cells):
                return self.parse_rows([row, *self.rows], parse)
        if self.above:
            log.warning("%s: the rows above line %d were skipped as a title.", self.path, self.rows[0].line)
        return self.parse_rows(self.rows, parse)

    def parse_records(self, used: Iterable[str], parse: Callable[[Record, int], Parsed]) -> list[Parsed]:
        """As parse_rows, below a header. `parse` gets the `used` columns by name, and the line."""
        columns, used = self.columns, list(used)
        if repeated := [name for name in used if columns.count(name) > 1]:
            raise InputError(f"{self.path} has two columns named {repeated[0]}. Rename or delete one.")
        while not columns[-1]:
            columns.pop()
        first_gold = min((i for i, name in enumerate(columns) if name in GOLD_COLUMNS), default=len(columns))

        def parse_row(row: GridRow) -> Parsed:
            # A row may stop before its ratings. One that stops among them may have lost a cell and shifted the rest.
            if first_gold < len(row.cells) < len(columns) or "".join(row.cells[len(self.rows[0].cells) :]).strip():
                raise BadRow(
                    f"it has {len(row.cells)} cells and the header has {len(columns)}; "
                    "give it one for each column, and quote cells that hold the delimiter"
                )
            return parse(dict.fromkeys(used, "") | dict(zip(columns, row.cells, strict=False)), row.line)

        return self.parse_rows(self.rows[1:], parse_row)
