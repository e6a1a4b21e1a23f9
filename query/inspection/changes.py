"""`ctxsim change`: how each word differs between groups of its uses."""

import logging
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from ctxsim.query.api.arguments import Row, whole_number
from ctxsim.query.api.errors import InputError, unknown
from ctxsim.query.scoring.batching import batches
from ctxsim.query.store.database import fetch_rows, run_query
from ctxsim.query.store.reading import Snapshot

log = logging.getLogger(__name__)

MOST_PERMUTATIONS = 99_999
# Of the vectors and the permutations that one query holds. It keeps memory to some hundreds of megabytes.
NUMBERS_PER_QUERY = 8_000_000
TESTS = """
    FROM change_tests(
        $dataset, $column, $period, $splits, $groups, $words, $documents, $min_uses, $permutations, $seed
    )
"""
LEFT_OUT = """
    SELECT count(*) FROM ctxsim_use_columns
    ANTI JOIN column_groups($dataset, $column, period := $period, splits := $splits) ON cell = extra[$column]
    WHERE dataset = $dataset AND list_contains($words, lemma)
"""


@dataclass(frozen=True)
class Grouping:
    """Empty lists mean no splits, and all groups."""

    column: str
    period: int | None = None
    splits: list[int] = field(default_factory=list)
    groups: list[str] = field(default_factory=list)
    documents: str | None = None

    def __post_init__(self) -> None:
        if self.period is not None:
            whole_number("--period", self.period, least=1)
        for split in self.splits:
            whole_number("--split", split)

    def parameters(self, dataset: str) -> dict[str, Any]:
        """Those of column_groups."""
        splits = list(map(int, self.splits)) or None
        return {"dataset": dataset, "column": self.column, "period": self.period and int(self.period), "splits": splits}


def several(given: Any) -> list[Any]:
    """A year or a group may be given alone, and as a number."""
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def clustered_datasets(snapshot: Snapshot) -> dict[str, Row]:
    """The model and the method of each."""
    return {row.pop("dataset"): row for row in fetch_rows(snapshot.connection, "FROM ctxsim_cluster_models ORDER BY 1")}


def word_sizes(snapshot: Snapshot, dataset: str) -> dict[str, int]:
    query = "SELECT lemma, count(*) FROM ctxsim_use_clusters WHERE dataset = ? GROUP BY lemma ORDER BY lemma"
    return dict(snapshot.connection.execute(query, [dataset]).fetchall())


def spelt_as_stored(word: str, lemmas: Iterable[str]) -> list[str]:
    """Itself if it is there, and otherwise whatever differs from it only in case."""
    spelling = unicodedata.normalize("NFC", word)
    alike = [lemma for lemma in lemmas if unicodedata.normalize("NFC", lemma).casefold() == spelling.casefold()]
    return [word] if word in alike else alike


def headers_of(snapshot: Snapshot, dataset: str) -> list[str]:
    query = "SELECT DISTINCT unnest(map_keys(extra)) FROM ctxsim_metadata WHERE dataset = ? ORDER BY 1"
    return [header for (header,) in snapshot.connection.execute(query, [dataset]).fetchall()]


def changes(
    snapshot: Snapshot,
    dataset: str | None,
    grouping: Grouping,
    words: list[str],
    min_uses: int = 5,
    permutations: int = 999,
    seed: int = 0,
    progress: Callable[[str, float, float], None] | None = None,
) -> list[Row]:
    dataset, connection = _checked_dataset(snapshot, dataset, grouping), snapshot.connection
    if whole_number("--permutations", permutations) > MOST_PERMUTATIONS:
        raise InputError(f"--permutations is over the limit of {MOST_PERMUTATIONS:,}. Give fewer.")
    sizes = _chosen_words(word_sizes(snapshot, dataset), words)
    about, parameters = clustered_datasets(snapshot)[dataset], grouping.parameters(dataset)
    log.info("The vectors are those of %s, by %s.", about["model"], about["method"])
    if left_out := run_query(connection, LEFT_OUT, parameters | {"words": list(sizes)}).fetchall()[0][0]:
        log.warning("%s of the uses have no %s, and are left out.", f"{left_out:,}", grouping.column)
    parameters |= {
        "groups": grouping.groups or None,
        "documents": grouping.documents,
        "min_uses": whole_number("--min-uses", min_uses, least=2),
        "permutations": int(permutations),
        "seed": whole_number("--seed", seed),
    }
    numbers_per_use, done = snapshot.manifest.models[about["model"]].width + permutations, 0
    for batch in batches(sizes, sizes.__getitem__, NUMBERS_PER_QUERY / numbers_per_use):
        statement = "INSERT INTO tested_batches" if done else "CREATE OR REPLACE TEMP TABLE tested_batches AS"
        run_query(connection, statement + TESTS, parameters | {"words": batch})
        done += len(batch)
        if progress:
            progress(dataset, done, len(sizes))
    return fetch_rows(connection, "FROM change_table('tested_batches')")


def _checked_dataset(snapshot: Snapshot, name: str | None, grouping: Grouping) -> str:
    clustered = clustered_datasets(snapshot)
    name = snapshot.manifest.dataset(next(iter(clustered)) if name is None and len(clustered) == 1 else name)
    if name not in clustered:
        if not snapshot.manifest.ready_models(name):
            raise InputError(f"The build of {name} has not finished. Run `ctxsim index build`.")
        raise InputError(
            f"{name} holds pairs, whose uses have no groups. Build a corpus with --word, or a table of single uses. "
            "For pairs, see `ctxsim report --by`."
        )
    headers = headers_of(snapshot, name)
    if grouping.column not in headers:
        fix = "A file has a year when its name does, as in 1901-speech.txt." if grouping.column == "year" else ""
        raise unknown("column", str(grouping.column), headers, fix)
    if grouping.documents not in (None, "text", *headers):
        raise unknown("column", str(grouping.documents), {"text", *headers}, "Correct --documents.")
    return name


def _chosen_words(sizes: dict[str, int], words: list[str]) -> dict[str, int]:
    chosen = {word: spelt_as_stored(word, sizes) for word in words}
    if strays := [word for word, lemmas in chosen.items() if not lemmas]:
        raise unknown("word", strays[0], sizes, "`ctxsim index build CORPUS --word` adds one.")
    return {lemma: sizes[lemma] for lemmas in chosen.values() for lemma in lemmas} or sizes
