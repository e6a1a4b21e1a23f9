"""`ctxsim profile`, against plain counts of a model-written corpus."""

import math
import random
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from ctxsim.indexer import build, label
from ctxsim.query import InputError
from ctxsim.query.change import background
from tests.labels.conftest import banks, built_banks, csv_rows, model  # noqa: F401

NEAR = {"river": ["muddy", "steep", "willow", "reed"], "money": ["loan", "vault", "clerk", "steep"]}
FILLERS = ["the", "of", "we", "stone", "town", "Night", "so"]
CONTENT = {*NEAR["river"], *NEAR["money"], "river", "money", "stone", "town", "night", "bank", "shore", "star"}
PERIODS = {"1800-1899": range(1800, 1900, 10), "1900-1990": range(1900, 2000, 10)}


def sentence(chance, number, word, sense):
    before, after = (chance.choices(NEAR[sense] + FILLERS, k=chance.randint(3, 8)) for _ in range(2))
    return f"So {' '.join(before)} {word}, {' '.join(after)} {sense} {number}."


def sense_of(text):
    return "river" if "river" in text else "money"


def words_in(text):
    return re.findall(r"\w+", text.lower())


@pytest.fixture
def texts():
    """Each year's sentences. Money comes in 1850, and some sentences have a vault and no target."""
    chance, numbers, texts = random.Random(0), iter(range(100, 1000)), {}
    Path("towns").mkdir()
    for year in (year for years in PERIODS.values() for year in years):
        senses = ["river"] * 2 + ["money"] * (0 if year < 1850 else 1 if year < 1900 else 4)
        texts[year] = [sentence(chance, next(numbers), "bank", sense) for sense in senses]
        texts[year] += [sentence(chance, next(numbers), word, "river") for word in ("shore", "star")]
        texts[year] += [f"The vault is {next(numbers)} feet deep."] * (year % 3 > 0)
        Path(f"towns/{year}.txt").write_text(" ".join(texts[year]))
    return texts


@pytest.fixture
def towns(texts, models, runner):
    index = build("towns", words=["bank", "shore", "star"], models=models["bert"], senses=0, keep="embeddings")
    label([row | {"label": sense_of(row["right"])} for row in index.concordance(words="bank")])
    return index


def test_rates_and_collocates_are_plain_counts(towns, texts):
    rows = towns.profile(word="bank", by="year", splits=1900)
    assert len(rows) == 4
    for row in rows:
        sentences = [text for year in PERIODS[row["group"]] for text in texts[year]]
        frequencies = Counter(word for text in sentences for word in words_in(text))
        uses = [words_in(text) for text in sentences if "bank" in text and sense_of(text) == row["label"]]
        together = Counter()
        for words in uses:
            at = words.index("bank")
            together.update(CONTENT.intersection(words[max(at - 5, 0) : at] + words[at + 1 : at + 6]))
        dice = {word: 14 + math.log2(2 * n / (len(uses) + frequencies[word])) for word, n in together.items() if n >= 3}
        best = sorted(dice, key=lambda word: (-dice[word], word))[:8]
        assert (row["count"], row["collocates"]) == (pytest.approx(len(uses)), best) and best
        assert row["log_dice"] == pytest.approx([dice[word] for word in best], abs=1e-3)
        assert row["together"] == [together[word] for word in best]
        assert row["per_million"] == pytest.approx(1e6 * len(uses) / frequencies.total())


def test_a_filter_narrows_the_frequencies_too(towns):
    by_period = [row for row in towns.profile(word="bank", by="year", splits=1900) if row["group"] == "1900-1990"]
    narrowed = towns.profile(word="bank", where={"year": "1900.."})
    assert [(row["collocates"], row["log_dice"], row["nearest_words"]) for row in narrowed] == [
        (row["collocates"], row["log_dice"], row["nearest_words"]) for row in by_period
    ]


def test_speakers_of_one_document_have_frequencies_of_their_own(models, runner):
    turns = [{"document": "debate", "speaker": "A", "text": f"The muddy bank {n} fell."} for n in range(4)]
    turns += [
        {"document": "debate", "speaker": "B", "text": f"A bank {n} is muddy. Muddy {n} it is."} for n in range(4)
    ]
    index = build(turns, words="bank", models=models["bert"], senses=0)
    label([row | {"label": "x"} for row in index.concordance()])
    dice = [
        dict(zip(row["collocates"], row["log_dice"], strict=True)) for row in index.profile(word="bank", by="speaker")
    ]
    assert [of_speaker["muddy"] for of_speaker in dice] == pytest.approx([14, 14 + math.log2(8 / 12)], abs=1e-3)


def test_a_table_of_uses_has_collocates_and_no_rates(models, runner):
    rows = [{"word": "银行", "context": f"我们去<b>银行</b>办理贷款{n}。"} for n in range(4)]
    index = build(rows, lang="zh", models=models["bert"], senses=0)
    label([row | {"label": "x"} for row in index.concordance()])
    [row] = index.profile(word="银行")
    assert "贷款" in row["collocates"] and (row["per_million"], row["first_use"], row["nearest_words"]) == (
        None,
        None,
        [],
    )


