"""Pairs: the leaderboard, the layers and the worst misses, and one item's explanation."""

from flask import Blueprint
from flask.typing import ResponseReturnValue

from ctxsim.explorer import addresses, commands
from ctxsim.explorer.responses import Download, respond, view
from ctxsim.query.pages import Snapshot, pairs

blueprint = Blueprint("pairs", __name__)


@blueprint.get("/pairs")
@view("with_pairs")
def scores(snapshot: Snapshot, dataset: str) -> ResponseReturnValue:
    model = addresses.text("model")
    measure = (model, addresses.number("layer") or 0, addresses.text("method") or "cosine") if model else None
    shown = pairs.pairs(snapshot, dataset, addresses.text("system"), measure)
    parts = {
        name: Download(commands.command("sql", result.sql), result.rows.copy, shown.figures.get(name))
        for name, result in shown.results.items()
    }
    return respond("pairs.html", parts, shown=shown)


@blueprint.get("/pairs/item")
@view("with_pairs")
def item(snapshot: Snapshot, dataset: str) -> ResponseReturnValue:
    number = addresses.number("item", least=1) or 1
    shown = pairs.explanation(snapshot, dataset, number, addresses.text("model"))
    command = commands.command("explain", "--model", shown.model, *commands.arguments(dataset, number))
    rows = [{"part": name} | row for name, of_part in shown.parts.items() for row in of_part]
    return respond("item.html", {"explanation": Download(command, rows.copy, shown.figure)}, shown=shown, number=number)
