"""What passes between the build and an encoder, which may live in another process or on another machine."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from ctxsim.query.records.datasets import Target
from ctxsim.query.store.shards import Shard

PRECISIONS = ("float32", "float16", "bfloat16", "int8")
# Some seconds of a CPU's work: little to lose in a crash, and enough to fill batches.
JOB_ROWS = 1024
JOB_CHARACTERS = 40_000
GPU_JOB_SCALE = 8


@dataclass(frozen=True)
class ModelRequest:
    """A precision that `is_inherited` from earlier vectors gives way to what suits the device.

    `marks` of None are those that the model is known to need.
    """

    name: str
    revision: str | None = None
    precision: str = "auto"
    layers: tuple[int, ...] | None = None
    device: str = "auto"
    token_budget: int | None = None
    trust_remote_code: bool = False
    is_inherited: bool = False
    marks: str | None = None
    prefix: str = ""


@dataclass(frozen=True)
class ModelFacts:
    """What only loading the model can tell. It `starts_bare` if it reads left to right, with nothing before a text."""

    revision: str
    precision: str
    layers: tuple[int, ...]
    depth: int
    width: int
    left_to_right: bool
    device: str
    libraries: dict[str, str]
    signature: list[float]
    computed_in: list[str]
    marks: str
    prefix: str
    starts_bare: bool


@dataclass(frozen=True)
class Task:
    """A job for one of a process's loaded models. Without `layers`, it is for all those of the request."""

    model: ModelRequest
    job: list[Target]
    layers: tuple[int, ...] = ()


@dataclass(frozen=True)
class Encoded:
    """The result of one job: the vectors, and the reason for each target that has none."""

    shard: Shard
    failures: dict[Target, str] = field(default_factory=dict)


def split_into_jobs(targets: Iterable[Target], device: str = "cpu") -> Iterator[list[Target]]:
    """Lists of distinct targets, each to become a shard. All targets of one text stay together, to share one pass."""
    by_text: dict[str, list[Target]] = {}
    for target in dict.fromkeys(targets):
        by_text.setdefault(target.text, []).append(target)
    scale = GPU_JOB_SCALE if device.startswith("cuda") else 1
    job: list[Target] = []
    characters = 0
    for text, group in by_text.items():
        job += group
        characters += len(text)
        if len(job) >= scale * JOB_ROWS or characters >= scale * JOB_CHARACTERS:
            yield job
            job, characters = [], 0
    if job:
        yield job
