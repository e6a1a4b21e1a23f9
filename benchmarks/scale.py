"""Time, peak memory and disk as the data grows, and as the vectors widen."""

import os
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil
import transformers

from benchmarks.common import BERT, CTXSIM, cosimlex, write_timings
from ctxsim.indexer.encoders.loading import silence_libraries
from ctxsim.query import Index

SMALL_REAL_MODEL = "sentence-transformers/all-MiniLM-L6-v2"


class Usage(NamedTuple):
    """Peak megabytes of the command's own process, and of it and the model's together."""

    seconds: float
    own: float
    with_children: float
    cpu_seconds: float


def run(*arguments: object) -> Usage:
    start, cpu_start, own, together = time.perf_counter(), _cpu_seconds_of_children(), 0.0, 0.0
    with psutil.Popen([CTXSIM, *map(str, arguments)], stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                sizes = [one.memory_info().rss / 2**20 for one in (process, *process.children())]
                own, together = max(own, sizes[0]), max(together, sum(sizes))
            time.sleep(0.05)
    assert process.returncode == os.EX_OK
    return Usage(time.perf_counter() - start, own, together, _cpu_seconds_of_children() - cpu_start)


def _cpu_seconds_of_children() -> float:
    return os.times().children_user + os.times().children_system


def measured(label: str, lines: list[str], model: object) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as scratch:
        data, where = Path(scratch, "data.tsv"), ("--index", Path(scratch, "index"))
        data.write_text("\n".join(lines), encoding="utf-8")
        building, scoring = run("index", "build", data, "--model", model, *where), run("score", *where)
        index = Index(where[1])
        array, [info] = index.vectors()[0], index.info()
        stored = sum(file.stat().st_size for file in index.path.glob("models/*/occurrences/*/*"))
        least = array.size * 2 * (int(info["layers"].split("-")[1]) + 1)
    return {
        "Data and model": label,
        "Build, s": f"{building.seconds:.0f}",
        "Build, MB": f"{building.own:.0f}",
        "score, s": f"{scoring.seconds:.1f}",
        "score, MB": f"{scoring.own:.0f}",
        "Vectors, MB": f"{stored / 2**20:.0f}",
        "Times their numbers alone": f"{stored / least:.2f}",
    }


def english(copies: int) -> list[str]:
    """Each copy's texts end differently, so that none is found in the index already."""
    header, *rows = (line.split("\t") for line in cosimlex("en").read_text(encoding="utf-8").splitlines())
    made = (
        [f"{cell} ({copy})" if "<strong>" in cell else cell for cell in row] for copy in range(copies) for row in rows
    )
    return ["\t".join(row) for row in (header, *made)]


def short_items(count: int) -> list[str]:
    return ["context1\tcontext2\tsim", *(f"<b>bank</b> {n}\t{n} <b>shore</b>\t{n % 11}" for n in range(count))]


def save_tiny_model(folder: Path, width: int, blocks: int = 1) -> Path:
    config = transformers.BertConfig(
        hidden_size=width, num_hidden_layers=blocks, num_attention_heads=2, intermediate_size=32
    )
    transformers.BertModel(config).save_pretrained(folder)
    transformers.AutoTokenizer.from_pretrained(BERT).save_pretrained(folder)
    return folder


def main() -> None:
    silence_libraries()
    rows = [measured(f"{n} × English, MiniLM-L6", english(n), SMALL_REAL_MODEL) for n in (1, 10)]
    with tempfile.TemporaryDirectory() as scratch:
        for items, width in ((10_000, 128), (100_000, 128), (100_000, 512)):
            model = save_tiny_model(Path(scratch, str(width)), width)
            rows.append(measured(f"{items:,} items, 1 block of width {width}", short_items(items), model))
    write_timings({"scale": rows})


if __name__ == "__main__":
    main()
