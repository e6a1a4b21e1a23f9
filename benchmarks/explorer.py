"""The explorer on a million uses: the State of the Union addresses twice over, tagged under a very small model.

Each figure is the time until the whole answer has arrived, figures and all. No word is asked for twice.
"""

import argparse
import os
import re
import signal
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlencode, urlsplit

from benchmarks.common import CTXSIM, command, write_timings
from benchmarks.corpus_scale import WORDS_FITTED, commonest_words, megabytes, speeches, write_corpus
from benchmarks.scale import save_tiny_model
from ctxsim.indexer import label
from ctxsim.indexer.encoders.loading import silence_libraries
from ctxsim.query import Index
from ctxsim.query.arguments import Row

# As many as a sense space has, so that the database is as large as a real one.
WIDTH = 256
WORDS = 2000
USES_PER_WORD = 1000
ROUNDS = 20
LABELS_BEFORE = 20
# A reader looks at a page before she clicks.
SECONDS_BETWEEN_CLICKS = 0.5
LARGEST = """
    SELECT lemma FROM uses SEMI JOIN use_senses USING (use_id) GROUP BY lemma ORDER BY count(*) DESC, md5(lemma) LIMIT ?
"""


def built(folder: Path) -> Index:
    """Its sense space is a poor one, which makes no query quicker."""
    texts, model = speeches(folder), save_tiny_model(folder / "model", WIDTH)
    command("space", "fit", "--model", model, "--words", WORDS_FITTED, "--index", folder / "semcor")
    (folder / "words.txt").write_text("\n".join(commonest_words(texts, WORDS)))
    options = "--words", folder / "words.txt", "--max-uses", USES_PER_WORD, "--model", model, "--keep", "embeddings"
    command("index", "build", write_corpus(folder / "sotu", texts, 2), *options, "--index", folder / "index")
    return Index(folder / "index")


@contextmanager
def serving(index: Index) -> Iterator[str]:
    arguments = [CTXSIM, "explore", "--no-browser", "--port", "0", "--index", str(index.path)]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            yield process.stdout.readline().strip()
        finally:
            process.send_signal(signal.SIGINT)


def timed(url: str, address: str, form: dict[str, str] | None = None) -> tuple[float, str]:
    """With the page or, after a form, the address of the one that follows."""
    start, connection = time.perf_counter(), HTTPConnection(urlsplit(url).netloc)
    headers = {"Content-Type": "application/x-www-form-urlencoded", "Authorization": f"token {url.partition('=')[2]}"}
    connection.request("POST" if form else "GET", address, urlencode(form) if form else None, headers)
    response = connection.getresponse()
    page = response.getheader("Location") or response.read().decode()
    assert response.status == (HTTPStatus.SEE_OTHER if form else HTTPStatus.OK), page
    return time.perf_counter() - start, page


def measured(index: Index) -> list[Row]:
    words, times = [lemma for (lemma,) in index.sql(LARGEST, [2 * ROUNDS]).fetchall()], defaultdict(list)
    rows = index.concordance(words=words[ROUNDS:], to_label=LABELS_BEFORE)
    label([{"key": row["key"], "label": f"sense {n % 4}"} for n, row in enumerate(rows)], index=index.path)
    index.change(by="year")
    with serving(index) as url:
        seconds, _ = timed(url, f"/word?{urlencode({'word': words[-1], 'download': 'profile.csv'})}")
        times["the first story for a choice of groups, which the page does not wait for"].append(seconds)
        for read, labelled in zip(words[:ROUNDS], words[ROUNDS:], strict=True):
            time.sleep(SECONDS_BETWEEN_CLICKS)
            seconds, page = timed(url, f"/word?{urlencode({'word': read})}")
            assert all(part in page for part in ('class="mark"', "Collocates:", 'class="line"'))
            times["a word's page: figure, story and sentences"].append(seconds)
            address = f"/word/label?{urlencode({'word': labelled})}"
            key = re.findall(r'name="key" value="(\w+)', timed(url, address)[1])[0]
            time.sleep(SECONDS_BETWEEN_CLICKS)
            form = {"dataset": "sotu", "word": labelled, "key": key, "label": "sense 1"}
            seconds, following = timed(url, address, form)
            times["a label stored, and the word's other uses labelled again"].append(seconds)
            seconds, page = timed(url, following)
            assert "Stored: " in page
            times["the page after it: the next sentence and the accuracy"].append(seconds)
            times["that page's figure, which follows by itself"].append(timed(url, f"{address}&figure=1")[0])
    for word in words[ROUNDS:]:
        label(index=index.path, word=word, clear=True)
    return [
        {"Answer": name, "Median, s": f"{statistics.median(own):.2f}", "Slowest, s": f"{max(own):.2f}"}
        for name, own in times.items()
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, help="A folder that keeps the index for the next run.")
    kept = parser.parse_args().keep
    silence_libraries()
    with tempfile.TemporaryDirectory() as scratch:
        folder = kept or Path(scratch)
        folder.mkdir(exist_ok=True)
        os.environ["CTXSIM_CACHE"] = str(folder / "cache")  # So that the space is not left among yours.
        index = Index(folder / "index") if (folder / "index").exists() else built(folder)
        rows = measured(index)
        [(uses, tags)] = index.sql("SELECT (SELECT count(*) FROM uses), (SELECT count(*) FROM use_senses)").fetchall()
        write_timings({"explorer": rows})
        print(f"{uses:,} uses, {tags:,} senses of them, {megabytes(index.path):,.0f} MB")


if __name__ == "__main__":
    main()
