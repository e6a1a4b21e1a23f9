"""Every published data set, read by ctxsim and by a plain parse of its own."""

import csv
import json
import re
import shutil
from collections import defaultdict
from pathlib import Path
from xml.dom import minidom

import pytest

from ctxsim.indexer.tables import read_dataset
from ctxsim.indexer.tables.columns import BadRow
from ctxsim.indexer.tables.spans import find_word, spans_of_word
from ctxsim.query import InputError
from tests.corpora import read
from tests.support import occurrences, public_data, write_table


def table(path, quoting=csv.QUOTE_NONE):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=quoting))


def lines(path):
    return [line.split("\t") for line in Path(path).read_text(encoding="utf-8").splitlines()]


def pairs_of(dataset):
    return [(left[:3], right[:3], gold) for left, right, gold in dataset.pairs()]


def at(text, start, end):
    return text, int(start), int(end)


@pytest.mark.parametrize(("name", "lang"), [("dwug_en", "en"), ("dwug_de", "de")])
def test_a_whole_dwug(name, lang):
    root = public_data(name)
    uses, ratings, clusters = [], defaultdict(list), []
    for folder in sorted((root / "data").iterdir()):
        rows = table(folder / "uses.csv")
        own = {row["identifier"]: at(row["context"], *row["indexes_target_token"].split(":")) for row in rows}
        uses += [(own[row["identifier"]], row["identifier"], row["grouping"]) for row in rows]
        for row in table(folder / "judgments.csv"):
            ratings[folder.name, frozenset([row["identifier1"], row["identifier2"]])].append(float(row["judgment"]))
        found = {row["identifier"]: int(row["cluster"]) for row in table(root / f"clusters/opt/{folder.name}.csv")}
        clusters += [found.get(row["identifier"], -1) for row in rows]
    means = [(ids, sum(given) / sum(map(bool, given)) if any(given) else None) for (_, ids), given in ratings.items()]

    dataset = read_dataset(root)
    assert (dataset.lang, [(use[:3], use.id, use.extra["grouping"]) for use in dataset.uses]) == (lang, uses)
    assert [({left.id, right.id}, gold) for left, right, gold in dataset.pairs()] == means
    assert [-1 if use.gold_cluster is None else use.gold_cluster for use in dataset.uses] == clusters
    scores = table(root / "stats/opt/stats_groupings.csv")
    assert [(one.lemma, one.graded) for one in dataset.changes] == [
        (row["lemma"].split("_")[0], float(row["change_graded"])) for row in scores
    ]


@pytest.mark.parametrize(
    ("name", "lang"), [("chinese", "zh"), ("english", "en"), ("german", "de"), ("spanish", "es"), ("swedish", "sv")]
)
def test_comedi(name, lang):
    folder = public_data(f"comedi/{name}")
    rows = table(folder / "uses.tsv", csv.QUOTE_MINIMAL)
    uses = {row["identifier"]: at(row["context"], *row["indices_target_token"].split(":")) for row in rows}
    assert pairs_of(read_dataset(folder, lang=lang)) == [
        (uses[row["identifier1"]], uses[row["identifier2"]], float(row["median_cleaned"]))
        for row in table(folder / "labels.tsv")
    ]


@pytest.mark.parametrize("lang", ["en", "ar", "zh"])
def test_mcl_wic(lang):
    path = public_data(f"mcl-wic/dev.{lang}-{lang}.data")
    tags = {row["id"]: row["tag"] == "T" for row in json.loads(path.with_suffix(".gold").read_bytes())}
    dataset = read_dataset(path)
    assert dataset.lang == lang
    assert pairs_of(dataset) == [
        (*(at(row[f"sentence{n}"], row[f"start{n}"], row[f"end{n}"]) for n in "12"), tags[row["id"]])
        for row in json.loads(path.read_bytes())
    ]


def test_xl_wic():
    path = public_data("xl-wic/valid_hr.txt")
    expected = [(at(row[6], *row[2:4]), at(row[7], *row[4:6]), int(row[8])) for row in lines(path)]
    assert pairs_of(read_dataset(path)) == expected


def test_tempowic():
    path = public_data("tempowic/validation.data.jl")
    labels, rows = dict(lines(path.with_name("validation.labels.tsv"))), map(json.loads, path.read_bytes().splitlines())
    assert pairs_of(read_dataset(path)) == [
        (
            *(at(one["text"], one["text_start"], one["text_end"]) for one in (row["tweet1"], row["tweet2"])),
            int(labels[row["id"]]),
        )
        for row in rows
    ]


def words_around(text, start, end):
    return text[:start].split(), text[start:end], text[end:].split()


