"""Two sense-tagged corpora as tables of single uses, each use with its right sense in the column `gold`."""

import csv
import gzip
import html
import re
from collections import defaultdict
from pathlib import Path

from ctxsim.indexer.corpus.stream import ListedToken, sentence_of
from ctxsim.query.arguments import Row

SENSEVAL_WORDS = ("hard", "interest", "line", "serve")
# The files are not quite well-formed XML.
INSTANCE = re.compile(r'senseid="([^"]+)".*?<context>(.*?)</context>', re.DOTALL)
TOKEN = re.compile(r"(<head>\s*)?<wf[^>]*>(.*?)</wf>")
QUOTES = {"``": "“", "''": "”"}


def senseval_uses(folder: Path) -> list[Row]:
    """NLTK's package senseval: Leacock et al. (1993, 1998), and Bruce and Wiebe (1994)."""
    uses = []
    for word in SENSEVAL_WORDS:
        for sense, context in INSTANCE.findall((folder / f"{word}.pos").read_text(encoding="latin-1")):
            tokens = TOKEN.findall(context)
            sentence = sentence_of(0, [ListedToken(QUOTES.get(form, html.unescape(form))) for _, form in tokens])
            assert sentence.tokens
            head = next(token for token, (mark, _) in zip(sentence.tokens, tokens, strict=True) if mark)
            uses.append({"word": word, "context": sentence.text, "start": head.start, "end": head.end, "gold": sense})
    return uses


def axolotl_uses(path: Path) -> tuple[list[Row], dict[str, str]]:
    """AXOLOTL-24's Finnish words that have several senses, and each sense's definition."""
    with gzip.open(path, "rt", encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    senses = defaultdict(set)
    for row in rows:
        senses[row["word"]].add(row["sense_id"])
    uses = []
    for row in (row for row in rows if len(senses[row["word"]]) > 1):
        start, end = map(int, row["indices_target_token"].split(";")[-1].split(":"))
        text = row["example"]
        context = f"{text[:start]}<b>{text[start:end]}</b>{text[end:]}"
        uses.append({"word": row["word"], "context": context, "gold": row["sense_id"]})
    return uses, {row["sense_id"]: row["gloss"].strip() for row in rows}


def write_rows(path: Path, rows: list[Row]) -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path
