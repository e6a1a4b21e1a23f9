"""The commands that look into an index, whatever the job."""

import logging
import sys
import time
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ctxsim import explorer, indexer, query
from ctxsim.cli import options as shared
from ctxsim.cli.options import Format, Rare
from ctxsim.cli.output import say, show, show_columns, show_parts
from ctxsim.query.arguments import parse_where


def explore(
    port: Annotated[int | None, Rare(metavar="N", show_default="8737, or any free one", help="The port.")] = None,
    no_browser: Annotated[bool, Rare("--no-browser", help="Only print the address.")] = False,
    no_token: Annotated[bool, Rare("--no-token", help="Let anyone on this machine read and label.")] = False,
    index: shared.IndexPath = None,
) -> None:
    """Browse an index's words, sentences and pairs, and label there.

    Example: ctxsim explore --index ctxsim-demo/index
    """
    logging.getLogger("ctxsim").handlers.clear()  # Each page shows its own warnings.
    running = explorer.explore(index, port=port, browser=not no_browser, token=not no_token)
    with running, suppress(KeyboardInterrupt):
        print(running.url, flush=True)
        say("The explorer runs until you press Ctrl-C. Labels are stored as you give them.")
        while True:
            time.sleep(60)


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
    dataset: Annotated[str | None, Option(help="Report on this data set alone.")] = None,
    group: shared.Groups = None,
    documents: shared.Documents = None,
    within: shared.Within = None,
    where: shared.Where = None,
    without: shared.Without = None,
    each_pair: shared.EachPair = False,
    min_uses: shared.MinUses = 5,
    labels: shared.Labels = False,
    index: shared.IndexPath = None,
) -> None:
    """Write an index's figures and tables as one HTML file.

    It works offline, and ends with a methods paragraph and references.

    Example: ctxsim report --out report.html --assets paper --figures pdf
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
        where=parse_where(where),
        without=without or (),
        each_pair=each_pair,
        min_uses=min_uses,
        labels=labels,
    )
    for path in written:
        print(path)


def sql(
    statement: Annotated[str | None, Argument(metavar="SQL", help="The query.")] = None,
    file: Annotated[Path | None, Option(help="Read the query from this file; - is standard input.")] = None,
    index: shared.IndexPath = None,
    output: shared.Output = Format.table,
) -> None:
    """Ask an index anything in read-only SQL.

    Example: ctxsim sql "SELECT system, metric, value FROM system_scores"
    """
    from ctxsim.indexer.tables.input_files import read_bytes, text_of
    from ctxsim.query.results.user_sql import plain_errors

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


def explain(
    dataset: Annotated[str, Argument(metavar="DATASET", help="A data set, as `ctxsim index info` names it.")],
    item: Annotated[str, Argument(help="The item's row among the data, from 1, or a use's key.")],
    model: shared.Model = None,
    layer: shared.Layer = None,
    method: shared.Method = None,
    index: shared.IndexPath = None,
    output: shared.Output = Format.table,
) -> None:
    """Show why one pair got its score, or one use its sense.

    A pair has its contexts, gold, candidate senses and score by layer. A single
    use has its senses, its label, and the nearest uses of its word.

    Example: ctxsim explain cosimlex_en 12
    """
    number_or_key = int(item) if item.isdecimal() else item
    show_parts(query.Index(index).explain(dataset, number_or_key, model=model, layer=layer, method=method), output)


def neighbours(
    dataset: Annotated[
        str | None, Argument(metavar="DATASET", help="The item's data set, or with --text the one to search.")
    ] = None,
    item: Annotated[int | None, Argument(help="The item's row among the data, from 1.")] = None,
    text: Annotated[str | None, Option(help="In place of an item: a text with a word marked <b>like this</b>.")] = None,
    lemma: Annotated[str | None, Option(help="List only this word's uses or glosses.")] = None,
    slot: Annotated[int, Rare(help="The item's slot: 1 or 2.")] = 1,
    word: Annotated[int, Rare(help="The slot's word: 1 or 2.")] = 1,
    model: shared.Model = None,
    layer: shared.Layer = None,
    glosses: Annotated[bool, Rare("--glosses", help="Search glosses in place of uses.")] = False,
    top: Annotated[int, Option(help="How many to list.")] = 10,
    device: shared.Device = "auto",
    trust_remote_code: shared.TrustRemoteCode = False,
    index: shared.IndexPath = None,
    output: shared.Output = Format.table,
) -> None:
    """Find the indexed uses that are most like a given one.

    It searches all words, from an item or from a text of your own.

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
