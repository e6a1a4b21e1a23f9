"""Markup is not language, and structure is kept. The texts are model-written."""

import json
from pathlib import Path

import pytest

from ctxsim.indexer import build
from ctxsim.indexer.corpus.formats.tagsets import part_of_speech
from ctxsim.indexer.tables import read_dataset
from ctxsim.query import InputError
from ctxsim.query.records.uses import marked
from tests.corpora import found, read, write_corpus

TEI = '<TEI xmlns="http://www.tei-c.org/ns/1.0" xml:id="t"><teiHeader>%s</teiHeader><text><body>%s</body></text></TEI>'


def uses_in(texts, *words, **options):
    return list(read(write_corpus(texts), *words, **options).uses)


def sentences(text, *words, name="a.txt", **options):
    return [use.text for use in read(write_corpus({name: text}) / name, *words, **options).uses]


CLEANED = {
    "A mill &amp; a pond &amp;amp; a weir&#33;": "A mill & a pond & a weir!",
    "The [old mill](https://x.org/mill_(old)) fell.": "The old mill fell.",
    "The mill is at https://x.org/mill?a=mill, or www.mill.de.": "The mill is at […], or […].",
    "Ask @mill @mill_2 or mill@x.org or r/mill of the mill.": "Ask […] or […] or […] of the mill.",
    "&gt; A <i>mill</i> of <a href='mill.html'>stone</a><br /><br />Yes.": "A mill of stone",
    "The mill of ████ burned.": "The mill of […] burned.",
}
UNTOUCHED = [
    "The mill and/or pond of Smith & Co, &c; at 5 < 6 > 4.",
    "The mill [sic](1) sold 3 @ 5s each, as recovery.gov and our/their books say.",
    "Awww.That mill <sighs> is AT&T's.",
]


@pytest.mark.parametrize("name", ["a.txt", "a.jsonl"])
def test_addresses_entities_and_tags_are_no_words(name):
    texts = [*CLEANED, *UNTOUCHED]
    content = "\n\n".join(texts if name == "a.txt" else (json.dumps({"text": text}) for text in texts))
    assert sentences(content, "mill", "amp", name=name) == [*CLEANED.values(), *UNTOUCHED]


def test_markdown_loses_its_front_matter_and_code():
    [use] = uses_in({"a.md": "---\ntitle: mill\n---\n\n```\nmill()\n```\n\nA mill. ![a mill](mill.png)"}, "mill")
    assert (use.text, use.line) == ("A mill.", 9)


def test_readings_and_notes_of_aozora_are_left_out_and_chinese_titles_are_not():
    legend = f"{'-' * 50}\n【テキスト中に現れる記号について】\n（例）学校《がっこう》\n{'-' * 50}\n"
    book = f"{legend}古い｜学校《がっこう》へ歩《ある》く。［＃「学校」に傍点］\n\n底本：学校の本"
    assert sentences(book, "学校", lang="ja") == ["古い学校へ歩く。"]
    assert sentences("他在学校读《红楼梦》。", "学校", lang="zh") == ["他在学校读《红楼梦》。"]


def test_a_cut_tweet_is_read_whole():
    whole = {"full_text": "We saw the millstone by the mill."}
    tweets = [
        {"text": "We saw the mill… https://t.co/a", "truncated": True, "extended_tweet": whole},
        {"text": "RT @ann: No more mill…", "retweeted_status": {"text": "No more millet at this mill."}},
        {"text": "They spent a mill… https://t.co/b", "truncated": True},
    ]
    assert found("\n".join(map(json.dumps, tweets)), "mill", name="a.jsonl") == [
        "We saw the millstone by the <b>mill</b>.",
        "No more millet at this <b>mill</b>.",
    ]


PAGES = [
    "The road ran down to the river, and there we saw that the old",
    "mill had lost its roof. It was a sad sight.",
    "We ate our bread under a tree, and asked a boy whose",
    "mill it was. He did not know.",
]


@pytest.mark.parametrize(
    "page",
    [
        "{n}   A MILL TOWN\n\n{text}\n\n\f",
        "A Mill Town\n{text}\n\n- {n} -\n\f",
        "{text}\n\nMill Reports, 1901, page {n}\n\f",
        "A MILL TOWN. {n}\n\n{text}\n\n",
    ],
)
def test_running_heads_are_left_out_and_sentences_cross_pages(page, caplog):
    book = "".join(page.format(n=n, text=text) for n, text in enumerate(PAGES, 98))
    uses = uses_in({"a.txt": book}, "mill")
    assert [use.text for use in uses] == [f"{PAGES[0]} mill had lost its roof.", f"{PAGES[2]} mill it was."]
    assert [book.split("\n")[use.line - 1].strip() for use in uses] == PAGES[::2]
    assert "not UTF-8" not in caplog.text


