"""No build puts other data in a data set's place, or shrinks it, unless it is told to."""

import gzip
import shutil
import zipfile
from pathlib import Path

import pandas as pd
import pytest

from ctxsim.indexer import build
from ctxsim.query import Index, InputError, StorageError
from ctxsim.query.store.layout import Layout
from ctxsim.query.store.manifest_file import read_manifest
from tests.corpora import write_corpus
from tests.support import ONE_SLOT, files_of, measure, write_table

HEADER, *PAIRS = ONE_SLOT
OTHER_PAIRS = [HEADER, ("A new <b>pen</b>.", "Blue <b>ink</b>.", 4), *PAIRS[2:]]
OTHER_RATINGS = [HEADER, *((first, second, 10 - sim) for first, second, sim in PAIRS)]
SPEECHES = {f"{year}.txt": f"The power grew in {year}. No power fell in {year}." for year in (1800, 1850, 1900)}
LATER = {"1950.txt": "A new power."}


@pytest.fixture
def first_build(runner, models):
    return lambda data, **options: build(data, models=models["bert"], senses=0, **options)


def refusal(data=(), error=InputError, **options):
    """The message of a build that must leave the index as it is."""
    before = files_of("ctxsim-index")
    with pytest.raises(error) as refused:
        build(data, **options)
    assert files_of("ctxsim-index") == before
    return str(refused.value)


def column(index, query):
    return [value for (value,) in index.sql(query).fetchall()]


def gold_of(index):
    return column(index, "SELECT gold FROM slots ORDER BY item")


def count_of_uses(index):
    return index.info()[0]["uses"]


def write_archive(path, texts):
    Path(path).parent.mkdir(exist_ok=True)
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in texts.items():
            archive.writestr(name, text)
    return Path(path)


def write_dwug(folder):
    for word in ("bank", "star"):
        uses = [(word, f"{word}{n}", f"The {word} of {n}.", "4:8") for n in range(3)]
        header = ("lemma", "identifier", "context", "indexes_target_token")
        write_table(Path(folder, "data", word, "uses.csv"), [header, *uses])
        judgments = [
            ("identifier1", "identifier2", "judgment"),
            (f"{word}0", f"{word}1", 4),
            (f"{word}0", f"{word}2", 1),
        ]
        write_table(Path(folder, "data", word, "judgments.csv"), judgments)
    return Path(folder)


@pytest.mark.parametrize("rows", [OTHER_PAIRS, OTHER_RATINGS])
@pytest.mark.parametrize("first_is_deleted", [False, True])
def test_another_file_of_the_same_name_is_refused(first_build, rows, first_is_deleted):
    first, second = write_table(Path("a/data.tsv"), ONE_SLOT), write_table(Path("b/data.tsv"), rows)
    first_build(first)
    if first_is_deleted:
        first.unlink()
    message = refusal(second)
    assert [part for part in (first, second, "--name", "--replace") if str(part) not in message] == []
    assert gold_of(build(second, replace=True)) == [sim for *_, sim in rows[1:]]


def test_the_same_pairs_with_other_columns_are_another_file(first_build):
    def with_times(folder, time):
        return write_table(Path(folder, "data.tsv"), [(*HEADER, "rt"), *((*pair, time) for pair in PAIRS)])

    first_build(with_times("a", 500))
    assert "--replace" in refusal(with_times("b", 700))


def test_one_relative_path_is_another_file_from_another_folder(first_build, monkeypatch, tmp_path):
    first_build(write_table(Path("data.tsv"), ONE_SLOT))
    monkeypatch.chdir(write_table(Path("b/data.tsv"), OTHER_PAIRS).parent)
    with pytest.raises(InputError, match="--replace"):
        build("data.tsv", index=tmp_path / "ctxsim-index")
    write_table(tmp_path / "data.tsv", OTHER_RATINGS)
    assert gold_of(build("../data.tsv", index=tmp_path / "ctxsim-index")) == [8.5, 5, 8, 0.5]


