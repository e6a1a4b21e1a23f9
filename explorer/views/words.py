"""Words: the ranking by change."""

from flask import Blueprint, request
from flask.typing import ResponseReturnValue

from ctxsim.explorer import addresses, commands
from ctxsim.explorer.addresses import Paging
from ctxsim.explorer.rankings import asked_ranking, rankings, waits_for_ranking
from ctxsim.explorer.responses import Download, add_notes, figure_link, respond, view
from ctxsim.query import InputError
from ctxsim.query.arguments import Row
from ctxsim.query.pages import Comparison, Grouping, Snapshot, catalogue, ranking

blueprint = Blueprint("words", __name__)


@blueprint.get("/")
@waits_for_ranking
@view("with_words")
def words(snapshot: Snapshot, dataset: str) -> ResponseReturnValue:
    labelled, parts, problem = ranking.labelled(snapshot, dataset), {}, None
    comparison, grouping, found = Comparison(request.args.get("by", "")), None, None
    try:
        comparison = addresses.comparison(snapshot, dataset, by_labels="labels" in request.args)
        if comparison.column:
            grouping = Grouping(snapshot, dataset, comparison)
            comparison, found = grouping.comparison, asked_ranking(grouping, [])
    except InputError as error:
        problem = str(error)
    if ranked := found and ranking.ranked_words(found):
        add_notes(*ranked.found.warnings)
        rows, parts = _sorted(ranked.words, *ranked.measure_and_p), _parts(ranked)
    else:
        rows = ranking.word_list(snapshot, dataset)
    paging = Paging.asked()
    rows = _matching(rows, request.args.get("q", "").strip().casefold())
    return respond(
        "words.html",
        parts,
        comparison=comparison,
        columns=catalogue.columns(snapshot, dataset),
        grouping=grouping,
        found=found,
        measures=ranked and ranked.measure_and_p,
        rows=rows[paging.start : paging.start + paging.size],
        paging=paging._replace(total=len(rows)),
        labelled=labelled,
        is_any_significant=ranked and any(row["is_significant"] for row in ranked.words),
        problem=problem,
    )


@blueprint.get("/progress/<state>")
def progress(state: str) -> ResponseReturnValue:
    task = rankings().task(state)
    return {"done": task.done if task else 1, "is_ready": not task or task.result.done()}


def _parts(ranked: ranking.RankedWords) -> dict[str, Download]:
    dataset, comparison = ranked.found.grouping.dataset, ranked.found.grouping.comparison
    show = "labels" if comparison.by_labels else None
    link = figure_link(
        lambda row: addresses.with_host(addresses.to("/word", word=row["lemma"], pos=row["pos"], show=show))
    )
    return {
        "ranking": Download(
            commands.change(dataset, comparison, "--format", "csv"), lambda: ranked.found.rows, ranked.figure(link)
        ),
        "gains": Download(commands.change(dataset, comparison, "--top", ranking.WORDS_EXPLAINED), lambda: ranked.top),
    }


def _sorted(rows: list[Row], measure: str, p: str) -> list[Row]:
    """A word that lacks the value stays at the end, whichever the direction."""
    keys = {
        "rank": lambda row: row["rank"],
        "word": lambda row: row["lemma"].casefold(),
        "change": lambda row: row[measure] and -row[measure],
        "p": lambda row: row[p],
        "when": lambda row: row["step"],
        "uses": lambda row: -row["n1"] - row["n2"],
    }
    key = keys.get(request.args.get("sort", ""), keys["rank"])
    known = sorted((row for row in rows if key(row) is not None), key=key, reverse="reverse" in request.args)
    return known + [row for row in rows if key(row) is None]


def _matching(rows: list[Row], sought: str) -> list[Row]:
    """The word itself comes before those that only contain it."""
    found = [row for row in rows if sought in row["lemma"].casefold()]
    return sorted(found, key=lambda row: row["lemma"].casefold() != sought)
