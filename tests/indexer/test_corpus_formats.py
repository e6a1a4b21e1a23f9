"""Corpora as they come: tagged, marked up, packed, and with a sheet of metadata."""

import gzip
import shutil
import zipfile
from collections import Counter
from pathlib import Path

import duckdb
import openpyxl
import pandas as pd
import pytest

from ctxsim.indexer import build
from ctxsim.indexer.corpus.formats.tagsets import part_of_speech
from ctxsim.indexer.corpus.years import years_of
from ctxsim.indexer.tables import input_files, read_dataset
from ctxsim.query import InputError
from ctxsim.query.records.uses import marked
from tests.corpora import found, read, write_corpus
from tests.support import public_data

# One sentence, with Penn's and the universal tags.
TOKENS = [
    *[("The", "the", "DT", "DET"), ("mills", "mill", "NNS", "NOUN"), ("did", "do", "VBD", "AUX")],
    *[("n't", "not", "RB", "PART"), ("mill", "mill", "VB", "VERB"), ("corn", "corn", "NN", "NOUN")],
    (".", ".", ".", "PUNCT"),
]
MILLS = [("The <b>mills</b> didn't mill corn.", "n"), ("The mills didn't <b>mill</b> corn.", "v")]


def each(pattern, between="\n"):
    return between.join(pattern.format(*token, n=n) for n, token in enumerate(TOKENS, 1))


CONLLU = each("{n}\t{0}\t{1}\t{3}\t{2}\t_\t0\tdep\t_\t_")
HEADER = """<teiHeader><fileDesc><titleStmt><title>A mill</title><author>N. N.</author></titleStmt>
<publicationStmt><date>2020</date></publicationStmt><sourceDesc><bibl><date when="1850-01-02"/></bibl></sourceDesc>
</fileDesc></teiHeader>"""
TEI = f'<?xml version="1.0"?><TEI xmlns="http://www.tei-c.org/ns/1.0">{HEADER}<text><body>%s</body></text></TEI>'
TAGGED = {
    "conllu": f"# newdoc id = d\n# year = 1850\n{CONLLU}\n",
    "treetagger": '<text id="d" year="1850">\n<s>\n' + each("{0}\t{2}\t{1}") + "\n</s>\n</text>\n",
    "parlamint": "<speech year='1850'>\n<s>\n" + each("{0}\t{0}\t{1}\t{3}\t-\ttok{n}") + "\n</s>\n</speech>",
    "numbered": each("{n}\t{0}\t{1}\t{2}"),
    "lempos": each("{0}\t{2}\t{1}-x"),
    "slashes": each("{0}/{2}", " "),
    "brown": each("{0}/{2}", " ").lower().replace("the/", "The/"),
    "underscores": each("{0}_{2}_{1}", " "),
    "tei": TEI % ("<p><s>" + each('<w pos="{3}" lemma="{1}">{0}</w>') + "</s></p>"),
}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("kind", TAGGED)
def test_a_tagged_file_gives_clean_text_and_its_own_parts_of_speech(kind, newline):
    uses = read(write_corpus({"a.txt": TAGGED[kind]}, "utf-8-sig", newline), "mill").uses
    assert [(marked(use), use.word.pos) for use in uses] == MILLS
    assert uses[0].extra.get("year") == ("1850" if "1850" in TAGGED[kind] else None)


def test_a_files_own_lemma_beats_the_dictionary_and_pos_keeps_one_part_of_speech():
    text = "<s>\nI\tPP\tI\nsaw\tVVP\tsaw\nwood\tNN\twood\n</s>\n<s>\nI\tPP\tI\nsaw\tVVD\tsee\n<g/>\nit\tPP\tit\n</s>"
    assert (found(text, "see"), found(text, "saw")) == (["I <b>saw</b>it"], ["I <b>saw</b> wood"])
    assert found(TAGGED["conllu"], "mill", pos=["v"]) == [MILLS[1][0]]


