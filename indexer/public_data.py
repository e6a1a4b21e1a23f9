"""`ctxsim data fetch`: the public data sets, from pinned commits."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ctxsim.indexer.downloads import cache_folder, download
from ctxsim.query.errors import unknown

GITHUB = "https://raw.githubusercontent.com"


class PublicData(NamedTuple):
    """`files` gives each local name its name at `folder` and its SHA-256."""

    citation: str
    licence: str
    folder: str = ""
    files: dict[str, tuple[str, str]] = {}


def _cosimlex(**checksums: str) -> dict[str, tuple[str, str]]:
    return {f"cosimlex_{lang}.csv": (f"cosimlex_{lang}.csv", sha256) for lang, sha256 in checksums.items()}


COSIMLEX_CITATION = (
    "Armendariz et al. (2020), CoSimLex: A Resource for Evaluating Graded Word Similarity in Context. "
    "hdl.handle.net/11356/1308"
)
COSIMLEX_LICENCE = "Stated as CC BY 4.0 in one place and as GPL-3.0 in another."
# SemEval-2020 Task 3's inputs without gold, and its baseline's predictions.
EVALUATION_KIT = {
    "data/data_en.tsv": "b4382040233ffbe172c716b053c9946a9a8c0732c1843e0f4287b1214c672d39",
    "data/data_fi.tsv": "ac89df72af0f5f112967694298321a491544c4bf274cae43d5faa647227016b1",
    "data/data_hr.tsv": "249334b6c75995dedd11c8154f2c08f2f395ed9adfc0901e74cf630b5f120a4f",
    "data/data_sl.tsv": "0ce6758da702b40c5cdeb47d17cbb5d1cc24ccec23a078d380f0590b35aa8e3b",
    "res1/results_subtask1_en.tsv": "decc0e38b55ed6029d20822e442abc343d99d1ff3eb67b106c09f9210b2dc9c9",
    "res1/results_subtask1_fi.tsv": "83a6372e07256bf6e27ef10c660eef8f5639e3a20bcaf12e4b02b05f7fd1833d",
    "res1/results_subtask1_hr.tsv": "a401a55690daf19da497e7983341a6caa7eff114b813e6f45b6c6af71b70efc6",
    "res1/results_subtask1_sl.tsv": "0e9256061b1ae653f547a7553d5798fdf496526988085ca1b58940a7c134551b",
    "res2/results_subtask2_en.tsv": "6baa2a6e30d11800bf852222bb10892d545d85bd014eadc52d4ece37329702a5",
    "res2/results_subtask2_fi.tsv": "d75f3b55051a6b5aff19a298afdb33e5f208587797f7c814d6287c39b2df67ca",
    "res2/results_subtask2_hr.tsv": "4fe3f520d3b7412f953af296d3f54b6b9bd83fee00110b69fa59f305f7a27a3b",
    "res2/results_subtask2_sl.tsv": "3d55e830cd0affee4cd632b1fa05ad998c34d89b2b526aa59d8360c13640fc04",
}
SOURCES = {
    "cosimlex": PublicData(
        COSIMLEX_CITATION,
        COSIMLEX_LICENCE,
        "tim-lawson/graded-similarity/dc58c9fdb8c7a5ded14eba05c92729fa7b09cc64/data/cosimlex_dataset",
        _cosimlex(
            en="6ea7d38f092b54dcb1b3373e96b33e487851dfe5052d6c5daae6a9905c34a717",
            fi="4683190a98a6704425e3284ec9053d6ade62fda370a90530d338468b246f1683",
            hr="bb9c5887390c9e34979eb17df8b5120f79623db0035ad7b1d9a31d837f5accdc",
            sl="4b07ea726237de3ce2e6ba4f35a86f9f64c4d038cbeabca9ade72c111abb78ad",
        ),
    ),
    "cosimlex-kit": PublicData(
        COSIMLEX_CITATION,
        COSIMLEX_LICENCE,
        "qianchu/adjust_cwe/5ec4d09/eval_data/context_simlex/evaluation_kit_final",
        {name: (name, sha256) for name, sha256 in EVALUATION_KIT.items()},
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
        from ctxsim.indexer.wordnet.downloads import inaugural_folder

        return [inaugural_folder()], source
    if not source.files:
        return _fetch_wordnet(with_omw=name == "omw"), source
    base = f"{os.environ.get('CTXSIM_MIRROR', GITHUB).rstrip('/')}/{source.folder}"
    folder = cache_folder() / "data" / name
    paths = [download(f"{base}/{remote}", folder / local, sha256) for local, (remote, sha256) in source.files.items()]
    return paths, source


def _fetch_wordnet(with_omw: bool) -> list[Path]:
    from ctxsim.indexer.wordnet.downloads import download_wordnet
    from ctxsim.indexer.wordnet.extended import ExtendedWordNet
    from ctxsim.indexer.wordnet.lexicon import NoWordNet, WordNet

    with suppress(NoWordNet):
        WordNet("fi" if with_omw else "en")
        if with_omw:
            ExtendedWordNet("de")
        return []
    return [download_wordnet(with_omw)]
