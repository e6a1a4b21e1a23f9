"""The commands about how alike two uses are: scoring pairs, and judging the scores."""

from pathlib import Path, PurePath
from typing import Annotated

from typer import Argument, Option

from ctxsim import indexer, query
from ctxsim.cli import options as shared
from ctxsim.cli.options import Format, Rare
from ctxsim.cli.output import log, progress_bars, show, show_columns
from ctxsim.query.arguments import Row
from ctxsim.query.output.formatting import Bold, readable, with_p_values


def compare(
    text1: Annotated[str, Argument(help="A text with one or two targets marked <b>like this</b>.")],
    text2: Annotated[str | None, Argument(help="A second text, with as many marks.")] = None,
    system: shared.System = None,
    model: Annotated[str | None, Option(help="A Hugging Face name or a folder, in place of a system.")] = None,
    layer: shared.Layer = None,
    method: shared.Method = None,
    lemma: Annotated[list[str] | None, Rare(help="The targets' dictionary forms: one for both, or two.")] = None,
    pos: Annotated[list[str] | None, Rare(help="Their parts of speech, such as n: one for both, or two.")] = None,
    lang: Annotated[str | None, Option(show_default="en", help="The language.")] = None,
    senses: shared.Senses = None,
    wordnet: shared.WordNet = None,
    marks: shared.Marks = None,
    prefix: shared.Prefix = None,
    device: shared.Device = "auto",
    output: shared.Output = Format.table,
) -> None:
    """Say how alike the marked words are in sentences that you type.

    Give two texts with a mark in each, or one with two. It needs no index.
    By default the score runs from 0 to 10, and comes with their senses.

    Example: ctxsim compare "The old <b>dog</b> barked at the <b>cat</b> all day."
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
    """Write an index's scores beside your rows, or as a submission.

    Name a system, or a model and a layer. It never overwrites a file that you
    made or edited.

    Example: ctxsim export --system best --with-columns --out results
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
    show([{key: row[key] for key in ("file", "dataset", "rows", "protocol", "scored_by")} for row in written], output)


def evaluate(
    predictions: Annotated[Path, Argument(help="A file, folder or zip.")],
    gold: Annotated[list[Path], Option(help="A data file with ratings, or the ratings alone. Repeatable.")],
    lang: shared.Lang = None,
    encoding: shared.Encoding = None,
    column: shared.Columns = None,
    output: shared.Output = Format.table,
) -> None:
    """Check how well a file of scores agrees with human ratings.

    It gives the official metrics with 95% intervals, and needs no index.

    Example: ctxsim evaluate submission --gold cosimlex_en.csv
    """
    rows = indexer.evaluate(predictions, gold, lang=lang, encoding=encoding, columns=shared.parse_columns(column))
    show(rows, output)


def score(
    method: shared.Methods = None,
    system: shared.Systems = None,
    dev: shared.Dev = None,
    allow_missing: shared.AllowMissing = False,
    index: shared.IndexPath = None,
    output: shared.Output = Format.table,
) -> None:
    """Add another method or system to an index that is built.

    It works from the stored vectors. With no --method or --system, it
    computes every score again. To see the scores, use `export`, or the view
    system_scores in `sql`.

    Example: ctxsim score --method sense-concat-k5 --system auxbert
    """
    rows = query.Index(index).score(method or (), systems=system or (), dev=dev or (), allow_missing=allow_missing)
    show(rows, output)


def learn(
    out: Annotated[Path, Option(metavar="FILE.toml", help="The system to write.")],
    dataset: shared.Dataset = None,
    system: Annotated[str, Rare(help="learned, or a .toml file of that kind.")] = "learned",
    allow_missing: shared.AllowMissing = False,
    index: shared.IndexPath = None,
    output: shared.Output = Format.table,
) -> None:
    """Fit a system to your ratings, to score pairs that have none.

    Give the file that it writes to --system. It never overwrites a recipe that
    you made or edited.

    Example: ctxsim learn --dataset rated --out mine.toml
    """
    show([query.Index(index).learn(out, dataset, system=system, allow_missing=allow_missing)], output)


