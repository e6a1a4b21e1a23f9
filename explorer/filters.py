"""How the templates write numbers and figures."""

import re

from markupsafe import Markup

from ctxsim.query.output.formatting import PValue, around_target, how_compared, readable, when
from ctxsim.query.pages import Figure, drawn


def svg(figure: Figure) -> Markup:
    """Inline, so that its marks are links. The user's text in it is escaped already."""
    image = drawn(figure, with_method=False).decode()
    return Markup(image.replace("<a xlink:", '<a tabindex="-1" xlink:'))  # Or Tab would stop at thousands of dots.


def pieces(marked: str) -> list[str]:
    """A pair's text, cut at its marks. The pieces at odd positions are its targets."""
    return re.split("</?b>", marked)


def with_code(message: str) -> Markup:
    """A message has its commands between backticks."""
    parts = re.split("`(ctxsim [^`]*)`", message)
    return Markup().join(Markup("<code>{}</code>").format(part) if n % 2 else part for n, part in enumerate(parts))


def unbroken(command: str) -> Markup:
    """A browser would end a line after any hyphen of an option."""
    words = command.split(" ")
    return Markup(" ").join(Markup("<span>{}</span>").format(word) if word.startswith("--") else word for word in words)


FILTERS = {
    "with_code": with_code,
    "unbroken": unbroken,
    "how_compared": how_compared,
    "when": when,
    "svg": svg,
    "pieces": pieces,
    "readable": readable,
    "shortened": lambda pieces, most: around_target(pieces[0], pieces[1], pieces[2], most),
    "decimal": lambda number, digits=2: readable(number, digits),
    "p": lambda number: "" if number is None else readable(PValue(number)),
    "percent": lambda share: "" if share is None else f"{share:.0%}",
    "thousands": lambda count: f"{count:,}",
}
