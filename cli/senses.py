"""The commands about which sense a use has: WordNet's, or the user's own."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ctxsim import indexer, query
from ctxsim.cli import options as shared
from ctxsim.cli.concordance_table import show_keywords, show_passages
from ctxsim.cli.options import Format, Rare
from ctxsim.cli.output import confirm, log, progress_bars, show
from ctxsim.query.arguments import NO_LABEL, Row, parse_where, tidied
from ctxsim.query.output.formatting import columns_of, csv_for_excel


def senses(
    text: Annotated[str | None, Argument(help="A text with one word marked <b>like this</b>.")] = None,
    dataset: Annotated[str | None, Option(help="Without a text: list the senses of this data set's uses.")] = None,
    top: Annotated[
        int | None, Option(min=1, show_default="all for a text, else 1", help="How many senses to list for a use.")
    ] = None,
    lemma: Annotated[str | None, Option(help="The word's dictionary form.")] = None,
    pos: Annotated[str | None, Option(help="Its part of speech, such as n, v, a or r.")] = None,
    lang: Annotated[str | None, Option(show_default="en", help="The text's language.")] = None,
    model: shared.TaggingModel = None,
    wordnet: shared.WordNet = None,
    device: shared.Device = "auto",
    index: shared.IndexPath = None,
    output: shared.Output = Format.table,
) -> None:
    """List the WordNet senses of one marked word, likeliest first.

    Without a text, it lists the senses of every use of an indexed data set.

    Example: ctxsim senses "The <b>bat</b> flew out of the cave."
    """
    if text is None:
        if lemma or pos or lang or model:
            raise query.InputError("--lemma, --pos, --lang and --model are for a text. Give one, or leave them out.")
        rows = query.Index(index).senses(dataset, top=top or 1)
    elif dataset:
        raise query.InputError("Give either a text or --dataset.")
    else:
        rows = indexer.senses(
            text, lemma=lemma, pos=pos, lang=lang, model=model, top=top, wordnet=wordnet, device=device
        )
        if not rows:
            log.warning("WordNet has no senses for that word.")
    if output != Format.table:
        show(rows, output)
        return
    if text and rows and rows[0]["none_of_these"]:
        rest = {"probability": rows[0]["none_of_these"], "definition": "(none of these)", "model": rows[0]["model"]}
        rows.append(rest)
    # Outside English there are no sense keys.
    shown = {key for row in rows for key in row if row[key] is not None or key != "sense_key"} - {"none_of_these"}
    show([{key: row[key] for key in row if key in shown} for row in rows], output)


def tag(
    text: Annotated[str, Argument(help="Running text, with no marks. - reads standard input.")],
    lang: Annotated[str | None, Option(show_default="en", help="The text's language.")] = None,
    model: shared.TaggingModel = None,
    wordnet: shared.WordNet = None,
    device: shared.Device = "auto",
    output: shared.Output = Format.table,
) -> None:
    """Give each word of a plain text its likeliest WordNet sense.

    It needs no marks and no index. Names and function words get no sense.

    Example: ctxsim tag "She took part in a race along the river bank."
    """
    from ctxsim.indexer.tables.input_files import text_of

    text = text_of(sys.stdin.buffer.read(), Path("standard input")) if text == "-" else text
    rows = indexer.tag(text, lang=lang, model=model, wordnet=wordnet, device=device)
    if not rows:
        log.warning("The text has no content words.")
    show([{key: row[key] for key in row if key != "sense_key" or output != Format.table} for row in rows], output)


def concordance(
    dataset: shared.Dataset = None,
    word: shared.Words = None,
    sense: Annotated[list[str] | None, Option(help="Only this synset, or label of yours. Repeatable.")] = None,
    where: shared.Where = None,
    without: shared.Without = None,
    sort: Annotated[
        list[str] | None, Option(metavar="BY", help="left, right, random, or a column. Repeatable.")
    ] = None,
    limit: Annotated[int | None, Option(metavar="N", help="Only the first N uses of each word.")] = None,
    to_label: Annotated[int | None, Option(metavar="N", help="N uses of each word to teach it with.")] = None,
    to_check: Annotated[int | None, Option(metavar="N", help="N random uses of each word, to check it.")] = None,
    disputed: Annotated[bool, Option("--disputed", help="Only the uses on which annotators disagree.")] = False,
    blind: Annotated[bool, Option("--blind", help="Show no sense, cluster or label.")] = False,
    context: Annotated[int | None, Option(metavar="N", help="Add the N sentences before and after.")] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write a new .xlsx or .csv file instead.")] = None,
    index: shared.IndexPath = None,
    output: shared.Output = Format.table,
) -> None:
    """List a word's sentences in an index, to read or to label.

    Each has its sense, its cluster and your own columns. Fill in the column
    `label`, and give the file to `ctxsim label`.

    Example: ctxsim concordance --word interest --to-label 20 --out mine.xlsx
    """
    rows = query.Index(index).concordance(
        dataset,
        words=word or (),
        senses=sense or (),
        where=parse_where(where),
        without=without or (),
        sort=sort or (),
        limit=limit,
        to_label=to_label,
        to_check=to_check,
        disputed=disputed,
        blind=blind,
        context=context,
        out=out,
    )
    if out is None and rows and output == Format.table:
        (show_passages if context else show_keywords)(rows)
    elif out is None:
        _show_for_excel(rows, output)
    elif rows:
        print(out)


def _show_for_excel(rows: list[Row], output: Format) -> None:
    if output == Format.csv:
        sys.stdout.write(csv_for_excel(*columns_of(rows)))
    else:
        show(rows, output)


def label(
    file: Annotated[
        Path | None, Argument(help="A sheet from `ctxsim concordance`, with labels filled in. + confirms, - deletes.")
    ] = None,
    dataset: shared.Dataset = None,
    annotator: Annotated[str | None, Option(metavar="NAME", help="Whose labels these are.")] = None,
    from_column: Annotated[str | None, Rare(metavar="COLUMN", help="Take the labels from this column.")] = None,
    inventory: Annotated[
        Path | None, Option(metavar="FILE", help="Your dictionary: word, label, and definition or example.")
    ] = None,
    word: Annotated[str | None, Option(help="The word of --cluster, --sense or --clear.")] = None,
    cluster: Annotated[list[int] | None, Option(help="Give this cluster the label --as. Repeatable.")] = None,
    sense: Annotated[list[str] | None, Option(help="The same for a synset, or a label of yours. Repeatable.")] = None,
    name: Annotated[str | None, Option("--as", metavar="LABEL", help="Their label, or - to take it back.")] = None,
    clear: Annotated[bool, Option("--clear", help="Delete all of one word's labels and entries.")] = False,
    yes: Annotated[bool, Option("--yes", help="Delete labels without asking.")] = False,
    export: Annotated[bool, Option("--export", help="Print all your labels as CSV, to keep or restore.")] = False,
    out: Annotated[Path | None, Option(metavar="FILE", help="With --export: a new .csv or .xlsx instead.")] = None,
    keep_unknown: Annotated[bool, Rare("--keep-unknown", help="Store labels whose sentences are gone.")] = False,
    overwrite: Annotated[bool, Rare("--overwrite", help="Let the sheet replace labels given since.")] = False,
    encoding: shared.Encoding = None,
    device: shared.Device = "auto",
    trust_remote_code: shared.TrustRemoteCode = False,
    index: shared.IndexPath = None,
    output: shared.Output = Format.table,
) -> None:
    """Teach an index your own senses, from sentences you labelled.

    It labels the word's other uses from them, and shows how accurate that is.

    Example: ctxsim label --dataset speeches interest.xlsx
    """
    if export:
        if file or annotator or from_column or inventory or word or cluster or sense or name or clear:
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
        annotator=annotator,
        from_column=from_column,
        inventory=inventory,
        word=word,
        clusters=cluster or (),
        senses=sense or (),
        name=name,
        clear=clear,
        keep_unknown=keep_unknown,
        overwrite=overwrite,
        encoding=encoding,
        device=device,
        trust_remote_code=trust_remote_code,
    )
    if not (rows or clear):
        log.warning("No labelled word to show. `ctxsim concordance --to-label 20` chooses some uses to label.")
    show(rows, output)


def _export(rows: list[Row], out: Path | None, output: Format) -> None:
    if out is None:
        _show_for_excel(rows, Format.csv if output == Format.table else output)
    elif rows:
        print(out)
    else:
        log.warning("There are no labels to save, so %s was not written.", out)


def fit(
    model: Annotated[str, Option(help="A Hugging Face name or a folder.")],
    layers: Annotated[str | None, Rare(show_default="the upper half", help="The layers to use, as in 7-12.")] = None,
    words: Annotated[int, Rare(help="How many of SemCor's ambiguous words to fit to.")] = 3000,
    out: Annotated[Path | None, Option(metavar="FILE.npz", help="Also write the space here.")] = None,
    semcor: Annotated[
        Path | None, Rare(metavar="DIR", show_default="downloaded", help="A copy of SemCor, as NLTK packs it.")
    ] = None,
    wordnet: shared.WordNet = None,
    precision: shared.Precision = "auto",
    device: shared.Device = "auto",
    trust_remote_code: shared.TrustRemoteCode = False,
    index: Annotated[
        Path | None,
        Rare(metavar="DIR", show_default="in your cache", help="The index that keeps SemCor's vectors."),
    ] = None,
    output: shared.Output = Format.table,
) -> None:
    """Fit a model's sense space, so that builds with it tag senses.

    Run it again to resume.

    Example: ctxsim space fit --model FacebookAI/roberta-base
    """
    with progress_bars() as progress:
        fitted = indexer.fit_space(
            model,
            layers=shared.parse_layers(layers),
            words=words,
            out=out,
            semcor=semcor,
            wordnet=wordnet,
            precision=precision,
            device=device,
            trust_remote_code=trust_remote_code,
            index=index,
            progress=progress,
        )
    show([fitted], output)
