"""Tokens, lemmas and tags from a spaCy pipeline."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ctxsim.indexer.corpus.formats.tagsets import part_of_speech
from ctxsim.indexer.corpus.segmenting import simplified
from ctxsim.indexer.corpus.stream import Passage, Token
from ctxsim.query.errors import InputError, ModelError, first_line
from ctxsim.query.records.targets import normalised, normalised_offsets

SENTENCES_PER_BATCH = 256
# The relation of a German or Dutch verb to its separated particle.
PARTICLE_RELATIONS = ("svp", "compound:prt")
JOINS_PARTICLES = ("de", "nl")


def pipeline_name(given: object) -> str:
    """A folder is remembered by its whole path, so that a rebuild may start anywhere."""
    path = Path(str(given)).expanduser()
    return str(path.absolute()) if path.is_dir() else str(given)


class SpacyTagger:
    def __init__(self, name: str, lang: str) -> None:
        try:
            import spacy
        except ImportError as error:
            raise ModelError("--tagger needs spaCy. Install it with `pip install 'ctxsim[tagger]'`.") from error
        # An installed package has the pipeline in a folder of its own.
        location = next((config.parent for config in Path(name).glob("*/config.cfg")), name)
        try:
            self._nlp = spacy.load(location, exclude=["ner"] if lang in JOINS_PARTICLES else ["ner", "parser"])
        except (OSError, ValueError, ImportError) as error:
            raise ModelError(
                f"The spaCy pipeline {name} cannot be loaded: {first_line(error)} "
                "Install it with `python -m spacy download NAME`, or give --tagger its folder."
            ) from error
        if self._nlp.lang not in (lang, "xx", "nb" if lang == "no" else lang):
            raise InputError(f"{name} is for '{self._nlp.lang}', and the corpus is read as '{lang}'. Check --lang.")
        self._lang = lang

    def tagged(self, sentences: Iterable[tuple[Passage, Any]]) -> Iterator[tuple[Passage, Any]]:
        """Each comes with something to pass on. A file's own lemmas and tags are kept."""
        texts = (
            ("" if _is_tagged(sentence) else self._readable(sentence.text), (sentence, rest))
            for sentence, rest in sentences
        )
        for parsed, (sentence, rest) in self._nlp.pipe(texts, as_tuples=True, batch_size=SENTENCES_PER_BATCH):
            yield sentence if _is_tagged(sentence) else sentence._replace(tokens=self._tokens(sentence, parsed)), rest

    def _readable(self, text: str) -> str:
        if len(text) > self._nlp.max_length:
            raise InputError(f"A sentence has {len(text):,} characters, too many for --tagger. Put each on a line.")
        return simplified(normalised(text)) if self._lang == "zh" else normalised(text)

    def _tokens(self, sentence: Passage, parsed: Any) -> list[Token]:
        offsets, words = normalised_offsets(sentence.text), [word for word in parsed if not word.is_space]
        starts = offsets.searchsorted([word.idx for word in words], side="right") - 1
        ends = offsets.searchsorted([word.idx + len(word) for word in words], side="right") - 1
        return [
            Token(start, end, self._lemma(word), part_of_speech(word.pos_))
            for word, start, end in zip(words, starts.tolist(), ends.tolist(), strict=True)
        ]

    def _lemma(self, word: Any) -> str:
        children = word.children if self._lang in JOINS_PARTICLES and word.pos_ == "VERB" else ()
        particle = next((child.lower_ for child in children if child.dep_ in PARTICLE_RELATIONS), "")
        return word.lemma_ if word.lemma_.startswith(particle) or not word.lemma_ else particle + word.lemma_.lower()


def _is_tagged(passage: Passage) -> bool:
    return any(token.lemma or token.tag for token in passage.tokens or ())
