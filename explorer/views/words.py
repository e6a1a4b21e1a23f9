"""Words: the ranking by change."""

from flask import Blueprint, current_app, request
from flask.typing import ResponseReturnValue

from ctxsim.explorer import addresses, commands
from ctxsim.explorer.addresses import Paging
from ctxsim.explorer.responses import Download, add_notes, respond, view
from ctxsim.explorer.tasks import may_wait, ranking_of, wait_for_tasks
from ctxsim.query import InputError
from ctxsim.query.pages import Comparison, Grouping, Snapshot, catalogue, ranking
from ctxsim.query.pages.ranking import RankedWords

blueprint = Blueprint("words", __name__)


@blueprint.get("/")
@may_wait
@view("with_words")
def words(snapshot: Snapshot, dataset: str) -> ResponseReturnValue:
    paging, sought, problem = Paging.asked(), request.args.get("q", "").strip(), None
    comparison, grouping, found = Comparison(request.args.get("by", ""), groups=addresses.texts("group")), None, None
    try:
        comparison = addresses.comparison(snapshot, dataset, by_labels="labels" in request.args)
        if comparison.column:
            grouping = Grouping(snapshot, dataset, comparison)
            comparison, found = grouping.comparison, ranking_of(grouping, [])
    except InputError as error:
        problem = str(error)
    wait_for_tasks()
    sort, reverse = addresses.text("sort") or "rank", "reverse" in request.args
    address_of = addresses.to_words(show="labels" if comparison.by_labels else None)
    if ranked := found and RankedWords(found, sort, reverse, sought):
        add_notes(*ranked.found.warnings)
        parts, listed = _parts(ranked, bool(sought)), ranked.words
        rows = [] if "download" in request.args else ranked.shown(paging.start, paging.size)
    else:
        parts, listed = {}, ranking.matching(ranking.word_list(snapshot, dataset), sought)
        rows = listed[paging.start : paging.start + paging.size]
    return respond(
        "words.html",
        parts,
        comparison=comparison,
        columns=catalogue.columns(snapshot, dataset),
        grouping=grouping,
        groups=list(grouping.cells) if grouping else catalogue.groups_of(snapshot, dataset, comparison),
        ranked=ranked,
        word_of_row=lambda row: address_of(row["lemma"], ranked and ranked.named_pos(row)),
        rows=rows,
        paging=paging._replace(total=len(listed)),
        words_meant=catalogue.words_meant(snapshot, dataset, sought) if sought else [],
        labelled=ranking.labelled(snapshot, dataset),
        problem=problem,
    )


@blueprint.get("/progress/<state>")
def progress(state: str) -> ResponseReturnValue:
    task = current_app.extensions["tasks"].get(state)
    return {"done": task.done if task else 1, "is_ready": not task or task.result.done()}


def _parts(ranked: RankedWords, is_searched: bool) -> dict[str, Download]:
    if not ranked.words:
        return {}
    dataset, comparison = ranked.found.grouping.dataset, ranked.found.grouping.comparison
    lemmas = list(dict.fromkeys(row["lemma"] for row in ranked.words)) if is_searched else None
    reverse = ["--reverse"] * ("reverse" in request.args)

    def command(*more: object) -> str:
        return commands.change(dataset, comparison, *reverse, *more, word=lemmas, sort=addresses.text("sort"))

    has_figure = ranked.has_scores and not is_searched
    return {
        "ranking": Download(command("--format", "csv"), ranked.listed.rows.copy, ranked.figure if has_figure else None),
        "gains": Download(command("--top", ranking.WORDS_EXPLAINED), ranked.top),
    }
