"""The public face of a build."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ctxsim.indexer.building.build import run_build
from ctxsim.indexer.building.inputs import read_inputs
from ctxsim.indexer.building.options import BuildOptions, Progress
from ctxsim.indexer.corpora.word_lists import word_search
from ctxsim.indexer.readers import frames
from ctxsim.indexer.readers.columns import column_map
from ctxsim.indexer.readers.source import Held
from ctxsim.query.api.arguments import Names, PathName, names
from ctxsim.query.api.index import Index
from ctxsim.query.store.layout import Layout


def build(
    files: Any = (),
    *,
    index: PathName | None = None,
    models: Names = (),
    systems: Names = (),
    gold: Any = (),
    name: str | None = None,
    lang: str | None = None,
    encoding: str | None = None,
    columns: Mapping[str, str | Iterable[str]] | None = None,
    words: Names = (),
    words_file: PathName | None = None,
    max_uses: int | None = None,
    seed: int | None = None,
    senses: int | None = None,
    wordnet: PathName | None = None,
    layers: Iterable[int] | None = None,
    keep: str | None = None,
    precision: str = "auto",
    marks: str | None = None,
    prefix: str | None = None,
    device: str = "auto",
    token_budget: int | None = None,
    ray: str | None = None,
    trust_remote_code: bool = False,
    allow_missing: bool = False,
    progress: Progress | None = None,
) -> Index:
    """Encode what the index lacks, and store the standard scores. The arguments are those of `ctxsim index build`.

    `files` may be one data frame or list of rows, which is named `name` or else "data", and `gold` an array.
    `columns` gives your header for each of ctxsim's columns, or a list of raters' headers to average.
    With `words` or a `words_file`, the data is a corpus, and the uses of those words are found in it.
    `keep` is "layers", or "embeddings" to store only one small vector for each use.
    `progress` is called with a corpus's or a model's name, the work done and the work in all.
    """
    held: Held = {}
    data_files = frames.paths_or_table(files, "the data", frames.PAIRS, held)
    options = BuildOptions(
        files=data_files,
        models=names(models),
        systems=names(systems),
        gold=frames.paths_or_table(gold, "the gold", frames.NUMBERS, held),
        held=held,
        name="data" if name is None and frames.is_held(files) else name,
        lang=lang,
        encoding=encoding,
        columns=column_map(columns),
        search=word_search(words, words_file, max_uses, seed),
        k=senses,
        wordnet=Path(wordnet) if wordnet else None,
        layers=None if layers is None else [int(layer) for layer in layers],
        keep=keep,
        precision=precision,
        marks=marks,
        prefix=prefix,
        device=device,
        token_budget=token_budget,
        ray=ray,
        trust_remote_code=trust_remote_code,
        allow_missing=allow_missing,
        progress=progress,
    )
    layout = Layout.at(index)
    run_build(layout, lambda contents: read_inputs(contents, options), options)
    return Index(layout.root)
