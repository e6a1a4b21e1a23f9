"""A concordance in a terminal, with its keywords under each other."""

import shutil
import sys
import textwrap

from ctxsim.cli.output import GAP, log, padded, say_models, width_of
from ctxsim.query.arguments import Row
from ctxsim.query.output.formatting import readable

SENTENCE = ("left", "form", "right")
MODELS = ("sense_model", "cluster_model")
USUAL_CONTEXT, LEAST_CONTEXT = 50, 24
WIDEST_PASSAGE = 100
NOT_IN_HEADINGS = (*SENTENCE, *MODELS, "before", "after", "stored_label", "weight", "probability")
# In a narrow terminal, columns go in this order: the MODELS, those with one value, the FIRST, the user's, and the LAST.
FIRST_TO_GO = ("key", "annotator", "weight", "sentence_number", "predicted_probability", "probability")
LAST_TO_GO = ("lemma", "cluster", "sense", "label", "predicted", "disagreement")


def show_keywords(rows: list[Row]) -> None:
    columns = [name for name in rows[0] if name in SENTENCE or any(row[name] is not None for row in rows)]
    columns = [name for name in columns if name != "stored_label"]
    if all(row.get("weight") == 1 for row in rows):
        columns.remove("weight")
    cells = {name: [readable(name), *(readable(row[name], 2).strip() for row in rows)] for name in columns}
    widths = {name: max(map(width_of, column)) for name, column in cells.items()}
    context = USUAL_CONTEXT
    if sys.stdout.isatty():
        columns, context = _fitted(cells, widths, shutil.get_terminal_size().columns)
    for side in ("left", "right"):
        widths[side] = min(widths[side], context)
        cells[side] = [_cut(cell, widths[side], keeps_its_end=side == "left") for cell in cells[side]]
    on_the_right = {"left", *(name for name in columns if any(type(row[name]) in (int, float) for row in rows))}
    for line in range(len(rows) + 1):
        print(GAP.join(padded(cells[name][line], widths[name], name in on_the_right) for name in columns).rstrip())


def show_passages(rows: list[Row]) -> None:
    """With their context, uses are too long for a line. Each is a paragraph, under its other columns."""
    width = min(shutil.get_terminal_size().columns, WIDEST_PASSAGE)
    for row in rows:
        others = {name: cell for name, cell in row.items() if name not in NOT_IN_HEADINGS and cell not in (None, "")}
        heading = "; ".join(f"{readable(name)}: {readable(cell, 2)}" for name, cell in others.items())
        passage = readable(f"{row['before']} {row['left']}**{row['form']}**{row['right']} {row['after']}".strip())
        print(
            textwrap.fill(heading, width),
            textwrap.fill(passage, width, initial_indent=GAP, subsequent_indent=GAP),
            sep="\n",
            end="\n\n",
        )
    say_models(*dict.fromkeys(rows[0][name] for name in MODELS if name in rows[0]))


def _fitted(cells: dict[str, list[str]], widths: dict[str, int], terminal: int) -> tuple[list[str], int]:
    """The columns that there is room for, and the width of each side's context."""

    def context(kept: list[str]) -> int:
        others = sum(widths[name] for name in kept if name not in ("left", "right"))
        return (terminal - others - len(GAP) * (len(kept) - 1)) // 2

    columns, kept = list(cells), list(cells)
    others = [name for name in columns if name not in SENTENCE]
    constant = [name for name in others if len(cells[name]) > 2 and len(set(cells[name][1:])) == 1]
    widest_first = sorted((name for name in others if name not in LAST_TO_GO), key=lambda name: -widths[name])
    for name in (*MODELS, *constant, *FIRST_TO_GO, *widest_first, *LAST_TO_GO):
        if name in kept and context(kept) < LEAST_CONTEXT:
            kept.remove(name)
    if models := [cells[name][1] for name in MODELS if name in columns and name not in kept]:
        say_models(*dict.fromkeys(models))
    if left_out := [name for name in columns if name not in (*kept, *MODELS)]:
        log.info("No room for %s. --format csv has every column.", ", ".join(left_out))
    return kept, max(context(kept), len("right"))


def _cut(text: str, width: int, keeps_its_end: bool) -> str:
    if width_of(text) <= width:
        return text
    kept = text[-2 * width :] if keeps_its_end else text[: 2 * width]
    while width_of(kept) >= width:
        kept = kept[1:] if keeps_its_end else kept[:-1]
    return f"…{kept}" if keeps_its_end else f"{kept}…"
