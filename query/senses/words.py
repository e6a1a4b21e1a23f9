"""The data set, the words and the columns that a user names, checked against an index."""

import unicodedata
from collections.abc import Collection, Iterable

from ctxsim.query.arguments import Row
from ctxsim.query.errors import InputError, unknown
from ctxsim.query.store.database import Connection, fetch_rows
from ctxsim.query.store.reading import Snapshot

SIZES = """
    SELECT lemma, count(*) FROM ctxsim_clustered_uses WHERE dataset = $1 AND is_among(lemma, $2)
    GROUP BY lemma ORDER BY lemma
"""


def clustered_datasets(snapshot: Snapshot) -> dict[str, Row]:
    """The data sets that have words to look at, each with the model and the method of its vectors."""
    return {row.pop("dataset"): row for row in fetch_rows(snapshot.connection, "FROM ctxsim_cluster_models ORDER BY 1")}


def likeliest_dataset(snapshot: Snapshot, name: str | None) -> str:
    """Any data set. With no name, the only one or else the only one that has words to look at."""
    clustered = clustered_datasets(snapshot) if name is None else {}
    return snapshot.manifest.dataset(next(iter(clustered)) if len(clustered) == 1 else name)


def checked_dataset(snapshot: Snapshot, name: str | None) -> str:
    """One of the clustered data sets. The name may be left out where there is only one."""
    if (name := likeliest_dataset(snapshot, name)) not in clustered_datasets(snapshot):
        if not snapshot.manifest.ready_models(name):
            raise InputError(f"The build of {name} has not finished. Run `ctxsim index build`.")
        raise InputError(
            f"{name} holds pairs, whose uses have no groups or labels. Build a corpus with --word or "
            "--all-words, or a table of single uses. For pairs, see `ctxsim report --by`."
        )
    return name


def spelt_as_stored(word: str, lemmas: Iterable[str]) -> list[str]:
    """Itself if it is there, and otherwise whatever differs from it only in case."""
    spelling = unicodedata.normalize("NFC", word)
    alike = [lemma for lemma in lemmas if unicodedata.normalize("NFC", lemma).casefold() == spelling.casefold()]
    return [word] if word in alike else alike


def chosen_lemmas(words: list[str], lemmas: Collection[str]) -> list[str]:
    """The stored spellings of the words that the user named."""
    chosen = {word: spelt_as_stored(word, lemmas) for word in words}
    if strays := [word for word, spellings in chosen.items() if not spellings]:
        raise unknown("word", strays[0], lemmas, "`ctxsim index build CORPUS --word` adds one.")
    return list(dict.fromkeys(lemma for spellings in chosen.values() for lemma in spellings))


def word_sizes(snapshot: Snapshot, dataset: str, words: list[str] | None = None) -> dict[str, int]:
    """The number of uses of each lemma, or of each word that the user named."""
    sizes = dict(snapshot.connection.execute(SIZES, [dataset, words or None]).fetchall())
    if words and not sizes.keys() >= set(words):
        sizes = word_sizes(snapshot, dataset)
    return {lemma: sizes[lemma] for lemma in chosen_lemmas(words, sizes)} if words else sizes


def headers_in_order(connection: Connection, dataset: str) -> list[str]:
    """As the user's files have them."""
    query = "SELECT map_keys(extra) FROM ctxsim_metadata WHERE dataset = ? GROUP BY ALL ORDER BY min(metadata_id)"
    return list(dict.fromkeys(name for (names,) in connection.execute(query, [dataset]).fetchall() for name in names))


def headers_of(connection: Connection, dataset: str) -> list[str]:
    return sorted(headers_in_order(connection, dataset))


def header_like(name: str, headers: Iterable[str]) -> str | None:
    """Itself if it is there, and otherwise one that differs only in case."""
    alike = [header for header in headers if header.lower() == str(name).lower()]
    return name if name in alike else next(iter(alike), None)
