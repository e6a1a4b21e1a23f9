"""Tables and corpora that could be read wrongly without a word. Each gives the right result or a refusal."""

from pathlib import Path

import pytest

from ctxsim.indexer import evaluate
from ctxsim.indexer.tables import read_dataset, read_source
from ctxsim.indexer.tables.language_check import warn_of_another_language
from ctxsim.indexer.tables.source import Source
from ctxsim.query import InputError
from tests.corpora import read, write_corpus
from tests.support import occurrences, write_table

PAIRS = [(f"a <b>{word}</b>", "a <b>cat</b>") for word in ("dog", "cow", "hen")]


def table(rows, name="file.tsv"):
    return write_table(Path(name), rows)


def golds(dataset):
    return [slot.gold for slot in dataset.slots()]


def forms(dataset):
    return [use.form for use in occurrences(dataset)]


def with_ids(ids, gold_ids):
    data = table([("id", "context1", "context2"), *((name, *pair) for name, pair in zip(ids, PAIRS, strict=True))])
    return data, table([("id", "sim"), *zip(gold_ids, (5, 6, 7), strict=True)], "gold.tsv")


@pytest.mark.parametrize(
    ("ids", "gold_ids", "expected"),
    [
        ("abc", "cab", [6, 7, 5]),
        ("123", "012", [5, 6, 7]),
        ("312", "201", [5, 6, 7]),
        (["007", "008", "009"], "987", [7, 6, 5]),
        (["", "", ""], "012", [5, 6, 7]),
    ],
)
def test_gold_goes_to_the_item_with_its_id(ids, gold_ids, expected):
    assert golds(read_dataset(*with_ids(ids, gold_ids))) == expected


@pytest.mark.parametrize(
    ("ids", "gold_ids", "cause"),
    [
        ("abc", "xyz", "no row for the id 'a'"),
        ("123", "456", "no row for the id '1'"),
        ("312", "012", "no row for the id '3'"),
        ("abc", ["c", "", "a"], "no row for the id 'b'"),
        ("aab", "aba", "some are repeated or empty"),
        (["", "", ""], "201", "ids out of order"),
    ],
)
def test_gold_whose_ids_disagree_is_refused(ids, gold_ids, cause):
    with pytest.raises(InputError, match=cause):
        read_dataset(*with_ids(ids, gold_ids))


def test_other_ids_do_not_matter_where_the_texts_agree():
    data, _ = with_ids("abc", "abc")
    rows = [("id", "context1", "context2", "sim"), *((f"x{n}", *pair, n) for n, pair in enumerate(PAIRS))]
    assert golds(read_dataset(data, table(rows, "gold.tsv"))) == [0, 1, 2]


def test_predictions_whose_ids_disagree_are_refused():
    with pytest.raises(InputError, match="no row for the id 'a'"):
        evaluate([{"id": name, "sim": n} for n, name in enumerate("xyz")], with_ids("abc", "abc")[1])


def at(text, form, word="bank"):
    return word, text, text.index(form), text.index(form) + len(form)


def uses_with(row):
    return table([("word", "context", "start", "end"), *[at("A bank.", "bank")] * 2, row])


@pytest.mark.parametrize(
    ("row", "span"),
    [
        (at("We sat on the bank.", "the"), (14, 18)),
        (at("It is an old bank.", "an"), (13, 17)),
        (("bank", "A bank, two banks.", 13, 17), (12, 17)),
    ],
)
def test_a_position_that_misses_its_word_is_moved_to_it(row, span, caplog):
    assert read_dataset(uses_with(row)).uses[2].span == span
    assert "line 4: the position gives" in caplog.text


@pytest.mark.parametrize(
    "row",
    [
        at("We sat on the shore.", "shore"),
        at("We sat and slept.", "and"),
        at("A bank by the bank.", "the"),
        at("A tank by the bank.", "tank"),
        at("A bank.", "ank", word=""),
    ],
)
def test_a_position_that_cannot_be_mended_is_refused(row):
    with pytest.raises(InputError, match="line 4: the position gives .*correct the position, or mark the target"):
        read_dataset(uses_with(row))


def test_an_old_spelling_is_its_word(caplog):
    assert (read_dataset(uses_with(at("A banck, or bank.", "banck"))).uses[2].form, caplog.text) == ("banck", "")


def test_a_dwug_loses_a_use_without_its_word_and_that_uses_judgments(caplog):
    texts = {"a": "a plane", "b": "a glove", "c": "a plane too", "d": "a plane now"}
    uses = [("plane", name, text, "2:7") for name, text in texts.items()]
    table([("lemma", "identifier", "context", "indexes_target_token"), *uses], "plane/uses.csv")
    table([("identifier1", "identifier2", "judgment"), ("a", "b", 1), ("c", "d", 4)], "plane/judgments.csv")
    dataset = read_dataset(Path("plane"))
    assert [use.id for use in dataset.uses] == ["a", "c", "d"]
    assert [(left.id, right.id, gold) for left, right, gold in dataset.pairs()] == [("c", "d", 4)]
    assert "line 3: the position gives 'glove', which is no known form of 'plane'; the row is left out" in caplog.text


def test_wic_loses_a_row_without_its_word_and_the_rest_keep_their_gold():
    words = ["bank", "glove", "banks", "bank's", "banking"]
    path = table([("bank", "N", "1-1", f"The {word} .", "A bank .") for word in words], "dev.data.txt")
    Path("dev.gold.txt").write_text("T\nT\nF\nT\nF\n")
    dataset = read_dataset(path)
    assert (forms(dataset)[::2], golds(dataset)) == (["bank", "banks", "bank's", "banking"], [1, 0, 1, 0])
    for sims in ([9, 0, 1, 8, 2], [9, 1, 8, 2]):
        assert [row["value"] for row in evaluate(sims, path) if row["metric"] == "auc"] == [1]