def test_the_fields_of_a_vertical_file_can_be_numbered():
    text = "geht\tVVFIN\tlaufen\n"
    assert found(text, "laufen", lang="de", columns={"word": ["3"]}) == ["<b>geht</b>"]
    with pytest.raises(InputError, match="3 fields"):
        found(text, "laufen", columns={"word": ["lemma"]})


def test_text_that_only_resembles_a_format_is_plain():
    assert found("The root is <TEI>, a mill and/or not.", "mill") == ["The root is <TEI>, a <b>mill</b> and/or not."]
    assert len(found("1\t他回家。\n2\t我也回家。", "回家", lang="zh")) == 2


def test_tags_of_the_common_sets():
    expected = {"NOUN": "NNS nn-tl NN1 Ncmsn", "PROPN": "NP0 NE NNP Npfsn", "VERB": "VVD VVFIN vbg Vmr3s"}
    expected |= {"ADJ": "JJR AJ0 ADJA Agpmsn", "ADV": "RB AV0 Rgp", "AUX": "MD VAFIN Va-r3s", "X": "DT IN Sl ."}
    assert {name: set(map(part_of_speech, tags.split())) for name, tags in expected.items()} == {
        name: {name} for name in expected
    }


@pytest.mark.parametrize("lang", ["en", "de", "zh"])
def test_a_treebank_gives_exactly_its_gold_uses(lang):
    path = public_data(f"ud/{lang}_pud.conllu.gz")
    rows = [line.split("\t") for line in gzip.decompress(path.read_bytes()).decode().splitlines()]
    lemmas = dict.fromkeys(row[2] for row in rows if row[0].isdigit() and row[2].isalpha())
    spellings = Counter(map(str.lower, lemmas))
    words = [lemma for lemma in lemmas if spellings[lemma.lower()] == 1][:600]
    gold = Counter((row[2], row[1]) for row in rows if row[0].isdigit() and row[2] in words and row[3] == "NOUN")
    names = Counter((row[2], row[1]) for row in rows if row[0].isdigit() and row[2] in words and row[3] == "PROPN")
    uses = Counter((use.lemma, use.form) for use in read(path, *words, lang=lang, pos=["n"]).uses)
    assert gold <= uses <= gold + names
    assert all(name in uses for name in names if name[0] not in {lemma for lemma, _ in gold} and name[0].istitle())


def test_a_broken_treebank_is_refused_by_line():
    with pytest.raises(InputError, match="line 3: a token of CoNLL-U has ten fields"):
        found(CONLLU.replace("\tVBD", ""), "mill")


def test_tei_gives_its_text_and_neither_its_header_nor_its_notes():
    body = """<div><head>The mill</head><p>A <hi>mi</hi>ll <note>A mill is a building.</note>stood by the wind<lb
        break="no"/>mill and <choice><sic>teh</sic><corr>the</corr></choice> pond.<fw>mill 12</fw></p></div>"""
    uses = read(write_corpus({"a.xml": TEI % body, "a.txt": "mill", "other.xml": "<a>mill</a>"}), "mill").uses
    assert list(map(marked, uses)) == ["The <b>mill</b>", "A <b>mill</b> stood by the windmill and the pond."]
    assert uses[0].extra == {"file": "a.xml", "title": "A mill", "author": "N. N.", "year": "1850"}
    for text, cause in ((TEI % "<p>", "not well-formed"), ("<a>mill</a>", "neither TEI")):
        with pytest.raises(InputError, match=cause):
            found(text, "mill", name="b.xml")


def test_real_novels_in_tei_have_no_word_of_their_headers():
    dataset = read(public_data("tei"), "zenodo", "slander", "twin")
    assert dataset.found["zenodo"] == 0
    assert {(use.lemma, use.extra["year"]) for use in dataset.uses} >= {("slander", "1887"), ("twin", "1844")}


