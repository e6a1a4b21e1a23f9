"""The step that stores a data set, with its senses in its language's inventory."""

import logging
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ctxsim.indexer.building.inputs import Input
from ctxsim.indexer.building.steps import LookUp, StoreDataset
from ctxsim.query.errors import ModelError, StorageError, some_of
from ctxsim.query.records.datasets import Dataset
from ctxsim.query.store.contents import Contents
from ctxsim.query.wordnet.inventory import WITH_WIKTIONARY, Inventory
from ctxsim.query.wordnet.languages import LANGUAGES, ONLY_IN_WIKTIONARY, TAGGED
from ctxsim.query.wordnet.senses import Query

if TYPE_CHECKING:
    from ctxsim.indexer.wordnet.lexicon import Lexicon

log = logging.getLogger(__name__)


def store_dataset(contents: Contents, step: StoreDataset, given: Input, wordnet: Path | None) -> Contents:
    """It changes the contents, and writes nothing."""
    contents, k, inventory = _with_senses(contents, step, given.dataset, wordnet)
    return contents.with_dataset(step.name, given.dataset, given.source, given.reading, k, inventory)


def _with_senses(
    contents: Contents, step: StoreDataset, dataset: Dataset, wordnet: Path | None
) -> tuple[Contents, int, str | None]:
    """The contents, and the K and the inventory that the data set gets."""
    entry = contents.manifest.datasets.get(step.name)
    current = [entry.inventory] if entry and entry.inventory and entry.lang == dataset.lang else []
    if step.k and (name := _covering(contents, current, dataset, step.k)):
        return contents, step.k, name
    if not step.k or step.look_up is LookUp.NEVER:
        return contents, 0, None

    from ctxsim.indexer.wordnet.downloads import open_or_download
    from ctxsim.indexer.wordnet.lexicon import NoWordNet

    try:
        found = open_or_download(dataset.lang, wordnet).inventory(dataset, step.k)
    except NoWordNet as error:
        if name := _covering(contents, contents.manifest.inventories, dataset, step.k):
            return contents, step.k, name
        is_optional = step.look_up is LookUp.OPTIONAL or dataset.lang not in LANGUAGES
        if is_optional and entry and (name := _covering(contents, current, dataset, entry.k)):
            log.warning("%s keeps the %d senses a word that it has. %s", step.name, entry.k, error)
            return contents, entry.k, name
        if current or dataset.lang == "en" or not is_optional:
            raise ModelError(f"{error} To build without senses, pass --senses 0.") from error
        if dataset.items or dataset.lang not in ONLY_IN_WIKTIONARY:
            log.warning("%s gets no sense methods. %s", step.name, error)
        return contents, 0, None
    if dataset.items:  # Only pairs are scored as the papers do.
        _warn_of_words_without_senses(step, dataset, found)
    earlier = _readable(contents, found.name)
    return contents.with_inventory(found.name, earlier.extended(found) if earlier else found), step.k, found.name


def with_candidates(contents: Contents, name: str, wordnet: Path | None) -> Contents:
    """The contents with all the senses of a data set's words in its inventory."""
    entry = contents.manifest.datasets[name]
    if entry.inventory is None or contents.candidates(name):
        return contents

    from ctxsim.indexer.wordnet.downloads import open_or_download
    from ctxsim.indexer.wordnet.lexicon import NoWordNet

    try:
        source = open_or_download(entry.lang, wordnet)
    except NoWordNet as error:
        log.warning("%s is not tagged with senses. %s", name, error)
        return contents
    inventory = contents.inventory(entry.inventory)
    if source.source != inventory.source:
        log.warning("%s is not tagged with senses. Name a copy of its %s with --wordnet.", name, inventory.source)
        return contents
    return _with_looked_up(contents, name, entry.inventory, inventory, source)


def with_extended_candidates(
    contents: Contents, name: str, before: str | None, wordnet: Path | None
) -> tuple[Contents, str | None]:
    """As with_candidates, but in a separate inventory, whose name it returns too. `before` is the earlier name."""
    entry = contents.manifest.datasets[name]

    def covers(inventory: str | None) -> bool:
        found = _readable(contents, inventory) if inventory else None
        return bool(found and found.lang == entry.lang and contents.candidates(name, inventory))

    if covers(whole := Inventory(entry.lang, WITH_WIKTIONARY, "").name):
        return contents, whole
    if entry.lang not in TAGGED:
        return contents, None

    from ctxsim.indexer.wordnet.extended import ExtendedWordNet
    from ctxsim.indexer.wordnet.lexicon import NoWordNet

    try:
        source = ExtendedWordNet(entry.lang, wordnet)
    except NoWordNet as error:
        if covers(before):
            return contents, before
        log.warning("%s is not tagged with senses. %s", name, error)
        return contents, None
    new = Inventory(entry.lang, source.source, source.copula)
    return _with_looked_up(contents, name, new.name, _readable(contents, new.name) or new, source), new.name


def _with_looked_up(contents: Contents, dataset: str, name: str, inventory: Inventory, source: "Lexicon") -> Contents:
    queries = dict.fromkeys(map(Query.of, contents.dataset(dataset).uses.headwords))
    found = {query: source.candidates(query) for query in queries if query not in inventory.candidates}
    return contents.with_inventory(name, replace(inventory, candidates=inventory.candidates | found))


def _readable(contents: Contents, name: str) -> Inventory | None:
    with suppress(StorageError):
        return contents.inventory(name) if name in contents.manifest.inventories else None
    return None


def _covering(contents: Contents, names: Iterable[str], dataset: Dataset, k: int) -> str | None:
    """The first of these inventories that has all that the data set needs."""
    for name in names:
        inventory = _readable(contents, name)
        if inventory and inventory.lang == dataset.lang and inventory.covers(dataset, k):
            return name
    return None


def _warn_of_words_without_senses(step: StoreDataset, dataset: Dataset, inventory: Inventory) -> None:
    senses = inventory.first_senses(dataset, step.k).senses
    if bare := [word.lemma for word, found in senses.items() if not found]:
        message = "%s: %d of %d words have no senses as the papers look them up, and keep their own vectors there: %s."
        log.warning(message, step.name, len(bare), len(senses), some_of(bare, 5))
