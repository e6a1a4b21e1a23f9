"""What is added to a text before a model reads it: marks around the target, or a prefix."""

import logging
from collections.abc import Iterable
from pathlib import PurePath

import numpy as np

from ctxsim.indexer.models.jobs import ModelFacts
from ctxsim.query.api.errors import InputError
from ctxsim.query.records.uses import Uses

log = logging.getLogger(__name__)

# By the last part of the name, so that a copy in a folder is known too.
KNOWN_MARKS = {"xl-lexeme": "<t> </t>", "xl-durel": "<t> </t>"}


def usual_marks(model: str) -> str:
    return KNOWN_MARKS.get(PurePath(model).name.lower(), "")


def check_framing(marks: str | None, prefix: str | None, has_model: bool) -> None:
    if not all(isinstance(one, str | None) for one in (marks, prefix)) or (marks and len(marks.split()) != 2):
        raise InputError("--prefix is text, and --marks the two marks with a space between them, as in '<t> </t>'.")
    if (marks, prefix) != (None, None) and not has_model:
        raise InputError("--marks and --prefix say how a model reads. Name it with --model.")


def warn_of_first_words(model: str, facts: ModelFacts, of_datasets: Iterable[Uses]) -> None:
    if facts.starts_bare and (count := sum(map(_count_first_words, of_datasets))):
        log.warning(
            "%d of the targets begin their text. %s gives every first token nearly the same vector, so their scores "
            "say little. With `--prefix '. '`, or `prefix=` in Python, it reads something before them.",
            *(count, model),
        )


def _count_first_words(uses: Uses) -> int:
    indents = np.array([len(text) - len(text.lstrip()) for text in uses.texts], int)
    return int((uses.rows["start"] <= indents[uses.rows["text"]]).sum())
