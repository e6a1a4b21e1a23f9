"""`ctxsim demo`: the main commands, one after another, on the bundled example."""

import shlex
import sys
from importlib.resources import files
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from ctxsim.cli import options as shared
from ctxsim.cli.options import Rare

EXAMPLE = "example_en.tsv"
CORPUS, SPEAKERS = "inaugural.zip", "inaugural_speakers.csv"
# Five of them have changed surely, even in a ranking of all the addresses' words.
WORDS = ("afford", "care", "energy", "interest", "measure", "party", "power", "sound", "value", "want")
TAGGER = "google-bert/bert-base-uncased"
BEST_MEASURES = "SELECT layer, method, value FROM leaderboard WHERE metric = 'subtask2' ORDER BY value DESC LIMIT 5"


def demo(
    context: typer.Context,
    out: Annotated[Path, Option(metavar="DIR", help="Where the example and its results go.")] = Path("ctxsim-demo"),
    model: Annotated[str | None, Rare(show_default="auxbert's", help="Another model, scored at layer 1.")] = None,
    corpus: Annotated[bool, Option("--corpus", help="Also index ten words of the US inaugural addresses.")] = False,
    index: Annotated[
        Path | None,
        Rare(metavar="DIR", envvar="CTXSIM_INDEX", show_default="OUT/index", help="The index's folder."),
    ] = None,
    device: shared.Device = "auto",
) -> None:
    """Try ctxsim on bundled data, from the build to the report.

    It downloads BERT-base (440 MB). The 30 pairs' ratings are model-labelled.

    Example: ctxsim demo --out ctxsim-demo
    """
    from ctxsim.query.store.files import write_output

    example, submission, where = out / EXAMPLE, out / "submission", ("--index", index or out / "index")
    for name in (EXAMPLE, CORPUS, SPEAKERS) if corpus else (EXAMPLE,):
        if not (out / name).exists():
            write_output(out / name, (files("ctxsim.examples") / name).read_bytes())
    source = ("--model", model) if model else ("--system", "auxbert")
    steps: list[tuple[object, ...]] = [
        ("index", "build", example, *source, "--device", device, *where),
        ("sql", BEST_MEASURES, *where),
        ("export", *source, *(("--layer", 1) if model else ()), "--dataset", example.stem, "--out", submission, *where),
        ("evaluate", submission, "--gold", example),
    ]
    if corpus:
        words = [part for word in WORDS for part in ("--word", word)]
        options = "--metadata", out / SPEAKERS, "--model", model or TAGGER, "--device", device
        steps.append(("index", "build", out / CORPUS, *words, *options, *where))
        steps.append(("change", "--dataset", "inaugural", "--by", "year", "--top", 5, *where))
    steps.append(("report", "--out", out / "report.html", *where))
    for step in steps:
        arguments = list(map(str, step))
        shown = (f'"{argument}"' if argument == BEST_MEASURES else shlex.quote(argument) for argument in arguments)
        print("\n$ ctxsim", *shown, flush=True)
        context.find_root().command.main(arguments, "ctxsim", standalone_mode=False)
    print("\nThe example's ratings are model-labelled: these scores show that ctxsim runs, and nothing more.")
    print(f"To look around: {shlex.join([sys.argv[0], 'explore', *map(str, where)])}")
