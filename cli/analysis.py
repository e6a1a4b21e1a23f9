"""Commands that ask questions of an index."""

import sys
from itertools import chain, islice
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from ctxsim import indexer, query
from ctxsim.cli import options as shared
from ctxsim.cli.options import Format
from ctxsim.cli.output import log, show, show_columns, show_parts

app = typer.Typer()


@app.command()
def sql(
    statement: Annotated[str | None, Argument(metavar="[SQL]", help="The query.")] = None,
    file: Annotated[Path | None, Option(help="Read the query from this file; - is standard input.")] = None,
    index: shared.IndexPath = None,
    output: shared.Output = Format.table,
) -> None:
    """Run read-only SQL on the results.

    Example: ctxsim sql "SELECT * FROM leaderboard WHERE metric = 'subtask2' ORDER BY value DESC LIMIT 5"
    """
    from ctxsim.indexer.readers.decoding import read_bytes, text_of
    from ctxsim.query.api.statements import plain_errors

    if (statement is None) == (file is None):
        raise query.InputError("Give the query either as an argument or with --file.")
    if file:
        content = sys.stdin.buffer.read() if str(file) == "-" else read_bytes(file)
        statement = text_of(content, file)
    result = query.Index(index).sql(statement or "")
    with plain_errors():
        rows = result.iter_rows()
        first = list(islice(rows, 1))  # Runs the query, so that a fault shows before any output.
        show_columns(result.columns, chain(first, rows), output)


@app.command()
def layers(
    dataset: shared.Datasets = None,
    model: shared.Models = None,
    method: shared.Methods = None,
    metric: Annotated[list[str] | None, Option(show_default="the data set's headline", help="Repeatable.")] = None,
    top: Annotated[int | None, Option(min=1, help="Only this many layers of each model.")] = None,
    average: Annotated[bool, Option("--average", help="Average over the languages.")] = False,
    index: shared.IndexPath = None,
    output: shared.Output = Format.table,
) -> None:
    """Rank each model's layers against gold, by cosine unless told otherwise. The scores are in-sample.

    Example: ctxsim layers --metric subtask2 --top 3
    """
    rows = query.Index(index).layers(
        dataset or (), models=model or (), methods=method or (), metrics=metric or (), top=top, average=average
    )
    if output not in (Format.csv, Format.json):
        rows = [row for row in rows if row.pop("is_headline") or metric]
    show(rows, output)
    log.info("The best layer's score is in-sample. `ctxsim vote --r 0` cross-validates the choice.")


@app.command()
def vote(
    dataset: shared.Dataset = None,
    dev: Annotated[str | None, Option(help="Rank measures on this data set, in place of cross-validating.")] = None,
    model: shared.Models = None,
    method: shared.Methods = None,
    r: Annotated[float, Option("--r", help="Weights are exp(-rank / R); 0 keeps the best measure alone.")] = 30,
    transform: Annotated[str, Option(help="F: identity, log, sqrt, square or exp.")] = "identity",
    metric: Annotated[str, Option(help="Ranks the measures for ratings; changes go by subtask1.")] = "subtask2",
    folds: Annotated[int, Option(min=2, max=1000, help="Folds, grouped by word pair.")] = 10,
    seed: Annotated[int, Option(help="Fixes the folds.")] = 0,
    sweep: Annotated[bool, Option("--sweep", help="Score a grid of R and F.")] = False,
    predictions: Annotated[
        bool, Option("--predictions", help="Print the predictions, as for data with no gold.")
    ] = False,
    index: shared.IndexPath = None,
    output: shared.Output = Format.table,
) -> None:
    """Rank-weighted voting over the stored measures, cross-validated or tuned on a development set.

    Example: ctxsim vote --dataset cosimlex_en --method cosine --transform log
    """
    rows = query.Index(index).vote(
        dataset,
        dev=dev,
        models=model or (),
        methods=method or (),
        r=r,
        transform=transform,
        metric=metric,
        folds=folds,
        seed=seed,
        sweep=sweep,
        predictions=predictions,
    )
    show(rows, output)


