"""What the benchmarks share."""

import argparse
import os
import platform
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ctxsim.indexer.public_data import fetch
from ctxsim.query.arguments import Row
from ctxsim.query.output.formatting import columns_of, markdown

BERT = "google-bert/bert-base-uncased"
XLM_R = "FacebookAI/xlm-roberta-large"
RESULTS = Path(__file__).parents[1] / "docs" / "results.md"
STATISTICS = RESULTS.with_name("statistics.md")
PERFORMANCE = RESULTS.with_name("performance.md")
LANGUAGES = {"en": "English", "hr": "Croatian", "sl": "Slovene", "fi": "Finnish"}
SUBTASKS = ("subtask1", "subtask2")
CTXSIM = str(Path(sys.executable).with_name("ctxsim"))


def data_file(name: str) -> Path | None:
    """From $CTXSIM_DATA, which has folders such as cosimlex, wsd and dwug_en."""
    path = Path(os.environ.get("CTXSIM_DATA", "data")) / name
    return path if path.exists() else None


def cosimlex(lang: str) -> Path:
    name = f"cosimlex_{lang}.csv"
    return data_file(f"cosimlex/{name}") or fetch("cosimlex")[0][0].with_name(name)


def seconds(work: Callable[..., object], *arguments: Any) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def command(*arguments: object) -> None:
    subprocess.run([CTXSIM, *map(str, arguments)], check=True, stdout=subprocess.DEVNULL)


def figure(value: float | None, signed: bool = False) -> str:
    return "–" if value is None else f"{value:{'+' * signed}z.3f}".replace("0.", ".")


def percent(value: float) -> str:
    return f"{100 * value:.1f}"


def interval(row: dict[str, Any], shown: Callable[[float], str] = figure) -> str:
    return f"{shown(row['value'])} [{shown(row['ci_low'])}, {shown(row['ci_high'])}]"


def write_tables(tables: dict[str, list[dict[str, Any]]], path: Path = RESULTS) -> None:
    """Prints them all, and writes those that have a marked place into the page. Its prose quotes from the others."""
    page = path.read_text(encoding="utf-8")
    for name, rows in tables.items():
        print(f"{name}:", table(rows), sep="\n\n", flush=True)
        before, mark, rest = page.partition(f"<!-- table: {name} -->\n")
        if mark:
            page = before + mark + table(rows) + rest[rest.index("<!-- end -->") :]
        else:
            print(f"{path.name} has no such table. Update any figures that it quotes.\n", flush=True)
    path.write_text(page, encoding="utf-8")


def run_parts(about: str | None, parts: dict[str, Callable[[Path], dict[str, list[Row]]]], page: Path) -> None:
    """A benchmark's command line. Each part takes a folder for its indexes, and gives tables for the `page`."""
    parser = argparse.ArgumentParser(description=about)
    parser.add_argument("--only", choices=list(parts))
    parser.add_argument("--keep", type=Path, help="A folder that keeps the indexes for the next run.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in [options.only] if options.only else parts:
            write_tables(parts[name](options.keep or Path(scratch)), page)


def write_timings(tables: dict[str, list[dict[str, Any]]]) -> None:
    """As write_tables, for docs/performance.md and under the machine's name."""
    print(machine(), end="\n\n")
    write_tables(tables, PERFORMANCE)


def table(rows: list[dict[str, Any]]) -> str:
    return markdown(*columns_of(rows))


def machine() -> str:
    about = Path("/proc/cpuinfo").read_text() if Path("/proc/cpuinfo").exists() else ""
    name = found[1] if (found := re.search(r"model name\s*: (.*)", about)) else platform.processor()
    extensions = [flag for flag in ("avx2", "avx512f", "avx512_vnni") if flag in about.split()]
    libraries = ", ".join(f"{library} {version(library)}" for library in ("torch", "transformers", "duckdb"))
    return f"{name}, {os.cpu_count()} cores ({', '.join(extensions)}); {libraries}"
