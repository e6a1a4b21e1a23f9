"""Tables as researchers have them: their headers, no marks, several raters, and faults that must not pass silently."""

import csv
import json
from pathlib import Path

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont

from ctxsim.indexer.tables import read_source
from ctxsim.indexer.tables.columns import column_map
from ctxsim.indexer.tables.source import Source
from ctxsim.query import InputError
from tests.support import occurrences

RIVER, RATES = "We sat on the bank.", "Banks raise rates."
MARKED = "a <b>dog</b>", "a <b>cat</b>"
OFFSETS = ("word", "context1", "context2", "start1", "end1", "start2", "end2")


def save(rows, name="file.csv", encoding="utf-8", **dialect):
    with Path(name).open("w", newline="", encoding=encoding) as file:
        csv.writer(file, **dialect).writerows(rows)
    return Path(name)


def read(rows, columns=None, **options):
    path = rows if isinstance(rows, Path) else save(rows)
    return read_source(Source(path, path.stem, columns=column_map(columns), **options))


def forms(dataset):
    return [use.form for use in occurrences(dataset)]


def golds(dataset):
    return [slot.gold for slot in dataset.slots()]


def workbook(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save("file.xlsx")
    return Path("file.xlsx")


@pytest.mark.parametrize(
    ("lang", "word", "text", "form"),
    [
        ("en", "bank", "Banks fail.", "Banks"),
        ("en", "bank", "The banker left the embankment by the bank's door.", "bank"),
        ("en", "go", "She went home.", "went"),
        ("en", "break", "It broke.", "broke"),
        ("en", "give up", "He gave up, and gave the cup away.", "gave up"),
        ("en", "ice cream", "Two ice-creams, please.", "ice-creams"),
        ("en", "café", "At the cafe\u0301.", "cafe\u0301"),
        ("en", "C++", "I write C++ daily.", "C++"),
        ("sl", "hiša", "V hišah je toplo.", "hišah"),
        ("zh", "机制", "避险机制的作用", "机制"),
        ("ko", "은행", "그 은행 앞", "은행"),
    ],
)
def test_a_target_is_found_from_its_word(lang, word, text, form, caplog):
    [use] = read([("context", "word"), (text, word)], lang=lang).uses
    assert (use.form, use.lemma, caplog.text) == (form, word, "")


def test_a_word_that_is_absent_or_stands_twice_is_reported_with_the_way_to_settle_it():
    rows = [
        ("word", "context1", "context2"),
        ("bank", "The banker went bankrupt.", RATES),
        ("bank", RIVER, "A bank, two banks."),
    ]
    with pytest.raises(InputError) as raised:
        read(rows)
    assert "line 2: no form of 'bank' is found in context1; mark the target" in str(raised.value)
    assert "line 3: 'bank' stands 2 times in context2 ('bank', 'banks'); mark the one" in str(raised.value)
    assert forms(read([rows[0], ("bank", RIVER, "A bank, two <b>banks</b>.")])) == ["bank", "banks"]


def test_a_guess_is_never_silent(caplog):
    assert read([("context", "word"), ("Videl je stražarja.", "stražar")], lang="sl").uses[0].form == "stražarja"
    assert "line 2: 'stražarja' is taken for 'stražar' on its look alone" in caplog.text


def test_a_whole_sentence_in_bold_is_not_taken_silently(caplog):
    read([("context", "word"), (f"<b>{RIVER}</b>", "bank")])
    assert "line 2: the mark holds 'We sat on the bank.', which is more than 'bank'" in caplog.text


def test_spaces_that_were_put_around_cells_do_not_shift_offsets(caplog):
    rows = [[f" {cell} " for cell in row] for row in (OFFSETS, ("bank", RIVER, RATES, 14, 18, 0, 5))]
    assert (forms(read(save(rows, delimiter="\t"))), caplog.text) == (["bank", "Banks"], "")


def test_a_title_is_no_header_of_single_uses():
    assert forms(read([("Sentence",), ("context1", "context2"), MARKED])) == ["dog", "cat"]


def test_a_mark_comes_before_offsets_and_offsets_before_the_word():
    twice = "a bank, a bank"
    rows = [OFFSETS, ("bank", "a bank, a <b>bank</b>", twice, 2, 6, "10.0", 14), ("bank", RIVER, RATES, "", "", "", "")]
    assert [use.span for use in occurrences(read(rows))] == [(10, 14), (10, 14), (14, 18), (0, 5)]


@pytest.mark.parametrize("gold", [(), ("sim1", "sim2")])
def test_two_words_in_each_context_are_found_and_one_may_be_marked(gold, caplog):
    row = ("cat", "dog", "Dogs chase cats.", "A cat, a <b>cat</b> and a dog.", *range(len(gold)))
    dataset = read([("word1", "word2", "context1", "context2", *gold), row])
    assert [use.span for use in occurrences(dataset)] == [(11, 15), (0, 4), (9, 12), (19, 22)]
    assert ("compared within each" in caplog.text) == (not gold)


def test_two_words_in_two_contexts_are_one_slot():
    dataset = read([("word1", "word2", "context1", "context2"), ("cat", "dog", "Cats sleep.", "Dogs bark.")])
    assert forms(dataset) == ["Cats", "Dogs"]


def test_a_marked_form_gets_its_lemma_and_is_still_looked_up_as_it_stands():
    dataset = read([("context1", "context2"), ("<b>Geese</b> fly.", "He <b>gave up</b>.")])
    assert [(use.lemma, use.word.lemma) for use in dataset.uses] == [("goose", "geese"), ("give up", "gave up")]


def test_the_usual_headers_are_recognised():
    dataset = read([("idx", "Lemma", "Sentence 1", "sentence2", "label"), (7, "bank", RIVER, RATES, "T")])
    assert (forms(dataset), golds(dataset), dataset.items[0][2:]) == (["bank", "Banks"], [1], ("7", None))


def test_a_label_that_holds_no_ratings_is_just_a_column():
    dataset = read([("context1", "context2", "label"), (*MARKED, "control")])
    assert (golds(dataset), dataset.items[0].extra) == ([None], {"label": "control"})


def test_beside_marks_the_columns_target_and_tag_are_just_columns():
    dataset = read([("context1", "context2", "target", "tag"), (*MARKED, 1, 2)])
    assert (dataset.uses[0].lemma, golds(dataset), dataset.items[0].extra) == (
        "dog",
        [None],
        {"target": "1", "tag": "2"},
    )


def test_a_mapping_that_the_format_has_no_use_for_gets_a_warning(caplog):
    read([("context", "score"), (MARKED[0], 1)], {"sim": "score"})
    assert "has no column sim, so that --column is not used" in caplog.text


def test_headers_are_mapped_raters_averaged_and_the_rest_kept():
    rows = [
        ("No.", "Sentence A", "Sentence B", "word", "Target", "R1", "R2", "", "note", "note"),
        ("007", RIVER, RATES, "x", "bank", "1", "2,5", "stray", "a", "b"),
        ("008", RIVER, RATES, "y", "bank", "NA", "4", "", "", ""),
        ("009", RIVER, RATES, "z", "bank", "", "", "", "", ""),
    ]
    columns = {"id": "No.", "context1": "Sentence A", "context2": "sentence b", "word": "Target", "sim": ["R1", "R2"]}
    dataset = read(rows, columns)
    assert (golds(dataset), [item.id for item in dataset.items]) == ([1.75, 4, None], ["007", "008", "009"])
    expected = {"word": "x", "R1": "1", "R2": "2,5", "column 8": "stray", "note": "a", "note (10)": "b"}
    assert dataset.items[0].extra == expected


@pytest.mark.parametrize(
    ("columns", "said"),
    [
        ({"contxt1": "A"}, "Did you mean 'context1'"),
        ({"context1": ["A", "B"]}, "only ratings are averaged"),
        ({"context1": "A", "context2": "B", "sim": ["R1", "R9"]}, "no column 'R9'.*It has: A, B, R1"),
        ({"context1": "A", "context2": "C"}, "None is 'C'"),
    ],
)
def test_a_wrong_mapping_is_named(columns, said):
    with pytest.raises(InputError, match=said):
        read([("A", "B", "R1"), (*MARKED, 1)], columns)


@pytest.mark.parametrize("saved", [save, workbook, lambda rows: save([["Study 2"], [], *rows], delimiter=";")])
def test_a_table_that_is_not_understood_gets_options_that_work(saved):
    path = saved([("Item", "Sentence A", "Sentence B", "Noun", "Rater 1", "Rater 2"), (1, RIVER, RATES, "bank", 1, 2)])
    with pytest.raises(InputError, match="has the columns 'Item', 'Sentence A', 'Sentence B', 'Noun'") as raised:
        read(path)
    assert str(raised.value).splitlines()[-1].strip() == (
        "--column context1='Sentence A' --column context2='Sentence B' --column word=Noun "
        "--column sim='Rater 1' --column sim='Rater 2'"
    )


def test_bold_text_in_a_workbook_is_a_mark():
    bold, italic = InlineFont(b=True), InlineFont(i=True)
    one = CellRichText("A bank, a ", TextBlock(bold, "ba"), TextBlock(InlineFont(b=True, i=True), "nk "), "here.")
    other = CellRichText(TextBlock(bold, "Note: "), TextBlock(italic, "the "), "<b>cat</b>")
    dataset = read(workbook([("context1", "context2"), (one, other)]))
    assert [(use.text, use.span) for use in dataset.uses] == [
        ("A bank, a bank here.", (10, 14)),
        ("Note: the cat", (10, 13)),
    ]


def test_a_formula_without_a_value_is_an_error_only_where_it_is_needed():
    with pytest.raises(InputError, match="line 2: sim is a formula with no stored value"):
        read(workbook([("context1", "context2", "sim"), (*MARKED, "=1+1")]))
    assert golds(read(workbook([("context1", "context2", "sim", "z"), (*MARKED, 2, "=1+1")]))) == [2]


@pytest.mark.parametrize(
    ("tag", "pos"), [("NNPS", "n"), ("JJR", "a"), ("JJS", "a"), ("RBR", "r"), ("AUX", "v"), ("PRP$", ""), ("ADP", "")]
)
def test_every_penn_and_universal_tag_is_taken(tag, pos):
    assert read([("context", "pos"), (MARKED[0], tag)]).uses[0].word.pos == pos


@pytest.mark.parametrize(
    "text",
    ['"We sat on the bank."', "  on the bank", "one\r\ntwo\r\nthe bank", 'a "b" bank', "one\ntwo bank", "😀 bank"],
)
@pytest.mark.parametrize("delimiter", ",\t")
def test_offsets_count_the_cell_as_it_was_written(text, delimiter, caplog):
    start = text.index("bank")
    rows = [OFFSETS, ("bank", text, RATES, start, start + 4, 0, 5)]
    assert (read(save(rows, delimiter=delimiter)).uses[0][:3], caplog.text) == ((text, start, start + 4), "")
    if "\n" not in text:
        Path("plain.csv").write_text("".join(delimiter.join(map(str, row)) + "\n" for row in rows))
        assert (read(Path("plain.csv")).uses[0][:3], caplog.text) == ((text, start, start + 4), "")


@pytest.mark.parametrize("word", ["bank", ""])
@pytest.mark.parametrize("shift", [(1, 1), (-1, -1), (0, -1), (1, 0)])
def test_offsets_that_are_mostly_wrong_are_refused(word, shift):
    with pytest.raises(InputError, match="line 2: the position gives '.*count from 0"):
        read([OFFSETS, (word, RIVER, RIVER, 14 + shift[0], 18 + shift[1], 14, 18)])


WORDS = st.lists(st.sampled_from(["the", "we", '"so"', "é😀", "a,b", "x\ty", "of\n"]), max_size=6)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(WORDS, WORDS, st.sampled_from(",;\t"))
def test_marks_offsets_and_words_give_one_target(before, after, delimiter):
    head, tail = " ".join(["So", *before, ""]), " ".join(["", *after, "."])
    text, span = f"{head}banks{tail}", (len(head), len(head) + 5)
    rows = [
        ("context", "word", "start", "end"),
        (f"{head}<b>banks</b>{tail}", "", "", ""),
        (text, "", *span),
        (text, "bank", "", ""),
    ]
    uses = read(save(rows, delimiter=delimiter, quoting=csv.QUOTE_NONNUMERIC)).uses
    assert [(use.text, use.span, use.lemma) for use in uses] == [(text, span, "bank")] * 3


def test_ratings_under_another_header_are_not_passed_over_silently(caplog):
    assert golds(read([("context1", "context2", "year", "mean rating"), (*MARKED, 1999, 3)])) == [None]
    assert "found no gold" in caplog.text
    assert "--column sim='mean rating'" in caplog.text


def test_a_gold_file_may_be_from_pandas_have_raters_or_go_by_id():
    rows = [("id", "context1", "context2"), *((name, *MARKED) for name in "abc")]
    assert golds(read(rows, gold=save([["sim"], [1], [""], [3]], "gold.csv"))) == [1, None, 3]
    raters = save([("id", "x", "y"), ("c", 1, 2), ("a", 3, 5), ("b", "", "")], "gold.csv")
    assert golds(read(rows, {"sim": ["x", "y"]}, gold=raters)) == [4, None, 1.5]
    Path("gold.json").write_text(json.dumps([{"id": name, "tag": tag} for name, tag in zip("abx", "TFT", strict=True)]))
    with pytest.raises(InputError, match="no row for the id 'c'"):
        read(rows, gold=Path("gold.json"))


@pytest.mark.parametrize(
    ("text", "encoding", "lang"),
    [
        ("Moja <b>kuća</b> je žuta, a šuma je gusta.", "iso8859-2", "hr"),
        ("Naša <b>kuća</b> je žuta, a šuma već čeka Đuru.", "cp1250", "hr"),
        ("<b>čas</b>", "cp1250", "hr"),
        ("Bahçedeki <b>ağaç</b> bu yıl çok güzel çiçek açtı, değil mi?", "cp1254", "tr"),
        ("<b>à</b> £5 …", "cp1252", None),
        ("<b>书</b>", "gbk", "zh"),
        ("<b>šuma</b>", "utf-16-be", None),
        ("<b>šuma</b>", "utf-32", None),
        ("\x1b[0m <b>šuma</b>", "utf-8", None),
    ],
)
def test_bytes_become_the_text_that_was_saved(text, encoding, lang):
    [use] = read(save([["context"], [text]], encoding=encoding), lang=lang).uses
    assert use.text == text.replace("<b>", "").replace("</b>", "")


def test_a_named_encoding_overrules_the_guess(caplog):
    path = save([["context"], ["<b>ağaç</b>"]], encoding="cp1254")
    read(path, lang="tr")
    assert "If 'aðaç' looks wrong, pass --encoding" in caplog.text
    assert read(path, lang="tr", encoding="cp1254").uses[0].text == "ağaç"
    with pytest.raises(InputError, match="line 2: this is not utf-8 text"):
        read(path, encoding="utf-8")
    with pytest.raises(InputError, match="'ansi-x' is not an encoding"):
        read(path, encoding="ansi-x")
