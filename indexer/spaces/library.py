"""The sense spaces on this machine: those that come with ctxsim, and those that the user has fitted.

BERT's was fitted to 3,000 words, at layers 8 and 10 to 12. XLM-R's is from
`ctxsim space fit --model FacebookAI/xlm-roberta-large --layers 13-20 --words 20000 --precision int8`.
"""

import functools
import logging
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

import numpy as np

from ctxsim.indexer.downloads import cache_folder
from ctxsim.indexer.encoders.jobs import ModelFacts
from ctxsim.query.errors import StorageError
from ctxsim.query.store.manifest import ModelEntry
from ctxsim.query.vectors.space import SenseSpace, unpacked_space

log = logging.getLogger(__name__)

# A share of the signature's length. Its rounding takes up to 0.0003, and one small step of fine-tuning gave 0.02.
SIGNATURE_TOLERANCE = 0.002


def fitted_folder() -> Path:
    return cache_folder() / "spaces"


@functools.cache
def shipped_spaces() -> tuple[SenseSpace, ...]:
    found = (file for file in files(__package__).iterdir() if file.name.endswith(".npz"))
    return tuple(SenseSpace(file.read_bytes()) for file in sorted(found, key=str))


def known_spaces() -> Iterator[SenseSpace]:
    """The shipped ones come first, so that a built-in system gives the same scores everywhere. Then the newest."""
    yield from shipped_spaces()
    for file in sorted(fitted_folder().glob("*.npz"), key=lambda file: -file.stat().st_mtime_ns):
        try:
            yield unpacked_space(file.read_bytes())
        except StorageError as error:
            log.warning("%s is left out. %s", file, error)


def is_space_of(space: SenseSpace, model: ModelEntry | ModelFacts) -> bool:
    """A copy in a folder, or a revision that changed only the model card, has the same signature."""
    fitted, loaded = np.array(space.about.signature), np.array(model.signature)
    if space.about.revision == model.revision:
        # A model that is now handled otherwise has a longer signature. Format 1 stored none.
        return len(loaded) in (len(fitted), 0)
    is_comparable = fitted.shape == loaded.shape and space.width == model.width
    return is_comparable and bool(np.linalg.norm(fitted - loaded) < SIGNATURE_TOLERANCE * np.linalg.norm(fitted))


def find_space(model: ModelEntry | ModelFacts) -> SenseSpace | None:
    """Spaces are fitted to plain texts, and suit no model that reads marks or a prefix."""
    if model.marks or model.prefix:
        return None
    return next((space for space in known_spaces() if is_space_of(space, model)), None)
