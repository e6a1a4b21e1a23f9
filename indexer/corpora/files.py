"""Which of the files in a folder or an archive are the corpus."""

import re
import unicodedata
from collections.abc import Collection
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from ctxsim.indexer.corpora.formats.tei import is_tei
from ctxsim.indexer.readers.archives import InputFile, measured, members, reading
from ctxsim.indexer.readers.streams import TABLE_SUFFIXES
from ctxsim.query.store.corpus_folders import visible_files

PLAIN_SUFFIXES = (".txt", ".text", ".md")
TAGGED_SUFFIXES = (".conllu", ".conll", ".vrt", ".vert", ".pos", ".tag", ".tagged")
XML_SUFFIXES = (".xml", ".tei")
ABOUT_THE_CORPUS = re.compile(r"(?i:readme)([-_. ].*)?|LICEN[CS]E|COPYING|CITATION|CONTRIBUTING|CHANGELOG")


class CorpusFiles(NamedTuple):
    """`left_out` has the names of the others that the user may miss. `seen` are all the files on disk."""

    chosen: list[InputFile]
    left_out: list[str]
    seen: list[Path]


def corpus_files(path: Path, sheets: Collection[Path], held: ExitStack) -> CorpusFiles:
    """The texts or, if there are none, the tables. `sheets` have metadata, and are no part of it."""
    is_folder = path.is_dir()
    with reading(path):
        seen = visible_files(path) if is_folder else [path]
    files, apart = [], {sheet.resolve() for sheet in sheets}
    for one in seen:
        file = InputFile.at(one, _as_text(one.relative_to(path) if is_folder else Path(one.name)))
        if one.suffix.lower() == ".zip":
            files += members(file, f"{file.name}/" if is_folder else "", held)
        elif not is_folder:
            return CorpusFiles(measured([file]), [], seen)
        elif one.resolve() not in apart:
            files.append(file)
    files = [file for file in files if not ABOUT_THE_CORPUS.fullmatch(file.unpacked_name.stem)]
    chosen = _texts(files) or [file for file in files if file.suffix in TABLE_SUFFIXES]
    names = {file.name for file in chosen}
    return CorpusFiles(measured(chosen), [file.name for file in files if file.name not in names], seen)


def _as_text(relative: Path) -> str:
    """macOS gives names decomposed, and a name may not be text at all."""
    return unicodedata.normalize("NFC", relative.as_posix().encode(errors="replace").decode())


def _texts(files: list[InputFile]) -> list[InputFile]:
    """Of several forms of one text, such as a.txt, a.txt.gz and a.conllu, the one that says most."""

    def is_marked_up(file: InputFile) -> bool:
        return file.suffix in TAGGED_SUFFIXES or (file.suffix in XML_SUFFIXES and is_tei(file))

    marked_up = {file.unpacked_name: file for file in reversed(files) if is_marked_up(file)}
    stems = {name.with_suffix("") for name in marked_up}
    plain = {
        file.unpacked_name: file
        for file in reversed(files)
        if file.suffix in PLAIN_SUFFIXES and file.unpacked_name.with_suffix("") not in stems
    }
    kept = marked_up | plain
    return [file for file in files if kept.get(file.unpacked_name) is file]
