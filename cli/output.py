"""Results on stdout; notes and progress on stderr."""

import logging
import math
import shutil
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ctxsim.cli.options import Format
from ctxsim.query.arguments import Row
from ctxsim.query.errors import NOTICE, InputError
from ctxsim.query.output import formatting

log = logging.getLogger(__name__)

MOST_ROWS_WRAPPED = 300
SECONDS_BETWEEN_LINES = 60
GAP = "  "


class Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time, because a progress bar replaces sys.stderr while it shows.
        say(("Warning: " if record.levelno >= logging.WARNING else "") + record.getMessage())


def say(message: str) -> None:
    print("\n".join(map(formatting.readable, message.split("\n"))), file=sys.stderr)


def confirm(warning: str) -> None:
    """Returns if the user answers yes."""
    say(f"{warning}\nDelete them? [y/N]")
    try:
        answer = input()
    except (EOFError, OSError):
        answer = ""
    if answer.strip().lower() not in ("y", "yes"):
        raise InputError("Nothing was deleted. To delete them without being asked, add --yes.")


def show_notes() -> None:
    logger = logging.getLogger("ctxsim")
    logger.handlers, logger.propagate = [Notes()], False
    logger.setLevel(logging.INFO if sys.stderr.isatty() else NOTICE)


@contextmanager
def without_notes() -> Iterator[None]:
    """For a second question that would repeat the first one's."""
    logging.disable(logging.WARNING)
    try:
        yield
    finally:
        logging.disable(logging.NOTSET)


class TimeLeft:
    """For a log file, where a bar cannot show: a line now and then, once a step has taken long."""

    def __init__(self) -> None:
        self._starts: dict[str, tuple[float, float]] = {}
        self._last_said = time.monotonic()

    def update(self, label: str, done: float, total: float) -> None:
        now = time.monotonic()
        started, done_then = self._starts.setdefault(label, (now, done))
        if now - max(started, self._last_said) >= SECONDS_BETWEEN_LINES and done_then < done < total:
            minutes = (total - done) / (done - done_then) * (now - started) / 60
            log.log(NOTICE, "%s: %d%% done, about %d min left.", label, 100 * done / total, math.ceil(minutes))
            self._last_said = now
        if done >= total:  # A later step may have the same label, as a corpus's search and its ranking do.
            del self._starts[label]


@contextmanager
def progress_bars() -> Iterator[Callable[[str, float, float], None]]:
    if not sys.stderr.isatty():
        yield TimeLeft().update
        return
    from rich import progress
    from rich.console import Console

    columns = progress.TextColumn("{task.description}", markup=False), *progress.Progress.get_default_columns()[1:]
    with progress.Progress(*columns, console=Console(stderr=True), speed_estimate_period=300) as bars:
        tasks: dict[str, Any] = {}

        def update(label: str, done: float, total: float) -> None:
            if label not in tasks:
                tasks[label] = bars.add_task(label)
            bars.update(tasks[label], completed=done, total=total)

        yield update


def show(rows: Sequence[Row], output: Format) -> None:
    show_columns(*formatting.columns_of(rows), output)


def show_columns(columns: Sequence[str], rows: Iterable[Sequence[Any]], output: Format) -> None:
    if output == Format.csv:
        formatting.write_csv(columns, rows, sys.stdout)
    elif output == Format.json:
        formatting.write_json(columns, rows, sys.stdout)
    elif output == Format.table:
        _table(columns, list(rows))
    else:
        sys.stdout.write((formatting.markdown if output == Format.markdown else formatting.latex)(columns, rows))


def _table(columns: Sequence[str], rows: list[Sequence[Any]]) -> None:
    cells = [[formatting.readable(cell, 4) for cell in row] for row in (columns, *rows)]
    widths = [max(map(width_of, column)) for column in zip(*cells, strict=True)]
    numeric = [
        any(type(row[position]) in (int, float, formatting.PValue) for row in rows) for position in range(len(columns))
    ]
    is_too_wide = sys.stdout.isatty() and sum(widths) + len(GAP) * len(widths) > shutil.get_terminal_size().columns
    if is_too_wide and len(columns) > 1 and (model := _only_model(cells)):
        position = columns.index("model")
        for row in cells:
            del row[position]
        del widths[position], numeric[position]
        say_models(model)
    if sys.stdout.isatty() and len(rows) <= MOST_ROWS_WRAPPED:
        _wrapped_table(cells, widths, numeric)
        return
    for row in cells:
        print(GAP.join(map(padded, row, widths, numeric)).rstrip())


def _only_model(cells: list[list[str]]) -> str | None:
    header, *rows = cells
    models = {row[header.index("model")] for row in rows} if "model" in header else set()
    return models.pop() if len(models) == 1 else None


def say_models(*names: str) -> None:
    """For a terminal that has no room for their columns."""
    say(f"By {' and '.join(names)}.")


def width_of(text: str) -> int:
    """In a terminal, where a Chinese character takes two columns and an accent none."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def padded(text: str, width: int, is_on_the_right: bool) -> str:
    spaces = " " * (width - width_of(text))
    return spaces + text if is_on_the_right else text + spaces


def _wrapped_table(cells: list[list[str]], widths: list[int], numeric: list[bool]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for name, width, right in zip(cells[0], widths, numeric, strict=True):
        table.add_column(
            Text(name), justify="right" if right else "left", overflow="fold", width=width if right else None
        )
    for row in cells[1:]:
        table.add_row(*map(Text, row))
    Console().print(table)


def show_parts(parts: dict[str, list[Row]], output: Format) -> None:
    """Several tables: under headings for a person, and for a program as one list with the column `part`."""
    if not output.is_for_people:
        show([{"part": name} | row for name, rows in parts.items() for row in rows], output)
        return
    for name, rows in parts.items():
        if rows:
            print(f"{name.capitalize()}\n")
            show(rows, output)
            print()
