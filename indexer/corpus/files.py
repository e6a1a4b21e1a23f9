"""Which of the files in a folder or an archive are the corpus."""

import math
import re
import unicodedata
from collections.abc import Collection
from contextlib import ExitStack
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ctxsim.indexer.corpus.formats.tables import TABLE_SUFFIXES
from ctxsim.indexer.corpus.formats.tei import is_tei
from ctxsim.indexer.tables.input_files import InputFile, members, reading, with_unpacked_sizes
from ctxsim.query.store.origins import visible_files

PLAIN_SUFFIXES = (".txt", ".text", ".md")
TAGGED_SUFFIXES = (".vrt", ".vert", ".conllu", ".conllup", ".conll", ".pos", ".tag", ".tagged")
XML_SUFFIXES = (".xml", ".tei")
# The forms of one text may lie in folders such as corpus.TEI.ana and corpus.txt.
FORMAT_IN_A_PATH = re.compile(r"[-_.]?(?<![^\W_])(txt|text|plain|tei|xml|ana|conllu?|ve?rt|tagged)(?![^\W_])", re.I)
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
    if not chosen and any(map(_is_zip, files)):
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


def text_key(name: str) -> str:
    """It is the same for the forms of one text, such as txt/a.txt, txt/a.txt.gz and tei/a.ana.xml."""
    path = PurePosixPath(name.removesuffix(".gz"))
    folders = filter(None, (FORMAT_IN_A_PATH.sub("", folder) for folder in path.parts[:-1]))
    return "/".join([*folders, path.stem.removesuffix(".ana")])


def _texts(files: list[InputFile]) -> list[InputFile]:
    """Of several forms of one text, the one that says most."""
    unpacked = {file.unpacked_name: file for file in reversed(files)}
    ranks = {file.name: rank for file in unpacked.values() if (rank := _rank(file)) is not None}
    best = {text_key(name): ranks[name] for name in sorted(ranks, key=ranks.__getitem__, reverse=True)}
    return [file for file in files if file.name in ranks and ranks[file.name] == best[text_key(file.name)]]


def _rank(file: InputFile) -> float | None:
    """The lowest says most: vertical files and annotated TEI have speakers as well as lemmas. None is no text."""
    if file.suffix in TAGGED_SUFFIXES:
        return TAGGED_SUFFIXES.index(file.suffix)
    if file.suffix in XML_SUFFIXES and is_tei(file):
        return TAGGED_SUFFIXES.index(".conllu") - 0.5 if ".ana." in file.name else len(TAGGED_SUFFIXES)
    return math.inf if file.suffix in PLAIN_SUFFIXES else None
