"""A word: its senses and sentences, and what sets its groups apart."""

from collections.abc import Callable
from urllib.parse import urlencode

from flask import Blueprint, request
from flask.typing import ResponseReturnValue

from ctxsim.explorer import addresses, commands
from ctxsim.explorer.addresses import Paging
from ctxsim.explorer.rankings import asked_ranking, rankings, waits_for_ranking
from ctxsim.explorer.responses import Download, about_one_word, add_notes, figure_link, layout, respond, view
from ctxsim.query import Index
from ctxsim.query.arguments import Row
from ctxsim.query.pages import Comparison, Snapshot, UseFilter
from ctxsim.query.pages.word import WordView

blueprint = Blueprint("word", __name__)

# The arguments that make a UseFilter.
FILTERS = ("kind", "in", "key", "use")


def asked_word(snapshot: Snapshot, dataset: str, comparison: Comparison | None = None, show: str = "") -> WordView:
    word, pos = request.args.get("word", ""), request.args.get("pos", "")
    comparison = comparison or addresses.comparison(snapshot, dataset, by_labels=request.args.get("show") == "labels")
    return WordView(snapshot, dataset, word, pos, comparison, show or request.args.get("show", ""))


def filtering(word: WordView) -> Callable[[UseFilter], str | None]:
    """Links to the word's page, with only the chosen sentences."""
    page = addresses.to("/word", word=word.lemma, pos=word.pos, show=word.classification)

    def address(choice: UseFilter) -> str:
        where = {name: value for name, value in zip(FILTERS, choice, strict=True) if value}
        return f"{page}&{urlencode(where)}#sentences"

    return figure_link(address)


def shares_part(word: WordView, chosen: UseFilter, change: Row | None = None) -> Download:
    shares = word.shares
    add_notes(*word.warnings)
    command = commands.shares(word.dataset, word.of_shares, word.lemma, word.classification)
    figure = shares.figure(change, filtering(word), chosen) if shares.rows else None
    return Download(command, lambda: shares.rows, figure)


@blueprint.get("/word")
@about_one_word
@view("with_words")
def senses(snapshot: Snapshot, dataset: str) -> ResponseReturnValue:
    word, paging = asked_word(snapshot, dataset), Paging.asked()
    category, group, key = map(addresses.text, FILTERS[:3])
    chosen = UseFilter(category, group, key, addresses.number("use") if key else None)
    mapped, selection, rows, total = word.shown_uses(chosen, request.args.get("sort", ""), paging.start, paging.size)
    found = rankings().at_hand(word.grouping, [word.lemma]) if word.grouping.is_series else None
    parts = {
        "shares": shares_part(word, chosen, next(iter(word.rows_in(found)), None) if found else None),
        "map": Download(figure=word.shares.map(mapped, filtering(word), chosen) if mapped else None),
    }
    parts["sentences"] = Download(
        commands.concordance(dataset, selection),
        lambda: Index(layout().root).concordance(
            dataset, words=word.lemma, where=selection.where, without=selection.without, sort=selection.sort
        ),
    )
    return respond("word.html", parts, word=word, chosen=chosen, rows=rows, paging=paging._replace(total=total))


@blueprint.get("/word/differences")
@waits_for_ranking
@about_one_word
@view("with_words")
def differences(snapshot: Snapshot, dataset: str) -> ResponseReturnValue:
    """It has the rows of the ranking that the reader came from, which is by labels only if they were asked for."""
    word = asked_word(snapshot, dataset)
    if not (found := asked_ranking(word.grouping, [word.lemma]) if word.grouping.comparison.column else None):
        return respond("differences.html", {}, word=word, found=None)
    add_notes(*found.warnings)
    shown = word.differences(found, (request.args.get("one", ""), request.args.get("other", "")))
    part = Download(commands.change(dataset, found.grouping.comparison, word=word.lemma), lambda: found.rows)
    return respond("differences.html", {"change": part}, word=word, found=found, shown=shown)
