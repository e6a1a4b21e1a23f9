"""The warnings that a command would print, for the page that caused them."""

import logging

from flask import g, has_request_context

from ctxsim.explorer.rankings import THREAD_NAME


class NoteTaker(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)

    def emit(self, record: logging.LogRecord) -> None:
        if has_request_context():
            add(record.getMessage())
        elif logging.lastResort and self._stands_in() and not (record.threadName or "").startswith(THREAD_NAME):
            logging.lastResort.handle(record)  # A notebook's own warnings must still show.

    def _stands_in(self) -> bool:
        """For the handler that Python uses where there is no other."""
        handlers = logging.getLogger().handlers + logging.getLogger("ctxsim").handlers
        return handlers[:1] == [self] and all(isinstance(handler, NoteTaker) for handler in handlers)


def add(*notes: str) -> None:
    g.notes = [*taken(), *notes]


def taken() -> list[str]:
    return list(dict.fromkeys(g.get("notes", ())))
