import builtins
import errno
import hashlib
import io
import os
import re
import shutil
import subprocess
import sys
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import nltk
import pytest

from ctxsim.indexer import build, public_data
from ctxsim.indexer.wordnet import downloads, sources
from ctxsim.query import InputError, ModelError
from tests import paper_data
from tests.paper_data import FOLDERS
from tests.support import EXAMPLE, ROOT, all_scores, files_of
from tests.support import public_data as shared_file


@pytest.fixture
def server(tmp_path, monkeypatch):
    """The address of the folder `site`, with an empty cache."""
    (tmp_path / "site").mkdir()
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    ) as serving:
        threading.Thread(target=serving.serve_forever, args=[0.01]).start()
        address = f"http://127.0.0.1:{serving.server_port}"
        for name, value in {
            "CTXSIM_MIRROR": address,
            "CTXSIM_CACHE": tmp_path / "cache",
            "no_proxy": "127.0.0.1",
        }.items():
            monkeypatch.setenv(name, str(value))
        yield address
        serving.shutdown()


def test_a_fetch_checks_caches_and_cites(cli, server, monkeypatch):
    files = {"own.txt": ("remote.txt", hashlib.sha256(b"right").hexdigest())}
    monkeypatch.setitem(public_data.SOURCES, "scws", public_data.SOURCES["scws"]._replace(folder=".", files=files))
    assert "404" in cli("data", "fetch", "scws").err
    Path("site/remote.txt").write_text("wrong")
    assert "SHA-256" in cli("data", "fetch", "scws").err
    assert not list(Path("cache").rglob("*.txt"))
    for served in ("right", "no longer asked for"):
        Path("site/remote.txt").write_text(served)
        outcome = cli("data", "fetch", "scws")
        assert Path(outcome.out.strip()).read_text() == "right"
        assert "Cite: Huang" in outcome.err
        assert "Licence: None stated" in outcome.err


@pytest.mark.parametrize("name", FOLDERS)
def test_the_checksums_are_those_of_the_public_files(server, name):
    source = public_data.SOURCES[name]
    shutil.copytree(shared_file(FOLDERS[name]), Path("site") / source.folder)
    assert public_data.fetch(name)[0] == [Path("cache/data", name, file).absolute() for file in source.files]


def folder_checksum(folder):
    files = (file for file in folder.rglob("*") if file.is_file())
    lines = (f"{hashlib.sha256(file.read_bytes()).hexdigest()} {file.relative_to(folder)}\n" for file in files)
    return hashlib.sha256("".join(sorted(lines)).encode()).hexdigest()


