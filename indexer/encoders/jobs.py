"""What passes between the build and an encoder, which may live in another process or on another machine."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from ctxsim.query.records.arrays import Ragged, bounds_of
from ctxsim.query.records.targets import Target, Targets
from ctxsim.query.store.shards import Shard
from ctxsim.query.vectors.projection import Projection

PRECISIONS = ("float32", "float16", "bfloat16", "int8")
# On a CPU, some seconds of work: little to lose in a crash. A narrower model takes more, and so does a GPU.
JOB_CHARACTERS, JOB_WIDTH = 40_000, 768
GPU_JOB_CHARACTERS = 1_000_000
JOB_ROWS = 65_536
JOB_BYTES = 128 * 2**20


@dataclass(frozen=True)
class ModelRequest:
    """A precision that `is_inherited` from earlier vectors gives way to what suits the device.

    `marks` of None are those that the model is known to need. `handling` is that of any stored vectors with which its
    own must be comparable.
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
    handling: tuple[str, ...] | None = None


@dataclass(frozen=True)
class ModelFacts:
    """What only loading the model can tell. It `has_int8` where that would run on its device."""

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
    handling: list[str]
    has_int8: bool = False


@dataclass(frozen=True)
class Job:
    """Targets to encode at some rising `layers`. With a `projection` of those, only their embeddings are kept."""

    targets: Targets
    layers: tuple[int, ...]
    projection: Projection | None = None


@dataclass(frozen=True)
class Encoded:
    """The result of one job: the vectors, and the reason for each target that has none."""

    shard: Shard
    failures: dict[Target, str] = field(default_factory=dict)


def bytes_per_target(width: int, layers: Sequence[int], projection: Projection | None) -> int:
    if projection is None:
        return 2 * width * len(layers)
    return 2 * (projection.use_map[1].shape[1] if projection.use_map else width)


def split_into_jobs(
    targets: Targets, facts: ModelFacts, layers: Sequence[int] = (), projection: Projection | None = None
) -> Iterator[Job]:
    """Each becomes a shard. The targets of one text stay together, to share one pass.

    Texts are sorted by length across jobs, so that a batch needs little padding, and memory runs out early if at all.
    """
    layers = tuple(projection.layers if projection else layers or facts.layers)
    on_a_cpu = JOB_CHARACTERS * max(1, JOB_WIDTH // facts.width)
    most_characters = GPU_JOB_CHARACTERS if facts.device.startswith("cuda") else min(on_a_cpu, GPU_JOB_CHARACTERS)
    most_rows = min(JOB_ROWS, JOB_BYTES // bytes_per_target(facts.width, layers, projection))
    lengths = np.fromiter(map(len, targets.texts), np.int64, len(targets.texts))
    longest_first = np.argsort(-lengths, kind="stable")
    by_text = Ragged(np.argsort(targets.text_rows, kind="stable"), bounds_of(np.bincount(targets.text_rows)))
    characters, rows = bounds_of(lengths[longest_first]), bounds_of(by_text.sizes[longest_first])
    first = 0
    while first < len(lengths):
        stop = min(
            characters.searchsorted(characters[first] + most_characters), rows.searchsorted(rows[first] + most_rows)
        )
        yield Job(targets.take(by_text.take(longest_first[first:stop]).values), layers, projection)
        first = int(stop)
