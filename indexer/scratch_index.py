"""A temporary index of a few typed texts."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ctxsim.indexer.building.build import run_build
from ctxsim.indexer.building.inputs import Input
from ctxsim.indexer.building.options import BuildOptions
from ctxsim.indexer.readers.cells import BadRow
from ctxsim.indexer.readers.tables import Record
from ctxsim.query.errors import InputError
from ctxsim.query.records import Dataset
from ctxsim.query.store.layout import Layout
from ctxsim.query.store.origins import Reading
from ctxsim.query.store.reading import Snapshot

NAME = "the text"


@contextmanager
def scratch_index(dataset: Dataset, options: BuildOptions) -> Iterator[Snapshot]:
    with tempfile.TemporaryDirectory() as folder:
        run_build(Layout(Path(folder)), lambda contents: {NAME: Input(dataset, NAME, Reading(""))}, options)
        with Snapshot(Layout(Path(folder))) as snapshot:
            yield snapshot


def typed_record(cells: dict[str, str]) -> Record:
    """As a row of a table with these columns."""
    try:
        "".join(cells.values()).encode()
    except UnicodeEncodeError as error:
        raise BadRow("the text is not valid Unicode; set the terminal's encoding to UTF-8") from error
    return Record(1, list(cells.values()), {name: [place] for place, name in enumerate(cells)}, list(cells))


@contextmanager
def refusing_bad_text(task: str) -> Iterator[None]:
    try:
        yield
    except BadRow as problem:
        raise InputError(f"Cannot {task}: {problem}.") from problem
