"""Rows as CSV, JSON, Markdown or LaTeX, in which a user's text stays text."""

import csv
import io
import json
import math
import re
import textwrap
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any, TextIO

from ctxsim.query.arguments import SYNSET, Row

FORMULA_START = re.compile(r"\s*[=+\-@]|[\t\r\n]")
PLAIN_NUMBER = re.compile(r"[+-]?[0-9]*[.,]?[0-9]+")
CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}"}
LATEX |= {special: "\\" + special for special in "&%$#_{}"}

LONGEST_DEFINITION = 40
SIGNIFICANT = 0.05
# In the column `checked`.
UNCHECKED = "unchecked"
HOW_TO_CHECK = (
    "Unchecked senses may be wrong, and their intervals do not allow for that. Confirm or correct those of "
    "`ctxsim concordance --word WORD --to-check 20 --out FILE.xlsx`, and give the file to `ctxsim label`."
)
P_VALUES = ("p", "p_adjusted", "senses_p", "senses_p_adjusted")
SYNSET_PREFIX = re.compile(f"{SYNSET.pattern}: ")


class Bold(str):
    """A cell that is set in bold, in the formats that have it."""


class PValue(float):
    """A number that is never shown as 0."""


def with_p_values(row: Row) -> Row:
    return row | {key: PValue(row[key]) for key in P_VALUES if row.get(key) is not None}


def unit_of_evidence(documents_column: str) -> str:
    return "sentence" if documents_column == "text" else documents_column


def how_compared(row: Row) -> str:
    """What a row of a ranking, or of shares, says was used."""
    unit, held = unit_of_evidence(row["documents_column"]), row.get("within_column") or "nothing"
    verb = "are" if ", " in held else "is"
    sentences = [f"Each {unit} counts as one piece of evidence, and {held} {verb} held fixed."]
    if row.get("tested"):
        sentences.append(f"p is for {row['tested'].removeprefix('these ')}.")
    if row.get("narrowed_to"):
        sentences.append(f"Only some uses count: {row['narrowed_to']}.")
    return " ".join(sentences)


def when(row: Row, by_labels: bool) -> str:
    """A change point, its interval and its shape. Any word has a best cut, so only a significant one is given."""
    p, ends = row["senses_p_adjusted" if by_labels else "p_adjusted"], (row["changed_at_low"], row["changed_at_high"])
    if not ends[0] or p is None or p >= SIGNIFICANT:
        return ""
    interval = "" if ends[0] == ends[1] else f" ({('-' if all(map(str.isalnum, ends)) else ' to ').join(ends)})"
    return f"{row['changed_at']}{interval} {row['shape'] or ''}".strip()


def ranking_table(rows: list[Row], columns: Sequence[str], by_labels: bool) -> list[Row]:
    """For people. A series has `changed_at` in place of its two groups, unless a heading speaks of those."""
    if any(row["changed_at_low"] for row in rows) and gain_columns(is_time=False)[0] not in columns:
        columns = ["changed_at" if key == "group1" else key for key in columns if key != "group2"]
        rows = [row | {"changed_at": when(row, by_labels)} for row in rows]
    return [with_p_values({key: row[key] for key in columns}) for row in rows]


def with_gains(row: Row) -> Row:
    """For people: a row of `change --top`, with a sense and some neighbours in each of the two `gain_columns`."""
    cells = {}
    for side, column in zip(("gained", "lost"), gain_columns(row["is_time"]), strict=True):
        definition = SYNSET_PREFIX.sub("", row[f"{side}_sense"] or "", count=1)
        cut = textwrap.shorten(definition, LONGEST_DEFINITION, placeholder=" …")
        cells[column] = " ".join(filter(None, (cut, row[f"{side}_words"] and f"[{row[f'{side}_words']}]")))
    return row | cells


def gain_columns(is_time: bool) -> tuple[str, str]:
    """Only time gains and loses."""
    return ("gained", "lost") if is_time else ("more in group2", "more in group1")


