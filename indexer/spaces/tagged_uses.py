"""The sense-tagged uses that a space is fitted to: SemCor's, and WordNet's example sentences."""

import random
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

from ctxsim.indexer.lexicon.candidates import all_senses
from ctxsim.indexer.lexicon.spelling import english_stems, irregular_stems
from ctxsim.query.lexicon.candidates import Query
from ctxsim.query.lexicon.senses import Sense
from ctxsim.query.records.uses import Use, Word

MOST_USES_OF_A_SENSE = 30
DOCUMENTS_FOR_ONE_HELD_OUT = 25
# A sentence costs its length to encode, so one with few wanted uses is left out.
MOST_TOKENS_FOR_A_USE = 7
JOINS_THE_TOKEN_BEFORE = re.compile(r"[.,;:!?)]|''|'(s|d|m|re|ve|ll)?|n't")
QUOTES = {"``": '"', "''": '"'}


class TaggedUses(NamedTuple):
    """The held-out uses are all those of some documents, so their senses are as frequent as in running text."""

    training: list[Use]
    held_out: list[Use]


def tagged_uses(semcor: Path, reader: Any, words: int) -> TaggedUses:
    """Of SemCor's most frequent ambiguous words. No use has a lemma or a part of speech, as most users' have none."""
    paths = sorted(semcor.glob("brown[12]/tagfiles/*.xml"))
    sentences = [own for path in paths for own in _sentences(path)]
    counts = Counter(_lemma(use) for own in sentences for use in own)
    vocabulary: dict[str, list[Sense]] = {}
    for lemma, _ in counts.most_common():
        if len(vocabulary) < words and len(senses := all_senses(reader, Query(lemma, "", True))) > 1:
            vocabulary[lemma] = senses
    random.Random(0).shuffle(sentences)
    uses: list[Use] = []
    taken: Counter[str] = Counter()
    for own in sentences:
        wanted = [use for use in own if _lemma(use) in vocabulary and taken[_key(use)] < MOST_USES_OF_A_SENSE]
        if len(wanted) * MOST_TOKENS_FOR_A_USE >= len(own[0].text.split()):
            uses += wanted
            taken.update(map(_key, wanted))
    uses += [use for senses in vocabulary.values() for sense in senses for use in _examples(reader, sense)]
    documents = {path.stem for path in paths[::DOCUMENTS_FOR_ONE_HELD_OUT]}
    held_out = [use for own in sentences for use in own if _document(use) in documents and _lemma(use) in vocabulary]
    return TaggedUses([use for use in uses if _document(use) not in documents], held_out)


def _document(use: Use) -> str:
    return (use.extra or {})["document"]


def _key(use: Use) -> str:
    assert use.gold_senses
    return use.gold_senses[0]


def _lemma(use: Use) -> str:
    return _key(use).partition("%")[0].replace("_", " ")


def _use(text: str, start: int, end: int, keys: list[str], document: str) -> Use:
    return Use(text, start, end, Word(text[start:end].lower()), extra={"document": document}, gold_senses=keys)


def _sentences(path: Path) -> Iterator[list[Use]]:
    """The uses of each sentence that has any. SemCor tags a name as `person`, `group` or `location`; those are not."""
    for sentence in ElementTree.parse(path).iter("s"):
        text, found, after_opening = "", [], True
        for token in sentence:
            form = (token.text or "").strip().replace("_", " ")
            text += "" if after_opening or JOINS_THE_TOKEN_BEFORE.fullmatch(form) else " "
            after_opening, start = form in ("``", "("), len(text)
            text += QUOTES.get(form, form)
            if form and (senses := token.get("lexsn")) and not token.get("pn"):
                found.append((start, len(text), [f"{token.get('lemma')}%{one}" for one in senses.split(";")]))
        if found:
            yield [_use(text, start, end, keys, path.stem) for start, end, keys in found]


def _examples(reader: Any, sense: Sense) -> Iterator[Use]:
    """A synset's examples may be of any of its words. These are the ones that hold this word once."""
    irregular = irregular_stems(reader, sense.pos)
    for text in reader.synset(sense.synset).examples():
        found = [
            token
            for token in re.finditer(r"[\w-]+", text)
            if sense.lemma in (token[0].lower(), *english_stems(token[0].lower(), sense.pos, irregular))
        ]
        if len(found) == 1 and sense.key:
            yield _use(text, *found[0].span(), [sense.key], "WordNet")
