import csv
import io
import json
from pathlib import Path

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ctxsim.indexer.tables import input_files, read_dataset
from ctxsim.indexer.tables.columns import BadRow
from ctxsim.indexer.tables.spans import parse_marks
from ctxsim.query import InputError
from ctxsim.query.records.datasets import Pair
from ctxsim.query.records.uses import Word
from tests.support import ONE_SLOT, write_table

TABLE = [
    ["word1", "word2", "context1", "context2", "sim1", "sim2"],
    [
        "car",
        "bus",
        '"Hi", said the <strong>bus</strong>; a café <strong>cars</strong>',
        "<b>car</b>, <b>bus</b>",
        "1.5",
        "7",
    ],
    ["cat", "dog", "a cat, <b>cat</b> and <b>dog</b>", 'the "<b>dogs</b>" and <b>cats</b>', "0.25", ""],
]
SCWS = [[1, "go", "v", "Rome", "n", '" we <b> went </b> home', "in <b> Rome </b> .", 2.5, *range(10)]]
WIC = [["run", "V", "1-0", "They ran home .", "Run , run !"], ["bank", "N", "0-1", "Banks fail .", "A bank ."]]


def delimited(rows, delimiter=",", **options):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter, **options).writerows(rows)
    return out.getvalue()


def unquoted(rows):
    return "".join("\t".join(map(str, row)) + "\n" for row in rows)


def workbook(rows):
    book, out = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(out)
    return out.getvalue()


def slots(content, name="file.csv", **options):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    pairs = read_dataset(Path(name), **options).pairs()
    return [Pair(left._replace(line=0), right._replace(line=0), gold) for left, right, gold in pairs]


SAVED = {
    "comma": delimited,
    "all quoted": lambda rows: delimited(rows, "\t", quoting=csv.QUOTE_ALL),
    "semicolon and decimal comma": lambda rows: delimited(
        [[str(c).replace(".5", ",5").replace(".25", ",25") for c in row] for row in rows], ";"
    ),
    "bom": lambda rows: unquoted(rows).encode("utf-8-sig"),
    "utf-16": lambda rows: unquoted(rows).encode("utf-16"),
    "code page": lambda rows: delimited(rows).encode("cp1252"),
    "carriage returns": lambda rows: unquoted(rows).replace("\n", "\r"),
    "title and blank rows": lambda rows: "My data\n\n" + unquoted(rows).replace("\n", "\n\t\t\n"),
    "workbook": workbook,
}
WITH_HEADER = {
    "header case": lambda rows: delimited([[f" {name[:-1].upper()} {name[-1]}" for name in rows[0]], *rows[1:]]),
    "columns moved and added": lambda rows: delimited([["note", *row[::-1]] for row in rows]),
    "json lines": lambda rows: "\n".join(json.dumps(dict(zip(rows[0], row, strict=True))) for row in rows[1:]),
}


def test_targets_are_where_their_marks_are_and_word1_is_found_by_its_lemma():
    found = slots(unquoted(TABLE))
    assert [(slot.left.form, slot.right.form, slot.gold) for slot in found] == [
        ("cars", "bus", 1.5),
        ("car", "bus", 7),
        ("cat", "dog", 0.25),
        ("cats", "dogs", None),
    ]
    assert (found[2].left.text, found[2].left.span) == ("a cat, cat and dog", (7, 10))


def test_the_inflected_columns_decide_before_the_lemmas():
    header = ["word1", "word2", "context1", "context2", "word1_context1", "word2_context1"]
    row = ["go", "wend", "<b>goes</b> <b>went</b>", "<b>go</b> <b>wend</b>", "went", "goes"]
    assert slots(unquoted([header, row]))[0].left.form == "went"


@pytest.mark.parametrize(
    ("rows", "way"),
    [*((rows, way) for rows in (TABLE, SCWS, WIC) for way in SAVED), *((TABLE, way) for way in WITH_HEADER)],
)
def test_a_table_saved_another_way_reads_the_same(rows, way):
    assert slots((SAVED | WITH_HEADER)[way](rows)) == slots(unquoted(rows))


def test_scws_has_parts_of_speech_and_bare_quotes():
    [(first, second, gold)] = slots(unquoted(SCWS))
    assert (first.text, first.form, first.word, second.word, gold) == (
        '" we went home',
        "went",
        Word("go", "v"),
        Word("Rome", "n"),
        2.5,
    )


def test_wic_with_its_gold_beside_it():
    Path("dev.gold.txt").write_text("F\nT\n")
    assert [(one.form, other.span, gold) for one, other, gold in slots(unquoted(WIC), "dev.data.txt")] == [
        ("ran", (0, 3), 0),
        ("Banks", (2, 6), 1),
    ]


