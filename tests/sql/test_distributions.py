import numpy as np
import pytest
from scipy import stats


def values(database, expression, **columns):
    grid = np.meshgrid(*(np.array(column, float) for column in columns.values()))
    database.register("grid", {name: cells.ravel() for name, cells in zip(columns, grid, strict=True)})
    return database.sql(f"SELECT {expression} AS value FROM grid").fetchnumpy()["value"], *map(np.ravel, grid)


def test_students_t(database):
    found, t, df = values(database, "t_tails(t, df)", t=[0, -0.5, 1.99, 2, -3, 12], df=[2, 7, 30, 99])
    assert found == pytest.approx(2 * stats.t.sf(abs(t), df), rel=1e-5, abs=0)
    found, df = values(database, "t_975(df)", df=[1, 2, 3, 4, 5, 6.5, 30, 5000])
    assert found == pytest.approx(stats.t.ppf(0.975, df), abs=1e-3)