def layers(
    dataset: shared.Datasets = None,
    model: shared.Models = None,
    method: shared.Methods = None,
    metric: shared.Metrics = None,
    top: Annotated[int | None, Option(min=1, help="Only this many layers of each model.")] = None,
    average: Annotated[bool, Option("--average", help="Average over the languages.")] = False,
    index: shared.IndexPath = None,
    output: shared.Output = Format.table,
) -> None:
    """Rank a model's layers by how well they agree with ratings.

    The best layer's score is in-sample. `ctxsim vote --r 0` cross-validates
    the choice. The method is cosine unless you name another.

    Example: ctxsim layers --metric subtask2 --top 3
    """
    rows = query.Index(index).layers(
        dataset or (), models=model or (), methods=method or (), metrics=metric or (), top=top, average=average
    )
    if output.is_for_people:
        rows = [row for row in rows if row.pop("is_headline") or metric]
    show(rows, output)


def vote(
    dataset: shared.Dataset = None,
    dev: Annotated[str | None, Option(help="Rank measures on this data set, in place of cross-validating.")] = None,
    model: shared.Models = None,
    method: shared.Methods = None,
    r: Annotated[float, Option("--r", help="Weights are exp(-rank / R); 0 keeps the best measure alone.")] = 30,
    transform: Annotated[
        str, Rare(help="The vote's F, which is applied to each score: identity, log, sqrt, square or exp.")
    ] = "identity",
    metric: Annotated[str, Rare(help="Ranks the measures for ratings; changes go by subtask1.")] = "subtask2",
    folds: Annotated[int, Rare(min=2, max=1000, help="Folds, grouped by word pair.")] = 10,
    seed: Annotated[int, Rare(help="Fixes the folds.")] = 0,
    sweep: Annotated[bool, Option("--sweep", help="Score a grid of R and F.")] = False,
    predictions: Annotated[
        bool, Option("--predictions", help="Print the predictions, as for data with no gold.")
    ] = False,
    index: shared.IndexPath = None,
    output: shared.Output = Format.table,
) -> None:
    """Combine layers and methods, giving the better ones more weight.

    The score is cross-validated, or else tuned on a development set.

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


def versus(
    a: Annotated[str, Argument(help="A model or a system of the index.")],
    b: Annotated[str, Argument(help="Another.")],
    dataset: shared.Datasets = None,
    method: Annotated[list[str] | None, Option(show_default="cosine", help="One for both models, or two.")] = None,
    metric: shared.Metrics = None,
    seed: Annotated[int, Rare(help="Fixes the resamples.")] = 0,
    index: shared.IndexPath = None,
    output: shared.Output = Format.table,
) -> None:
    """Test whether one model or system beats another.

    Models are compared layer by layer. The intervals and p-values resample word
    pairs, the same for both, and Holm's correction is over the layers.

    Example: ctxsim versus bert-base-uncased gpt2 --format latex
    """
    with progress_bars() as progress:
        rows = query.Index(index).versus(
            a, b, datasets=dataset or (), methods=method or (), metrics=metric or (), seed=seed, progress=progress
        )
    if not output.is_for_people:
        show(rows, output)
        return
    names = [PurePath(a).name, PurePath(b).name] if PurePath(a).name != PurePath(b).name else [a, b]
    if method and len(method) == 2:
        names = [f"{name}, {its_method}" for name, its_method in zip(names, method, strict=True)]
    columns = ["data set", "metric", "layer", *names, "difference", "95% interval", "p", "p (Holm)"]
    show_columns(columns, map(_for_a_paper, rows), output)
    for name, reason in dict.fromkeys((row["dataset"], row["reason"]) for row in rows if row["reason"]):
        log.warning("%s has %s.", name, reason)


def _for_a_paper(row: Row) -> list[object]:
    layers = [str(row[f"layer_{side}"]) for side in "ab" if row[f"layer_{side}"] is not None]
    protocols = [row[f"protocol_{side}"] for side in "ab" if row[f"protocol_{side}"] != "no gold"]
    label = ", ".join(filter(None, (" / ".join(dict.fromkeys(part)) for part in (layers, protocols))))
    a, b = (readable(row[key]) for key in ("value_a", "value_b"))
    if row["difference"] is not None and a != b:
        a, b = (Bold(a), b) if row["difference"] > 0 else (a, Bold(b))
    difference = "" if row["difference"] is None else f"{row['difference']:+z.3f}"
    interval = "" if row["ci_low"] is None else f"[{row['ci_low']:+z.3f}, {row['ci_high']:+z.3f}]"
    ps = [readable(with_p_values(row)[key]) for key in ("p", "p_adjusted")]
    return [row["dataset"], row["metric"], label, a, b, difference, interval, *ps]