@pytest.mark.parametrize(
    "page",
    [
        "Sing of day {n},\nand the mill goes round\n\n\f",
        "We met on day {n}.\n\nThank the mill.\n\f",
        "Mill {n}\n\nIt was a fine day.\n\n",
        "Mill {n}\n\nIt was a fine day.\n\fIt went on.\n\f",
    ],
)
def test_refrains_and_headings_are_no_running_heads(page):
    assert len(found("".join(page.format(n=n) for n in range(1, 7)), "mill")) == 6


def test_texts_after_ids_are_documents():
    files = {
        "coca.txt": "Sample\n@@71 <h> News <p> The mill is n't @ @ @ @ @ far ( yet ) . <p> No .\n@@72 A mill , too .\n",
        "sitting.txt": "Monday\ns.u1\tThe mill [[Noise]] shut.\ns.u2\tWhich mill?\n",
        "tagged.txt": "9\t@@81\t\t\n9\tA\ta\tat1\n9\t@\t@\tii\n9\t@\t@\tii\n9\tmill\tmill\tnn1@\n9\t<p>\t<p>\tnull\n"
        "9\tGo\tgo\tvv0\n9\t@@82\t\t\n9\tMills\tmill\tnn2_vvz\n",
        "verses.txt": "1\tOne mill stood.\n2\tOne mill fell.\n",
        "x.txt": "1.\tWe have a mill there.\n2.\tWe had a mill too.\n",
    }
    assert [(use.id, use.text) for use in uses_in(files, "mill") if use.extra["file"] != "x.txt"] == [
        *[("71", "The mill isn't […] far (yet)."), ("72", "A mill, too."), ("s.u1", "The mill shut.")],
        *[("s.u2", "Which mill?"), ("81", "A […] mill"), ("82", "Mills")],
        *[(None, "One mill stood."), (None, "One mill fell.")],
    ]
    assert [use.id for use in read("corpus/x.txt", "mill").uses] == [None, None]


@pytest.mark.parametrize(
    ("cause", "text"),
    [
        ("subtitles", "7\n00:01:01,000 --> 00:01:03,000\nA mill."),
        ("subtitles", "WEBVTT\n\nA mill."),
        ("HTML", "<!DOCTYPE html>\n<p>A mill.</p>"),
        ("RTF", "{\\rtf1 A mill.}"),
        ("LaTeX", "% notes\n\\section{A mill}"),
        ("wiki markup", "A '''mill''' grinds [[Cereal|grain]]."),
        ("CHAT", "@UTF8\n@Begin\n*CHI:\tmill .\n"),
        ("TextGrid", 'File type = "ooTextFile"\ntext = "mill"'),
        ("trees", "( (S (NP (NN mill))))"),
        ("JSON", '{"body": "A mill."}'),
        ("a table", "year,text\n1900,A mill."),
        ("a table", "a\t1900\tWe saw a mill there.\nb\t1901\tWe saw no mill here."),
        ("a table", "ANN:\tWe saw a mill there.\nBO:\tWe saw no mill here."),
        ("XML", '<doc id="1" title="Mill">\nA mill stood there.\nIt was old.\n</doc>'),
    ],
)
def test_another_format_is_refused_by_name(cause, text):
    with pytest.raises(InputError, match=f"a.txt holds [^,]*{cause}"):
        uses_in({"a.txt": text, "b.txt": "A mill."}, "mill")


def test_a_folder_of_another_format_is_refused_by_name():
    with pytest.raises(InputError, match=r"corpus holds subtitles \(.srt\)"):
        uses_in({"film.srt": "A mill."}, "mill")


def test_prose_that_resembles_another_format_is_read():
    texts = ["Text\n\nA mill.", "Text, mill, pond\n", "\tWe saw a mill there.\n\tWe saw it no more.", "<p>A mill.</p>"]
    texts += ["At 10:30, 11:30 and noon the mill ran.", "<ann> the mill is shut", "Title\tThe tale of a mill"]
    assert len(uses_in({f"{n}.txt": text for n, text in enumerate(texts)}, "mill")) == len(texts)


def test_a_tag_that_is_in_doubt_or_unknown_keeps_its_token():
    assert set(map(part_of_speech, ["nn1_vv0", "nn2@", "NN;VV", "nn1%"])) == {"NOUN"}
    assert set(map(part_of_speech, ["n2", "j-vvn", "Somei", "AB"])) == {""}
    assert set(map(part_of_speech, ["appge", "ii21", "PPOSAT", "PRP$", "Pp3msn", "PRO:PER", "-LRB-", "$."])) == {"X"}
    tokens = [("Old", "old", "j"), ("milles", "mill", "n2"), ("broken", "broken|break", "vvn"), ("so", "so", "av")]
    body = "<s>{}</s>".format("".join(f'<w lemma="{lemma}" pos="{tag}">{form}</w>' for form, lemma, tag in tokens))
    assert {use.lemma for use in uses_in({"a.xml": TEI % ("", body)}, all_words=True, min_count=1)} == {
        *("old", "mill", "break")
    }