@app.command()
def explain(
    dataset: shared.DatasetName,
    item: Annotated[str, Argument(help="The item's row among the data, from 1, or a use's key.")],
    model: shared.Model = None,
    layer: shared.Layer = None,
    method: shared.Method = None,
    index: shared.IndexPath = None,
    output: shared.Output = Format.table,
) -> None:
    """One item's contexts and gold, its targets' candidate senses, and its score by layer.

    For a single use: its senses, its label, and the nearest uses of its word.

    Example: ctxsim explain cosimlex_en 12
    """
    number_or_key = int(item) if item.isdecimal() else item
    show_parts(query.Index(index).explain(dataset, number_or_key, model=model, layer=layer, method=method), output)


@app.command()
def neighbours(
    dataset: Annotated[
        str | None, Argument(metavar="[DATASET]", help="The item's data set, or with --text the one to search.")
    ] = None,
    item: Annotated[int | None, Argument(help="The item's row among the data, from 1.")] = None,
    text: Annotated[str | None, Option(help="In place of an item: a text with a word marked <b>like this</b>.")] = None,
    lemma: Annotated[str | None, Option(help="List only this word's uses or glosses.")] = None,
    slot: Annotated[int, Option(help="The item's slot: 1 or 2.")] = 1,
    word: Annotated[int, Option(help="The slot's word: 1 or 2.")] = 1,
    model: shared.Model = None,
    layer: shared.Layer = None,
    glosses: Annotated[bool, Option("--glosses", help="Search glosses in place of uses.")] = False,
    top: Annotated[int, Option(help="How many to list.")] = 10,
    device: shared.Device = "auto",
    trust_remote_code: shared.TrustRemoteCode = False,
    index: shared.IndexPath = None,
    output: shared.Output = Format.table,
) -> None:
    """The indexed uses or glosses nearest to one use, or to a text of your own, across all words.

    Example: ctxsim neighbours --text "a <b>bank</b> loan" --lemma bank
    """
    search: dict[str, Any] = {"model": model, "layer": layer, "glosses": glosses, "lemma": lemma, "top": top}
    if text is not None and item is None:
        rows = indexer.neighbours(
            text, index=index, dataset=dataset, device=device, trust_remote_code=trust_remote_code, **search
        )
    elif text is None and dataset is not None and item is not None:
        rows = query.Index(index).neighbours(dataset, item, slot=slot, word=word, **search)
    else:
        raise query.InputError("Give either a data set and an item, or --text.")
    show(rows, output)


@app.command()
def report(
    out: Annotated[Path, Option(help="The HTML file to write.")] = Path("report.html"),
    assets: Annotated[Path | None, Option(metavar="DIR", help="Also save each figure and table here.")] = None,
    figures: Annotated[str, Option(help="The saved figures' format: svg, png or pdf.")] = "svg",
    tables: Annotated[str, Option(help="The saved tables' format: markdown or latex.")] = "markdown",
    by: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", show_default="those with a few values", help="Group by this column. Repeatable."),
    ] = None,
    word: Annotated[
        list[str] | None, Option(show_default="the first 30 of `change`", help="Give this word a page. Repeatable.")
    ] = None,
    period: shared.Period = None,
    split: shared.Splits = None,
    dataset: Annotated[str | None, Option(help="Show change and words for this data set alone.")] = None,
    group: shared.Groups = None,
    documents: shared.Documents = None,
    within: shared.Within = None,
    min_uses: shared.MinUses = 5,
    permutations: shared.Permutations = 999,
    seed: shared.BundleSeed = 0,
    labels: shared.Labels = False,
    index: shared.IndexPath = None,
) -> None:
    """Write one HTML file of figures, tables and worst misses, which works offline.

    Example: ctxsim report --out report.html --assets paper --figures pdf --tables latex
    """
    written = query.Index(index).report(
        out,
        assets=assets,
        figures=figures,
        tables=tables,
        by=by or (),
        words=word or (),
        period=period,
        splits=split or (),
        dataset=dataset,
        groups=group or (),
        documents=documents,
        within=within,
        min_uses=min_uses,
        permutations=permutations,
        seed=seed,
        labels=labels,
    )
    for path in written:
        print(path)
