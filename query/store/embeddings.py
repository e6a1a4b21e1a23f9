"""A data set's embeddings in the order of its lemmas and then of use_id, so that one word's lie together.

They are cut into parts. A part's vectors are a shard like any other, and take the place of those that a build encoded.
The folder of *words* beside the shards lists them, says where each word lies, and has its uses' clusters.
"""

from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from msgspec import Raw, Struct

from ctxsim.query.errors import StorageError, unknown
from ctxsim.query.records.arrays import bounds_of, groups, slices
from ctxsim.query.records.caching import cached_property
from ctxsim.query.store.contents import Contents
from ctxsim.query.store.files import damage, damaged, delete, may_have_changed, sealed_children
from ctxsim.query.store.layout import WORDS_PREFIX
from ctxsim.query.store.shards import Shard, load_array, shard_name, write_shard
from ctxsim.query.vectors.projection import EMBEDDING_SCALE, unit
from ctxsim.query.vectors.search import Nearest, nearest

CATALOGUE_FILE = "words.json"
CLUSTERED_USE = np.dtype([("use_id", "<i4"), ("cluster", "<i4"), ("typicality", "<f4")])


class Piece(Struct):
    """Where a word's uses lie in one part."""

    part: int
    first_use: int
    uses: int
    first_probability: int
    first_sense: int
    senses: int


class Catalogue(Struct):
    """`words` has each lemma's list of Pieces, which is decoded only when it is asked for."""

    method: str
    shards: list[str]
    words: dict[str, Raw]


class WordSenses(NamedTuple):
    """Of a word's uses in one part. It has no senses unless the method adds them to the embeddings.

    `probabilities` is (uses, senses), from each use alone. `shifts` has what a sense adds to a use that surely has it.
    """

    probabilities: np.ndarray
    shifts: np.ndarray


class EmbeddingsWriter:
    """`scratch` becomes the folder of words, beside the shards."""

    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._shards: list[str] = []
        self._sizes: list[int] = []
        self._pieces: dict[str, list[Piece]] = {}

    def add_part(self, shard: Shard, words: dict[str, WordSenses]) -> None:
        part, name = len(self._shards), shard_name(shard.rows)
        if not (self._scratch.parent / name).exists():
            write_shard(self._scratch.parent, shard)
        self._shards.append(name)
        self._sizes.append(len(shard.rows))
        first_use = first_probability = first_sense = 0
        for lemma, (probabilities, shifts) in words.items():
            piece = Piece(part, first_use, len(probabilities), first_probability, first_sense, len(shifts))
            self._pieces.setdefault(lemma, []).append(piece)
            first_use += piece.uses
            first_probability += probabilities.size
            first_sense += piece.senses
        self._save("probabilities", part, np.concatenate([word.probabilities.ravel() for word in words.values()]))
        self._save("shifts", part, np.concatenate([word.shifts for word in words.values()]))

    def finish(self, method: str, uses: np.ndarray) -> None:
        """`uses` has a CLUSTERED_USE for each row of each part."""
        for part, of_part in enumerate(np.split(uses, np.cumsum(self._sizes[:-1], dtype=int))):
            self._save("uses", part, of_part)
        words = {lemma: Raw(msgspec.json.encode(pieces)) for lemma, pieces in self._pieces.items()}
        (self._scratch / CATALOGUE_FILE).write_bytes(msgspec.json.encode(Catalogue(method, self._shards, words)))

    def _save(self, name: str, part: int, array: np.ndarray) -> None:
        np.save(self._scratch / f"{name}-{part:05}.npy", array, allow_pickle=False)


class WordVectors:
    """One lemma's uses, in the order of their `use_ids`. It holds copies, and no map of a file."""

    def __init__(self, uses: np.ndarray, pieces: list[tuple[np.ndarray, WordSenses]]) -> None:
        """Each piece has some uses' stored vectors."""
        self.use_ids, self.clusters = uses["use_id"].astype(int), uses["cluster"].astype(int)
        self._pieces = pieces

    @cached_property
    def embeddings(self) -> np.ndarray:
        """Unit vectors, without the senses."""
        return _made_unit([vectors.astype(np.float32) for vectors, _ in self._pieces])

    @cached_property
    def compared(self) -> np.ndarray:
        """The unit vectors that clusters and change compare. The method space-senses adds the senses."""
        blended = [vectors.astype(np.float32) for vectors, _ in self._pieces]
        for vectors, (_, senses) in zip(blended, self._pieces, strict=True):
            if len(senses.shifts):
                vectors += senses.probabilities @ (senses.shifts * np.float32(EMBEDDING_SCALE))
        return _made_unit(blended)


def _made_unit(pieces: list[np.ndarray]) -> np.ndarray:
    """In place where there is one piece, for a ranking does this to every use."""
    vectors = pieces[0] if len(pieces) == 1 else np.concatenate(pieces)
    vectors *= 1 / np.sqrt(np.einsum("ij,ij->i", vectors, vectors)).clip(min=1e-12)[:, None]
    return vectors


class _Part(NamedTuple):
    """Maps of its files."""

    number: int
    vectors: np.ndarray
    uses: np.ndarray
    probabilities: np.ndarray
    shifts: np.ndarray


