"""`ctxsim senses TEXT` and `ctxsim tag TEXT`: the senses of one marked word, and of all content words."""

from ctxsim.indexer.readers import frames
from ctxsim.indexer.readers.targets import TYPED, typed_use
from ctxsim.indexer.serving.choices import choose
from ctxsim.indexer.serving.engine import Engine
from ctxsim.indexer.serving.shared import kept_models
from ctxsim.indexer.serving.tags import tag_rows, tags_of, tell_accuracy
from ctxsim.indexer.tagging.rows import tagged
from ctxsim.query.api.arguments import PathName, Row, whole_number
from ctxsim.query.api.errors import InputError
from ctxsim.query.lexicon.languages import language_code
from ctxsim.query.records.datasets import Dataset
from ctxsim.query.records.uses import Uses
from ctxsim.query.systems.recipes import usual_tagger


def senses(
    text: str,
    *,
    lemma: str | None = None,
    pos: str | None = None,
    lang: str = "en",
    model: str | None = None,
    top: int | None = None,
    wordnet: PathName | None = None,
    device: str = "auto",
) -> list[Row]:
    """The senses of the word that is marked <b>like this</b>, or else of `lemma`, the likeliest first."""
    top = None if top is None else whole_number("--top", top, least=1)
    model = model or usual_tagger(language_code(lang))
    choice = choose(None, model, None, None, lang, wordnet, device)
    with kept_models(choice.requests().values()) as models:
        use, engine = typed_use(text, choice.lang, lemma, pos, "find the senses"), Engine(choice, models)
        [tags] = tags_of(engine, Dataset(choice.lang, Uses.of([use]), []), TYPED)
        tell_accuracy(engine, str(model))
    return [{"form": use.form} | sense | {"model": str(model)} for sense in tag_rows(tags[:top])]


def tag(
    text: str, *, lang: str = "en", model: str | None = None, wordnet: PathName | None = None, device: str = "auto"
) -> list[Row]:
    """A row for each content word or phrase of a text, with its likeliest sense. For many texts, use `load`."""
    if not isinstance(text, str):
        raise InputError(f"{text!r:.60} is no text. For lists and data frames, use load().")
    texts = frames.held_table(text, TYPED, frames.TEXTS).texts({})
    model = model or usual_tagger(language_code(lang))
    choice = choose(None, model, None, None, lang, wordnet, device)
    with kept_models(choice.requests().values()) as models:
        engine = Engine(choice, models)
        rows = [row for _, row in tagged(engine, texts, TYPED)]
        tell_accuracy(engine, str(model))
    return rows
