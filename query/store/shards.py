"""Vectors, kept in immutable shards and found by content key."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ctxsim.query.records.datasets import Target
from ctxsim.query.store.files import damaged, require_intact, sealed_children, sealed_folder, side_by_side

ROW = np.dtype([("key", "V16"), ("cut", "?"), ("unknown", "?")])


@dataclass(frozen=True)
class Shard:
    """`vectors` is (layers, rows, width), and `rows` is one ROW for each."""

    rows: np.ndarray
    vectors: np.ndarray


def write_shard(folder: Path, shard: Shard) -> None:
    with sealed_folder(folder / hashlib.sha256(shard.rows.tobytes()).hexdigest()[:20]) as scratch:
        np.save(scratch / "rows.npy", shard.rows, allow_pickle=False)
        np.save(scratch / "vectors.npy", shard.vectors, allow_pickle=False)


def load_array(path: Path) -> np.ndarray:
    try:
        return np.load(path, mmap_mode="r", allow_pickle=False)
    except (ValueError, EOFError, FileNotFoundError) as error:
        raise damaged(path, "it is missing or not a plain array") from error


class ShardSet:
    """The shards in one folder. Only their keys are held in memory."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.shards = sealed_children(folder)
        for shard in self.shards:
            require_intact(shard, thorough=False)
        tables = [np.array(load_array(shard / "rows.npy")) for shard in self.shards]
        self.rows = np.concatenate([np.empty(0, ROW), *tables])
        self._starts = np.cumsum([0, *map(len, tables)])
        self._checked: set[int] = set()
        self._positions = {key: position for position, key in enumerate(self.rows["key"].tolist())}

    def find(self, target: Target) -> int:
        """The position of a target's vector, or -1."""
        position = self._positions.get(target.key())
        return self._positions.get(target.key(cut=True), -1) if position is None else position

    def lacking(self, targets: Iterable[Target]) -> list[Target]:
        return [target for target in targets if self.find(target) < 0]

    def holding(self, targets: Iterable[Target]) -> set[Path]:
        positions = [position for position in map(self.find, targets) if position >= 0]
        return {self.shards[owner] for owner in np.unique(self._owners(np.array(positions)))}

    def _owners(self, positions: np.ndarray) -> np.ndarray:
        return np.searchsorted(self._starts, positions, side="right") - 1

    def locate(self, targets: Sequence[Target]) -> np.ndarray:
        positions = np.fromiter(map(self.find, targets), np.int64, len(targets))
        if (positions < 0).any():
            raise damaged(self.folder, f"{(positions < 0).sum()} vectors are missing")
        return positions

    def read(self, positions: np.ndarray, layer_position: int, width: int) -> np.ndarray:
        """Copy one layer's vectors out as float32. Each map is dropped at once, so memory stays flat."""
        vectors = np.empty((len(positions), width), np.float32)
        owners = self._owners(positions)
        unchecked = set(owners.tolist()) - self._checked
        side_by_side(require_intact, [self.shards[owner] for owner in unchecked])
        self._checked |= unchecked
        for owner in np.unique(owners):
            wanted = owners == owner
            stored = load_array(self.shards[owner] / "vectors.npy")
            vectors[wanted] = stored[layer_position, positions[wanted] - self._starts[owner]]
        return vectors
