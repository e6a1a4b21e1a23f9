import hashlib
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import nltk
import pytest

from ctxsim.indexer import build
from ctxsim.indexer.fetching import public_data
from ctxsim.indexer.lexicon import downloads, sources
from ctxsim.query import InputError, ModelError
from tests.support import EXAMPLE, all_scores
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


@pytest.mark.parametrize("name", ["cosimlex", "scws"])
def test_the_checksums_are_those_of_the_public_files(server, name):
    source = public_data.SOURCES[name]
    shutil.copytree(shared_file(name), Path("site") / source.folder)
    assert [path.name for path in public_data.fetch(name)[0]] == list(source.files)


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
        patch.setitem(downloads.FOLDER_CHECKSUMS, "wordnet", downloads.folder_checksum(Path("packed")))
        build(EXAMPLE, models=models["bert"])
    if not Path("packed/wordnet/citation.bib").exists():  # This machine's copy is not NLTK's.
        monkeypatch.setitem(downloads.FOLDER_CHECKSUMS, "wordnet", downloads.folder_checksum(Path("packed/wordnet")))
    assert "sense-mean-k3" in {key[3] for key in all_scores(build(EXAMPLE, models=models["bert"]))}


def test_a_language_without_its_wordnet_gets_no_sense_methods_and_is_told_how(no_wordnet, runner, models, caplog):
    index = build(EXAMPLE, lang="hr", models=models["bert"], wordnet=no_wordnet)
    assert {key[3] for key in all_scores(index)} == {"cosine", "std-cosine"}
    assert "ctxsim data fetch omw" in caplog.text
    with pytest.raises(ModelError, match="ctxsim data fetch omw"):
        build(EXAMPLE, lang="hr", models=models["bert"], wordnet=no_wordnet, senses=3)
