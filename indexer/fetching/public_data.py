"""`ctxsim data fetch`: the public data sets, from pinned commits."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ctxsim.indexer.fetching.cache import cache_folder
from ctxsim.indexer.fetching.downloads import download
from ctxsim.query.api.errors import unknown

GITHUB = "https://raw.githubusercontent.com"


class PublicData(NamedTuple):
    """`files` gives each local name its name at `folder` and its SHA-256."""

    citation: str
    licence: str
    folder: str = ""
    files: dict[str, tuple[str, str]] = {}


def _cosimlex(**checksums: str) -> dict[str, tuple[str, str]]:
    return {f"cosimlex_{lang}.csv": (f"cosimlex_{lang}.csv", sha256) for lang, sha256 in checksums.items()}


SOURCES = {
    "cosimlex": PublicData(
        "Armendariz et al. (2020), CoSimLex: A Resource for Evaluating Graded Word Similarity in Context. "
        "hdl.handle.net/11356/1308",
        "Stated as CC BY 4.0 in one place and as GPL-3.0 in another.",
        "tim-lawson/graded-similarity/dc58c9fdb8c7a5ded14eba05c92729fa7b09cc64/data/cosimlex_dataset",
        _cosimlex(
            en="6ea7d38f092b54dcb1b3373e96b33e487851dfe5052d6c5daae6a9905c34a717",
            fi="4683190a98a6704425e3284ec9053d6ade62fda370a90530d338468b246f1683",
            hr="bb9c5887390c9e34979eb17df8b5120f79623db0035ad7b1d9a31d837f5accdc",
            sl="4b07ea726237de3ce2e6ba4f35a86f9f64c4d038cbeabca9ade72c111abb78ad",
        ),
    ),
    "scws": PublicData(
        "Huang, Socher, Manning and Ng (2012), Improving Word Representations via Global Context and Multiple Word "
        "Prototypes.",
        "None stated.",
        "danlou/LMMS/65f5829a5c9d91a0c46db3633ddf3beb8a0af4e1/external/scws",
        {"scws.txt": ("ratings.txt", "b371cee6142e6be9fad9129a2b6cc7e3b945b7bc931b355051043fb438c16000")},
    ),
    "inaugural": PublicData(
        "The inaugural addresses of the presidents of the United States, from 1789, as NLTK has them.", "Public domain."
    ),
    "wordnet": PublicData(
        "Fellbaum (1998), WordNet: An Electronic Lexical Database.", "The WordNet 3.0 licence, Princeton University."
    ),
    "omw": PublicData(
        "Bond and Foster (2013), Linking and Extending an Open Multilingual Wordnet.",
        "Each language of omw-1.4 has its own: see its LICENSE files. extended_omw is from Wiktionary (CC BY-SA 3.0) "
        "and the Unicode CLDR (the Unicode licence).",
    ),
}


def fetch(name: str) -> tuple[list[Path], PublicData]:
    """Download what the cache lacks. $CTXSIM_MIRROR stands in for GitHub's raw-file address."""
    if name not in SOURCES:
        raise unknown("data set", name, SOURCES)
    source = SOURCES[name]
    if name == "inaugural":
        from ctxsim.indexer.lexicon.downloads import inaugural_folder

        return [inaugural_folder()], source
    if not source.files:
        return _fetch_wordnet(with_omw=name == "omw"), source
    base = f"{os.environ.get('CTXSIM_MIRROR', GITHUB).rstrip('/')}/{source.folder}"
    folder = cache_folder() / "data" / name
    return [
        download(f"{base}/{remote}", folder / own, sha256) for own, (remote, sha256) in source.files.items()
    ], source


def _fetch_wordnet(with_omw: bool) -> list[Path]:
    from ctxsim.indexer.lexicon.downloads import download_wordnet
    from ctxsim.indexer.lexicon.extended import ExtendedWordNet
    from ctxsim.indexer.lexicon.wordnet import NoWordNet, WordNet

    with suppress(NoWordNet):
        WordNet("fi" if with_omw else "en")
        if with_omw:
            ExtendedWordNet("de")
        return []
    return [download_wordnet(with_omw)]
