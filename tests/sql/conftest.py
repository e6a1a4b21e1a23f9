import numpy as np
import pytest

from ctxsim.query.store.database import insert_arrays, insert_rows
from ctxsim.query.store.schema import scratch_database

USE_TABLES = ("ctxsim_texts", "ctxsim_use_spans", "ctxsim_metadata_rows", "ctxsim_embedding_rows", "ctxsim_tag_rows")


@pytest.fixture(scope="module")
def database():
    with scratch_database() as connection:
        yield connection


@pytest.fixture
def fill(database):
    """Stores a data set from (measures, items, slots) scores and (items, slots) gold, for one test."""

    def store(name, sims, gold, pairs=None):
        [(first,)] = database.sql("SELECT count(*) FROM measures").fetchall()
        count, items, slots = sims.shape
        insert_rows(database, "datasets", [(name, "en", items, slots, set(gold.ravel()) == {0, 1}, "", "", "")])
        insert_rows(
            database, "items", [(name, n + 1, 0, str(pairs[n] if pairs else n), f"{name}{n}") for n in range(items)]
        )
        insert_rows(database, "measures", [(first + n, name, "m", n, "cosine", "") for n in range(count)])
        item, slot = np.indices(gold.shape).reshape(2, -1) + 1
        insert_arrays(database, "slots", {"item": item, "slot": slot, "gold": gold.ravel()}, {"dataset": name})
        number, item, slot = np.indices(sims.shape).reshape(3, -1)
        insert_arrays(
            database, "scores", {"id": first + number, "item": item + 1, "slot": slot + 1, "sim": sims.ravel()}
        )

    yield store
    for table in ("datasets", "items", "measures", "slots", "scores"):
        database.execute(f"DELETE FROM {table}")


@pytest.fixture
def store(database):
    """Stores uses: dicts of columns, and perhaps `lemma`, `text`, `embedding`, `senses`, `cluster` and `gold`."""

    def clear():
        for table in (*USE_TABLES, "datasets", "ctxsim_candidate_rows", "ctxsim_taggers", "ctxsim_change_rows"):
            database.execute(f"DELETE FROM {table}")

    def fill(uses):
        clear()
        insert_rows(database, "datasets", [("d", "en", 0, 0, False, "", "", "")])
        insert_rows(database, "ctxsim_taggers", [("d", "m", "", "", "")])
        insert_rows(
            database, "ctxsim_candidate_rows", [("d", n, "", "", f"s{n}", None, "", 0, 0, None) for n in range(3)]
        )
        rows = {table: [] for table in USE_TABLES}
        for number, use in enumerate(map(dict, uses), 1):
            lemma, embedding = use.pop("lemma", "w"), np.rint(np.array(use.pop("embedding", [1.0])) * 32767).astype(int)
            embedded = (embedding.tolist(), np.linalg.norm(embedding), int(use.pop("cluster", 1)), 1)
            rows["ctxsim_embedding_rows"].append(("d", "m", lemma, number, *embedded, None, None, None, None))
            rows["ctxsim_tag_rows"] += [("d", number, n, 0, p, 1, 1) for n, p in enumerate(use.pop("senses", ()))]
            rows["ctxsim_texts"].append(("d", number, use.pop("text", f"text {number}")))
            gold, columns = use.pop("gold", None), {key: str(value) for key, value in use.items()}
            rows["ctxsim_use_spans"].append(("d", number, 0, number, number, 0, 1, lemma, "", ""))
            rows["ctxsim_metadata_rows"].append(("d", number, None, columns, None, gold))
        for table, own in rows.items():
            insert_rows(database, table, own)

    yield fill
    clear()
