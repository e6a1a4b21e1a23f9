"""`ctxsim concordance` and `ctxsim label`"""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from ctxsim import indexer, query
from ctxsim.cli import options as shared
from ctxsim.cli.keywords import show_keywords
from ctxsim.cli.options import Format
from ctxsim.cli.output import confirm, log, show
from ctxsim.query.api.arguments import NO_LABEL, Row, tidied
from ctxsim.query.exporting.formatting import columns_of, csv_for_excel

app = typer.Typer()


@app.command()
def concordance(
    dataset: shared.Dataset = None,
    word: Annotated[list[str] | None, Option(help="Only this word. Repeatable.")] = None,
    sense: Annotated[list[str] | None, Option(help="Only this synset, or label of yours. Repeatable.")] = None,
    where: Annotated[
        list[str] | None, Option(metavar="COLUMN=VALUE", help="As cluster=2 or year=1900..1950. Repeatable.")
    ] = None,
    sort: Annotated[
        list[str] | None, Option(metavar="BY", help="left, right, random, or a column. Repeatable.")
    ] = None,
    limit: Annotated[int | None, Option(metavar="N", help="Only the first N uses of each word.")] = None,
    to_label: Annotated[int | None, Option(metavar="N", help="The N uses of each word that teach most.")] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write a new .xlsx or .csv file instead.")] = None,
    index: shared.IndexPath = None,
    output: shared.Output = Format.table,
) -> None:
    """A word's sentences, with their senses, clusters and your own columns. Fill in `label` for `ctxsim label`.

    Example: ctxsim concordance --dataset speeches --word interest --to-label 20 --out interest.xlsx
    """
    rows = query.Index(index).concordance(
        dataset,
        words=word or (),
        senses=sense or (),
        where=_conditions(where or []),
        sort=sort or (),
        limit=limit,
        to_label=to_label,
        out=out,
    )
    if out is None and rows and output == Format.table:
        show_keywords(rows)
    elif out is None:
        _show_for_excel(rows, output)
    elif rows:
        print(out)


def _conditions(given: list[str]) -> dict[str, list[str]]:
    conditions: dict[str, list[str]] = {}
    for option in given:
        column, sign, value = option.partition("=")
        if not sign:
            raise query.InputError(f"--where is '{option}'. Give COLUMN=VALUE, such as party=Whig or year=1900..1950.")
        conditions.setdefault(column.strip(), []).append(value)
    return conditions


def _show_for_excel(rows: list[Row], output: Format) -> None:
    if output == Format.csv:
        sys.stdout.write(csv_for_excel(*columns_of(rows)))
    else:
        show(rows, output)


def _export(rows: list[Row], out: Path | None, output: Format) -> None:
    if out is None:
        _show_for_excel(rows, Format.csv if output == Format.table else output)
    elif rows:
        print(out)
    else:
        log.warning("There are no labels to save, so %s was not written.", out)


@app.command()
def label(
    file: Annotated[
        Path | None, Argument(help="A concordance with labels filled in. The label - takes one back.")
    ] = None,
    dataset: shared.Dataset = None,
    from_column: Annotated[str | None, Option(metavar="COLUMN", help="Take the labels from this column.")] = None,
    inventory: Annotated[
        Path | None, Option(metavar="FILE", help="Your dictionary: word, label, and definition or example.")
    ] = None,
    word: Annotated[str | None, Option(help="The word of --cluster, --sense or --clear.")] = None,
    cluster: Annotated[list[int] | None, Option(help="Give this cluster the label --as. Repeatable.")] = None,
    sense: Annotated[list[str] | None, Option(help="The same for a synset, or a label of yours. Repeatable.")] = None,
    name: Annotated[str | None, Option("--as", metavar="LABEL", help="Their label, or - to take it back.")] = None,
    clear: Annotated[bool, Option("--clear", help="Delete all of one word's labels and entries.")] = False,
    yes: shared.Yes = False,
    export: Annotated[bool, Option("--export", help="Print all your labels as CSV, to keep or restore.")] = False,
    out: Annotated[Path | None, Option(metavar="FILE", help="With --export: a new .csv or .xlsx instead.")] = None,
    keep_unknown: Annotated[bool, Option("--keep-unknown", help="Store labels whose sentences are gone.")] = False,
    encoding: shared.Encoding = None,
    device: shared.Device = "auto",
    trust_remote_code: shared.TrustRemoteCode = False,
    index: shared.IndexPath = None,
    output: shared.Output = Format.table,
) -> None:
    """Store your own senses, label the word's other uses from them, and show how accurate that is.

    Example: ctxsim label --dataset speeches interest.xlsx
    """
    if export:
        if file or from_column or inventory or word or cluster or sense or name or clear:
            raise query.InputError("--export prints all of a data set's labels, and changes none. Give it alone.")
        _export(query.Index(index).labels(dataset, out=out), out, output)
        return
    if out:
        raise query.InputError("--out is where --export saves your labels. Give both, or neither.")
    if clear and word and not yes:
        confirm(f"--clear deletes every label that you gave to {word}. `ctxsim label --export` saves them.")
    if sense and tidied(name or "") == NO_LABEL and not yes:
        confirm(f"--as - also deletes every label of {word} that is called {' or '.join(sense)}.")
    rows = indexer.label(
        file,
        index=index,
        dataset=dataset,
        from_column=from_column,
        inventory=inventory,
        word=word,
        clusters=cluster or (),
        senses=sense or (),
        name=name,
        clear=clear,
        keep_unknown=keep_unknown,
        encoding=encoding,
        device=device,
        trust_remote_code=trust_remote_code,
    )
    if not (rows or clear):
        log.warning("No labelled word to show. `ctxsim concordance --to-label 20` chooses some uses to label.")
    show(rows, output)
