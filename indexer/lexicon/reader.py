"""NLTK's reader of WordNet, which all languages and threads share."""

import functools
import os
import threading
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import nltk
from nltk.corpus.reader.wordnet import WordNetCorpusReader, WordNetError

from ctxsim.indexer.lexicon import sources
from ctxsim.query.api.errors import ModelError, first_line
from ctxsim.query.records.caching import cached_property

# OMW points into Princeton's WordNet 3.0 by byte offset. Debian's copy and WordNet 3.1 have other offsets.
PRINCETON_OFFSETS = {"zymosis.n.01": 13575433, "unsaponified.a.01": 3155306}
# NLTK's reader seeks in files that it keeps open, and all threads share it.
READING = threading.RLock()
if hasattr(os, "register_at_fork"):
    # A fork waits for the look-up under way. Otherwise the child would inherit a lock that no thread of its own holds.
    os.register_at_fork(before=READING.acquire, after_in_parent=READING.release, after_in_child=READING.release)


class _Reader(WordNetCorpusReader):
    def map_wn(self, version: str = "wordnet") -> None:
        """NLTK would look for its own corpus here, to map offsets that ctxsim never uses."""

    @cached_property
    def _counts(self) -> dict[str, int]:
        with self.open("cntlist.rev") as file:
            return {key: int(count) for key, _, count in map(str.split, file.read().splitlines())}

    def lemma_count(self, lemma: Any) -> int:
        """NLTK searches the file for each lemma, which takes milliseconds."""
        return self._counts.get(lemma.key(), 0)

    def forget_open_files(self) -> None:
        """A forked process would share their positions with its parent."""
        self._data_file_map: dict[str, Any] = {}
        self._key_synset_file = None


@functools.cache
def _read(folder: Path) -> Any:
    nltk.data.path.append(str(folder))  # NLTK reads only below the folders on this list.
    try:
        with warnings.catch_warnings(action="ignore"):
            reader = _Reader(str(folder), None)
    except (OSError, ValueError, WordNetError) as error:
        raise ModelError(f"WordNet cannot be read: {first_line(error)}. Name a whole copy with --wordnet.") from error
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=reader.forget_open_files)
    return reader


def _has_princeton_offsets(reader: Any) -> bool:
    try:
        return all(reader.synset(name).offset() == offset for name, offset in PRINCETON_OFFSETS.items())
    except WordNetError:
        return False


def readers(folder: Path | None) -> Iterator[Any]:
    """Of each copy of WordNet here, the best first."""
    return (_read(sources.private_copy(copy)) for copy in sources.wordnet_copies(folder))


def reader_for_omw(folder: Path | None) -> Any:
    """None if no copy has the offsets."""
    return next(filter(_has_princeton_offsets, readers(folder)), None)