def test_a_file_that_is_moved_renamed_or_saved_in_another_format_keeps_its_measures(first_build):
    index = first_build(write_table(Path("a/data.tsv"), ONE_SLOT))
    index.add_measure("data", [1, 2, 3, 4], model="own", method="count")
    build(Path("a").rename("b") / "data.tsv")
    build(Path("b/data.tsv").rename("b/renamed.tsv"), name="data")
    pd.DataFrame(PAIRS, columns=HEADER).to_excel("data.xlsx", index=False)
    assert measure(build("data.xlsx"), "data", "own", 0, "count").tolist() == [1, 2, 3, 4]


def test_a_file_is_edited_in_a_copy_of_its_project(first_build):
    first_build(write_table(Path("project/data.tsv"), ONE_SLOT), index="project/index")
    shutil.copytree("project", "copy")
    assert gold_of(build(write_table(Path("copy/data.tsv"), OTHER_PAIRS), index="copy/index")) == [4, 2, 9.5]


@pytest.mark.parametrize("shared", [{}, {"1800.txt": SPEECHES["1800.txt"]}])
def test_another_folder_of_the_same_name_is_refused(first_build, shared):
    first_build(write_corpus(SPEECHES, folder="a/corpus"), words="power")
    other = write_corpus(dict.fromkeys(SPEECHES, "Some other power.") | shared, folder="b/corpus")
    message = refusal(other, words="power")
    assert [part for part in (Path("a/corpus"), other, "--name", "--replace") if str(part) not in message] == []
    assert count_of_uses(build(other, words="power", replace=True)) == 3 + len(shared)


def test_what_replaces_a_corpus_takes_none_of_its_options(first_build):
    sheet = write_table(Path("sheet.tsv"), [("file", "party"), ("1800.txt", "Whig")])
    first_build(write_corpus(SPEECHES, folder="a/data"), words="power", metadata=sheet)
    other = build(write_corpus({"1800.txt": "A star has power."}, folder="b/data"), words="star", replace=True)
    assert other.sql("SELECT lemma, extra['party'] FROM uses").fetchall() == [("star", None)]
    assert "--replace" in refusal(write_table(Path("data.tsv"), ONE_SLOT))
    assert gold_of(build("data.tsv", replace=True)) == [1.5, 5, 2, 9.5]


def test_a_corpus_may_move_grow_and_be_packed(first_build):
    first_build(write_corpus(SPEECHES, folder="a/corpus"), words="power")
    Path("a").rename("b")
    assert count_of_uses(build(write_corpus(LATER, folder="b/corpus"))) == 7
    packed = {f"texts/{name}": text for name, text in (SPEECHES | LATER).items()}
    assert count_of_uses(build(write_archive("corpus.zip", packed))) == 7
    assert count_of_uses(build(write_archive("c/corpus.zip", packed | {"2000.txt": "More power."}))) == 8


def test_a_frame_may_grow_and_another_is_refused(first_build):
    frame = pd.DataFrame(PAIRS, columns=HEADER)
    first_build(frame[:3])
    assert gold_of(build(frame.assign(note="new"))) == [1.5, 5, 2, 9.5]
    for other in (frame[:3], frame.assign(sim=[9.5, 2, 5, 1.5]), write_table(Path("data.tsv"), OTHER_PAIRS)):
        assert "--replace" in refusal(other)
    assert gold_of(build(frame[:3], replace=True)) == [1.5, 5, 2]


def test_a_corpus_in_a_frame_may_be_sorted_and_may_not_shrink(first_build):
    frame = pd.DataFrame({"text": SPEECHES.values()})
    first_build(frame, words="power", max_uses=4)
    assert column(build(frame[::-1], words="grow"), "SELECT found FROM corpus_words ORDER BY lemma") == [3, 6]
    assert "replace=True" in refusal(frame[:2])


def test_a_corpus_that_has_lost_a_file_is_refused(first_build):
    folder = write_corpus(SPEECHES | {"copy/1800.txt": SPEECHES["1800.txt"]})
    first_build(folder, words="power")
    (folder / "copy/1800.txt").unlink()
    (folder / "1900.txt").replace(folder / "1850.txt")
    message = refusal(write_corpus(LATER))
    assert ("1850.txt, copy/1800.txt" in message, "1900.txt" in message, "--replace" in message) == (True, False, True)
    assert count_of_uses(build()) == 8
    assert count_of_uses(build(folder, replace=True)) == 5


