"""A row for each content word of some texts, with its likeliest sense."""

from collections.abc import Iterator

from ctxsim.indexer.readers.lemmas import lemma_of
from ctxsim.indexer.serving.engine import Engine
from ctxsim.indexer.serving.tags import Tag, tags_of
from ctxsim.indexer.tagging.content_words import content_words
from ctxsim.query.api.arguments import Row
from ctxsim.query.api.errors import InputError
from ctxsim.query.records.uses import Use

TAG_COLUMNS = ("start", "end", "form", "lemma", "pos", "synset", "probability", "sense_key", "definition")
WITHOUT_SPACES = ("zh", "ja", "th")


def words_column(lang: str) -> tuple[str, ...]:
    """Outside English, a sense comes with its words in the text's language."""
    return () if lang == "en" else ("words",)


def tagged(engine: Engine, texts: list[str], origin: object) -> Iterator[tuple[int, Row]]:
    """Each row after its text's position. A word that the wordnet lacks keeps its row, with no sense."""
    if engine.choice.lang in WITHOUT_SPACES:
        raise InputError(
            f"Words in '{engine.choice.lang}' have no spaces between them, so running text cannot be tagged. "
            "Mark a word for `ctxsim senses`, or index the text as a corpus with --tagger."
        )
    dataset, spans = content_words(texts, engine.lexicon())
    empty = dict.fromkeys(TAG_COLUMNS + words_column(dataset.lang))
    for use, (start, end), tags in zip(dataset.uses, spans, tags_of(engine, dataset, origin), strict=True):
        if sense := _sense_columns(engine, use, tags):
            yield use.line - 1, empty | {"start": start, "end": end, "form": use.form} | sense


def _sense_columns(engine: Engine, use: Use, tags: list[Tag]) -> Row | None:
    """None for a name that its case did not show, as at the start of a sentence."""
    common = (tag for tag in tags if not engine.lexicon().is_name(tag.sense))
    likeliest, has_capital = next(common, None), use.form[0].isupper()
    if likeliest is None:
        return None if tags or has_capital else {"lemma": lemma_of(use.word.lemma, engine.choice.lang)}
    if has_capital and likeliest != tags[0]:
        return None
    sense = likeliest.sense
    about = {"lemma": sense.lemma, "pos": sense.pos, "synset": sense.synset, "probability": likeliest.probability}
    return (
        about
        | {"sense_key": sense.key, "definition": sense.definition}
        | ({"words": sense.words} if sense.words else {})
    )
