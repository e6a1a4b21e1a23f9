"""What passes between the build and an encoder, which may live in another process or on another machine."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from ctxsim.query.records import Target
from ctxsim.query.store.shards import Shard

PRECISIONS = ("float32", "float16", "bfloat16", "int8")


@dataclass(frozen=True)
class ModelRequest:
    name: str
    revision: str | None = None
    precision: str = "auto"
    layers: tuple[int, ...] | None = None
    device: str = "auto"
    token_budget: int | None = None
    trust_remote_code: bool = False


@dataclass(frozen=True)
class ModelFacts:
    """What only loading the model can tell."""

    revision: str
    precision: str
    layers: tuple[int, ...]
    depth: int
    width: int
    left_to_right: bool
    device: str
    libraries: dict[str, str]


@dataclass(frozen=True)
class Encoded:
    """The result of one job: the vectors, and the reason for each target that has none."""

    shard: Shard
    failures: dict[Target, str] = field(default_factory=dict)


def split_into_jobs(targets: Iterable[Target], rows: int) -> Iterator[list[Target]]:
    """Lists of about `rows` distinct targets. All targets of one text stay together, to share one pass."""
    by_text: dict[str, list[Target]] = {}
    for target in dict.fromkeys(targets):
        by_text.setdefault(target.text, []).append(target)
    job: list[Target] = []
    for group in by_text.values():
        job += group
        if len(job) >= rows:
            yield job
            job = []
    if job:
        yield job
