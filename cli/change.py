"""`ctxsim change`"""

from typing import Annotated

import typer
from typer import Option

from ctxsim import query
from ctxsim.cli import options as shared
from ctxsim.cli.options import Format
from ctxsim.cli.output import log, progress_bars, show
from ctxsim.query.api.arguments import Row
from ctxsim.query.api.errors import NOTICE
from ctxsim.query.exporting.formatting import with_gains, with_p_values

app = typer.Typer()

SHOWN = ("lemma", "pos", "group1", "group2", "change", "p", "p_adjusted", "n1", "n2", "ci_low", "ci_high", "reason")
SHOWN_AT_TOP = (
    "lemma",
    "pos",
    "group1",
    "group2",
    "change",
    "p_adjusted",
    "n1",
    "n2",
    "gained",
    "lost",
    "flag",
    "reason",
)
SHOWN_IF_FILLED = ("pos", "flag", "reason")
USUAL_TOP = 50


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
    top: Annotated[
        int | None,
        Option(
            metavar="N",
            show_default="50 in a table of all words",
            help="Only the first N words, with the senses and neighbours that each gained and lost.",
        ),
    ] = None,
    index: shared.IndexPath = None,
    output: shared.Output = Format.table,
) -> None:
    """How much each word's meaning differs between periods, genres or other groups, with p-values.

    Example: ctxsim change --dataset speeches --by year --split 1900
    """
    opened, is_for_people = query.Index(index), output not in (Format.csv, Format.json)
    if top is None and is_for_people and not word and _has_all_words(opened, dataset):
        top = USUAL_TOP
    with progress_bars() as progress:
        rows = opened.change(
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
            top=top,
            progress=progress,
        )
    if is_for_people:
        show(_for_people(list(map(with_gains, rows)) if top else rows, SHOWN_AT_TOP if top else SHOWN), output)
    else:
        show(rows, output)


def _has_all_words(index: query.Index, dataset: str | None) -> bool:
    return any(row.get("words") == "all" and dataset in (None, row["dataset"]) for row in index.info())


def _for_people(rows: list[Row], shown: tuple[str, ...]) -> list[Row]:
    columns = [key for key in shown if key not in SHOWN_IF_FILLED or any(row[key] for row in rows)]
    if shown == SHOWN:
        log.info("--top N adds what the first words gained and lost, and --format csv the other measures.")
    elif not rows:
        log.warning("No word has enough uses in two groups. --format csv gives each one's reason.")
    elif len({(row["group1"], row["group2"]) for row in rows}) == 1:
        log.log(NOTICE, "From %s to %s. --format csv gives every word.", rows[0]["group1"], rows[0]["group2"])
        columns = [key for key in columns if key not in ("group1", "group2")]
    return [with_p_values({key: row[key] for key in columns}) for row in rows]
