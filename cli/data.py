"""`ctxsim data ...`"""

from typing import Annotated

import typer

from ctxsim.cli.output import log, say

app = typer.Typer(no_args_is_help=True, help="Get public data.\n\nExample: ctxsim data fetch cosimlex")


@app.command()
def fetch(name: Annotated[str, typer.Argument(help="cosimlex, scws, inaugural, wordnet or omw.")]) -> None:
    """Download to your cache, check the checksums, and print the paths, citation and licence.

    Example: ctxsim index build $(ctxsim data fetch cosimlex) --system best
    """
    from ctxsim.indexer.fetching import public_data

    paths, source = public_data.fetch(name)
    for path in paths:
        print(path)
    if not paths:
        log.info("%s is installed already.", name)
    say(f"Cite: {source.citation}\nLicence: {source.licence}")
