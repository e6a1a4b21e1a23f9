"""The data sets of a build, read from their files as they were read before."""

import dataclasses
import logging
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from ctxsim.indexer.building.options import BuildOptions
from ctxsim.indexer.corpora import read_corpus
from ctxsim.indexer.corpora.forms import Entries
from ctxsim.indexer.readers import archives, dataset_name, read_source
from ctxsim.indexer.readers.language_check import warn_of_another_language
from ctxsim.indexer.readers.source import Source
from ctxsim.query.api.errors import InputError, StorageError, is_held_name
from ctxsim.query.records.datasets import Dataset
from ctxsim.query.records.labels import Label, Labels
from ctxsim.query.store.contents import Contents
from ctxsim.query.store.corpus_folders import visible_files
from ctxsim.query.store.dataset_files import inputs_id, inputs_id_of_each_use
from ctxsim.query.store.label_files import read_file
from ctxsim.query.store.origins import Reading, is_there

log = logging.getLogger(__name__)


class Input(NamedTuple):
    """`source` is its file as the user named it."""

    dataset: Dataset
    source: str
    reading: Reading


def read_inputs(contents: Contents, options: BuildOptions) -> dict[str, Input]:
    """Read every file, and report the faults of all of them at once."""
    inputs: dict[str, Input] = {}
    problems = []
    for path, gold in dict.fromkeys(zip_longest(options.files, options.gold)):
        name = options.name or dataset_name(path)
        asked = Reading(str(path), str(gold) if gold else None, options.lang, options.encoding, options.columns)
        asked = replace(asked, search=options.search)
        try:
            is_known = name in contents.manifest.datasets
            one = _read_again(contents, name, asked, options) if is_known else _read(name, asked, options)
        except InputError as error:
            problems.append(str(error))
            continue
        if name in inputs:
            problems.append(
                f"{inputs[name].source} and {path} would both be named {name}. Build one of them apart, with --name."
            )
        entry = contents.manifest.datasets.get(name)
        if not entry or (entry.lang, entry.reading.files) != (one.dataset.lang, one.reading.files):
            warn_of_another_language(name, one.dataset)
        inputs[name] = one
    if problems:
        raise InputError("\n".join(problems))
    return inputs


def _read(
    name: str, asked: Reading, options: BuildOptions, before: Reading | None = None, labels: Sequence[Label] = ()
) -> Input:
    """Where `asked` has no language, encoding, column or words, those from `before` hold."""
    path, gold, before = Path(asked.path), Path(asked.gold) if asked.gold else None, before or Reading("")
    lang, held = asked.lang or before.lang, options.held
    source = Source(path, name, gold, lang, asked.encoding, asked.columns, before.encoding, before.columns, held)
    search = asked.search.after(before.search) if asked.search and before.search else asked.search or before.search
    if search:
        advance, english = partial(options.report, name), partial(_english_entries, options)
        dataset = read_corpus(source, search, advance, english, labels)
    else:
        dataset = _with_gold_synsets(name, read_source(source), options)
    reading = Reading(
        path=str(path if path in held else path.absolute()),
        gold=str(gold if gold in held else gold.absolute()) if gold else None,
        lang=lang,
        encoding=asked.encoding or before.encoding,
        columns=before.columns | asked.columns,
        files=list(dict.fromkeys(source.files)),
        search=search,
        passed_over=source.passed_over if search else None,
    )
    return Input(dataset, asked.path, reading)


def _with_gold_synsets(name: str, dataset: Dataset, options: BuildOptions) -> Dataset:
    """The English sense-tagged XML is scored by its keys, as it was published."""
    if not any(one.gold_senses for one in dataset.uses.metadata) or (dataset.lang == "en" and not dataset.table):
        return dataset
    from ctxsim.indexer.lexicon.gold import with_synsets

    return with_synsets(name, dataset, options.wordnet, may_download=options.k != 0)


def _labels(contents: Contents, name: str) -> list[Label]:
    return (read_file(contents.layout.labels(name)) or Labels()).given


def _english_entries(options: BuildOptions) -> Entries | None:
    """A build without senses downloads nothing."""
    from ctxsim.indexer.lexicon.downloads import open_or_download
    from ctxsim.indexer.lexicon.wordnet import NoWordNet, WordNet

    try:
        return (WordNet if options.k == 0 else open_or_download)("en", options.wordnet).words_of
    except NoWordNet as error:
        log.warning("Without WordNet, forms such as 'playing' are missed, and 'saw' is always 'see'. %s", error)
        return None


def _read_again(contents: Contents, name: str, asked: Reading, options: BuildOptions) -> Input:
    """A data set that the index has."""
    before = contents.manifest.datasets[name].reading
    if before.search:
        return _read_corpus_again(contents, name, asked, options, before)
    earlier = stored_dataset(contents, name)
    if asked.gold or not before.gold:
        one = _read(name, asked, options, before)
    elif _is_as_read(before, asked.path) and is_there(before.gold):
        one = _read(name, replace(asked, gold=before.gold), options, before)
    else:
        one = _with_earlier_gold(name, _read(name, asked, options, before), asked, options, before, earlier)
    if earlier and not one.dataset.compares_the_same(earlier):
        log.warning("%s differs from the %s in the index, and replaces it. To keep both, use --name.", one.source, name)
    return one


