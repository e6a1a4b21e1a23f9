"""Where a use stands: its source, and the sentences around it."""

import json
import re
import shlex

from ctxsim.query.arguments import Row
from ctxsim.query.errors import InputError, is_held_name
from ctxsim.query.store.database import Connection
from ctxsim.query.store.manifest import Manifest

MOST_SENTENCES = 100
# For each sentence that is asked for. A text with no full stops is one sentence, of any length.
MOST_CHARACTERS = 2000
CITED_FIRST = re.compile("year|date|created|timestamp", re.IGNORECASE)
COLUMNS_CITED, LONGEST_CITED = 6, 80
HAS_TEXT = "SELECT 1 FROM ctxsim_corpus_sentences WHERE dataset = ? LIMIT 1"
SENTENCES = """
    SELECT document_number, sentence_number, text FROM ctxsim_corpus_sentences
    SEMI JOIN (
        SELECT place[1] AS document_number, unnest(range(place[2] - $3, place[2] + $3 + 1)) AS sentence_number
        FROM (SELECT unnest($2::JSON::INTEGER[][]) AS place)
    ) USING (document_number, sentence_number)
    WHERE dataset = $1
"""


def citation(columns: dict[str, str], sentence_number: int | None, row: object) -> str:
    """A document and a sentence in it, or else a table's `row`, with the user's other columns."""
    names = [header for usual in ("document", "file") for header in columns if header.lower() == usual]
    place = [columns[name] for name in names if columns[name]][:1]
    place += [f"sentence {sentence_number}"] if sentence_number else [f"use {row}"] if row else []
    others = [
        f"{header}: {cell.strip()}"
        for header, cell in sorted(columns.items(), key=lambda column: not CITED_FIRST.search(column[0]))
        if header not in (*names[:1], "folder") and 0 < len(cell.strip()) <= LONGEST_CITED
    ]
    return (", ".join(place) + (f" ({'; '.join(others[:COLUMNS_CITED])})" if others else "")).strip()


def has_text(connection: Connection, dataset: str) -> bool:
    return bool(connection.execute(HAS_TEXT, [dataset]).fetchall())


def way_to_read_again(manifest: Manifest, dataset: str) -> str:
    """For a corpus that an earlier release has read."""
    path = manifest.datasets[dataset].reading.path
    if is_held_name(path):
        return f"Pass its table to `build` again, with name={dataset!r} and replace=True."
    return f"Run `{shlex.join(['ctxsim', 'index', 'build', path, '--name', dataset, '--replace'])}`. Your labels stay."


def why_uncounted(connection: Connection, manifest: Manifest, dataset: str) -> str:
    """For a corpus whose number of words is not known."""
    if has_text(connection, dataset):
        return "its script does not part its words. Check --lang, or give a corpus that lists its tokens."
    return f"the release that built it did not count its words. {way_to_read_again(manifest, dataset)}"


def check_context(connection: Connection, manifest: Manifest, dataset: str, count: int) -> None:
    if count > MOST_SENTENCES:
        raise InputError(f"--context is the number of sentences on each side. Give at most {MOST_SENTENCES}.")
    if not manifest.datasets[dataset].reading.search:
        raise InputError(f"{dataset} is no corpus, so `left` and `right` are all of a use's text. Leave --context out.")
    if not has_text(connection, dataset):
        way = way_to_read_again(manifest, dataset)
        raise InputError(f"{dataset} is from an earlier release, which did not keep a corpus's text. {way}")


def with_contexts(connection: Connection, dataset: str, rows: list[Row], count: int) -> list[Row]:
    """Rows of the view `concordance`, with `count` sentences of their document `before` and `after`."""
    places = [(row["document_number"], row["sentence_number"]) for row in rows]
    found = connection.execute(SENTENCES, [dataset, json.dumps(list(set(places))), count]).fetchall()
    texts, most, widened = {(document, number): text for document, number, text in found}, count * MOST_CHARACTERS, []
    for row, (document, number) in zip(rows, places, strict=True):
        earlier, later = (
            [texts.get((document, other), "") for other in others]
            for others in (range(number - count, number), range(number + 1, number + count + 1))
        )
        # A use in a very long sentence has only a window of it.
        head, _, tail = texts[document, number].partition(row["left"] + row["form"] + row["right"])
        before, after = _joined([*earlier, head[-most:]]), _joined([tail[:most], *later])
        widened.append(row | {"before": before[-most:], "after": after[:most]})
    return widened


def _joined(sentences: list[str]) -> str:
    return " ".join(filter(None, map(str.strip, sentences)))
