"""The warnings that a command would print, for the page that caused them."""

import logging

from flask import g, has_request_context


class NoteTaker(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)

    def emit(self, record: logging.LogRecord) -> None:
        if has_request_context():
            add(record.getMessage())


def add(*notes: str) -> None:
    g.notes = [*taken(), *notes]


def taken() -> list[str]:
    return list(dict.fromkeys(g.get("notes", ())))