def around_target(before: str, form: str, after: str, most: int) -> list[str]:
    """A sentence's three pieces, with at `most` so many characters on each side."""
    if len(before) > most:
        before = "… " + before[-most:].split(" ", 1)[-1]
    if len(after) > most:
        after = after[:most].rsplit(" ", 1)[0] + " …"
    return [before, form, after]


def columns_of(rows: Sequence[Row]) -> tuple[list[str], list[list[Any]]]:
    columns = list(dict.fromkeys(column for row in rows for column in row))
    return columns, [[row.get(column) for column in columns] for row in rows]


def readable(value: Any, digits: int = 3) -> str:
    """A cell on one line, for people. Control characters are spelt out, so that none reaches a terminal."""
    if isinstance(value, list):
        return ", ".join(readable(member, digits) for member in value)
    if isinstance(value, PValue) and value < 0.001:
        return f"{value:.1e}"
    if isinstance(value, float):
        return f"{value:.{digits}f}"
    return "" if value is None else CONTROL.sub(_spelt_out, str(value))


def _spelt_out(control: re.Match[str]) -> str:
    return " " if control[0].isspace() else ascii(control[0])[1:-1]


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _plain(member) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    return value if value is None or isinstance(value, int | str) else str(value)


def _spreadsheet_cell(value: Any) -> Any:
    value = _plain(value)
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    is_formula = isinstance(value, str) and FORMULA_START.match(value) and not PLAIN_NUMBER.fullmatch(value)
    return f"'{value}" if is_formula else value


def unescaped(cell: str) -> str:
    """A cell of write_csv's, read back. Some spreadsheet programs drop the apostrophe themselves."""
    return cell[1:] if cell.startswith("'") and FORMULA_START.match(cell[1:]) else str(cell)


def csv_for_excel(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """Excel takes a CSV file for UTF-8 only if it starts with a byte-order mark."""
    write_csv(columns, rows, out := io.StringIO())
    return out.getvalue() if out.getvalue().isascii() else "\ufeff" + out.getvalue()


def write_csv(columns: Sequence[str], rows: Iterable[Sequence[Any]], out: TextIO) -> None:
    def write(row: Sequence[Any]) -> None:
        cells = list(map(_spreadsheet_cell, row))
        # csv leaves a lone carriage return unquoted, and a spreadsheet would start a row there.
        has_return = any("\r" in str(cell) for cell in cells)
        csv.writer(out, lineterminator="\n", quoting=csv.QUOTE_ALL if has_return else csv.QUOTE_MINIMAL).writerow(cells)

    write(columns)
    for row in rows:
        write(row)


def write_json(columns: Sequence[str], rows: Iterable[Sequence[Any]], out: TextIO) -> None:
    keys: list[str] = []
    for column in columns:
        keys.append(f"{column}_{len(keys) + 1}" if column in keys else column)
    out.write("[")
    for number, row in enumerate(rows):
        out.write(",\n" if number else "\n")
        out.write(json.dumps(_plain(dict(zip(keys, row, strict=True))), ensure_ascii=False))
    out.write("\n]\n")


def markdown(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    def text(cell: Any) -> str:
        escaped = re.sub(r"[\\`*<>|&$~]|\](?=[(\[])|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", readable(cell))
        return f"**{escaped}**" if isinstance(cell, Bold) else escaped

    def line(cells: Iterable[Any]) -> str:
        return f"| {' | '.join(map(text, cells))} |\n"

    return "".join([line(columns), "|" + "---|" * len(columns) + "\n", *map(line, rows)])


def latex(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """A tabular for the booktabs package."""

    def text(cell: Any) -> str:
        escaped = readable(cell).translate(str.maketrans(LATEX))
        return rf"\textbf{{{escaped}}}" if isinstance(cell, Bold) else escaped

    def line(cells: Iterable[Any]) -> str:
        return " & ".join(map(text, cells)) + r" \\"

    head = [rf"\begin{{tabular}}{{{'l' * len(columns)}}}", r"\toprule", line(columns), r"\midrule"]
    return "\n".join([*head, *map(line, rows), r"\bottomrule", r"\end{tabular}", ""])