@pytest.fixture
def no_wordnet(monkeypatch, tmp_path):
    """Returns the copy that was hidden."""
    [copy, *_] = sources.wordnet_copies(None)
    copy = sources.private_copy(copy)
    monkeypatch.setenv("CTXSIM_CACHE", str(tmp_path / "cache"))
    for name in ("CTXSIM_WORDNET", "CTXSIM_WORDNET_FROM"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(nltk.data, "path", [])
    monkeypatch.setattr(sources, "SYSTEM_FOLDERS", ())
    return copy


def test_wordnet_is_downloaded_or_its_absence_is_explained(no_wordnet, server, monkeypatch, runner, models):
    monkeypatch.setattr(downloads, "NLTK_PACKAGES", server)
    with pytest.raises(ModelError, match="nltk.downloader wordnet.*--senses 0"):
        build(EXAMPLE, models=models["bert"])
    index = build(EXAMPLE, models=models["bert"], senses=0)
    assert {key[3] for key in all_scores(index)} == {"cosine", "std-cosine"}
    with pytest.raises(InputError, match="needs 3 senses"):
        index.score("sense-mean-k3")

    shutil.copytree(no_wordnet, "packed/wordnet")
    shutil.make_archive("site/wordnet", "zip", "packed")
    with monkeypatch.context() as patch, pytest.raises(ModelError, match="wordnet.zip does not have the expected SHA"):
        patch.setitem(downloads.FOLDER_CHECKSUMS, "wordnet", folder_checksum(Path("packed")))
        build(EXAMPLE, models=models["bert"])
    if not Path("packed/wordnet/citation.bib").exists():  # This machine's copy is not NLTK's.
        monkeypatch.setitem(downloads.FOLDER_CHECKSUMS, "wordnet", folder_checksum(Path("packed/wordnet")))
    assert "sense-mean-k3" in {key[3] for key in all_scores(build(EXAMPLE, models=models["bert"]))}


def test_a_language_without_its_wordnet_gets_no_sense_methods_and_is_told_how(no_wordnet, runner, models, caplog):
    index = build(EXAMPLE, lang="hr", models=models["bert"], wordnet=no_wordnet)
    assert {key[3] for key in all_scores(index)} == {"cosine", "std-cosine"}
    assert "ctxsim data fetch omw" in caplog.text
    with pytest.raises(ModelError, match="ctxsim data fetch omw"):
        build(EXAMPLE, lang="hr", models=models["bert"], wordnet=no_wordnet, senses=3)


GERMAN = "09213565-n\tdeu:lemma\tUfer\n"


@pytest.fixture
def served_omw(no_wordnet, server, monkeypatch):
    """Small stand-ins for NLTK's three packages. Like the real one, extended_omw has a `*` in a name."""
    files = {
        "wordnet/data.noun": "",
        "omw-1.4/fin/wn-data-fin.tab": "",
        "extended_omw/wikt/wn-wikt-deu.tab": GERMAN,
        "extended_omw/wikt/wn-wikt-aka*.tab": "",
    }
    for name, content in files.items():
        Path("packed", name).parent.mkdir(parents=True, exist_ok=True)
        Path("packed", name).write_text(content)
    for corpus in downloads.CORPORA:
        shutil.make_archive(f"site/{corpus}", "zip", "packed", corpus)
        monkeypatch.setitem(downloads.FOLDER_CHECKSUMS, corpus, folder_checksum(Path("packed", corpus)))
    monkeypatch.setattr(downloads, "NLTK_PACKAGES", server)


@pytest.fixture
def windows_names(monkeypatch):
    """No file can be opened whose name has a character that Windows reserves."""
    usual = io.open

    def checked(file, *arguments, **options):
        if not isinstance(file, int) and re.search(r'[<>:"|?*]', Path(os.fsdecode(file)).name):
            raise OSError(errno.EINVAL, "Invalid argument", file)
        return usual(file, *arguments, **options)

    monkeypatch.setattr(io, "open", checked)
    monkeypatch.setattr(builtins, "open", checked)


def german_tables():
    return [table.read_text() for table in sources.omw_tables(None, sources.EXTENDED_OMW, "deu")]


def test_omw_is_fetched_under_windows_rule_for_names(served_omw, windows_names, cli):
    with pytest.raises(OSError, match="Invalid argument"):
        shutil.unpack_archive("site/extended_omw.zip", "unpacked")
    downloads.download_wordnet(with_omw=True)
    assert german_tables() == [GERMAN] and sources.omw_table(None, "fin")
    assert [path for path in Path("cache").rglob("*") if "*" in path.name] == []


def test_an_unpacked_omw_is_read_until_a_fetch_replaces_it(served_omw):
    unpacked = shutil.copytree("packed/extended_omw", sources.download_folder() / "corpora/extended_omw")
    assert german_tables() == [GERMAN]
    (unpacked / "wikt/wn-wikt-deu.tab").write_text("damaged")
    downloads.download_wordnet(with_omw=True)
    assert german_tables() == [GERMAN]


def test_a_wrong_omw_is_not_kept(served_omw):
    with zipfile.ZipFile("site/extended_omw.zip", "a") as archive:
        archive.writestr("extended_omw/wikt/wn-wikt-new.tab", "")
    with pytest.raises(ModelError, match="extended_omw.zip does not have the expected SHA-256"):
        downloads.download_wordnet(with_omw=True)
    Path("site/extended_omw.zip").write_text("<html>Sign in to this network</html>")
    with pytest.raises(ModelError, match="not a zip file"):
        downloads.download_wordnet(with_omw=True)
    assert files_of("cache") == {}


@pytest.fixture
def served_papers(server, monkeypatch):
    """Each file holds its own name."""
    for name in FOLDERS:
        source, files = public_data.SOURCES[name], {}
        for local, (remote, _) in source.files.items():
            Path("site", source.folder, remote).parent.mkdir(parents=True, exist_ok=True)
            Path("site", source.folder, remote).write_text(remote)
            files[local] = remote, hashlib.sha256(remote.encode()).hexdigest()
        monkeypatch.setitem(public_data.SOURCES, name, source._replace(files=files))
    monkeypatch.setenv("CTXSIM_DATA", "data")


def test_the_papers_data_goes_where_the_tests_look(served_papers, capsys):
    Path("data/cosimlex").mkdir(parents=True)
    Path("data/cosimlex/cosimlex_fi.csv").write_text("hers")
    paper_data.fetch()
    expected = {
        "cosimlex/cosimlex_en.csv": "cosimlex_en.csv",
        "cosimlex/cosimlex_fi.csv": "hers",
        "cosimlex/evaluation_kit/res2/results_subtask2_hr.tsv": "res2/results_subtask2_hr.tsv",
        "scws/ratings.txt": "ratings.txt",
    }
    assert {name: Path("data", name).read_text() for name in expected} == expected
    for folder in ("site", "cache"):
        shutil.rmtree(folder)
    paper_data.fetch()
    assert "Could not" not in capsys.readouterr().out


def test_without_the_papers_data_the_run_goes_on_and_names_the_tests_that_did_not(server, monkeypatch):
    monkeypatch.setenv("CTXSIM_DATA", str(Path("data").absolute()))
    results = Path("results.xml").absolute()

    def python(*arguments):
        finished = subprocess.run([sys.executable, "-m", *arguments], cwd=ROOT, capture_output=True, text=True)
        assert finished.returncode == 0, finished.stdout + finished.stderr
        return finished.stdout

    assert "Could not fetch cosimlex: Cannot download" in python("tests.paper_data", "fetch")
    tests = "tests/test_published.py", "tests/test_public_data.py::test_wic"
    python("pytest", *tests, "--noconftest", "-p", "no:cacheprovider", "--junitxml", results)
    heading, *lines = python("tests.paper_data", "not-run", results).strip().splitlines()
    assert heading.startswith("12 tests did not run")
    unfetched = lines.index(next(line for line in lines if "cannot fetch" in line))
    assert "could not be fetched" in lines[0]
    assert any("test_auxbert_reproduces_its_paper" in line for line in lines[:unfetched])
    assert any("test_wic[dev]" in line and "wic/dev.data.txt" in line for line in lines[unfetched:])
