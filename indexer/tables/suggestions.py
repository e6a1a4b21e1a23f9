"""The message for a table that is not understood: its columns, and the --column options that would do."""

import shlex
from itertools import chain
from statistics import fmean

from ctxsim.indexer.lemmas import folded, has_spaces
from ctxsim.indexer.tables.columns import DECIMAL, are_ratings, find_columns, positions_of
from ctxsim.indexer.tables.grids import count_filled
from ctxsim.indexer.tables.ratings import LIKELY_GOLD
from ctxsim.indexer.tables.source import Source
from ctxsim.indexer.tables.spans import TAG
from ctxsim.indexer.tables.table import Table, read_table
from ctxsim.indexer.tables.targets import with_marks
from ctxsim.query.errors import InputError

LONGEST_HEADER = 60
FEWEST_WORDS_IN_A_CONTEXT = 2
STEM_LETTERS = 3
ROWS_SAMPLED = 200
AS_A_CORPUS = "For a corpus, name its words with --word, or pass --all-words."


def not_understood(source: Source) -> InputError:
    table = _likeliest_table(source)
    needed = "A table of pairs needs the columns context1 and context2, and one of single uses needs context."
    if table is None:
        is_filled = source.path in source.held or source.content(source.path).strip()
        cause = "has no header that ctxsim can find" if is_filled else "is empty"
        return InputError(f"{source.path} {cause}. {needed} {AS_A_CORPUS}")
    found = f"{source.path} has the columns {', '.join(map(repr, table.headers))}."
    named = chain.from_iterable(source.columns.values())
    if absent := [header for header in named if not positions_of(header, table.header_cells)]:
        found += f" None is '{absent[0]}'."
    options = " ".join(f"--column {name}={shlex.quote(header)}" for name, header in _guesses(table))
    return InputError(f"{found} {needed} Say which is which, as in:\n  {options or '--column context=HEADER'}")


def _likeliest_table(source: Source) -> Table | None:
    """From the widest row near the top whose cells could all be headers."""
    seen: list[list[str]] = []

    def note(cells: list[str]) -> bool:
        named = [cell.strip() for cell in cells if cell.strip()]
        if named and all(
            len(cell) <= LONGEST_HEADER and not DECIMAL.fullmatch(cell) and "\t" not in cell and not TAG.search(cell)
            for cell in named
        ):
            seen.append(cells)
        return False

    read_table(source, source.path, note)
    for header in sorted(seen, key=lambda cells: -count_filled(cells)):
        try:
            table = read_table(source, source.path, header.__eq__)
        except InputError:
            continue
        if table.usual_width() == len(table.headers):
            return table
    return None


def _guesses(table: Table) -> list[tuple[str, str]]:
    """ctxsim's name and the header for each column that seems to hold contexts, words or ratings."""
    if len(table.rows) < 2:
        return []
    columns = {
        position: list(map(with_marks, table.column(position)[:ROWS_SAMPLED])) for position in table.kept_positions()
    }
    lengths = {
        position: fmean(len(cell.split()) if has_spaces(cell) else len(cell) / 2 for cell in cells)
        for position, cells in columns.items()
    }
    marked = [position for position, cells in columns.items() if any(map(TAG.search, cells))]
    longest = sorted(
        (position for position in columns if lengths[position] >= FEWEST_WORDS_IN_A_CONTEXT), key=lengths.__getitem__
    )
    contexts = marked[:2] or sorted(longest[-2:])
    sides = ["1", "2"] if len(contexts) == 2 else [""]
    guesses = [(f"context{side}", position) for side, position in zip(sides, contexts, strict=False)]
    others = [position for position in columns if position not in contexts]
    words = [
        next((position for position in others if _mostly_occur_in(columns[position], columns[context])), None)
        for context in contexts
    ]
    if words and None not in words:
        word_sides = sides if len(set(words)) == 2 else [""]
        guesses += [
            (f"word{side}", position) for side, position in zip(word_sides, words, strict=False) if position is not None
        ]
    if len(contexts) == 2:
        guesses += [("sim", p) for p in others if LIKELY_GOLD.search(table.headers[p]) and are_ratings(columns[p])]
    known = find_columns(table.header_cells, [name for name, _ in guesses], {})
    return [(name, table.headers[position]) for name, position in guesses if known.get(name) != [position]]


def _mostly_occur_in(words: list[str], contexts: list[str]) -> bool:
    stems = [folded(word.strip())[:STEM_LETTERS] for word in words]
    hits = sum(
        len(stem) > 1 and stem.isalpha() and stem in folded(text) for stem, text in zip(stems, contexts, strict=True)
    )
    return 2 * hits > len(words)
