"""What a reader is given: a path and the user's options."""

import logging
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path

from ctxsim.indexer.tables.columns import ColumnMap, find_columns, positions_of
from ctxsim.indexer.tables.grids import GridRow
from ctxsim.indexer.tables.input_files import check_encoding, read_bytes, text_of
from ctxsim.query.store.origins import FileStamp
from ctxsim.query.wordnet.languages import language_code, language_in_name

log = logging.getLogger(__name__)

# The rows of the tables that were passed in Python, by the names that stand for their paths.
Held = dict[Path, list[GridRow]]


@dataclass
class Source:
    """A data set's file or folder, and the user's options for it. It records what files and columns are read.

    `earlier_columns` are those of the last build. They count only where the file still has their headers.
    `named_by_files` are the columns of --file-names. `left_out` has the positions of the pairs that were left out
    of a published file.
    """

    path: Path
    name: str
    gold: Path | None = None
    lang: str | None = None
    encoding: str | None = None
    columns: ColumnMap = field(default_factory=dict)
    _: KW_ONLY
    earlier_columns: ColumnMap = field(default_factory=dict)
    held: Held = field(default_factory=dict)
    wants_gold: bool = True
    files: list[FileStamp] = field(default_factory=list)
    passed_over: list[str] = field(default_factory=list)
    named_by_files: list[str] = field(default_factory=list)
    left_out: list[int] = field(default_factory=list)
    is_language_stated: bool = False
    columns_found: set[str] = field(default_factory=set)
    _contents: dict[Path, bytes] = field(default_factory=dict)
    _texts: dict[Path, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.encoding:
            check_encoding(self.encoding)

    def content(self, path: Path) -> bytes:
        """The latest file is kept, since a pipe can be read only once."""
        if path not in self._contents:
            self._contents = {path: read_bytes(path)}
            self.files.append(FileStamp.of(path, self._contents[path]))
        return self._contents[path]

    def text(self, path: Path, content: bytes | None = None) -> str:
        """The latest is kept, so that its encoding is found, and warned of, only once."""
        if path not in self._texts:
            self._texts = {path: text_of(self.content(path) if content is None else content, path, self.encoding)}
        return self._texts[path]

    def language(self, stated: str | None = None, names: Iterable[str] | None = None) -> str:
        """The user's, else what the file itself has `stated`, else that of the ending of one of `names`."""
        self.is_language_stated = bool(self.lang or stated)
        choices = [(self.lang, "--lang says so"), (stated, "its file says so")]
        for name in (self.name, self.path.stem) if names is None else names:
            choices.append((language_in_name(name), f"of the name {name}"))
        lang, why = next(((lang, why) for lang, why in choices if lang), ("en", "nothing names another language"))
        log.info("%s is read as '%s', because %s.", self.name, language_code(lang), why)
        return language_code(lang)

    def mapping_for(self, cells: list[str]) -> ColumnMap:
        earlier = self.earlier_columns.items()
        return {
            name: headers for name, headers in earlier if any(positions_of(header, cells) for header in headers)
        } | self.columns

    def has_columns(self, cells: list[str], *names: str) -> bool:
        return len(find_columns(cells, names, self.mapping_for(cells))) == len(names)