def tagged(cell, tag):
    before, target, after = re.split(f"</?{tag}>", cell)
    return before.split(), target.strip(), after.split()


@pytest.mark.parametrize(
    ("name", "tag", "first", "cells"), [("am2ico/dev_de.tsv", "word", 1, 0), ("scws/ratings.txt", "b", 0, 5)]
)
def test_am2ico_and_scws(name, tag, first, cells):
    path = public_data(name)
    found = [(words_around(*left), words_around(*right), gold) for left, right, gold in pairs_of(read_dataset(path))]
    rows = (row[cells : cells + 3] for row in lines(path)[first:])
    assert found == [(tagged(a, tag), tagged(b, tag), float({"T": 1, "F": 0}.get(gold, gold))) for a, b, gold in rows]


@pytest.mark.parametrize("part", ["dev", "train"])
def test_wic(part):
    path = public_data(f"wic/{part}.data.txt")
    expected = [
        (*(row[3 + side].split()[int(position)] for side, position in enumerate(row[2].split("-"))), label == "T")
        for row, [label] in zip(lines(path), lines(path.with_name(f"{part}.gold.txt")), strict=True)
    ]
    if part == "train":  # The file points at "round" in "The engineer called round".
        assert expected[1556][0] == "round"
        expected[1556] = ("called", *expected[1556][1:])
    assert [(left.form, right.form, gold) for left, right, gold in read_dataset(path).pairs()] == expected


@pytest.mark.parametrize(
    "name",
    [
        *(f"comedi/{language}" for language in ("chinese", "german", "spanish", "swedish")),
        *(f"cosimlex/cosimlex_{lang}.csv" for lang in ("fi", "hr", "sl")),
        "am2ico/dev_de.tsv",
    ],
)
def test_a_set_in_another_language_is_not_taken_for_english(name):
    path = public_data(name)
    with pytest.raises(InputError, match="would be read as English.*--lang"):
        read_dataset(path if path.is_dir() else Path(shutil.copy(path, "data.tsv")))


@pytest.mark.parametrize(("lang", "cause"), [("de", "those of 'de'"), ("zh", "another script")])
def test_a_corpus_in_another_language_is_not_taken_for_english(lang, cause):
    with pytest.raises(InputError, match=f"would be read as English, but .*{cause}"):
        read(public_data(f"ud/{lang}_pud.conllu.gz"), "Berlin")


@pytest.mark.parametrize("name", ["ALL", "semeval2007"])
def test_wsd(name):
    path = public_data(f"wsd/{name}.data.xml")
    keys = {
        line.split()[0]: line.split()[1:] for line in path.with_name(f"{name}.gold.key.txt").read_text().splitlines()
    }
    expected = []
    for sentence in minidom.parse(str(path)).getElementsByTagName("sentence"):
        tokens = [node for node in sentence.childNodes if node.nodeType == node.ELEMENT_NODE]
        forms = [token.firstChild.data for token in tokens]
        for position, token in enumerate(tokens):
            if token.tagName == "instance":
                around = " ".join(forms[:position]).split(), forms[position], " ".join(forms[position + 1 :]).split()
                expected.append((around, token.getAttribute("lemma"), keys[token.getAttribute("id")]))
    assert [(words_around(*use[:3]), use.lemma, use.gold_senses) for use in read_dataset(path).uses] == expected


@pytest.mark.parametrize("lang", ["en", "hr", "sl", "fi"])
def test_cosimlex_without_its_marks(lang):
    path = public_data(f"cosimlex/cosimlex_{lang}.csv")
    marked = read_dataset(path)
    assert [use.form for use in occurrences(marked)] == [
        row[f"word{word}_context{context}"] for row in table(path) for context in "12" for word in "12"
    ]
    bare = write_table(Path(path.name), [[re.sub("</?strong>", "", cell) for cell in row] for row in lines(path)])
    assert pairs_of(read_dataset(bare)) == pairs_of(marked)

    # From the lemmas alone. A target stands once if no second form of its word is in the text.
    found, reported, elsewhere = 0, 0, []
    for use in (use for use in occurrences(marked) if len(spans_of_word(use.text, use.lemma, lang)) < 2):
        try:
            span, _ = find_word(use.text, use.lemma, lang, "context")
        except BadRow:
            reported += 1
            continue
        found += span == use.span
        elsewhere += [] if span == use.span else [use.lemma]
    print(
        f"{lang}: {found} found, {reported} reported and {len(elsewhere)} elsewhere, of {4 * len(marked.items)} targets"
    )
    assert found >= 0.95 * (found + reported + len(elsewhere))
    # In two English contexts the file gives each word the other's form.
    assert elsewhere == (["bull", "remain", "retain"] if lang == "en" else [])
