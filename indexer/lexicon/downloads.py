"""Download WordNet and NLTK's corpora from whichever of their publishers this machine can reach."""

import logging
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from ctxsim.indexer.downloads import download
from ctxsim.indexer.lexicon.sources import corpus_folders, download_folder
from ctxsim.indexer.lexicon.wordnet import NoWordNet, WordNet
from ctxsim.query.errors import CtxsimError, InputError, ModelError, first_line, unknown

log = logging.getLogger(__name__)

NLTK_PACKAGES = "https://raw.githubusercontent.com/nltk/nltk_data/gh-pages/packages/corpora"
CORPORA = ("wordnet", "omw-1.4")
SECONDS_ALLOWED = 1200


def open_or_download(lang: str, folder: Path | None) -> WordNet:
    """English WordNet is small, and is downloaded unasked. OMW is not: its languages have licences of their own."""
    try:
        return WordNet(lang, folder)
    except NoWordNet:
        if lang != "en":
            raise
    download_wordnet(with_omw=False)
    return WordNet(lang, folder)


def semcor_folder(named: Path | None) -> Path:
    """The folder that the user names, else NLTK's unpacked copy, else a download."""
    places = [named, named / "semcor", named / "corpora/semcor"] if named else corpus_folders("semcor")
    if found := next((place for place in places if (place / "brown1/tagfiles").is_dir()), None):
        return found
    if named:
        raise InputError(f"{named} holds no SemCor. Name the folder that has brown1/tagfiles.")
    if faults := _download(("semcor",)):
        raise ModelError(
            f"SemCor is not installed, and cannot be downloaded ({faults}). "
            "Unpack NLTK's package semcor, and name it with --semcor."
        )
    return download_folder() / "corpora/semcor"


def inaugural_folder() -> Path:
    if found := next((place for place in corpus_folders("inaugural") if any(place.glob("*.txt"))), None):
        return found
    if faults := _download(("inaugural",)):
        raise InputError(
            f"The inaugural addresses cannot be downloaded ({faults}). Check the connection and try again."
        )
    return download_folder() / "corpora/inaugural"


def download_wordnet(with_omw: bool) -> Path:
    corpora = CORPORA if with_omw else CORPORA[:1]
    if faults := _download(corpora):
        raise NoWordNet(
            f"WordNet is not installed, and cannot be downloaded ({faults}). "
            f"Run `python -m nltk.downloader {' '.join(corpora)}`"
            + ("" if with_omw else " or `apt-get install wordnet-base`")
            + ", or name a copy with --wordnet."
        )
    return download_folder()


def _download(corpora: tuple[str, ...]) -> str | None:
    """None once a publisher has given them, and otherwise what went wrong with each."""
    sources = {"nltk": _from_nltk, "debian": _from_debian, "conda-forge": _from_conda_forge}
    if corpora != ("wordnet",):
        del sources["debian"]
    if chosen := os.environ.get("CTXSIM_WORDNET_FROM"):
        if chosen not in sources:
            raise unknown("source", chosen, sources, "Correct CTXSIM_WORDNET_FROM.")
        sources = {chosen: sources[chosen]}
    download_folder().mkdir(parents=True, exist_ok=True)
    faults = []
    for publisher, fetch in sources.items():
        log.info("Downloading %s from %s.", " and ".join(corpora), publisher)
        try:
            with tempfile.TemporaryDirectory(dir=download_folder()) as scratch:
                for place, fetched in fetch(Path(scratch), corpora).items():
                    target = download_folder() / place
                    target.parent.mkdir(exist_ok=True)
                    shutil.rmtree(target, ignore_errors=True)
                    fetched.replace(target)
            return None
        except (OSError, subprocess.SubprocessError, CtxsimError) as error:
            faults.append(f"{publisher}: {first_line(error)[:120]}")
    return "; ".join(faults)


def _run(folder: Path, *command: str) -> None:
    subprocess.run(command, cwd=folder, check=True, capture_output=True, timeout=SECONDS_ALLOWED)


def _from_nltk(scratch: Path, corpora: tuple[str, ...]) -> dict[str, Path]:
    archives = {name: download(f"{NLTK_PACKAGES}/{name}.zip", scratch / f"{name}.zip", None) for name in corpora}
    for archive in archives.values():
        shutil.unpack_archive(archive, scratch)
    return {f"corpora/{name}": scratch / name for name in corpora}


def _from_debian(scratch: Path, corpora: tuple[str, ...]) -> dict[str, Path]:
    # With package lists of its own, apt needs no root and changes nothing on the system.
    (scratch / "lists" / "partial").mkdir(parents=True)
    private = (
        "-o",
        f"Dir::State::Lists={scratch / 'lists'}",
        "-o",
        f"Dir::Cache={scratch}",
        "-o",
        "Debug::NoLocking=1",
    )
    _run(scratch, "apt-get", *private, "update")
    _run(scratch, "apt-get", *private, "download", "wordnet-base")
    _run(scratch, "dpkg-deb", "--extract", *map(str, scratch.glob("*.deb")), "unpacked")
    return {"debian": scratch / "unpacked/usr/share/wordnet"}


def _from_conda_forge(scratch: Path, corpora: tuple[str, ...]) -> dict[str, Path]:
    program = next(filter(shutil.which, ("micromamba", "mamba", "conda")), None)
    if program is None:
        raise FileNotFoundError("micromamba, mamba and conda are not installed")
    channel = ("--override-channels", "--channel", "conda-forge")
    _run(scratch, program, "create", "--yes", "--prefix", str(scratch / "env"), *channel, "--no-deps", "nltk_data")
    # Copied, because conda's files are hard links into its own cache.
    corpus_folder = scratch / "env/lib/nltk_data/corpora"
    return {f"corpora/{name}": Path(shutil.copytree(corpus_folder / name, scratch / name)) for name in corpora}