def test_archives_give_what_their_folder_does():
    texts = {"1801.txt": "The power grew.", "b/1902.conllu": CONLLU.replace("mill", "power"), "README.md": "power"}
    folder = write_corpus(texts)
    with zipfile.ZipFile("corpus.zip", "w") as archive:
        for name, text in (texts | {"__MACOSX/._1801.txt": "power"}).items():
            archive.writestr(name, text)
    plain = read(folder, "power").uses
    assert (len(plain), read("corpus.zip", "power").uses) == (3, plain)
    Path("zips").mkdir()
    for place in ("zips", folder):
        shutil.copy("corpus.zip", place)
    assert [use.extra["file"] for use in read("zips", "power").uses][0] == "corpus.zip/1801.txt"
    for path in [folder / name for name in texts]:
        path.with_name(f"{path.name}.gz").write_bytes(gzip.compress(path.read_bytes()))
    assert read(folder, "power").uses == plain
    for name in texts:
        (folder / name).unlink()
    assert [(marked(use), use.extra["year"]) for use in read(folder, "power").uses] == [
        (marked(use), use.extra["year"]) for use in plain
    ]


@pytest.mark.parametrize("name", ["a.zip", "a.txt.gz"])
def test_an_archive_that_is_too_large_or_cut_short_is_refused(name, monkeypatch):
    with zipfile.ZipFile("a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.txt", "power " * 2000)
    Path("a.txt.gz").write_bytes(gzip.compress(b"power " * 2000))
    monkeypatch.setattr(input_files, "LARGEST_UNPACKED_BYTES", 10_000)
    with pytest.raises(InputError, match="unpacks to more than the limit"):
        read(name)
    Path(name).write_bytes(Path(name).read_bytes()[:20])
    with pytest.raises(InputError, match="Cannot unpack"):
        read(name)


def test_a_readme_is_no_corpus_and_a_linked_folder_is_part_of_one():
    folder = write_corpus({"README.md": "power", "a.csv": "text\nThe power grew."})
    (folder / "linked").symlink_to(write_corpus({"b.csv": "text\nNo power."}, folder="elsewhere").absolute())
    (folder / "loop").symlink_to(folder.absolute())
    assert [use.extra["file"] for use in read(folder, "power").uses] == ["a.csv", "linked/b.csv"]


def test_a_licence_is_no_part_of_a_book():
    book = (
        "Any power.\n*** START OF THE PROJECT GUTENBERG EBOOK X ***\nMy power.\n*** END OF THE PROJECT GUTENBERG\npower"
    )
    assert [(use.text, use.line) for use in read(write_corpus({"a.txt": book}), "power").uses] == [("My power.", 3)]


YEARS = {"1850/letter_1023.txt": "1850", "1900-1949/1925/a.txt": "1925", "fic_1817_8554.txt": "1817"}
YEARS |= {"2004-05-17.txt": "2004", "1900/1905-a.txt": "1905", "set-2019/1789-a.txt": "1789", "1990s/1994.txt": "1994"}
YEARS |= {"1800-0.txt": "1800", "1800-1.txt": "1800"}
YEARS |= dict.fromkeys(["1342-0.txt", "pg1661.txt", "1810-1860/a.txt", "a_1204_1995.txt", "1850/a_1851.txt"])


def test_a_path_gives_a_year_only_where_it_is_sure(caplog):
    assert years_of(YEARS) == YEARS
    numbered = {f"fic_1817_{number}.txt": "1817" for number in (7, 88, 1554, 8554)}
    numbered |= {f"letter{number}.txt": None for number in range(990, 1010)}
    assert years_of(numbered) == numbered
    read(write_corpus(dict.fromkeys(YEARS, "power")), "power")
    assert "5 files get no year" in caplog.text
    assert "--metadata" in caplog.text


