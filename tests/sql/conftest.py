import numpy as np
import pytest

from ctxsim.query.store.database import insert_arrays, insert_rows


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
