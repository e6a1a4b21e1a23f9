"""A corpus's sentences, a bounded number at a time, and the context that a use gets from its sentence."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from ctxsim.indexer.corpora.documents import Document
from ctxsim.indexer.readers.lemmas import dictionary_of
from ctxsim.query.records.uses import Metadata, Uses

CHARACTERS_PER_PART = 500_000
# A sentence up to this long is encoded once for all its uses. It is about what BERT can read.
LONGEST_SENTENCE = 2000
# In a longer one, as in text with no full stops, a use gets this many characters on each side.
WIDEST_CONTEXT = 500
# simplemma ends a sentence only before a space.
FULL_WIDTH_STOP = re.compile(r"(?<=[。！？])")


@dataclass
class Sentences:
    """For each of `texts`, the line of its paragraph and its document's position in `metadata`."""

    texts: list[str] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    documents: list[int] = field(default_factory=list)
    metadata: list[Metadata] = field(default_factory=list)


def sentences_of(documents: Iterable[Document], lang: str) -> Iterator[Sentences]:
    part, characters = Sentences(), 0
    for columns, paragraphs in documents:
        metadata = Metadata(columns.get("id") or None, columns)
        for line, paragraph in paragraphs:
            if not part.metadata or part.metadata[-1] is not metadata:
                part.metadata.append(metadata)
            for sentence in _split(paragraph, lang):
                part.texts.append(sentence)
                part.lines.append(line)
                part.documents.append(len(part.metadata) - 1)
                if (characters := characters + len(sentence)) >= CHARACTERS_PER_PART:
                    yield part
                    part, characters = Sentences(metadata=[metadata]), 0
    if part.texts:
        yield part


def _split(paragraph: str, lang: str) -> list[str]:
    import simplemma

    sentences = simplemma.split_sentences(paragraph, dictionary_of(lang))
    if any(stop in paragraph for stop in "。！？"):
        sentences = [piece for sentence in sentences for piece in FULL_WIDTH_STOP.split(sentence)]
    return [sentence.strip() for sentence in sentences]


def in_context(uses: Uses, chosen: np.ndarray) -> Uses:
    """Some of the uses, with a window in place of a sentence that is too long. Windows may repeat."""
    rows, texts = uses.rows[chosen], list(uses.texts)
    is_too_long = np.array([len(text) > LONGEST_SENTENCE for text in texts], bool)
    for row in np.flatnonzero(is_too_long[rows["text"]]):
        use = rows[row]
        first, stop = _window(texts[use["text"]], int(use["start"]), int(use["end"]))
        texts.append(texts[use["text"]][first:stop])
        use["text"], use["start"], use["end"] = len(texts) - 1, use["start"] - first, use["end"] - first
    return Uses.from_rows(rows, texts, uses.headwords, uses.metadata)


def _window(sentence: str, start: int, end: int) -> tuple[int, int]:
    """A cut falls between words, where the text has spaces."""
    first, stop = max(start - WIDEST_CONTEXT, 0), end + WIDEST_CONTEXT
    if first:
        first = sentence.find(" ", first, start) + 1 or first
    if stop < len(sentence):
        stop = space if (space := sentence.rfind(" ", end, stop)) >= 0 else stop
    return first, stop
