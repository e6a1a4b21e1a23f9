"""What a build was asked for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ctxsim.indexer.encoders.jobs import PRECISIONS
from ctxsim.indexer.encoders.models import check_framing
from ctxsim.indexer.tables.columns import ColumnMap
from ctxsim.indexer.tables.source import Held
from ctxsim.query.arguments import check_senses
from ctxsim.query.errors import InputError, unknown
from ctxsim.query.store.manifest import EMBEDDINGS, LAYERS
from ctxsim.query.store.origins import WordSearch

# Is called with a name, the work done and the work in all.
Progress = Callable[[str, float, float], None]


@dataclass(frozen=True)
class BuildOptions:
    """`held` has the rows of those `files` and `gold` that were passed as tables.

    `replace` allows the build to drop what a data set of the index has.
    """

    files: Sequence[Path] = ()
    models: Sequence[str] = ()
    systems: Sequence[str] = ()
    gold: Sequence[Path] = ()
    held: Held = field(default_factory=dict)
    name: str | None = None
    replace: bool = False
    lang: str | None = None
    encoding: str | None = None
    columns: ColumnMap = field(default_factory=dict)
    search: WordSearch | None = None
    k: int | None = None
    wordnet: Path | None = None
    layers: Sequence[int] | None = None
    keep: str | None = None
    precision: str = "auto"
    marks: str | None = None
    prefix: str | None = None
    device: str = "auto"
    token_budget: int | None = None
    ray: str | None = None
    trust_remote_code: bool = False
    allow_missing: bool = False
    progress: Progress | None = None

    def report(self, name: str, done: float, total: float) -> None:
        if self.progress:
            self.progress(name, done, total)

    def __post_init__(self) -> None:
        if self.gold and len(self.gold) != len(self.files):
            raise InputError(
                f"There are {len(self.files)} files and {len(self.gold)} --gold. Give one for each, in order."
            )
        if self.columns and not self.files:
            raise InputError("--column says how to read a file. Give the file too.")
        if self.search and not self.files:
            raise InputError("Options such as --word and --all-words say what to take from a corpus. Give it too.")
        if self.name is not None and (len(self.files) != 1 or not self.name.strip()):
            raise InputError("--name names one data set. Give it one file, and a name that is not empty.")
        check_senses(self.k)
        check_framing(self.marks, self.prefix, bool(self.models))
        if self.layers is not None and min(self.layers, default=-1) < 0:
            raise InputError("--layers counts from 0, the embeddings. Give some such as 0,9-12.")
        if self.token_budget is not None and self.token_budget < 1:
            raise InputError("--token-budget is the number of tokens in a batch. Give 1 or more.")
        if self.keep not in (None, LAYERS, EMBEDDINGS):
            raise InputError(f"--keep is {self.keep!r:.60}. Give {LAYERS} or {EMBEDDINGS}.")
        if self.precision not in ("auto", *PRECISIONS):
            raise unknown("precision", self.precision, ("auto", *PRECISIONS))
        if not all(model.strip() for model in self.models):
            raise InputError("--model is empty. Give a Hugging Face name or a folder.")
