"""`ctxsim versus`"""

from pathlib import PurePath
from typing import Annotated

import typer
from typer import Argument, Option

from ctxsim import query
from ctxsim.cli import options as shared
from ctxsim.cli.options import Format
from ctxsim.cli.output import log, progress_bars, show, show_columns
from ctxsim.query.api.arguments import Row
from ctxsim.query.exporting.formatting import Bold, readable, with_p_values

app = typer.Typer()


@app.command()
def versus(
    a: Annotated[str, Argument(help="A model or a system of the index.")],
    b: Annotated[str, Argument(help="Another.")],
    dataset: shared.Datasets = None,
    method: Annotated[list[str] | None, Option(show_default="cosine", help="One for both models, or two.")] = None,
    metric: Annotated[list[str] | None, Option(show_default="the data set's headline", help="Repeatable.")] = None,
    seed: Annotated[int, Option(help="Fixes the resamples.")] = 0,
    index: shared.IndexPath = None,
    output: shared.Output = Format.table,
) -> None:
    """Compare two models or systems, layer by layer, with paired intervals and p-values.

    Example: ctxsim versus bert-base-uncased gpt2 --format latex
    """
    with progress_bars() as progress:
        rows = query.Index(index).versus(
            a, b, datasets=dataset or (), methods=method or (), metrics=metric or (), seed=seed, progress=progress
        )
    if output in (Format.csv, Format.json):
        show(rows, output)
        return
    names = [PurePath(a).name, PurePath(b).name] if PurePath(a).name != PurePath(b).name else [a, b]
    if method and len(method) == 2:
        names = [f"{name}, {own}" for name, own in zip(names, method, strict=True)]
    columns = ["data set", "metric", "layer", *names, "difference", "95% interval", "p", "p (Holm)"]
    show_columns(columns, map(_for_a_paper, rows), output)
    for name, reason in dict.fromkeys((row["dataset"], row["reason"]) for row in rows if row["reason"]):
        log.warning("%s has %s.", name, reason)
    log.info("The interval and p resample word pairs, the same for both. Holm's correction is over the layers.")


def _for_a_paper(row: Row) -> list[object]:
    layers = [str(row[f"layer_{side}"]) for side in "ab" if row[f"layer_{side}"] is not None]
    protocols = [row[f"protocol_{side}"] for side in "ab" if row[f"protocol_{side}"] != "no gold"]
    label = ", ".join(filter(None, (" / ".join(dict.fromkeys(part)) for part in (layers, protocols))))
    a, b = (readable(row[key]) for key in ("value_a", "value_b"))
    if row["difference"] is not None and a != b:
        a, b = (Bold(a), b) if row["difference"] > 0 else (a, Bold(b))
    difference = "" if row["difference"] is None else f"{row['difference']:+z.3f}"
    interval = "" if row["ci_low"] is None else f"[{row['ci_low']:+z.3f}, {row['ci_high']:+z.3f}]"
    ps = [readable(with_p_values(row)[key]) for key in ("p", "p_adjusted")]
    return [row["dataset"], row["metric"], label, a, b, difference, interval, *ps]
