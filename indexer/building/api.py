"""`build`, the function behind `ctxsim index build`."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ctxsim.indexer.building.build import run_build
from ctxsim.indexer.building.inputs import read_inputs, stored_path
from ctxsim.indexer.building.options import BuildOptions, Progress
from ctxsim.indexer.corpus.pipelines import pipeline_name
from ctxsim.indexer.corpus.word_lists import named_words, parts_of_speech
from ctxsim.indexer.labels.api import keep_labels_current
from ctxsim.indexer.tables import frames
from ctxsim.indexer.tables.columns import column_map
from ctxsim.indexer.tables.source import Held
from ctxsim.query.arguments import Names, PathName, names, whole_number
from ctxsim.query.errors import InputError
from ctxsim.query.index import Index
from ctxsim.query.results.rankings import store_usual_rankings
from ctxsim.query.results.snapshots import open_snapshot
from ctxsim.query.store.layout import Layout
from ctxsim.query.store.origins import WordSearch


def build(
    files: Any = (),
    *,
    index: PathName | None = None,
    models: Names = (),
    systems: Names = (),
    gold: Any = (),
    name: str | None = None,
    replace: bool = False,
    lang: str | None = None,
    encoding: str | None = None,
    columns: Mapping[str, str | Iterable[str]] | None = None,
    words: Names = (),
    words_file: PathName | None = None,
    all_words: bool = False,
    min_count: int | None = None,
    pos: Names = (),
    metadata: Any = None,
    file_names: str | None = None,
    tagger: PathName | None = None,
    sentence_per_line: bool = False,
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
    `replace` lets other data, or a corpus that has lost files, take the place of the data set of that name.
    `columns` gives your header for each of ctxsim's columns, or a list of raters' headers to average.
    With `words`, a `words_file` or `all_words`, the data is a corpus, and the uses of those words are found in it.
    `metadata` is a sheet or a frame, with a row for each of its documents.
    `file_names` makes columns of the parts of its files' names, as "{country}_{session}_{year}" does.
    `keep` is "layers", or "embeddings" to store only one small vector for each use.
    `progress` is called with a corpus's or a model's name, the work done and the work in all.
    """
    held: Held = {}
    data_files = frames.paths_or_table(files, "the data", frames.PAIRS, held)
    sheets = frames.paths_or_table(metadata, "the metadata", {}, held)
    if len(sheets) > 1:
        raise InputError("--metadata is one sheet. Join yours into one.")
    search = WordSearch(
        words=named_words(words, words_file),
        max_uses=None if max_uses is None else whole_number("--max-uses", max_uses, least=1),
        seed=None if seed is None else whole_number("--seed", seed),
        all_words=bool(all_words),
        min_count=None if min_count is None else whole_number("--min-count", min_count, least=1),
        pos=parts_of_speech(pos),
        tagger=pipeline_name(tagger) if tagger else None,
        metadata=stored_path(sheets[0], held) if sheets else None,
        sentence_per_line=bool(sentence_per_line),
        file_names=None if file_names is None else str(file_names),
    )
    options = BuildOptions(
        files=data_files,
        models=names(models),
        systems=names(systems),
        gold=frames.paths_or_table(gold, "the gold", frames.NUMBERS, held),
        held=held,
        name="data" if name is None and frames.is_held(files) else name,
        replace=bool(replace),
        lang=lang,
        encoding=encoding,
        columns=column_map(columns),
        search=None if search == WordSearch() else search,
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
    keep_labels_current(layout, device, trust_remote_code)
    with open_snapshot(layout, warn=False) as snapshot:
        store_usual_rankings(snapshot, progress)
    return Index(layout.root)
