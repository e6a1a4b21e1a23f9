"""How well uses are found, against the gold lemmas of the PUD treebanks of Universal Dependencies."""

import argparse
import gzip
import re
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from benchmarks.common import BERT, data_file, percent, write_tables
from benchmarks.scale import save_tiny_model
from ctxsim.indexer import build
from ctxsim.indexer.encoders.loading import silence_libraries
from ctxsim.query import Index
from ctxsim.query.arguments import Row

LEMMAS = 300
CONTENT = ("NOUN", "VERB", "ADJ", "ADV")
LANGUAGES = {"en": "English", "de": "German", "zh": "Chinese"}
PIPELINES = {"en": "en_core_web_sm", "de": "de_core_news_sm", "zh": "zh_core_web_sm"}
FOUND = "SELECT text, span_start, span_end, lemma FROM uses"

# A sentence, a start, an end, and a lemma.
Use = tuple[str, int, int, str]


class Treebank(NamedTuple):
    path: Path
    texts: list[str]
    tags: dict[Use, str]
    words: list[str]


def spelling(lemma: str, lang: str) -> str:
    return lemma if lang == "de" else lemma.lower()


def treebank(lang: str) -> Treebank:
    path = data_file(f"ud/{lang}_pud.conllu.gz")
    assert path, "Set CTXSIM_DATA to a folder that has ud/en_pud.conllu.gz and the others."
    texts, tags, counts, end, contraction = [], {}, Counter[str](), 0, (0, 0, 0)
    for line in gzip.decompress(path.read_bytes()).decode().splitlines():
        if line.startswith("# text = "):
            texts.append(line.removeprefix("# text = "))
            end, contraction = 0, (0, 0, 0)
        elif re.match(r"\d+(-\d+)?\t", line):
            number, form, lemma, tag, *_ = line.split("\t")
            if number.isdigit() and int(number) <= contraction[0]:
                _, start, end = contraction
            else:
                start = texts[-1].index(form, end)
                end = start + len(form)
            if number.isdigit():
                tags[texts[-1], start, end, spelling(lemma, lang)] = tag
                counts[spelling(lemma, lang)] += tag in CONTENT and lemma.isalpha()
            elif lang == "de":  # Both words of zum have its span. Those of it's are in the text.
                contraction = int(number.partition("-")[2]), start, end
            else:
                end = start
    return Treebank(path, texts, tags, [lemma for lemma, _ in counts.most_common(LEMMAS)])


def scores(found: set[Use], gold: Treebank) -> Row:
    """A use is right if its token has that lemma. Those to be found are the content words among them."""
    wanted = {use for use, tag in gold.tags.items() if tag in CONTENT and use[3] in gold.words}
    in_ing = {use for use in wanted if gold.tags[use] == "VERB" and use[0][: use[2]].endswith("ing")}
    return {
        "Found": len(found),
        "Precision": percent(len(found & gold.tags.keys()) / len(found)),
        "Recall": percent(len(found & wanted) / len(wanted)),
        "Verbs in -ing": percent(len(found & in_ing) / len(in_ing)) if len(in_ing) > 10 else "",
    }


def held_out_scores(found: set[Use], gold: Treebank) -> Row:
    """The rules that part jieba's phrases were chosen on the other sentences."""
    texts = set(gold.texts[1::2])
    tags = {use: tag for use, tag in gold.tags.items() if use[0] in texts}
    return scores({use for use in found if use[0] in texts}, gold._replace(tags=tags))


def in_whole_sentences(index: Index, gold: Treebank) -> set[Use]:
    """ctxsim may cut a sentence that the treebank does not."""
    rows = index.sql(FOUND.replace(" FROM", ", extra['document']::INTEGER FROM")).fetchall()
    return {
        (whole, start + shift, end + shift, lemma)
        for text, start, end, lemma, number in rows
        for whole in [gold.texts[number - 1]]
        for shift in [whole.find(text)]
    }


def measure(folder: Path, pipelines: Path | None) -> list[Row]:
    tiny, rows = {"models": str(save_tiny_model(folder / "tiny", 32)), "senses": 0}, []
    for lang, language in LANGUAGES.items():
        gold = treebank(lang)
        ways = {"plain text": {"models": BERT, "precision": "int8", "keep": "embeddings"} if lang == "en" else tiny}
        if lang == "en":
            ways["plain text, no sense tagger"] = tiny
        ways["--tagger"] = tiny | {"tagger": pipelines / PIPELINES[lang] if pipelines else PIPELINES[lang]}
        for number, (way, options) in enumerate(ways.items()):
            texts = [{"text": text} for text in gold.texts]
            index = build(texts, words=gold.words, lang=lang, index=folder / f"{lang}{number}", **options)
            found = in_whole_sentences(index, gold)
            rows.append({"Language": language, "From": way} | scores(found, gold))
            if (lang, way) == ("zh", "plain text"):
                rows.append({"Language": language, "From": f"{way}, even sentences"} | held_out_scores(found, gold))
        index = build(gold.path, words=gold.words, lang=lang, index=folder / lang, **tiny)
        rows.append({"Language": language, "From": "CoNLL-U"} | scores(set(index.sql(FOUND).fetchall()), gold))
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pipelines", type=Path, help="A folder of spaCy's pipelines, unless they are installed.")
    parser.add_argument("--folder", type=Path, help="Keep the indexes here.")
    arguments = parser.parse_args()
    silence_libraries()
    with tempfile.TemporaryDirectory() as scratch:
        rows = measure(arguments.folder or Path(scratch), arguments.pipelines)
    write_tables({"finding": rows})


if __name__ == "__main__":
    main()
