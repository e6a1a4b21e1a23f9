"""Intervals and voting on 20,000 rated items, each timed as a whole process."""

import random
import statistics
import tempfile
from pathlib import Path

import transformers

from benchmarks.common import BERT, write_timings
from benchmarks.scale import run, save_tiny_model
from ctxsim.indexer import build
from ctxsim.indexer.encoders.loading import silence_libraries
from ctxsim.query.arguments import Row

ITEMS = 20_000
REPEATS = 3
BLOCKS = 12
WIDTH = 32


def rated_pairs() -> list[Row]:
    """Random words, with ratings of two decimals."""
    vocabulary = transformers.AutoTokenizer.from_pretrained(BERT).convert_ids_to_tokens(range(2000, 12_000))
    words, chance = [word for word in vocabulary if word.isascii() and word.isalpha()], random.Random(0)

    def text() -> str:
        return "{} <b>{}</b> {}".format(*chance.choices(words, k=3))

    return [{"context1": text(), "context2": text(), "sim": round(chance.uniform(0, 10), 2)} for _ in range(ITEMS)]


def main() -> None:
    silence_libraries()
    with tempfile.TemporaryDirectory() as scratch:
        model = save_tiny_model(Path(scratch, "model"), WIDTH, BLOCKS)
        index = build(rated_pairs(), index=Path(scratch, "index"), models=model, senses=0)
        [(measures,)] = index.sql("SELECT count(*) FROM measures").fetchall()
        commands = {
            "bootstrap()": ("sql", f"WITH m AS (FROM measure_of('data', '{model}', {BLOCKS})) FROM bootstrap('m')"),
            f"vote over {measures} measures": ("vote",),
        }
        rows = []
        for label, arguments in commands.items():
            runs = [run(*arguments, "--index", index.path) for _ in range(REPEATS)]
            seconds, peak = statistics.median(one.seconds for one in runs), max(one.own for one in runs)
            rows.append({"Command": label, "Seconds": f"{seconds:.1f}", "MB": f"{peak:.0f}"})
    write_timings({"resampling": rows})


if __name__ == "__main__":
    main()