def test_the_advice_on_encodings_works(caplog):
    text = "Die Tür ist groß. Über die Türen geht er.\n"
    write_corpus({"old.txt": text}, "cp1252")
    folder = write_corpus({"new.txt": text})
    assert read(folder, "Tür", lang="de").found == {"Tür": 4}
    assert "old.txt is not UTF-8, and was read as cp1252. If 'Tür' looks wrong" in caplog.text
    Path("dos.txt").write_text(text, "cp850")
    assert read("dos.txt", "Tür", lang="de", encoding="cp850").found == {"Tür": 2}
    Path("a.txt").write_bytes(text.encode() * 2000 + b"Die Wand \x96 nicht.")
    with pytest.raises(InputError, match="line 2001: this is not utf-8"):
        read("a.txt", "Tür", lang="de", encoding="utf-8")
    read("a.txt", "Wand", lang="de")
    assert "a.txt is not UTF-8, and was read as" in caplog.text


@pytest.mark.parametrize(
    ("lang", "encoding", "word", "text"),
    [
        ("ko", "cp949", "은행", "나는 어제 은행 앞에서 친구를 만났습니다. 날씨가 아주 좋았습니다."),
        ("zh", "cp950", "銀行", "我昨天在銀行前面遇到了一位朋友。天氣非常好，我們一起吃飯。"),
        ("vi", "cp1258", "đi", "Hôm qua tôi đi ra ngân hàng và mua đươc ba cái bánh."),
    ],
)
def test_east_asian_code_pages(lang, encoding, word, text):
    assert read(write_corpus({"a.txt": text}, encoding), word, lang=lang).uses[0].text in text


def test_excels_escapes_and_binary_parquet_are_text():
    book = openpyxl.Workbook()
    for row in (["text"], ["The café's_x000D_\npower grew."]):
        book.active.append(row)
    book.save("a.xlsx")
    duckdb.sql("COPY (SELECT encode('The café''s power grew.') AS text) TO 'a.parquet'")
    assert [read(name, "power").uses.texts for name in ("a.xlsx", "a.parquet")] == [["The café's power grew."]] * 2


@pytest.mark.parametrize(
    ("layout", "cause"),
    [
        ("Text\n{header}\n{row}", None),
        ("Source,text,\n\n{header}\n{row}", None),
        ("{header},more,,\n{row},x", None),
        ("{header}\n{row}\n{header}", "line 3: it repeats the header"),
        ("{header},{last}\n{row},x", "two columns named"),
        ("{header}\n{row},x\n{row},y", "these 2 rows"),
        ("{header}", "no rows"),
    ],
)
def test_tables_of_a_corpus_of_uses_and_of_pairs_follow_the_same_rules(layout, cause):
    for first, last in (("note", "text"), ("note", "context"), ("context1", "context2")):
        row = "1801,My <b>power</b>.,No <b>power</b>."
        Path("a.csv").write_text(layout.format(header=f"year,{first},{last}", row=row, last=last))
        reader = (lambda path: read(path, "power")) if last == "text" else read_dataset
        if cause:
            with pytest.raises(InputError, match=cause):
                reader(Path("a.csv"))
        else:
            assert reader(Path("a.csv")).uses[-1].form == "power"


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("header", [["text"], ["text", "note"], ["note", "text"]])
@pytest.mark.parametrize("text", ['"Power," she said', "My\npower.", "No; power,\nor, none", 'A "power"'])
def test_a_corpus_and_a_table_of_uses_read_quoted_cells_alike(delimiter, header, text):
    path = Path("a.tsv" if delimiter == "\t" else "a.csv")
    rows = pd.DataFrame({"text": [text], "note": ["a"]})[header]
    if len(header) == 1 and delimiter == ";":
        delimiter = ","
    rows.to_csv(path, sep=delimiter, index=False)
    assert read(path, "power").uses.texts == [text.replace("\n", " ")]
    rows.assign(text=f"{text} <b>now</b>").to_csv(path, sep=delimiter, index=False)
    assert read_dataset(path).uses.texts == [f"{text} now"]


