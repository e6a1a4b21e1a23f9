"""The formats that ctxsim does not read. Each is refused by name, since its markup would pass for words."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from ctxsim.indexer.corpus.formats.markup import HTML_BLOCKS, HTML_INLINE
from ctxsim.query.errors import InputError

CHARACTERS_SEARCHED = 3000
AS_TEXT = "Save just its words as .txt"
PANDOC = f"{AS_TEXT}, as `pandoc --to plain` does"
AS_TABLE = "Name it .tsv or .csv, and give it a header row in which the column of text is `text`"
# A format's name, its files' endings, what gives it away in a file of another name, and the fix.
FORMATS = [
    (
        "subtitles",
        ".srt .vtt .ass .ssa .sbv",
        r"\AWEBVTT|\A\[Script Info]|^[\d:]{4,8}[.,]\d+( ?--> ?|,)\d+:\d\d",
        f"{AS_TEXT}, without times and tags",
    ),
    ("HTML", ".html .htm .xhtml", r"(?i)^\s*<(!doctype html|html|body)\b", PANDOC),
    ("RTF", ".rtf", r"\A\{\\rtf", PANDOC),
    ("LaTeX", ".tex", r"^\\(documentclass|(begin|chapter|(sub)*section)\*?\{)", PANDOC),
    ("wiki markup", ".wiki", r"\{\{(Infobox|[Cc]ite )|\[\[[^][|\n]+\|[^][\n]+]]|^==+ ?\w.*==$[^[]*\[\[", PANDOC),
    ("a word processor's file or an e-book", ".doc .docx .odt .epub", "", PANDOC),
    ("PDF", ".pdf", r"\A%PDF-", f"{AS_TEXT}, as `pdftotext` does"),
    ("a CHAT transcript", ".cha", r"^@(UTF8|Begin)$", f"{AS_TEXT}, as CLAN's `flo` does"),
    ("a Praat TextGrid", ".textgrid", r'\AFile type = "ooTextFile', AS_TEXT),
    ("an ELAN transcript", ".eaf", "", AS_TEXT),
    ("bracketed trees", ".mrg .psd", r"^\(\s*\(?(ROOT|S|IP-MAT|CODE)\s+[(<]", AS_TEXT),
    ("e-mail with its headers", ".eml .mbox", r"^(Message-I[Dd]|MIME-Version): ", AS_TEXT),
    ("JSON", "", r'\A\s*(\[\s*)?\{\s*"', "Name it .jsonl if it has an object on each line, or else .json"),
    ("a table", "", r'\A\s*(?=.*[\t,;|])("?[\w.]*"?[\t,;|])*"?(?i:text)"?([\t,;|]"?[\w.]*"?)*$', AS_TABLE),
]
XML = re.compile(
    rf"\s*<(\?xml|!DOCTYPE|(?!({HTML_BLOCKS}|{HTML_INLINE})\b)([\w:.-]+)(\s+[\w:-]+=|>\n|>.*</\3>))", re.DOTALL
)
# The features of a token may have spaces too, but they have = in them.
PROSE_IN_A_CELL = re.compile(r"(?:^|\t)(?:[^\s=]+ ){3}|[^\s=]{5}[，。！？]")
# A bullet, a paragraph's number or an indent may stand before a tab.
FIRST_CELL = re.compile(r"(?!\W*\t|\(?\w{1,4}[.)]+ *\t)[^\t]*\t")
FEWEST_ROWS = 2


def _refusal(path: Path, name: str, fix: str) -> InputError:
    return InputError(f"{path} holds {name}, which ctxsim does not read as a text. {fix}.")


def refuse_by_name(path: Path, file_names: Iterable[str]) -> None:
    endings = {PurePosixPath(name.lower().removesuffix(".gz")).suffix for name in file_names}
    for name, suffixes, _, fix in FORMATS:
        if found := endings.intersection(suffixes.split()):
            raise _refusal(path, f"{name} ({min(found)})", fix)


def refuse_by_content(path: Path, top: list[str]) -> None:
    start = "".join(top)[:CHARACTERS_SEARCHED]
    for name, _, sign, fix in FORMATS:
        if sign and re.search(sign, start, re.MULTILINE):
            raise _refusal(path, name, fix)


def has_rows_of_prose(top: list[str]) -> bool:
    """Whether it is a table with tabs, and no vertical file."""
    lines = [line for line in top if line.strip()]
    rows = [line for line in lines if "\t" in line and FIRST_CELL.match(line)]
    alike = max(Counter(row.count("\t") for row in rows).values(), default=0)
    return alike > 0.9 * len(lines) and 2 * sum(bool(PROSE_IN_A_CELL.search(row[:500])) for row in rows) >= len(rows)


def refuse_other_structure(path: Path, top: list[str]) -> None:
    """For a file that is in none of the formats that are read."""
    if has_rows_of_prose(top) and sum("\t" in line for line in top) >= FEWEST_ROWS:
        raise _refusal(path, "a table", AS_TABLE)
    if XML.match("".join(top)[:CHARACTERS_SEARCHED]) or path.name.lower().removesuffix(".gz").endswith(".xml"):
        raise _refusal(path, "XML that is neither TEI nor a vertical file", AS_TEXT)
