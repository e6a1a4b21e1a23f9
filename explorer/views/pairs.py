"""Pairs: the leaderboard, the layers and the worst misses, and one item's explanation."""

from collections.abc import Callable

from flask import Blueprint
from flask.typing import ResponseReturnValue

from ctxsim.explorer import addresses, commands
from ctxsim.explorer.responses import Download, respond, view
from ctxsim.query.pages import Figure, Snapshot, pairs

blueprint = Blueprint("pairs", __name__)


@blueprint.get("/pairs")
@view("with_pairs")
def scores(snapshot: Snapshot, dataset: str) -> ResponseReturnValue:
    model = addresses.text("model")
    measure = (
        pairs.Measure(model, addresses.number("layer") or 0, addresses.text("method") or "cosine") if model else None
    )
    shown = pairs.pairs(snapshot, dataset, addresses.text("system"), measure)
    parts = {
        name: Download(commands.command(*result.command), result.rows.copy, _at_hand(shown.figures.get(name)))
        for name, result in shown.results.items()
    }
    return respond("pairs.html", parts, shown=shown)


@blueprint.get("/pairs/item")
@view("with_pairs")
def item(snapshot: Snapshot, dataset: str) -> ResponseReturnValue:
    number = addresses.number("item", least=1) or 1
    layer, method = addresses.number("layer"), addresses.text("method")
    shown = pairs.explanation(snapshot, dataset, number, addresses.text("model"), layer, method)
    options = commands.options({"model": shown.model, "layer": layer, "method": method})
    command = commands.command("explain", *options, *commands.arguments(dataset, number))
    rows = [{"part": name} | row for name, of_part in shown.parts.items() for row in of_part]
    parts = {"explanation": Download(command, rows.copy, _at_hand(shown.figure))}
    return respond("item.html", parts, shown=shown, number=number)


def _at_hand(figure: Figure | None) -> Callable[[], Figure] | None:
    return (lambda: figure) if figure else None
