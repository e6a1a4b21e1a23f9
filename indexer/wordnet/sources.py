"""Finding WordNet and the Open Multilingual Wordnet (OMW) on this machine, and NLTK's reader of them."""

import functools
import os
import shutil
import threading
import warnings
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import nltk
from nltk.corpus.reader.wordnet import WordNetCorpusReader, WordNetError

from ctxsim.indexer.downloads import cache_folder
from ctxsim.query.errors import InputError, ModelError, first_line
from ctxsim.query.records.caching import cached_property
from ctxsim.query.store.files import SEAL, damage, digest, sealed_folder

SYSTEM_FOLDERS = ("/usr/share/wordnet", "/usr/share/wordnet-3.0/dict", "/usr/local/WordNet-3.0/dict")
LEXICOGRAPHER_FILES = 45
OMW, EXTENDED_OMW = "omw-1.4", "extended_omw"

Location = Path | zipfile.Path

# OMW points into Princeton's WordNet 3.0 by byte offset. Debian's copy and WordNet 3.1 have other offsets.
PRINCETON_OFFSETS = {"zymosis.n.01": 13575433, "unsaponified.a.01": 3155306}
# NLTK's reader seeks in files that it keeps open, and all threads share it.
READING = threading.RLock()
if hasattr(os, "register_at_fork"):
    # A fork waits for the look-up under way. Otherwise the child would inherit a lock that no thread of its own holds.
    os.register_at_fork(before=READING.acquire, after_in_parent=READING.release, after_in_child=READING.release)


def download_folder() -> Path:
    return cache_folder() / "nltk_data"


def _named_folder(named: Path | None) -> Path | None:
    name = named or os.environ.get("CTXSIM_WORDNET")
    return Path(name).expanduser() if name else None


def _corpus_copies(roots: list[Path], corpus: str) -> Iterator[Location]:
    for root in roots:
        for parent in (root / "corpora", root):
            if os.path.isdir(parent / corpus):  # noqa: PTH112  (unlike Path.is_dir, false where access is denied)
                yield parent / corpus
            elif zipfile.is_zipfile(parent / f"{corpus}.zip"):
                yield zipfile.Path(parent / f"{corpus}.zip", f"{corpus}/")


def _usual_roots() -> list[Path]:
    return [*map(Path, nltk.data.path), download_folder()]


def corpus_folders(corpus: str) -> list[Path]:
    return [copy for copy in _corpus_copies(_usual_roots(), corpus) if isinstance(copy, Path)]


def wordnet_copies(named: Path | None) -> list[Location]:
    """Every copy found, best first. A folder that the user names is the only candidate."""
    if folder := _named_folder(named):
        locations = [folder, folder / "dict", *_corpus_copies([folder], "wordnet")]
    else:
        locations = [
            *_corpus_copies(_usual_roots(), "wordnet"),
            download_folder() / "debian",
            *map(Path, SYSTEM_FOLDERS),
        ]
    copies = [location for location in locations if (location / "data.noun").is_file()]
    if folder and not copies:
        raise InputError(f"{folder} holds no WordNet. Name the folder that has data.noun, or an nltk_data folder.")
    return copies


def omw_table(named: Path | None, code: str) -> Location | None:
    """The OMW 1.4 table of a language, by its three-letter code. Of several, the papers' look-up reads the first."""
    return next(iter(omw_tables(named, OMW, code)), None)


def omw_tables(named: Path | None, corpus: str, code: str) -> list[Location]:
    """All of a language's, from the first copy of OMW or of the Extended OMW that has any."""
    folder = _named_folder(named)
    for copy in _corpus_copies([folder, folder.parent] if folder else _usual_roots(), corpus):
        projects = sorted((child for child in copy.iterdir() if child.is_dir()), key=lambda child: child.name)
        tables = (project / f"wn-{'data' if corpus == OMW else project.name}-{code}.tab" for project in projects)
        if found := [table for table in tables if table.is_file()]:
            return found
    return []


def private_copy(source: Location) -> Path:
    """A plain copy in the cache. NLTK refuses files that are hard-linked or that others can write."""
    origin = Path(source.root.filename or "") if isinstance(source, zipfile.Path) else source / "data.noun"
    copy = cache_folder() / "wordnet" / digest(str(origin.resolve()), origin.stat().st_mtime_ns)
    if not (copy / SEAL).exists() or damage(copy, thorough=False):
        with sealed_folder(copy) as scratch:
            # NLTK needs this file, which Debian's copy lacks. ctxsim never reads the names.
            (scratch / "lexnames").write_text("".join(f"{n:02} file{n} 0\n" for n in range(LEXICOGRAPHER_FILES)))
            for file in source.iterdir():
                if file.is_file() and file.name.startswith(
                    ("data.", "index.", "cntlist", "lexnames", "adj.", "adv.", "noun.", "verb.")
                ):
                    with file.open("rb") as original, (scratch / file.name).open("wb") as target:
                        shutil.copyfileobj(original, target)
            for written in (scratch, *scratch.iterdir()):
                written.chmod(0o700 if written.is_dir() else 0o600)
    return copy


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
    return (_read(private_copy(copy)) for copy in wordnet_copies(folder))


def reader_for_omw(folder: Path | None) -> Any:
    """None if no copy has the offsets."""
    return next(filter(_has_princeton_offsets, readers(folder)), None)