def test_the_first_use_is_the_earliest_and_can_be_cited(towns, texts):
    firsts = {row["label"]: row for row in towns.profile(word="bank", by="year", splits=1900) if row["is_earliest"]}
    assert re.sub("</?b>", "", firsts["money"]["first_use"]) == texts[1850][2]
    assert (firsts["money"]["first_source"], firsts["river"]["first_date"]) == (
        "1850.txt, sentence 3 (year: 1850)",
        "1800",
    )


def test_a_doubtful_use_is_not_the_first(banks):  # noqa: F811
    rows = banks.concordance(words="bank")
    for row in banks.profile(word="bank"):
        own = [use for use in rows if use["sense"] == row["sense"]]
        assert row["first_date"] == min((use["year"] for use in own if use["probability"] >= 0.8), default=None)
        assert row["tagged_from"] == min(use["year"] for use in own)


def test_examples_are_whole_and_readable(models, runner):
    good = [f"The old bank by the mill gave way in the flood of {year}." for year in (1801, 1802, 1803)]
    poor = [
        "A bank.",
        "bank by the mill gave way in the flood of that year, and",
        f"The bank {'and the mill ' * 40}fell.",
    ]
    index = build([{"word": "bank", "context": text} for text in poor + good], models=models["bert"], senses=0)
    label([row | {"label": "x"} for row in index.concordance()])
    [row] = index.profile(word="bank")
    assert sorted(re.sub("</?b>", "", text) for text in row["examples"]) == good


@pytest.mark.parametrize("least", [0, 0.3])
def test_the_nearest_words_are_those_of_a_plain_search(towns, monkeypatch, least):
    """A tiny random model finds no two words as near as the usual least cosine."""
    if not least:
        monkeypatch.setattr(background, "LEAST_COSINE", least)
    embeddings = np.array(towns.vectors()[0])
    embeddings /= np.linalg.norm(embeddings, axis=1, keepdims=True)
    uses = towns.sql(
        "SELECT lemma, cluster, extra['year'], text FROM uses JOIN use_clusters USING (use_id, lemma) ORDER BY use_id"
    ).fetchall()

    def mean(fits):
        chosen = embeddings[[fits(*use) for use in uses]]
        return chosen.mean(axis=0) / np.linalg.norm(chosen.mean(axis=0)) if len(chosen) >= 3 else None

    found = 0
    for row in towns.profile(word="bank", by="year", splits=1900):
        years = set(map(str, PERIODS[row["group"]]))
        query = mean(lambda lemma, _, year, text: lemma == "bank" and year in years and sense_of(text) == row["label"])  # noqa: B023
        cosines = {}
        for word in {use[:2] for use in uses if use[0] != "bank"}:
            if (other := mean(lambda *use: use[:2] == word and use[2] in years)) is not None and query @ other >= least:  # noqa: B023
                cosines[word[0]] = max(cosines.get(word[0], 0), query @ other)
        assert dict(zip(row["nearest_words"], row["nearest_cosines"], strict=True)) == pytest.approx(cosines, abs=2e-3)
        found += len(cosines)
    assert bool(found) == (not least)


def test_the_command_prints_the_story_and_refuses_with_a_fix(towns, cli):
    printed = cli("profile", "--word", "bank", "--by", "year", "--split", 1900).out
    assert all(
        words in printed for words in ("collocates", "per_million", "First sure use: So", "1850.txt, sentence 3")
    )
    rows = csv_rows(cli("profile", "--word", "Bank", "--clusters", "--format", "csv").out)
    assert sum(float(row["count"]) for row in rows) == pytest.approx(85)
    assert "Did you mean 'bank'" in cli("profile", "--word", "banks").err
    assert "star has no labels" in cli("profile", "--word", "star", "--labels").err
    with pytest.raises(InputError, match="--by year"):
        towns.profile(word="bank", period=50)


def test_a_figure_has_a_rate_of_0_before_the_word_was_used(models, runner):
    texts = [
        {"year": year, "text": f"A {'bank' if year >= 1900 else 'town'} fell {year}."} for year in range(1800, 2000, 10)
    ]
    build(texts, words="bank", models=models["bert"], senses=0).report("report.html", assets="paper")
    figure = Path("paper/clusters-data-bank.svg").read_text()
    assert "1800-1849 (0), 1850-1899 (0), 1900-1949 (5)" in figure and figure.count('aria-label="no use"') >= 2


def test_a_repeated_sentence_is_dated_by_its_first_copy(models, runner):
    texts = [{"year": year, "text": "I swear by the bank of the river."} for year in range(1800, 2000, 10)]
    texts += [{"year": year, "text": f"My bank lent me sum {year}."} for year in range(1800, 2000, 10)]
    index = build(texts[::-1], words="bank", models=models["bert"], senses=0)
    label([row | {"label": sense_of(row["right"])} for row in index.concordance()])
    for by in (None, "year"):
        rows = index.profile(word="bank", by=by)
        assert {(row["first_date"], row["tagged_from"]) for row in rows if row["is_earliest"]} == {("1800", "1800")}


def test_the_finer_of_two_dates_is_given(models, runner):
    texts = [{"decade": "1900s", "month": f"1901-{month:02}", "text": f"A bank {month}."} for month in range(9, 2, -1)]
    index = build(texts, words="bank", models=models["bert"], senses=0)
    label([row | {"label": "x"} for row in index.concordance()])
    assert [row["first_date"] for row in index.profile(word="bank", by="month") if row["is_earliest"]] == ["1901-03"]
