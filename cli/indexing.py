"""The commands that get data, and that build and look after an index."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ctxsim import indexer, query
from ctxsim.cli import options as shared
from ctxsim.cli.options import Format, Rare
from ctxsim.cli.output import confirm, log, progress_bars, say, show
from ctxsim.query.errors import NOTICE, WorkAtStake

INFO_COLUMNS = ("dataset", "lang", "items", "rated", "model", "state", "layers", "senses", "precision", "cut_texts")

ForCorpus = partial(Option, rich_help_panel="For a corpus")


def build(
    files: Annotated[
        list[Path] | None, Argument(help="Data files, DWUG folders or corpora. With none: the data sets in the index.")
    ] = None,
    model: Annotated[list[str] | None, Option(help="A Hugging Face name or a folder. Repeatable.")] = None,
    system: shared.Systems = None,
    gold: Annotated[list[Path] | None, Option(help="Ratings in a file of their own; one for each data file.")] = None,
    name: Annotated[str | None, Option(show_default="the file's stem", help="The data set's name.")] = None,
    replace: Annotated[
        bool,
        Option(
            "--replace",
            help="Let other data take a data set's name, even if it then loses files or measures of yours.",
        ),
    ] = False,
    lang: shared.Lang = None,
    column: shared.Columns = None,
    word: Annotated[list[str] | None, ForCorpus(help="Find this word's uses in a corpus. Repeatable.")] = None,
    words: Annotated[Path | None, ForCorpus(metavar="FILE", help="A file of words to find, one on each line.")] = None,
    all_words: Annotated[bool, ForCorpus("--all-words", help="Find every content word of a corpus.")] = False,
    min_count: Annotated[
        int | None, ForCorpus(metavar="N", show_default="20", help="With --all-words: the fewest uses.")
    ] = None,
    pos: Annotated[list[str] | None, ForCorpus(help="Keep only this part of speech: n, v, a or r. Repeatable.")] = None,
    metadata: Annotated[
        Path | None, ForCorpus(metavar="SHEET", help="Columns for a corpus's documents, by file name or id.")
    ] = None,
    file_names: Annotated[
        str | None, ForCorpus(metavar="PATTERN", help="Make columns of the files' names, as in '{country}_{year}'.")
    ] = None,
    tagger: Annotated[
        str | None, ForCorpus(metavar="PIPELINE", help="A spaCy pipeline or its folder, to find lemmas and tags.")
    ] = None,
    sentence_per_line: Annotated[
        bool, ForCorpus("--sentence-per-line", help="Each line of a corpus is one sentence.")
    ] = False,
    max_uses: Annotated[
        int | None, ForCorpus(metavar="N", show_default="1000", help="Sample a word that has more uses.")
    ] = None,
    seed: Annotated[int | None, ForCorpus(show_default="0", help="Fixes the sample that --max-uses draws.")] = None,
    encoding: shared.Encoding = None,
    senses: shared.Senses = None,
    wordnet: shared.WordNet = None,
    layers: Annotated[str | None, Rare(show_default="all", help="The layers to keep, such as 0,9-12.")] = None,
    keep: Annotated[
        str | None,
        Rare(
            show_default="layers, but not for --all-words",
            help="Store each use's layers, or only embeddings: one small vector.",
        ),
    ] = None,
    precision: shared.Precision = "auto",
    marks: shared.Marks = None,
    prefix: shared.Prefix = None,
    device: shared.Device = "auto",
    token_budget: Annotated[int | None, Rare(show_default="fits the device", help="Tokens in a batch.")] = None,
    ray: Annotated[str | None, Rare(metavar="ADDRESS", help="Encode on this running Ray cluster.")] = None,
    trust_remote_code: shared.TrustRemoteCode = False,
    allow_missing: shared.AllowMissing = False,
    index: shared.IndexPath = None,
) -> None:
    """Have a model read your pairs, uses or corpus, and store it all.

    With no --model or --system, it builds `best`. It encodes only what the
    index lacks, so run it again to resume or mend.

    Example: ctxsim index build pairs.csv --system best
    """
    with progress_bars() as progress:
        built = indexer.build(
            files or (),
            index=index,
            models=model or (),
            systems=system or (),
            gold=gold or (),
            name=name,
            replace=replace,
            lang=lang,
            encoding=encoding,
            columns=shared.parse_columns(column),
            words=word or (),
            words_file=words,
            all_words=all_words,
            min_count=min_count,
            pos=pos or (),
            metadata=metadata,
            file_names=file_names,
            tagger=tagger,
            sentence_per_line=sentence_per_line,
            max_uses=max_uses,
            seed=seed,
            senses=senses,
            wordnet=wordnet,
            layers=shared.parse_layers(layers),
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


def info(index: shared.IndexPath = None, output: shared.Output = Format.table) -> None:
    """List the data sets and models that an index holds.

    Formats other than the table add each one's provenance.

    Example: ctxsim index info --format json
    """
    rows = query.Index(index).info()
    if output == Format.table:
        columns = [*INFO_COLUMNS, "uses"] if any("uses" in row for row in rows) else INFO_COLUMNS
        rows = [{key: row.get(key) for key in columns} for row in rows]
    show(rows, output)


def verify(index: shared.IndexPath = None) -> None:
    """Check every file of an index against its checksum.

    Example: ctxsim index verify --index copied-index
    """
    if problems := query.Index(index).verify():
        raise query.StorageError("\n  ".join(["The index is damaged. `ctxsim index build` mends it.", *problems]))
    print("The index is intact.")


def remove(
    model: Annotated[str | None, Option(help="The model to delete.")] = None,
    dataset: Annotated[str | None, Option(help="The data set to delete.")] = None,
    yes: Annotated[bool, Option("--yes", help="Delete your labels and measures without asking.")] = False,
    index: shared.IndexPath = None,
) -> None:
    """Delete one model or data set, with its vectors and scores.

    It asks before it deletes labels or measures of your own.

    Example: ctxsim index remove --model openai-community/gpt2
    """
    try:
        query.Index(index).remove(model=model, dataset=dataset, delete_labels=yes, delete_measures=yes)
    except WorkAtStake as error:
        confirm(str(error))
        query.Index(index).remove(model=model, dataset=dataset, delete_labels=True, delete_measures=True)
    log.info("Removed %s.", model or dataset)


def fetch(name: Annotated[str, Argument(help="cosimlex, cosimlex-kit, scws, inaugural, wordnet or omw.")]) -> None:
    """Download a public data set or wordnet, and print where it is.

    It goes to your cache, is checked, and comes with its citation and licence.

    Example: ctxsim index build $(ctxsim data fetch cosimlex) --system best
    """
    from ctxsim.indexer import public_data

    paths, source = public_data.fetch(name)
    for path in paths:
        print(path)
    if not paths:
        log.log(NOTICE, "%s is installed already.", name)
    say(f"Cite: {source.citation}\nLicence: {source.licence}")
