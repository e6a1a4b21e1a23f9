"""A corpus's sentences, a bounded number at a time and perhaps tagged by spaCy, and the context that a use gets."""

import functools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np
import regex

from ctxsim.indexer.corpus.pipelines import SpacyTagger
from ctxsim.indexer.corpus.segmenting import THAI_SENTENCE
from ctxsim.indexer.corpus.stream import Document, Passage, Token
from ctxsim.indexer.lemmas import dictionary_of
from ctxsim.query.records.uses import Metadata, Uses

CHARACTERS_PER_PART = 2_000_000
# A sentence up to this long is encoded once for all its uses. It is about what BERT can read.
LONGEST_SENTENCE = 2000
# A longer one, as in text with no full stops, is read in windows. A use has at least this much on each side.
LEAST_CONTEXT = 300
WINDOW_STEP = 600
# simplemma ends a sentence only before a space.
FULL_WIDTH_STOP = regex.compile(r"(?<=[。！？][”’」』）]*)(?![。！？”’」』）])")
# Moses lists these as never ending a sentence, though they often do.
MAY_END_A_SENTENCE = ("etc", "usw", "usf", "Inc", "Ltd", "Co", "Corp", "Con", "BSE", "SA", "MM", "Chr", "Op")


@dataclass
class Sentences:
    """For each of `texts`: its line, its document's position in `metadata`, and its tokens if it came with any."""

    texts: list[str] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    documents: list[int] = field(default_factory=list)
    tokens: list[list[Token] | None] = field(default_factory=list)
    metadata: list[Metadata] = field(default_factory=list)


def sentences_of(documents: Iterable[Document], lang: str, tagger: SpacyTagger | None) -> Iterator[Sentences]:
    sentences = (
        (sentence, metadata)
        for columns, passages in documents
        for metadata in [Metadata(columns.get("id") or None, columns)]
        for passage in passages
        for sentence in split_into_sentences(passage, lang)
    )
    part, characters = Sentences(), 0
    for sentence, metadata in tagger.tagged(sentences) if tagger else sentences:
        if not part.metadata or part.metadata[-1] is not metadata:
            part.metadata.append(metadata)
        part.texts.append(sentence.text)
        part.lines.append(sentence.line)
        part.tokens.append(sentence.tokens)
        part.documents.append(len(part.metadata) - 1)
        if (characters := characters + len(sentence.text)) >= CHARACTERS_PER_PART:
            yield part
            part, characters = Sentences(), 0
    if part.texts:
        yield part


def split_into_sentences(passage: Passage, lang: str) -> list[Passage]:
    import simplemma

    if passage.is_sentence:
        return [passage]
    sentences: list[str] = []
    for sentence in simplemma.split_sentences(passage.text, dictionary_of(lang)):
        if sentences and _goes_on(sentences[-1], sentence, lang):
            sentences[-1] += f" {sentence.strip()}"
        else:
            sentences.append(sentence.strip())
    if any(stop in passage.text for stop in "。！？"):
        sentences = [piece.strip() for sentence in sentences for piece in FULL_WIDTH_STOP.split(sentence)]
    if lang == "th":
        sentences = [piece.strip() for sentence in sentences for piece in THAI_SENTENCE.findall(sentence)]
    return [Passage(passage.line, sentence) for sentence in sentences if sentence]


def _goes_on(sentence: str, following: str, lang: str) -> bool:
    """After an abbreviation such as Mio., or such as No. before a number."""
    needs_number = _abbreviations(lang).get(sentence[sentence.rfind(" ") + 1 :])
    return needs_number is not None and (following[:1].isdigit() or not needs_number)


@functools.cache
def _abbreviations(lang: str) -> dict[str, bool]:
    """Those that Moses lists, and whether each is one only before a number."""
    from sacremoses.corpus import NonbreakingPrefixes

    lists = NonbreakingPrefixes()
    entries = map(str.split, lists.words(lang)) if lang in lists.available_langs else ()
    return {
        f"{word}.": bool(note) or word in ("No", "Art")
        for word, *note in entries
        if len(word) > 1 and not word.isdigit() and word not in MAY_END_A_SENTENCE
    }


def in_context(uses: Uses, chosen: np.ndarray) -> Uses:
    """Some of the uses, with a window in place of a sentence that is too long. Neighbours share their window."""
    rows, texts = uses.rows[chosen], list(uses.texts)
    is_too_long = np.array([len(text) > LONGEST_SENTENCE for text in texts], bool)
    windows: dict[tuple[int, int, int], int] = {}
    for row in np.flatnonzero(is_too_long[rows["text"]]):
        use = rows[row]
        sentence = int(use["text"])
        first, stop = _window(texts[sentence], int(use["start"]), int(use["end"]))
        if (sentence, first, stop) not in windows:
            windows[sentence, first, stop] = len(texts)
            texts.append(texts[sentence][first:stop])
        use["text"], use["start"], use["end"] = windows[sentence, first, stop], use["start"] - first, use["end"] - first
    return Uses.from_rows(rows, texts, uses.headwords, uses.metadata)


def _window(sentence: str, start: int, end: int) -> tuple[int, int]:
    """A cut falls between words, where the text has spaces."""
    step = start - start % WINDOW_STEP
    first, stop = max(step - LEAST_CONTEXT, 0), max(step + WINDOW_STEP + LEAST_CONTEXT, end)
    if first:
        first = sentence.find(" ", first, start) + 1 or first
    if stop < len(sentence):
        stop = space if (space := sentence.rfind(" ", end, stop)) >= 0 else stop
    return first, min(stop, len(sentence))
