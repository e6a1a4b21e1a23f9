"""Read a data set in any known format, recognised from its content."""

from pathlib import Path

from ctxsim.indexer.readers import formats
from ctxsim.indexer.readers.tables import Table
from ctxsim.query.errors import InputError
from ctxsim.query.languages import language_code, language_in_name
from ctxsim.query.plugins import modules_in
from ctxsim.query.records import Dataset
from ctxsim.query.store.origins import FileStamp


def dataset_name(path: Path) -> str:
    return path.resolve().name if path.is_dir() else path.stem


def try_read_dataset(
    path: Path,
    gold: Path | None = None,
    lang: str | None = None,
    name: str | None = None,
    encoding: str | None = None,
    files: list[FileStamp] | None = None,
) -> Dataset | None:
    """None where the file is in no known format. A folder stands for the uses.csv of DWUG in it."""
    name = name or dataset_name(path)
    if path.is_dir():
        path /= "uses.csv"
    lang = language_code(lang) if lang else language_in_name(name) or language_in_name(path.stem) or "en"
    known = modules_in(formats)
    table = Table.read(path, lambda cells: any(module.starts(cells) for module in known), lang, encoding, files=files)
    if not table.rows:
        return None
    reader = next((module for module in known if module.starts(table.rows[0].cells)), None)
    return reader.read(table, gold) if reader else None


def read_dataset(
    path: Path,
    gold: Path | None = None,
    lang: str | None = None,
    name: str | None = None,
    encoding: str | None = None,
    files: list[FileStamp] | None = None,
) -> Dataset:
    dataset = try_read_dataset(path, gold, lang, name, encoding, files)
    if dataset is None:
        raise InputError(
            f"{path} is empty or in no known format. Give a table with the columns context1 and context2, "
            "or a file of CoSimLex, SCWS, WiC or DWUG (uses.csv)."
        )
    return dataset
