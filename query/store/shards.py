"""Vectors, kept in immutable shards and found by content key."""

import hashlib
import mmap
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ctxsim.query.records.arrays import bounds_of, groups, slices
from ctxsim.query.records.targets import KEY, Targets
from ctxsim.query.store.files import damaged, map_in_threads, require_intact, sealed_children, sealed_folder
from ctxsim.query.store.layout import WORDS_PREFIX

ROW = np.dtype([("key", KEY), ("cut", "?"), ("unknown", "?")])
KEYS_PER_SEARCH = 2**20
NUMBERS_PER_READ = 2**23


def rows_per_read(width: int) -> int:
    """Each read may open every shard, so it takes as many rows as some tens of megabytes hold."""
    return max(1, NUMBERS_PER_READ // width)


@dataclass(frozen=True)
class Shard:
    """`vectors` is (layers, rows, width), and `rows` is one ROW for each."""

    rows: np.ndarray
    vectors: np.ndarray


def shard_name(rows: np.ndarray) -> str:
    return hashlib.sha256(rows.tobytes()).hexdigest()[:20]


def write_shard(folder: Path, shard: Shard) -> None:
    with sealed_folder(folder / shard_name(shard.rows)) as scratch:
        np.save(scratch / "rows.npy", shard.rows, allow_pickle=False)
        np.save(scratch / "vectors.npy", np.ascontiguousarray(shard.vectors), allow_pickle=False)


def load_array(path: Path) -> np.ndarray:
    try:
        return np.load(path, mmap_mode="r", allow_pickle=False)
    except (ValueError, EOFError, FileNotFoundError) as error:
        raise damaged(path, "it is missing or not a plain array") from error


def _halves(keys: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(keys).view(np.uint64).reshape(-1, 2)


def find_keys(keys: np.ndarray, among: np.ndarray) -> np.ndarray:
    """Each key's position, or -1. Whole numbers sort far faster than bytes, so the search is by a key's first half."""
    stored = _halves(among)
    order = np.argsort(stored[:, 0])
    sorted_halves, found = stored[order, 0], np.full(len(keys), -1)
    for part in slices(len(keys), KEYS_PER_SEARCH):
        wanted = _halves(keys[part])
        pending = np.argsort(wanted[:, 0])
        tried = sorted_halves.searchsorted(wanted[pending, 0])
        while len(pending):
            is_near = tried < len(order)
            is_near[is_near] = sorted_halves[tried[is_near]] == wanted[pending[is_near], 0]
            pending, tried = pending[is_near], tried[is_near]
            is_same = stored[order[tried], 1] == wanted[pending, 1]
            found[part.start + pending[is_same]] = order[tried[is_same]]
            pending, tried = pending[~is_same], tried[~is_same] + 1
    return found


def find_rows(targets: Targets, rows: np.ndarray) -> np.ndarray:
    """The position of each target's ROW, whether its text was whole or cut, or -1."""
    found, cut = find_keys(targets.keys, rows["key"]), np.flatnonzero(rows["cut"])
    if len(cut):
        lacking = np.flatnonzero(found < 0)
        among_cut = find_keys(targets.cut_keys(lacking), rows["key"][cut])
        found[lacking] = np.where(among_cut < 0, -1, cut[among_cut])
    return found


class ShardSet:
    """The shards in one folder. Only their keys are held in memory."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.shards = [path for path in sealed_children(folder) if not path.name.startswith(WORDS_PREFIX)]
        for shard in self.shards:
            require_intact(shard, thorough=False)
        tables = [np.array(load_array(shard / "rows.npy")) for shard in self.shards]
        self.rows = np.concatenate([np.empty(0, ROW), *tables])
        self._starts = bounds_of(np.array([len(table) for table in tables], int))
        self._checked: dict[int, Callable[[], np.ndarray]] = {}

    def lacking(self, targets: Targets) -> Targets:
        return targets.where(find_rows(targets, self.rows) < 0)

    def holding(self, targets: Targets) -> set[Path]:
        positions = find_rows(targets, self.rows)
        return {self.shards[owner] for owner in np.unique(self._owners(positions[positions >= 0]))}

    def _owners(self, positions: np.ndarray) -> np.ndarray:
        return np.searchsorted(self._starts, positions, side="right") - 1

    def locate(self, targets: Targets) -> np.ndarray:
        positions = find_rows(targets, self.rows)
        if (positions < 0).any():
            raise damaged(self.folder, f"{(positions < 0).sum()} vectors are missing")
        return positions

    def read(self, positions: np.ndarray, layer_position: int, width: int) -> np.ndarray:
        """Copy one layer's vectors out as float32. Each map is dropped at once, so memory stays flat."""
        vectors, owners = np.empty((len(positions), width), np.float32), self._owners(positions)
        wanted = {int(owners[rows[0]]): rows for rows in groups(owners)}
        unchecked = [owner for owner in wanted if owner not in self._checked]
        mappers = map_in_threads(_checked_mapper, [self.shards[owner] for owner in unchecked])
        self._checked.update(zip(unchecked, mappers, strict=True))
        for owner, rows in wanted.items():
            vectors[rows] = self._checked[owner]()[layer_position, positions[rows] - self._starts[owner]]
        return vectors


def _checked_mapper(shard: Path) -> Callable[[], np.ndarray]:
    """A function that maps a shard's vectors. One word's uses lie in many shards, so the header is read only once."""
    require_intact(shard)
    path = shard / "vectors.npy"
    stored: Any = load_array(path)
    shape, dtype, offset = stored.shape, stored.dtype, stored.offset

    def mapped() -> np.ndarray:
        with path.open("rb", buffering=0) as file:
            return np.ndarray(shape, dtype, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), offset)

    return mapped
