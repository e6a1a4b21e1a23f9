"""`ctxsim senses TEXT` and `ctxsim tag TEXT`: the senses of one marked word, and of all content words."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ctxsim.indexer.lemmas import lemma_of
from ctxsim.indexer.scoring.content_words import content_words
from ctxsim.indexer.scoring.engine import Engine, ScoredPairs, in_parts, kept_engine
from ctxsim.indexer.scoring.options import scoring_options
from ctxsim.indexer.scoring.vectors import Texts
from ctxsim.indexer.tables import frames
from ctxsim.indexer.tables.targets import TYPED, typed_use
from ctxsim.query.arguments import PathName, Row, whole_number
from ctxsim.query.errors import InputError
from ctxsim.query.records.datasets import Dataset
from ctxsim.query.records.uses import Use, Uses
from ctxsim.query.senses.tags import accuracy_note, naming_tagger, tell
from ctxsim.query.similarity.scorer import Scorer, without_space_message
from ctxsim.query.vectors.topics import Topics
from ctxsim.query.wordnet.senses import Sense

TAG_COLUMNS = ("start", "end", "form", "lemma", "pos", "synset", "probability", "sense_key", "definition")
WITHOUT_SPACES = ("zh", "ja", "th")

# By a slot's position, and the word: 1 or 2.
ChosenSenses = dict[tuple[int, int], Row]


class Tag(NamedTuple):
    """`none_of_these` is the probability that the use's sense is not among its candidates."""

    sense: Sense
    probability: float
    none_of_these: float


def ranked_tags(scorer: Scorer, topics: Topics | None) -> Iterator[list[Tag]]:
    """For each use, the likeliest first."""
    assert scorer.source.candidates
    senses, uses = scorer.source.candidates.rows, np.arange(len(scorer.dataset.uses))
    tags = scorer.tagger.tag(uses, topics=topics)
    for rows, probabilities, listed in zip(tags.rows, tags.probabilities, tags.listed.tolist(), strict=True):
        order = [column for column in np.argsort(-probabilities, kind="stable") if rows[column] >= 0]
        yield [Tag(senses[rows[column]], listed * float(probabilities[column]), 1 - listed) for column in order]


def tag_rows(tags: list[Tag]) -> list[Row]:
    """As `ctxsim senses --dataset` has them."""
    return [
        {"rank": rank, "synset": sense.synset, "sense_key": sense.key}
        | {"probability": probability, "definition": sense.definition, "none_of_these": none_of_these}
        | ({"words": sense.words} if sense.words else {})
        for rank, (sense, probability, none_of_these) in enumerate(tags, 1)
    ]


def likeliest_senses(part: ScoredPairs) -> ChosenSenses:
    """Of the targets that have any."""
    if not part.tagger:
        return {}
    likeliest = [tag_rows(tags[:1]) for tags in ranked_tags(part.tagger, part.topics)]
    slots = zip(part.positions, part.tagger.dataset.sides().tolist(), strict=True)
    return {(slot, word): row for slot, uses in slots for word, use in enumerate(uses, 1) for row in likeliest[use]}


def _tagging_model(engine: Engine) -> str:
    """The first of the recipe's models that has a space."""
    models = list(engine.options.requests)
    if not (model := next(filter(engine.space, models), None)):
        raise InputError(without_space_message(models[0]))
    return model


def tell_accuracy(engine: Engine, model: str | None = None) -> None:
    """Of the `model` that has tagged, which is usually the first that can."""
    model = model or _tagging_model(engine)
    lang, space = engine.options.lang, engine.space(model)
    assert space
    tell(naming_tagger(model, accuracy_note(space, lang, engine.lexicon.source)), lang)


