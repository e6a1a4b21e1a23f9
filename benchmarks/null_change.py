"""Rebuilds the tables of made-up corpora in docs/statistics.md: what `change` finds, rightly and wrongly.

It takes its uses from DWUG EN, in the index that `benchmarks.change` builds.
"""

import argparse
import logging
import shutil
from pathlib import Path

import numpy as np

from benchmarks import designs, dwug
from benchmarks.common import STATISTICS, percent, write_tables
from benchmarks.designs import Pool
from ctxsim.query import Index
from ctxsim.query.arguments import Row

WORDS = 920


def significant(rows: list[Row], column: str) -> str:
    share, count = designs.share_significant(rows, column)
    return f"{percent(share)}% of {count:,}"


def false_alarms(pool: Pool) -> list[Row]:
    return [
        {"": name, "change": significant(rows, "p"), "clusters": significant(rows, "clusters_p")}
        for name, design in designs.NULL_DESIGNS.items()
        for rows in [designs.null_rows(pool, design, WORDS)]
    ]


def planted(pool: Pool) -> list[Row]:
    table_rows = []
    for name, design in designs.PLANTED.items():
        found = designs.planted_rows(pool, design, WORDS // 2)
        widths = [int(row["changed_at_high"]) - int(row["changed_at_low"]) for row in found.clear]
        table_rows.append(
            {
                "": name,
                "Clear at the true year": f"{len(found.clear)} of {len(found.rows)}",
                "Of those, found unaided": f"{found.share_found():.0%}",
                "Called a drift": f"{np.mean([row['shape'] == 'drift' for row in found.clear]):.0%}",
                "Median interval, years": f"{np.median(widths):.0f}",
                "Interval holds the true year": f"{found.share_dated():.0%}",
            }
        )
    return table_rows


def panel(pool: Pool) -> list[Row]:
    return [
        {"Allowing for": name, "Found": f"{share:.0%}"} for name, share in designs.panel_power(pool, WORDS // 2).items()
    ]


def main() -> None:
    parts = {part.__name__.replace("_", " "): part for part in (false_alarms, planted, panel)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=Path("ctxsim-results"))
    parser.add_argument("--only", choices=parts, action="append", help="Repeatable.")
    arguments = parser.parse_args()
    logging.getLogger("ctxsim").setLevel(logging.ERROR)
    if not (copy := arguments.folder / "made-up").exists():
        shutil.copytree(dwug.built(arguments.folder, "en").path, copy)
    pool = Pool.of(Index(copy), "dwug_en", **dwug.BUILDS["en"])
    for name in arguments.only or parts:
        write_tables({name: parts[name](pool)}, STATISTICS)


if __name__ == "__main__":
    main()
