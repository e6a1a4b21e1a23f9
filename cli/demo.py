"""`ctxsim demo`: the main commands, one after another, on the bundled example."""

import shlex
from importlib.resources import files
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from ctxsim.cli import options as shared

app = typer.Typer()

EXAMPLE = "example_en.tsv"
BEST_MEASURES = "SELECT layer, method, value FROM leaderboard WHERE metric = 'subtask2' ORDER BY value DESC LIMIT 5"


@app.command()
def demo(
    context: typer.Context,
    out: Annotated[Path, Option(metavar="DIR", help="Where the example and its results go.")] = Path("ctxsim-demo"),
    model: Annotated[str | None, Option(show_default="auxbert's", help="Another model, scored at layer 1.")] = None,
    index: Annotated[
        Path | None, Option(metavar="DIR", envvar="CTXSIM_INDEX", show_default="OUT/index", help="The index's folder.")
    ] = None,
    device: shared.Device = "auto",
) -> None:
    """Run the whole job on 30 bundled pairs, whose ratings are model-labelled. Downloads BERT-base (440 MB).

    Example: ctxsim demo --out ctxsim-demo
    """
    from ctxsim.query.store.files import write_output

    example, submission, where = out / EXAMPLE, out / "submission", ("--index", index or out / "index")
    if not example.exists():
        write_output(example, (files("ctxsim.examples") / EXAMPLE).read_bytes())
    source = ("--model", model) if model else ("--system", "auxbert")
    steps = [
        ("index", "build", example, *source, "--device", device, *where),
        ("sql", BEST_MEASURES, *where),
        ("export", *source, *(("--layer", 1) if model else ()), "--dataset", example.stem, "--out", submission, *where),
        ("evaluate", submission, "--gold", example),
        ("report", "--out", out / "report.html", *where),
    ]
    for step in steps:
        arguments = list(map(str, step))
        shown = (f'"{argument}"' if argument == BEST_MEASURES else shlex.quote(argument) for argument in arguments)
        print("\n$ ctxsim", *shown, flush=True)
        context.find_root().command.main(arguments, "ctxsim", standalone_mode=False)
    print("\nThe example's ratings are model-labelled: these scores show that ctxsim runs, and nothing more.")
