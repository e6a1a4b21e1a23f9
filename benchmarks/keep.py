"""`--keep embeddings` beside `--keep layers`, under BERT-base: the disk, and whether the answers are the same."""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.common import BERT, command, write_timings
from benchmarks.corpus_scale import commonest_words, megabytes, speeches, write_corpus
from ctxsim.query import Index
from ctxsim.query.arguments import Row

WORDS = 200
ANSWERS = {
    "likeliest sense": "SELECT synset FROM use_senses WHERE rank = 1 ORDER BY use_id",
    "cluster number": "SELECT cluster FROM use_clusters ORDER BY use_id",
}


def differences(indexes: list[Index]) -> Row:
    row = {}
    for name, query in ANSWERS.items():
        one, other = (np.array(index.sql(query).fetchall()) for index in indexes)
        row[f"Uses with another {name}"] = f"{(one != other).sum():,} of {len(one):,}"
    changes = (index.change(by="year", splits=1900) for index in indexes)
    one, other = (
        np.array([row["change"] for row in sorted(own, key=lambda row: row["lemma"])], float) for own in changes
    )
    return row | {"Largest difference in a word's change": f"{np.nanmax(np.abs(one - other)):.4f}".lstrip("0")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=16, help="take one speech in so many")
    every, rows, indexes = parser.parse_args().every, [], []
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        texts = dict(list(speeches(scratch).items())[::every])
        corpus, words = write_corpus(scratch / "sotu", texts, 1), scratch / "words.txt"
        words.write_text("\n".join(commonest_words(texts, WORDS)))
        for keep in ("layers", "embeddings"):
            options = "--words", words, "--max-uses", 10**6, "--model", BERT, "--keep", keep, "--index", scratch / keep
            command("index", "build", corpus, *options)
            indexes.append(index := Index(scratch / keep))
            uses = index.info()[0]["uses"]
            glosses = sum(
                megabytes(one) for kind in ("glosses", "senses") for one in index.path.glob(f"models/*/{kind}")
            )
            size = f"{1e6 * (megabytes(index.path) - glosses) / uses:,.0f}"
            rows.append({"": f"--keep {keep}", "Uses": f"{uses:,}", "Bytes a use, glosses aside": size})
        write_timings({"keep": rows, "keep differences": [differences(indexes)]})


if __name__ == "__main__":
    main()
