"""Writes the digests of the texts that `best` and the shipped spaces were fitted to. Run it when either changes.

The data is read from $CTXSIM_DATA. Below is all that was chosen with data in view. "Odd" and "even" are positions: of
rows in their file, and of words in alphabetical order. The spaces were fitted to no similarity ratings.

- `best` in English: from about ten spaces and forty mixes, on held-out SemCor, SemEval-2007, CoSimLex's odd English,
  Croatian and Slovene rows, and a sample of the odd DWUG words. `learned` starts from its weights.
- `best` elsewhere: from about four spaces, a dozen priors, forty scores of one word and fifty mixes, on the PMB's and
  CoMeDi's development files, half of MCL-WiC's Arabic and Chinese ones, the odd Croatian and Slovene rows, and 45
  model-written sentences and pairs. CoMeDi's German pairs are from DWUG DE, and include some of its even words.
- CoSimLex's even rows: no constant was fitted to them, but the English ones were scored twice. The idea of a sense
  space, and BERT's layers, come from a trial on all the English rows. Elsewhere, an earlier recipe's even-row scores
  and ingredients were known.
- `best` keeps ingredients of a first recipe, whose constants were chosen on SCWS and the odd rows, and whose ideas
  were found with all the test gold in view. Outside English it was a second choice, after a Finnish score was seen.
- Topics of short texts: from about 150 variants, on the development set in stimuli/. MCL-WiC's and WiC's odd English
  rows, the odd DWUG words, the short sentences of Raganato's ALL and the PMB's test files were watched for harm. Topics
  made long texts' scores worse, and moved senses in natural text by about a point, so neither gets them. The test set
  was scored twice. In between, one constant outside English was moved to its best value on the development set, with
  "Ella vino ayer" in view.
- Change: the formula and the clusters' cuts, from about seven formulas and thirteen cuts, on the odd English words.
  How far a noisy value is drawn in, from four settings, on all the English words. The test's variance, in simulations.
- Senses: the weight of WordNet's frequencies among a use's peers, from about ten values, with all of ALL, the PMB's
  test files and the Senseval words in view. Three short sentences of ALL are among those that the space was fitted to.
- Running text: the rules for phrases, capitals, adverbs and "have", with the misses on ALL in view.
- Finding uses: the English rules for participles and comparatives, and reading traditional Chinese characters as
  simplified ones, with PUD's misses in view. The rules that part jieba's phrases, on its odd sentences.
- Labels: the classifier, on DWUG EN's clusters. The mix of suggestions and checks, the weight of named senses and the
  rule for few checks, on the Senseval words. The rule for "like none", on those and on AXOLOTL's Finnish words. The
  dictionary's temperature, on the odd Finnish words.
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
