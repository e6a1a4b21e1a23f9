"""How the templates write figures, commands and messages."""

import re
from collections.abc import Callable
from typing import Any

from markupsafe import Markup

from ctxsim.query.output.formatting import around_target
from ctxsim.query.pages import Figure, svg_of

# A message is written for the command line. In the browser, these controls do what its options do.
CONTROLS = {
    "--by": "Group by",
    "--period": "Periods of",
    "--split": "split at",
    "--group": "Only these groups",
    "--within": "Hold fixed",
    "--documents": "Unit of evidence",
    "--where": "Only where",
    "--without": "Not inside",
    "--each-pair": "Each pair of groups",
}
OPTION = re.compile(r"(?<![\w'“-])--[a-z][a-z-]*")
COMMAND = re.compile("`(ctxsim [^`]*)`")
# Advice that is of no use here. What only a terminal can do, such as a build, stays.
FOR_A_TERMINAL = re.compile(r"\bviews? `|\bSELECT\b|`ctxsim (concordance|senses|change|sql)\b")
# The space between two sentences, unless it is between backticks.
SENTENCE_END = re.compile(r"(?<=[.?:;]) (?=[A-Z`]|correct it,)(?![^`]*`(?:[^`]*`[^`]*`)*[^`]*$)")


def svg(
    figure: Figure, link: Callable[[Any], str] | None = None, chosen: Callable[[Any], bool] | None = None
) -> Markup:
    """Inline, so that its marks are links. The user's text in it is escaped already."""

    def linked(mark: Any, element: str) -> str:
        assert link
        # Without tabindex, Tab would stop at thousands of dots.
        start = Markup('<a href="{}" class="mark{}" tabindex="-1">').format(
            link(mark), " chosen" * bool(chosen and chosen(mark))
        )
        return f"{start}{element}</a>"

    return Markup(svg_of(figure, is_bare=True, link=linked if link else None))


def pieces(marked: str) -> list[str]:
    """A pair's text, cut at its marks. The pieces at odd positions are its targets."""
    return re.split("</?b>", marked)


def for_the_browser(message: str) -> Markup:
    """Its first sentence is the cause, and always stays."""
    cause, *advice = SENTENCE_END.split(message)
    kept = [
        sentence
        for sentence in advice
        if not FOR_A_TERMINAL.search(sentence) and CONTROLS.keys() >= set(OPTION.findall(COMMAND.sub("", sentence)))
    ]
    parts = COMMAND.split(" ".join([cause, *kept]).rstrip(";:"))
    return Markup().join(
        Markup("<code>{}</code>").format(part) if n % 2 else OPTION.sub(_control, part) for n, part in enumerate(parts)
    )


def _control(option: re.Match[str]) -> str:
    return f"“{CONTROLS[option[0]]}”" if option[0] in CONTROLS else option[0]


def unbroken(command: str) -> Markup:
    """A browser would end a line after any hyphen of an option."""
    words = command.split(" ")
    return Markup(" ").join(Markup("<span>{}</span>").format(word) if word.startswith("--") else word for word in words)


FILTERS = {
    "for_the_browser": for_the_browser,
    "unbroken": unbroken,
    "svg": svg,
    "pieces": pieces,
    "shortened": lambda pieces, most: around_target(pieces[0], pieces[1], pieces[2], most),
}
