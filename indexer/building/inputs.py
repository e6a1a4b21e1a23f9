"""The data sets of a build, read from their files as they were read before."""

import dataclasses
import logging
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from ctxsim.indexer.building import replacing
from ctxsim.indexer.building.options import BuildOptions
from ctxsim.indexer.corpus.forms import Entries
from ctxsim.indexer.corpus.search import read_corpus
from ctxsim.indexer.tables import dataset_name, input_files, read_source
from ctxsim.indexer.tables.language_check import warn_of_another_language
from ctxsim.indexer.tables.source import Held, Source
from ctxsim.query.errors import InputError, StorageError, is_held_name
from ctxsim.query.records.datasets import Dataset
from ctxsim.query.records.labels import Label, Labels
from ctxsim.query.store.contents import Contents
from ctxsim.query.store.label_files import read_file
from ctxsim.query.store.origins import FileStamp, Reading, is_there, visible_files
from ctxsim.query.store.record_files import inputs_id, inputs_id_of_each_use
from ctxsim.query.wordnet.languages import language_in_name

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
        asked = replace(asked, search=options.search, from_index=replacing.from_index(path, contents.layout.root))
        entry = contents.manifest.datasets.get(name)
        try:
            if not entry:
                given = _read(name, asked, options)
            elif entry.reading.search:
                given = _read_corpus_again(contents, name, asked, options)
            else:
                given = _read_table_again(contents, name, asked, options)
        except InputError as error:
            problems.append(str(error))
            continue
        if name in inputs:
            problems.append(
                f"{inputs[name].source} and {path} would both be named {name}. Build one of them apart, with --name."
            )
        if not entry or (entry.lang, entry.reading.files) != (given.dataset.lang, given.reading.files):
            warn_of_another_language(name, given.dataset)
        inputs[name] = given
    if problems:
        raise InputError("\n".join(problems))
    return inputs


def _read(
    name: str, asked: Reading, options: BuildOptions, before: Reading | None = None, labels: Sequence[Label] = ()
) -> Input:
    """Where `asked` has no language, encoding, column or words, those from `before` hold."""
    before = before or Reading("")
    path, gold = Path(asked.path), Path(asked.gold) if asked.gold else None
    lang, encoding, search = asked.lang or before.lang, _encoding(asked, before), asked.search or before.search
    source = Source(path, name, gold, lang, encoding, asked.columns, earlier_columns=before.columns, held=options.held)
    if search:
        advance, english = partial(options.report, name), partial(_english_entries, options)
        dataset = read_corpus(source, search, advance, english, labels)
    else:
        dataset = _with_gold_synsets(name, read_source(source), options)
    reading = Reading(
        path=stored_path(path, options.held),
        gold=stored_path(gold, options.held) if gold else None,
        lang=lang,
        encoding=encoding,
        columns=before.columns | asked.columns,
        files=list(dict.fromkeys(source.files)),
        search=search,
        passed_over=source.passed_over if search else None,
        frame=replacing.frame_stamp(options.held, path) if path in options.held else None,
        from_index=asked.from_index,
    )
    return Input(dataset, asked.path, replacing.with_members(reading) if search else reading)


def stored_path(path: Path, held: Held) -> str:
    """A table that was passed in Python has only a name."""
    return str(path if path in held else path.absolute())


def _encoding(asked: Reading, before: Reading) -> str | None:
    """An encoding that was named before holds until a file is added or saved again, perhaps as UTF-8."""
    if asked.encoding or not before.encoding:
        return asked.encoding
    there = _moved(before.files, before.path, Path(asked.path))
    return None if before.added_files() or any(stamp.is_edited() for stamp in there) else before.encoding


def _with_gold_synsets(name: str, dataset: Dataset, options: BuildOptions) -> Dataset:
    """The English sense-tagged XML is scored by its keys, as it was published."""
    has_gold_senses = any(metadata.gold_senses for metadata in dataset.uses.metadata)
    if not has_gold_senses or (dataset.lang == "en" and not dataset.table):
        return dataset
    from ctxsim.indexer.wordnet.gold import with_synsets

    return with_synsets(name, dataset, options.wordnet, may_download=options.k != 0)


def _labels(contents: Contents, name: str) -> list[Label]:
    return (read_file(contents.layout.labels(name)) or Labels()).given


