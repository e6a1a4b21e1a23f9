"""`ctxsim index ...`"""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from ctxsim import indexer, query
from ctxsim.cli import options as shared
from ctxsim.cli.options import Format
from ctxsim.cli.output import confirm, log, progress_bars, show
from ctxsim.query.api.errors import LabelsAtStake

app = typer.Typer(no_args_is_help=True, help="Build and look after an index.\n\nExample: ctxsim index build pairs.csv")

INFO_COLUMNS = ("dataset", "lang", "items", "rated", "model", "state", "layers", "senses", "precision", "cut_texts")


@app.command()
def build(
    files: Annotated[
        list[Path] | None, Argument(help="Data files, DWUG folders or corpora. With none: the data sets in the index.")
    ] = None,
    model: Annotated[list[str] | None, Option(help="A Hugging Face name or a folder. Repeatable.")] = None,
    system: shared.Systems = None,
    gold: Annotated[list[Path] | None, Option(help="Ratings in a file of their own; one for each data file.")] = None,
    name: Annotated[str | None, Option(show_default="the file's stem", help="The data set's name.")] = None,
    lang: shared.Lang = None,
    encoding: shared.Encoding = None,
    column: shared.Columns = None,
    word: Annotated[list[str] | None, Option(help="Find this word's uses in a corpus. Repeatable.")] = None,
    words: Annotated[Path | None, Option(metavar="FILE", help="The same, for a word on each line.")] = None,
    all_words: Annotated[bool, Option("--all-words", help="Find every content word of a corpus.")] = False,
    min_count: Annotated[int | None, Option(show_default="20", help="With --all-words: the fewest uses.")] = None,
    pos: Annotated[list[str] | None, Option(help="Keep only this part of speech: n, v, a or r. Repeatable.")] = None,
    metadata: Annotated[
        Path | None, Option(metavar="SHEET", help="Columns for a corpus's documents, by file name or id.")
    ] = None,
    tagger: Annotated[
        str | None, Option(metavar="PIPELINE", help="A spaCy pipeline or its folder, to find lemmas and tags.")
    ] = None,
    sentence_per_line: Annotated[
        bool, Option("--sentence-per-line", help="Each line of a corpus is one sentence.")
    ] = False,
    max_uses: Annotated[int | None, Option(show_default="1000", help="Sample a word that has more uses.")] = None,
    seed: Annotated[int | None, Option(show_default="0", help="Fixes that sample.")] = None,
    senses: shared.Senses = None,
    wordnet: shared.WordNet = None,
    layers: Annotated[str | None, Option(show_default="all", help="The layers to keep, such as 0,9-12.")] = None,
    keep: Annotated[
        str | None,
        Option(
            show_default="layers, but not for --all-words",
            help="Store each use's layers, or only embeddings: one small vector.",
        ),
    ] = None,
    precision: shared.Precision = "auto",
    marks: shared.Marks = None,
    prefix: shared.Prefix = None,
    device: shared.Device = "auto",
    token_budget: Annotated[int | None, Option(show_default="fits the device", help="Tokens in a batch.")] = None,
    ray: Annotated[str | None, Option(metavar="ADDRESS", help="Encode on this running Ray cluster.")] = None,
    trust_remote_code: shared.TrustRemoteCode = False,
    allow_missing: shared.AllowMissing = False,
    index: shared.IndexPath = None,
) -> None:
    """Encode what the index lacks, and store the standard scores. Run it again to resume or mend.

    Example: ctxsim index build cosimlex_en.csv --model google-bert/bert-base-uncased
    """
    with progress_bars() as progress:
        built = indexer.build(
            files or (),
            index=index,
            models=model or (),
            systems=system or (),
            gold=gold or (),
            name=name,
            lang=lang,
            encoding=encoding,
            columns=shared.parse_columns(column),
            words=word or (),
            words_file=words,
            all_words=all_words,
            min_count=min_count,
            pos=pos or (),
            metadata=metadata,
            tagger=tagger,
            sentence_per_line=sentence_per_line,
            max_uses=max_uses,
            seed=seed,
            senses=senses,
            wordnet=wordnet,
            layers=None if layers is None else shared.parse_layers(layers),
            keep=keep,
            precision=precision,
            marks=marks,
            prefix=prefix,
            device=device,
            token_budget=token_budget,
            ray=ray,
            trust_remote_code=trust_remote_code,
            allow_missing=allow_missing,
            progress=progress,
        )
    commands = "`ctxsim change`" if word or words or all_words else "`ctxsim layers`, `ctxsim export`"
    log.info("%s is ready. Try %s or `ctxsim report`.", built.path, commands)


@app.command()
def info(index: shared.IndexPath = None, output: shared.Output = Format.table) -> None:
    """List the data sets and models. The other formats add each one's provenance.

    Example: ctxsim index info --format json
    """
    rows = query.Index(index).info()
    if output == Format.table:
        columns = [*INFO_COLUMNS, "uses"] if any("uses" in row for row in rows) else INFO_COLUMNS
        rows = [{key: row.get(key) for key in columns} for row in rows]
    show(rows, output)


@app.command()
def verify(index: shared.IndexPath = None) -> None:
    """Check every file against its checksum.

    Example: ctxsim index verify --index copied-index
    """
    if problems := query.Index(index).verify():
        raise query.StorageError("\n  ".join(["The index is damaged. `ctxsim index build` mends it.", *problems]))
    print("The index is intact.")


@app.command()
def remove(
    model: Annotated[str | None, Option(help="The model to delete.")] = None,
    dataset: Annotated[str | None, Option(help="The data set to delete.")] = None,
    yes: shared.Yes = False,
    index: shared.IndexPath = None,
) -> None:
    """Delete one model or data set, with its vectors and scores. It asks before it deletes labels.

    Example: ctxsim index remove --model openai-community/gpt2
    """
    try:
        query.Index(index).remove(model=model, dataset=dataset, delete_labels=yes)
    except LabelsAtStake as error:
        confirm(str(error))
        query.Index(index).remove(model=model, dataset=dataset, delete_labels=True)
    log.info("Removed %s.", model or dataset)
