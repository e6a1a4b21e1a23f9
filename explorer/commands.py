"""The commands that print what a view shows."""

import os
import re
import shlex
import subprocess
from collections.abc import Iterable, Mapping
from typing import Any

from flask import current_app

from ctxsim.query.pages import Comparison, Selection
from ctxsim.query.pages.word import WordView


def command(*words: object) -> str:
    line = ["ctxsim", *map(str, words)]
    position = line.index("--") if "--" in line else len(line)
    line[position:position] = ["--index", str(current_app.extensions["layout"].root)]
    return subprocess.list2cmdline(line) if os.name == "nt" else " ".join(map(_quoted, line))


def _quoted(word: str) -> str:
    """SQL reads better between double quotes, where the shell would leave all of it alone."""
    return f'"{word}"' if "'" in word and not re.search(r'["$`!\\]', word) else shlex.quote(word)


def arguments(*values: object) -> list[object]:
    """A command's positional arguments, which go last."""
    return ["--", *values] if any(str(value).startswith("-") for value in values) else list(values)


def options(values: Mapping[str, Any]) -> Iterable[str]:
    for name, given in values.items():
        for value in given if isinstance(given, list) else [given]:
            if value not in (None, ""):
                yield from (f"--{name}", str(value))


def _of(dataset: str, comparison: Comparison, **more: object) -> Iterable[str]:
    given = {
        "dataset": dataset,
        **more,
        "by": comparison.column,
        "within": comparison.within,
        "period": comparison.period,
        "split": comparison.splits,
        "group": comparison.groups,
        "documents": comparison.documents,
        "where": comparison.where_options,
        "without": comparison.without,
    }
    return options(given)


def change(dataset: str, comparison: Comparison, *more: object, **named: object) -> str:
    flags = ["--each-pair"] * comparison.each_pair + ["--labels"] * comparison.by_labels
    return command("change", *_of(dataset, comparison, **named), *flags, *more)


def shares(word: WordView, comparison: Comparison, classification: str) -> str:
    flags = [f"--{classification}"] * (classification != "senses")
    return change(word.dataset, comparison, "--shares", *flags, word=word.lemma, pos=word.named_pos)


def profile(word: WordView) -> str:
    flags = [f"--{word.classification}"] * (word.classification != word.classifications[0])
    return command("profile", *_of(word.dataset, word.of_shares, word=word.lemma, pos=word.named_pos), *flags)


def concordance(dataset: str, selection: Selection) -> str:
    given = {
        "dataset": dataset,
        "word": selection.words,
        "where": [f"{column}={value}" for column, values in selection.where.items() for value in values],
        "without": selection.without,
        "sort": selection.sort,
        "limit": selection.limit,
        "to-label": selection.to_label,
        "to-check": selection.to_check,
        "context": selection.context,
    }
    return command("concordance", *options(given))