def rated(header, *ratings, **options):
    rows = [f"{','.join(pair)},{cells}" for pair, cells in zip(PAIRS, ratings, strict=False)]
    Path("a.csv").write_text("\n".join([f"context1,context2,{header}", *rows]))
    return golds(read_source(Source(Path("a.csv"), "a", **options)))


@pytest.mark.parametrize(
    "lines",
    [
        ("sim", "7,5"),
        ("sim,", "7,5"),
        ("sim,note", "7,5"),
        ("sim,n", "7,5,"),
        ("sim,trial", "7,5", "3,25"),
        ("sim,trial", "7,3333333", "3,25"),
        ("sim,condition", "7.5,control", "3,25"),
        ("label,trial", "7,5"),
    ],
)
def test_a_decimal_comma_among_commas_is_refused(lines):
    with pytest.raises(InputError, match="decimal comma"):
        rated(*lines)


@pytest.mark.parametrize("lines", [("R1,R2", "7,5,"), ("R1,R2", "7,5", "3")])
def test_a_decimal_comma_is_refused_among_raters_too(lines):
    with pytest.raises(InputError, match="decimal comma"):
        rated(*lines, columns={"sim": ["R1", "R2"]})


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (("sim,year", "7,1999", "3,2020"), [7, 3]),
        (("sim,trial", "7,1", "3,2", "4,3"), [7, 3, 4]),
        (("sim,raters", "7,12", "3.5,12"), [7, 3.5]),
        (("sim,raters", "7,12", '"3,5",12'), [7, 3.5]),
        (("sim,sd", "7,0", "3,0.5"), [7, 3]),
    ],
)
def test_whole_ratings_beside_other_numbers_are_read(lines, expected):
    assert rated(*lines) == expected


def test_naming_the_ratings_says_that_they_are_whole():
    with pytest.raises(InputError, match="If not, pass --column sim=label"):
        rated("label,subject", "7,5")
    assert rated("label,subject", "7,5", columns={"sim": ["label"]}) == [7]


FOREIGN = {
    "sl": "Naša <b>hiša</b> stoji ob reki, kjer se otroci vsako poletje kopajo, ko je toplo.",
    "de": "Die <b>Bank</b> am Ufer ist frisch gestrichen, und niemand darf sich setzen.",
    "fr": "La <b>banque</b> est une institution importante pour les entreprises de la région.",
    "nl": "De <b>bank</b> in het park is nat, want het heeft de hele nacht geregend.",
    "ru": "Этот <b>банк</b> закрыт.",
}


@pytest.mark.parametrize("lang", FOREIGN)
def test_a_table_in_another_language_is_not_taken_for_english(lang):
    path = table([["context"], [FOREIGN[lang]]])
    with pytest.raises(InputError, match="would be read as English, but .* Name its language with --lang"):
        read_dataset(path)
    assert read_dataset(path, lang="en").lang == "en"


def test_either_side_of_a_pair_may_be_in_another_language():
    english = "The <b>bank</b> of the river has been washed away, and nobody is allowed to walk along it any more."
    with pytest.raises(InputError, match="would be read as English"):
        read_dataset(table([("context1", "context2"), (english, FOREIGN["de"])]))


@pytest.mark.parametrize(
    "texts",
    [
        ["<b>bank</b>"],
        ["river <b>bank</b>", "car <b>pool</b>", "hat <b>pin</b>", "die <b>cast</b>", "war <b>den</b>"],
        ["The slithy wug <b>gorped</b> a blicket in the dax, and the toma was fepping."],
        ["Oluwaseun <b>greeted</b> Xiaoming.", "Priyanka <b>thanked</b> Tomasz.", "Wugs <b>blick</b> daxes."],
        ["omg lol ur <b>bank</b> is sooo slowww smh tbh"],
        ["She ordered chili con <b>carne</b> and pie à la mode in Los Angeles."],
        ["Whan that Aprille with his <b>shoures</b> soote the droghte of March hath perced to the roote"],
    ],
)
def test_odd_english_is_not_refused(texts):
    assert read_dataset(table([["context"], *([text] for text in texts)])).lang == "en"


def test_english_is_not_taken_for_the_language_that_its_name_ends_in():
    text = (
        "It was <b>raining</b> when we left the house, and none of us had thought to bring a coat or even an old hat."
    )
    with pytest.raises(InputError, match="would be read as 'it', for the end of its name"):
        read_dataset(table([["context"], [text]], "dummy_it.tsv"))


@pytest.mark.parametrize(("lang", "warns"), [("en", True), ("sl", False)])
def test_a_stated_language_that_is_plainly_wrong_gets_a_warning(lang, warns, caplog):
    caplog.set_level("INFO")
    warn_of_another_language("file", read_dataset(table([["context"], [FOREIGN["sl"]]]), lang=lang))
    assert f"is read as '{lang}', because --lang says" in caplog.text
    assert ("Name its own with --lang" in caplog.text) == warns


def test_a_corpus_is_judged_by_all_of_it():
    german = "Die Bank am Ufer ist frisch gestrichen, und niemand darf sich setzen.\n\n" * 500
    folder = write_corpus({"a.txt": german})
    with pytest.raises(InputError, match="would be read as English, but .* those of 'de'"):
        read(folder, "bank")
    assert read(folder, "Bank", lang="de").found == {"Bank": 500}
    write_corpus({"b.txt": "We sat on the shore of the river, and did not move all day.\n\n" * 2000})
    assert read(folder, "shore").found == {"shore": 2000}