def _english_entries(options: BuildOptions) -> Entries | None:
    """A build without senses downloads nothing."""
    from ctxsim.indexer.wordnet.downloads import open_or_download
    from ctxsim.indexer.wordnet.lexicon import NoWordNet, WordNet

    try:
        return (WordNet if options.k == 0 else open_or_download)("en", options.wordnet).words_of
    except NoWordNet as error:
        log.warning("Without WordNet, forms such as 'playing' are missed, and 'saw' is always 'see'. %s", error)
        return None


def _read_table_again(contents: Contents, name: str, asked: Reading, options: BuildOptions) -> Input:
    """The index has pairs or single uses under this name."""
    before, stored = contents.manifest.datasets[name].reading, _stored_dataset(contents, name)
    lacks_earlier_gold = bool(before.gold) and not asked.gold
    if lacks_earlier_gold and _current_files(before, Path(asked.path)) and is_there(before.gold or ""):
        asked, lacks_earlier_gold = replace(asked, gold=before.gold), False
    given = _read(name, asked, options, before)
    is_same = bool(stored and given.dataset.compares_the_same(stored))
    if not options.replace and not (stored and is_same and _says_the_same(given.dataset, stored, before)):
        replacing.check_nothing_is_lost(name, before, given.reading, options.held)
    if lacks_earlier_gold and all(slot.gold is None for slot in given.dataset.slots()):
        # Gold from a file of its own is matched by order, so it is kept only for the same pairs in the same order.
        if stored and is_same:
            return _with_earlier_gold(name, given, asked, options, before, stored)
        log.warning("%s has other pairs now, so it has no gold. If %s still fits, pass --gold.", name, before.gold)
    if stored and not is_same:
        log.warning("%s differs from the %s in the index, and replaces it.", given.source, name)
    return given


def _says_the_same(dataset: Dataset, stored: Dataset, before: Reading) -> bool:
    """Whether two data sets with the same pairs have the same gold and columns too, as after saving in a new format."""
    has_same_gold = np.array_equal(dataset.gold(), stored.gold(), equal_nan=True)
    gets_earlier_gold = bool(before.gold) and bool(np.isnan(dataset.gold()).all())
    has_same_columns = (dataset.uses.metadata, dataset.changes) == (stored.uses.metadata, stored.changes)
    rows = zip(dataset.items, stored.items, strict=True)
    has_same_cells = all((old.extra or {}).items() <= (new.extra or {}).items() for new, old in rows)
    return (has_same_gold or gets_earlier_gold) and has_same_columns and has_same_cells


def _with_earlier_gold(
    name: str, bare: Input, asked: Reading, options: BuildOptions, before: Reading, stored: Dataset
) -> Input:
    assert before.gold
    if is_there(before.gold):
        return _read(name, replace(asked, gold=before.gold), options, before)
    log.info("%s keeps the gold that it had from %s.", name, before.gold)
    items = [
        item._replace(
            slots=tuple(new._replace(gold=old.gold) for new, old in zip(item.slots, rated.slots, strict=True))
        )
        for item, rated in zip(bare.dataset.items, stored.items, strict=True)
    ]
    return Input(dataclasses.replace(bare.dataset, items=items), bare.source, replace(bare.reading, gold=before.gold))


def _read_corpus_again(contents: Contents, name: str, asked: Reading, options: BuildOptions) -> Input:
    """The index has a corpus under this name. A search takes long, so the files are checked first."""
    before = contents.manifest.datasets[name].reading
    assert before.search
    asked = replace(asked, search=asked.search.after(before.search) if asked.search else before.search)
    stored = _stored_dataset(contents, name) if (unchanged := _unchanged_corpus(asked, before)) else None
    if unchanged and stored and len(stored.places):
        return Input(stored, asked.path, unchanged)
    # A new search may find other uses than an earlier release did, and her published numbers would move.
    if unchanged and stored and not options.replace:
        log.warning(
            "%s keeps the uses that an earlier release found. To find them by today's rules, and keep the text for "
            "rates and --context, add --replace.",
            name,
        )
        return Input(stored, asked.path, unchanged)
    now = replacing.stamped_corpus(asked, options.held)
    if not options.replace:
        replacing.check_nothing_is_lost(name, before, now, options.held)
    if not replacing.is_related(before, now):
        return _read(name, replace(asked, search=options.search), options, labels=_labels(contents, name))
    return _read(name, asked, options, before, _labels(contents, name))


