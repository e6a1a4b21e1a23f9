"""CoNLL-U, and CoNLL-U Plus, which names its own fields."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import conllu
from conllu.exceptions import ParseException

from ctxsim.indexer.corpus.formats.tagsets import part_of_speech
from ctxsim.indexer.corpus.stream import Document, ListedToken, Passage, Token, documents_from, sentence_of
from ctxsim.query.errors import InputError, first_line

FIELDS: tuple[str, ...] = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
FIRST_TOKEN = re.compile(r"1(\t[^\t]+){9}")
OWN_FIELDS = re.compile(r"#\s*global\.columns\s*=(.*)")
# The library drops a comment that has no value.
CLEARED = re.compile(r"^#\s*([^=\n]*?)\s*=$", re.MULTILINE)
# The other comments of the form `key = value` are columns.
ABOUT_ONE_SENTENCE = re.compile(
    r"(text|translit)(_[a-z]{2,3})?|sent_id|parallel_id|notes?|comments?|newpar.*|global\..*"
)
UNPARSED = dict.fromkeys(("xpos", "feats", "head", "deps", "misc"), lambda cells, position: cells[position])


def is_conllu(top: list[str]) -> bool:
    return any(FIRST_TOKEN.fullmatch(line.strip()) or OWN_FIELDS.match(line) for line in top if line[0] in "1# ")


def read(lines: Iterable[str], path: Path) -> Iterator[Document]:
    return documents_from(_sentences(lines, path))


def _sentences(lines: Iterable[str], path: Path) -> Iterator[tuple[dict[str, str], Passage]]:
    """A comment holds until it is given again, even with no value, or a document begins."""
    columns: dict[str, str] = {}
    documents = 0
    for line, block in _blocks(lines, path):
        try:
            parsed = conllu.parse_token_and_metadata(block, FIELDS, UNPARSED)
        except ParseException as error:
            raise InputError(f"{path}, line {line}: this sentence is not CoNLL-U: {first_line(error)}") from error
        comments = dict.fromkeys(CLEARED.findall(block), "") | dict(parsed.metadata)
        if "newdoc" in comments or "newdoc id" in comments:
            documents += 1
            columns = {"id": comments.pop("newdoc id", "") or str(documents)}
        given = {re.sub("^(meta::|newdoc )", "", key): value for key, value in comments.items()}
        columns = {
            key: value for key, value in (columns | given).items() if value and not ABOUT_ONE_SENTENCE.fullmatch(key)
        }
        if passage := _sentence(line, parsed):
            yield columns, passage


def _blocks(lines: Iterable[str], path: Path) -> Iterator[tuple[int, str]]:
    """Each sentence's lines, and the number of the first. The library keeps no numbers, and accepts short rows."""
    block: list[str] = []
    number, fields = 0, FIELDS
    for number, line in enumerate(lines, 1):
        if line := line.strip():
            if not line.startswith("#"):
                line = _usual_fields(line, fields, len(block) + 1, f"{path}, line {number}")
            elif own := OWN_FIELDS.match(line):
                fields = tuple(own[1].lower().split())
            block.append(line)
        elif block:
            yield number - len(block), "\n".join(block)
            block = []
    if block:
        yield number + 1 - len(block), "\n".join(block)


def _usual_fields(line: str, fields: tuple[str, ...], position: int, place: str) -> str:
    if line.count("\t") != len(fields) - 1 or "form" not in fields:
        wanted = "ten fields" if fields == FIELDS else "a FORM and the other fields of `global.columns`"
        raise InputError(f"{place}: a token of CoNLL-U has {wanted}, between tabs. Mend it.")
    if fields == FIELDS:
        return line
    cells = {"id": str(position)} | dict(zip(fields, line.split("\t"), strict=True))
    return "\t".join(cells.get(field, "_") for field in FIELDS)


def _sentence(line: int, parsed: Any) -> Passage | None:
    """A written token may be several words, as don't and zum are."""
    written: list[tuple[Any, list[Any]]] = []
    last_part = 0
    for token in parsed:
        if not isinstance(token["id"], int):
            if token["id"] and token["id"][1] == "-":
                written.append((token, []))
                last_part = token["id"][2]
        elif token["id"] <= last_part:
            written[-1][1].append(token)
        else:
            written.append((token, [token]))
    if not written:
        return None
    # A file that was converted from another format may say nothing of spaces.
    knows_spaces = any("SpaceAfter" in token["misc"] for token, _ in written)
    spaces = ["SpaceAfter=No" not in token["misc"] if knows_spaces else None for token, _ in written]
    listed = [ListedToken(token["form"], has_space=space) for (token, _), space in zip(written, spaces, strict=True)]
    whole = _in_text(line, listed, parsed.metadata.get("text") or "") or sentence_of(line, listed)
    spans = zip(whole.tokens or (), written, strict=True)
    return whole._replace(tokens=[word for span, (token, words) in spans for word in _words(span, token, words)])


def _in_text(line: int, listed: list[ListedToken], text: str) -> Passage | None:
    """None unless the comment `text` has just these tokens."""
    tokens, end = [], 0
    for token in listed:
        start = text.find(token.form, end)
        if start < 0 or text[end:start].strip():
            return None
        tokens.append(Token(start, end := start + len(token.form)))
    return Passage(line, text, True, tokens)


def _words(span: Token, token: Any, words: list[Any]) -> Iterator[Token]:
    can_be_cut, start = "".join(word["form"] for word in words) == token["form"], span.start
    for word in words:
        end = start + len(word["form"]) if can_be_cut else span.end
        tag = part_of_speech(word["upos"]) or part_of_speech(word["xpos"])
        yield Token(start, end, "" if word["lemma"] == "_" else word["lemma"], tag)
        start = end if can_be_cut else start
