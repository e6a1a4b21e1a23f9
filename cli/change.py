"""`ctxsim change`"""

from typing import Annotated

import typer
from typer import Option

from ctxsim import query
from ctxsim.cli import options as shared
from ctxsim.cli.options import Format
from ctxsim.cli.output import log, progress_bars, show
from ctxsim.query.exporting.formatting import with_p_values

app = typer.Typer()

SHOWN = ("lemma", "pos", "group1", "group2", "change", "p", "p_adjusted", "n1", "n2", "ci_low", "ci_high", "reason")
SHOWN_IF_FILLED = ("pos", "reason")


@app.command()
def change(
    by: Annotated[str, Option(metavar="COLUMN", help="The column that groups the uses, such as year.")],
    dataset: shared.Dataset = None,
    period: shared.Period = None,
    split: shared.Splits = None,
    group: shared.Groups = None,
    word: Annotated[list[str] | None, Option(help="Only this word. Repeatable.")] = None,
    documents: shared.Documents = None,
    within: shared.Within = None,
    min_uses: shared.MinUses = 5,
    permutations: shared.Permutations = 999,
    seed: shared.BundleSeed = 0,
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
            within=within,
            min_uses=min_uses,
            permutations=permutations,
            seed=seed,
            progress=progress,
        )
    if output not in (Format.csv, Format.json):
        columns = [key for key in SHOWN if key not in SHOWN_IF_FILLED or any(row[key] for row in rows)]
        rows = [with_p_values({key: row[key] for key in columns}) for row in rows]
        log.info("--format csv adds the other measures, and the numbers of documents and of uses found.")
    show(rows, output)