def test_a_vertical_files_header_names_its_fields():
    header = "<!-- #vrt positional-attributes: word lemma lemmacomp pos -->\n"
    text = header + "<sentence>\nTalot\ttalo\ttalo\tN\nkoirankoppi\tkoirankoppi\tkoira|koppi\tN\n</sentence>"
    assert read(write_corpus({"a.vrt": text}), "koira", "talo", lang="fi").found == {"koira": 0, "talo": 1}


@pytest.mark.parametrize("sentence", ["<s>\n{}</s>\n", "{}"])
def test_a_vertical_file_keeps_its_sentences_and_documents(sentence):
    tokens = sentence.format("An\tDT\ta\n<odd n=1>\nold\tJJ\told\n</odd>\nmill\tNN\tmill\n")
    letters = f"<box>\n<letter year=1801>\n{tokens}</letter>\n<letter year='1802'>\n{tokens}</letter>\n</box>"
    sitting = f'<text id="t" year="1900">\n<u who="Ann">\n{tokens}</u>\n<u who="Bo">\n{tokens}</u>\n</text>'
    uses = uses_in({"a.vrt": letters, "b.vrt": sitting}, "mill")
    assert {use.text for use in uses} == {"An old mill"}
    assert [(use.extra["document"], use.extra["year"], use.extra.get("who")) for use in uses] == [
        *[("a.vrt:1", "1801", None), ("a.vrt:2", "1802", None), ("b.vrt:1", "1900", "Ann"), ("b.vrt:2", "1900", "Bo")]
    ]


def test_conllu_may_name_its_fields_and_clear_a_comment():
    sentence = "mill\t1\tNOUN\tMills\n\n"
    text = f"# global.columns = LEMMA ID UPOS FORM\n# speaker = Ann\n{sentence}{sentence}# speaker =\n{sentence}"
    uses = uses_in({"a.conllup": text}, "mill", pos=["n"])
    assert [(use.form, use.extra.get("speaker")) for use in uses] == [("Mills", "Ann")] * 2 + [("Mills", None)]


def test_tei_keeps_each_sentence_whole_and_without_apparatus():
    bodies = [
        "<p>The <app> <rdg>mill</rdg> <rdg>hill</rdg> </app> fell.</p>",
        "<p>The <app><rdg>hill</rdg><wit>B</wit><lem>mill</lem></app> fell.</p>",
        "<p><w>The</w><w>mill</w><w>fell</w><pc>.</pc></p>",
        "<p>The<space/>mi<subst> <del>s</del> <add>l</add> </subst>l<index><term>Mills</term></index> fell.</p>",
        "<p>The <stage>sighs</stage> <odd>mill</odd> fell.</p>",
        "<s>The <list><item>mill</item></list> fell.</s>",
        "<closer><salute>The mill fell.</salute><signed>Ann</signed></closer>",
        f"<p>The {'<hi>' * 3000}mill{'</hi>' * 3000} fell.</p>",
    ]
    assert sentences(TEI % ("", "".join(bodies)), "mill", name="a.xml") == ["The mill fell."] * len(bodies)


def test_a_gap_shows_and_makes_no_other_word():
    body = '<p>The <gap extent="1 letter"><desc>•</desc></gap>ill was<gap unit="word"/>ill.</p>'
    assert found(TEI % ("", body), "ill", name="a.xml") == ["The ＿ill was […] <b>ill</b>."]


def test_a_texts_year_is_that_of_its_writing():
    source = "<fileDesc><sourceDesc><bibl><date>1975</date></bibl></sourceDesc></fileDesc>"
    written = {
        "a.xml": '<creation><date notBefore="1701" notAfter="1703"/></creation>',
        "b.xml": "<creation>In 1702</creation>",
        "c.xml": '<correspDesc><correspAction type="sent"><date when="1703-05-01"/></correspAction></correspDesc>',
        "d-1704.xml": "",
        "e-2020.xml": "",
    }
    files = {name: TEI % (f"{source}<profileDesc>{one}</profileDesc>", "<p>mill</p>") for name, one in written.items()}
    assert [use.extra["year"] for use in uses_in(files, "mill")] == ["1701", "1702", "1703", "1704", "1975"]


