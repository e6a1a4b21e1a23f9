"""Labelling: a word's sentences one at a time, and names for its senses and clusters."""

from flask import Blueprint, current_app, redirect, request
from flask.typing import ResponseReturnValue

from ctxsim.explorer import addresses, commands
from ctxsim.explorer.history import History, Notice, Step, Word
from ctxsim.explorer.responses import Download, about_one_word, add_notes, layout, respond, taken_notes, view
from ctxsim.explorer.views.word import asked_word, shares_part
from ctxsim.query import CtxsimError, Index, InputError
from ctxsim.query.arguments import NO_LABEL, Row, tidied
from ctxsim.query.errors import WorkAtStake
from ctxsim.query.pages import Comparison, Snapshot, labelling
from ctxsim.query.pages.labelling import Naming
from ctxsim.query.pages.word import WordView

blueprint = Blueprint("labelling", __name__)

MOST_SKIPS_KEPT = 30
GIVEN_SHOWN = 8
CHECKS_ASKED_FOR = 20


def _history() -> History:
    return current_app.extensions["history"]


@blueprint.get("/word/label")
@about_one_word
@view("with_words")
def label(snapshot: Snapshot, dataset: str) -> ResponseReturnValue:
    word, skipped = asked_word(snapshot, dataset, show="labels"), request.args.getlist("skip")[-MOST_SKIPS_KEPT:]
    if word.is_labelled and ("figure" in request.args or request.args.get("download", "").startswith("shares")):
        # The page asks for its figure once it is there, so that the next sentence does not wait for it.
        return respond("label_figure.html", {"shares": shares_part(word)}, word=word)
    if key := addresses.text("key"):
        selection = word.one_sentence(key, addresses.number("use"))
    else:
        selection = labelling.to_label(word, "random" in request.args, len(skipped))
    choosing, progress = labelling.sentences(word, selection), labelling.progress(word)
    senses, own = _choices(word, progress.labels)
    offered = choosing.result()
    sentence = labelling.next_sentence(selection, offered, [] if key else skipped)
    export = commands.command("label", "--dataset", dataset, "--export")
    parts = {
        "next": Download(commands.concordance(dataset, selection), lambda: offered),
        "accuracy": Download(commands.command("label", "--dataset", dataset), lambda: [progress.score or {}]),
        "labels": Download(export, lambda: Index(layout().root).labels(dataset), is_sheet=True),
    }
    shown = {"sentence": sentence, "progress": progress, "given": progress.given[:GIVEN_SHOWN], "skipped": skipped}
    return respond(
        "label.html", parts, word=word, senses=senses, own=own, goal=CHECKS_ASKED_FOR, **shown, **_news(word)
    )


def _choices(word: WordView, labels: list[Row]) -> tuple[list[Row], list[Row]]:
    """WordNet's senses, unless she has labels in place of them, and then those. Each has its number `key`, if any."""
    definitions, subject = labelling.senses_of(word), (word.dataset, word.lemma)
    if not word.is_labelled:
        _history().free_unused_keys(subject)
    is_checking = word.is_corrected or ("random" in request.args and not word.is_labelled)
    keys = _history().keys(subject, [*(definitions if is_checking else ()), *(entry["label"] for entry in labels)])
    # A first label of her own does not take away the senses that she was choosing among.
    has_senses = not word.is_labelled or is_checking or len(keys.keys() & definitions.keys()) > 1
    senses = [
        {"label": name, "definition": text, "key": keys.get(name)} for name, text in definitions.items() if has_senses
    ]
    own = [
        entry | {"key": keys.get(name), "definition": entry["definition"] or definitions.get(name)}
        for entry in labels
        if (name := entry["label"]) not in definitions or not has_senses
    ]
    return _in_order_of_keys(senses), _in_order_of_keys(own)


def _in_order_of_keys(choices: list[Row]) -> list[Row]:
    return sorted(choices, key=lambda choice: (not choice["key"], choice["key"]))


@blueprint.get("/word/name")
@about_one_word
@view("with_words")
def name(snapshot: Snapshot, dataset: str) -> ResponseReturnValue:
    word = asked_word(snapshot, dataset, Comparison(""))
    categories, shares = labelling.categories_to_name(word)
    add_notes(*word.warnings)
    parts = {kind: Download(commands.shares(word, Comparison(""), kind), rows.copy) for kind, rows in shares.items()}
    return respond("name.html", parts, word=word, categories=categories, **_news(word))


def _news(word: WordView) -> dict[str, object]:
    notice = _history().take(addresses.text("notice"))
    add_notes(*notice.notes)
    return {"notice": notice, "undoable": _history().undoable(addresses.text("last"), (word.dataset, word.lemma))}


@blueprint.post("/word/label")
@blueprint.post("/word/name")
@about_one_word
def store() -> ResponseReturnValue:
    """It takes no snapshot, since a large database is changed in place only while nothing reads it."""
    word, last, key = (request.form["dataset"], request.form["word"]), addresses.text("last"), None
    try:
        if "undo" in request.form:
            notice, key = _undo(word, request.form["undo"])
        elif (step := (_label if "key" in request.form else _name)(word, last)).edit.words:
            notice, last = Notice(f"Stored: {step.what}."), _history().add(step)
        else:
            notice = Notice("That was stored already.")
    except CtxsimError as error:
        typed = {f"{naming.classification} {naming.name}": naming.label for naming in _namings()}
        typed |= {"label": request.form["label"]} if "typed" in request.form else {}
        notice, key = Notice("", str(error), [], typed, isinstance(error, WorkAtStake)), request.form.get("key")
    told = _history().leave(notice._replace(notes=taken_notes()))
    key = key if request.path == "/word/label" else None
    return redirect(addresses.here(key=key, use=None, last=last, notice=told), 303)


def _label(word: Word, last: str | None) -> Step:
    label = request.form["label"]
    edit = labelling.label_use(layout(), *word, request.form["key"], label, request.form.get("seen"))
    what = "taking a label back" if label.strip() == NO_LABEL else f"the label “{label.strip()}”"
    return Step(word, what, edit, last, {})


def _namings() -> list[Naming]:
    """Those of the form whose fields were changed."""
    rows = zip(*map(request.form.getlist, Naming._fields), strict=False)
    return [naming for naming in map(Naming._make, rows) if tidied(naming.label) != tidied(naming.seen)]


def _name(word: Word, last: str | None) -> Step:
    namings = _namings()
    edit = labelling.name_categories(layout(), *word, namings, "delete" in request.form)
    _history().free_unused_keys(word)
    renamed = {naming.name: label for naming in namings if (label := tidied(naming.label)) not in ("", NO_LABEL)}
    changes = [
        f"the name “{renamed[naming.name]}” for {naming.name}"
        if naming.name in renamed
        else f"taking back “{naming.seen}”"
        for naming in namings
    ]
    return Step(word, ", ".join(changes), edit, last, renamed)


def _undo(word: Word, name: str) -> tuple[Notice, str | None]:
    """With the key of the sentence, if it was one, so that it is offered again."""
    found = _history().undoable(name, word)
    if not found or found[0] != name:
        return Notice("That has been undone already, or was done before the explorer started."), None
    edit = found[1].edit
    try:
        labelling.undo(layout(), word[0], edit)
    except InputError:
        _history().drop(name, was_undone=False)
        raise
    _history().drop(name, was_undone=True)
    keys = {label.key for label in edit.added + edit.removed}
    return Notice(f"Undone: {found[1].what}."), keys.pop() if len(keys) == 1 else None
