import re
from pathlib import Path

import pytest
from selenium.webdriver.common.by import By

from ctxsim.indexer import build
from tests.cli.test_change import TURNS, write_turns
from tests.support import ONE_SLOT, write_speeches, write_table

MARKUP = "<script>document.title='run'</script><img src=x onerror=alert(1)> {{ 7*7 }} &amp;"


def opened(browser, path):
    """The page's text, once it is seen to have loaded whole, offline."""
    browser.get(Path(path).absolute().as_uri())
    widths = [image.get_property("naturalWidth") for image in browser.find_elements(By.TAG_NAME, "img")]
    assert min(widths) > 100
    assert (browser.title, browser.get_log("browser")) == ("ctxsim report", [])
    browser.execute_script("document.querySelectorAll('details').forEach((part) => (part.open = true))")
    captions = [image.get_attribute("alt") for image in browser.find_elements(By.TAG_NAME, "img")]
    return "\n".join([*captions, browser.find_element(By.TAG_NAME, "body").text])


def test_the_report_has_every_figure(index, models, browser):
    Path("mine.toml").write_text(f"[en]\nterms = [{{ model = '{models['bert']}', layer = 2 }}]")
    index.score(systems="mine.toml")
    index.report("report.html")
    text = opened(browser, "report.html")
    for caption in (
        "with intervals",
        "by layer and data set",
        "by K",
        "by R and F",
        "against gold",
        "worst misses",
        ".n.0",
    ):
        assert caption in text
    assert "published" not in text


@pytest.mark.parametrize("columns", [2, 3])
def test_markup_stays_text_with_and_without_gold(runner, models, tmp_path, browser, columns):
    rows = [ONE_SLOT[0], *((f"{one} {MARKUP}", other, sim) for one, other, sim in ONE_SLOT[1:])]
    index = build(write_table(tmp_path / "a.tsv", [row[:columns] for row in rows]), name=MARKUP, models=models["gpt2"])
    written = index.report("report.html", assets="assets")
    text = opened(browser, "report.html")
    assert f"barked. {MARKUP}" in text
    assert ("most similar pairs" if columns == 2 else "worst misses") in text
    assert {"bank", "automobile"} <= {mark.text for mark in browser.find_elements(By.TAG_NAME, "mark")}
    assert browser.find_elements(By.TAG_NAME, "script") == []
    assert set(written[1:]) == set(Path("assets").glob("[!.]*"))
    assert not any("<script" in path.read_text().replace("\\<", "") for path in written[1:])


@pytest.mark.parametrize(("kind", "start"), [("png", b"\x89PNG"), ("pdf", b"%PDF")])
def test_figures_and_tables_save_for_a_paper(index, kind, start):
    index.remove(dataset="example_en")
    index.report("report.html", assets="paper", figures=kind, tables="latex")
    assert Path(f"paper/layers-pairs.{kind}").read_bytes().startswith(start)
    assert Path("paper/best-layers.tex").read_text().startswith(r"\begin{tabular}")


def test_each_word_of_a_corpus_has_a_page(runner, models, browser):
    folder = write_speeches("speeches")
    (folder / "1990 <i>.txt").write_text(f"One light {MARKUP}")
    index = build(folder, words=["bank", "star", "light"], models=models["bert"], senses=0)
    index.report("report.html", splits=1900, assets="assets")
    text = opened(browser, "report.html")
    assert [link.text for link in browser.find_elements(By.TAG_NAME, "a")][:3] == [
        "Change in speeches, by year",
        "bank",
        "star",
    ]
    gained, lost = text.split("Gained in 1900-1990")[1].split("\nstar\n")[0].split("Lost since 1800-1899")
    assert ("lent" in gained, "river" in gained, "river" in lost, "lent" in lost) == (True, False, True, False)
    # The corpus's reader has dropped the picture, and resolved the entity.
    assert "One light <script>document.title='run'</script> {{ 7*7 }} & 1990 <i>.txt, sentence 1" in text
    assert all(
        part in Path("assets/clusters-speeches-bank.svg").read_text() for part in ("1800-1899 (10)", "per million")
    )


