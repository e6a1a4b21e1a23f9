"""The data set, the words and the columns that a user names, checked against an index."""

import unicodedata
from collections.abc import Collection, Iterable

from ctxsim.query.arguments import Row
from ctxsim.query.errors import InputError, unknown
from ctxsim.query.records.datasets import Item
from ctxsim.query.store.contents import Contents
from ctxsim.query.store.database import Connection, fetch_rows
from ctxsim.query.store.reading import Snapshot

SIZES = """
    SELECT lemma, count(*) FROM ctxsim_use_embeddings WHERE dataset = $1 AND is_among(lemma, $2)
    GROUP BY lemma ORDER BY lemma
"""


def clustered_datasets(snapshot: Snapshot) -> dict[str, Row]:
    """The model and the method of each."""
    return {row.pop("dataset"): row for row in fetch_rows(snapshot.connection, "FROM ctxsim_cluster_models ORDER BY 1")}


def word_sizes(snapshot: Snapshot, dataset: str, words: list[str] | None = None) -> dict[str, int]:
    """Of all lemmas, or of the words that the user named."""
    sizes = dict(snapshot.connection.execute(SIZES, [dataset, words or None]).fetchall())
    if words and not sizes.keys() >= set(words):
        sizes = word_sizes(snapshot, dataset)
    return {lemma: sizes[lemma] for lemma in chosen_lemmas(words, sizes)} if words else sizes


def spelt_as_stored(word: str, lemmas: Iterable[str]) -> list[str]:
    """Itself if it is there, and otherwise whatever differs from it only in case."""
    spelling = unicodedata.normalize("NFC", word)
    alike = [lemma for lemma in lemmas if unicodedata.normalize("NFC", lemma).casefold() == spelling.casefold()]
    return [word] if word in alike else alike


def checked_dataset(snapshot: Snapshot, name: str | None) -> str:
    clustered = clustered_datasets(snapshot)
    name = snapshot.manifest.dataset(next(iter(clustered)) if name is None and len(clustered) == 1 else name)
    if name not in clustered:
        if not snapshot.manifest.ready_models(name):
            raise InputError(f"The build of {name} has not finished. Run `ctxsim index build`.")
        raise InputError(
            f"{name} holds pairs, whose uses have no groups or labels. Build a corpus with --word or "
            "--all-words, or a table of single uses. For pairs, see `ctxsim report --by`."
        )
    return name


def chosen_lemmas(words: list[str], lemmas: Collection[str]) -> list[str]:
    """The stored spellings of the words that the user named."""
    chosen = {word: spelt_as_stored(word, lemmas) for word in words}
    if strays := [word for word, spellings in chosen.items() if not spellings]:
        raise unknown("word", strays[0], lemmas, "`ctxsim index build CORPUS --word` adds one.")
    return list(dict.fromkeys(lemma for spellings in chosen.values() for lemma in spellings))


def headers_of(connection: Connection, dataset: str) -> list[str]:
    return sorted(headers_in_order(connection, dataset))


def headers_in_order(connection: Connection, dataset: str) -> list[str]:
    """As the user's files have them."""
    query = "SELECT map_keys(extra) FROM ctxsim_metadata WHERE dataset = ? GROUP BY ALL ORDER BY min(metadata_id)"
    return list(dict.fromkeys(name for (names,) in connection.execute(query, [dataset]).fetchall() for name in names))


def header_like(name: str, headers: Iterable[str]) -> str | None:
    """Itself if it is there, and otherwise one that differs only in case."""
    alike = [header for header in headers if header.lower() == str(name).lower()]
    return name if name in alike else next(iter(alike), None)


def item_at(contents: Contents, dataset: str, number: int) -> Item:
    items = contents.dataset(dataset).items
    if not 1 <= number <= len(items):
        raise InputError(f"{dataset} has no item {number}. Give a number from 1 to {len(items)}.")
    return items[number - 1]
