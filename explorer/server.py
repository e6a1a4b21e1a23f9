"""Starting and stopping the explorer."""

import errno
import logging
import secrets
import socket
import threading
import weakref
import webbrowser

from werkzeug.serving import WSGIRequestHandler, make_server

from ctxsim.explorer.access import Access
from ctxsim.explorer.app import create_app
from ctxsim.explorer.responses import NoteTaker
from ctxsim.explorer.tasks import Tasks
from ctxsim.query import InputError
from ctxsim.query.arguments import PathName, whole_number
from ctxsim.query.pages import Layout, prepare_connections, prepare_drawing

LOOPBACK = "127.0.0.1"
# The same each time, so that a bookmark still works tomorrow.
USUAL_PORT = 8737
HIGHEST_PORT = 65535
SECONDS_TO_FINISH = 5


class _Handler(WSGIRequestHandler):
    answering: "weakref.WeakSet[threading.Thread]" = weakref.WeakSet()

    def run_wsgi(self) -> None:
        self.answering.add(threading.current_thread())
        super().run_wsgi()

    def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
        pass


class Explorer:
    """A running explorer, at `url`, which ends in its secret `token`. It stops with `close()`, or with your program."""

    def __init__(self, layout: Layout, listener: socket.socket, has_token: bool) -> None:
        self._tasks, self._note_taker, port = Tasks(), NoteTaker(), listener.getsockname()[1]
        self.token = secrets.token_hex(24) if has_token else None
        self._access, self._root = Access(self.token, port), f"http://{LOOPBACK}:{port}/"
        app = create_app(layout, self._tasks, self._access)
        self._server = make_server(LOOPBACK, port, app, threaded=True, request_handler=_Handler, fd=listener.fileno())
        self.url = self._root + (f"?token={self.token}" if self.token else "")
        prepare_connections()
        prepare_drawing()
        logging.getLogger("ctxsim").addHandler(self._note_taker)
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def __repr__(self) -> str:
        return f"Explorer({self.url!r})"

    def _open_in_browser(self) -> None:
        address = self._root + (f"?token={self._access.ticket}" if self.token else "")
        # A browser in the terminal would keep this thread for as long as it runs.
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    def __enter__(self) -> "Explorer":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()
        self._tasks.close()
        for thread in list(_Handler.answering):  # Python aborts if it ends while one of them is in DuckDB.
            thread.join(SECONDS_TO_FINISH)
        logging.getLogger("ctxsim").removeHandler(self._note_taker)


def explore(
    index: PathName | None = None, *, port: int | None = None, browser: bool = True, token: bool = True
) -> Explorer:
    """Serve an index to this machine alone, and open it in your browser. It returns at once.

    Without a `port` it takes 8737, or any free one if that is in use. Only those who have its `url` are let in, unless
    `token` is False.
    """
    if port is not None and whole_number("--port", port) > HIGHEST_PORT:
        raise InputError(f"--port is {port}. Give a number up to {HIGHEST_PORT}.")
    with _listening(port) as listener:
        explorer = Explorer(Layout.at(index), listener, bool(token))
    if browser:
        explorer._open_in_browser()
    return explorer


def _listening(port: int | None) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return socket.create_server((LOOPBACK, 0))
        cause = "in use" if error.errno == errno.EADDRINUSE else "not open to you"
        raise InputError(f"Port {port} is {cause}. Give --port another number, or leave it out.") from error
