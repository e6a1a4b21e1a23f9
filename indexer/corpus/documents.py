"""A corpus's documents, one at a time, whatever the format of its files."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from itertools import chain, islice
from pathlib import Path

from ctxsim.indexer.corpus.file_names import columns_of_names, headers_in
from ctxsim.indexer.corpus.files import corpus_files, text_key
from ctxsim.indexer.corpus.formats import (
    markup,
    pages,
    plain,
    tables,
    tei,
    treebanks,
    unread,
    vertical,
    with_ids,
    word_tags,
)
from ctxsim.indexer.corpus.metadata import with_cells
from ctxsim.indexer.corpus.stream import Document, Passage
from ctxsim.indexer.corpus.years import may_have_year, years_of
from ctxsim.indexer.tables.input_files import InputFile, Progress, reading
from ctxsim.indexer.tables.language_check import CHARACTERS_SAMPLED, TEXTS_SAMPLED, check_language
from ctxsim.indexer.tables.source import Source
from ctxsim.query.errors import InputError, some_of
from ctxsim.query.store.origins import FileStamp, WordSearch

log = logging.getLogger(__name__)

LINES_TO_TELL_FORMAT = 1000


class _EvenSample:
    """Some texts from all over a stream of unknown length."""

    def __init__(self) -> None:
        self.texts: list[str] = []
        self._seen, self._step = 0, 1

    def add(self, passage: Passage) -> Passage:
        if self._seen % self._step == 0:
            self.texts.append(passage.text[:CHARACTERS_SAMPLED])
            if len(self.texts) == 2 * TEXTS_SAMPLED:
                self.texts, self._step = self.texts[::2], 2 * self._step
        self._seen += 1
        return passage


class Corpus:
    """`advance` is called with the bytes read so far, and the total."""

    def __init__(self, source: Source, search: WordSearch, lang: str, advance: Callable[[float, float], None]) -> None:
        self._source, self._search, self._lang, self._advance = source, search, lang, advance
        self._formats, self._text_keys = Counter[str](), set[str]()
        source.named_by_files = headers_in(search.file_names) if search.file_names else []

    def documents(self) -> Iterator[Document]:
        """A language that was only assumed is checked at the end, since a corpus may begin with a foreign text."""
        sample = _EvenSample()
        for columns, passages in self._documents():
            yield Document(columns, map(sample.add, passages))
        if not self._source.is_language_stated:
            check_language(self._source.path, sample.texts, self._lang)

    def _documents(self) -> Iterator[Document]:
        source, pattern = self._source, self._search.file_names
        if source.path in source.held:
            if pattern:
                raise InputError("A table that is passed in Python has no file names. Pass file_names=''.")
            header, *rows = source.held[source.path]
            cells = ((line, dict(zip(header.cells, row, strict=True))) for line, row in rows)
            yield from _rows_named(self._of_table(source.path, cells), {})
            return
        with ExitStack() as stack:
            files = self._files(stack)
            years, done, total = years_of({file.name for file in files}), 0, sum(file.size for file in files)
            parts_of_names = columns_of_names(pattern, [file.name for file in files]) if pattern else {}
            self._text_keys = {text_key(file.name) for file in files}
            for file in files:

                def advance_in_file(share: float, before: int = done, size: int = file.size) -> None:
                    self._advance(before + share * size, total)

                file_columns, is_alone = _file_columns(file.name, years[file.name]), file.path == source.path
                if file.suffix in tables.TABLE_SUFFIXES:
                    rows_of_file = tables.rows_of(source, file, advance_in_file)
                    documents = _rows_named(self._of_table(file.path, rows_of_file), {} if is_alone else file_columns)
                else:
                    texts = self._of_text(file, years[file.name], advance_in_file)
                    documents = _texts_named(texts, file_columns, is_alone)
                parts = parts_of_names.get(file.name)
                yield from (Document(with_cells(own, parts), text) for own, text in documents) if parts else documents
                self._advance(done := done + file.size, total)
        for name, count in self._formats.items():
            log.info("%s: %d of its files are read as %s.", source.name, count, name)

    def _files(self, stack: ExitStack) -> list[InputFile]:
        source, sheet = self._source, self._search.metadata
        chosen, left_out, seen = corpus_files(source.path, [Path(sheet)] if sheet else [], stack)
        unread.refuse_by_name(source.path, [file.name for file in chosen] or left_out)
        if not chosen:
            raise InputError(
                f"{source.path} holds no corpus. Name its files .txt, .conllu or .vrt, or give TEI, "
                "or a table with a column `text`."
            )
        if left_out:
            message = "%s: %d files are left out: %s. They are no texts, or are texts that it has in another format."
            log.warning(message, source.path, len(left_out), some_of(left_out, 5))
        holders = dict.fromkeys(file.holder for file in chosen)
        with reading(source.path):
            source.files += map(FileStamp.at, holders)
        source.passed_over = [str(path.relative_to(source.path)) for path in seen if path not in holders]
        return chosen

    def _of_table(self, name: object, rows: tables.Rows) -> Iterator[Document]:
        return tables.read(self._source, name, rows, self._lang, self._search.sentence_per_line)

    def _of_text(self, file: InputFile, year: str | None, advance: Progress) -> Iterable[Document]:
        """The format is told from the content, since tagged files are often named .txt."""
        if tei.is_tei(file):
            self._formats["TEI"] += 1
            return tei.read(file, year, lambda name: text_key(name) in self._text_keys)
        lines = file.lines(self._source.encoding or file.detect_encoding(), advance)
        top = list(islice(lines, LINES_TO_TELL_FORMAT))
        lines = chain(top, lines)
        if file.suffix == ".conllu" or treebanks.is_conllu(top):
            self._formats["CoNLL-U"] += 1
            return treebanks.read(lines, file.path)
        unread.refuse_by_content(file.path, top)
        if word_tags.is_tagged(top):
            reads_tags = word_tags.has_known_tags(top)
            self._formats["word/TAG" if reads_tags else "word/TAG, in a tag set that ctxsim does not know"] += 1
            return [Document({}, word_tags.sentences(lines, reads_tags))]
        if file.suffix in (".vrt", ".vert") or (vertical.is_vertical(top) and not unread.has_rows_of_prose(top)):
            fields = vertical.fields_of(top, self._source.earlier_columns | self._source.columns, file.path)
            self._formats[vertical.described(fields)] += 1
            return vertical.read(lines, fields, top)
        are_sentences = self._search.sentence_per_line
        if with_ids.has_ids(top):
            self._formats["texts after their ids"] += 1
            return with_ids.read(lines, are_sentences)
        unread.refuse_other_structure(file.path, top)
        book = plain.without_licence(iter(markup.without_code(lines)) if file.suffix == ".md" else lines)
        paragraphs = plain.paragraphs_of(pages.numbered_lines(book), self._lang, are_sentences)
        return [Document({}, markup.without_markup(paragraphs))]


def _file_columns(name: str, year: str | None) -> dict[str, str]:
    folder = name.rpartition("/")[0]
    return {"file": name} | ({"year": year} if year else {}) | ({"folder": folder} if folder else {})


def _rows_named(rows: Iterable[Document], file_columns: dict[str, str]) -> Iterator[Document]:
    """A row is a document, unless a column `document` or `file` says which it belongs to."""
    for number, (columns, passages) in enumerate(rows, 1):
        if not any(header.lower() in ("document", "file") for header in columns):
            columns = columns | {"document": f"{file_columns['file']}:{number}" if file_columns else str(number)}
        yield Document(file_columns | columns, passages)


def _texts_named(texts: Iterable[Document], file_columns: dict[str, str], is_alone: bool) -> Iterator[Document]:
    """A file is a document, unless it gives ids to several. Another file may use the same ids."""
    for columns, passages in texts:
        text_id = columns.get("id") if is_alone or "id" not in columns else f"{file_columns['file']}:{columns['id']}"
        yield Document(file_columns | ({"document": text_id} if text_id else {}) | columns, passages)


def with_year_warning(documents: Iterable[Document], name: str) -> Iterator[Document]:
    """The same documents. A warning then names those whose path has a number, but no sure year."""
    doubtful: dict[str, None] = {}
    for document in documents:
        file = document.columns.get("file", "")
        if may_have_year(file) and not any(header.lower() in ("year", "date") for header in document.columns):
            doubtful[file] = None
        yield document
    if doubtful:
        log.warning(
            "%s: %d files get no year, since the numbers in their paths may be ids or periods: %s. "
            "To give years, pass --file-names, or --metadata with a sheet of the columns file and year.",
            *(name, len(doubtful), some_of(list(doubtful), 10)),
        )
