"""How often `ctxsim change` finds a change that is not there, and whether it finds one that is."""

import random
import tempfile
from pathlib import Path

from benchmarks.change import random_half, rewritten, write_corpus
from benchmarks.corpus_scale import commonest_words, speeches
from benchmarks.scale import SMALL_REAL_MODEL
from ctxsim.indexer import build
from ctxsim.query import Index

# Words of the State of the Union addresses with several senses, so that they have several clusters.
WORDS = [
    *("state", "power", "force", "interest", "time", "order", "case", "line"),
    *("present", "right", "service", "measure", "act", "mean", "point", "form"),
]
USES_PER_WORD = 400
VOCABULARY = 2000
PLANTED = 5


def addresses() -> dict[str, str]:
    with tempfile.TemporaryDirectory() as scratch:
        return speeches(Path(scratch))


def real_uses(folder: Path) -> Index:
    texts = addresses()
    corpus = write_corpus(folder / "sotu.csv", {"text": list(texts.values()), "file": list(texts)})
    return build(corpus, words=WORDS, max_uses=USES_PER_WORD, systems="best", index=folder / "sotu")


def planted_vocabulary(folder: Path) -> tuple[Index, list[str]]:
    """In half of the addresses, five words trade places with five others, which are not looked for."""
    texts = addresses()
    words = commonest_words(texts, VOCABULARY + PLANTED)
    chosen = random.Random(0).sample(words[100:500], 2 * PLANTED)
    takers, givers, half = chosen[:PLANTED], chosen[PLANTED:], random_half(len(texts), 0)
    swaps = dict(zip(chosen, givers + takers, strict=True))
    swapped = [rewritten(text, swaps) if on else text for text, on in zip(texts.values(), half, strict=True)]
    corpus = write_corpus(folder / "vocabulary.csv", {"text": swapped, "half": half})
    options = {"models": SMALL_REAL_MODEL, "layers": range(4, 7), "senses": 0, "max_uses": 200}
    sought = [word for word in words if word not in givers]
    return build(corpus, words=sought, index=folder / "vocabulary", **options), takers
