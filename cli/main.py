"""The `ctxsim` command."""

import atexit
import gc
import os
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from ctxsim.cli import analysis, change, data, demo, explore, indexing, labels, scoring, senses, versus
from ctxsim.cli.output import say, show_notes
from ctxsim.query.api.errors import CtxsimError, is_interrupt

OBJECTS_BETWEEN_COLLECTIONS = 100_000
INTERRUPTED = 130

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
for commands in (demo, explore, scoring, senses, analysis, versus, change, labels):
    app.add_typer(commands.app)
app.add_typer(indexing.app, name="index")
app.add_typer(senses.space_app, name="space")
app.add_typer(data.app, name="data")


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"ctxsim {version('ctxsim')}")
        raise typer.Exit


@app.callback()
def main(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """How similar are two words in their contexts? Encode once, then ask in SQL.

    Example: ctxsim demo
    """


def run(arguments: list[str] | None = None) -> None:
    if arguments is None:  # The process is ours. WordNet alone is a million objects, which each collection walks.
        gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
        atexit.register(gc.freeze)  # Or the collections at exit take seconds.
    show_notes()
    if hasattr(sys.stdout, "reconfigure") and not sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app(arguments, prog_name="ctxsim")
    except CtxsimError as error:
        say(f"Error: {error}")
        sys.exit(1)
    except OSError as error:
        say(f"Error: {error}. Check the path, its permissions and the disk's free space.")
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # Or Python fails again as it flushes a full stdout.
        sys.exit(1)
    except RuntimeError as error:
        if not is_interrupt(error):
            raise
        sys.exit(INTERRUPTED)
