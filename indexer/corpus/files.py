"""Which of the files in a folder or an archive are the corpus."""

import re
import unicodedata
from collections.abc import Collection
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from ctxsim.indexer.corpus.formats.tables import TABLE_SUFFIXES
from ctxsim.indexer.corpus.formats.tei import is_tei
from ctxsim.indexer.tables.input_files import InputFile, members, reading, with_unpacked_sizes
from ctxsim.query.store.origins import visible_files

PLAIN_SUFFIXES = (".txt", ".text", ".md")
TAGGED_SUFFIXES = (".conllu", ".conll", ".vrt", ".vert", ".pos", ".tag", ".tagged")
XML_SUFFIXES = (".xml", ".tei")
ABOUT_THE_CORPUS = re.compile(r"(?i:readme([-_. ].*)?|licen[cs]e)|COPYING|CITATION|CONTRIBUTING|CHANGELOG")


class CorpusFiles(NamedTuple):
    """`left_out` has the names of the others that the user may miss. `seen` are all the files on disk."""

    chosen: list[InputFile]
    left_out: list[str]
    seen: list[Path]


def corpus_files(path: Path, sheets: Collection[Path], stack: ExitStack) -> CorpusFiles:
    """`sheets` have metadata. A folder's zip archives count only if it has no other corpus, which may be their copy."""
    if not path.is_dir():
        file = InputFile.at(path, _as_text(Path(path.name)))
        chosen, left_out = _chosen(members(file, "", stack)) if _is_zip(file) else ([file], [])
        return CorpusFiles(with_unpacked_sizes(chosen), left_out, [path])
    with reading(path):
        seen, skipped = visible_files(path), {sheet.resolve() for sheet in sheets}
    files = [InputFile.at(file, _as_text(file.relative_to(path))) for file in seen if file.resolve() not in skipped]
    chosen, left_out = _chosen(files)
    if not chosen:
        chosen, left_out = _chosen(
            [member for file in files if _is_zip(file) for member in members(file, f"{file.name}/", stack)]
        )
    return CorpusFiles(with_unpacked_sizes(chosen), left_out, seen)


def _is_zip(file: InputFile) -> bool:
    return file.name.lower().endswith(".zip")


def _chosen(files: list[InputFile]) -> tuple[list[InputFile], list[str]]:
    """The texts or, if there are none, the tables. Then the names of the others."""
    files = [file for file in files if not ABOUT_THE_CORPUS.fullmatch(file.unpacked_name.stem)]
    chosen = _texts(files) or [file for file in files if file.suffix in TABLE_SUFFIXES]
    names = {file.name for file in chosen}
    return chosen, [file.name for file in files if file.name not in names]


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