def test_systems_stand_down_and_data_sets_across_with_the_best_in_bold(index, models):
    for name, weight in (("mine", 1), ("reverse", -1)):
        term = f"{{ model = '{models['bert']}', layer = 2, weight = {weight} }}"
        Path(f"{name}.toml").write_text(f"[en]\nterms = [{term}]")
    index.score(systems=["mine.toml", "reverse.toml"])
    index.report("report.html", assets="paper")
    header, _, *rows = (line[2:-2].split(" | ") for line in Path("paper/systems.md").read_text().splitlines())
    assert header == ["system", "example_en, subtask1", "example_en, subtask2", "pairs, spearman"]
    query = "SELECT system, value FROM system_scores WHERE dataset = 'pairs' AND metric = 'spearman' ORDER BY system"
    expected = [
        [name, f"**{value:.3f}**" if value > 0 else f"{value:.3f}"] for name, value in index.sql(query).fetchall()
    ]
    assert [[row[0], row[3]] for row in rows] == expected
    assert "Cosine of the targets" in Path("paper/layers-pairs.svg").read_text()


def methods_of(index, **options):
    index.report("report.html", **options)
    return Path("report.html").read_text().partition('<section id="methods">')[2]


def test_the_methods_describe_and_cite_only_what_was_done(built, corpus):
    of_pairs, of_change = methods_of(built), methods_of(corpus, splits=1900, documents="file", min_uses=3)
    assert "The 30 items of example_en" in of_pairs and "Armendariz, C. S." in of_pairs
    tests = sum(row["p"] is not None for row in corpus.change(by="year", splits=1900, documents="file", min_uses=3))
    for words in (
        "by year (1800-1899, 1900-1980)",
        "at least 3 uses",
        "each file for one",
        f"over {tests} tests",
        "Székely, G.",
    ):
        assert words in of_change and words not in of_pairs
    assert not any(
        words in of_change for words in ("Armendariz", "Fellbaum", "Worsley", "Siegmund", "held fixed", "SemCor")
    )
    assert "Benjamini" not in methods_of(corpus, min_uses=1000)


def test_a_report_keeps_to_the_data_set_that_is_named(index, models, runner):
    build(write_speeches("speeches"), words="bank", models=models["bert"], senses=0)
    for dataset, others in (
        ("speeches", ("example_en", "Armendariz")),
        ("example_en", ("speeches", "items of pairs", "pairs, by")),
    ):
        index.report(f"{dataset}.html", dataset=dataset)
        page = Path(f"{dataset}.html").read_text()
        assert dataset in page and not any(other in page for other in others)
    assert index.concordance(limit=1)[0]["lemma"] == "bank" and index.labels() == []


def test_a_series_is_dated_in_the_table_the_figure_and_the_methods(runner, models):
    index = build(write_turns(), words=list(TURNS), models=models["bert"], senses=0)
    methods = methods_of(index, assets="paper", words=["light", "star"], where={"year": "1805.."})
    header, _, *rows = (line[2:-2].split(" | ") for line in Path("paper/change-turns-year.md").read_text().splitlines())
    assert (header[:2], [(row[0], row[1][:4]) for row in rows]) == (
        ["lemma", "changed_at"],
        [("light", "1860"), ("star", "")],
    )
    for words in ("Worsley, K.", "Siegmund, D.", "any cut in 1805-1995", "year=1805..", "over 3 tests"):
        assert words in methods
    light, star = (Path(f"paper/clusters-turns-{word}.svg").read_text() for word in ("light", "star"))
    assert ("uses: 1860" in " ".join(re.sub("<.*?>", " ", light).split()), "change point" in star) == (True, False)
    assert "Each file counts as one piece of evidence" in light and "year=1805.." in light
    page = Path("report.html").read_text()
    assert "From 1805-1855 to 1860-1995, with the change point at 1860" in page
    assert page.count("the cut that fits best, which may be chance") == 1


def test_the_methods_name_the_unit_and_the_year_that_were_chosen(runner, models):
    sheet = [
        {"file": f"{year}.txt", "speaker": f"s{year // 10}", "party": "ABC"[year // 10 % 3]}
        for year in range(1800, 2000, 5)
    ]
    index = build(write_turns(), words="bank", models=models["bert"], senses=0, metadata=sheet)
    methods = methods_of(index, by="party")
    for words in ("a random effect for each speaker", "year was held fixed, as a linear spline", "for all 3 groups"):
        assert words in methods
    assert "Worsley" not in methods and "held fixed" not in methods_of(index, by="party", within="none")
