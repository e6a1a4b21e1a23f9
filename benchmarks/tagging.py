"""`tag` on the plain sentences of Raganato et al. (2017): no marks, lemmas, parts of speech or token boundaries."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np

from benchmarks.common import BERT, data_file, percent, write_tables
from ctxsim.indexer import load
from ctxsim.indexer.corpus.stream import ListedToken, sentence_of
from ctxsim.indexer.wordnet.lexicon import WordNet
from ctxsim.query.arguments import Row
from ctxsim.query.wordnet.function_words import words_without_senses
from ctxsim.query.wordnet.senses import Query

OUTCOMES = ("right", "another sense", "other bounds", "no sense")
RESAMPLES = 2000


class GoldWord(NamedTuple):
    lemma: str
    sentence: int
    span: tuple[int, int]
    keys: list[str]


def plain_sentences(path: Path) -> tuple[list[str], list[GoldWord]]:
    lines = path.with_name(path.name.replace("data.xml", "gold.key.txt")).read_text().splitlines()
    keys, texts, gold = {name: own for name, *own in map(str.split, lines)}, [], []
    for number, tokens in enumerate(ElementTree.parse(path).iter("sentence")):
        sentence = sentence_of(0, [ListedToken(token.text or "") for token in tokens])
        texts.append(sentence.text)
        gold += [
            GoldWord(token.attrib["lemma"], number, (placed.start, placed.end), keys[name])
            for token, placed in zip(tokens, sentence.tokens or (), strict=True)
            if (name := token.get("id"))
        ]
    return texts, gold


def outcomes(texts: list[str], gold: list[GoldWord]) -> list[str]:
    with load(model=BERT) as scorer:
        rows = scorer.tag([{"number": number, "text": text} for number, text in enumerate(texts)])
    tags: dict[int, list[Row]] = {number: [] for number in range(len(texts))}
    for row in filter(lambda row: row["synset"], rows):
        tags[row["number"]].append(row)
    return [_outcome(word, tags[word.sentence]) for word in gold]


def _outcome(word: GoldWord, tags: list[Row]) -> str:
    for tag in (tag for tag in tags if tag["start"] < word.span[1] and word.span[0] < tag["end"]):
        if (tag["start"], tag["end"]) != word.span:
            return "other bounds"
        return "right" if tag["sense_key"] in word.keys else "another sense"
    return "no sense"


def is_name_or_function_word(word: GoldWord, wordnet: WordNet) -> bool:
    """By its gold sense and lemma, and not by what `tag` did with it."""
    senses = wordnet.candidates(Query(word.lemma, "", is_lemma=True))
    is_name = any(sense.key in word.keys and wordnet.is_name(sense) for sense in senses)
    return is_name or word.lemma in words_without_senses("en")


def summary(scored: list[tuple[GoldWord, str]]) -> Row:
    """The interval resamples lemmas, since the uses of one are right or wrong together."""
    sizes, right = Counter(word.lemma for word, _ in scored), Counter(w.lemma for w, one in scored if one == "right")
    counts = np.array([(right[lemma], size) for lemma, size in sizes.items()])
    draws = counts[np.random.default_rng(0).integers(len(counts), size=(RESAMPLES, len(counts)))].sum(axis=1)
    low, high = np.quantile(draws[:, 0] / draws[:, 1], [0.025, 0.975])
    shares = {name: percent(sum(one == name for _, one in scored) / len(scored)) for name in OUTCOMES}
    return {"gold words": len(scored)} | shares | {"right": f"{shares['right']} [{percent(low)}, {percent(high)}]"}


def main() -> None:
    path = data_file("wsd/ALL.data.xml")
    assert path, "CTXSIM_DATA has no wsd/ALL.data.xml"
    texts, gold = plain_sentences(path)
    scored = list(zip(gold, outcomes(texts, gold), strict=True))
    wordnet = WordNet("en")
    content = [pair for pair in scored if not is_name_or_function_word(pair[0], wordnet)]
    rows = {"all gold words": scored, "without names and function words": content}
    write_tables({"tagging": [{"rows": name} | summary(own) for name, own in rows.items()]})


if __name__ == "__main__":
    main()
