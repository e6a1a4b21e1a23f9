"""Search by example. It is the only view that loads a model."""

import regex
from flask import Blueprint, g, request
from flask.typing import ResponseReturnValue

from ctxsim import indexer
from ctxsim.explorer import addresses, commands
from ctxsim.explorer.responses import Download, layout, respond, view
from ctxsim.query import CtxsimError
from ctxsim.query.pages import Snapshot, catalogue

blueprint = Blueprint("search", __name__)

# In a script with no spaces, each character is offered.
WORD = regex.compile(r"([\p{Han}\p{Hiragana}\p{Katakana}]|\w+(?:['’-]\w+)*)")
MARK = regex.compile(r"<(b|strong)>", regex.IGNORECASE)
NEIGHBOURS = 30


@blueprint.get("/search")
@view("ready")
def by_example(snapshot: Snapshot, dataset: str) -> ResponseReturnValue:
    text, lemma = request.args.get("text", ""), request.args.get("lemma", "").strip() or None
    is_marked, picked = bool(MARK.search(text)), addresses.number("pick")
    pieces = [] if is_marked else WORD.split(text)  # Those at odd positions are words.
    if picked is not None and picked % 2 and picked < len(pieces):
        marked = "".join([*pieces[:picked], f"<b>{pieces[picked]}</b>", *pieces[picked + 1 :]])
    else:
        marked = text if is_marked else ""
    parts, rows, problem, model = {}, None, None, catalogue.usual_model(snapshot, dataset)
    if lemma and dataset in g.catalogue.with_words:
        lemma = next(iter(catalogue.words_meant(snapshot, dataset, lemma)), lemma)
    if marked:
        options = "--text", marked, "--model", model, *(("--lemma", lemma) if lemma else ()), "--top", NEIGHBOURS
        try:
            found = indexer.neighbours(
                marked, index=layout().root, dataset=dataset, lemma=lemma, model=model, top=NEIGHBOURS
            )
        except CtxsimError as error:
            problem = str(error)
        else:
            parts["neighbours"] = Download(
                commands.command("neighbours", *options, *commands.arguments(dataset)), found.copy
            )
            rows = catalogue.with_sentences(snapshot, dataset, found)
    shown = {"pieces": pieces, "picked": picked, "rows": rows, "problem": problem, "model": model, "lemma": lemma}
    return respond("search.html", parts, **shown)
