"""The `ctxsim` command."""

import atexit
import gc
import os
import sys
from collections import Counter
from collections.abc import Callable
from importlib.metadata import version
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperOption

from ctxsim.cli import change, demo, indexing, results, senses, similarity
from ctxsim.cli.output import say, show_notes
from ctxsim.query.errors import CtxsimError, InputError, is_interrupt

OBJECTS_BETWEEN_COLLECTIONS = 100_000
INTERRUPTED = 130

START = "Start here"
SIMILARITY = "How alike are two uses?"
SENSES = "Which sense does a use have?"
CHANGE = "Which words have changed?"
RESULTS = "Look into an index"


class Command(TyperCommand):
    """What all commands do alike."""

    def format_help(self, ctx: Any, formatter: Any) -> None:
        """Shows `--word WORD` and `--yes`, where typer would show Python's types."""
        for option in self.get_params(ctx):
            if isinstance(option, TyperOption) and option.metavar is None:
                option.metavar = "" if option.is_flag else option.opts[0].rpartition("-")[2].upper()
        super().format_help(ctx, formatter)

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Refuses a second value for an option that takes one, where typer would silently use the last."""
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option, count in Counter(given).items():
            takes_one = isinstance(option, TyperOption) and not (option.multiple or option.is_flag)
            if takes_one and count > 1 and not ctx.resilient_parsing:  # A shell's completion must never fail.
                raise InputError(f"{option.opts[0]} is given {count} times, and takes one value here. Give it once.")
        return super().parse_args(ctx, args)


def _add(group: typer.Typer, job: str | None, *commands: Callable[..., None]) -> None:
    for command in commands:
        group.command(cls=Command, rich_help_panel=job)(command)


def _add_group(job: str, name: str, purpose: str, example: str, *commands: Callable[..., None]) -> None:
    group = typer.Typer(no_args_is_help=True, help=f"{purpose}\n\nExample: ctxsim {name} {example}")
    _add(group, None, *commands)
    app.add_typer(group, name=name, rich_help_panel=job)


app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode="rich")
_add(app, START, demo.demo)
_add(app, SIMILARITY, similarity.compare, similarity.export, similarity.evaluate, similarity.versus)
_add(app, SIMILARITY, similarity.score, similarity.learn, similarity.layers, similarity.vote)
_add(app, SENSES, senses.senses, senses.tag, senses.concordance, senses.label)
_add(app, CHANGE, change.change, change.profile)
_add(app, RESULTS, results.explore, results.report, results.explain, results.neighbours, results.sql)
_add_group(
    START,
    "index",
    "Build an index of your data with a model, or look after one.",
    "build pairs.csv",
    indexing.build,
    indexing.info,
    indexing.verify,
    indexing.remove,
)
_add_group(START, "data", "Download public data sets and wordnets.", "fetch cosimlex", indexing.fetch)
_add_group(SENSES, "space", "Make another model able to tag senses.", "fit --model my-model", senses.fit)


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
    """Measure what words mean in their contexts.

    compare, senses and tag take sentences that you type. For a table or a
    corpus, begin with `ctxsim index build`.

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