def tags_of(engine: Engine, dataset: Dataset, origin: object, reads_topics: bool = True) -> Iterator[list[Tag]]:
    for part in in_parts(dataset):
        # First, so that a language with no wordnet is refused before a model loads.
        texts = Texts(part, origin, candidates=engine.candidates(part))
        model = _tagging_model(engine)
        scorer = engine.scorer(model, engine.layers(model, with_space=True), texts)
        yield from ranked_tags(scorer, engine.topics(texts) if reads_topics else None)


def words_column(lang: str) -> tuple[str, ...]:
    """Outside English, a sense comes with its words in the text's language."""
    return () if lang == "en" else ("words",)


def tagged(engine: Engine, texts: list[str], origin: object) -> Iterator[tuple[int, Row]]:
    """Each row after its text's position. A word that the wordnet lacks keeps its row, with no sense."""
    if engine.options.lang in WITHOUT_SPACES:
        raise InputError(
            f"Words in '{engine.options.lang}' have no spaces between them, so running text cannot be tagged. "
            "Mark a word for `ctxsim senses`, or index the text as a corpus with --tagger."
        )
    engine.options.check_language(origin, texts)
    dataset, spans = content_words(texts, engine.lexicon)
    empty = dict.fromkeys(TAG_COLUMNS + words_column(dataset.lang))
    # In running text, topics mend no more senses than they spoil, and would take a pass for each word.
    found = tags_of(engine, dataset, origin, reads_topics=False)
    for use, (start, end), tags in zip(dataset.uses, spans, found, strict=True):
        if sense := _sense_columns(engine, use, tags):
            yield use.line - 1, empty | {"start": start, "end": end, "form": use.form} | sense


def _sense_columns(engine: Engine, use: Use, tags: list[Tag]) -> Row | None:
    """None for a name that its case did not show, as at the start of a sentence."""
    common = (tag for tag in tags if not engine.lexicon.is_name(tag.sense))
    likeliest, has_capital = next(common, None), use.form[0].isupper()
    if likeliest is None:
        return None if tags or has_capital else {"lemma": lemma_of(use.word.lemma, engine.options.lang)}
    if has_capital and likeliest != tags[0]:
        return None
    sense = likeliest.sense
    columns = {"lemma": sense.lemma, "pos": sense.pos, "synset": sense.synset, "probability": likeliest.probability}
    columns |= {"sense_key": sense.key, "definition": sense.definition}
    return columns | ({"words": sense.words} if sense.words else {})


def senses(
    text: str,
    *,
    lemma: str | None = None,
    pos: str | None = None,
    lang: str | None = None,
    model: str | None = None,
    top: int | None = None,
    wordnet: PathName | None = None,
    device: str = "auto",
) -> list[Row]:
    """The senses of the word that is marked <b>like this</b>, or else of `lemma`, the likeliest first."""
    top = None if top is None else whole_number("--top", top, least=1)
    options = scoring_options(model=model, lang=lang, wordnet=wordnet, device=device)
    with kept_engine(options) as engine:
        use = typed_use(text, options.lang, lemma, pos, "find the senses")
        options.check_language(TYPED, [use.text])
        [tags] = tags_of(engine, Dataset(options.lang, Uses.of([use]), []), TYPED)
        tell_accuracy(engine, name := _tagging_model(engine))
    return [{"form": use.form} | sense | {"model": name} for sense in tag_rows(tags[:top])]


def tag(
    text: str,
    *,
    lang: str | None = None,
    model: str | None = None,
    wordnet: PathName | None = None,
    device: str = "auto",
) -> list[Row]:
    """A row for each content word or phrase of a text, with its likeliest sense. For many texts, use `load`."""
    if not isinstance(text, str):
        raise InputError(f"{text!r:.60} is no text. For lists and data frames, use load().")
    texts = frames.held_table(text, TYPED, frames.TEXTS).texts({})
    with kept_engine(scoring_options(model=model, lang=lang, wordnet=wordnet, device=device)) as engine:
        rows = [row for _, row in tagged(engine, texts, TYPED)]
        tell_accuracy(engine)
    return rows
