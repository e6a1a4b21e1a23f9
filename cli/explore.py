"""`ctxsim explore`"""

import logging
import time
from contextlib import suppress
from typing import Annotated

import typer
from typer import Option

from ctxsim import explorer
from ctxsim.cli import options as shared
from ctxsim.cli.output import say

app = typer.Typer()


@app.command()
def explore(
    port: Annotated[int | None, Option(metavar="N", show_default="8737, or any free one", help="The port.")] = None,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the address.")] = False,
    index: shared.IndexPath = None,
) -> None:
    """Look at an index in your browser: its words, senses and sentences, your labels, and its pairs.

    Example: ctxsim explore --index ctxsim-demo/index
    """
    logging.getLogger("ctxsim").handlers.clear()  # Each page shows its own warnings.
    with explorer.explore(index, port=port, browser=not no_browser) as running, suppress(KeyboardInterrupt):
        print(running.url, flush=True)
        say("The explorer runs until you press Ctrl-C. Labels are stored as you give them.")
        while True:
            time.sleep(60)
