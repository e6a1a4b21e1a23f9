"""Labelling: a word's sentences one at a time, and names for its senses and clusters."""

from dataclasses import dataclass, field
from typing import Any

from flask import Blueprint, current_app, redirect, request
from flask.typing import ResponseReturnValue

from ctxsim.explorer import addresses, commands
from ctxsim.explorer.responses import Download, about_one_word, add_notes, layout, respond, taken_notes, view
from ctxsim.explorer.views.word import asked_word, shares_part
from ctxsim.query import CtxsimError, Index, InputError
from ctxsim.query.pages import ALL_USES, Comparison, Snapshot, UseFilter, labelling
from ctxsim.query.pages.word import WordView

blueprint = Blueprint("labelling", __name__)

MOST_SKIPS_KEPT = 30
GIVEN_SHOWN = 8


@dataclass
class WordHistory:
    """A word's `edits` since the explorer started. The rest is about the last request, for the page that follows it."""

    edits: list[tuple[str, labelling.Edit]] = field(default_factory=list)
    done: str = ""
    problem: str = ""
    notes: list[str] = field(default_factory=list)


@blueprint.get("/word/label")
@about_one_word
@view("with_words")
def label(snapshot: Snapshot, dataset: str) -> ResponseReturnValue:
    word, skipped = asked_word(snapshot, dataset, show="labels"), request.args.getlist("skip")[-MOST_SKIPS_KEPT:]
    if key := addresses.text("key"):
        selection = word.selection(UseFilter(key=key, use_id=addresses.number("use")))
    else:
        selection = labelling.to_label(word, "random" in request.args, len(skipped))
    choosing, progress = labelling.sentences(word, selection), labelling.progress(word)
    parts = {"shares": shares_part(word, ALL_USES)} if word.is_labelled else {}
    offered = choosing.result()
    sentence = labelling.next_sentence(selection, offered, [] if key else skipped)
    parts |= {
        "next": Download(commands.concordance(dataset, selection), lambda: offered),
        "accuracy": Download(commands.command("label", "--dataset", dataset), lambda: [progress.score or {}]),
        "labels": Download(
            commands.command("label", "--dataset", dataset, "--export"), lambda: Index(layout().root).labels(dataset)
        ),
    }
    shown = {"sentence": sentence, "progress": progress, "given": progress.given[:GIVEN_SHOWN], "skipped": skipped}
    senses = labelling.senses_offered(word)
    return respond("label.html", parts, word=word, senses=senses, **shown, **_news(word))


@blueprint.get("/word/name")
@about_one_word
@view("with_words")
def name(snapshot: Snapshot, dataset: str) -> ResponseReturnValue:
    word = asked_word(snapshot, dataset, Comparison(""))
    categories, shares = labelling.categories_to_name(word)
    add_notes(*word.warnings)
    parts = {
        classification: Download(commands.shares(dataset, Comparison(""), word.lemma, classification), rows.copy)
        for classification, rows in shares.items()
    }
    return respond("name.html", parts, word=word, categories=categories, **_news(word))


def _news(word: WordView) -> dict[str, Any]:
    """What the last change did. It is told once."""
    history = current_app.extensions["history"][word.dataset, word.lemma]
    add_notes(*history.notes)
    news = {"done": history.done, "problem": history.problem, "undoable": history.edits and history.edits[-1][0]}
    history.done, history.problem, history.notes = "", "", []
    return news


@blueprint.post("/word/label")
@blueprint.post("/word/name")
@about_one_word
def store() -> ResponseReturnValue:
    """It takes no snapshot, since a large database is changed in place only while nothing reads it."""
    dataset, word = request.form["dataset"], request.form["word"]
    history = current_app.extensions["history"][dataset, word]
    try:
        key = None
        if "undo" in request.form:
            key = _undo(history, dataset)
        else:
            _change(history, dataset, word)
    except CtxsimError as error:
        history.problem, key = str(error), request.form.get("key")
    history.notes = taken_notes()
    return redirect(addresses.here(key=key if request.path == "/word/label" else None), 303)


def _change(history: WordHistory, dataset: str, word: str) -> None:
    label = request.form["label"]
    if key := request.form.get("key"):
        edit = labelling.label_use(layout(), dataset, word, key, label)
        what = "taking a label back" if label.strip() == "-" else f"the label “{label.strip()}”"
    else:
        classification, category = request.form["classification"], request.form["name"]
        edit = labelling.name_category(layout(), dataset, word, classification, category, label)
        what = f"the name “{label.strip()}” for {category}"
    history.done = f"Stored: {what}." if edit.words else "That was stored already."
    if edit.words:
        history.edits.append((what, edit))


def _undo(history: WordHistory, dataset: str) -> str | None:
    """Returns the key of the sentence, if it was one, so that it is offered again."""
    if not history.edits:
        return None
    what, edit = history.edits[-1]
    try:
        labelling.undo(layout(), dataset, edit)
    except InputError:
        history.edits.pop()
        raise
    history.edits.pop()
    history.done = f"Undone: {what}."
    keys = {label.key for label in edit.added + edit.removed}
    return keys.pop() if len(keys) == 1 else None
