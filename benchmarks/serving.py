"""A loaded scorer, and `ctxsim compare` from a cold start, beside plain transformers scripts.

The two sides take turns, because a shared machine's speed drifts. WiC's files are looked for in $CTXSIM_DATA.
"""

import statistics
import subprocess
import sys
from collections.abc import Callable, Sequence
from typing import Any

import torch
import transformers

from benchmarks.common import BERT, command, data_file, seconds, write_timings
from ctxsim.indexer import load
from ctxsim.indexer.tables import read_dataset
from ctxsim.query.arguments import Row
from ctxsim.query.records.datasets import Pair
from ctxsim.query.records.uses import Use, marked

MINILM, MPNET = "sentence-transformers/all-MiniLM-L6-v2", "sentence-transformers/all-mpnet-base-v2"
SINGLE_PAIRS = 100
COLD_STARTS = 3
BANK, RATES, LOAN = "We sat on the <b>bank</b>.", "The <b>bank</b> raised its rates.", "The <b>loan</b> was repaid."
IMPORT_AND_LOAD = """
import sys, transformers
for name in sys.argv[1:]:
    transformers.AutoTokenizer.from_pretrained(name), transformers.AutoModel.from_pretrained(name)
"""


class Script:
    """What a user would write: each text through the model, and the cosine of the targets' mean tokens."""

    def __init__(self, name: str) -> None:
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        self.model = transformers.AutoModel.from_pretrained(name).eval()

    @torch.inference_mode()
    def vector(self, use: Use) -> torch.Tensor:
        inputs = self.tokenizer(use.text, return_offsets_mapping=True, return_tensors="pt")
        starts, ends = inputs.pop("offset_mapping")[0].T
        return self.model(**inputs).last_hidden_state[0, (starts < use.end) & (ends > use.start)].mean(dim=0)

    def compare(self, pair: Pair) -> float:
        return float(torch.cosine_similarity(self.vector(pair.left), self.vector(pair.right), dim=0))


def texts(pair: Pair) -> tuple[str, str]:
    return marked(pair.left), marked(pair.right)


def in_turns(task: str, plain: Callable[[Any], object], ours: Callable[[Any], object], inputs: Sequence[Any]) -> Row:
    times = [(seconds(plain, one), seconds(ours, one)) for one in inputs]
    theirs, own = (statistics.fmean(side) for side in zip(*times, strict=True))
    return {"": task, "Script, s": f"{theirs:.3f}", "ctxsim, s": f"{own:.3f}", "Ratio": f"{own / theirs:.2f}"}


def singly(task: str, plain: Callable[[Pair], object], scorer: Any, pairs: list[Pair]) -> Row:
    """In blocks, since each side's idle threads spin for a moment and would slow the other's next call."""
    blocks = [pairs[start : start + 20] for start in range(0, len(pairs), 20)]
    row = in_turns(
        task,
        lambda block: list(map(plain, block)),
        lambda block: [scorer.compare(*texts(pair)) for pair in block],
        blocks,
    )
    return row | {side: f"{float(row[side]) / 20:.3f}" for side in ("Script, s", "ctxsim, s")}


def one_model(name: str, pairs: list[Pair]) -> list[Row]:
    script, label = Script(name), name.rpartition("/")[2]
    with load(model=name) as scorer:
        sims = [row["sim"] for row in scorer.compare(list(map(texts, pairs[:20])))]
        assert all(abs(sim - script.compare(pair)) < 1e-3 for sim, pair in zip(sims, pairs, strict=False))
        return [
            singly(f"{label}, one pair", script.compare, scorer, pairs[:SINGLE_PAIRS]),
            in_turns(
                f"{label}, {len(pairs)} pairs in one call",
                lambda block: list(map(script.compare, block)),
                lambda block: scorer.compare(list(map(texts, block))),
                [pairs],
            ),
        ]


def best(pairs: list[Pair]) -> list[Row]:
    bert, mpnet = Script(BERT), Script(MPNET)
    same = pairs[:SINGLE_PAIRS]
    different = [Pair(one.left, other.right) for one, other in zip(same, pairs[SINGLE_PAIRS:], strict=False)]

    def both(pair: Pair) -> object:
        return bert.compare(pair), mpnet.compare(pair)

    with load("best") as scorer:
        # The words' glosses are then kept, but not the topics of the sentences that are timed.
        scorer.compare([[f"So {text}" for text in texts(pair)] for pair in same + different])
        return [
            singly("best, a word that it has seen", both, scorer, same),
            singly("best, two such words", both, scorer, different),
        ]


def cold_start(task: str, models: list[str], *arguments: str) -> Row:
    script = [sys.executable, "-c", IMPORT_AND_LOAD, *models]
    return in_turns(
        f"ctxsim compare from a cold start, {task}",
        lambda _: subprocess.run(script, check=True, capture_output=True),
        lambda _: command("compare", *arguments),
        range(COLD_STARTS),
    )


def main() -> None:
    if not (wic := data_file("wic/dev.data.txt")):
        sys.exit("Put WiC's dev.data.txt in the folder wic of $CTXSIM_DATA.")
    pairs = read_dataset(wic).pairs()
    rows = [
        *one_model(MINILM, pairs),
        *one_model(BERT, pairs),
        *best(pairs),
        cold_start("one word", [BERT, MPNET], BANK, RATES),
        cold_start("two words", [BERT, MPNET], BANK, LOAN),
        cold_start("--model MiniLM", [MINILM], BANK, RATES, "--model", MINILM),
    ]
    write_timings({"serving": rows})


if __name__ == "__main__":
    main()