def test_a_row_that_lost_a_cell_is_refused():
    with pytest.raises(InputError, match="line 3: it has 2 cells and the header has 3"):
        found("year,text,genre\n1801,My power.,news\nNo power.,news", "power", name="a.csv")


SPEECHES = {"a/1801_é.txt": "A power.", "a/1802.txt": "No power.", "b/1803.txt": "My power."}


@pytest.mark.parametrize("sheet", ["sheet.csv", "sheet.xlsx", "corpus/sheet.csv"])
def test_a_sheet_is_joined_by_file_name_and_says_what_is_unmatched(sheet, caplog):
    folder = write_corpus(SPEECHES)
    rows = pd.DataFrame(
        {"party": ["x", "y", "z"], "File name": ["A\\1801_e\u0301.TXT", "1802", "gone"], "Year": [1799, None, 1]}
    )
    rows.astype({"Year": "Int64"}).pipe(
        pd.DataFrame.to_csv if "csv" in sheet else pd.DataFrame.to_excel, sheet, index=False
    )
    uses = read(folder, "power", metadata=sheet).uses
    assert [(use.extra.get("party"), use.extra["year"]) for use in uses] == [
        ("x", "1799"),
        ("y", "1802"),
        (None, "1803"),
    ]
    assert "1 rows fit no document: gone" in caplog.text
    assert "no row for 1 documents: b/1803.txt" in caplog.text
    assert "left out" not in caplog.text


def test_a_sheet_gives_the_years_that_paths_do_not(caplog):
    Path("sheet.csv").write_text("File,YEAR\npg1661.txt,1892")
    uses = read(write_corpus({"1801.txt": "power", "pg1661.txt": "power"}), "power", metadata="sheet.csv").uses
    assert ([use.extra["year"] for use in uses], "no year" in caplog.text) == (["1801", "1892"], False)


def test_a_sheet_is_joined_by_id_or_by_a_shared_column():
    folder = write_corpus({"a.conllu": f"# newdoc id = d1\n# who = Ann\n{CONLLU}\n\n# newdoc id = d2\n{CONLLU}"})
    for content, expected in (("id,party\nd2,y\nd1,x", ["x", "y"]), ("who,party\nAnn,x", ["x", None])):
        Path("sheet.csv").write_text(content)
        assert [use.extra.get("party") for use in read(folder, "corn", metadata="sheet.csv").uses] == expected


@pytest.mark.parametrize(
    ("content", "cause"),
    [("file,party\n1802,x\n1802,y", "line 3: '1802' has an earlier row"), ("file,a\nb,c", "No row"), ("a", "no sheet")],
)
def test_a_sheet_that_cannot_be_joined(content, cause):
    Path("sheet.csv").write_text(content)
    with pytest.raises(InputError, match=cause):
        read(write_corpus(SPEECHES), "power", metadata="sheet.csv")


def test_queries_notice_an_edited_sheet_and_an_added_file(cli, runner, models):
    folder, query = write_corpus(SPEECHES), "SELECT DISTINCT extra['party'] FROM uses WHERE extra['year'] = '1802'"
    Path("sheet.csv").write_text("file,party\n1802,x")
    build(folder, words="power", metadata="sheet.csv", models=models["bert"], senses=0)
    write_corpus({"notes.pdf": ""})
    assert cli("sql", query).err == ""
    write_corpus({"1804.txt": "More power."})
    assert "1804.txt is new" in cli("sql", query).err
    Path("sheet.csv").write_text("file,party\n1802,yy")
    assert "sheet.csv has been edited" in cli("sql", query).err
    runner.reset()
    assert build(folder, senses=0).sql(query).fetchall() == [("yy",)]
    assert [target.text for target in runner.encoded] == ["More power."]
    frame = pd.DataFrame({"file": ["1802"], "party": ["z"]})
    assert build(folder, metadata=frame, senses=0).sql(query).fetchall() == [("z",)]
