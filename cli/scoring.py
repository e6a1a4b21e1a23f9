"""Commands that make and judge predictions."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from ctxsim import indexer, query
from ctxsim.cli import options as shared
from ctxsim.cli.options import Format
from ctxsim.cli.output import log, show

app = typer.Typer()


@app.command()
def score(
    method: shared.Methods = None,
    system: shared.Systems = None,
    dev: shared.Dev = None,
    allow_missing: shared.AllowMissing = False,
    index: shared.IndexPath = None,
) -> None:
    """Score again from the stored vectors, or add methods and systems.

    Example: ctxsim score --method sense-concat-k5 --method mix4-std-cosine
    """
    query.Index(index).score(method or (), systems=system or (), dev=dev or (), allow_missing=allow_missing)
    log.info("Scored. See the views leaderboard and system_scores with `ctxsim sql`.")


@app.command()
def export(
    out: Annotated[Path, Option(metavar="DIR", help="The folder to write to.")],
    system: shared.System = None,
    model: shared.Model = None,
    layer: Annotated[int | None, Option(help="The model's layer; 0 is the embeddings.")] = None,
    method: shared.Method = None,
    dataset: shared.Datasets = None,
    dev: shared.Dev = None,
    allow_missing: shared.AllowMissing = False,
    with_columns: Annotated[
        bool, Option("--with-columns", help="Also write DATASET.csv: your own rows, with the predictions beside them.")
    ] = False,
    index: shared.IndexPath = None,
    output: shared.Output = Format.table,
) -> None:
    """Write the predictions of a system, or of one measure, in the task's format.

    Example: ctxsim export --system auxbert --out submission
    """
    written = query.Index(index).export(
        out,
        system=system,
        model=model,
        layer=layer,
        method=method,
        datasets=dataset or (),
        dev=dev or (),
        allow_missing=allow_missing,
        with_columns=with_columns,
    )
    show([{key: row[key] for key in ("file", "dataset", "rows", "protocol")} for row in written], output)


@app.command()
def evaluate(
    predictions: Annotated[Path, Argument(help="A file, folder or zip.")],
    gold: Annotated[list[Path], Option(help="A data file with ratings, or the ratings alone. Repeatable.")],
    lang: shared.Lang = None,
    encoding: shared.Encoding = None,
    column: shared.Columns = None,
    output: shared.Output = Format.table,
) -> None:
    """The official metrics of any submission, with 95% intervals. Needs no index.

    Example: ctxsim evaluate submission --gold cosimlex_en.csv
    """
    show(
        indexer.evaluate(predictions, gold, lang=lang, encoding=encoding, columns=shared.parse_columns(column)), output
    )


@app.command()
def learn(
    out: Annotated[Path, Option(metavar="FILE.toml", help="The system to write.")],
    dataset: shared.Dataset = None,
    system: Annotated[str, Option(help="learned, or a .toml file of that kind.")] = "learned",
    allow_missing: shared.AllowMissing = False,
    index: shared.IndexPath = None,
) -> None:
    """Fit the combiner on your gold, and store it as a system for data without gold.

    Example: ctxsim learn --dataset rated --out mine.toml
    """
    query.Index(index).learn(out, dataset, system=system, allow_missing=allow_missing)
    log.info("Wrote %s. Pass it to --system.", out)


@app.command()
def compare(
    text1: Annotated[str, Argument(help="A text with one or two targets marked <b>like this</b>.")],
    text2: Annotated[str | None, Argument(help="A second text, with as many marks.")] = None,
    system: shared.System = None,
    model: Annotated[str | None, Option(help="A Hugging Face name or a folder, in place of a system.")] = None,
    layer: shared.Layer = None,
    method: shared.Method = None,
    lemma: Annotated[list[str] | None, Option(help="The targets' dictionary forms: one for both, or two.")] = None,
    pos: Annotated[list[str] | None, Option(help="Their parts of speech, such as n: one for both, or two.")] = None,
    lang: Annotated[str, Option(help="The language.")] = "en",
    senses: shared.Senses = None,
    wordnet: shared.WordNet = None,
    marks: shared.Marks = None,
    prefix: shared.Prefix = None,
    device: shared.Device = "auto",
    output: shared.Output = Format.table,
) -> None:
    """Score one or two marked texts at once, and show the senses chosen. By default `best` scores them, from 0 to 10.

    Example: ctxsim compare "We sat on the river <b>bank</b>." "The <b>bank</b> raised its rates."
    """
    rows = indexer.compare(
        text1,
        text2,
        system=system,
        model=model,
        layer=layer,
        method=method,
        lemmas=lemma or (),
        pos=pos or (),
        lang=lang,
        senses=senses,
        wordnet=wordnet,
        marks=marks,
        prefix=prefix,
        device=device,
    )
    if output != Format.table:
        show(rows, output)
        return
    of_senses = ("sense", "probability", "definition")
    show([{key: row[key] for key in row if not key.startswith((*of_senses, "method"))} for row in rows], output)
    for method in dict.fromkeys(row["method"] for row in rows if row["method"] not in row["scored_by"]):
        print(f"Method: {method}")
    chosen = [
        {"slot": row["slot"]}
        | {key: row[f"{key}{word}"] for key in ("word", *of_senses)}
        | ({"words": row[f"sense_words{word}"]} if f"sense_words{word}" in row else {})
        for row in rows
        for word in (1, 2)
    ]
    if any(row["sense"] for row in chosen):
        print()
        show(chosen, output)
