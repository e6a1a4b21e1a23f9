"""Gold senses as a user writes them: synsets' names, sense keys or offsets, in WordNet 3.0."""

import logging
import re
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

from nltk.corpus.reader.wordnet import WordNetError

from ctxsim.indexer.wordnet.downloads import open_or_download
from ctxsim.indexer.wordnet.lexicon import NoWordNet, WordNet
from ctxsim.indexer.wordnet.sources import READING, reader_for_omw
from ctxsim.query.errors import some_of
from ctxsim.query.records.datasets import Dataset
from ctxsim.query.records.uses import Uses

log = logging.getLogger(__name__)

OFFSET = re.compile(r"(\d{8})-?([nvasr])")


def with_synsets(name: str, dataset: Dataset, wordnet: Path | None, may_download: bool) -> Dataset:
    """Each gold sense becomes its synset's own name, after its key if it was one. A synset has several names."""
    uses = dataset.uses
    written = {sense for metadata in uses.metadata for sense in metadata.gold_senses or ()}
    try:
        reader = (open_or_download if may_download else WordNet)("en", wordnet).reader
    except NoWordNet as error:
        log.warning("%s goes without its gold senses. %s", name, error)
        return _with_gold(dataset, {})
    with READING, warnings.catch_warnings(action="ignore"):
        princeton = reader_for_omw(wordnet) if any(map(OFFSET.fullmatch, written)) else None
        found = {sense: synset for sense in written if (synset := _resolved(sense, reader, princeton))}
    if unknown := written - found.keys():
        lines = [use.line for use in uses if unknown.intersection(use.gold_senses or ())]
        message = "%s: WordNet %s has no sense %s, so the uses on line %s are not scored. Write each as %s."
        examples = "cat.n.01, cat%1:05:00:: or 02121620-n"
        log.warning(message, name, reader.get_version(), some_of(sorted(unknown), 3), some_of(lines, 10), examples)
    return _with_gold(dataset, found)


def _resolved(sense: str, reader: Any, princeton: Any) -> str | None:
    """Offsets hold only in `princeton`, the copy of WordNet that OMW points into."""
    try:
        if "%" in sense:
            # Some corpora write a satellite adjective's key with a 3, and some leave out the last colons.
            lemma = _lemma(reader, sense.lower() + ":" * (4 - sense.count(":")))
            return lemma and f"{lemma.key()} {lemma.synset().name()}"
        if offset := OFFSET.fullmatch(sense):
            synset = princeton and princeton.synset_from_pos_and_offset(offset[2], int(offset[1]))
            return synset and synset.name()
        # NLTK would count a sense 0 from the end.
        return reader.synset(sense).name() if int(sense.rpartition(".")[2]) > 0 else None
    except (WordNetError, ValueError, KeyError, IndexError):
        return None


def _lemma(reader: Any, key: str) -> Any:
    keys = {key, key.replace("%3:", "%5:")}
    return next((lemma for lemma in reader.lemmas(key.partition("%")[0]) if lemma.key() in keys), None)


def _with_gold(dataset: Dataset, found: dict[str, str]) -> Dataset:
    """A use with any sense that is not `found` gets none, since that one may be the right one."""
    uses, metadata = dataset.uses, []
    for before in uses.metadata:
        senses = [found.get(sense, "") for sense in before.gold_senses or ()]
        metadata.append(before._replace(gold_senses=list(dict.fromkeys(senses)) if senses and all(senses) else None))
    return replace(dataset, uses=Uses.from_rows(uses.rows, uses.texts, uses.headwords, metadata))
