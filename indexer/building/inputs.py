"""The data sets of a build: read, given their senses, and stored."""

import logging
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from ctxsim.indexer.building.options import DEFAULT_SENSES, BuildOptions
from ctxsim.indexer.readers import read_dataset
from ctxsim.query.errors import InputError, ModelError, StorageError
from ctxsim.query.languages import LANGUAGES
from ctxsim.query.records import Dataset, Item, Lexicon
from ctxsim.query.store.contents import Contents
from ctxsim.query.store.datasets import inputs_id, save_dataset

log = logging.getLogger(__name__)


class Input(NamedTuple):
    dataset: Dataset
    gold_source: str | None


def read_inputs(options: BuildOptions) -> list[Input]:
    """Read every file, and report the faults of all of them at once."""
    inputs: dict[str, Input] = {}
    problems = []
    for path, gold in dict.fromkeys(zip_longest(options.files, options.gold)):
        try:
            dataset = read_dataset(path, gold, options.lang, options.name, options.encoding)
        except InputError as error:
            problems.append(str(error))
            continue
        if dataset.name in inputs:
            problems.append(
                f"{inputs[dataset.name].dataset.source} and {path} would both be named {dataset.name}. "
                "Build one of them apart, with --name."
            )
        inputs[dataset.name] = Input(dataset, str(gold) if gold else None)
    if problems:
        raise InputError("\n".join(problems))
    return list(inputs.values())


def stored_input(contents: Contents, name: str) -> Input:
    """A data set of the index. Where its stored form is lost, its file is read again."""
    entry = contents.manifest.datasets[name]
    try:
        return Input(contents.dataset(name), entry.gold_source)
    except StorageError:
        try:
            dataset = read_dataset(
                Path(entry.source), Path(entry.gold_source) if entry.gold_source else None, entry.lang, name
            )
        except InputError as error:
            raise StorageError(
                f"The index's copy of {name} is damaged, and {entry.source} cannot be read. "
                f"Give its file to `ctxsim index build`, or run `ctxsim index remove --dataset {name}`."
            ) from error
        return Input(dataset, entry.gold_source)


def store_input(contents: Contents, given: Input, options: BuildOptions, senses: int, required: bool) -> None:
    """Store a data set with at least `senses` senses a word. Unless they are `required`, OMW may be absent."""
    dataset, gold_source = given
    entry, earlier = contents.manifest.datasets.get(dataset.name), _earlier(contents, dataset.name)
    if entry and earlier and entry.inputs_id == inputs_id(dataset):
        if entry.gold_source and all(slot.gold is None for slot in dataset.slots()):
            log.info("%s keeps its gold from %s.", dataset.name, entry.gold_source)
            items = [Item(old.slots, new.line) for old, new in zip(earlier.items, dataset.items, strict=True)]
            dataset, gold_source = replace(dataset, items=items), entry.gold_source
        if entry.lang == dataset.lang:
            dataset = replace(dataset, lexicon=earlier.lexicon)
    elif entry and earlier:
        log.warning(
            "%s differs from the %s in the index, and replaces it. To keep both, use --name.",
            dataset.source,
            dataset.name,
        )
    if entry and options.senses != 0:
        senses = max(senses, entry.senses)
    if senses > (dataset.lexicon.k if dataset.lexicon else 0):
        dataset = replace(dataset, lexicon=_look_up(dataset, senses, options, required))
    contents.manifest.datasets[dataset.name] = save_dataset(contents.layout, dataset, gold_source)


def senses_asked(options: BuildOptions, by_systems: int) -> int:
    return max(DEFAULT_SENSES, by_systems) if options.senses is None else options.senses


def _earlier(contents: Contents, name: str) -> Dataset | None:
    try:
        return contents.dataset(name) if name in contents.manifest.datasets else None
    except StorageError:
        return None


def _look_up(dataset: Dataset, k: int, options: BuildOptions, required: bool) -> Lexicon | None:
    from ctxsim.indexer.lexicon.downloads import open_or_download
    from ctxsim.indexer.lexicon.wordnet import NoWordNet

    try:
        lexicon = open_or_download(dataset.lang, options.wordnet).lexicon(dataset, k)
    except NoWordNet as error:
        if dataset.lang == "en" or (required and dataset.lang in LANGUAGES):
            raise ModelError(f"{error} To build without senses, pass --senses 0.") from error
        log.warning("%s gets no sense methods. %s", dataset.name, error)
        return None
    if bare := [word.lemma for word, senses in lexicon.senses.items() if not senses]:
        log.warning(
            "%s: %d of %d words have no senses in WordNet, and keep their own vectors: %s.",
            *(dataset.name, len(bare), len(lexicon.senses), ", ".join(bare[:5]) + ", ..." * (len(bare) > 5)),
        )
    return lexicon
