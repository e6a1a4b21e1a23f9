"""A word: its senses, story and sentences, one sentence in its context, and what sets its groups apart."""

from contextlib import suppress
from functools import partial
from urllib.parse import urlencode

from flask import Blueprint, g, request
from flask.typing import ResponseReturnValue

from ctxsim.explorer import addresses, commands
from ctxsim.explorer.addresses import Paging
from ctxsim.explorer.responses import Download, about_one_word, add_notes, layout, respond, view
from ctxsim.explorer.tasks import background_of, may_wait, ranking_of, wait_for_tasks
from ctxsim.query import Index, InputError
from ctxsim.query.arguments import Row
from ctxsim.query.pages import Comparison, Selection, Snapshot, UseFilter, catalogue, labelling
from ctxsim.query.pages.word import USUAL_CONTEXT, WordView

blueprint = Blueprint("word", __name__)

# The arguments that make a UseFilter.
FILTERS = ("kind", "in", "key", "use")
# With more, a page does not wait for its date and its story, which appear when they are ready.
MOST_USES_WAITED_FOR = 50_000
WIDEST_CONTEXT = 50


def asked_word(snapshot: Snapshot, dataset: str, comparison: Comparison | None = None, show: str = "") -> WordView:
    """Sets `g.link`, which gives the address of the word's page with only some of its sentences."""
    typed, pos = request.args.get("word", "").strip(), request.args.get("pos", "")
    comparison = comparison or addresses.comparison(snapshot, dataset, by_labels=request.args.get("show") == "labels")
    try:
        word = WordView(snapshot, dataset, typed, pos, comparison, show or request.args.get("show", ""))
    except InputError:
        g.words_meant = catalogue.words_meant(snapshot, dataset, typed)
        raise InputError(f"{dataset} has no word “{typed}”.") from None
    page = addresses.to(
        "/word", word=word.lemma, pos=word.named_pos, show=word.classification if show else addresses.text("show")
    )

    def link(*chosen: object) -> str:
        where = {name: value for name, value in zip(FILTERS, chosen, strict=False) if value}
        return f"{page}&{urlencode(where)}{'#sentences' * ('key' not in where)}"

    g.link, g.mark_link = link, lambda mark: link(*mark)
    return word


def shares_part(word: WordView, change: Row | None = None) -> Download:
    shares = word.shares
    add_notes(*word.warnings)
    command = commands.shares(word, word.of_shares, word.classification)
    return Download(command, lambda: shares.rows, partial(shares.figure, change) if shares.rows else None)


def _concordance_part(dataset: str, selection: Selection) -> Download:
    options = {name: getattr(selection, name) for name in ("words", "where", "without", "sort", "context")}
    rows = partial(Index(layout().root).concordance, dataset, **options)
    return Download(commands.concordance(dataset, selection), rows, is_sheet=True)


def _change_of(word: WordView, stored: list[Row]) -> Row | None:
    """Its row in the ranking. The shares are shown even where the groups cannot be compared."""
    with suppress(InputError):
        found = None if stored else ranking_of(word.grouping, [word.lemma])
        return next(iter(word.rows_in(found.rows if found else stored)), None)
    return None


@blueprint.get("/word")
@may_wait
@about_one_word
@view("with_words")
def senses(snapshot: Snapshot, dataset: str) -> ResponseReturnValue:
    word, paging, wanted = asked_word(snapshot, dataset), Paging.asked(), request.args.get("download", "")
    if key := addresses.text("key"):
        return _sentence(word, key)
    word.date_by_its_classification()
    stored = word.stored_ranking()
    word.read_sentences()
    background = background_of(word.grouping) if wanted in ("", "profile.csv") else None
    shares, chosen = word.shares, UseFilter(addresses.text("kind"), addresses.text("in"))
    selection = word.selection(chosen, request.args.get("sort", ""))
    is_dated = word.grouping.is_series and wanted in ("", "shares.svg", "shares.pdf")
    change = _change_of(word, stored.result()) if is_dated else None
    if wanted or catalogue.uses_in(snapshot, dataset) <= MOST_USES_WAITED_FOR:
        wait_for_tasks()
    parts = {"shares": shares_part(word, change), "sentences": _concordance_part(dataset, selection)}
    # The page asks for the story and the listing after its figure, which is drawn while the sentences are read.
    story = partial(word.story, background, shares) if background and shares.rows else None
    listing = word.sentences(selection, paging.start, paging.size)
    if shares.rows:
        parts["map"] = Download(figure=lambda: shares.map(word.uses))
    if story:
        parts["profile"] = Download(commands.profile(word), lambda: story().profile.rows())
    shown = {"chosen": chosen, "story": story, "listing": listing, "paging": paging}
    return respond("word.html", parts, word=word, word_address=addresses.to_words(), **shown)


def _sentence(word: WordView, key: str) -> ResponseReturnValue:
    context = min(addresses.number("context", least=1) or USUAL_CONTEXT, WIDEST_CONTEXT)
    selection = word.one_sentence(key, addresses.number("use"), context)
    rows, total = word.sentences(selection, 0, 1).result()
    if not rows:
        raise InputError(f"{word.lemma} has no such sentence. It may be gone since the corpus was read again.")
    wider = min(5 * context, WIDEST_CONTEXT) if selection.context and context < WIDEST_CONTEXT else None
    parts = {"sentences": _concordance_part(word.dataset, selection)}
    return respond(
        "sentence.html", parts, word=word, row=rows[0], total=total, wider=wider, definitions=labelling.senses_of(word)
    )


@blueprint.get("/word/differences")
@may_wait
@about_one_word
@view("with_words")
def differences(snapshot: Snapshot, dataset: str) -> ResponseReturnValue:
    """It has the rows of the ranking that the reader came from, which is by labels only if they were asked for."""
    word = asked_word(snapshot, dataset)
    try:
        found = ranking_of(word.grouping, [word.lemma]) if word.grouping.comparison.column else None
    except InputError as error:
        return respond("differences.html", {}, word=word, found=None, problem=str(error))
    wait_for_tasks()
    if not found:
        return respond("differences.html", {}, word=word, found=None)
    add_notes(*found.warnings)
    shown = word.differences(found, (request.args.get("one", ""), request.args.get("other", "")))
    command = commands.change(dataset, found.grouping.comparison, word=word.lemma, pos=word.named_pos)
    return respond(
        "differences.html", {"change": Download(command, shown.rows.copy)}, word=word, found=found, shown=shown
    )
