"""What every view does: open the index afresh, choose a data set, note warnings, and send a page or a file."""

import functools
import io
import logging
import re
import threading
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any, Literal

from flask import (
    Response,
    current_app,
    g,
    has_request_context,
    make_response,
    redirect,
    render_template,
    request,
    send_file,
)
from flask.typing import ResponseReturnValue
from threadpoolctl import ThreadpoolController

from ctxsim.explorer import addresses, commands
from ctxsim.explorer.tasks import THREAD_NAME
from ctxsim.query import InputError
from ctxsim.query.arguments import Row
from ctxsim.query.errors import unknown
from ctxsim.query.output.formatting import columns_of, csv_for_excel
from ctxsim.query.pages import (
    Figure,
    Layout,
    Snapshot,
    catalogue,
    drawn,
    open_snapshot,
    prepare_connections,
    small_queries,
    workbook,
)

View = Callable[[Snapshot, str], ResponseReturnValue]
FILE_TYPES = {
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "svg": "image/svg+xml",
    "pdf": "application/pdf",
}

# The views of one word take turns. So a label never finds another reading, which would make it copy the database.
_turn = threading.Lock()
_thread_pools = ThreadpoolController()


@dataclass
class Download:
    """Something on a page that downloads. Its `rows` are those that the `command` prints.

    One that `is_sheet` has labels, which a spreadsheet program would mangle in a CSV file. So it is a workbook too.
    """

    command: str | None = None
    rows: Callable[[], list[Row]] | None = None
    figure: Callable[[], Figure] | None = None
    is_sheet: bool = False

    @property
    def kinds(self) -> list[str]:
        return ["xlsx"] * self.is_sheet + ["csv"] * bool(self.rows) + ["svg", "pdf"] * bool(self.figure)


def layout() -> Layout:
    return current_app.extensions["layout"]


def view(needs: Literal["with_words", "with_pairs", "ready"]) -> Callable[[View], Callable[[], ResponseReturnValue]]:
    """The view gets a snapshot, which is closed before the answer is sent, and the name of a data set that suits it."""

    def decorate(show: View) -> Callable[[], ResponseReturnValue]:
        @functools.wraps(show)
        def answer() -> ResponseReturnValue:
            with open_snapshot(layout(), warn=False) if catalogue.has_results(layout()) else nullcontext() as snapshot:
                g.catalogue = found = catalogue.catalogue(layout(), snapshot)
                if not (snapshot and found.ready):
                    return render_template("empty.html", command=commands.command)
                add_notes(*catalogue.staleness_warnings(snapshot))
                suitable, asked = getattr(found, needs), addresses.text("dataset")
                g.dataset = asked or next(iter(suitable + found.ready))
                if g.dataset in suitable:
                    return show(snapshot, g.dataset)
                if g.dataset in found.ready:
                    return redirect(addresses.to("/pairs" if needs == "with_words" else "/", dataset=g.dataset))
                g.pop("dataset")
                raise unknown("finished data set", asked or "", found.ready)

        return answer

    return decorate


def about_one_word(answer: Callable[[], ResponseReturnValue]) -> Callable[[], Response]:
    """Keeps a view of one word quick."""

    @functools.wraps(answer)
    def quickly() -> Response:
        # numpy's threads would spin after each small product, and keep a core from the queries.
        with _turn, small_queries(), _thread_pools.limit(limits=1, user_api="blas"):
            response = make_response(answer())
        if request.method == "GET":  # After a POST the next request is on its way already.
            response.call_on_close(prepare_connections)
        return response

    return quickly


def respond(template: str, parts: dict[str, Download], **context: Any) -> ResponseReturnValue:
    if not (wanted := addresses.text("download")):
        return render_template(template, parts=parts, **context)
    name, _, kind = wanted.rpartition(".")
    part = parts.get(name, Download())
    if kind == "csv" and part.rows:
        content = csv_for_excel(*columns_of(part.rows())).encode()
    elif kind == "xlsx" and part.rows and part.is_sheet:
        content = workbook(part.rows())
    elif kind in ("svg", "pdf") and part.figure:
        content = drawn(part.figure(), kind)
    else:
        raise InputError(f"This view has no {wanted} to download.")
    stem = re.sub(r"\W+", "-", " ".join([g.dataset, request.args.get("word", "")]))[:80].strip("-")
    return send_file(io.BytesIO(content), FILE_TYPES[kind], as_attachment=True, download_name=f"{stem}-{wanted}")


class NoteTaker(logging.Handler):
    """Keeps the warnings that a command would print, for the page that caused them."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)

    def emit(self, record: logging.LogRecord) -> None:
        if has_request_context():
            add_notes(record.getMessage())
        elif logging.lastResort and self._is_only_handler() and not (record.threadName or "").startswith(THREAD_NAME):
            logging.lastResort.handle(record)  # A notebook's own warnings must still show.

    def _is_only_handler(self) -> bool:
        """Without it, Python would have used its handler of last resort."""
        handlers = logging.getLogger().handlers + logging.getLogger("ctxsim").handlers
        return handlers[:1] == [self] and all(isinstance(handler, NoteTaker) for handler in handlers)


def add_notes(*notes: str) -> None:
    g.notes = [*taken_notes(), *notes]


def taken_notes() -> list[str]:
    return list(dict.fromkeys(g.get("notes", ())))