def test_dwug_takes_the_mean_judgment_without_cannot_decide(tmp_path):
    uses = [
        ("lemma", "identifier", "context", "indexes_target_token"),
        *(("plane_nn", name, f"{name} plane", "2:7") for name in "abc"),
    ]
    judgments = [("identifier1", "identifier2", "judgment"), ("a", "b", 4), ("b", "a", 1), ("a", "b", 0), ("a", "c", 0)]
    write_table(tmp_path / "judgments.csv", judgments)
    found = slots(unquoted(uses), "uses.csv")
    assert [(slot.right.text, slot.right.form, slot.gold) for slot in found] == [
        ("b plane", "plane", 2.5),
        ("c plane", "plane", None),
    ]
    assert found[0].left.word == Word("plane", "n")


def test_all_bad_rows_are_reported_at_once():
    faults = {
        "a missing mark": "none",
        "an unclosed <b>": "<b>open",
        "an extra mark": "<b>a</b> <b>b</b>",
        "an extra </b>": "<b>a</b> b</b>",
        "an empty target": "a <b> </b> b",
    }
    rows = [*ONE_SLOT, *((text, "<b>a</b>", 1) for text in faults.values()), ("<b>a</b>", "<b>a</b>", "high")]
    with pytest.raises(InputError) as raised:
        slots(unquoted(rows))
    for line, fault in enumerate(faults, 6):
        assert f"file.csv, line {line}: context1 has {fault}" in str(raised.value)
    assert "line 11: sim is 'high'" in str(raised.value)


def test_separate_gold_is_matched_by_order_and_must_be_as_long(tmp_path):
    bare, gold = unquoted([row[:4] for row in TABLE]), [("sim_context1", "sim_context2"), (1, 2), (3, 4)]
    assert [slot.gold for slot in slots(bare, gold=write_table(tmp_path / "gold.tsv", gold))] == [1, 2, 3, 4]
    with pytest.raises(InputError, match="1 rows of gold, .* 2 items"):
        slots(bare, gold=write_table(tmp_path / "gold.tsv", gold[:2]))
    with pytest.raises(InputError, match="one order"):
        slots(bare, gold=write_table(tmp_path / "gold.tsv", [TABLE[0], TABLE[2], TABLE[1]]))


@pytest.mark.parametrize(
    ("name", "lang", "expected"), [("a_hr.tsv", None, "hr"), ("a_hr.tsv", "fin", "fi"), ("with_id.tsv", None, "en")]
)
def test_the_language(tmp_path, name, lang, expected):
    assert read_dataset(write_table(tmp_path / name, ONE_SLOT), lang=lang).lang == expected


def test_limits_on_rows_and_files(tmp_path):
    with pytest.raises(InputError, match="line 6: the row is over the limit"):
        slots(unquoted([*ONE_SLOT, ["x" * 1_000_000]]))
    with (tmp_path / "huge.csv").open("wb") as sparse:
        sparse.truncate(input_files.LARGEST_FILE_BYTES + 1)
    with pytest.raises(InputError, match="512 MiB"):
        read_dataset(tmp_path / "huge.csv")


TEXT = st.text(st.characters(codec="utf-8", exclude_characters="<\r\x00"), max_size=20)
WITH_FILES = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@given(TEXT, TEXT.map(str.strip).filter(bool), TEXT)
def test_a_mark_spans_exactly_its_target(before, target, after):
    text, [span] = parse_marks(f"{before}<b>{target}</b>{after}")
    assert (text, text[slice(*span)], span[0]) == ((before + target + after).strip(), target, len(before.lstrip()))


@given(st.lists(st.sampled_from(["<b>", "</b>", "<strong>", "</STRONG>", "<", "a", " "])).map("".join))
def test_any_marking_gives_sound_spans_or_a_reason(marked):
    try:
        text, spans = parse_marks(marked)
    except BadRow as problem:
        assert ";" in str(problem)
    else:
        assert len(spans) == marked.count("</")
        assert all(text[start:end] == text[start:end].strip() != "" for start, end in spans)


@WITH_FILES
@given(st.lists(TEXT, min_size=1, max_size=4), st.sampled_from(",;\t"))
def test_any_text_survives_a_spreadsheets_quoting(texts, delimiter):
    rows = [ONE_SLOT[0], *((f"<b>a</b>{text}.", f".{text}<b>b</b>", 1) for text in texts)]
    assert [(slot.left.text, slot.right.text) for slot in slots(delimited(rows, delimiter))] == [
        (f"a{text}.", f".{text}b") for text in texts
    ]


@WITH_FILES
@given(st.integers(0, 250), st.binary(max_size=4), st.sampled_from([delimited, unquoted]))
def test_a_corrupted_file_is_read_or_refused_and_never_crashes(position, noise, save):
    content = save(TABLE).encode()
    try:
        assert all(
            slot.left.form and slot.right.form for slot in slots(content[:position] + noise + content[position + 2 :])
        )
    except InputError as error:
        assert "file.csv" in str(error)


def test_wic_tokens_may_be_parted_by_no_break_spaces():
    assert slots(unquoted(WIC).replace(" ", "\u00a0"))[1].left.form == "Banks"
