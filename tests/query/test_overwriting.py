"""No command writes over a file that may hold the user's work, and each can be run again over its own."""

from pathlib import Path

import pytest

from ctxsim.indexer import build, fit_space
from ctxsim.query import InputError
from ctxsim.query.output.overwriting import RECORD
from tests.support import files_of, write_table

EXPORTED = ["example_en.csv", "pairs.csv", "results_pairs.tsv", "subtask1.zip", "provenance.json"]


@pytest.fixture
def export(index, models):
    return lambda layer: index.export("out", model=models["bert"], layer=layer, with_columns=True)


@pytest.fixture
def learn(index, models):
    recipe = f"[en]\nkind = 'learned'\nterms = [{{ model = '{models['bert']}', layer = 2 }}]\n"
    Path("start.toml").write_text(recipe)
    return lambda out: index.learn(out, "example_en", system="start.toml")


def edit(path):
    with Path(path).open("ab") as file:
        file.write(b"\n# checked on Monday\n")


@pytest.mark.parametrize("name", EXPORTED)
def test_an_edited_file_stops_the_whole_export(export, name):
    export(1)
    edit(f"out/{name}")
    before = files_of("out")
    with pytest.raises(InputError, match=f"overwrite out/{name}, which may hold your work.*move it away"):
        export(2)
    assert files_of("out") == before
    Path("out", name).rename("kept")
    export(2)
    assert files_of("out")[Path("out/results_pairs.tsv")] != before[Path("out/results_pairs.tsv")]


@pytest.mark.parametrize("name", EXPORTED)
def test_a_file_that_ctxsim_never_wrote_is_kept(export, name):
    write_table(Path("out", name), [("my", "own")])
    with pytest.raises(InputError, match=f"overwrite out/{name}"):
        export(1)
    assert files_of("out") == {Path("out", name): b"my\town\n"}


def test_the_command_refuses_too_and_an_edited_sheet_stops_no_other_export(cli, index, models):
    command = "export", "--model", models["bert"], "--layer", 1, "--out", "out"
    assert cli(*command, "--with-columns").status == 0
    edit("out/pairs.csv")
    assert cli(*command).status == 0
    refused = cli(*command, "--with-columns")
    assert (refused.status, refused.out) == (1, "")
    assert "out/pairs.csv" in refused.err
    assert "Monday" in Path("out/pairs.csv").read_text()


def test_untouched_files_are_replaced_even_in_a_moved_folder(index, export, models):
    export(1)
    first = files_of("out")
    Path("out").rename("moved")
    for layer in (2, 1):
        index.export("moved", model=models["bert"], layer=layer, with_columns=True)
        is_as_first = Path("moved/pairs.csv").read_bytes() == first[Path("out/pairs.csv")]
        assert is_as_first == (layer == 1)


@pytest.mark.parametrize("record", [b"", b"[1]", b'{"pairs.csv": 1}'])
def test_without_its_record_only_the_same_export_goes_through(export, record):
    export(1)
    Path("out", RECORD).write_bytes(record)
    with pytest.raises(InputError, match="move them away"):
        export(2)
    export(1)
    assert export(2)[0]["layer"] == 2


def test_an_exported_sheet_that_is_built_again_is_kept(export, runner, models):
    export(1)
    again = build("out/pairs.csv", index="again", models=models["bert"], senses=0)
    with pytest.raises(InputError, match="which the index was built from"):
        again.export("out", model=models["bert"], layer=2, with_columns=True)


def test_learn_replaces_its_own_recipe_and_no_other(learn):
    learn("mine.toml")
    first = Path("mine.toml").read_text()
    Path("start.toml").write_text(Path("start.toml").read_text().replace("layer = 2", "layer = 1"))
    learn("mine.toml")
    assert Path("mine.toml").read_text() != first

    edit("mine.toml")
    for name in ("mine.toml", "start.toml"):
        before = Path(name).read_text()
        with pytest.raises(InputError, match=f"overwrite {name}"):
            learn(name)
        assert Path(name).read_text() == before


def test_a_report_replaces_its_own_files_and_no_other(index):
    index.remove(dataset="example_en")
    Path("report.html").write_text("her own")
    with pytest.raises(InputError, match="overwrite report.html"):
        index.report("report.html", assets="paper")
    assert (Path("report.html").read_text(), Path("paper").exists()) == ("her own", False)

    index.report("new.html", assets="paper")
    first = files_of("paper")
    index.add_measure("pairs", [1, 5, 2, 9], model="mine", method="cosine")
    index.report("new.html", assets="paper")
    assert files_of("paper")[Path("paper/best-layers.md")] != first[Path("paper/best-layers.md")]
    edit("paper/best-layers.md")
    with pytest.raises(InputError, match="overwrite paper/best-layers.md"):
        index.report("new.html", assets="paper")


def test_a_space_is_refused_before_it_is_fitted(runner, models):
    Path("mine.npz").write_text("her own")
    with pytest.raises(InputError, match="overwrite mine.npz"):
        fit_space(models["bert"], out="mine.npz", semcor="absent")
    assert (Path("mine.npz").read_text(), runner.loaded) == ("her own", [])
