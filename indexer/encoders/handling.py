"""What an encoder does for some models only, beyond running their weights on a text.

An index records these steps beside a model's revision, so that vectors made with and without one are never mixed.
"""

from collections.abc import Sequence
from pathlib import Path

from ctxsim.query.errors import ModelError
from ctxsim.query.store.files import checksum, digest
from ctxsim.query.store.manifest import ModelEntry

LEFT_TO_RIGHT, LEAD, UNPADDED, LOWER_CASE = "left to right", "lead", "unpadded", "lower case"
POOLING = "pooling "


def folder_pooling(name: str) -> list[str]:
    """The step of a marked model in a folder. Other models never read these files, so its revision leaves them out."""
    settings = sorted(Path(name).expanduser().glob("*/config.json"))
    found = [checksum(file) for file in settings if b"pooling_mode" in file.read_bytes()]
    return [POOLING + digest(found)] if found else []


def has_other_pooling(name: str, built: ModelEntry) -> bool:
    """Whether its folder has been given another since. This needs no loading."""
    recorded = [step for step in built.handling if step.startswith(POOLING)]
    return bool(recorded) and Path(name).expanduser().is_dir() and recorded != folder_pooling(name)


def signed(signature: list[float], steps: list[str]) -> list[float]:
    """A sense space knows its model by the signature, and suits only vectors that are made with the same steps."""
    flags = [float(step in steps) for step in (LEAD, UNPADDED, LOWER_CASE)]
    return signature + flags if any(flags) else signature


def of_stored(built: ModelEntry) -> tuple[str, ...]:
    """Before format 4 no step was recorded. Of them, only reading left to right and pooling were done."""
    return tuple(built.handling or [LEFT_TO_RIGHT] * built.left_to_right)


def is_alike(stored: Sequence[str], loaded: list[str]) -> bool:
    """A pooling that was not recorded is taken to be the folder's."""
    return list(stored) in (loaded, [step for step in loaded if not step.startswith(POOLING)])


def require_alike(name: str, stored: Sequence[str], loaded: list[str]) -> None:
    if not is_alike(stored, loaded):
        raise ModelError(
            f"{name} now reads a text otherwise than when the index was built, so their vectors cannot be compared. "
            f"Run `ctxsim index remove --model {name}`, and build it again."
        )
