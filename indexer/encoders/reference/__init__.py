"""Fixed, model-written prose from which each model's means and deviations are taken.

Statistics from a data set itself would be noise for a file of three pairs, and would tie each score to the other rows.
"""

import re
from collections.abc import Iterable
from importlib.resources import files

import numpy as np

from ctxsim.query.records.targets import Target, Targets
from ctxsim.query.store.shards import Shard

# Four letters or more leaves out most function words, which are rarely targets.
CONTENT_WORD = re.compile(r"\w{4,}")


def reference_targets(lang: str) -> Targets:
    """The words of the language's text, or of all the texts for a language that has none."""
    folder = files(__package__)
    texts = {file.name: file for file in folder.iterdir() if file.name.endswith(".txt")}
    names = [f"{lang}.txt"] if f"{lang}.txt" in texts else sorted(texts)
    lines = [line for name in names for line in texts[name].read_text(encoding="utf-8").splitlines()]
    return Targets.of(Target(line, word.span()) for line in lines for word in CONTENT_WORD.finditer(line))


def reference_vectors(shards: Iterable[Shard]) -> np.ndarray:
    """(layers, rows, width), in an order that does not depend on which job ended first."""
    filled = sorted((shard for shard in shards if len(shard.rows)), key=lambda shard: shard.rows.tobytes())
    return np.concatenate([shard.vectors for shard in filled], axis=1)
