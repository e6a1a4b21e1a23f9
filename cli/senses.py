"""`ctxsim senses`, `ctxsim tag` and `ctxsim space ...`"""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from ctxsim import indexer, query
from ctxsim.cli import options as shared
from ctxsim.cli.options import Format
from ctxsim.cli.output import log, progress_bars, show

app = typer.Typer()
space_app = typer.Typer(no_args_is_help=True, help="Sense spaces.\n\nExample: ctxsim space fit --model my-model")


@app.command()
def senses(
    text: Annotated[str | None, Argument(help="A text with one word marked <b>like this</b>.")] = None,
    dataset: Annotated[str | None, Option(help="Without a text: list the senses of this data set's uses.")] = None,
    top: Annotated[
        int | None, Option(min=1, show_default="all for a text, else 1", help="How many senses to list for a use.")
    ] = None,
    lemma: Annotated[str | None, Option(help="The word's dictionary form.")] = None,
    pos: Annotated[str | None, Option(help="Its part of speech, such as n, v, a or r.")] = None,
    lang: Annotated[str | None, Option(show_default="en", help="The text's language.")] = None,
    model: Annotated[str | None, Option(show_default="best's", help="A model that has a sense space.")] = None,
    wordnet: shared.WordNet = None,
    device: shared.Device = "auto",
    index: shared.IndexPath = None,
    output: shared.Output = Format.table,
) -> None:
    """WordNet's senses of a marked word, or of every use of a data set, with their probabilities.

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
            text, lemma=lemma, pos=pos, lang=lang or "en", model=model, top=top, wordnet=wordnet, device=device
        )
        if not rows:
            log.warning("WordNet has no senses for that word.")
    if output != Format.table:
        show(rows, output)
        return
    if text and rows and rows[0]["none_of_these"]:
        rows.append({"probability": rows[0]["none_of_these"], "definition": "(none of these)"})
    # Outside English there are no sense keys.
    shown = {key for row in rows for key in row if row[key] is not None or key != "sense_key"}
    show([{key: row[key] for key in row if key in shown - {"model", "none_of_these"}} for row in rows], output)


@app.command()
def tag(
    text: Annotated[str, Argument(help="Running text, with no marks. - reads standard input.")],
    lang: Annotated[str, Option(help="The text's language.")] = "en",
    model: Annotated[str | None, Option(show_default="best's", help="A model that has a sense space.")] = None,
    wordnet: shared.WordNet = None,
    device: shared.Device = "auto",
    output: shared.Output = Format.table,
) -> None:
    """The likeliest WordNet sense of every content word and phrase of a text. Names and function words have none.

    Example: ctxsim tag "She took part in a race along the river bank in New York."
    """
    from ctxsim.indexer.readers.decoding import text_of

    text = text_of(sys.stdin.buffer.read(), Path("standard input")) if text == "-" else text
    rows = indexer.tag(text, lang=lang, model=model, wordnet=wordnet, device=device)
    if not rows:
        log.warning("The text has no content words.")
    show([{key: row[key] for key in row if key != "sense_key" or output != Format.table} for row in rows], output)


@space_app.command()
def fit(
    model: Annotated[str, Option(help="A Hugging Face name or a folder.")],
    layers: Annotated[str | None, Option(show_default="the upper half", help="The layers to use, as in 7-12.")] = None,
    words: Annotated[int, Option(help="How many of SemCor's ambiguous words to fit to.")] = 3000,
    out: Annotated[Path | None, Option(metavar="FILE.npz", help="Also write the space here.")] = None,
    semcor: Annotated[
        Path | None, Option(metavar="DIR", show_default="downloaded", help="A copy of SemCor, as NLTK packs it.")
    ] = None,
    wordnet: shared.WordNet = None,
    precision: shared.Precision = "auto",
    device: shared.Device = "auto",
    trust_remote_code: shared.TrustRemoteCode = False,
    index: Annotated[
        Path | None, Option(metavar="DIR", show_default="in your cache", help="The index that keeps SemCor's vectors.")
    ] = None,
    output: shared.Output = Format.table,
) -> None:
    """Fit a sense space for a model. Later builds with that model then tag senses. Run it again to resume.

    Example: ctxsim space fit --model FacebookAI/roberta-base
    """
    with progress_bars() as progress:
        fitted = indexer.fit_space(
            model,
            layers=None if layers is None else shared.parse_layers(layers),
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