def _unchanged_corpus(asked: Reading, before: Reading) -> Reading | None:
    """Its reading, if the same files would be searched in the same way, wherever they now lie."""
    assert asked.search and before.search
    path, earlier_path, sheet = Path(asked.path).absolute(), Path(before.path), asked.search.metadata
    has_same_options = (
        replace(asked.search, metadata=before.search.metadata) == before.search
        and asked.gold is None
        and asked.lang in (None, before.lang)
        and asked.encoding in (None, before.encoding)
        and asked.columns.items() <= before.columns.items()
    )
    # A name can give the language, and that of a single file a column.
    is_named_alike = path.name == earlier_path.name or (
        path.is_dir() and language_in_name(path.stem) == language_in_name(earlier_path.stem)
    )
    # Format 2 found fewer uses, and stored no weights.
    if not (has_same_options and is_named_alike) or before.passed_over is None:
        return None
    sheets = [replace(stamp, path=sheet) for stamp in before.files if sheet and stamp.path == before.search.metadata]
    if sheet and not (sheets and sheets[0].is_current()):
        return None
    if not (files := _current_files(before, path)):
        return None
    with input_files.reading(path):
        there = set(visible_files(path) if path.is_dir() else [path])
    if not there <= {Path(stamp.path) for stamp in files}.union(path / name for name in before.passed_over):
        return None
    members = _moved(before.members, before.path, path)
    moved = replace(before, path=str(path), from_index=asked.from_index, search=asked.search)
    return replace(moved, files=[*sheets, *files], members=members)


def _current_files(before: Reading, path: Path) -> list[FileStamp]:
    """The data's files as they would lie at `path`, if all are there as they were read. Otherwise none."""
    moved = _moved(before.data_files(), before.path, path)
    return moved if all(stamp.is_current() for stamp in moved) else []


def _moved(stamps: list[FileStamp], origin: str, path: Path) -> list[FileStamp]:
    """Those within `origin`, as they would lie at `path`."""
    inside = (stamp for stamp in stamps if Path(stamp.path).is_relative_to(origin))
    return [replace(stamp, path=str(path / Path(stamp.path).relative_to(origin))) for stamp in inside]


def _stored_dataset(contents: Contents, name: str) -> Dataset | None:
    """None where the index's copy is lost."""
    _, *as_found = contents.dataset_folders(name)
    with suppress(StorageError):
        return contents.dataset(name) if all(map(Path.exists, as_found)) else None
    return None


def stored_input(contents: Contents, name: str, options: BuildOptions) -> Input:
    """A data set of the index. Its files are read again if its copy is lost, or if their gold may have been edited."""
    entry, stored = contents.manifest.datasets[name], _stored_dataset(contents, name)
    edited = contents.manifest.edited_files(name)
    if stored and not edited:
        return Input(stored, entry.source, entry.reading)
    try:
        again = _read_as_before(contents, name, options)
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


def _read_as_before(contents: Contents, name: str, options: BuildOptions) -> Input:
    """Raises an InputError unless its files still give the same uses."""
    entry = contents.manifest.datasets[name]
    before = entry.reading
    if is_held_name(before.path):
        raise InputError("It was passed in Python, and has no file.")
    asked = Reading(before.path, before.gold, entry.lang, search=before.search, from_index=before.from_index)
    gone = (
        replacing.gone_files(before, replacing.stamped_corpus(asked, {})) if before.search else before.missing_files()
    )
    if gone:
        raise InputError(replacing.what_is_gone(name, before.path, gone))
    again = _read(name, asked, options, before, _labels(contents, name))
    # A corpus's homographs have yet to be settled again, so it is known by its files.
    read_before, read_again = (sorted(stamp.sha256 for stamp in reading.files) for reading in (before, again.reading))
    is_same_corpus = before.search and read_before == read_again
    identities = (identify(again.dataset) for identify in (inputs_id, inputs_id_of_each_use))
    if not is_same_corpus and entry.inputs_id not in identities:
        raise InputError(f"{before.path} has other texts or words than {name} has.")
    return again