def test_a_speech_is_a_document_and_a_sheet_may_name_it_or_its_text():
    body = """<head>Mills</head><u xml:id="u1" who="#ann">A mill.</u><p>The mill bill.</p>
        <sp><speaker>Bo.</speaker><l>No mill.</l></sp>"""
    Path("sheet.csv").write_text("id,party\nu1,Whig\nt,none")
    uses = uses_in({"a.xml": TEI % ("", body)}, "mill", metadata="sheet.csv")
    assert [(use.text, use.id, use.extra.get("speaker"), use.extra["party"]) for use in uses] == [
        *[("Mills", "t", None, "none"), ("The mill bill.", "t", None, "none")],
        *[("A mill.", "u1", "ann", "Whig"), ("No mill.", "t.2", "Bo", "none")],
    ]


def test_entities_of_a_dtd_and_included_files():
    with_dtd = '<!DOCTYPE TEI SYSTEM "tei.dtd">' + TEI % ("", "<p>A caf&eacute; mill.</p>")
    root = '<teiCorpus xmlns:xi="http://www.w3.org/2001/XInclude"><teiHeader><xi:include href="people.xml"/>'
    root += '</teiHeader><xi:include href="parts/a.xml"/></teiCorpus>'
    assert [use.text for use in uses_in({"all.xml": root, "parts/a.xml": with_dtd}, "mill")] == ["A café mill."]
    with pytest.raises(InputError, match="takes in parts/a.xml by xi:include"):
        read("corpus/all.xml", "mill")
    with pytest.raises(InputError, match="an entity that ctxsim cannot look up.*&own;"):
        found(with_dtd.replace("eacute", "own"), "mill", name="b.xml")


def test_one_text_in_several_formats_is_read_once():
    plain, tei, tagged = "A mill.", TEI % ("", "<p>A mill.</p>"), "<s>\nmill\tNN\tmill\n</s>"
    files = {"a.txt": plain, "a.xml": tei, "a.ana.xml": tei, "set.txt/b.txt": plain, "set.TEI/b.xml": tei}
    files |= {"c.vert": tagged, "c.xml": tei, "news/d.txt": plain, "novels/d.xml": tei}
    read_once = ["a.ana.xml", "c.vert", "news/d.txt", "novels/d.xml", "set.TEI/b.xml"]
    assert [use.extra["file"] for use in uses_in(files, "mill")] == read_once


@pytest.mark.parametrize("width", [1, 2])
@pytest.mark.parametrize("emoji", [1, 5])
def test_offsets_may_count_an_emoji_as_one_character_or_two(width, emoji):
    start = 6 + emoji * width
    Path("a.csv").write_text(f"text,start,end\nA mill.,2,6\n{'🌾' * emoji} This mill runs,{start},{start + 4}", "utf-8")
    assert list(map(marked, read_dataset(Path("a.csv")).uses))[1].endswith("This <b>mill</b> runs")


SPEECHES = {"45/IRL_45_1990.txt": "A mill.", "46/IRL_46_1991.txt": "No mill.", "46/KEN_46_1991.txt": "My mill."}


def test_file_names_make_columns_that_a_sheet_joins_and_later_builds_keep(cli, runner, models):
    folder = write_corpus(SPEECHES)
    Path("sheet.csv").write_text("region,Country\nEurope,IRL\nAfrica,KEN")
    options = ["--word", "mill", "--model", models["bert"], "--senses", "0", "--metadata", "sheet.csv"]
    assert cli("index", "build", folder, *options, "--file-names", "{country}_{session}_{year}").status == 0
    write_corpus({"KEN_47_1992.txt": "One mill."})
    query = "SELECT DISTINCT extra['region'], extra['country'], extra['session'] FROM uses ORDER BY ALL"
    assert build(folder, senses=0).sql(query).fetchall() == [
        *[("Africa", "KEN", "46"), ("Africa", "KEN", "47"), ("Europe", "IRL", "45"), ("Europe", "IRL", "46")]
    ]


def test_a_sheet_is_joined_on_all_the_parts_of_names_that_it_has():
    Path("sheet.csv").write_text("year,country,speaker\n1990,IRL,Ann\n1991,IRL,Bo\n1991,KEN,Cy")
    uses = uses_in(SPEECHES, "mill", file_names="{session}/{country}_{}_{year}.txt", metadata="sheet.csv")
    assert [(use.extra["session"], use.extra["speaker"]) for use in uses] == [("45", "Ann"), ("46", "Bo"), ("46", "Cy")]


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("{country}-{year}", "does not fit 3 of the 3 files: 45/IRL_45_1990.txt.* Write a pattern"),
        ("IRL_{session}_{year}", "does not fit 1 of the 3 files: 46/KEN_46_1991.txt. Rename those"),
        ("{country}_{rest}", "several ways"),
        ("country_year", "in braces"),
        ("{a}_{a}_{year}", "each once"),
    ],
)
def test_a_pattern_that_does_not_fit_is_refused(pattern, cause):
    with pytest.raises(InputError, match=cause):
        uses_in(SPEECHES, "mill", file_names=pattern)
