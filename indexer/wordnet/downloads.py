"""Download WordNet and NLTK's corpora from whichever of their publishers this machine can reach."""

import hashlib
import logging
import os
import shutil
import subprocess
import tempfile
import zipfile
from pathlib import Path

from ctxsim.indexer.downloads import download
from ctxsim.indexer.wordnet.lexicon import NoWordNet, WordNet
from ctxsim.indexer.wordnet.sources import EXTENDED_OMW, OMW, corpus_folders, download_folder
from ctxsim.query.errors import CtxsimError, InputError, ModelError, first_line, unknown

log = logging.getLogger(__name__)

# The commit that conda-forge's nltk_data 2022.05 was made from. The checksums are of that package's unpacked folders.
NLTK_COMMIT = "444941def3726b7d12605b5cfdbf2f906af152a9"
NLTK_PACKAGES = f"https://raw.githubusercontent.com/nltk/nltk_data/{NLTK_COMMIT}/packages/corpora"
FOLDER_CHECKSUMS = {
    "wordnet": "0d65d3cd8a4237f0063d18a209aaf3cef63d33afc71affbb092cf019eb52126b",
    "omw-1.4": "3863445004380399a9dc68a85977a25c605570ed57683acd4a480524f6bbceaa",
    "extended_omw": "64569d414c39001a6afcf155ed7a579b2cf05da884074d1d3a19faa8265cd882",
    "semcor": "a72c8654a5ea7a1a2ce960b8793bc3998e34eade4290e0a36107a695e72c43d1",
    "inaugural": "19eb1ef506cc1173088dc1cbae8cf97175d84893da8e55c0b727c12a8ac0e646",
}
CORPORA = ("wordnet", OMW, EXTENDED_OMW)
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
    locations = [named, named / "semcor", named / "corpora/semcor"] if named else corpus_folders("semcor")
    if found := next((location for location in locations if (location / "brown1/tagfiles").is_dir()), None):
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
    if found := next((location for location in corpus_folders("inaugural") if any(location.glob("*.txt"))), None):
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
                for location, fetched in fetch(Path(scratch), corpora).items():
                    target = download_folder() / location
                    target.parent.mkdir(exist_ok=True)
                    # An unpacked copy would be found before a zip.
                    shutil.rmtree(target.with_name(target.name.removesuffix(".zip")), ignore_errors=True)
                    fetched.replace(target)
            return None
        except (OSError, zipfile.BadZipFile, subprocess.SubprocessError, CtxsimError) as error:
            faults.append(f"{publisher}: {first_line(error)[:120]}")
    return "; ".join(faults)


def _run(folder: Path, *command: str) -> None:
    subprocess.run(command, cwd=folder, check=True, capture_output=True, timeout=SECONDS_ALLOWED)


def content_checksum(path: Path) -> str:
    """Of the names and contents of the files in a zip's folder, however they were packed."""
    with zipfile.ZipFile(path) as archive:
        lines = [
            f"{hashlib.sha256(archive.read(member)).hexdigest()} {member.filename.removeprefix(f'{path.stem}/')}\n"
            for member in archive.infolist()
            if not member.is_dir()
        ]
    return hashlib.sha256("".join(sorted(lines)).encode()).hexdigest()


def _from_nltk(scratch: Path, corpora: tuple[str, ...]) -> dict[str, Path]:
    fetched = {}
    for name in corpora:
        archive = download(f"{NLTK_PACKAGES}/{name}.zip", scratch / f"{name}.zip", None)
        if content_checksum(archive) != FOLDER_CHECKSUMS[name]:
            raise InputError(f"{name}.zip does not have the expected SHA-256")
        if name == EXTENDED_OMW:  # It is read from its zip, because Windows refuses the `*` in some of its names.
            fetched[f"corpora/{archive.name}"] = archive
        else:
            shutil.unpack_archive(archive, scratch)
            fetched[f"corpora/{name}"] = scratch / name
    return fetched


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
