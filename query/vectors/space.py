"""A sense space: two small maps that put a use near its sense. Applying one takes numpy alone."""

import functools
import hashlib
import io
import zipfile
import zlib
from collections.abc import Sequence

import msgspec
import numpy as np
from msgspec import Struct

from ctxsim.query.errors import StorageError
from ctxsim.query.vectors.projection import mapped, unit
from ctxsim.query.wordnet.senses import Sense

# The shifts of the senses that were seen are stored as whole numbers of this.
SHIFT_STEP = 0.01
VERSION = 2
# The probability that a use's sense is no candidate, before its cosines are known. Outside English the true share is
# about a quarter, but cosines run lower there, which raises the probability to about that.
UNLISTED_IN_ENGLISH, UNLISTED_ELSEWHERE = 0.02, 0.1
# WordNet's frequencies are SemCor's, and other English text follows them less. Chosen on SemEval-2007.
PRIOR_SHARE = 0.5
SPACES_KEPT = 8


class About(Struct, frozen=True):
    """What a space was fitted to. `accuracy` is on the held-out uses, and `baseline` their most frequent senses'.

    `room` has the intercept and the slope from which `listed_probabilities` come. A space of version 1, which an index
    or a user's cache may still hold, has none.
    """

    model: str
    revision: str
    signature: list[float]
    layers: list[int]
    words: int
    notice: str
    temperature: float = 1.0
    prior_weight: float = 0.0
    held_out_uses: int = 0
    accuracy: float = 0.0
    baseline: float = 0.0
    version: int = 1
    room: list[float] = []

    @property
    def is_outdated(self) -> bool:
        return self.version < VERSION


def log_priors(senses: Sequence[Sense], about: About) -> np.ndarray:
    """In the extended wordnet the cosines say less, so frequency keeps its whole weight. Each listing counts too."""
    weights = np.array([about.prior_weight / (PRIOR_SHARE if sense.listings else 1) for sense in senses])
    listings = np.log([sense.listings or 1 for sense in senses])
    return weights * np.log1p([sense.frequency or 0 for sense in senses]) + listings


def probabilities(cosines: np.ndarray, priors: np.ndarray, temperature: float) -> np.ndarray:
    """A softmax over each row's senses. A cosine of -inf is no sense, and a row of them gives zeros."""
    logits = cosines.astype(float) / temperature + priors
    weights = np.exp(logits - logits.max(axis=1, keepdims=True, initial=-1e9))
    return weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-300)


def best_cosines(cosines: np.ndarray) -> np.ndarray:
    return cosines.max(axis=1, initial=-1).astype(float)


def listed_probabilities(cosines: np.ndarray, about: About, lang: str) -> np.ndarray:
    """For each row, the probability that any of its senses is the right one."""
    if not about.room:
        return np.ones(len(cosines))
    (intercept, slope), unlisted = about.room, UNLISTED_IN_ENGLISH if lang == "en" else UNLISTED_ELSEWHERE
    return 1 / (1 + unlisted / (1 - unlisted) * np.exp(-intercept - slope * best_cosines(cosines)))


def definition_keys(senses: Sequence[Sense]) -> np.ndarray:
    """A sense is known by its definition, for a synset's name can mean another in another version of WordNet."""
    digests = (hashlib.blake2b(sense.definition.encode(), digest_size=8).digest() for sense in senses)
    return np.frombuffer(b"".join(digests), "<u8")


class SenseSpace:
    """`content` is its .npz file, and `name` the digest of that."""

    def __init__(self, content: bytes) -> None:
        self.content, self.name = content, hashlib.sha256(content).hexdigest()[:20]
        try:
            stored = dict(np.load(io.BytesIO(content), allow_pickle=False))
            self.about = msgspec.json.decode(stored.pop("about").tobytes(), type=About)
            self.arrays: dict[str, np.ndarray] = {
                name: array.astype(np.float32) if array.dtype.kind == "f" else array for name, array in stored.items()
            }
            self.width = len(self.arrays["use_map"])
        except (ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error) as error:
            raise StorageError("It is no sense space, or a damaged one. Make it with `ctxsim space fit`.") from error

    @classmethod
    def of(cls, about: About, arrays: dict[str, np.ndarray]) -> "SenseSpace":
        file = io.BytesIO()
        stored = {
            name: array.astype(np.float16) if array.dtype.kind == "f" else array for name, array in arrays.items()
        }
        np.savez_compressed(
            file, allow_pickle=False, about=np.frombuffer(msgspec.json.encode(about), np.uint8), **stored
        )
        return cls(file.getvalue())

    @property
    def use_map(self) -> tuple[np.ndarray, np.ndarray]:
        return self.arrays["use_mean"], self.arrays["use_map"]

    def located(self, uses: np.ndarray) -> np.ndarray:
        """From pooled vectors to points in the space. Their directions are the embeddings."""
        return (uses - self.arrays["use_mean"]) @ self.arrays["use_map"]

    def embed_uses(self, uses: np.ndarray) -> np.ndarray:
        """From pooled vectors to unit ones in the space."""
        return mapped(uses, *self.use_map)

    def embed_senses(self, glosses: np.ndarray, senses: Sequence[Sense]) -> np.ndarray:
        """`glosses` is (2, senses, width): the pooled word, and the pooled definition, of each gloss context.

        A sense that the space has seen in use is then shifted towards those uses.
        """
        centred = np.hstack(list(glosses)) - self.arrays["sense_mean"]
        # The last row is for a sense from another dictionary than WordNet, which has no category.
        shifts = np.vstack([self.arrays["category_shifts"], self.arrays["category_shifts"].mean(axis=0)])
        categories = np.array([-1 if sense.category is None else sense.category for sense in senses], int)
        embeddings = unit(centred @ self.arrays["sense_map"] + shifts[categories])
        seen, keys = self.arrays["seen_senses"], definition_keys(senses)
        rows = np.searchsorted(seen, keys)
        is_seen = np.searchsorted(seen, keys, side="right") > rows
        embeddings[is_seen] += SHIFT_STEP * self.arrays["seen_shifts"][rows[is_seen]]
        return unit(embeddings)


@functools.lru_cache(SPACES_KEPT)
def unpacked_space(content: bytes) -> SenseSpace:
    return SenseSpace(content)
