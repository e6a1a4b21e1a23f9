"""A view's whole state is in its address. The options of a comparison have the names of `ctxsim change`'s."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple
from urllib.parse import urlencode

from flask import request

from ctxsim.query import InputError
from ctxsim.query.arguments import parse_where
from ctxsim.query.pages import Comparison, Snapshot, catalogue

# These go along from one view to the next.
CARRIED = ("dataset", "by", "period", "split", "group", "within", "documents", "where", "without", "each-pair")
# These are for one answer, and go into no link.
FLEETING = {"token": None, "notice": None}


def here(**changes: Any) -> str:
    """This view, with some arguments changed. None leaves one out."""
    return _address(request.path, request.args.to_dict(flat=False) | FLEETING | changes)


def to(path: str, **arguments: Any) -> str:
    """Another view, of the same data and groups. Among one word's views, the tab's `last` edit goes along too."""
    is_same_word = "word" in arguments and arguments["word"] == request.args.get("word")
    carried = [*CARRIED, *["last"] * is_same_word]
    return _address(path, {name: request.args.getlist(name) for name in carried} | arguments)


def to_words(**arguments: Any) -> Callable[..., str]:
    """For a page with many links to words. It takes a lemma, and perhaps its part of speech."""
    page = to("/word", **arguments)
    start = page + ("&" if "?" in page else "?")
    return lambda lemma, pos=None: start + urlencode({"word": lemma} | ({"pos": pos} if pos else {}))


def _address(path: str, arguments: dict[str, Any]) -> str:
    listed = ((name, value if isinstance(value, list) else [value]) for name, value in arguments.items())
    # An empty `by` asks for no groups, where a missing one asks for the usual.
    kept = [
        (name, value)
        for name, values in listed
        for value in values
        if value is not None and (value != "" or name == "by")
    ]
    return f"{path}?{urlencode(kept)}" if kept else path


def text(name: str) -> str | None:
    return request.args.get(name) or None


def texts(name: str) -> list[str]:
    return [value for value in request.args.getlist(name) if value.strip()]


def number(name: str, least: int = 0) -> int | None:
    given = request.args.get(name, "").strip()
    return _whole(name, given, least) if given else None


def _whole(name: str, given: str, least: int) -> int:
    if not re.fullmatch("[0-9]{1,9}", given) or int(given) < least:
        raise InputError(f"The {name} is '{given}'. Give a whole number, from {least}.")
    return int(given)


def _ungrouped() -> Comparison:
    return Comparison("", documents=text("documents"), where=parse_where(texts("where")), without=texts("without"))


def comparison(snapshot: Snapshot, dataset: str, by_labels: bool = False) -> Comparison:
    within, by = texts("within"), request.args.get("by")
    if by is None:
        by = catalogue.default_column(snapshot, dataset, within)
    if not by:
        return _ungrouped()
    years = " ".join(texts("split")).replace(",", " ").split()
    asked = replace(
        _ungrouped(),
        column=by,
        period=number("period", least=1),
        splits=[_whole("split", year, 0) for year in years],
        groups=texts("group"),
        within=within,
        by_labels=by_labels,
        each_pair=bool(text("each-pair")),
    )
    return catalogue.with_periods_ticked(snapshot, dataset, asked)


class Paging(NamedTuple):
    """A long table, a page at a time."""

    page: int
    size: int = 50
    total: int = 0

    @classmethod
    def asked(cls) -> "Paging":
        return cls(number("page", least=1) or 1)

    @property
    def start(self) -> int:
        return (self.page - 1) * self.size

    @property
    def end(self) -> int:
        return min(self.start + self.size, self.total)
