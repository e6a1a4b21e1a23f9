"""`ctxsim change`"""

from typing import Annotated

import typer
from typer import Option

from ctxsim import query
from ctxsim.cli import options as shared
from ctxsim.cli.options import Format
from ctxsim.cli.output import log, progress_bars, show

app = typer.Typer()

SHOWN = ("lemma", "group1", "group2", "change", "p", "p_adjusted", "n1", "n2")


@app.command()
def change(
    by: Annotated[str, Option(metavar="COLUMN", help="The column that groups the uses, such as year.")],
    dataset: shared.Dataset = None,
    period: shared.Period = None,
    split: shared.Splits = None,
    group: Annotated[list[str] | None, Option(help="Only this group. Repeatable.")] = None,
    word: Annotated[list[str] | None, Option(help="Only this word. Repeatable.")] = None,
    documents: Annotated[
        str | None,
        Option(metavar="COLUMN", show_default="document, file or text", help="Uses that share this move together."),
    ] = None,
    min_uses: Annotated[int, Option(help="A group with fewer uses of a word gets no score.")] = 5,
    permutations: Annotated[int, Option(help="For the p-values.")] = 999,
    seed: Annotated[int, Option(help="Fixes the permutations.")] = 0,
    index: shared.IndexPath = None,
    output: shared.Output = Format.table,
) -> None:
    """How much each word's meaning differs between periods, genres or other groups, with p-values.

    Example: ctxsim change --dataset speeches --by year --split 1900
    """
    with progress_bars() as progress:
        rows = query.Index(index).change(
            dataset,
            by=by,
            period=period,
            splits=split or (),
            groups=group or (),
            words=word or (),
            documents=documents,
            min_uses=min_uses,
            permutations=permutations,
            seed=seed,
            progress=progress,
        )
    if output not in (Format.csv, Format.json):
        columns = [*SHOWN, "reason"] if any(row["reason"] for row in rows) else SHOWN
        rows = [{key: row[key] for key in columns} for row in rows]
        log.info("--format csv adds the other measures, and the numbers of documents.")
    show(rows, output)
