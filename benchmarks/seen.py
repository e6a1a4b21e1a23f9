"""Writes the digests of the texts that `best` and the shipped spaces were fitted to. Run it when either changes.

docs/results.md says what was chosen on which. The data is read from $CTXSIM_DATA.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks import short_sentences
from benchmarks.common import cosimlex, data_file
from ctxsim.indexer.fitting.examples import tagged_uses
from ctxsim.indexer.spaces.library import shipped_spaces
from ctxsim.indexer.tables import read_dataset
from ctxsim.indexer.wordnet.downloads import open_or_download, semcor_folder
from ctxsim.query.records.datasets import Dataset
from ctxsim.query.similarity.systems import seen

WHOLE = [
    "scws/ratings.txt",
    *(f"comedi/{language}" for language in ("chinese", "english", "german", "spanish", "swedish")),
    *(f"mcl-wic/dev.{lang}-{lang}.data" for lang in ("ar", "zh")),
    *(f"pmb/dev_{lang}.tsv" for lang in ("de", "it", "nl")),
]


def read(path: Path | None) -> Dataset:
    assert path, "$CTXSIM_DATA lacks a data set."
    return read_dataset(path, lang="en")  # Only its texts are wanted.


def of_spaces(semcor: Path | None) -> Iterator[str]:
    reader = open_or_download("en", None).reader
    for space in shipped_spaces():
        training, held_out = tagged_uses(semcor_folder(semcor), reader, space.about.words)
        yield from (use.text for use in training + held_out)


def of_best() -> Iterator[str]:
    for lang in ("en", "hr", "sl"):
        rated = read(cosimlex(lang))
        yield from (use.text for item in rated.items[::2] for slot in item.slots for use in rated.pair(slot)[:2])
    dwug = list(read(data_file("dwug_en")).uses)
    odd_words = sorted({use.lemma for use in dwug}, key=str.casefold)[::2]
    yield from (use.text for use in dwug if use.lemma in odd_words)
    for name in WHOLE:
        yield from read(data_file(name)).uses.texts
    yield from (row[column] for row in short_sentences.rows("dev") for column in ("sentence", "longer"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--semcor", type=Path)
    texts = {seen.SPACES: of_spaces(parser.parse_args().semcor), seen.BEST: of_best()}
    digests = {name: np.unique(seen.text_digests(own)) for name, own in texts.items()}
    np.savez(Path(seen.__file__).with_name(seen.FILE), allow_pickle=False, **digests)
    print({name: len(own) for name, own in digests.items()})