def test_a_file_that_is_renamed_moved_or_gzipped_is_not_gone(first_build):
    folder = write_corpus(SPEECHES)
    first_build(folder, words="power")
    (folder / "old").mkdir()
    (folder / "1800.txt").rename(folder / "old/1800-Adams.txt")
    assert read_manifest(Layout.at(None)).datasets["corpus"].reading.missing_files() == []
    (folder / "1850.txt.gz").write_bytes(gzip.compress(SPEECHES["1850.txt"].encode()))
    (folder / "1850.txt").unlink()
    files = column(build(folder), "SELECT DISTINCT extra['file'] FROM uses ORDER BY ALL")
    assert files == ["1850.txt.gz", "1900.txt", "old/1800-Adams.txt"]


def test_tables_that_a_new_text_would_push_out_count_as_gone(first_build):
    first_build(write_corpus({"rows.csv": "text\nThe power grew.\n"}), words="power")
    assert "rows.csv" in refusal(write_corpus({"notes.txt": "On power."}))


@pytest.mark.parametrize("given", ["folder/corpus.zip", "folder"])
def test_an_archive_that_has_lost_a_member_is_refused(first_build, given):
    write_archive("folder/corpus.zip", SPEECHES | {"README": "About power."})
    first_build(given, words="power")
    renamed = {f"new/{name}": text for name, text in SPEECHES.items()}
    write_archive("folder/corpus.zip", renamed)
    assert count_of_uses(build(given)) == 6
    del renamed["new/1850.txt"]
    write_archive("folder/corpus.zip", renamed | LATER)
    assert "new/1850.txt" in refusal(given)
    assert (count_of_uses(build()), count_of_uses(build(given, replace=True))) == (6, 5)


@pytest.mark.parametrize("lost", ["uses.csv", "judgments.csv"])
def test_a_dwug_that_has_lost_a_file_is_refused(first_build, lost):
    first_build(write_dwug("dwug"))
    build(Path("dwug").rename("moved"), name="dwug")
    Path("moved/data/bank").rename("moved/data/bank_nn")
    assert read_manifest(Layout.at(None)).datasets["dwug"].reading.missing_files() == []
    Path("moved/data/star", lost).unlink()
    assert f"data/star/{lost}" in refusal("moved", name="dwug")
    assert (len(gold_of(build())), len(gold_of(build("moved", name="dwug", replace=True)))) == (4, 2)


@pytest.mark.parametrize("kind", ["folder", "archive", "dwug"])
def test_mending_refuses_files_that_are_incomplete(first_build, kind):
    write = {
        "folder": lambda: write_corpus(SPEECHES),
        "archive": lambda: write_archive("corpus.zip", SPEECHES),
        "dwug": lambda: write_dwug("corpus"),
    }[kind]
    before = first_build(write(), words=() if kind == "dwug" else "power").sql("FROM uses").fetchall()
    shutil.rmtree("ctxsim-index/datasets")
    lost = "data/star/uses.csv" if kind == "dwug" else "1850.txt"
    if kind == "archive":
        write_archive("corpus.zip", {name: text for name, text in SPEECHES.items() if name != lost})
    else:
        Path("corpus", lost).unlink()
    assert lost in refusal(error=StorageError)
    write()
    assert (build().sql("FROM uses").fetchall(), Index().verify()) == (before, [])


def test_mending_adds_no_file_either(first_build):
    first_build(write_corpus(SPEECHES), words="power")
    shutil.rmtree("ctxsim-index/datasets")
    write_corpus(LATER)
    assert "other texts" in refusal(error=StorageError)


def test_a_file_is_missing_only_while_its_folder_is_there(first_build, caplog):
    folder = write_corpus(SPEECHES)
    first_build(folder, words="power")
    reading = read_manifest(Layout.at(None)).datasets["corpus"].reading
    (folder / "1850.txt").unlink()
    assert reading.missing_files() == [str(folder.absolute() / "1850.txt")]
    assert column(Index(), "SELECT count(*) FROM uses") == [6]
    assert "1850.txt is gone since corpus was read" in caplog.text
    shutil.rmtree(folder)
    assert reading.missing_files() == []