def _read_corpus_again(contents: Contents, name: str, asked: Reading, options: BuildOptions, before: Reading) -> Input:
    """A corpus is expected to gain words and files, so only another one under its name gets a warning."""
    unchanged = _unchanged_corpus(asked, before)
    if unchanged and (stored := stored_dataset(contents, name)):
        return Input(stored, asked.path, unchanged)
    one = _read(name, asked, options, before, _labels(contents, name))
    is_same_content = {stamp.sha256 for stamp in before.files} & {stamp.sha256 for stamp in one.reading.files}
    if one.reading.path != before.path and not is_same_content:
        log.warning("%s differs from the %s in the index, and replaces it. To keep both, use --name.", one.source, name)
    return one


def _unchanged_corpus(asked: Reading, before: Reading) -> Reading | None:
    """Its reading, if the same files would be searched in the same way, wherever they now lie."""
    assert before.search
    path, search = Path(asked.path).absolute(), asked.search.after(before.search) if asked.search else before.search
    has_same_options = (
        (search, asked.gold) == (before.search, None)
        and asked.lang in (None, before.lang)
        and asked.encoding in (None, before.encoding)
        and asked.columns.items() <= before.columns.items()
    )
    # The name can give the language, and a column. Format 2 found fewer uses, and stored no weights.
    if not (has_same_options and before.files and path.name == Path(before.path).name) or before.passed_over is None:
        return None
    if is_held_name(search.metadata):
        return None
    sheets = [one for one in before.files if one.path == search.metadata]
    own = [one for one in before.files if one.path != search.metadata]
    moved = [replace(one, path=str(path / Path(one.path).relative_to(before.path))) for one in own]
    with archives.reading(path):
        there = set(visible_files(path) if path.is_dir() else [path])
    known = {Path(one.path) for one in moved}.union(path / name for name in before.passed_over)
    if there <= known and all(one.is_current() for one in [*sheets, *moved]):
        return replace(before, path=str(path), files=[*sheets, *moved])
    return None


def _is_as_read(before: Reading, path: str) -> bool:
    """Whether this is the data file that was read before, wherever it now lies."""
    own = [
        stamp for stamp in before.files if Path(stamp.path).is_relative_to(before.path) and stamp.path != before.gold
    ]
    moved = (replace(one, path=str(Path(path) / Path(one.path).relative_to(before.path))) for one in own)
    return bool(own) and all(stamp.is_current() for stamp in moved)


def _with_earlier_gold(
    name: str, bare: Input, asked: Reading, options: BuildOptions, before: Reading, earlier: Dataset | None
) -> Input:
    """Gold from a file of its own is matched by order, so it is kept only for the same pairs in the same order."""
    assert before.gold
    if any(slot.gold is not None for slot in bare.dataset.slots()):
        return bare
    if not (earlier and bare.dataset.compares_the_same(earlier)):
        log.warning("%s has other pairs now, so it has no gold. If %s still fits, pass --gold.", name, before.gold)
        return bare
    if is_there(before.gold):
        return _read(name, replace(asked, gold=before.gold), options, before)
    log.info("%s keeps the gold that it had from %s.", name, before.gold)
    items = [
        item._replace(
            slots=tuple(new._replace(gold=old.gold) for new, old in zip(item.slots, rated.slots, strict=True))
        )
        for item, rated in zip(bare.dataset.items, earlier.items, strict=True)
    ]
    return Input(dataclasses.replace(bare.dataset, items=items), bare.source, replace(bare.reading, gold=before.gold))


def stored_dataset(contents: Contents, name: str) -> Dataset | None:
    """None where the index's copy is lost."""
    with suppress(StorageError):
        return contents.dataset(name)
    return None


def stored_input(contents: Contents, name: str, options: BuildOptions) -> Input:
    """A data set of the index. Its files are read again if its copy is lost, or if their gold may have been edited."""
    entry, stored = contents.manifest.datasets[name], stored_dataset(contents, name)
    edited = contents.manifest.edited_files(name)
    if stored and not edited:
        return Input(stored, entry.source, entry.reading)
    try:
        if is_held_name(entry.reading.path):
            raise InputError("It was passed in Python, and has no file.")
        asked = Reading(entry.reading.path, entry.reading.gold, entry.lang)
        again = _read(name, asked, options, entry.reading, _labels(contents, name))
        # A corpus's homographs have yet to be settled again, so it is known by its files.
        is_same_corpus = entry.reading.search and not edited
        if not is_same_corpus and all(
            identify(again.dataset) != entry.inputs_id for identify in (inputs_id, inputs_id_of_each_use)
        ):
            raise InputError(f"{entry.reading.path} has other texts or words than {name} has.")
    except InputError as error:
        if not stored:
            raise StorageError(
                f"The index's copy of {name} is damaged, and cannot be made again: {error}\n"
                f"Give its file to `ctxsim index build`, or run `ctxsim index remove --dataset {name}`."
            ) from error
        log.warning("%s stays as it was built. To change it, give its file to the build. %s", name, error)
        return Input(stored, entry.source, entry.reading)
    if edited:
        log.warning("%s has been edited, and %s is read again.", edited[0], name)
    return Input(again.dataset, entry.source, replace(again.reading, lang=entry.reading.lang))