class OrderedEmbeddings:
    """It keeps one part mapped, so words are read fastest in the order of `lemmas`. Threads may share it.

    Folders are named by what they hold. So once a later build has replaced them, it raises an error.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        _require_intact(folder)
        self._catalogue = msgspec.json.decode((folder / CATALOGUE_FILE).read_bytes(), type=Catalogue)
        self.method, self.lemmas = self._catalogue.method, list(self._catalogue.words)
        self.shards = [folder.parent / name for name in self._catalogue.shards]
        self._mapped: _Part | None = None

    def _map(self, name: str, part: int) -> np.ndarray:
        _require_present(self.folder)
        return np.asarray(load_array(self.folder / f"{name}-{part:05}.npy"))

    def _part(self, number: int) -> _Part:
        part = self._mapped
        if not part or part.number != number:
            _require_intact(shard := self.shards[number])
            others = (self._map(name, number) for name in ("uses", "probabilities", "shifts"))
            part = self._mapped = _Part(number, np.asarray(load_array(shard / "vectors.npy"))[0], *others)
        return part

    def _pieces(self, lemma: str) -> list[Piece]:
        if lemma not in self._catalogue.words:
            raise unknown("word", lemma, self.lemmas, "See the view `uses`.")
        return msgspec.json.decode(self._catalogue.words[lemma], type=list[Piece])

    def word(self, lemma: str) -> WordVectors:
        uses, pieces = [], []
        for piece in self._pieces(lemma):
            part, senses = self._part(piece.part), piece.senses
            rows = slice(piece.first_use, piece.first_use + piece.uses)
            probabilities = part.probabilities[piece.first_probability :][: piece.uses * senses]
            shifts = part.shifts[piece.first_sense :][:senses]
            word_senses = WordSenses(probabilities.reshape(piece.uses, senses).copy(), shifts.copy())
            uses.append(part.uses[rows].copy())
            pieces.append((part.vectors[rows].copy(), word_senses))
        return WordVectors(uses[0] if len(uses) == 1 else np.concatenate(uses), pieces)

    def uses(self) -> list[np.ndarray]:
        """Each part's CLUSTERED_USEs."""
        return [np.array(self._map("uses", part)) for part in range(len(self.shards))]

    @cached_property
    def _places(self) -> tuple[np.ndarray, np.ndarray]:
        """Each use's position in the order, and the bounds of the parts."""
        uses = self.uses()
        return np.concatenate(uses)["use_id"].argsort(), bounds_of(np.array(list(map(len, uses))))

    def read(self, rows: slice) -> np.ndarray:
        """The embeddings at some positions among the data set's uses."""
        positions, bounds = self._places[0][rows], self._places[1]
        parts = np.searchsorted(bounds, positions, side="right") - 1
        vectors = np.empty((len(positions), self._part(parts[0]).vectors.shape[1]), np.float32)
        for same in groups(parts):
            number = parts[same[0]]
            vectors[same] = self._part(number).vectors[positions[same] - bounds[number]]
        return vectors / np.float32(EMBEDDING_SCALE)

    def in_input_order(self) -> Iterator[np.ndarray]:
        """All the embeddings, some at a time."""
        positions, bounds = self._places
        return map(self.read, slices(len(positions), np.diff(bounds).max()))

    def nearest(self, query: np.ndarray, top: int, lemma: str | None) -> Nearest:
        """Positions among the data set's uses. Every use is compared, or every use of the `lemma` in any case."""
        if lemma:
            pieces = (piece for name in self.lemmas if name.lower() == lemma.lower() for piece in self._pieces(name))
            stretches = [(piece.part, slice(piece.first_use, piece.first_use + piece.uses)) for piece in pieces]
        else:
            stretches = [(number, slice(None)) for number in range(len(self.shards))]
        scaled = unit(query)[0].astype(np.float32) / np.float32(EMBEDDING_SCALE)

        def cosines(number: int, rows: slice) -> tuple[np.ndarray, np.ndarray]:
            part = self._part(number)
            # Unlike a matrix product, it gives equal vectors equal cosines, so that the first of them leads.
            return part.uses["use_id"][rows] - 1, np.einsum("ij,j->i", part.vectors[rows], scaled)

        return nearest((cosines(*stretch) for stretch in stretches), top)


def _require_present(folder: Path) -> None:
    if not folder.exists():
        raise StorageError(
            f"{folder} is missing. If a build has just ended, ask again. Otherwise run `ctxsim index build` to mend it."
        )


def _require_intact(folder: Path) -> None:
    _require_present(folder)
    if problem := damage(folder, thorough=may_have_changed(folder)):  # Hashing would take longer than reading.
        raise damaged(folder, problem)


def whole_folders(words: Path) -> list[Path]:
    """A folder of words and its shards, or nothing if any of them is lost."""
    with suppress(StorageError):
        folders = [words, *OrderedEmbeddings(words).shards]
        return folders if all(folder.exists() for folder in folders) else []
    return []


def delete_superseded_embeddings(contents: Contents, current: Collection[Path]) -> None:
    """Keep the `current` folders of words with their shards, and whatever an unfinished build has encoded."""
    being_built = contents.embedding_folders()
    for folder in contents.layout.all_embedding_folders():
        if words := [path for path in current if path.parent == folder]:
            if all(kept := list(map(whole_folders, words))):
                for path in set(sealed_children(folder)).difference(*kept):
                    delete(path)
        elif folder not in being_built and any(folder.glob(f"{WORDS_PREFIX}*")):
            delete(folder)
