"""Read a data set in any known format, recognised from its content. A new format is one new file in formats/.

A file's bytes become text (input_files), rows of cells (delimited, grids), and a Table with named columns. A format
makes uses and items of that, with targets and ratings.
"""

import logging
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import ModuleType

from ctxsim.indexer.tables import formats
from ctxsim.indexer.tables.columns import ColumnMap
from ctxsim.indexer.tables.formats import dwug, uses
from ctxsim.indexer.tables.frames import HeldTable
from ctxsim.indexer.tables.language_check import check_language, sides_of, warn_of_another_language
from ctxsim.indexer.tables.source import Source
from ctxsim.indexer.tables.suggestions import AS_A_CORPUS, not_understood
from ctxsim.indexer.tables.table import read_table
from ctxsim.query.errors import InputError
from ctxsim.query.imports import modules_in
from ctxsim.query.records.datasets import Dataset
from ctxsim.query.records.uses import Uses

log = logging.getLogger(__name__)

CORPUS_SUFFIXES = (".zip", ".gz", ".conllu", ".vrt", ".vert")


def dataset_name(path: Path) -> str:
    """Every word of a DWUG has a uses.csv, so that file is named after its folder."""
    if path.is_dir():
        return path.resolve().name
    source = Source(path, path.stem)
    with suppress(InputError):
        if path.stem == "uses" and read_table(source, path, partial(dwug.starts, source=source)).rows:
            return path.resolve().parent.name
    return Path(path.stem).stem if path.suffix.lower() == ".gz" else path.stem


def try_read(source: Source) -> Dataset | None:
    """None where the file is in no known format."""
    known = modules_in(formats)
    for module in known:
        if hasattr(module, "opens") and module.opens(source):
            return module.read_whole(source)
    # One word of a title can look like the header of a table of uses, so that is tried last.
    for tried in ([module for module in known if hasattr(module, "starts") and module is not uses], [uses]):
        table = read_table(source, source.path, partial(_starts_any, tried, source))
        if table.rows:
            return next(module for module in tried if module.starts(table.rows[0].cells, source)).read(table)
    return None


def _starts_any(modules: list[ModuleType], source: Source, cells: list[str]) -> bool:
    return any(module.starts(cells, source) for module in modules)


def read_source(source: Source) -> Dataset:
    if source.path.suffix.lower() in CORPUS_SUFFIXES and source.path.is_file():
        raise InputError(f"{source.path} can only be read as a corpus. {AS_A_CORPUS} Unpack a table of pairs first.")
    dataset = try_read(source)
    if dataset is None:
        raise not_understood(source)
    if not source.is_language_stated:
        for texts, lang in sides_of(dataset):
            check_language(source.path, texts, lang)
    if unused := sorted(source.columns.keys() - source.columns_found):
        log.warning("%s is in a format that has no column %s, so that --column is not used.", source.path, unused[0])
    return dataset


def read_held(table: HeldTable, layout: ModuleType, lang: str, columns: ColumnMap) -> Dataset:
    """A table in one given format, to be scored and not stored, so that its gold does not matter."""
    if not table.records:
        return Dataset(lang, Uses.of([]), [])
    held = {table.path: table.grid_rows()}
    source = Source(table.path, str(table.path), lang=lang, columns=columns, held=held, wants_gold=False)
    found = read_table(source, table.path, partial(layout.starts, source=source))
    if not found.rows:
        raise not_understood(source)
    dataset = layout.read(found)
    warn_of_another_language(source.name, dataset)
    return dataset


def read_dataset(path: Path, gold: Path | None = None, lang: str | None = None) -> Dataset:
    return read_source(Source(path, dataset_name(path), gold, lang))
